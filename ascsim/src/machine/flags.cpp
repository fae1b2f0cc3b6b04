#include "machine/flags.h"

#include <fmt/format.h>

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
  std::optional<Raised>& raised = flag(call, event, id).raised;
  if (raised) {
    core_.findings.report(
        call, {Kind::flag_misuse,
               {},
               fmt::format("sets flag {} of {}, which is already set", id, name_of(event)),
               "wait for it first, or take another id from AllocEventID: queues use these flags "
               "too, and FetchEventID reserves nothing",
               &raised->call});
  }
  raised = Raised{call, signal(call, event.from)};
}

void Flags::wait(const Call& call, Event event, int id) {
  if (event.from == event.to) return barrier(call, event.to);
  std::optional<Raised>& raised = flag(call, event, id).raised;
  if (!raised) {
    core_.findings.report(
        call, {Kind::deadlock,
               {},
               fmt::format("waits for flag {} of {}, which is not set", id, name_of(event)),
               "set the same event and id earlier on every path, a loop's first pass included"});
    return core_.findings.mute();
  }
  await(call, event.to, raised->signal);
  raised.reset();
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
  core_.findings.report(call, {Kind::flag_misuse,
                               {},
                               fmt::format("all {} ids of {} are taken", ids, name_of(event)),
                               "return ids with ReleaseEventID, or use fewer queue buffers"});
  core_.findings.mute();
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

void Flags::finish() {
  for (int i = 0; i < std::ssize(flags_); ++i) {
    const Event event{static_cast<Pipe>(i / pipe_count), static_cast<Pipe>(i % pipe_count)};
    for (int id = 0; id < ids; ++id) {
      const std::optional<Raised>& raised = flags_[i][id].raised;
      if (!raised) continue;
      core_.findings.report(
          raised->call,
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

int free_event_id(const Call& call, Event event, bool reserve) {
  return Core::enter(call).flags.free_id(call, event, reserve);
}

void release_event_id(const Call& call, Event event, int id) {
  Core::enter(call).flags.release_id(call, event, id);
}

}  // namespace ascsim::detail
