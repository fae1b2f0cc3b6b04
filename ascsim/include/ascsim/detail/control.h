// The library's side of the calls that move no vector data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <variant>

#include "ascsim/detail/types.h"

namespace ascsim::detail {

ASCSIM_API std::int64_t block_index();
ASCSIM_API std::int64_t block_count();
ASCSIM_API std::uint64_t tiling_key();
[[noreturn]] ASCSIM_API void trap(const Call& call, const char* condition);

ASCSIM_API void reset_state(const Call& call);
// Bits `first` to `last` of the CTRL register. Without a value, they take their default.
ASCSIM_API void set_control(const Call& call, int first, int last,
                            std::optional<std::int64_t> value);
ASCSIM_API std::int64_t get_control(const Call& call, int first, int last);
ASCSIM_API void set_dequant_scale(const Call& call, double scale);
ASCSIM_API std::uint8_t*& system_workspace();

// Runs the first of an operator's compiled units that has the launch's tiling key.
ASCSIM_API void start_operator(std::uint8_t** arguments, std::uint8_t* workspace,
                               std::initializer_list<bool (*)(std::uint8_t**)> units);

using PrintArgument = std::variant<long long, unsigned long long, double, const char*, const void*>;
ASCSIM_API void print(const char* format, std::initializer_list<PrintArgument> arguments);

ASCSIM_API void set_flag(const Call& call, Event event, int id);
ASCSIM_API void wait_flag(const Call& call, Event event, int id);
ASCSIM_API void barrier(const Call& call, Pipe pipe);
ASCSIM_API void barrier_all(const Call& call);
ASCSIM_API int free_event_id(const Call& call, Event event, bool reserve);
ASCSIM_API void release_event_id(const Call& call, Event event, int id);

ASCSIM_API void lock_mutex(const Call& call, Pipe pipe, int id, bool locks);
ASCSIM_API int reserve_mutex(const Call& call);
ASCSIM_API void release_mutex(const Call& call, int id);

ASCSIM_API void open_pipe(const Call& call, void* pipe, bool resets_state);
ASCSIM_API void reset_pipe(const Call& call);
ASCSIM_API void close_pipe(const Call& call, bool with_barrier);
ASCSIM_API void* current_pipe();

// Names a queue until the next TPipe::Reset.
struct QueueId {
  int index = -1;
  int epoch = 0;
};

// Names a TBufPool likewise. The TPipe itself is pool 0.
struct PoolId {
  int index = -1;
  int epoch = 0;
};

struct QueueState {
  int idle;
  int enqueued;
};

ASCSIM_API Local place_tensor(const Call& call, std::int64_t address, std::int64_t bytes);
ASCSIM_API PoolId init_pool(const Call& call, PoolId parent, std::int64_t bytes,
                            const PoolId* shared);
ASCSIM_API void reset_pool(const Call& call, PoolId pool);
// The UB that the TPipe has not given out.
ASCSIM_API Local stack_buffer(const Call& call);
ASCSIM_API Local init_buffer(const Call& call, PoolId pool, std::int64_t bytes);
ASCSIM_API Local part_of_buffer(const Call& call, const Local& buffer, std::int64_t offset,
                                std::int64_t bytes);
ASCSIM_API QueueId init_queue(const Call& call, PoolId pool, Event event, int depth,
                              std::int64_t count, std::int64_t bytes);
ASCSIM_API Local alloc_tensor(const Call& call, QueueId queue);
ASCSIM_API void enqueue(const Call& call, QueueId queue, const Local& tensor, Event event);
// Takes `tensor` if there is one, else the oldest.
ASCSIM_API Local dequeue(const Call& call, QueueId queue, const Local* tensor);
ASCSIM_API void free_tensor(const Call& call, QueueId queue, const Local& tensor);
ASCSIM_API void free_events(const Call& call, QueueId queue);
ASCSIM_API QueueState queue_state(const Call& call, QueueId queue);

ASCSIM_API void report_no_size(const Call& call);
ASCSIM_API void* host_address(const Call& call, const Local& tensor);
// The tensor that a pointer into UB lies in, from there on.
ASCSIM_API Local tensor_at(const Call& call, std::uint64_t pointer);
ASCSIM_API void get_value(const Call& call, const Local& from, void* value, std::size_t bytes);
ASCSIM_API void set_value(const Call& call, const Local& to, const void* value, std::size_t bytes);
ASCSIM_API void get_value(const Call& call, const Global& from, void* value, std::size_t bytes);
ASCSIM_API void set_value(const Call& call, const Global& to, const void* value, std::size_t bytes);
ASCSIM_API void get_tiling_data(const Call& call, const Global& from, void* value,
                                std::size_t bytes);
// Goes around the scalar pipe's cache.
ASCSIM_API void access_uncached(const Call& call, const Global& element, void* value,
                                std::size_t bytes, bool writes);
ASCSIM_API void clean_cache(const Call& call, const Global& line, bool every_line);

}  // namespace ascsim::detail
