// The library's side of the vector calls on tensors in UB.
#pragma once

#include <array>
#include <cstdint>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

// Which elements a call works on.
struct Repeats {
  enum class Mask : std::uint8_t {
    count,    // `low` elements in all.
    leading,  // The first `low` of each repeat, or in 3510's counter mode `low` in all.
    bits,
    preset,  // As the mask register stands.
  };
  Mask mask;
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  std::int64_t times = 1;
};

// Strides are in blocks, from start to start.
struct Strided {
  static constexpr std::int64_t contiguous = -1;
  Local tensor{};
  std::int64_t block_stride = 1;
  std::int64_t repeat_stride = contiguous;
};

struct Source {
  enum class From : std::uint8_t { nothing, tensor, scalar, first_element };
  From from = From::nothing;
  Strided strided{};
  std::uint64_t scalar = 0;
};

enum class SelectMode : std::uint8_t { same_bits, tensor_scalar, tensor_tensor };
enum class Reduction : std::uint8_t { sum, max, min };
enum class Group : std::uint8_t { pair, block, repeat };
enum class Extreme : std::uint8_t { value_index, index_value, value, index };

struct Reduce {
  Reduction reduction;
  Type type;
  Extreme output = Extreme::value;
};

ASCSIM_API void set_mask(const Call& call, const Repeats& mask);
ASCSIM_API void set_counter_mode(const Call& call, bool on);

// Reports `round` unless `allowed` has its bit, and returns a mode to go on with.
ASCSIM_API Round check_round(const Call& call, Round round, unsigned allowed);

ASCSIM_API void elementwise(const Call& call, const Arithmetic& arithmetic, const Repeats& repeats,
                            const Strided& dst, const Source& a, const Source& b = {});
ASCSIM_API void copy_repeats(const Call& call, Type type, const Repeats& repeats,
                             const Strided& dst, const Strided& src);
// A null `dst` or `bits` stands for the compare mask register.
ASCSIM_API void compare(const Call& call, Relation relation, Type type, const Repeats& repeats,
                        const Local* dst, const Source& a, const Source& b);
ASCSIM_API void select(const Call& call, SelectMode mode, Type type, const Repeats& repeats,
                       const Strided& dst, const Local* bits, const Source& a, const Source& b);
ASCSIM_API void get_compare_mask(const Call& call, const Local& dst);
ASCSIM_API void set_compare_mask(const Call& call, const Local& src);
ASCSIM_API void broadcast_blocks(const Call& call, Type type, std::int64_t times,
                                 const Strided& dst, const Local& src);
ASCSIM_API void gather(const Call& call, Type type, const Repeats& repeats, const Strided& dst,
                       const Local& src, const Local& offsets, std::int64_t base);
ASCSIM_API void scatter(const Call& call, Type type, const Repeats& repeats, const Local& dst,
                        const Strided& src, const Local& offsets, std::int64_t base);
ASCSIM_API void gather_blocks(const Call& call, std::int64_t times, const Strided& dst,
                              const Local& src, const Local& offsets);

// GatherMask keeps the elements whose bit is set: in `bits`, or without them in fixed pattern 1
// to 7.
struct Compression {
  Type type;
  std::int64_t times;
  std::optional<std::int64_t> count;  // In each repeat, if that is not 256 bytes.
  int pattern = 0;
  std::optional<Strided> bits{};
};
// Returns how many it kept.
ASCSIM_API std::int64_t compress(const Call& call, const Compression& compression, const Local& dst,
                                 const Strided& src);
ASCSIM_API std::int64_t last_kept(const Call& call);

// TransDataTo5HD, which transposes sixteen blocks in each repeat.
struct BlockTranspose {
  std::array<Local, 16> dst;
  std::array<Local, 16> src;
  int width;
  std::int64_t times = 1;
  std::int64_t dst_stride = 0;
  std::int64_t src_stride = 0;
  bool dst_high_half = false;
  bool src_high_half = false;
};
ASCSIM_API void transpose_blocks(const Call& call, const BlockTranspose& transpose);

// Sorted lists are of 8-byte records, a score and an index, the highest score first.
ASCSIM_API void sort_by_32(const Call& call, Type type, std::int64_t times, const Local& dst,
                           const Local& scores, const Local& indices);
struct Merge {
  Type type;
  std::array<Local, 4> lists;
  std::array<std::int64_t, 4> lengths;
  int valid_bits;
  std::int64_t times;
  bool stops_when_exhausted;
};
ASCSIM_API void merge(const Call& call, const Merge& lists, const Local& dst);
// How many records the latest merge took from each list.
ASCSIM_API std::array<std::int64_t, 4> merged_counts(const Call& call);

// dst_stride is in units of one repeat's results.
ASCSIM_API void reduce_groups(const Call& call, const Reduce& reduce, Group group,
                              const Repeats& repeats, const Local& dst, std::int64_t dst_stride,
                              const Strided& src);
ASCSIM_API void reduce_all(const Call& call, const Reduce& reduce, const Repeats& repeats,
                           const Local& dst, const Strided& src, const Local& work);
ASCSIM_API void get_last_sum(const Call& call, void* value, int bytes);
// Of the latest ReduceRepeat that looked for one: the extreme, and its index among all repeats.
ASCSIM_API void get_last_extreme(const Call& call, void* value, void* index, int bytes);
// Sigmoid or Silu. Without `work`, Sigmoid on 2201 uses the UB that the TPipe has left.
ASCSIM_API void activation(const Call& call, Op op, Type type, std::int64_t count, const Local& dst,
                           const Local& src, const Local* work);

}  // namespace ascsim::detail
