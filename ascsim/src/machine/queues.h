// The state behind a TPipe: its share of UB, and its queues.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "ascsim/detail/control.h"
#include "machine/flags.h"

namespace ascsim::detail {

class Core;

class Queues {
 public:
  explicit Queues(Core& core) : core_(core) {}

  void open(const Call& call, void* pipe);
  void reset(const Call& call);
  void close(const Call& call, bool with_barrier);
  void finish();
  [[nodiscard]] void* pipe() const { return pipe_; }
  // What the TPipe has not given out.
  Local stack_buffer(const Call& call);

  Local place(const Call& call, std::int64_t address, std::int64_t bytes);
  PoolId init_pool(const Call& call, PoolId parent, std::int64_t bytes, const PoolId* shared);
  void reset_pool(const Call& call, PoolId id);
  Local init_buffer(const Call& call, PoolId id, std::int64_t bytes);
  QueueId init_queue(const Call& call, PoolId id, Event event, int depth, std::int64_t count,
                     std::int64_t bytes);

  Local alloc(const Call& call, QueueId id);
  void enqueue(const Call& call, QueueId id, const Local& tensor, Event event);
  Local dequeue(const Call& call, QueueId id, const Local* tensor);
  void free(const Call& call, QueueId id, const Local& tensor);
  void free_events(const Call& call, QueueId id);
  QueueState state(const Call& call, QueueId id);

  // A pointer, unlike a tensor, is good again once its buffer has been allocated again.
  [[nodiscard]] Local in_present_use(Local tensor) const;
  // Reports the use of a tensor that has no memory, or has given it back.
  void check_live(const Call& call, const char* name, const Local& tensor);

 private:
  enum class State : std::uint8_t { idle, held, enqueued };

  // A buffer on its way from one pipe to another. 2201 spends a flag on that; 3510 has a lock for
  // each buffer.
  struct Handover {
    Event event;
    int flag;
    Signal signal;
  };

  struct Slot {
    Local tensor;
    int queue;
    State state = State::idle;
    Call last_call{};
    std::optional<Handover> handover{};
  };

  struct Queue {
    Event event;
    int depth;
    int first;  // Its slots.
    int count;
    int pool;  // Negative once that has been reset, when the queue no longer counts to any limit.
    int cursor = 0;
    std::deque<int> enqueued{};
  };

  struct Pool {
    std::int64_t begin = 0;
    std::int64_t end = 0;  // Of a TBufPool. The TPipe has all of the usable UB.
    std::int64_t top = 0;
    int buffers = 0;
  };

  Pool& pool(const Call& call, PoolId id);
  std::int64_t take(const Call& call, PoolId id, std::int64_t bytes);
  Queue& queue(const Call& call, QueueId id);
  // Null, after a finding, unless the tensor is of this queue and the kernel holds it.
  Slot* held_slot(const Call& call, QueueId id, const Local& tensor);
  void hand_over(const Call& call, Slot& slot, Event event);
  void take_over(const Call& call, Slot& slot);
  void drain(const Call& call);
  void misuse(const Call& call, std::string problem, std::string remedy,
              const Slot* slot = nullptr);

  Core& core_;
  void* pipe_ = nullptr;
  int epoch_ = 1;
  std::uint32_t generation_ = 0;
  std::vector<Slot> slots_;
  std::vector<Queue> queues_;
  std::vector<Pool> pools_{1};
};

}  // namespace ascsim::detail
