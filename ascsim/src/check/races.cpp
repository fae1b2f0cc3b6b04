#include "check/races.h"

#include <fmt/format.h>

#include <algorithm>

namespace ascsim::detail {
namespace {

bool compiler_can_order(Pipe earlier, Pipe later) {
  return earlier == Pipe::s || later == Pipe::s || (earlier == Pipe::v && later == Pipe::v);
}

// The kernel has its value by the time it makes another call.
bool is_scalar_read(const Touch& touch) { return touch.pipe == Pipe::s && !touch.writes; }

const char* memory_type(const Touch& touch) { return touch.writes ? "VEC_STORE" : "VEC_LOAD"; }

std::string remedy(const Touch& earlier, const Touch& later, bool in_vector_function,
                   const InFlight& in_flight) {
  if (in_vector_function) {
    return fmt::format("put LocalMemBar<MemType::{}, MemType::{}>() between the two{}",
                       memory_type(earlier), memory_type(later),
                       in_flight.may_be_several_calls
                           ? "; or, if a loop calls the function twice, use asc_vf_call"
                           : "");
  }
  const char* from = name_of(earlier.pipe);
  std::string text = earlier.pipe == later.pipe
                         ? fmt::format("put PipeBarrier<PIPE_{}>() between the two", from)
                         : fmt::format("put SetFlag and WaitFlag<HardEvent::{}_{}> between the two",
                                       from, name_of(later.pipe));
  if (compiler_can_order(earlier.pipe, later.pipe)) {
    text += "; for a kernel that is built with auto-sync, set ASCSIM_AUTO_SYNC=on";
  }
  return text;
}

}  // namespace

void RaceChecker::check(const Instruction& instruction) {
  Touch touch{instruction.call, order_.start(instruction.pipe), instruction.pipe, false};
  // Reads first, so that an operand in place ends up recorded as written.
  for (const bool writes : {false, true}) {
    touch.writes = writes;
    for (const UbAccess& operand : instruction.operands()) {
      if (operand.writes != writes) continue;
      for (const BlockUse& use : operand.blocks) {
        ub_.record(use, touch, [&](const Touch& earlier, std::uint32_t bytes) {
          if (is_ordered(earlier, touch, instruction.in_flight)) return;
          on_race(earlier, touch, operand.name, in_ub(use.address(bytes)), instruction.in_flight);
        });
      }
    }
  }
  if (instruction.global) {
    touch.writes = instruction.global->writes;
    touch.is_atomic = instruction.global->is_atomic;
    touch.epoch = instruction.global->fetched.value_or(order_.epoch(touch.pipe));
    check_global(*instruction.global, touch);
  }
}

void RaceChecker::record_late_write(const Call& call, const GmAccess& access) {
  Touch touch{call, order_.start(Pipe::s), Pipe::s, true};
  touch.epoch = static_cast<std::int32_t>(order_.epoch(Pipe::s));
  RegionHistory::Stream& stream = gm_.regions[access.region].retired.emplace_back();
  Footprint footprint = access.footprint;
  footprint.set_time(touch.time);
  stream.touch = touch;
  stream.trail.add(footprint);
}

bool RaceChecker::is_ordered(const Touch& earlier, const Touch& later,
                             const InFlight& in_flight) const {
  if (earlier.time <= order_.finished(later.pipe, earlier.pipe)) return true;
  if (earlier.pipe != later.pipe) return is_scalar_read(earlier);
  const std::int64_t distance = later.time - earlier.time;
  if (distance == 0 || later.pipe == Pipe::s) return true;
  if (later.pipe != Pipe::v || !rules_.vector_calls_are_ordered) return false;
  if (earlier.writes) return distance > in_flight.stores;
  return distance > in_flight.loads || in_flight.load_is_done(distance);
}

void RaceChecker::check_global(const GmAccess& access, const Touch& touch) {
  RegionHistory& history = gm_.regions[access.region];
  for (const auto& stream : history.writes) check_stream(stream, access, touch);
  if (touch.writes) {
    for (const auto& stream : history.reads) check_stream(stream, access, touch);
  }
  Footprint footprint = access.footprint;
  footprint.set_time(touch.time);
  history.record(touch, footprint);
  order_.note_work();
}

void RaceChecker::check_stream(const RegionHistory::Stream& earlier, const GmAccess& access,
                               const Touch& touch) {
  if (is_scalar_read(earlier.touch) || (earlier.touch.pipe == Pipe::s && touch.pipe == Pipe::s)) {
    return;
  }
  if (earlier.touch.is_atomic && touch.is_atomic) return;
  const std::int64_t finished = order_.finished(touch.pipe, earlier.touch.pipe);
  const auto& footprints = earlier.trail.footprints();
  for (auto old = footprints.rbegin(); old != footprints.rend() && old->last_time() > finished;
       ++old) {
    if (!old->extent().meets(access.footprint.extent())) continue;
    std::int64_t address = 0;
    const bool found = access.footprint.visit(old->extent(), -1, [&](Range run) {
      return old->visit(run, finished, [&](Range old_run) {
        address = std::max(run.begin, old_run.begin);
        return true;
      });
    });
    if (found) {
      Touch culprit = earlier.touch;
      culprit.time = old->last_time();
      return on_race(culprit, touch, "global memory", memory_.describe(access.region, address));
    }
  }
}

void RaceChecker::on_race(const Touch& earlier, const Touch& later, const char* operand,
                          Address address, const InFlight& in_flight) {
  const bool same_pipe = earlier.pipe == later.pipe;
  const bool in_vector_function =
      same_pipe && later.pipe == Pipe::v && rules_.vector_calls_are_ordered;
  if (rules_.auto_sync && !in_vector_function && compiler_can_order(earlier.pipe, later.pipe)) {
    // What the compiler adds here orders later calls as well.
    order_.wait(later.pipe, order_.signal(earlier.pipe, same_pipe ? later.time - 1 : earlier.time));
    return;
  }
  if (!findings_.is_new(Kind::race, later.call, &earlier.call)) return;
  findings_.report(later.call,
                   {Kind::race, address,
                    fmt::format("{} {} on PIPE_{} while {} may still be {} it on PIPE_{}",
                                later.writes ? "writes" : "reads", operand, name_of(later.pipe),
                                earlier.call.name, earlier.writes ? "writing" : "reading",
                                name_of(earlier.pipe)),
                    remedy(earlier, later, in_vector_function, in_flight), &earlier.call});
}

}  // namespace ascsim::detail
