#include "vector/repeats.h"

#include <algorithm>

namespace ascsim::detail {
namespace {

LaneMask leading(std::int64_t count) { return ~(~LaneMask{} << count); }

ByteMask bytes_of(const LaneMask& lanes, int bits) {
  if (const auto count = static_cast<std::int64_t>(lanes.count()); lanes == leading(count)) {
    return ByteMask::first((count * bits + 7) / 8);
  }
  ByteMask bytes;
  for (int i = 0; i < most_lanes; ++i) {
    if (lanes[i]) bytes.add(i * bits / 8, (bits + 7) / 8);
  }
  return bytes;
}

MaskWords words_of(const Repeats& repeats) {
  if (repeats.mask == Repeats::Mask::bits) return {repeats.low, repeats.high};
  const auto count = static_cast<std::int64_t>(std::min<std::uint64_t>(repeats.low, 128));
  return {low_bits<std::uint64_t>(count), low_bits<std::uint64_t>(count - 64)};
}

// The mask that a call in mask-and-repeat form works under. 2201 passes every one through the
// register. 3510 does it in software, which uses the register only for bits in normal mode.
MaskWords take_mask(Core& core, const Call& call, const Repeats& repeats, bool counter_mode) {
  if (repeats.mask == Repeats::Mask::preset) return core.registers.mask.get(core.findings, call);
  const bool is_bits = repeats.mask == Repeats::Mask::bits;
  if (core.arch() == 2201 || (is_bits && !counter_mode)) write_mask(core, repeats);
  if (is_bits || !counter_mode) return words_of(repeats);
  if (core.arch() == 2201 && repeats.low > 1) {
    core.findings.report(
        call, {Kind::bad_parameter,
               {},
               "2201 turns this mask into bits, which counter mode then takes for the count",
               "use SetVectorMask<T, MaskMode::COUNTER> and isSetMask = false, or SetMaskNorm"});
  }
  return {repeats.low, 0};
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
    if (core.arch() == 2201) {
      registers.mask.reset();
      registers.counter_mode.reset();
    }
    plan = Plan::of_count(lanes, static_cast<std::int64_t>(repeats.low));
    plan.is_count_form = true;
  } else {
    const bool counter_mode = registers.counter_mode.get(core.findings, call);
    const auto [low, high] = take_mask(core, call, repeats, counter_mode);
    if (counter_mode) {
      // No call can take more elements than UB has bytes.
      check_range(call, "the count in the mask register", static_cast<std::int64_t>(low), 0,
                  core.ub.size);
      plan = Plan::of_count(lanes, std::min<std::uint64_t>(low, core.ub.size));
    } else {
      plan.body = plan.last = (LaneMask(high) << 64 | LaneMask(low)) & leading(lanes);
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

Plan make_masked_plan(Core& core, const Call& call, const Repeats& repeats, int lanes) {
  if (core.arch() != 2201 || repeats.mask != Repeats::Mask::count) {
    return make_plan(core, call, repeats, lanes);
  }
  const Plan plan = Plan::of_count(lanes, static_cast<std::int64_t>(repeats.low));
  if (plan.times == 0) return plan;
  if (core.registers.counter_mode.get(core.findings, call)) {
    core.findings.report(call, {Kind::bad_parameter,
                                {},
                                "on 2201, works only in normal mask mode",
                                "call SetMaskNorm first"});
  }
  write_mask(core, {Repeats::Mask::leading, plan.last.count()});
  return plan;
}

void write_mask(Core& core, const Repeats& repeats) { core.registers.mask.set(words_of(repeats)); }

Operand::Operand(Core& core, const char* name, const Strided& strided, Direction direction,
                 const Plan& plan, Type type)
    : port(core, name, strided.tensor, direction),
      step_(strided.repeat_stride == Strided::contiguous ? plan.lanes * bits_in(type) / 8
                                                         : strided.repeat_stride * block_bytes),
      block_stride_(strided.block_stride),
      times_(plan.times),
      body_(bytes_of(plan.body, bits_in(type))),
      last_(bytes_of(plan.last, bits_in(type))) {
  const bool many_blocks = !(active(0) & ~ByteMask::first(block_bytes)).empty();
  if (direction == Direction::writes && block_stride_ == 0 && many_blocks) {
    core.findings.report(core.instruction.call,
                         {Kind::bad_parameter, in_ub(strided.tensor.address),
                          "the block stride of dst is 0, which the chip leaves undefined",
                          "use 1 for adjacent blocks"});
  }
}

Input::Input(Core& core, const char* name, const Source& source, const Plan& plan, Type type)
    : value_(filled(source.scalar, size_of(type))) {
  const int width = size_of(type);
  if (source.from == Source::From::tensor) {
    operand_.emplace(core, name, source.strided, Direction::reads, plan, type);
  } else if (source.from == Source::From::first_element) {
    Port(core, name, source.strided.tensor, Direction::reads, width).load(value_, 0, 0, width, 0);
    for (int i = 1; i < plan.lanes; ++i) copy_lane(value_, i, value_, 0, width);
  }
}

void set_mask(const Call& call, const Repeats& mask) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  write_mask(core, mask);
}

void set_counter_mode(const Call& call, bool on) {
  Core& core = Core::enter(call);
  core.issue(call, Pipe::s, Op::move);
  core.registers.counter_mode.set(on);
}

}  // namespace ascsim::detail
