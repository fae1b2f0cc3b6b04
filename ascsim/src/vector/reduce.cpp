// Reductions of tensors.

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "numerics/reduction.h"
#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

// The lanes of each repeat of a source.
class Lanes {
 public:
  Lanes(Core& core, const Strided& src, const Plan& plan, Type type)
      : operand(core, "src", src, Direction::reads, plan, type), type_(type) {}

  std::span<Partial> load(std::int64_t repeat, std::int64_t first_index = 0) {
    operand.load(value_, repeat);
    return to_partials(type_, value_, operand.active(repeat), first_index, partials_);
  }

  Operand operand;

 private:
  Type type_;
  Vector value_{};
  Partials partials_;
};

// Up to four repeats, 3510 adds them lane by lane before its tree.
Partial sum_across_then_along(const Reduce& reduce, Lanes& lanes, const Plan& plan) {
  std::vector<std::vector<Partial>> columns(plan.lanes);
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    const std::span<Partial> row = lanes.load(repeat);
    for (int i = 0; i < plan.lanes; ++i) {
      if (row[i].active) columns[i].push_back(row[i]);
    }
  }
  std::vector<Partial> sums(plan.lanes);
  for (int i = 0; i < plan.lanes; ++i) {
    if (!columns[i].empty()) sums[i] = reduce_tree(reduce, columns[i]);
  }
  return reduce_tree(reduce, sums);
}

std::vector<Partial> reduce_each_repeat(const Reduce& reduce, Lanes& lanes, const Plan& plan) {
  std::vector<Partial> results;
  results.reserve(plan.times);
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    results.push_back(reduce_tree(reduce, lanes.load(repeat, repeat * plan.lanes)));
  }
  return results;
}

Vector write_result(Core& core, const Call& call, Pipe pipe, const Reduce& reduce,
                    const Partial& result, const Local& dst) {
  core.begin(call, pipe, pipe == Pipe::s ? Op::store : Op::reduce, reduce.type);
  Vector value{};
  put_result(reduce, result, value, 0);
  const int bytes = result_bytes(reduce);
  Port(core, "dst", dst, Direction::writes, bytes).store(value, 0, 0, bytes, 0);
  core.issue();
  return value;
}

// 2201 adds each repeat's sum to an accumulator, which the scalar pipe waits for and stores.
void sum_through_accumulator(Core& core, const Call& call, const Reduce& reduce, Lanes& lanes,
                             const Plan& plan, const Local& dst) {
  const std::vector<Partial> sums = reduce_each_repeat(reduce, lanes, plan);
  core.issue();
  core.flags.synchronize(call, {Pipe::v, Pipe::s});
  const Partial total =
      std::accumulate(sums.begin() + 1, sums.end(), sums.front(),
                      [&](const Partial& a, const Partial& b) { return combine(reduce, a, b); });
  core.registers.last_sum = write_result(core, call, Pipe::s, reduce, total, dst);
  core.flags.synchronize(call, {Pipe::s, Pipe::v});
  core.flags.synchronize(call, {Pipe::s, Pipe::mte3});
}

void read_result(Core& core, const Call& call, const Vector& result, void* value, int bytes,
                 const char* source) {
  core.issue(call, Pipe::s, Op::move);
  std::memcpy(value, result.bytes.data(), bytes);
  if (!any_set(result.unknown.data(), bytes)) return;
  core.findings.report(
      call, {Kind::never_written,
             {},
             fmt::format("there has been no {}, or it took data that was never written", source),
             "reduce only elements that have been written"});
}

}  // namespace

void reduce_groups(const Call& call, const Reduce& reduce, Group group, const Repeats& repeats,
                   const Local& dst, std::int64_t dst_stride, const Strided& src) {
  Core& core = Core::enter(call);
  const Plan plan = make_plan(core, call, repeats, vector_bytes / size_of(reduce.type));
  if (repeats.mask == Repeats::Mask::bits) write_mask(core, repeats);  // In either mode.
  if (plan.times == 0) return;
  const int size = lanes_in(group, reduce.type);
  const int groups = plan.lanes / size;
  const int bytes = result_bytes(reduce);
  core.begin(call, Pipe::v, Op::reduce, reduce.type, plan.times).variant =
      variant_of(reduce, group);
  Lanes lanes(core, src, plan, reduce.type);
  Port out(core, "dst", dst, Direction::writes, std::min(groups * bytes, block_bytes));
  Vector results{};
  Partial extreme;
  for (std::int64_t repeat = 0; repeat < plan.times; ++repeat) {
    const std::span<Partial> parts = lanes.load(repeat);
    for (int i = 0; i < groups; ++i) {
      const Partial result = reduce_tree(reduce, parts.subspan(i * size, size));
      if (!result.active && core.arch() == 2201) continue;
      put_result(reduce, result, results, i);
      if (reduce.reduction != Reduction::sum && group == Group::repeat) {
        Partial among_all = result;
        among_all.index += repeat * plan.lanes;
        extreme = combine(reduce, extreme, among_all);
      }
      out.store(results, i * bytes, (repeat * dst_stride * groups + i) * bytes, bytes, repeat);
    }
  }
  if (extreme.active) {
    put_result({reduce.reduction, reduce.type, Extreme::value_index}, extreme,
               core.registers.last_extreme, 0);
  }
  out.check_overlap(lanes.operand.port, Sharing::any);
  core.issue();
}

void reduce_all(const Call& call, const Reduce& reduce, const Repeats& repeats, const Local& dst,
                const Strided& src, const Local& work) {
  Core& core = Core::enter(call);
  const int width = size_of(reduce.type);
  const bool sum = reduce.reduction == Reduction::sum;
  const bool count_form = repeats.mask == Repeats::Mask::count;
  const bool is_2201 = core.arch() == 2201;
  const Plan plan = (sum ? make_plan : make_masked_plan)(core, call, repeats, vector_bytes / width);
  if (plan.times == 0) return;
  core.begin(call, Pipe::v, Op::reduce, reduce.type, plan.times).variant =
      variant_of(reduce, Group::repeat);
  Lanes lanes(core, src, plan, reduce.type);
  if (sum && count_form && is_2201) {
    return sum_through_accumulator(core, call, reduce, lanes, plan, dst);
  }

  if (is_2201 && plan.times > 1) core.registers.mask.spoil(call);
  Partial result;
  if (sum && !is_2201 && plan.times <= 4 &&
      (count_form || core.registers.counter_mode.get(core.findings, call))) {
    result = sum_across_then_along(reduce, lanes, plan);
  } else {
    std::vector<Partial> parts = reduce_each_repeat(reduce, lanes, plan);
    result = reduce_tree(reduce, parts);
    // Each repeat's result passes through the workspace: on 2201 with its index, if it has one.
    if (is_2201 || (sum && plan.times > 1)) {
      Port(core, "sharedTmpBuffer", work, Direction::writes)
          .write_unknown(0, plan.times * width * (sum ? 1 : 2));
    }
  }
  core.issue();
  if (is_2201) core.flags.barrier(call, Pipe::v);
  const Vector value = write_result(core, call, Pipe::v, reduce, result, dst);
  if (sum && count_form && is_float(reduce.type)) {  // 3510 copies it to a scalar.
    core.flags.synchronize(call, {Pipe::v, Pipe::s});
    core.registers.last_sum = value;
  }
}

void get_last_sum(const Call& call, void* value, int bytes) {
  Core& core = Core::enter(call);
  read_result(core, call, core.registers.last_sum, value, bytes, "ReduceSum in count form");
}

void get_last_extreme(const Call& call, void* value, void* index, int bytes) {
  Core& core = Core::enter(call);
  read_result(core, call, core.registers.last_extreme, value, bytes, "ReduceRepeat of an extreme");
  std::memcpy(index, &core.registers.last_extreme.bytes[bytes], bytes);
}

}  // namespace ascsim::detail
