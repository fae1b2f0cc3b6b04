#include "numerics/arithmetic.h"

#include <algorithm>
#include <cmath>

namespace ascsim::detail {
namespace {

// Sums, products, quotients and roots of these types round the same through a double.
void evaluate_numbers(const Arithmetic& arithmetic, const Numerics& numerics, Numbers& d,
                      const Numbers& a, const Numbers& b) {
  const Type type = arithmetic.to;
  const SpecialFunctions special(numerics, type, arithmetic.accuracy);
  const auto each = [&, lanes = lanes_of(arithmetic)](auto function) {
    for (int i = 0; i < lanes; ++i) d[i] = function(i);
  };
  const auto multiply_add = [&](double x, double y, double z) -> double {
    if (numerics.arch == 2201) return in_type(type, x * y) + z;
    if (type != Type::f32) return std::fma(x, y, z);
    return std::fma(static_cast<float>(x), static_cast<float>(y), static_cast<float>(z));
  };
  switch (arithmetic.op) {
    case Op::add: return each([&](int i) { return a[i] + b[i]; });
    case Op::sub: return each([&](int i) { return a[i] - b[i]; });
    case Op::mul: return each([&](int i) { return a[i] * b[i]; });
    case Op::div: return each([&](int i) { return special.div(a[i], b[i]); });
    case Op::max: return each([&](int i) { return maximum(a[i], b[i]); });
    case Op::min: return each([&](int i) { return minimum(a[i], b[i]); });
    case Op::mul_add_dst: return each([&](int i) { return multiply_add(a[i], b[i], d[i]); });
    case Op::mul_dst_add: return each([&](int i) { return multiply_add(a[i], d[i], b[i]); });
    case Op::abs_sub: return each([&](int i) { return std::abs(a[i] - b[i]); });
    case Op::exp_sub: return each([&](int i) { return special.exp(in_type(type, a[i] - b[i])); });
    case Op::leaky_relu:
      return each([&](int i) { return std::signbit(a[i]) ? a[i] * b[i] : a[i]; });
    case Op::abs: return each([&](int i) { return std::abs(a[i]); });
    case Op::neg: return each([&](int i) { return -a[i]; });
    case Op::relu: return each([&](int i) { return maximum(a[i], 0); });
    case Op::exp: return each([&](int i) { return special.exp(a[i]); });
    case Op::ln: return each([&](int i) { return special.ln(a[i]); });
    case Op::sqrt: return each([&](int i) { return special.sqrt(a[i]); });
    case Op::rsqrt: return each([&](int i) { return special.rsqrt(a[i]); });
    case Op::reciprocal: return each([&](int i) { return special.reciprocal(a[i]); });
    case Op::silu: return each([&](int i) { return special.logistic(a[i], a[i]); });
    case Op::sigmoid: {  // Computed in float, for half too.
      const SpecialFunctions wide(numerics, Type::f32, {});
      return each([&](int i) { return wide.logistic(1, a[i]); });
    }
    default:  // A cast. To the same type it rounds to an integer, and on 2201 loses the sign of
              // zero.
      if (arithmetic.from != type) return each([&](int i) { return a[i]; });
      return each([&, zero = numerics.arch == 2201 ? 0.0 : -0.0](int i) {
        return round_to_integer(a[i], arithmetic.round) + zero;
      });
  }
}

// The low bits of the result are all that is kept, so unsigned arithmetic serves for both signs.
std::uint64_t evaluate_integer(Op op, std::int64_t d, std::int64_t a, std::int64_t b) {
  const auto x = static_cast<std::uint64_t>(a);
  const auto y = static_cast<std::uint64_t>(b);
  switch (op) {
    case Op::add: return x + y;
    case Op::sub: return x - y;
    case Op::mul: return x * y;
    case Op::mul_add_dst: return x * y + d;
    case Op::div: return b == 0 ? -1 : a / b;
    case Op::max: return std::max(a, b);
    case Op::min: return std::min(a, b);
    case Op::abs: return std::abs(a);
    case Op::neg: return -a;
    default: return std::max<std::int64_t>(a, 0);
  }
}

// Each bit of these results is as known as the bits that decide it.
void evaluate_logic(Op op, Vector& d, const Vector& a, const Vector& b) {
  for (int i = 0; i < vector_bytes; ++i) {
    const unsigned x = a.bytes[i];
    const unsigned y = b.bytes[i];
    const unsigned x_unknown = a.unknown[i];
    const unsigned y_unknown = b.unknown[i];
    unsigned bits = op == Op::bit_not ? ~x : x ^ y;
    unsigned decided = 0;
    if (op == Op::bit_and) {
      bits = x & y;
      decided = (~x & ~x_unknown) | (~y & ~y_unknown);
    } else if (op == Op::bit_or) {
      bits = x | y;
      decided = (x & ~x_unknown) | (y & ~y_unknown);
    }
    d.bytes[i] = static_cast<std::uint8_t>(bits);
    d.unknown[i] = static_cast<std::uint8_t>((x_unknown | y_unknown) & ~decided);
  }
}

void evaluate_shift(const Arithmetic& arithmetic, Vector& d, const Vector& a, const Vector& b) {
  const int width = size_of(arithmetic.to);
  const std::uint32_t places = std::min(get_lane(b.bytes, 0, width), 32U);
  const auto shift = [&](std::uint32_t bits, bool rounds) {
    const auto value = static_cast<std::int64_t>(to_number(arithmetic.to, bits));
    if (arithmetic.op == Op::shift_left) return static_cast<std::uint32_t>(value << places);
    return static_cast<std::uint32_t>((value + (rounds ? (std::int64_t{1} << places) / 2 : 0)) >>
                                      places);
  };
  for (int i = 0; i < lanes_of(arithmetic); ++i) {
    const bool rounds = arithmetic.op == Op::shift_right_rounded;
    const std::uint32_t unknown = get_lane(a.unknown, i, width);
    set_lane(d.bytes, i, width, shift(get_lane(a.bytes, i, width), rounds));
    set_lane(d.unknown, i, width, rounds && unknown != 0 ? ~0U : shift(unknown, false));
  }
}

// A lane of the result is unknown if any bit that goes into it is.
void spread_unknown(const Arithmetic& arithmetic, Vector& d, const Vector& a, const Vector& b) {
  if (!reads_destination(arithmetic.op)) d.unknown.fill(0);
  if (!has_unknown(a) && !has_unknown(b) && !has_unknown(d)) return;
  const int to = size_of(arithmetic.to);
  const int from = size_of(arithmetic.from);
  for (int i = 0; i < lanes_of(arithmetic); ++i) {
    if (is_unknown(a, i, from) || is_unknown(b, i, from) || is_unknown(d, i, to)) {
      set_lane(d.unknown, i, to, ~0U);
    }
  }
}

// Brings the numbers of a cast into range, where its SatMode is not the usual one for its type.
void apply_sat_mode(const Arithmetic& arithmetic, Numbers& numbers) {
  const Type type = arithmetic.to;
  if (arithmetic.saturates != is_float(type)) return;
  const double largest = to_number(type, to_bits(type, 0x1p200, Round::trunc));
  for (double& number : numbers) {
    if (is_float(type)) {
      number = std::isnan(number) ? 0 : std::clamp(number, -largest, largest);
    } else if (std::isfinite(number)) {  // The low bits are kept.
      number = in_type(type, std::fmod(round_to_integer(number, arithmetic.round), 0x1p32));
    }
  }
}

bool holds(Relation relation, int arch, double a, double b) {
  switch (relation) {
    case Relation::lt: return a < b;
    case Relation::gt: return a > b;
    case Relation::eq: return a == b;
    case Relation::le: return a <= b;
    case Relation::ge: return a >= b;
    default: return arch == 2201 ? std::islessgreater(a, b) : a != b;
  }
}

}  // namespace

double maximum(double a, double b) {
  if (std::isunordered(a, b)) return a + b;
  return a > b || (a == b && !std::signbit(a)) ? a : b;
}

double minimum(double a, double b) { return -maximum(-a, -b); }

void evaluate(const Arithmetic& arithmetic, const Numerics& numerics, Vector& d, const Vector& a,
              const Vector& b, std::int64_t first_lane) {
  const Op op = arithmetic.op;
  if (op == Op::move) {
    d = a;
    return;
  }
  if (op >= Op::bit_and && op <= Op::bit_not) return evaluate_logic(op, d, a, b);
  if (op >= Op::shift_left && op <= Op::shift_right_rounded) {
    return evaluate_shift(arithmetic, d, a, b);
  }

  const int lanes = lanes_of(arithmetic);
  Numbers x;
  Numbers y;
  Numbers result{};
  to_numbers(arithmetic.from, a, lanes, x);
  if (op != Op::cast) to_numbers(arithmetic.from, b, lanes, y);
  if (reads_destination(op)) to_numbers(arithmetic.to, d, lanes, result);
  spread_unknown(arithmetic, d, a, b);

  if (op == Op::iota) {
    for (int i = 0; i < lanes; ++i) {
      result[i] = in_type(arithmetic.to, x[i] + static_cast<double>(first_lane + i));
    }
  } else if (op == Op::cast || is_float(arithmetic.to)) {
    evaluate_numbers(arithmetic, numerics, result, x, y);
    apply_sat_mode(arithmetic, result);
  } else {
    const auto integer = [](double number) { return static_cast<std::int64_t>(number); };
    for (int i = 0; i < lanes; ++i) {
      const std::uint64_t bits =
          evaluate_integer(op, integer(result[i]), integer(x[i]), integer(y[i]));
      set_lane(d.bytes, i, size_of(arithmetic.to), static_cast<std::uint32_t>(bits));
    }
    return;
  }
  from_numbers(arithmetic.to, result, lanes, arithmetic.round, d);
}

void evaluate(Relation relation, Type type, int arch, Vector& result, const Vector& a,
              const Vector& b) {
  const int width = size_of(type);
  const int lanes = vector_bytes / width;
  Numbers x;
  Numbers y;
  to_numbers(type, a, lanes, x);
  to_numbers(type, b, lanes, y);
  for (int i = 0; i < lanes; ++i) {
    result.bytes[i] = holds(relation, arch, x[i], y[i]) ? 1 : 0;
    result.unknown[i] = is_unknown(a, i, width) || is_unknown(b, i, width) ? 1 : 0;
  }
}

}  // namespace ascsim::detail
