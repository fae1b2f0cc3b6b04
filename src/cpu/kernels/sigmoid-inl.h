// sigmoid and silu. Compiled once for each target.

#if defined(FUSEDOPS_CPU_SIGMOID_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSEDOPS_CPU_SIGMOID_INL_H
#undef FUSEDOPS_CPU_SIGMOID_INL_H
#else
#define FUSEDOPS_CPU_SIGMOID_INL_H
#endif

#include <hwy/highway.h>

#include <bit>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "cpu/kernels/memory-inl.h"
#include "fusedops/layer_norm_args.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {

enum class Precision : std::uint8_t {
  half,    ///< Relative error below 2^-13: less than half a ULP of float16 or bfloat16.
  single,  ///< Relative error below 2^-21.5.
};

/// What a result needs that is next rounded to `T`.
template <class T>
constexpr Precision precision_for = sizeof(T) == 2 ? Precision::half : Precision::single;

// exp(-x) is taken for x from -89 to 88, where its binary exponent runs from that of infinity to
// that of zero. The clamp compares bit patterns, as more pipes can do that and as it serves packed
// bfloat16 too: a signed minimum limits the positive values, an unsigned one the negative.

template <class D>
HWY_INLINE hn::Vec<D> clamp_bits(D d, hn::Vec<D> bits) {
  constexpr int shift = 32 - 8 * sizeof(hn::TFromD<D>);
  const hn::RebindToSigned<D> di;
  const auto highest = hn::Set(di, std::bit_cast<std::int32_t>(88.0F) >> shift);
  const auto lowest = hn::Set(d, std::bit_cast<std::uint32_t>(-89.0F) >> shift);
  return hn::Min(hn::BitCast(d, hn::Min(hn::BitCast(di, bits), highest)), lowest);
}

/// An argument for `one_plus_exp_minus`. A NaN becomes a number.
struct Clamped {
  Block x;
};

HWY_INLINE Clamped clamp(const Block& x) {
  const auto one = [](Vec v) FUSEDOPS_INLINE {
    return hn::BitCast(F32(), clamp_bits(U32(), hn::BitCast(U32(), v)));
  };
  return {map(one, x)};
}

template <class T, class Extent>
HWY_INLINE Clamped load_clamped(const T* from, Extent extent) {
  if constexpr (std::is_same_v<T, BFloat16> && std::is_same_v<Extent, Whole>) {
    const U16 d;
    const auto* bits = reinterpret_cast<const std::uint16_t*>(from);
    return {widen_bfloat16(clamp_bits(d, hn::LoadU(d, bits)),
                           clamp_bits(d, hn::LoadU(d, bits + 2 * lanes)))};
  } else {
    return clamp(load(from, extent));
  }
}

/// `1 + exp(-x)`, which is +inf below x = -88.4.
///
/// With n = round(-x log2 e), exp(-x) is 2^n times a factor between 0.7 and 1.42. The polynomials
/// for that factor minimise the largest relative error among those that are exactly 1 at 0.
template <Precision precision>
HWY_INLINE Block one_plus_exp_minus(const Clamped& argument) {
  const Block& x = argument.x;
  const Block one = splat(1.0F);
  const Block minus_log2e = splat(-std::numbers::log2e_v<float>);

  // Adding 1.5 * 2^23 rounds to an integer, and leaves n + 127 in the low bits.
  const Block rounder = splat(0x1.8p23F + 127);
  const Block biased = mul_add(x, minus_log2e, rounder);
  const Block n = biased - rounder;
  const auto to_exponent = [](Vec v) FUSEDOPS_INLINE {
    return hn::BitCast(F32(), hn::ShiftLeft<23>(hn::BitCast(U32(), v)));
  };
  const Block two_to_n = map(to_exponent, biased);

  if constexpr (precision == Precision::half) {  // 2^r for |r| <= 1/2, within 1.02e-4
    const Block r = mul_sub(x, minus_log2e, n);
    return mul_add(polynomial(r, 1.0F, 0.693283F, 0.24221174F, 0.055008736F), two_to_n, one);
  } else {  // exp(-r) for |r| <= ln(2) / 2, within 9.2e-8
    // ln 2 in two parts, the first short enough that its product with n is exact.
    const Block r = mul_add(n, splat(1.4286068e-6F), mul_add(n, splat(0x1.62e4p-1F), x));
    const Block factor =
        polynomial(r, 1.0F, -0.9999997F, 0.49999148F, -0.16667637F, 0.041898098F, -0.008290283F);
    return mul_add(factor, two_to_n, one);
  }
}

/// The numerator of sigmoid(x): 1, but NaN where x is, since the clamp has lost that.
HWY_INLINE Block one_or_nan(const Block& x) {
  return map(
      [](Vec v) FUSEDOPS_INLINE { return hn::IfThenElse(hn::IsNaN(v), v, hn::Set(F32(), 1)); }, x);
}

/// silu(x) or sigmoid(x). They are zero below x = -88.4, but silu is NaN for -inf.
///
/// A reciprocal estimate in place of the division saves no time on AVX2, where it is also too
/// coarse for float16, and it turns subnormal near x = -88.
template <Precision precision>
HWY_INLINE Block gate_of(Gate gate, const Block& x) {
  return (gate == Gate::silu ? x : one_or_nan(x)) / one_plus_exp_minus<precision>(clamp(x));
}

/// Computes `g = silu(x)` or `sigmoid(x)` along one row after another.
///
/// The loop is pipelined by hand: while one block is being divided, the next one's exponential is
/// begun, also from row to row. The whole chain is too long for a core to find that overlap itself.
template <Precision precision, class T>
class GatePipeline {
 public:
  HWY_INLINE GatePipeline(Gate gate, const T* first_row, std::int64_t width)
      : gate_(gate),
        width_(width),
        row_(first_row),
        below_(width >= block_size ? denominator(first_row, Whole{}) : splat(1.0F)) {}

  /// Calls `visit(i, extent, g)` for each block of the current row, and moves on to `next_row`.
  /// After the last row, that may be any readable row.
  template <class Visit>
  HWY_INLINE void run_row(const T* next_row, Visit visit) {
    for_each_block(width_, [&]<class Extent>(std::int64_t i, Extent extent) FUSEDOPS_INLINE {
      const T* x = row_ + i;
      if constexpr (std::is_same_v<Extent, Whole>) {
        const Block g = quotient(load(x), below_);
        prefetch(x, prefetch_distance);
        below_ = denominator(i + 2 * block_size <= width_ ? x + block_size : next_row, extent);
        visit(i, extent, g);
      } else {
        visit(i, extent, quotient(load(x, extent), denominator(x, extent)));
      }
    });
    row_ = next_row;
  }

 private:
  static HWY_INLINE Block denominator(const T* x, auto extent) {
    return one_plus_exp_minus<precision>(load_clamped(x, extent));
  }

  [[nodiscard]] HWY_INLINE Block quotient(Block x, const Block& below) const {
    if (HWY_UNLIKELY(gate_ == Gate::sigmoid)) x = one_or_nan(x);
    return x / below;
  }

  Gate gate_;
  std::int64_t width_;
  const T* row_;
  Block below_;  // The denominator of the next whole block.
};

}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
