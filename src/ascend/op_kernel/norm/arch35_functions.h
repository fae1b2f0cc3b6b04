#pragma once

// The norm's vector functions. Options are template arguments, since a hardware loop has no branch.
// None reads what it has written, so none needs a LocalMemBar.

#include "../arch35/registers.h"
#include "scale.h"

namespace fusedops::ascend::arch35 {

/// values *= first * second * outer, the factors of a `Scale`
__simd_callee__ inline void rescale(Floats& values, float first, float second, float outer,
                                    Mask& mask) {
  Reg::Muls(values, values, first, mask);
  Reg::Muls(values, values, second, mask);
  Reg::Muls(values, values, outer, mask);
}

/// values *= factor, in the chosen lanes
__simd_callee__ inline void multiply_where(Floats& values, float factor, Mask& chosen) {
  Floats product;
  Reg::Muls(product, values, factor, chosen);
  Reg::Select(values, product, values, chosen);
}

/// out = in * factor + offset
template <class W>
__simd_vf__ inline void offset_function(__ubuf__ float* out, __ubuf__ W* in, float factor,
                                        float offset, uint32_t count, uint16_t registers) {
  Floats values;
  Floats factors;
  Floats offsets;
  Reg::Duplicate(factors, factor);
  Reg::Duplicate(offsets, offset);
  for (uint16_t i = 0; i < registers; ++i) {
    Mask mask = Reg::UpdateMask<float>(count);
    load(values, in + i * float_lanes, mask);
    Reg::MulDstAdd(values, factors, offsets, mask);
    store(out + i * float_lanes, values, mask);
  }
}

/// sum[0] += other[0]
__simd_vf__ inline void add_one_function(__ubuf__ float* sum, __ubuf__ float* other) {
  Floats a;
  Floats b;
  Mask first = Reg::CreateMask<float, Reg::MaskPattern::VL1>();
  Reg::LoadAlign(a, sum);
  Reg::LoadAlign(b, other);
  Reg::Add(a, a, b, first);
  Reg::StoreAlign(sum, a, first);
}

/// statistic[0] = value
__simd_vf__ inline void set_function(__ubuf__ float* statistic, float value) {
  Floats values;
  Mask first = Reg::CreateMask<float, Reg::MaskPattern::VL1>();
  Reg::Duplicate(values, value);
  Reg::StoreAlign(statistic, values, first);
}

/// u = x * gate(z), times a `Scale` if `is_scaled`
template <GateKind kind, bool is_scaled, class T>
__simd_vf__ inline void gate_function(__ubuf__ float* u, __ubuf__ T* x, __ubuf__ T* z,
                                      uint32_t count, uint16_t registers, float first, float second,
                                      float outer) {
  Floats values;
  Floats input;
  Floats factor;
  for (uint16_t i = 0; i < registers; ++i) {
    Mask mask = Reg::UpdateMask<float>(count);
    load(values, x + i * float_lanes, mask);
    load(input, z + i * float_lanes, mask);
    gate<kind>(factor, input, mask);
    if constexpr (is_scaled) {
      Reg::Mins(input, factor, 1.0F, mask);
      Reg::Mul(values, values, input, mask);
      rescale(values, first, second, 1.0F, mask);
      Reg::Maxs(factor, factor, 1.0F, mask);
      Reg::Muls(factor, factor, outer, mask);
    }
    Reg::Mul(values, values, factor, mask);
    store(u + i * float_lanes, values, mask);
  }
}

enum class Term : uint8_t { value, square, centered_square };

/// Each row's sum: of `runs` partial sums of `run` registers each, and then across the lanes.
template <Term term, bool is_scaled, class U>
__simd_vf__ inline void sum_function(__ubuf__ float* sums, __ubuf__ U* u, __ubuf__ float* means,
                                     uint16_t rows, uint32_t columns, uint32_t pitch, uint16_t runs,
                                     uint16_t run, float first, float second, float outer) {
  Floats values;
  Floats mean;
  Floats partial;
  Floats total;
  Mask all = Reg::CreateMask<float>();
  for (uint16_t row = 0; row < rows; ++row) {
    if constexpr (term == Term::centered_square) {
      Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(mean, means + row);
    }
    uint32_t left = columns;
    Reg::Duplicate(total, 0.0F);
    for (uint16_t j = 0; j < runs; ++j) {
      Reg::Duplicate(partial, 0.0F);
      for (uint16_t i = 0; i < run; ++i) {
        Mask mask = Reg::UpdateMask<float>(left);
        load(values, u + row * pitch + (j * run + i) * float_lanes, mask);
        if constexpr (is_scaled) rescale(values, first, second, outer, mask);
        // Lanes past the row must be zero: under the mask, the sum itself would lose them.
        if constexpr (term == Term::centered_square) {
          Reg::Sub(values, values, mean, mask);
        } else if constexpr (is_float<U>) {
          Reg::Adds(values, values, 0.0F, mask);
        }
        if constexpr (term == Term::value) {
          Reg::Add(partial, partial, values, all);
        } else {
          Reg::MulAddDst(partial, values, values, all);
        }
      }
      Reg::Add(total, total, partial, all);
    }
    Reg::Reduce<Reg::ReduceType::SUM>(total, total, all);
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(sums + row, total, all);
  }
}

/// Rounds correctly and keeps subnormals. It is slower, which matters little once for each row.
constexpr Reg::DivSpecificMode exact{Reg::MaskMergeMode::ZEROING, false,
                                     DivAlgo::PRECISION_0ULP_FTZ_FALSE};

/// mean = sums / width
__simd_vf__ inline void mean_function(__ubuf__ float* mean, __ubuf__ float* sums, float width,
                                      uint32_t count, uint16_t registers) {
  Floats values;
  Floats divisor;
  Floats quotient;
  Reg::Duplicate(divisor, width);
  for (uint16_t i = 0; i < registers; ++i) {
    Mask mask = Reg::UpdateMask<float>(count);
    Reg::LoadAlign(values, sums + i * float_lanes);
    Reg::Div<float, &exact>(quotient, values, divisor, mask);
    Reg::StoreAlign(mean + i * float_lanes, quotient, mask);
  }
}

/// rstd = root_width / sqrt(sums + eps). `check[0]` is the total of what is under the roots, where
/// a value below `least` counts as too large. It is found while the divisions run.
__simd_vf__ inline void rstd_function(__ubuf__ float* rstd, __ubuf__ float* check,
                                      __ubuf__ float* sums, float eps, float root_width,
                                      float least, uint32_t count, uint16_t registers) {
  Floats values;
  Floats numerator;
  Floats quotient;
  Floats term;
  Floats too_large;
  Floats total;
  Mask is_tiny;
  Mask all = Reg::CreateMask<float>();
  Reg::Duplicate(numerator, root_width);
  Reg::Duplicate(too_large, most_squares);
  Reg::Duplicate(total, 0.0F);
  for (uint16_t i = 0; i < registers; ++i) {
    Mask mask = Reg::UpdateMask<float>(count);
    Reg::LoadAlign(values, sums + i * float_lanes);
    Reg::Adds(values, values, eps, mask);
    Reg::Compares<float, CMPMODE::LT>(is_tiny, values, least, mask);
    Reg::Select(term, too_large, values, is_tiny);
    Reg::Add(total, total, term, all);
    Reg::Sqrt(values, values, mask);
    Reg::Div<float, &exact>(quotient, numerator, values, mask);
    Reg::StoreAlign(rstd + i * float_lanes, quotient, mask);
  }
  Reg::Reduce<Reg::ReduceType::SUM>(total, total, all);
  Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(check, total, all);
}

/// values = values * weight + bias, where a guarded bias gets the headroom that the values have
template <bool has_bias, bool is_guarded>
__simd_callee__ inline void apply_weight(Floats& values, Floats& weight, Floats& bias,
                                         Mask& is_large, Mask& mask) {
  if constexpr (has_bias) {
    if constexpr (is_guarded) multiply_where(bias, 1 / headroom, is_large);
    Reg::MulDstAdd(values, weight, bias, mask);
  } else {
    Reg::Mul(values, values, weight, mask);
  }
}

/// y = ((u - mean) * rstd * weight + bias) * gate(z). If `is_guarded`, u is scaled, the weight is
/// taken `weight_scale` times, and each large product gets headroom.
template <bool has_mean, bool has_bias, GateKind kind, bool is_guarded, class T, class U, class Y>
__simd_vf__ inline void output_function(__ubuf__ Y* y, __ubuf__ U* u, __ubuf__ T* z,
                                        __ubuf__ float* means, __ubuf__ float* rstds,
                                        __ubuf__ float* weights, __ubuf__ float* biases,
                                        uint16_t rows, uint32_t columns, uint32_t pitch,
                                        uint32_t weight_pitch, uint32_t bias_pitch,
                                        uint16_t registers, float first, float second, float outer,
                                        float weight_scale) {
  Floats values;
  Floats mean;
  Floats rstd;
  Floats weight;
  Floats other;
  Floats factor;
  Mask is_large;
  for (uint16_t row = 0; row < rows; ++row) {
    if constexpr (has_mean) Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(mean, means + row);
    Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(rstd, rstds + row);
    uint32_t left = columns;
    for (uint16_t i = 0; i < registers; ++i) {
      const uint32_t column = i * float_lanes;
      Mask mask = Reg::UpdateMask<float>(left);
      load(values, u + row * pitch + column, mask);
      Reg::LoadAlign(weight, weights + row * weight_pitch + column);
      if constexpr (is_guarded) rescale(values, first, second, outer, mask);
      if constexpr (has_mean) Reg::Sub(values, values, mean, mask);
      Reg::Mul(values, values, rstd, mask);
      if constexpr (is_guarded) {
        Reg::Muls(values, values, weight_scale, mask);
        Reg::Mul(other, values, weight, mask);
        Reg::Abs(other, other, mask);
        Reg::Compares<float, CMPMODE::GE>(is_large, other, large_product, mask);
        multiply_where(values, 1 / headroom, is_large);
      }
      if constexpr (has_bias) Reg::LoadAlign(other, biases + row * bias_pitch + column);
      apply_weight<has_bias, is_guarded>(values, weight, other, is_large, mask);
      if constexpr (kind != GateKind::none) {
        load(other, z + row * pitch + column, mask);
        gate<kind>(factor, other, mask);
        Reg::Mul(values, values, factor, mask);
      }
      if constexpr (is_guarded) multiply_where(values, headroom, is_large);
      store(y + row * pitch + column, values, mask);
    }
  }
}

}  // namespace fusedops::ascend::arch35
