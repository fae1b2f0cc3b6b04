#pragma once

// The convolution's arithmetic on 2201: a pass over the tile for each tap, with the window a row
// further on.

#include "../arch22/vector.h"
#include "../sequences/copies.h"
#include "tiling_data.h"

namespace fusedops::ascend::arch22 {

/// The weights and the sums lie half of the banks away from the window.
constexpr uint32_t weight_shift = float_lanes;

template <class T>
class ConvEngine {
 public:
  __aicore__ ConvEngine(TPipe& pipe, const ConvTiling& tiling, const Floats& weights)
      : tiling_(tiling),
        weights_(weights),
        wide_(scratch<float>(pipe, tiling.wide_bytes)),
        sums_(scratch<float>(pipe, tiling.sum_bytes)[weight_shift]) {}

  __aicore__ void take(const LocalTensor<T>& window, uint32_t rows, uint32_t channels) {
    window_ = widened(window, wide_, (rows - 1) * tiling_.tile_channels + channels);
  }

  /// Takes y's buffer late, since its last tile may still be leaving.
  __aicore__ LocalTensor<T> compute(Outbox& outbox, uint32_t tokens, uint32_t channels) const {
    const uint32_t count = (tokens - 1) * tiling_.tile_channels + channels;
    sum(tokens, channels);
    const LocalTensor<T> y = outbox.take<T>();
    if (tiling_.is_silu) {
      const Floats result = result_for(y, wide_);
      silu(result, sums_, count);
      narrow(y, result, count);
    } else {
      round_to(y, sums_, count);
    }
    return y;
  }

 private:
  __aicore__ void sum(uint32_t tokens, uint32_t channels) const {
    using View = Strips<float>::View;
    const uint32_t pitch = tiling_.tile_channels;
    const auto taps = static_cast<uint32_t>(tiling_.weight.rows);
    const View sums{sums_, pitch, 1};
    for (uint32_t tap = 0; tap < taps + (tiling_.has_bias ? 1 : 0); ++tap) {
      const View x{tap < taps ? window_[tap * pitch] : sums_, pitch, 1};
      const View weights{weights_[tap * pitch], 0, 1};
      for (Strips<float> s(tokens, channels, pitch); s.next();) {
        const BinaryRepeatParams strides(1, 1, 1, s.stride(sums), s.stride(x), s.stride(weights));
        if (tap == 0) {
          Mul(s.start(sums), s.start(x), s.start(weights), s.mask(), s.repeats(), strides);
        } else if (tap < taps) {
          MulAddDst(s.start(sums), s.start(x), s.start(weights), s.mask(), s.repeats(), strides);
        } else {
          Add(s.start(sums), s.start(x), s.start(weights), s.mask(), s.repeats(), strides);
        }
      }
      fence();
    }
  }

  const ConvTiling& tiling_;
  Floats weights_;
  Floats wide_;
  Floats sums_;
  Floats window_;
};

}  // namespace fusedops::ascend::arch22
