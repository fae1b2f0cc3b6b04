#include "vector/repeats.h"

#include <algorithm>

namespace ascsim::detail {
namespace {

LaneMask leading(std::int64_t count) { return ~(~LaneMask{} << count); }

ByteMask bytes_of(const LaneMask& lanes, int width) {
  if (const auto count = static_cast<std::int64_t>(lanes.count()); lanes == leading(count)) {
    return ByteMask::first(count * width);
  }
  ByteMask bytes;
  for (int i = 0; i < most_lanes; ++i) {
    if (lanes[i]) bytes.add(i * width, width);
  }
  return bytes;
}

void write_mask(SpecialRegisters& registers, const Repeats& repeats) {
  if (repeats.mask == Repeats::Mask::bits || registers.counter_mode) {
    registers.mask = {repeats.low, repeats.high};
    return;
  }
  const auto count = static_cast<std::int64_t>(std::min<std::uint64_t>(repeats.low, most_lanes));
  registers.mask = {low_bits<std::uint64_t>(count), low_bits<std::uint64_t>(count - 64)};
}

void reset_mask(SpecialRegisters& registers) {
  registers.mask = SpecialRegisters{}.mask;
  registers.counter_mode = false;
}

}  // namespace

Plan Plan::of_count(int lanes, std::int64_t count) {
  if (count <= 0) return {lanes};
  const std::int64_t times = round_up(count, lanes) / lanes;
  return {lanes, times, leading(lanes), leading(count - (times - 1) * lanes)};
}

Plan make_plan(Core& core, const Call& call, const Repeats& repeats, int lanes) {
  SpecialRegisters& registers = core.registers;
  Plan plan{lanes};
  if (repeats.mask == Repeats::Mask::count) {
    reset_mask(registers);
    plan = Plan::of_count(lanes, static_cast<std::int64_t>(repeats.low));
  } else {
    if (repeats.mask != Repeats::Mask::preset) write_mask(registers, repeats);
    if (registers.counter_mode) {
      // No call can take more elements than UB has bytes.
      check_range(call, "the count in the mask register",
                  static_cast<std::int64_t>(registers.mask[0]), 0, core.ub.size);
      plan = Plan::of_count(lanes, std::min<std::uint64_t>(registers.mask[0], core.ub.size));
    } else {
      plan.body = plan.last =
          (LaneMask(registers.mask[1]) << 64 | LaneMask(registers.mask[0])) & leading(lanes);
      plan.times = plan.body.any() ? std::max<std::int64_t>(repeats.times, 0) : 0;
    }
  }
  if (plan.times == 0 && core.arch() == 3510) {
    core.findings.report(call, {Kind::bad_parameter,
                                {},
                                "has a count, repeatTime or mask of 0, which 3510 may not skip",
                                "skip the call when it has nothing to do"});
  }
  return plan;
}

Operand::Operand(Core& core, const char* name, const Strided& strided, Direction direction,
                 const Plan& plan, int width)
    : port(core, name, strided.tensor, direction),
      step_(strided.repeat_stride == Strided::contiguous ? plan.lanes * width
                                                         : strided.repeat_stride * block_bytes),
      block_stride_(strided.block_stride),
      times_(plan.times),
      body_(bytes_of(plan.body, width)),
      last_(bytes_of(plan.last, width)) {
  const bool many_blocks = !(active(0) & ~ByteMask::first(block_bytes)).empty();
  if (direction == Direction::writes && block_stride_ == 0 && many_blocks) {
    core.findings.report(core.instruction.call,
                         {Kind::bad_parameter, in_ub(strided.tensor.address),
                          "the block stride of dst is 0, which the chip leaves undefined",
                          "use 1 for adjacent blocks"});
  }
}

Input::Input(Core& core, const char* name, const Source& source, const Plan& plan, int width)
    : value_(filled(source.scalar, width)) {
  if (source.from == Source::From::tensor) {
    operand_.emplace(core, name, source.strided, Direction::reads, plan, width);
  } else if (source.from == Source::From::first_element) {
    Port(core, name, source.strided.tensor, Direction::reads, width).load(value_, 0, 0, width, 0);
    for (int i = 1; i < plan.lanes; ++i) copy_lane(value_, i, value_, 0, width);
  }
}

void set_mask(const Call& call, const Repeats& mask) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  write_mask(core.registers, mask);
}

void set_counter_mode(const Call& call, bool on) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers.counter_mode = on;
}

void reset_state(const Call& call) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers = {};
}

}  // namespace ascsim::detail
