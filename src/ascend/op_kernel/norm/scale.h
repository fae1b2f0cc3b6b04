#pragma once

// The chips have no float64, so a norm keeps float32 in range with powers of two, which change no
// other bit.

#include "../common/prelude.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// A group's sum of squares, and eps times its width, are each kept below this.
constexpr float most_squares = 0x1p120F;

/// Where a normalised value times its weight reaches `large_product`, it and the bias are divided
/// by `headroom` until after the gate. Such a product is below 2^162.
constexpr float large_product = 0x1p100F;
constexpr float headroom = 0x1p40F;

/// value * 2^exponent, on the scalar pipe.
__aicore__ inline float times_two_to(float value, int32_t exponent) {
  for (; exponent % 16 != 0; --exponent) value *= 2;
  for (; exponent > 0; exponent -= 16) value *= 0x1p16F;
  for (; exponent < 0; exponent += 16) value *= 0x1p-16F;
  return value;
}

/// 2^-shift, as three factors that are each a float. With a gate g that comes first, the scaled
/// input is `(x * min(g, 1) * first * second) * (max(g, 1) * outer)`. Neither bracket then
/// overflows before the product does, nor underflows long before it.
struct Scale {
  int32_t shift = 0;
  float outer = 1;
  float first = 1;
  float second = 1;
};

__aicore__ inline Scale scale_down_by(int32_t shift) {
  const int32_t outer = shift < 0 ? 0 : static_cast<int32_t>(smaller(shift, 126));
  const int32_t first = (shift - outer) / 2;
  return {shift, times_two_to(1, -outer), times_two_to(1, -first),
          times_two_to(1, outer + first - shift)};
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
