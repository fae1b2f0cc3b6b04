// The library's side of the calls with which cores work together.
#pragma once

#include <cstdint>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

// Where cores meet. A core posts in a slot, and a wait takes the next post of each of some slots.
struct Channel {
  enum class Of : std::uint8_t { all, some, flag, pair_flag, event, sequence };
  Of of;
  int id = 0;
};

// The post goes out when all earlier work of `pipe` has ended.
ASCSIM_API void post(const Call& call, Channel channel, std::int64_t slot, Pipe pipe);
// Stalls `pipe`, for slots `first` to `end` - 1.
ASCSIM_API void meet(const Call& call, Channel channel, std::int64_t first, std::int64_t end,
                     Pipe pipe);
// For the cores that share a flag with this one. On 2201 its own set decides which those are.
ASCSIM_API void meet_at_flag(const Call& call, Channel channel, Pipe pipe);
// Waits for the block before this one. Block 0 waits for the last, but not the first time.
ASCSIM_API void meet_previous(const Call& call);

// For the calls that keep their flags in the kernel's memory. `blocks` of `global` are theirs, and
// number `own` must be zero. They overwrite `local_blocks` of `local`.
ASCSIM_API void use_flag_memory(const Call& call, const Global& global, std::int64_t blocks,
                                std::optional<std::int64_t> own, const Local& local,
                                std::int64_t local_blocks);

enum class Atomic : std::uint8_t { add, max, min, exchange, compare_exchange };

// For the copies to global memory that follow. Type::other turns it off.
ASCSIM_API void set_atomic_mode(const Call& call, Type type, std::optional<Atomic> operation);
// Of the scalar pipe. Returns the element's former bits.
ASCSIM_API std::uint64_t update_atomically(const Call& call, Atomic operation, Type type,
                                           const Global& element, std::uint64_t value,
                                           std::uint64_t expected);

}  // namespace ascsim::detail
