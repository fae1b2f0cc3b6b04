// Binary floating-point formats narrower than double, in every rounding mode of the chip.
#pragma once

#include <cstdint>

namespace ascsim::detail {

enum class Round : std::uint8_t {
  none,
  nearest_even,
  floor,
  ceil,
  nearest_away,
  trunc,
  odd,
  hybrid
};

template <int ExponentBits, int FractionBits>
struct FloatFormat {
  static constexpr int bias = (1 << (ExponentBits - 1)) - 1;
  static constexpr std::uint32_t sign = 1U << (ExponentBits + FractionBits);
  static constexpr std::uint32_t min_normal = 1U << FractionBits;
  static constexpr std::uint32_t infinity = sign - min_normal;
  static constexpr std::uint32_t nan = sign - 1;  // The chip's own pattern.

  static constexpr double decode(std::uint32_t bits) {
    const std::uint32_t magnitude = bits & (sign - 1);
    const std::uint64_t shifted = std::uint64_t{magnitude} << (52 - FractionBits);
    double value = 0;
    if (magnitude >= infinity) {
      value = __builtin_bit_cast(double, shifted | power_bits(1024));
    } else if (magnitude >= min_normal) {
      value = __builtin_bit_cast(double, shifted + power_bits(-bias));
    } else {
      value = magnitude * __builtin_bit_cast(double, power_bits(1 - bias - FractionBits));
    }
    return (bits & sign) != 0 ? -value : value;
  }

  static constexpr std::uint32_t encode(double value, Round mode = Round::nearest_even) {
    constexpr std::uint64_t hidden = std::uint64_t{1} << 52;
    const auto bits = __builtin_bit_cast(std::uint64_t, value);
    const bool negative = (bits >> 63) != 0;
    const std::uint32_t sign_bit = negative ? sign : 0;
    const int wide_exponent = static_cast<int>(bits >> 52) & 0x7FF;
    const std::uint64_t fraction = bits & (hidden - 1);
    if (wide_exponent == 0x7FF) return fraction != 0 ? nan : sign_bit | infinity;

    const int exponent = wide_exponent - 1023 + bias;
    const int normal_exponent = exponent < 1 ? 1 : exponent;
    const int wanted_shift = 52 - FractionBits + normal_exponent - exponent;
    const int shift = wanted_shift < 63 ? wanted_shift : 63;
    const std::uint64_t significand = wide_exponent == 0 ? fraction : fraction | hidden;
    const std::uint64_t kept = significand >> shift;
    const std::uint64_t lost = significand << (64 - shift);
    // The hidden bit, and a carry out of the fraction, add to the exponent.
    const std::uint64_t magnitude =
        (static_cast<std::uint64_t>(normal_exponent - 1) << FractionBits) + kept +
        (rounds_up(mode, negative, kept, lost) ? 1 : 0);
    if (magnitude < infinity) return sign_bit | static_cast<std::uint32_t>(magnitude);
    return sign_bit | (rounds_up(mode, negative, 1, ~std::uint64_t{0}) ? infinity : infinity - 1);
  }

 private:
  static constexpr std::uint64_t power_bits(int exponent) {
    return static_cast<std::uint64_t>(1023 + exponent) << 52;
  }

  // `lost` is the dropped part, as a binary fraction of the last kept place.
  static constexpr bool rounds_up(Round mode, bool negative, std::uint64_t kept,
                                  std::uint64_t lost) {
    constexpr std::uint64_t tie = std::uint64_t{1} << 63;
    switch (mode) {
      case Round::floor: return negative && lost != 0;
      case Round::ceil: return !negative && lost != 0;
      case Round::nearest_away: return lost >= tie;
      case Round::trunc: return false;
      case Round::odd: return lost != 0 && kept % 2 == 0;
      default: return (lost | kept % 2) > tie;
    }
  }
};

using Float16 = FloatFormat<5, 10>;
using BFloat16 = FloatFormat<8, 7>;
using Float32 = FloatFormat<8, 23>;

}  // namespace ascsim::detail
