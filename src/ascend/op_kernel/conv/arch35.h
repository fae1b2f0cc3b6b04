#pragma once

// The convolution's arithmetic on 3510. Both functions take the same steps for each output, so its
// bits do not depend on which one made it. Lanes past the last channel compute on padding.

#include "../arch35/registers.h"
#include "../sequences/copies.h"
#include "tiling_data.h"

namespace fusedops::ascend::arch35 {

constexpr uint32_t weight_shift = 0;

/// A product, since Div would flush a subnormal result.
template <bool is_silu, class T>
__simd_callee__ inline void store_activated(__ubuf__ T* y, Floats& sum, Floats& zeros, Floats& ones,
                                            Mask& all) {
  if constexpr (is_silu) {
    Floats factor;
    Reg::ExpSub(factor, zeros, sum, all);
    Reg::Adds(factor, factor, 1.0F, all);
    Reg::Div(factor, ones, factor, all);
    Reg::Mul(sum, sum, factor, all);
  }
  store(y, sum, all);
}

template <bool is_silu, class T>
__simd_vf__ inline void any_taps_function(__ubuf__ T* y, __ubuf__ T* window,
                                          __ubuf__ float* weights, uint32_t pitch, uint16_t strips,
                                          uint16_t tokens, uint16_t taps) {
  Floats zeros;
  Floats ones;
  Floats sum;
  Floats x;
  Floats weight;
  Mask all = Reg::CreateMask<float>();
  Reg::Duplicate(zeros, 0.0F);
  Reg::Duplicate(ones, 1.0F);
  for (uint16_t token = 0; token < tokens; ++token) {
    for (uint16_t strip = 0; strip < strips; ++strip) {
      const uint32_t column = strip * float_lanes;
      Reg::LoadAlign(sum, weights + taps * pitch + column);
      for (uint16_t tap = 0; tap < taps; ++tap) {
        load(x, window + (token + tap) * pitch + column, all);
        Reg::LoadAlign(weight, weights + tap * pitch + column);
        Reg::MulAddDst(sum, x, weight, all);
      }
      store_activated<is_silu>(y + token * pitch + column, sum, zeros, ones, all);
    }
  }
}

/// Loads `d`, the newest token. The sum takes the place of `a`, the oldest.
template <class T>
__simd_callee__ inline void sum_four(Floats& a, Floats& b, Floats& c, Floats& d, __ubuf__ T* newest,
                                     Floats& w0, Floats& w1, Floats& w2, Floats& w3, Floats& bias,
                                     Mask& all) {
  load(d, newest, all);
  Reg::MulDstAdd(a, w0, bias, all);
  Reg::MulAddDst(a, b, w1, all);
  Reg::MulAddDst(a, c, w2, all);
  Reg::MulAddDst(a, d, w3, all);
}

/// Four tokens at a time, whose registers take turns, so that each is loaded once and none moves.
template <bool is_silu, class T>
__simd_vf__ inline void four_taps_function(__ubuf__ T* y, __ubuf__ T* window,
                                           __ubuf__ float* weights, uint32_t pitch, uint16_t strips,
                                           uint16_t fours) {
  // NOLINTBEGIN(readability-isolate-declaration)
  Floats zeros, ones, w0, w1, w2, w3, bias, a, b, c, d;
  // NOLINTEND(readability-isolate-declaration)
  Mask all = Reg::CreateMask<float>();
  Reg::Duplicate(zeros, 0.0F);
  Reg::Duplicate(ones, 1.0F);
  for (uint16_t strip = 0; strip < strips; ++strip) {
    const uint32_t column = strip * float_lanes;
    Reg::LoadAlign(w0, weights + column);
    Reg::LoadAlign(w1, weights + pitch + column);
    Reg::LoadAlign(w2, weights + 2 * pitch + column);
    Reg::LoadAlign(w3, weights + 3 * pitch + column);
    Reg::LoadAlign(bias, weights + 4 * pitch + column);
    load(a, window + column, all);
    load(b, window + pitch + column, all);
    load(c, window + 2 * pitch + column, all);
    for (uint16_t four = 0; four < fours; ++four) {
      const uint32_t at = 4 * four * pitch + column;
      sum_four(a, b, c, d, window + at + 3 * pitch, w0, w1, w2, w3, bias, all);
      store_activated<is_silu>(y + at, a, zeros, ones, all);
      sum_four(b, c, d, a, window + at + 4 * pitch, w0, w1, w2, w3, bias, all);
      store_activated<is_silu>(y + at + pitch, b, zeros, ones, all);
      sum_four(c, d, a, b, window + at + 5 * pitch, w0, w1, w2, w3, bias, all);
      store_activated<is_silu>(y + at + 2 * pitch, c, zeros, ones, all);
      sum_four(d, a, b, c, window + at + 6 * pitch, w0, w1, w2, w3, bias, all);
      store_activated<is_silu>(y + at + 3 * pitch, d, zeros, ones, all);
    }
  }
}

template <class T>
class ConvEngine {
 public:
  __aicore__ ConvEngine(TPipe& /*pipe*/, const ConvTiling& tiling,
                        const LocalTensor<float>& weights)
      : tiling_(tiling), weights_(address_of(weights)) {}

  __aicore__ void take(const LocalTensor<T>& window, uint32_t /*rows*/, uint32_t /*channels*/) {
    window_ = address_of(window);
  }

  __aicore__ LocalTensor<T> compute(Outbox& outbox, uint32_t tokens, uint32_t channels) const {
    const LocalTensor<T> y = outbox.take<T>();
    if (tiling_.is_silu) {
      convolve<true>(address_of(y), static_cast<uint16_t>(tokens), registers_for(channels));
    } else {
      convolve<false>(address_of(y), static_cast<uint16_t>(tokens), registers_for(channels));
    }
    return y;
  }

 private:
  template <bool is_silu>
  __aicore__ void convolve(__ubuf__ T* y, uint16_t tokens, uint16_t strips) const {
    const uint32_t pitch = tiling_.tile_channels;
    const auto taps = static_cast<uint16_t>(tiling_.weight.rows);
    const auto fours = static_cast<uint16_t>(taps == 4 ? tokens / 4 : 0);
    if (fours != 0) {
      asc_vf_call<four_taps_function<is_silu, T>>(y, window_, weights_, pitch, strips, fours);
    }
    if (const auto rest = static_cast<uint16_t>(tokens - 4 * fours); rest != 0) {
      const uint32_t done = 4 * fours * pitch;
      asc_vf_call<any_taps_function<is_silu, T>>(y + done, window_ + done, weights_, pitch, strips,
                                                 rest, taps);
    }
  }

  const ConvTiling& tiling_;
  __ubuf__ float* weights_;
  __ubuf__ T* window_ = nullptr;
};

}  // namespace fusedops::ascend::arch35
