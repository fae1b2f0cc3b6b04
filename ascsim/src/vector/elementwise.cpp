// Arithmetic on tensors, and the activations that are built from it.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>

#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

Sharing sharing_of(const Arithmetic& arithmetic) {
  const int growth = size_of(arithmetic.to) - size_of(arithmetic.from);
  if (growth == 0) return Sharing::exact;
  return growth > 0 ? Sharing::widening : Sharing::narrowing;
}

// The one case where a repeat may read what an earlier one wrote.
bool may_accumulate(const Arithmetic& arithmetic, const Strided& dst, const Strided& src1) {
  const Op op = arithmetic.op;
  const Type type = arithmetic.to;
  return (op == Op::add || op == Op::sub || op == Op::mul || op == Op::max || op == Op::min) &&
         (type == Type::f16 || type == Type::f32 || type == Type::i32) &&
         (dst.repeat_stride == 0 || src1.repeat_stride == 0);
}

void run(Core& core, const Call& call, const Arithmetic& arithmetic, const Plan& plan,
         const Strided& dst, const Source& a, const Source& b) {
  if (plan.times == 0) return;
  const bool by_scalar = arithmetic.op == Op::mul_add_dst && b.from == Source::From::scalar;
  core.begin(call, Pipe::v, arithmetic.op, arithmetic.from, plan.times).variant =
      by_scalar ? Variant::by_scalar : variant_of(arithmetic);
  core.instruction.is_count_form = plan.is_count_form;
  const Type to = arithmetic.to;
  const Type from = arithmetic.from;
  Input first(core, b.from == Source::From::tensor ? "src0" : "src", a, plan, from);
  Input second(core, "src1", b, plan, from);
  std::optional<Operand> former;
  if (reads_destination(arithmetic.op)) {
    former.emplace(core, "dst", dst, Direction::reads, plan, to);
  }
  Operand out(core, "dst", dst, Direction::writes, plan, to);

  const Numerics numerics = numerics_of(core);
  Vector result{};
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    if (former) former->load(result, repeat);
    evaluate(arithmetic, numerics, result, first.load(repeat), second.load(repeat),
             repeat * plan.lanes);
    out.store(result, repeat);
  }
  first.check_overlap(out.port, sharing_of(arithmetic));
  second.check_overlap(out.port, sharing_of(arithmetic),
                       may_accumulate(arithmetic, dst, b.strided));
  if (former) out.port.check_overlap(former->port, Sharing::exact);
  core.issue();
}

// 2201 writes the first block from the scalar pipe. Adds makes each further block of the first
// repeat, and then each further repeat, from the one before, and the last of those leaves its mask.
Plan plan_indices(Core& core, const Call& call, const Repeats& repeats, int lanes) {
  if (repeats.mask != Repeats::Mask::count) {
    const Plan plan = make_plan(core, call, repeats, lanes);
    if (plan.times == 1) core.registers.mask.spoil(call);
    return plan;
  }
  const auto count = static_cast<std::int64_t>(repeats.low);
  const int block = lanes / vector_blocks;
  if (count <= block) return Plan::of_count(lanes, count);
  const Plan plan = make_masked_plan(core, call, repeats, lanes);
  if (count <= lanes) write_mask(core, {Repeats::Mask::leading, (repeats.low - 1) % block + 1});
  return plan;
}

// 2201 has no single instruction for either: each is four or five calls, with barriers.
void activation_in_steps(Core& core, const Call& call, Op op, Type type, std::int64_t count,
                         const Local& dst, const Local& src, const Local* ones) {
  const Plan plan = Plan::of_count(vector_bytes / size_of(type), count);
  const auto tensor = [](const Local& place) { return Source{Source::From::tensor, {place}}; };
  const auto scalar = [&](double x) { return Source{Source::From::scalar, {}, to_bits(type, x)}; };
  const auto step = [&](Op part, const Local& to, const Source& a, const Source& b) {
    run(core, call, {part, type, type}, plan, {to}, a, b);
    core.flags.barrier(call, Pipe::v);
  };
  if (op == Op::sigmoid) core.flags.barrier(call, Pipe::v);
  step(Op::mul, dst, tensor(src), scalar(-1));
  step(Op::exp, dst, tensor(dst), {});
  step(Op::add, dst, tensor(dst), scalar(1));
  if (ones != nullptr) step(Op::move, *ones, scalar(1), {});
  step(Op::div, dst, tensor(ones != nullptr ? *ones : src), tensor(dst));
}

}  // namespace

Round check_round(const Call& call, Round round, unsigned allowed) {
  static constexpr std::array names = {"CAST_NONE",  "CAST_RINT",  "CAST_FLOOR", "CAST_CEIL",
                                       "CAST_ROUND", "CAST_TRUNC", "CAST_ODD",   "CAST_HYBRID"};
  const auto index = static_cast<std::size_t>(round);
  if (index < names.size() && (allowed >> index & 1U) != 0) return round;
  std::vector<const char*> choices;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if ((allowed >> i & 1U) != 0) choices.push_back(names[i]);
  }
  Core::enter(call).findings.report(
      call, {Kind::bad_parameter,
             {},
             fmt::format("this cast has no {}", index < names.size() ? names[index] : "such mode"),
             fmt::format("use {}", fmt::join(choices, " or "))});
  return static_cast<Round>(std::countr_zero(allowed));
}

void elementwise(const Call& call, const Arithmetic& arithmetic, const Repeats& repeats,
                 const Strided& dst, const Source& a, const Source& b) {
  Core& core = Core::enter(call);
  if (arithmetic.op >= Op::shift_left && arithmetic.op <= Op::shift_right_rounded &&
      b.from == Source::From::scalar) {
    check_range(call, "the shift", static_cast<std::int64_t>(to_number(arithmetic.to, b.scalar)), 0,
                core.arch() == 2201 ? 8 * size_of(arithmetic.to) : UINT32_MAX);
  }
  const int lanes = lanes_of(arithmetic);
  const Plan plan = arithmetic.op == Op::iota && core.arch() == 2201
                        ? plan_indices(core, call, repeats, lanes)
                        : make_plan(core, call, repeats, lanes);
  run(core, call, core.controlled(call, arithmetic), plan, dst, a, b);
}

void copy_repeats(const Call& call, Type type, const Repeats& repeats, const Strided& dst,
                  const Strided& src) {
  Core& core = Core::enter(call);
  const Arithmetic move{Op::move, type, type};
  const Plan plan = make_plan(core, call, repeats, lanes_of(move));
  if (!core.registers.counter_mode.get(core.findings, call)) {
    return run(core, call, move, plan, dst, {Source::From::tensor, src}, {});
  }
  // Unlike other calls, Copy then moves that many elements in each of its repeats.
  core.begin(call, Pipe::v, Op::move, type, repeats.times * plan.times);
  const Operand shape(core, "dst", dst, Direction::writes, plan, type);
  Port to = shape.port;
  Port from(core, "src", src.tensor, Direction::reads);
  Vector data{};
  for (std::int64_t step = 0; step < repeats.times * plan.times; ++step) {
    const std::int64_t piece = step % plan.times;
    const auto offset = [&](const Strided& side) {
      return step / plan.times * side.repeat_stride * block_bytes +
             piece * side.block_stride * vector_bytes;
    };
    from.load(data, offset(src), src.block_stride, shape.active(piece), step);
    to.store(data, offset(dst), dst.block_stride, shape.active(piece), step);
  }
  to.check_overlap(from, Sharing::exact);
  core.issue();
}

void activation(const Call& call, Op op, Type type, std::int64_t count, const Local& dst,
                const Local& src, const Local* work) {
  Core& core = Core::enter(call);
  const std::int64_t width = size_of(type);
  const Plan plan = make_plan(core, call, {Repeats::Mask::count, static_cast<std::uint64_t>(count)},
                              vector_bytes / size_of(type));
  const std::int64_t bytes = count * width;
  const Range to{dst.address, dst.address + bytes};
  const Range from{src.address, src.address + bytes};
  const auto keep_apart = [&](Range a, Range b, const char* problem) {
    if (!a.meets(b)) return;
    core.findings.report(
        call, {Kind::overlap, in_ub(std::max(a.begin, b.begin)), problem, "use separate memory"});
  };
  keep_apart(to, from, "dst overlaps src, which this call does not allow");
  const auto check_workspace = [&](const Local& space) {
    const Range used{space.address, std::min(space.end, space.address + bytes)};
    keep_apart(used, to, "its workspace overlaps dst");
    keep_apart(used, from, "its workspace overlaps src");
  };
  if (work != nullptr) check_workspace(*work);
  if (core.arch() == 3510) {
    return run(core, call, {op, type, type}, plan, {dst}, {Source::From::tensor, {src}}, {});
  }
  if (op == Op::silu) return activation_in_steps(core, call, op, type, count, dst, src, nullptr);

  const Local ones = work != nullptr ? *work : core.queues.stack_buffer(call);
  if (work == nullptr) check_workspace(ones);
  const std::int64_t room = (ones.end - ones.address) / width;
  if (room <= 0) {
    core.findings.stop(call,
                       {Kind::out_of_bounds, in_ub(ones.address), "has no room for its workspace",
                        "leave some UB unallocated, or pass a sharedTmpBuffer"});
  }
  for (std::int64_t done = 0; done < count; done += room) {
    activation_in_steps(core, call, op, type, std::min(room, count - done),
                        advanced(dst, done * width), advanced(src, done * width), &ones);
  }
}

}  // namespace ascsim::detail
