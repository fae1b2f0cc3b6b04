#include "routines/array.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "numerics/integers.h"
#include "numerics/reduction.h"
#include "vector/repeats.h"

namespace ascsim::detail {
namespace {

std::int64_t repeats_for(std::int64_t bytes) {
  return round_up(bytes, vector_bytes) / vector_bytes;
}

template <typename Step>
Array for_each_repeat(const Array& shape, Type type, int lanes, Step step) {
  Array result(shape.routine, type, shape.count);
  for (std::int64_t first = 0; first < shape.count; first += lanes) {
    const int active = static_cast<int>(std::min<std::int64_t>(shape.count - first, lanes));
    result.set_lanes(first, active, step(first, active));
  }
  return result;
}

Array run_step(const Arithmetic& arithmetic, const Array& a, const Array& b, const Array& d) {
  const Array& shape = a.routine != nullptr ? a : b;
  const int lanes = lanes_of(arithmetic);
  Numerics numerics{3510, std::nullopt};
  Arithmetic actual = arithmetic;
  if (Routine* routine = shape.routine) {
    routine->charge(arithmetic.op, arithmetic.from, round_up(shape.count, lanes) / lanes);
    numerics = numerics_of(routine->core);
    if (arithmetic.op == Op::cast && is_float(arithmetic.from) && arithmetic.to != Type::f64) {
      actual = routine->core.controlled(routine->call, arithmetic);
    }
  }
  return for_each_repeat(shape, arithmetic.to, lanes, [&](std::int64_t first, int active) {
    Vector result = d.lanes(first, active);
    evaluate(actual, numerics, result, a.lanes(first, active), b.lanes(first, active), first);
    return result;
  });
}

// Calls `step` with both in one type.
template <typename Step>
Array in_one_type(const Array& a, const Array& b, Step step) {
  if (a.type == b.type) return step(a, b);
  // Of two scalars, the plain number gives way.
  const bool keeps_a = a.routine != nullptr || (b.routine == nullptr && b.type == Type::f64);
  return keeps_a ? step(a, typed(b.number(0), a.type)) : step(typed(a.number(0), b.type), b);
}

Range range_of(const Term& term, std::int64_t count) {
  if (!term.tensor) return {0, 0};
  return {term.tensor->address, term.tensor->address + count * size_of(term.type)};
}

}  // namespace

Array::Array(double number) : Array(typed(number, Type::f64)) {}

Array::Array(Routine* owner, Type element, std::int64_t elements)
    : routine(owner),
      type(element),
      count(elements),
      bytes(count * width()),
      unknown(bytes.size()) {}

Vector Array::lanes(std::int64_t first, int how_many) const {
  Vector values{};
  if (routine == nullptr) {
    std::ranges::copy(bytes, values.bytes.begin());
    return filled(get_lane(values.bytes, 0, width()), width());
  }
  std::copy_n(&bytes[first * width()], how_many * width(), values.bytes.begin());
  std::copy_n(&unknown[first * width()], how_many * width(), values.unknown.begin());
  return values;
}

void Array::set_lanes(std::int64_t first, int how_many, const Vector& values) {
  std::copy_n(values.bytes.begin(), how_many * width(), &bytes[first * width()]);
  std::copy_n(values.unknown.begin(), how_many * width(), &unknown[first * width()]);
}

void Array::copy_element(std::int64_t to, const Array& source, std::int64_t from) {
  const std::int64_t at = source.routine == nullptr ? 0 : from * width();
  std::copy_n(&source.bytes[at], width(), &bytes[to * width()]);
  std::copy_n(&source.unknown[at], width(), &unknown[to * width()]);
}

void Array::append(const Array& more) {
  count += more.count;
  bytes.insert(bytes.end(), more.bytes.begin(), more.bytes.end());
  unknown.insert(unknown.end(), more.unknown.begin(), more.unknown.end());
}

long double Array::exact_number(std::int64_t index) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[routine == nullptr ? 0 : index * width()], width());
  return is_float(type) ? to_number(type, bits) : static_cast<long double>(to_integer(type, bits));
}

bool Array::is_unknown(std::int64_t index) const {
  return routine != nullptr && any_set(&unknown[index * width()], width());
}

Routine::Routine(const HighLevel& high)
    : core(Core::enter(high.call)), call(high.call), work_(high.work) {
  if (core.arch() != 2201) return;
  core.registers.mask.reset();
  core.registers.counter_mode.reset();
}

// On 2201 the operands are those of the first and last steps, and take no time of their own.
Instruction& Routine::begin_access(std::int64_t bytes) {
  Instruction& instruction =
      core.begin(call, Pipe::v, Op::move, Type::u8, core.arch() == 2201 ? 0 : repeats_for(bytes));
  instruction.variant = Variant::fused;
  return instruction;
}

void Routine::end_step() {
  core.issue();
  core.order.barrier(Pipe::v);
}

Array Routine::load(const char* name, const Term& term, Matrix shape) {
  Array array(term.tensor ? this : nullptr, term.type,
              term.tensor ? shape.rows * shape.columns : 1);
  const int width = array.width();
  if (!term.tensor) {
    array.set_lanes(0, 1, filled(term.scalar, width));
    return array;
  }
  begin_access(array.count * width);
  Port port(core, name, *term.tensor, Direction::reads, array.count == 1 ? width : block_bytes);
  for (std::int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
    const std::int64_t at = row * shape.columns * width;
    port.read(row * shape.pitch * width, &array.bytes[at], &array.unknown[at],
              shape.columns * width);
  }
  core.issue();
  loaded_.emplace_back(name, range_of(term, (shape.rows - 1) * shape.pitch + shape.columns));
  return array;
}

void Routine::store(const char* name, const Term& term, const Array& array, Matrix shape) {
  if (!term.tensor) return;
  const Array result = cast(array, term.type);
  const int width = result.width();
  core.order.barrier(Pipe::v);
  begin_access(result.count * width);
  Port port(core, name, *term.tensor, Direction::writes, result.count == 1 ? width : block_bytes);
  for (std::int64_t row = 0; row < shape.rows && shape.columns > 0; ++row) {
    const std::int64_t at = row * shape.columns * width;
    port.write(row * shape.pitch * width, &result.bytes[at], &result.unknown[at],
               shape.columns * width);
  }
  ends_with_barrier || core.arch() == 3510 ? end_step() : core.issue();
  check_not_in_workspace(name, range_of(term, (shape.rows - 1) * shape.pitch + shape.columns));
  if (core.arch() == 3510) core.issue(call, Pipe::v, Op::move);  // The vector function's own cost.
}

void Routine::use_workspace(std::int64_t bytes, std::int64_t least_bytes) {
  if (core.arch() != 2201 || bytes == 0) return;
  const Local work = work_ != nullptr ? *work_ : core.queues.stack_buffer(call);
  if (work.end - work.address < least_bytes) {
    core.findings.report(call,
                         {Kind::out_of_bounds, in_ub(work.address), "has no room for its workspace",
                          "leave some UB unallocated, or pass a sharedTmpBuffer"});
    return;
  }
  spoil({Type::u8, work}, std::min(bytes, work.end - work.address));
  used_work_ = {work.address, std::min(work.address + bytes, work.end)};
  for (const auto& [name, operand] : loaded_) check_not_in_workspace(name, operand);
}

void Routine::check_not_in_workspace(const char* name, Range operand) {
  if (!operand.meets(used_work_)) return;
  core.findings.report(call, {Kind::overlap, in_ub(std::max(operand.begin, used_work_.begin)),
                              fmt::format("its workspace overlaps {}", name),
                              "give sharedTmpBuffer memory of its own"});
}

void Routine::check_apart(const Term& dst, std::int64_t dst_count, const Term& src,
                          std::int64_t src_count, Severity severity) {
  const Range to = range_of(dst, dst_count);
  const Range from = range_of(src, src_count);
  if (!to.meets(from)) return;
  core.findings.report(call, {Kind::overlap, in_ub(std::max(to.begin, from.begin)),
                              "dst overlaps a source, which this call does not allow",
                              "use separate memory", nullptr, severity});
}

void Routine::spoil(const Term& term, std::int64_t count) {
  if (!term.tensor) return;
  core.order.barrier(Pipe::v);
  begin_access(0);
  Port(core, "its workspace", *term.tensor, Direction::writes)
      .write_unknown(0, count * size_of(term.type));
  end_step();
}

void Routine::charge(Op op, Type type, std::int64_t repeats, Variant variant) {
  if (repeats == 0) return;
  core.begin(call, Pipe::v, op, type, repeats).variant =
      core.arch() == 2201 ? variant : Variant::fused;
  core.issue();
  if (core.arch() == 2201) core.flags.barrier(call, Pipe::v);
}

Array apply(Op op, const Array& a, const Array& b) {
  return in_one_type(a, b, [&](const Array& x, const Array& y) {
    return run_step({op, x.type, x.type}, x, y, 0.0);
  });
}

Array cast(const Array& a, Type to, Round round) {
  if (a.type == to) return a;
  return run_step({Op::cast, to, a.type, round}, a, Array(nullptr, a.type, 1), 0.0);
}

Array round_whole(const Array& a, Round round) {
  return run_step({Op::cast, a.type, a.type, round}, a, 0.0, 0.0);
}

Array typed(double number, Type type) {
  Array scalar(nullptr, type, 1);
  scalar.set_lanes(0, 1, filled(to_bits(type, number), size_of(type)));
  return scalar;
}

Array indices(Routine& routine, Type type, std::int64_t count) {
  return apply(Op::iota, Array(&routine, type, count));
}

Array multiply_add(const Array& a, const Array& b, const Array& c) {
  return run_step({Op::mul_add_dst, a.type, a.type}, a, b, c);
}

Array compare(const Array& a, Relation relation, const Array& b) {
  return in_one_type(a, b, [&](const Array& x, const Array& y) {
    const Array& shape = x.routine != nullptr ? x : y;
    if (shape.routine != nullptr) {
      shape.routine->charge(Op::compare, x.type, repeats_for(std::ssize(shape.bytes)));
    }
    return for_each_repeat(
        shape, Type::boolean, vector_bytes / x.width(), [&](std::int64_t first, int active) {
          Vector outcome{};
          evaluate(relation, x.type, 3510, outcome, x.lanes(first, active), y.lanes(first, active));
          return outcome;
        });
  });
}

Array where(const Array& condition, const Array& a, const Array& b) {
  if (condition.routine == nullptr) return condition.number(0) != 0 ? a : b;
  return in_one_type(a, b, [&](const Array& x, const Array& y) {
    Array result(condition.routine, x.type, condition.count);
    condition.routine->charge(Op::select, x.type, repeats_for(std::ssize(result.bytes)));
    for (std::int64_t i = 0; i < result.count; ++i) {
      result.copy_element(i, condition.bytes[i] != 0 ? x : y, i);
      if (condition.is_unknown(i)) std::fill_n(&result.unknown[i * x.width()], x.width(), 0xFF);
    }
    return result;
  });
}

Array pick(const Array& a, std::int64_t count,
           const std::function<std::int64_t(std::int64_t)>& from, Op by) {
  Array result(a.routine, a.type, count);
  // A basic call repeats a row by a stride of 0, at no cost.
  if (by != Op::move) a.routine->charge(by, a.type, repeats_for(std::ssize(result.bytes)));
  for (std::int64_t i = 0; i < count; ++i) result.copy_element(i, a, from(i));
  return result;
}

Array fold(const Array& a, Reduction reduction, std::int64_t rows, bool each_row) {
  const std::int64_t columns = rows == 0 ? 0 : a.count / rows;
  const Reduce reduce{reduction, a.type};
  Array result(a.routine, a.type, each_row ? rows : columns);
  // Element by element down to one repeat for each row, which a reduction then takes.
  const std::int64_t row_repeats = repeats_for(columns * a.width());
  a.routine->charge(Op::add, a.type,
                    each_row ? rows * (row_repeats - 1) : (rows - 1) * row_repeats);
  if (each_row) a.routine->charge(Op::reduce, a.type, rows, variant_of(reduce, Group::repeat));
  std::vector<Partial> parts(each_row ? columns : rows);
  for (std::int64_t i = 0; i < result.count && !parts.empty(); ++i) {
    for (std::int64_t k = 0; k < std::ssize(parts); ++k) {
      const std::int64_t at = each_row ? i * columns + k : k * columns + i;
      parts[k] = {a.number(at), k, true, a.is_unknown(at)};
      std::memcpy(&parts[k].bits, &a.bytes[at * a.width()], a.width());
    }
    Vector value{};
    put_result(reduce, reduce_tree(reduce, parts), value, 0);
    result.set_lanes(i, 1, value);
  }
  return result;
}

}  // namespace ascsim::detail
