#pragma once

// What the norms' pipelines keep from tile to tile, and from chunk to chunk.

#include "../common/streams.h"
#if __NPU_ARCH__ == 2201
#include "arch22.h"
#else
#include "arch35.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// Null where an operator has no such tensor.
struct NormTensors {
  GM_ADDR x;
  GM_ADDR z;  ///< Or the residual.
  GM_ADDR y;
  GM_ADDR weight = nullptr;
  GM_ADDR sum = nullptr;
  GM_ADDR smooth = nullptr;
  GM_ADDR scale = nullptr;
  GM_ADDR bias = nullptr;
  GM_ADDR mean = nullptr;
  GM_ADDR rstd = nullptr;
};

/// The large buffers. On 2201 a write waits for reads in the same third of UB, and this order keeps
/// each apart from those that it is computed from.
template <class T, class Y>
struct NormStreams {
  /// It asks for the first tile, which then comes in while the rest is set up.
  __aicore__ NormStreams(TPipe& pipe, const NormTensors& tensors, const LayerNormTiling& tiling)
      : first_work(scratch<float>(pipe, tiling.work_bytes[0])),
        z(pipe, tensors.z, tiling.walk, tiling.z),
        y(pipe, tensors.y, tiling.walk, tiling.y),
        x(pipe, tensors.x, tiling.walk, tiling.x) {
    const Tile first = tiling.walk.tile(tiling.walk.tiles.begin(GetBlockIdx()));
    if (tiling.gate_first != GateKind::none) z.request(first);
    x.request(first);
    if (tiling.has_residual) z.request(first);
  }

  LocalTensor<float> first_work;
  Input<T> z;
  Output<Y> y;
  Input<T> x;
};

/// The weight, the bias or smooth as float, widened again only when the tile needs other values.
template <class W>
class Parameter {
 public:
  /// It holds `value * factor + offset`.
  __aicore__ Parameter(TPipe& pipe, GM_ADDR data, const LayerNormTiling& tiling,
                       const InputPlan& plan, float factor, float offset)
      : walk_(tiling.walk),
        strides_(plan.strides),
        input_(pipe, data, tiling.walk, plan),
        wide_{scratch<float>(pipe, input_.exists() ? tiling.parameter_bytes : 0),
              plan.strides.row == 0 ? 0 : tiling.walk.pitch, rows_of(tiling, plan)},
        factor_(factor),
        offset_(offset) {}

  /// Starts to bring in what `load` will need.
  __aicore__ void request(const Tile& tile) {
    if (input_.exists()) input_.request(part_of(tile));
  }

  /// Null if the call has no such tensor.
  __aicore__ const FloatRows* load(const Tile& tile) {
    if (!input_.exists()) return nullptr;
    if (input_.load(part_of(tile))) {
      loaded_ = part_of(tile);
      loaded_at_ = input_.offset();
      for (uint32_t copy = 0; copy < (wide_.pitch == 0 ? wide_.rows : 1); ++copy) {
        widen_and_add(wide_.values[copy * walk_.pitch], input_.values(), factor_, offset_,
                      walk_.span(loaded_));
      }
    }
    return &wide_;
  }

  [[nodiscard]] __aicore__ bool holds(const Tile& tile) const {
    return input_.has_loaded(part_of(tile));
  }
  [[nodiscard]] __aicore__ const LocalTensor<float>& values() const { return wide_.values; }
  [[nodiscard]] __aicore__ const Tile& loaded() const { return loaded_; }

  /// Notes that the loaded tile has been looked at, and returns whether that is news. A core goes
  /// through the values in order, so one range of them is enough to remember.
  __aicore__ bool see() {
    if (loaded_.rows == 0) return false;
    const int64_t begin = loaded_at_;
    const int64_t end =
        begin + (loaded_.rows - 1) * strides_.row + loaded_.columns * strides_.column;
    if (begin >= seen_begin_ && end <= seen_end_) return false;
    if (begin < seen_begin_ || begin > seen_end_) seen_begin_ = begin;
    seen_end_ = end;
    return true;
  }

  __aicore__ void release() { input_.release(); }

 private:
  /// One that is broadcast has a single row, if the other has values for each.
  __aicore__ static uint32_t rows_of(const LayerNormTiling& tiling, const InputPlan& plan) {
    const bool are_shared = tiling.weight.strides.row == 0 && tiling.bias.strides.row == 0;
    return are_shared || plan.strides.row != 0 ? tiling.parameter_rows : 1;
  }

  [[nodiscard]] __aicore__ Tile part_of(Tile tile) const {
    if (wide_.pitch == 0) tile.rows = 1;
    return tile;
  }

  const Walk& walk_;
  const Strides& strides_;
  Input<W> input_;
  FloatRows wide_;
  float factor_;
  float offset_;
  Tile loaded_{};
  int64_t loaded_at_ = 0;  // The input may have moved on to a later tile.
  int64_t seen_begin_ = 0;
  int64_t seen_end_ = -1;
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

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
