#pragma once

// The arithmetic of gated LayerNorm and RMSNorm. `Real` is float, or double where float would leave
// its range. Products are fused only where `fma` says so, which makes every kernel round alike.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "cuda/kernels/group.cuh"
#include "cuda/kernels/sigmoid.cuh"

namespace fusedops::cuda {

/// What z is: nothing, a gate that comes before or after the norm, or a residual to add first.
enum class Gating : std::uint8_t { none, first, last, residual };

/// The kernels for common layouts are compiled for one norm, and the others ask at run time.
enum class Norm : std::uint8_t { rms, layer, either };

template <Norm norm>
__device__ bool is_rms(const NormArgs& args) {
  return norm == Norm::either ? args.is_rms_norm : norm == Norm::rms;
}

template <class Real>
struct Statistics {
  Real mean, rstd;
};

/// Whether float served for this group. An overflow in any sum makes rstd 0 or NaN.
__device__ inline bool is_in_range(Statistics<float> statistics) {
  return statistics.rstd >= ops::least_rstd && statistics.rstd <= ops::greatest_rstd;
}

template <class T, class Real>
using Reals = Array<Real, packet_size<T>>;

/// `sum(term)` adds up `term(u, count)` over the group's packets.
template <class T, Norm norm, class Real, class Sum>
__device__ Statistics<Real> find_statistics(const NormArgs& args, Sum sum) {
  const auto [inverse_width, eps] = args.constants<Real>();
  // Elements past a packet's count are zero, so these two sums need not skip them.
  const bool rms = is_rms<norm>(args);
  const Real average = inverse_width * sum([rms](const Reals<T, Real>& u, int /*count*/) {
                         Array<Real, 1> total{};
#pragma unroll
                         for (int i = 0; i < packet_size<T>; ++i) {
                           total[0] = std::fma(u[i], rms ? u[i] : 1, total[0]);
                         }
                         return total;
                       })[0];

  Real mean = rms ? 0 : average;
  Real variance = average;
  if (!rms) {
    // The sum of the deviations is what rounding took from the mean. With it the mean of equal
    // values is exact.
    const Array<Real, 2> sums = sum([average](const Reals<T, Real>& u, int count) {
      Array<Real, 2> totals{};
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) {
        const Real deviation = i < count ? u[i] - average : 0;
        totals = {totals[0] + deviation, std::fma(deviation, deviation, totals[1])};
      }
      return totals;
    });
    variance = sums[1] * inverse_width;
    if (std::isfinite(variance)) {
      const Real correction = sums[0] * inverse_width;
      mean += correction;
      variance = std::fmax(std::fma(-correction, correction, variance), Real{0});
    }
  }
  if constexpr (std::is_same_v<Real, float>) {
    return {mean, approximate_reciprocal_root(variance + eps)};
  } else {
    return {mean, rsqrt(variance + eps)};
  }
}

/// True if any value is not finite, and perhaps if several are above 2^25. It takes an instruction
/// for every two: an infinity or a NaN survives any product, even one with zero.
template <int n>
__device__ bool may_have_overflowed(const Floats<n>& values) {
  float mixed = values[0];
#pragma unroll
  for (int i = 1; i < n; i += 2) mixed = fmaf(mixed, values[i], i + 1 < n ? values[i + 1] : 0);
  return !std::isfinite(mixed);
}

template <class T>
__device__ Values<T> widen_parameters(const Parameters& stored, bool is_float32) {
  if constexpr (sizeof(T) == 2) {
    if (is_float32) return bit_cast<Values<T>>(stored);
  }
  return widen<T>(stored[0]);
}

/// The formula, for one packet.
template <class T, Gating gating, class Real>
class Item {
 public:
  template <Layout layout, class Index>
  __device__ void load_inputs(const Group<T, layout, Index>& group, Slot slot) {
    x_ = group.x(slot);
    if constexpr (gating != Gating::none) z_ = group.z(slot);
  }

  template <Layout layout, class Index>
  __device__ void load_parameters(const NormArgs& args, const Group<T, layout, Index>& group,
                                  Slot slot) {
    weight_ = group.parameters(args.weight, args.has_float32_weight, slot);
    if (has_bias(args)) bias_ = group.parameters(args.bias, args.has_float32_weight, slot);
  }

  /// Comes between the loads and `u`.
  __device__ void combine_inputs(const NormArgs& args) {
    if constexpr (gating == Gating::first) gated_ = gated(args, as<Real>(widen<T>(x_)));
    if constexpr (gating == Gating::residual) {
      Values<T> sum = widen<T>(x_);
      const Values<T> residual = widen<T>(z_);
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) sum[i] += residual[i];
      x_ = narrow<T>(sum);
    }
  }

  /// It waits until y is sure, so that a slow path finds the inputs whole even in place.
  template <Layout layout, class Index>
  __device__ void store_sum(const Group<T, layout, Index>& group, Slot slot) const {
    if constexpr (gating == Gating::residual) group.store_sum(slot, x_);
  }

  [[nodiscard]] __device__ Reals<T, Real> u() const {
    return gating == Gating::first ? gated_ : as<Real>(widen<T>(x_));
  }

  /// y before a gate that comes last. The bias is fused, so only a sum that is too large overflows.
  [[nodiscard]] __device__ Reals<T, Real> ungated_y(const NormArgs& args,
                                                    Statistics<Real> statistics) const {
    Reals<T, Real> y = u();
    Reals<T, Real> weight = as<Real>(widen_parameters<T>(weight_, args.has_float32_weight));
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) {
      y[i] = (y[i] - statistics.mean) * statistics.rstd;
      weight[i] += args.weight_offset;
    }
    if (has_bias(args)) {
      const Reals<T, Real> bias = as<Real>(widen_parameters<T>(bias_, args.has_float32_weight));
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) y[i] = std::fma(y[i], weight[i], bias[i]);
    } else {
#pragma unroll
      for (int i = 0; i < packet_size<T>; ++i) y[i] *= weight[i];
    }
    return y;
  }

  [[nodiscard]] __device__ Packet y(const NormArgs& args, const Reals<T, Real>& ungated) const {
    return narrow<T>(as<float>(gating == Gating::last ? gated(args, ungated) : ungated));
  }

 private:
  static __device__ bool has_bias(const NormArgs& args) {
    return gating != Gating::residual && args.bias.data != nullptr;
  }

  template <class To, class From>
  static __device__ Reals<T, To> as(const Reals<T, From>& from) {
    Reals<T, To> to;
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) to[i] = static_cast<To>(from[i]);
    return to;
  }

  [[nodiscard]] __device__ Reals<T, Real> gated(const NormArgs& args, Reals<T, Real> values) const {
    // A gate that comes first feeds the float32 statistics.
    constexpr Precision precision =
        sizeof(T) == 2 && gating == Gating::last ? Precision::half : Precision::single;
    const Values<T> z = widen<T>(z_);
#pragma unroll
    for (int i = 0; i < packet_size<T>; ++i) {
      float g = times_sigmoid<precision>(1, z[i]);
      if (!args.is_sigmoid) g *= z[i];
      values[i] *= g;
    }
    return values;
  }

  Packet x_{}, z_{};
  Reals<T, Real> gated_{};
  Parameters weight_{}, bias_{};
};

/// Ready for `u`.
template <Gating gating, class Real, class T>
__device__ Item<T, gating, Real> read_item(const NormArgs& args, const Group<T, Layout::any>& group,
                                           Slot slot) {
  Item<T, gating, Real> item;
  item.load_inputs(group, slot);
  item.combine_inputs(args);
  return item;
}

}  // namespace fusedops::cuda
