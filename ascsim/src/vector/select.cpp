// Compare and Select on tensors. Their bits are packed, the first lane in the lowest.

#include <fmt/format.h>

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

constexpr int compare_mask_bytes = 16;

bool bit(const Bytes& bytes, int lane) { return (bytes[lane / 8] >> (lane % 8) & 1) != 0; }

// 2201 pays no heed to the mask in normal mode, and takes the register's count in counter mode.
// Only a comparison into the compare mask sets that register.
Plan plan_on_2201(Core& core, const Call& call, const Repeats& repeats, int lanes, bool sets_mask) {
  if (core.registers.counter_mode.get(core.findings, call)) {
    return make_plan(core, call, sets_mask ? repeats : Repeats{Repeats::Mask::preset}, lanes);
  }
  if (sets_mask && repeats.mask != Repeats::Mask::preset) write_mask(core, repeats);
  const bool count_form = repeats.mask == Repeats::Mask::count;
  return Plan::of_count(
      lanes, count_form ? static_cast<std::int64_t>(repeats.low) : repeats.times * lanes);
}

// 2201 compares only whole repeats.
Plan plan_comparison(Core& core, const Call& call, const Repeats& repeats, int lanes,
                     const Local* dst) {
  if (core.arch() == 3510) return make_plan(core, call, repeats, lanes);
  const Plan plan = plan_on_2201(core, call, repeats, lanes, dst == nullptr);
  if (plan.last == plan.body) return plan;
  core.findings.report(
      call, {Kind::dropped_remainder,
             dst != nullptr ? in_ub(dst->address + (plan.times - 1) * lanes / 8) : Address{},
             fmt::format("compares whole repeats of {} elements, so it skips the last {}", lanes,
                         plan.last.count()),
             "round the count up to 256 bytes, and give the tensors room for that"});
  return Plan::of_count(lanes, (plan.times - 1) * lanes);
}

// 2201 first hands the instruction its bits, its scalar or the address of its bits, and waits.
// They go through the compare mask.
void prepare_select(Core& core, const Call& call, SelectMode mode, const Local& bits, int lanes) {
  core.begin(call, Pipe::v, Op::move);
  core.registers.compare_mask = never_written();
  if (mode == SelectMode::same_bits) {
    Port(core, "selMask", bits, Direction::reads)
        .load(core.registers.compare_mask, 0, 0, lanes / 8, 0);
  } else {
    core.use_scratch(call, true);
    Port(core, "its scratch", internal_memory(select_scratch, core.ub.size), Direction::writes)
        .write_unknown(0, vector_bytes / 2);
  }
  core.issue();
  core.flags.barrier(call, Pipe::v);
}

int lanes_reached(const Plan& plan, std::int64_t repeat) {
  int lanes = plan.lanes;
  while (!plan.active(repeat)[lanes - 1]) --lanes;
  return lanes;
}

void check_mode(Core& core, const Call& call, SelectMode mode, const Source& a, const Source& b) {
  const bool has_scalar = a.from != Source::From::tensor || b.from != Source::From::tensor;
  if ((mode == SelectMode::tensor_scalar) == has_scalar) return;
  core.findings.report(call, {Kind::bad_parameter,
                              {},
                              "selMode does not match src1",
                              "use VSEL_TENSOR_SCALAR_MODE if, and only if, src1 is a scalar"});
}

Vector first_lane_everywhere(const Vector& source, int width) {
  Vector all{};
  for (int i = 0; i < vector_bytes / width; ++i) copy_lane(all, i, source, 0, width);
  return all;
}

}  // namespace

void compare(const Call& call, Relation relation, Type type, const Repeats& repeats,
             const Local* dst, const Source& a, const Source& b) {
  Core& core = Core::enter(call);
  if (core.arch() == 2201 && type == Type::i32 && relation != Relation::eq) {
    core.findings.report(call, {Kind::bad_parameter,
                                {},
                                "2201 compares int32 with CMPMODE::EQ only",
                                "cast to float first"});
  }
  const int width = size_of(type);
  const Plan plan = plan_comparison(core, call, repeats, vector_bytes / width, dst);
  if (plan.times == 0) return;
  core.begin(call, Pipe::v, Op::compare, type, plan.times);
  Input first(core, "src0", a, plan, type);
  Input second(core, "src1", b, plan, type);
  std::optional<Port> out;
  if (dst != nullptr) out.emplace(core, "dst", *dst, Direction::writes);
  Vector outcome{};
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    evaluate(relation, type, core.arch(), outcome, first.load(repeat), second.load(repeat));
    Vector packed{};
    for (int i = 0; i < plan.lanes; ++i) {
      if (!plan.active(repeat)[i]) continue;
      packed.bytes[i / 8] |= outcome.bytes[i] << (i % 8);
      packed.unknown[i / 8] |= outcome.unknown[i] << (i % 8);
    }
    if (out) {
      out->store(packed, 0, repeat * plan.lanes / 8, plan.lanes / 8, repeat);
    } else {
      core.registers.compare_mask = packed;
    }
  }
  if (out) {
    first.check_overlap(*out, Sharing::any);
    second.check_overlap(*out, Sharing::any);
  }
  core.issue();
}

void select(const Call& call, SelectMode mode, Type type, const Repeats& repeats,
            const Strided& dst, const Local* bits, const Source& a, const Source& b) {
  Core& core = Core::enter(call);
  check_mode(core, call, mode, a, b);
  const int width = size_of(type);
  const Plan plan = make_plan(core, call, repeats, vector_bytes / width);
  if (repeats.mask == Repeats::Mask::bits) write_mask(core, repeats);  // In either mode.
  if (plan.times == 0) return;
  const bool is_prepared = b.from == Source::From::nothing;  // SetCmpMask has given it the scalar.
  const Vector scalar =
      is_prepared ? first_lane_everywhere(core.registers.compare_mask, width) : Vector{};
  if (core.arch() == 2201 && bits != nullptr && !is_prepared) {
    prepare_select(core, call, mode, *bits, plan.lanes);
  }

  core.begin(call, Pipe::v, Op::select, type, plan.times);
  std::optional<Port> choices;
  if (bits != nullptr) choices.emplace(core, "selMask", *bits, Direction::reads);
  Input first(core, "src0", a, plan, type);
  Input second(core, "src1", b, plan, type);
  Operand out(core, "dst", dst, Direction::writes, plan, type);
  Vector choice = core.registers.compare_mask;
  Vector result{};
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    const int lanes = lanes_reached(plan, repeat);
    if (choices && (repeat == 0 || mode != SelectMode::same_bits)) {
      choices->load(choice, 0, repeat * plan.lanes / 8, (lanes + 7) / 8, repeat);
    }
    const Vector& if_set = first.load(repeat);
    const Vector& if_clear = is_prepared ? scalar : second.load(repeat);
    for (int i = 0; i < lanes; ++i) {
      copy_lane(result, i, bit(choice.bytes, i) ? if_set : if_clear, i, width);
      if (bit(choice.unknown, i)) set_lane(result.unknown, i, width, all_bits);
    }
    out.store(result, repeat);
  }
  if (choices) out.port.check_overlap(*choices, Sharing::any);
  first.check_overlap(out.port, Sharing::exact);
  second.check_overlap(out.port, Sharing::exact);
  core.issue();
  if (core.arch() == 2201 && repeats.mask == Repeats::Mask::count &&
      mode != SelectMode::tensor_scalar) {
    core.flags.barrier(call, Pipe::v);
  }
}

void get_compare_mask(const Call& call, const Local& dst) {
  Core& core = Core::enter(call);
  core.begin(call, Pipe::v, Op::move);
  Port(core, "dst", dst, Direction::writes, compare_mask_bytes)
      .store(core.registers.compare_mask, 0, 0, compare_mask_bytes, 0);
  core.issue();
}

void set_compare_mask(const Call& call, const Local& src) {
  Core& core = Core::enter(call);
  core.begin(call, Pipe::v, Op::move);
  Port(core, "src", src, Direction::reads, compare_mask_bytes)
      .load(core.registers.compare_mask, 0, 0, compare_mask_bytes, 0);
  core.issue();
}

}  // namespace ascsim::detail
