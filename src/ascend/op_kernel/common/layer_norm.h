#pragma once

// The pipeline of LayerNormFwd, for every width and option. It makes up to three passes over a
// group's chunks: for the mean, for the variance about it, and for the output. Groups that fit UB
// are one chunk, so they are fetched once, many to a tile.

#include "streams.h"
#if __NPU_ARCH__ == 2201
#include "../arch22/layer_norm.h"
#else
#include "../arch35/layer_norm.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// The weight or the bias as float, which is widened again only when the tile needs other values.
template <class W>
class Parameter {
 public:
  __aicore__ Parameter(TPipe& pipe, GM_ADDR data, const LayerNormTiling& tiling,
                       const InputPlan& plan, float offset)
      : walk_(tiling.walk),
        input_(pipe, data, tiling.walk, plan),
        wide_{scratch<float>(pipe, input_.exists() ? tiling.parameter_bytes : 0),
              plan.strides.row == 0 ? 0 : tiling.walk.pitch},
        offset_(offset) {}

  /// Null if the call has no such tensor.
  __aicore__ const FloatRows* load(Tile tile) {
    if (!input_.exists()) return nullptr;
    if (wide_.pitch == 0) tile.rows = 1;
    if (input_.load(tile)) widen_and_add(wide_.values, input_.values(), offset_, walk_.span(tile));
    return &wide_;
  }

  __aicore__ void release() { input_.release(); }

 private:
  const Walk& walk_;
  Input<W> input_;
  FloatRows wide_;
  float offset_;
};

/// Adds the chunks' sums pairwise, as a binary counter carries, so that the error grows only with
/// the logarithm of the width. Level k holds the sum of 2^k chunks.
class ChunkSums {
 public:
  __aicore__ explicit ChunkSums(const LocalTensor<float>& levels) : levels_(levels) {}

  /// Where the sum of this chunk must go before `carry`.
  [[nodiscard]] __aicore__ LocalTensor<float> slot(int64_t chunk) const {
    return level(carries(chunk));
  }

  __aicore__ void carry(int64_t chunk) const {
    const uint32_t top = carries(chunk);
    for (uint32_t below = 0; below < top; ++below) add_one(level(top), level(below));
  }

  [[nodiscard]] __aicore__ LocalTensor<float> total(int64_t chunks) const {
    uint32_t sum = carries(chunks - 1);
    for (uint32_t next = sum + 1; (chunks >> next) != 0; ++next) {
      if ((chunks >> next & 1) == 0) continue;
      add_one(level(next), level(sum));
      sum = next;
    }
    return level(sum);
  }

 private:
  __aicore__ static uint32_t carries(int64_t chunk) {
    uint32_t ones = 0;
    while ((chunk >> ones & 1) != 0) ++ones;
    return ones;
  }
  [[nodiscard]] __aicore__ LocalTensor<float> level(uint32_t k) const {
    return levels_[k * block_bytes / sizeof(float)];
  }

  LocalTensor<float> levels_;
};

struct LayerNormTensors {
  GM_ADDR x;
  GM_ADDR weight;
  GM_ADDR bias;
  GM_ADDR z;
  GM_ADDR y;
  GM_ADDR mean;
  GM_ADDR rstd;
};

template <class T, class W>
class LayerNorm {
 public:
  __aicore__ LayerNorm(TPipe& pipe, const LayerNormTensors& tensors, const LayerNormTiling& tiling)
      : tiling_(tiling),
        walk_(tiling.walk),
        x_(pipe, tensors.x, walk_, tiling.x),
        z_(pipe, tensors.z, walk_, tiling.z),
        weight_(pipe, tensors.weight, tiling, tiling.weight, tiling.weight_offset),
        bias_(pipe, tensors.bias, tiling, tiling.bias, 0.0F),
        y_(pipe, tensors.y, walk_, tiling.y),
        mean_(pipe, tensors.mean, walk_, tiling.mean),
        rstd_(pipe, tensors.rstd, walk_, tiling.rstd),
        sums_(scratch<float>(pipe, tiling.sums_bytes)),
        engine_(pipe, tiling) {}

  __aicore__ void run() {
    const int64_t end = walk_.tiles.begin(GetBlockIdx() + 1);
    for (int64_t index = walk_.tiles.begin(GetBlockIdx()); index < end; ++index) {
      normalize(walk_.tile(index));
    }
    x_.release();
    z_.release();
    weight_.release();
    bias_.release();
  }

 private:
  __aicore__ void normalize(const Tile& groups) {
    const int64_t chunks = walk_.columns.parts;
    fetched_ = -1;
    LocalTensor<float> mean;
    if (tiling_.has_mean) {
      mean = mean_.allocate();
      for (int64_t chunk = 0; chunk < chunks; ++chunk) {
        fetch(groups, chunk);
        engine_.sum(sums_.slot(chunk));
        sums_.carry(chunk);
      }
      engine_.finish_mean(mean, sums_.total(chunks));
    }

    const LocalTensor<float> rstd = rstd_.allocate();
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      fetch(groups, chunk);
      engine_.sum_squares(sums_.slot(chunk), mean);
      sums_.carry(chunk);
    }
    engine_.finish_rstd(rstd, sums_.total(chunks));

    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      const Tile tile = fetch(groups, chunk);
      if (tiling_.gate_last != GateKind::none) z_.load(tile);
      const FloatRows* weight = weight_.load(tile);
      const FloatRows* bias = bias_.load(tile);
      const LocalTensor<T> y = y_.allocate();
      engine_.write(y, mean, rstd, *weight, bias, z_.values());
      z_.finish_tile();
      y_.store(y, tile);
    }

    Tile statistic = groups;
    statistic.columns = 1;
    if (tiling_.has_mean) mean_.store(mean, statistic);
    rstd_.store(rstd, statistic);
  }

  /// Gives the engine one chunk of the norm's input, unless it has that one.
  __aicore__ Tile fetch(Tile tile, int64_t chunk) {
    tile.column = walk_.columns.begin(chunk);
    tile.columns = static_cast<uint32_t>(walk_.columns.length(chunk));
    if (chunk != fetched_) {
      x_.load(tile);
      if (tiling_.gate_first != GateKind::none) z_.load(tile);
      engine_.take(tile, x_.values(), z_.values());
      if (copies_inputs<T>) x_.finish_tile();
      if (tiling_.gate_first != GateKind::none) z_.finish_tile();
      fetched_ = chunk;
    }
    return tile;
  }

  const LayerNormTiling& tiling_;
  const Walk& walk_;
  Input<T> x_;
  Input<T> z_;
  Parameter<W> weight_;
  Parameter<W> bias_;
  Output<T> y_;
  Output<float> mean_;
  Output<float> rstd_;
  ChunkSums sums_;
  NormEngine<T> engine_;
  int64_t fetched_ = -1;
};

template <class T, class W>
__aicore__ inline void run_layer_norm(const LayerNormTensors& tensors,
                                      const LayerNormTiling& tiling) {
  TPipe pipe;
  LayerNorm<T, W>(pipe, tensors, tiling).run();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
