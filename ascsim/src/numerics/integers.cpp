#include "numerics/integers.h"

#include <algorithm>
#include <cmath>

namespace ascsim::detail {
namespace {

// Only its low bits count, or with saturation its size.
Integer product(Integer a, Integer b) {
  Integer result = 0;
  if (!__builtin_mul_overflow(a, b, &result)) return result;
  return Integer{1} << 100 | static_cast<std::uint64_t>(result);
}

Integer evaluate_integer(Op op, int bits, Integer d, Integer a, Integer b) {
  switch (op) {
    case Op::add: return a + b;
    case Op::sub: return a - b;
    case Op::mul: return product(a, b);
    case Op::mul_high: return product(a, b) >> bits;
    case Op::mul_add_dst: return product(a, b) + d;
    case Op::mul_dst_add: return product(a, d) + b;
    case Op::div: return b == 0 ? -1 : a / b;
    case Op::max: return std::max(a, b);
    case Op::min: return std::min(a, b);
    case Op::abs: return std::max(a, -a);
    case Op::abs_sub: return std::max(a - b, b - a);
    case Op::neg: return -a;
    case Op::relu: return std::max<Integer>(a, 0);
    default: return a;
  }
}

}  // namespace

Integer to_integer(Type type, std::uint64_t bits) {
  const int unused = 64 - bits_in(type);
  if (is_signed(type)) return static_cast<std::int64_t>(bits << unused) >> unused;
  return bits << unused >> unused;
}

void evaluate_integers(const Arithmetic& arithmetic, int lanes, Vector& d, const Vector& a,
                       const Vector& b, std::int64_t first_lane) {
  const Type to = arithmetic.to;
  const Type from = arithmetic.from;
  const Integer most = (Integer{1} << (bits_in(to) - (is_signed(to) ? 1 : 0))) - 1;
  const Integer least = is_signed(to) ? -most - 1 : 0;
  const bool saturates = arithmetic.saturates.value_or(to != from);
  for (int i = 0; i < lanes; ++i) {
    Integer result =
        evaluate_integer(arithmetic.op, bits_in(to), to_integer(to, get_element(d.bytes, i, to)),
                         to_integer(from, get_element(a.bytes, i, from)),
                         to_integer(from, get_element(b.bytes, i, from)));
    if (arithmetic.op == Op::iota) result += first_lane + i;
    if (arithmetic.then_relu) result = std::max<Integer>(result, 0);
    if (saturates) result = std::clamp(result, least, most);
    set_element(d.bytes, i, to, static_cast<std::uint64_t>(result));
  }
}

void evaluate_shift(const Arithmetic& arithmetic, int lanes, Vector& d, const Vector& a,
                    const Vector& b) {
  const int width = size_of(arithmetic.to);
  const bool rounds = arithmetic.op == Op::shift_right_rounded;
  for (int i = 0; i < lanes; ++i) {
    const auto places = std::min<std::uint64_t>(get_lane(b.bytes, i, width), 8ULL * width);
    const auto shift = [&](std::uint64_t bits, bool rounded) -> std::uint64_t {
      if (arithmetic.op == Op::shift_left) return places < 64 ? bits << places : 0;
      return (to_integer(arithmetic.to, bits) + (rounded ? (Integer{1} << places) / 2 : 0)) >>
             places;
    };
    const std::uint64_t unknown = get_lane(a.unknown, i, width);
    const bool is_lost = (rounds && unknown != 0) || is_unknown(b, i, width);
    set_lane(d.bytes, i, width, shift(get_lane(a.bytes, i, width), rounds));
    set_lane(d.unknown, i, width, is_lost ? all_bits : shift(unknown, false));
  }
}

double for_rounding(Integer value, Type to, Round round) {
  const auto nearest = static_cast<double>(value);
  const Integer error = static_cast<Integer>(nearest) - value;
  if (error == 0) return nearest;
  const double other = std::nextafter(nearest, error > 0 ? -HUGE_VAL : HUGE_VAL);
  const auto [below, above] = std::minmax(nearest, other);
  // An odd double keeps the fact that something was lost, for the rounding that follows.
  if (to != Type::f64) return to_bits(Type::f64, nearest) % 2 == 1 ? nearest : other;
  const bool is_tie = static_cast<Integer>(other) - value == -error;
  if (round == Round::floor || (round == Round::trunc && value > 0)) return below;
  if (round == Round::ceil || round == Round::trunc) return above;
  if (round == Round::nearest_away && is_tie) return value > 0 ? above : below;
  return nearest;
}

}  // namespace ascsim::detail
