#include "numerics/small_floats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

namespace ascsim::detail {
namespace {

constexpr double small_infinity = std::numeric_limits<double>::infinity();
constexpr double small_nan = std::numeric_limits<double>::quiet_NaN();

double with_subnormals(int bits, int fraction_bits, int bias) {
  const int exponent = bits >> fraction_bits;
  const int significand = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
  return std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
}

// A prefix says how many bits the exponent has. That is a sign and a magnitude without its leading
// one, and what is left of the seven bits is the fraction.
double hifloat8(int bits) {
  if (bits == 0x6F) return small_infinity;
  if (bits < 8) return bits == 0 ? 0 : std::ldexp(1, bits - 23);
  const int width = bits >= 0x20 ? (bits >> 5) + 1 : bits >> 4;
  const int fraction_bits = std::min(5 - width, 3);
  int exponent = 0;
  if (width > 0) {
    const int field = (bits >> fraction_bits) % (1 << width);
    const int top = 1 << (width - 1);
    exponent = field >= top ? -field : field + top;
  }
  return std::ldexp(1 + std::ldexp(bits % (1 << fraction_bits), -fraction_bits), exponent);
}

double small_value(Type type, int bits) {
  if (type == Type::f8_e8m0) return bits == 0xFF ? small_nan : std::ldexp(1, bits - 127);
  if (type == Type::f8_e5m2) return FloatFormat<5, 2>::decode(bits);
  const int sign = 1 << (bits_in(type) - 1);
  const int rest = bits % sign;
  double magnitude = 0;
  switch (type) {
    case Type::f8_e4m3: magnitude = rest == 0x7F ? small_nan : with_subnormals(rest, 3, 7); break;
    case Type::hif8: magnitude = bits == sign ? small_nan : hifloat8(rest); break;
    case Type::f4_e2m1: magnitude = with_subnormals(rest, 1, 1); break;
    default: magnitude = with_subnormals(rest, 2, 1);
  }
  return bits >= sign ? -magnitude : magnitude;
}

// The bits for NaN, and for what is beyond the largest number.
std::array<std::uint8_t, 2> special_bits(Type type) {
  switch (type) {
    case Type::f8_e4m3: return {0x7F, 0x7F};
    case Type::f8_e5m2: return {0x7F, 0x7C};
    case Type::f8_e8m0: return {0xFF, 0xFE};
    case Type::hif8: return {0x80, 0x6F};
    default: return {0, 7};
  }
}

}  // namespace

const SmallFloat& SmallFloat::of(Type type) {
  static const std::array all{SmallFloat(Type::f8_e4m3), SmallFloat(Type::f8_e5m2),
                              SmallFloat(Type::f8_e8m0), SmallFloat(Type::hif8),
                              SmallFloat(Type::f4_e2m1), SmallFloat(Type::f4_e1m2)};
  return all.at(static_cast<int>(type) - static_cast<int>(Type::f8_e4m3));
}

SmallFloat::SmallFloat(Type type) : type_(type) {
  for (int bits = 0; bits < 1 << bits_in(type); ++bits) {
    const double value = values_.emplace_back(small_value(type, bits));
    if (std::isfinite(value) && !std::signbit(value)) ascending_.push_back(bits);
  }
  std::ranges::sort(ascending_, {}, [&](std::uint8_t bits) { return values_[bits]; });
}

std::uint8_t SmallFloat::encode(double number, Round round) const {
  const auto [nan, overflow] = special_bits(type_);
  if (std::isnan(number)) return nan;
  const double magnitude = std::abs(number);
  const auto value_of = [&](std::uint8_t bits) { return values_[bits]; };
  const auto next =
      std::ranges::upper_bound(ascending_.begin() + 1, ascending_.end(), magnitude, {}, value_of);
  const std::uint8_t below = next[-1];
  const bool is_last = next == ascending_.end();
  // The step past the largest number is that of its binade.
  const double step = is_last ? (largest() - values_[next[-2]]) * (type_ == Type::hif8 ? 2 : 1)
                              : values_[*next] - values_[below];
  const double lost = (magnitude - values_[below]) / step;
  const bool negative = std::signbit(number);
  bool up = lost > 0.5 || (lost == 0.5 && below % 2 == 1);
  if (round == Round::floor || round == Round::ceil) {
    up = lost > 0 && negative == (round == Round::floor);
  }
  if (round == Round::nearest_away || round == Round::hybrid) up = lost >= 0.5;
  if (round == Round::trunc) up = std::isinf(number);

  std::uint8_t bits = below;
  if (up) bits = is_last ? overflow : *next;
  const bool has_sign = type_ != Type::f8_e8m0 && (type_ != Type::hif8 || bits != 0);
  return negative && has_sign ? bits | 1U << (bits_in(type_) - 1) : bits;
}

}  // namespace ascsim::detail
