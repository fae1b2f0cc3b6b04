#include "machine/flags.h"

#include <fmt/format.h>

#include <utility>

#include "ascsim/detail/control.h"
#include "machine/core.h"

namespace ascsim::detail {
namespace {

std::string name_of(Event event) {
  return fmt::format("{}_{}", name_of(event.from), name_of(event.to));
}

}  // namespace

Flags::Flag& Flags::flag(const Call& call, Event event, int id) {
  check_range(call, "the event id", id, 0, ids - 1);
  return flags_[index_of(event.from) * pipe_count + index_of(event.to)][id & (ids - 1)];
}

void Flags::hang(const Call& call, Fault fault) {
  fault.severity = Severity::fatal;
  core_.findings.report(call, std::move(fault));
  core_.findings.mute();
}

Signal Flags::signal(const Call& call, Pipe pipe) {
  core_.issue(call, pipe, Op::sync);
  return {core_.order.signal(pipe), core_.recorder ? core_.recorder->signal(call, pipe) : 0};
}

void Flags::await(const Call& call, Pipe pipe, const Signal& signal) {
  core_.issue(call, pipe, Op::sync);
  core_.order.wait(pipe, signal.clock);
  if (core_.recorder) core_.recorder->await(call, pipe, signal.action);
}

void Flags::barrier(const Call& call, Pipe pipe) {
  core_.issue(call, pipe, Op::sync);
  core_.order.barrier(pipe);
  if (core_.recorder) core_.recorder->barrier(call, pipe);
}

void Flags::barrier_all(const Call& call) {
  core_.issue(call, Pipe::s, Op::sync);
  core_.order.barrier_all();
  if (core_.recorder) core_.recorder->barrier_all(call);
}

void Flags::set(const Call& call, Event event, int id) {
  if (event.from == event.to) return;  // V_V is no flag: its wait is a barrier.
  std::vector<Raised>& raised = flag(call, event, id).raised;
  if (!raised.empty()) {
    core_.findings.report(
        call, {Kind::flag_misuse,
               {},
               fmt::format("sets flag {} of {}, which is already set", id, name_of(event)),
               "wait for it first, or take another id from AllocEventID: queues use these flags "
               "too, and FetchEventID reserves nothing",
               &raised.back().call,
               Severity::warning});
  }
  raised.push_back({call, signal(call, event.from)});
}

void Flags::wait(const Call& call, Event event, int id) {
  if (event.from == event.to) return barrier(call, event.to);
  std::vector<Raised>& raised = flag(call, event, id).raised;
  if (raised.empty()) {
    return hang(call,
                {Kind::deadlock,
                 {},
                 fmt::format("waits for flag {} of {}, which is not set", id, name_of(event)),
                 "set the same event and id earlier on every path, a loop's first pass included"});
  }
  await(call, event.to, raised.front().signal);
  raised.erase(raised.begin());
  const int from = index_of(event.from);
  if (!raised.empty() && core_.findings.enabled() &&
      core_.order.finished(event.to, event.from) >= raised.front().signal.clock[from]) {
    hang(call, {Kind::deadlock,
                {},
                fmt::format("comes after a wait for PIPE_{}, which a second set of flag {} of {} "
                            "holds until this call",
                            name_of(event.from), id, name_of(event)),
                "give the two sets different ids, from AllocEventID",
                &raised.front().call});
  }
}

void Flags::synchronize(const Call& call, Event event) {
  const int id = free_id(call, event, false);
  set(call, event, id);
  wait(call, event, id);
}

int Flags::free_id(const Call& call, Event event, bool reserve) {
  if (event.from == event.to) return 0;
  for (int id = 0; id < ids; ++id) {
    if (bool& reserved = flag(call, event, id).reserved; !reserved) {
      reserved = reserve;
      return id;
    }
  }
  hang(call, {Kind::flag_misuse,
              {},
              fmt::format("all {} ids of {} are taken", ids, name_of(event)),
              "return ids with ReleaseEventID, or use fewer queue buffers"});
  return 0;
}

void Flags::release_id(const Call& call, Event event, int id) {
  flag(call, event, id).reserved = false;
}

void Flags::release_all_ids() {
  for (auto& event : flags_) {
    for (Flag& each : event) each.reserved = false;
  }
}

Flags::Mutex& Flags::mutex(const Call& call, int id) {
  check_range(call, "the mutex id", id, 0, std::ssize(mutexes_) - 1);
  return mutexes_[id % mutexes_.size()];
}

void Flags::lock(const Call& call, Pipe pipe, int id, bool locks) {
  Mutex& state = mutex(call, id);
  if (state.holder.has_value() == locks) {
    return hang(call, {locks ? Kind::deadlock : Kind::flag_misuse,
                       {},
                       fmt::format("mutex {} is {}locked", id, locks ? "already " : "not "),
                       "pair each Lock with the Unlock of the same pipe",
                       locks ? &*state.holder : nullptr});
  }
  state.holder = locks ? std::optional(call) : std::nullopt;
  if (!locks) {
    state.unlocked = signal(call, pipe);
  } else if (state.unlocked) {
    await(call, pipe, *state.unlocked);
  }
}

int Flags::reserve_mutex(const Call& call) {
  for (int id = 0; id < mutexes; ++id) {
    if (!std::exchange(mutexes_[id].reserved, true)) return id;
  }
  hang(call, {Kind::flag_misuse, {}, "all mutex ids are taken", "return ids with ReleaseMutexID"});
  return 0;
}

void Flags::finish() {
  for (const Mutex& state : mutexes_) {
    if (!state.holder) continue;
    core_.findings.report(*state.holder, {Kind::flag_misuse,
                                          {},
                                          "leaves its mutex locked for the next kernel",
                                          "unlock it before the kernel ends"});
  }
  for (int i = 0; i < std::ssize(flags_); ++i) {
    const Event event{static_cast<Pipe>(i / pipe_count), static_cast<Pipe>(i % pipe_count)};
    for (int id = 0; id < ids; ++id) {
      const std::vector<Raised>& raised = flags_[i][id].raised;
      if (raised.empty()) continue;
      core_.findings.report(
          raised.back().call,
          {Kind::flag_misuse,
           {},
           fmt::format("leaves flag {} of {} set for the next kernel", id, name_of(event)),
           "wait for it before the kernel ends"});
    }
  }
}

void set_flag(const Call& call, Event event, int id) {
  Core::enter(call).flags.set(call, event, id);
}

void wait_flag(const Call& call, Event event, int id) {
  Core::enter(call).flags.wait(call, event, id);
}

void barrier(const Call& call, Pipe pipe) { Core::enter(call).flags.barrier(call, pipe); }

void barrier_all(const Call& call) { Core::enter(call).flags.barrier_all(call); }

void lock_mutex(const Call& call, Pipe pipe, int id, bool locks) {
  Core::enter(call).flags.lock(call, pipe, id, locks);
}

int reserve_mutex(const Call& call) { return Core::enter(call).flags.reserve_mutex(call); }

void release_mutex(const Call& call, int id) { Core::enter(call).flags.release_mutex(call, id); }

int free_event_id(const Call& call, Event event, bool reserve) {
  return Core::enter(call).flags.free_id(call, event, reserve);
}

void release_event_id(const Call& call, Event event, int id) {
  Core::enter(call).flags.release_id(call, event, id);
}

}  // namespace ascsim::detail
