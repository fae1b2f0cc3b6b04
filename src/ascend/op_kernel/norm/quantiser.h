#pragma once

// The end of an operator that quantises. A tile's chunks pass through it twice, as floats: for each
// row's greatest size, and then to be divided by its scale.

#include "parts.h"
#if __NPU_ARCH__ == 2201
#include "arch22_quant.h"
#else
#include "arch35_quant.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

template <class T>
class Quantiser {
 public:
  __aicore__ Quantiser(TPipe& pipe, const NormTensors& tensors, const LayerNormTiling& tiling,
                       NormStreams<T, int8_t>& streams)
      : tiling_(tiling),
        smooth_(pipe, tensors.smooth, tiling, tiling.has_float_smooth ? absent_ : tiling.smooth,
                1.0F, 0.0F),
        float_smooth_(pipe, tensors.smooth, tiling,
                      tiling.has_float_smooth ? tiling.smooth : absent_, 1.0F, 0.0F),
        q_(streams.y),
        scale_(pipe, tensors.scale, tiling.walk, tiling.scale),
        engine_(pipe, tiling, streams.first_work) {}

  /// Scratch for the arithmetic before it.
  [[nodiscard]] __aicore__ LocalTensor<float> blocks() const { return engine_.blocks(); }

  /// For each y that is new.
  __aicore__ void smooth(const LocalTensor<float>& y, const Tile& tile) {
    const FloatRows* factors =
        tiling_.has_float_smooth ? float_smooth_.load(tile) : smooth_.load(tile);
    if (factors != nullptr) engine_.smooth(y, tile, *factors);
  }

  __aicore__ void measure(const LocalTensor<float>& y, const Tile& tile) {
    engine_.measure(y, tile);
  }

  /// Between the two passes. It may make the scalar pipe wait.
  __aicore__ void store_scales(Tile groups) {
    groups.columns = 1;
    engine_.finish(scale_.tensor(), groups.rows);
    arrange(scale_.tensor(), tiling_.scale, groups.rows);
    scale_.store(groups);
  }

  __aicore__ void store(const LocalTensor<float>& y, const Tile& tile) {
    engine_.write(q_, y, tile);
    q_.store(tile);
  }

  __aicore__ void release() {
    smooth_.release();
    float_smooth_.release();
    engine_.release();
  }

 private:
  const LayerNormTiling& tiling_;
  InputPlan absent_{};  // The tiling data chooses smooth's type, so that no kernel is built twice.
  Parameter<T> smooth_;
  Parameter<float> float_smooth_;
  Output<int8_t>& q_;
  Output<float> scale_;
  QuantEngine engine_;
};

/// In its place, where y is stored as it is.
struct NoQuantiser {
  template <class... Arguments>
  __aicore__ explicit NoQuantiser(const Arguments&... /*unused*/) {}
  __aicore__ static void release() {}
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
