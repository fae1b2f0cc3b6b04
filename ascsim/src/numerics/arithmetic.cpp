#include "numerics/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <span>

#include "numerics/integers.h"

namespace ascsim::detail {
namespace {

// Sums, products, quotients and roots of these types round the same through a double.
void evaluate_numbers(const Arithmetic& arithmetic, const Numerics& numerics, Numbers& d,
                      const Numbers& a, const Numbers& b, std::int64_t first_lane) {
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
    case Op::iota: return each([&](int i) { return a[i] + static_cast<double>(first_lane + i); });
    case Op::abs: return each([&](int i) { return std::abs(a[i]); });
    case Op::neg: return each([&](int i) { return -a[i]; });
    case Op::relu: return each([&](int i) { return maximum(a[i], 0); });
    case Op::exp: return each([&](int i) { return special.exp(a[i]); });
    case Op::ln: return each([&](int i) { return special.ln(a[i]); });
    case Op::log2: return each([&](int i) { return special.ln(a[i]) * std::numbers::log2e; });
    case Op::log10: return each([&](int i) { return special.ln(a[i]) * std::numbers::log10e; });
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
      if (arithmetic.from != type) return each([&](int i) { return a[i] * arithmetic.scale; });
      return each([&, zero = numerics.arch == 2201 ? 0.0 : -0.0](int i) {
        return round_to_integer(a[i], arithmetic.round) + zero;
      });
  }
}

// A product or quotient is rounded once, at its end.
void evaluate_complex(const Arithmetic& arithmetic, int lanes, Vector& d, const Vector& a,
                      const Vector& b) {
  const auto part_of = [](Type type) { return type == Type::c32 ? Type::f16 : Type::f32; };
  Numbers x;
  Numbers y;
  to_numbers(part_of(arithmetic.from), a, 2 * lanes, x);
  to_numbers(part_of(arithmetic.from), b, 2 * lanes, y);
  for (int i = 0; i < lanes; ++i) {
    std::complex<double> z(x[2 * i], x[2 * i + 1]);
    const std::complex<double> w(y[2 * i], y[2 * i + 1]);
    if (arithmetic.op == Op::add) z += w;
    if (arithmetic.op == Op::sub) z -= w;
    if (arithmetic.op == Op::mul) z *= w;
    if (arithmetic.op == Op::div) z /= w;
    if (arithmetic.op == Op::cast && arithmetic.to == arithmetic.from) {
      z = {round_to_integer(z.real(), arithmetic.round),
           round_to_integer(z.imag(), arithmetic.round)};
    }
    x[2 * i] = z.real();
    x[2 * i + 1] = z.imag();
    y[i] = std::abs(z);
  }
  if (arithmetic.op == Op::abs) return from_numbers(arithmetic.to, y, lanes, Round::none, d);
  from_numbers(part_of(arithmetic.to), x, 2 * lanes, arithmetic.round, d);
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

// A lane of the result is unknown if any bit that goes into it is.
void spread_unknown(const Arithmetic& arithmetic, Vector& d, const Vector& a, const Vector& b) {
  if (!reads_destination(arithmetic.op)) d.unknown.fill(0);
  if (!has_unknown(a) && !has_unknown(b) && !has_unknown(d)) return;
  for (int i = 0; i < lanes_of(arithmetic); ++i) {
    if ((get_element(a.unknown, i, arithmetic.from) | get_element(b.unknown, i, arithmetic.from) |
         get_element(d.unknown, i, arithmetic.to)) != 0) {
      set_element(d.unknown, i, arithmetic.to, all_bits);
    }
  }
}

// Floats saturate only if they are told to, and integers wrap only if they are.
void apply_sat_mode(const Arithmetic& arithmetic, std::span<double> numbers) {
  const Type type = arithmetic.to;
  if (arithmetic.saturates != is_float(type)) return;
  const double most = largest(type);
  const double modulus = std::ldexp(1, bits_in(type));
  for (double& number : numbers) {
    if (is_float(type)) {
      number = std::isnan(number) && !arithmetic.keeps_nan ? 0 : std::clamp(number, -most, most);
    } else if (std::isfinite(number)) {
      number = std::remainder(round_to_integer(number, arithmetic.round), modulus);
      if (number == modulus / 2) number = -number;
      if (number < 0 && !is_signed(type)) number += modulus;
    }
  }
}

template <typename Number>
bool holds(Relation relation, int arch, Number a, Number b) {
  switch (relation) {
    case Relation::lt: return a < b;
    case Relation::gt: return a > b;
    case Relation::eq: return a == b;
    case Relation::le: return a <= b;
    case Relation::ge: return a >= b;
    default: return arch == 2201 ? a < b || a > b : a != b;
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
  const int lanes = lanes_of(arithmetic);
  if (op >= Op::shift_left && op <= Op::shift_right_rounded) {
    return evaluate_shift(arithmetic, lanes, d, a, b);
  }
  spread_unknown(arithmetic, d, a, b);
  const Type from = arithmetic.from;
  if (is_complex(from)) return evaluate_complex(arithmetic, lanes, d, a, b);
  if (is_integer(from) && is_integer(arithmetic.to)) {
    return evaluate_integers(arithmetic, lanes, d, a, b, first_lane);
  }

  Numbers x;
  Numbers y;
  Numbers result;
  to_numbers(from, a, lanes, x);
  for (int i = 0; i < lanes && from == Type::i64; ++i) {
    x[i] = for_rounding(to_integer(from, get_lane(a.bytes, i, 8)), arithmetic.to, arithmetic.round);
  }
  if (op != Op::cast) to_numbers(from, b, lanes, y);
  if (reads_destination(op)) to_numbers(arithmetic.to, d, lanes, result);
  evaluate_numbers(arithmetic, numerics, result, x, y, first_lane);
  for (int i = 0; i < lanes && arithmetic.then_relu; ++i) result[i] = maximum(result[i], 0);
  apply_sat_mode(arithmetic, std::span(result).first(lanes));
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
    const auto exact = [&](const Vector& v) { return to_integer(type, get_lane(v.bytes, i, 8)); };
    const bool is_true = width == 8 && is_integer(type) ? holds(relation, arch, exact(a), exact(b))
                                                        : holds(relation, arch, x[i], y[i]);
    result.bytes[i] = is_true ? 1 : 0;
    result.unknown[i] = is_unknown(a, i, width) || is_unknown(b, i, width) ? 1 : 0;
  }
}

}  // namespace ascsim::detail
