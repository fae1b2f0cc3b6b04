#pragma once

// The arithmetic of quantising on 3510, to int8 or FP8.

#include "arch35.h"

namespace fusedops::ascend::arch35 {

/// y = silu(z) * x
template <class T>
__aicore__ inline void gate_rows(const LocalTensor<float>& y, Input<T>& x, Input<T>& z,
                                 const Tile& tile, uint32_t count,
                                 const LocalTensor<float>& /*work*/) {
  z.load(tile);
  x.load(tile);
  asc_vf_call<gate_function<GateKind::silu, false, T>>(address_of(y), address_of(x.values()),
                                                       address_of(z.values()), count,
                                                       registers_for(count), 1.0F, 1.0F, 1.0F);
}

/// y *= smooth
__simd_vf__ inline void smooth_function(__ubuf__ float* y, __ubuf__ float* smooth, uint16_t rows,
                                        uint32_t columns, uint32_t pitch, uint16_t registers) {
  Floats values;
  Floats factors;
  for (uint16_t row = 0; row < rows; ++row) {
    uint32_t left = columns;
    for (uint16_t i = 0; i < registers; ++i) {
      Mask mask = Reg::UpdateMask<float>(left);
      Reg::LoadAlign(values, y + row * pitch + i * float_lanes);
      Reg::LoadAlign(factors, smooth + i * float_lanes);
      Reg::Mul(values, values, factors, mask);
      Reg::StoreAlign(y + row * pitch + i * float_lanes, values, mask);
    }
  }
}

/// The lanes past the row's end are zero.
__simd_callee__ inline void load_sizes(Floats& sizes, __ubuf__ float* from, uint32_t& left) {
  Mask mask = Reg::UpdateMask<float>(left);
  Reg::LoadAlign(sizes, from);
  Reg::Abs(sizes, sizes, mask);
}

/// Each row's greatest size, with that of its earlier chunks unless it `is_first`. Four registers
/// meet in a tree, so that the loop need not wait for each maximum in turn.
template <bool is_first>
__simd_vf__ inline void peak_function(__ubuf__ float* peaks, __ubuf__ float* y, uint16_t rows,
                                      uint32_t columns, uint32_t pitch, uint16_t steps) {
  Floats a;
  Floats b;
  Floats c;
  Floats d;
  Floats peak;
  Mask all = Reg::CreateMask<float>();
  for (uint16_t row = 0; row < rows; ++row) {
    if constexpr (is_first) {
      Reg::Duplicate(peak, 0.0F);
    } else {
      Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(peak, peaks + row);
    }
    uint32_t left = columns;
    for (uint16_t i = 0; i < steps; ++i) {
      __ubuf__ float* from = y + row * pitch + i * peak_fan_in * float_lanes;
      load_sizes(a, from, left);
      load_sizes(b, from + float_lanes, left);
      load_sizes(c, from + 2 * float_lanes, left);
      load_sizes(d, from + 3 * float_lanes, left);
      Reg::Max(a, a, b, all);
      Reg::Max(c, c, d, all);
      Reg::Max(a, a, c, all);
      Reg::Max(peak, peak, a, all);
    }
    Reg::Reduce<Reg::ReduceType::MAX>(peak, peak, all);
    Reg::StoreAlign<float, Reg::StoreDist::DIST_FIRST_ELEMENT_B32>(peaks + row, peak, all);
  }
}

/// scales = peaks / top, and then peaks = 1 / scales
__simd_vf__ inline void scale_function(__ubuf__ float* scales, __ubuf__ float* peaks, float top,
                                       float inverse_top, uint32_t count, uint16_t registers) {
  Floats peak;
  Floats values;
  for (uint16_t i = 0; i < registers; ++i) {
    Mask mask = Reg::UpdateMask<float>(count);
    Reg::LoadAlign(peak, peaks + i * float_lanes);
    Reg::Muls(values, peak, 0.0F, mask);  // An infinity becomes a NaN.
    Reg::Axpy(values, peak, inverse_top, mask);
    Reg::StoreAlign(scales + i * float_lanes, values, mask);
    Reg::Maxs(peak, peak, least_scale * top, mask);
    Reg::Duplicate(values, top);
    Reg::Div(values, values, peak, mask);
    Reg::StoreAlign(peaks + i * float_lanes, values, mask);
  }
}

constexpr Reg::CastTrait to_odd{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                Reg::MaskMergeMode::ZEROING, RoundMode::CAST_ODD};

/// q = y * factor. There is no cast from float to int8, and a first rounding to odd leaves the
/// second as if it were the only one.
template <class Q>
__simd_vf__ inline void quantise_function(__ubuf__ Q* q, __ubuf__ float* y, __ubuf__ float* factors,
                                          uint16_t rows, uint32_t columns, uint32_t pitch,
                                          uint16_t registers) {
  Floats values;
  Floats factor;
  Reg::RegTensor<Q> codes;
  for (uint16_t row = 0; row < rows; ++row) {
    Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(factor, factors + row);
    uint32_t left = columns;
    for (uint16_t i = 0; i < registers; ++i) {
      Mask mask = Reg::UpdateMask<float>(left);
      Reg::LoadAlign(values, y + row * pitch + i * float_lanes);
      Reg::Mul(values, values, factor, mask);
      if constexpr (IsSameType<Q, int8_t>::value) {
        Reg::RegTensor<half> halves;
        Reg::Cast<half, float, to_odd>(halves, values, mask);
        Reg::Cast<Q, half, narrowing>(codes, halves, mask);
      } else {
        Reg::Cast<Q, float, narrowing>(codes, values, mask);
      }
      Reg::StoreAlign<Q, Reg::StoreDist::DIST_PACK4_B32>(q + row * pitch + i * float_lanes, codes,
                                                         mask);
    }
  }
}

class QuantEngine {
  using Tensor = LocalTensor<float>;

 public:
  __aicore__ QuantEngine(TPipe& pipe, const LayerNormTiling& tiling, const Tensor& /*work*/)
      : pitch_(tiling.walk.pitch),
        top_(tiling.top),
        peaks_(scratch<float>(pipe, tiling.peak_bytes)) {}

  /// No step here has a use for them.
  [[nodiscard]] __aicore__ static Tensor blocks() { return {}; }

  __aicore__ void smooth(const Tensor& y, const Tile& tile, const FloatRows& factors) const {
    asc_vf_call<smooth_function>(address_of(y), address_of(factors.values), rows_of(tile),
                                 tile.columns, pitch_, registers_for(tile.columns));
  }

  /// Finds each row's greatest size so far.
  __aicore__ void measure(const Tensor& y, const Tile& tile) const {
    tile.column == 0 ? find_peaks<true>(y, tile) : find_peaks<false>(y, tile);
  }

  /// Gives each row's scale, and readies its reciprocal for `write`.
  __aicore__ void finish(const Tensor& scales, uint32_t rows) const {
    asc_vf_call<scale_function>(address_of(scales), address_of(peaks_), top_, 1 / top_, rows,
                                registers_for(rows));
  }

  __aicore__ void write(Output<int8_t>& q, const Tensor& y, const Tile& tile) const {
    top_ == int8_top ? write_as(q.tensor(), y, tile)
                     : write_as(q.tensor().ReinterpretCast<fp8_e4m3fn_t>(), y, tile);
  }

  __aicore__ static void release() {}

 private:
  __aicore__ static uint16_t rows_of(const Tile& tile) { return static_cast<uint16_t>(tile.rows); }

  template <bool is_first>
  __aicore__ void find_peaks(const Tensor& y, const Tile& tile) const {
    const auto steps = static_cast<uint16_t>(ceil_div(tile.columns, peak_fan_in * float_lanes));
    asc_vf_call<peak_function<is_first>>(address_of(peaks_), address_of(y), rows_of(tile),
                                         tile.columns, pitch_, steps);
  }

  template <class Q>
  __aicore__ void write_as(const LocalTensor<Q>& q, const Tensor& y, const Tile& tile) const {
    asc_vf_call<quantise_function<Q>>(address_of(q), address_of(y), address_of(peaks_),
                                      rows_of(tile), tile.columns, pitch_,
                                      registers_for(tile.columns));
  }

  uint32_t pitch_;
  float top_;
  Tensor peaks_;
};

}  // namespace fusedops::ascend::arch35
