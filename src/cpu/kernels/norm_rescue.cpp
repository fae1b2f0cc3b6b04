// The norm in float64. It is rarely needed, so options are asked for at run time, and the
// compiler is left to vectorise the loops.

#include "cpu/kernels/norm_rescue.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>

#include "ops/norm/norm.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/norm_rescue.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"
#include "cpu/kernels/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

/// The elements of a block, in the block's order.
using Floats = std::array<float, block_size>;
using Doubles = std::array<double, block_size>;

HWY_INLINE Floats elements_of(const Block& block) {
  Floats floats;
  store(block, floats.data());
  return floats;
}

/// The block at column `i` of a group.
struct Place {
  std::int64_t group;
  std::int64_t i;
  Part part;

  template <class T, class Void>
  [[nodiscard]] T* in(const Rows<Void>& rows) const {
    return static_cast<T*>(rows.data) + group * rows.pitch + i;
  }
};

Place place_of(const NormTile& tile, std::int64_t group, std::int64_t i) {
  return {group, i, {std::min(block_size, tile.width - i)}};
}

template <class T>
Floats read(const T* from, Part part) {
  return elements_of(part.count == block_size ? load(from) : load(from, part));
}

/// g if the gate comes at `order`, and otherwise 1.
template <class T>
Floats gate_at(GateOrder order, const NormVariant& variant, const NormTile& tile, Place place) {
  if (variant.gate_order != order) return elements_of(splat(1.0F));
  const Block z = load(read(place.in<const T>(tile.z), place.part).data());
  return elements_of((tile.gate == Gate::silu ? z : one_or_nan(z)) /
                     one_plus_exp_minus<Precision::single>(clamp(z)));
}

template <class T>
Doubles u_at(const NormVariant& variant, const NormTile& tile, Place place) {
  const Floats x = read(place.in<const T>(tile.x), place.part);
  const Floats g = gate_at<T>(GateOrder::first, variant, tile, place);
  Doubles u;
  for (std::int64_t j = 0; j < block_size; ++j) u[j] = double{x[j]} * g[j];
  return u;
}

HWY_INLINE Block bias_at(const NormVariant& variant, const NormTile& tile, Place place) {
  return variant.biased ? load(place.in<const float>(tile.bias)) : splat(-0.0F);
}

template <class T>
Floats y_at(const NormVariant& variant, const NormTile& tile, Place place, Statistics statistics,
            double offset) {
  const Doubles u = u_at<T>(variant, tile, place);
  const Floats weight = elements_of(load(place.in<const float>(tile.weight)));
  const Floats bias = elements_of(bias_at(variant, tile, place));
  const Floats g = gate_at<T>(GateOrder::last, variant, tile, place);
  Floats y;
  for (std::int64_t j = 0; j < block_size; ++j) {
    const double normalised = (u[j] - statistics.mean) * statistics.rstd;
    y[j] = static_cast<float>((normalised * (weight[j] + offset) + bias[j]) * g[j]);
  }
  return y;
}

template <class T>
void add_deviations(const NormVariant& variant, const NormTile& tile, std::int64_t group,
                    double centre, double& total_sum, double& total_squares) {
  Doubles sum{};
  Doubles squares{};
  for (std::int64_t i = 0; i < tile.width; i += block_size) {
    const Place place = place_of(tile, group, i);
    const Doubles u = u_at<T>(variant, tile, place);
    const Floats inside = elements_of(zero_padding<T>(splat(1.0F), place.part));
    for (std::int64_t j = 0; j < block_size; ++j) {
      const double deviation = (u[j] - centre) * inside[j];
      sum[j] += deviation;
      squares[j] += deviation * deviation;
    }
  }
  total_sum = std::accumulate(sum.begin(), sum.end(), total_sum);
  total_squares = std::accumulate(squares.begin(), squares.end(), total_squares);
}

template <class T>
void normalise(const NormVariant& variant, const NormTile& tile, std::int64_t group,
               Statistics statistics, double offset) {
  for (std::int64_t i = 0; i < tile.width; i += block_size) {
    const Place place = place_of(tile, group, i);
    const Floats y = y_at<T>(variant, tile, place, statistics, offset);
    variant.keeps_floats ? store(load(y.data()), place.in<float>(tile.y))
                         : store(load(y.data()), place.in<T>(tile.y), place.part);
  }
}

/// It repeats float32's steps to find the elements, so all others keep their bits, and it does no
/// harm to call it without need.
template <class T>
void mend(const NormVariant& variant, const NormTile& tile, std::int64_t group,
          Statistics statistics) {
  const Block mean = splat(static_cast<float>(statistics.mean));
  const Block rstd = splat(static_cast<float>(statistics.rstd));
  for (std::int64_t i = 0; i < tile.width; i += block_size) {
    const Place place = place_of(tile, group, i);
    const Block u = load(read(place.in<const T>(tile.x), place.part).data()) *
                    load(gate_at<T>(GateOrder::first, variant, tile, place).data());
    const Floats ungated =
        elements_of(mul_add((u - mean) * rstd, load(place.in<const float>(tile.weight)),
                            bias_at(variant, tile, place)));
    const Floats right = y_at<T>(variant, tile, place, statistics, -0.0);
    Floats y = read(place.in<const T>(tile.y), place.part);
    for (std::int64_t j = 0; j < block_size; ++j) {
      if (std::isinf(ungated[j])) y[j] = right[j];
    }
    store(load(y.data()), place.in<T>(tile.y), place.part);
  }
}

template <class T>
constexpr RescueKernels kernels_for{add_deviations<T>, normalise<T>, mend<T>};

RescueKernels select_rescue(DType dtype) {
  return with_type(dtype, []<class T>(T /*type*/) { return kernels_for<T>; });
}

/// `Bits` holds a float32 or its upper half. Without the sign, they order as the sizes do.
template <class Bits>
bool reaches_heavy(const void* weights, std::int64_t count, std::int64_t stride) {
  constexpr Bits magnitude = std::numeric_limits<Bits>::max();
  constexpr Bits heavy = std::bit_cast<std::int32_t>(ops::heavy_weight) >> (32 - 8 * sizeof(Bits));
  constexpr std::int64_t n = HWY_LANES(Bits);
  const hn::ScalableTag<Bits> d;
  const auto* bits = static_cast<const Bits*>(weights);
  const auto larger_of_two = [&](std::int64_t i) FUSEDOPS_INLINE {
    return hn::Max(hn::And(hn::LoadU(d, bits + i), hn::Set(d, magnitude)),
                   hn::And(hn::LoadU(d, bits + i + n), hn::Set(d, magnitude)));
  };
  auto largest = hn::Zero(d);
  std::int64_t i = 0;
  for (; stride == 1 && i + 4 * n <= count; i += 4 * n) {
    largest = hn::Max(largest, hn::Max(larger_of_two(i), larger_of_two(i + 2 * n)));
  }
  for (; i < count; ++i) {
    if ((bits[i * stride] & magnitude) >= heavy) return true;
  }
  return !hn::AllTrue(d, hn::Lt(largest, hn::Set(d, heavy)));
}

bool find_heavy_weight(const void* weights, DType dtype, std::int64_t count, std::int64_t stride) {
  switch (dtype) {
    case DType::float32: return reaches_heavy<std::int32_t>(weights, count, stride);
    case DType::float16: return false;
    case DType::bfloat16: return reaches_heavy<std::int16_t>(weights, count, stride);
    default: core::no_code_for(dtype);
  }
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_rescue);
HWY_EXPORT(find_heavy_weight);

RescueKernels rescue_kernels(DType dtype) { return HWY_DYNAMIC_DISPATCH(select_rescue)(dtype); }

bool has_heavy_weight(const void* weights, DType dtype, std::int64_t count, std::int64_t stride) {
  return HWY_DYNAMIC_DISPATCH(find_heavy_weight)(weights, dtype, count, stride);
}

}  // namespace fusedops::cpu
#endif
