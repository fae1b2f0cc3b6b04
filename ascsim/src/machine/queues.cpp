#include "machine/queues.h"

#include <fmt/format.h>

#include <algorithm>
#include <exception>

#include "machine/port.h"

namespace ascsim::detail {
namespace {

constexpr int most_buffers = 64;

// For a call that takes a buffer from a queue, or gives it one.
Queues& queues_for(const Call& call) {
  Core& core = Core::enter(call);
  if (core.recorder) core.recorder->keep_books(call);
  return core.queues;
}

}  // namespace

void Queues::misuse(const Call& call, std::string problem, std::string remedy, const Slot* slot) {
  Fault fault{Kind::queue_misuse, {}, std::move(problem), std::move(remedy)};
  if (slot != nullptr) {
    fault.address = in_ub(slot->tensor.address);
    fault.other = &slot->last_call;
  }
  core_.findings.report(call, std::move(fault));
}

void Queues::open(const Call& call, void* pipe) {
  if (pipe_ != nullptr && pipe_ != pipe) {
    misuse(call, "another TPipe is still alive, and both would give out the same UB",
           "share one TPipe, or call Destroy on the first");
  }
  drain(call);
  pipe_ = pipe;
}

void Queues::reset(const Call& call) {
  drain(call);
  if (core_.arch() == 3510) {
    core_.flags.await(call, Pipe::mte3, core_.flags.signal(call, Pipe::v));
    core_.flags.barrier(call, Pipe::mte2);
    core_.flags.barrier(call, Pipe::mte3);
  }
  core_.registers.reset();
}

void Queues::close(const Call& call, bool with_barrier) {
  drain(call);
  if (with_barrier) core_.flags.barrier_all(call);
  pipe_ = nullptr;
}

void Queues::finish() {
  for (Slot& slot : slots_) {
    if (slot.state != State::enqueued) continue;
    core_.findings.report(slot.last_call,
                          {Kind::queue_misuse, in_ub(slot.tensor.address),
                           "this tensor is never dequeued", "match every EnQue with a DeQue"});
    take_over(slot.last_call, slot);  // So that its flag is not reported as well.
  }
}

// Waits for the buffers that were freed, and forgets all of them.
void Queues::drain(const Call& call) {
  for (Slot& slot : slots_) {
    if (slot.state == State::idle && core_.arch() == 2201) take_over(call, slot);
  }
  finish();
  core_.vector_function.forget_queues();
  slots_.clear();
  queues_.clear();
  pools_.assign(1, {});
  ++epoch_;
  core_.flags.release_all_ids();
}

Local Queues::place(const Call& call, std::int64_t address, std::int64_t bytes) {
  const Local tensor{address, round_up(address + bytes, block_bytes)};
  if (tensor.end > core_.ub.usable) {
    core_.findings.report(
        call, {Kind::out_of_bounds, in_ub(address),
               fmt::format("{} bytes from here end at {}, but {} has {} bytes of usable UB", bytes,
                           tensor.end, core_.launch.chip.name, core_.ub.usable),
               "use smaller tiles or fewer buffers"});
  }
  core_.findings.name_buffer(call, address, tensor.end);
  return tensor;
}

// CANN keeps the last 64 bytes.
Local Queues::stack_buffer(const Call& call) {
  if (pipe_ == nullptr) {
    core_.findings.stop(call, {Kind::queue_misuse,
                               {},
                               "takes its workspace from the TPipe, and there is none",
                               "pass a sharedTmpBuffer"});
  }
  return internal_memory(pools_[0].top, std::max(pools_[0].top, core_.ub.usable - 64));
}

Queues::Pool& Queues::pool(const Call& call, PoolId id) {
  if (id.index != 0 && id.epoch != epoch_) {
    core_.findings.stop(call, {Kind::queue_misuse,
                               {},
                               "the TBufPool has no memory",
                               "call InitBufPool for it first, and again after the TPipe's Reset"});
  }
  return pools_[id.index];
}

std::int64_t Queues::take(const Call& call, PoolId id, std::int64_t bytes) {
  Pool& from = pool(call, id);
  const std::int64_t address = from.top;
  from.top = round_up(address + bytes, block_bytes);
  if (id.index != 0 && from.top > from.end) {
    core_.findings.report(call, {Kind::out_of_bounds, in_ub(address),
                                 fmt::format("takes {} bytes of a TBufPool that has {} left", bytes,
                                             std::max<std::int64_t>(from.end - address, 0)),
                                 "give InitBufPool a larger length"});
  }
  return address;
}

PoolId Queues::init_pool(const Call& call, PoolId parent, std::int64_t bytes,
                         const PoolId* shared) {
  if (shared != nullptr) {
    const Pool& other = pool(call, *shared);
    check_range(call, "len, in the memory of another pool,", bytes, 0, other.end - other.begin);
  }
  const std::int64_t begin =
      shared != nullptr ? pool(call, *shared).begin : take(call, parent, bytes);
  pools_.push_back({begin, place(call, begin, bytes).end, begin});
  return {static_cast<int>(pools_.size()) - 1, epoch_};
}

void Queues::reset_pool(const Call& call, PoolId id) {
  Pool& state = pool(call, id);
  state.top = state.begin;
  state.buffers = 0;
  for (int index = 0; index < std::ssize(queues_); ++index) {
    if (queues_[index].pool != id.index) continue;
    free_events(call, {index, epoch_});
    queues_[index].pool = -1;
  }
  if (core_.arch() != 3510) return;
  for (const Pipe pipe : {Pipe::mte2, Pipe::mte3, Pipe::v}) core_.flags.barrier(call, pipe);
}

Local Queues::init_buffer(const Call& call, PoolId id, std::int64_t bytes) {
  if (core_.recorder) core_.recorder->keep_books(call);
  if (++pool(call, id).buffers > most_buffers) {
    misuse(call, fmt::format("a TPipe has at most {} buffers", most_buffers),
           "carve several tensors from one TBuf with GetWithOffset");
  }
  return place(call, take(call, id, bytes), bytes);
}

QueueId Queues::init_queue(const Call& call, PoolId id, Event event, int depth, std::int64_t count,
                           std::int64_t bytes) {
  const int index = static_cast<int>(queues_.size());
  queues_.push_back(
      {event, depth, static_cast<int>(slots_.size()), static_cast<int>(count), id.index});
  for (std::int64_t i = 0; i < count; ++i) {
    Local tensor = init_buffer(call, id, bytes);
    tensor.buffer = static_cast<int>(slots_.size());
    slots_.push_back({tensor, index, State::idle, call});
  }
  const bool by_flags = core_.arch() == 2201;
  const auto sharing = std::count_if(slots_.begin(), slots_.end(), [&](const Slot& slot) {
    const Event other = queues_[slot.queue].event;
    if (queues_[slot.queue].pool < 0) return false;
    return !by_flags ||
           (other.from == event.from && other.to == event.to && event.from != event.to);
  });
  if (const int most = by_flags ? Flags::ids : Flags::mutexes; sharing > most) {
    misuse(call,
           fmt::format("the queues{} have {} buffers, but can synchronise only {}",
                       by_flags ? " of this position" : "", sharing, most),
           "put several tensors in one buffer");
  }
  return {index, epoch_};
}

Queues::Queue& Queues::queue(const Call& call, QueueId id) {
  if (id.epoch != epoch_) {
    core_.findings.stop(call, {Kind::queue_misuse,
                               {},
                               "the queue has no buffers",
                               "call InitBuffer for it first, and again after Reset or Destroy"});
  }
  return queues_[id.index];
}

void Queues::hand_over(const Call& call, Slot& slot, Event event) {
  slot.last_call = call;
  if (core_.arch() == 3510) {
    slot.handover = {event, 0, core_.flags.signal(call, event.from)};
    return;
  }
  const int flag = core_.flags.free_id(call, event, true);
  core_.flags.set(call, event, flag);
  slot.handover = {event, flag, {}};
}

void Queues::take_over(const Call& call, Slot& slot) {
  if (!slot.handover) return;
  const Handover handover = *slot.handover;
  slot.handover.reset();
  if (core_.arch() == 3510) return core_.flags.await(call, handover.event.to, handover.signal);
  core_.flags.wait(call, handover.event, handover.flag);
  core_.flags.release_id(call, handover.event, handover.flag);
}

Local Queues::alloc(const Call& call, QueueId id) {
  Queue& from = queue(call, id);
  for (int tried = 0; tried < from.count; ++tried) {
    Slot& slot = slots_[from.first + from.cursor];
    from.cursor = (from.cursor + 1) % from.count;
    if (slot.state != State::idle) continue;
    take_over(call, slot);
    slot.state = State::held;
    slot.last_call = call;
    slot.tensor.generation = ++generation_;
    return slot.tensor;
  }
  core_.findings.stop(
      call,
      {Kind::queue_misuse,
       {},
       fmt::format("all {} buffers of the queue are in use, so this never returns", from.count),
       "call FreeTensor first, or give the queue more buffers"});
}

Queues::Slot* Queues::held_slot(const Call& call, QueueId id, const Local& tensor) {
  const Queue& owner = queue(call, id);
  if (tensor.buffer < owner.first || tensor.buffer >= owner.first + owner.count) {
    misuse(call, "the tensor is not from this queue", "use the queue whose AllocTensor gave it");
    return nullptr;
  }
  Slot& slot = slots_[tensor.buffer];
  if (slot.state == State::held) return &slot;
  if (slot.state == State::idle) {
    misuse(call, "the tensor has already been freed", "take a new one with AllocTensor", &slot);
  } else {
    misuse(call, "the tensor is still in the queue", "call DeQue first", &slot);
  }
  return nullptr;
}

void Queues::enqueue(const Call& call, QueueId id, const Local& tensor, Event event) {
  Slot* slot = held_slot(call, id, tensor);
  if (slot == nullptr) return;
  Queue& to = queues_[id.index];
  if (to.depth != 0 && std::ssize(to.enqueued) >= to.depth) {
    misuse(call, fmt::format("the queue's depth is {}, and it is full", to.depth),
           "call DeQue first, or raise the depth in the queue's type", &slots_[to.enqueued.back()]);
  }
  to.enqueued.push_back(tensor.buffer);
  slot->state = State::enqueued;
  hand_over(call, *slot, event);
}

Local Queues::dequeue(const Call& call, QueueId id, const Local* tensor) {
  std::deque<int>& enqueued = queue(call, id).enqueued;
  const auto entry = tensor == nullptr
                         ? enqueued.begin()
                         : std::find(enqueued.begin(), enqueued.end(), tensor->buffer);
  if (entry == enqueued.end()) {
    core_.findings.stop(
        call, {Kind::queue_misuse, {}, "there is nothing to dequeue", "call EnQue first"});
  }
  Slot& slot = slots_[*entry];
  enqueued.erase(entry);
  take_over(call, slot);
  slot.state = State::held;
  slot.last_call = call;
  return slot.tensor;
}

void Queues::free(const Call& call, QueueId id, const Local& tensor) {
  Slot* slot = held_slot(call, id, tensor);
  if (slot == nullptr) return;
  const Event forward = queues_[id.index].event;
  slot->state = State::idle;
  hand_over(call, *slot, {forward.to, forward.from});
}

void Queues::free_events(const Call& call, QueueId id) {
  const Queue& owner = queue(call, id);
  for (Slot& slot : std::span(slots_).subspan(owner.first, owner.count)) {
    if (slot.state == State::idle) take_over(call, slot);
  }
}

QueueState Queues::state(const Call& call, QueueId id) {
  const Queue& owner = queue(call, id);
  const auto first = slots_.begin() + owner.first;
  const auto idle = std::count_if(first, first + owner.count,
                                  [](const Slot& slot) { return slot.state == State::idle; });
  return {static_cast<int>(idle), static_cast<int>(owner.enqueued.size())};
}

Local Queues::in_present_use(Local tensor) const {
  if (tensor.buffer >= 0 && tensor.buffer < std::ssize(slots_)) {
    tensor.generation = slots_[tensor.buffer].tensor.generation;
  }
  return tensor;
}

void Queues::check_live(const Call& call, const char* name, const Local& tensor) {
  if (tensor.end < 0) {
    core_.findings.stop(call,
                        {Kind::out_of_bounds,
                         {},
                         fmt::format("{} has no memory", name),
                         "take it from a queue or a TBuf that InitBuffer has been called for"});
  }
  if (tensor.buffer < 0) return;
  const Slot* slot = tensor.buffer < std::ssize(slots_) ? &slots_[tensor.buffer] : nullptr;
  const bool same_use = slot != nullptr && slot->tensor.generation == tensor.generation;
  if (same_use && slot->state != State::idle) return;
  // Until the buffer is taken again, the data is still there. If that comes too soon, it is a race.
  const Severity severity = same_use ? Severity::warning : Severity::error;
  const Call* const freer = same_use ? &slot->last_call : nullptr;
  if (!core_.findings.is_new(Kind::use_after_free, call, freer, severity)) return;
  core_.findings.report(call, {Kind::use_after_free, in_ub(tensor.address),
                               fmt::format("{} has been given back to its queue{}", name,
                                           same_use ? "" : ", which has handed it out again"),
                               "call FreeTensor after the last use", freer, severity});
}

void open_pipe(const Call& call, void* pipe, bool resets_state) {
  Core& core = Core::enter(call);
  core.queues.open(call, pipe);
  if (resets_state) core.registers.reset();
}

void reset_pipe(const Call& call) { Core::enter(call).queues.reset(call); }

void close_pipe(const Call& call, bool with_barrier) {
  if (std::uncaught_exceptions() == 0) Core::enter(call).queues.close(call, with_barrier);
}

void* current_pipe() {
  const Core* core = Core::current();
  return core == nullptr ? nullptr : core->queues.pipe();
}

Local place_tensor(const Call& call, std::int64_t address, std::int64_t bytes) {
  return Core::enter_reg(call).queues.place(call, address, bytes);
}

PoolId init_pool(const Call& call, PoolId parent, std::int64_t bytes, const PoolId* shared) {
  return Core::enter(call).queues.init_pool(call, parent, bytes, shared);
}

void reset_pool(const Call& call, PoolId pool) { Core::enter(call).queues.reset_pool(call, pool); }

Local stack_buffer(const Call& call) { return Core::enter(call).queues.stack_buffer(call); }

Local init_buffer(const Call& call, PoolId pool, std::int64_t bytes) {
  return Core::enter(call).queues.init_buffer(call, pool, bytes);
}

Local part_of_buffer(const Call& call, const Local& buffer, std::int64_t offset,
                     std::int64_t bytes) {
  // A TBuf that was never initialised is reported only if its tensor is used.
  if (buffer.end < 0) return buffer;
  const Local part{buffer.address + offset, round_up(buffer.address + offset + bytes, block_bytes)};
  if (part.end > buffer.end) {
    Core::enter(call).findings.report(
        call, {Kind::out_of_bounds, in_ub(part.address),
               fmt::format("takes {} bytes at offset {} of a TBuf of {} bytes", bytes, offset,
                           buffer.end - buffer.address),
               "give InitBuffer a larger length, which is in bytes"});
  }
  return part;
}

QueueId init_queue(const Call& call, PoolId pool, Event event, int depth, std::int64_t count,
                   std::int64_t bytes) {
  return Core::enter(call).queues.init_queue(call, pool, event, depth, count, bytes);
}

Local alloc_tensor(const Call& call, QueueId queue) { return queues_for(call).alloc(call, queue); }

void enqueue(const Call& call, QueueId queue, const Local& tensor, Event event) {
  queues_for(call).enqueue(call, queue, tensor, event);
}

Local dequeue(const Call& call, QueueId queue, const Local* tensor) {
  return queues_for(call).dequeue(call, queue, tensor);
}

void free_tensor(const Call& call, QueueId queue, const Local& tensor) {
  queues_for(call).free(call, queue, tensor);
}

void free_events(const Call& call, QueueId queue) {
  Core::enter(call).queues.free_events(call, queue);
}

QueueState queue_state(const Call& call, QueueId queue) {
  return Core::enter(call).queues.state(call, queue);
}

}  // namespace ascsim::detail
