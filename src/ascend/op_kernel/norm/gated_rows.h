#pragma once

// A gate that is quantised: the norm's pipeline with no statistics but the greatest size. A row of
// several chunks stays in UB as floats if there is room, and is otherwise computed twice.

#include "quantiser.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

template <class T>
class GatedRows {
 public:
  __aicore__ GatedRows(TPipe& pipe, const NormTensors& tensors, const LayerNormTiling& tiling)
      : tiling_(tiling),
        walk_(tiling.walk),
        streams_(pipe, tensors, tiling),
        held_(scratch<float>(pipe, tiling.held_bytes)),
        quantiser_(pipe, tensors, tiling, streams_) {}

  __aicore__ void run() {
    const int64_t end = walk_.tiles.begin(GetBlockIdx() + 1);
    for (int64_t index = walk_.tiles.begin(GetBlockIdx()); index < end; ++index) {
      const Tile groups = walk_.tile(index);
      for (int64_t chunk = 0; chunk < walk_.columns.parts; ++chunk) {
        const Tile tile = walk_.chunk_of(groups, chunk);
        const LocalTensor<float> y = compute(tile);
        if (!tiling_.holds_rows) quantiser_.measure(y, tile);
      }
      if (tiling_.holds_rows) {
        if (index + 1 < end) {  // Before the scalar pipe waits.
          streams_.z.request(walk_.tile(index + 1));
          streams_.x.request(walk_.tile(index + 1));
        }
        Tile rows = groups;
        rows.columns = static_cast<uint32_t>(walk_.columns.extent);
        quantiser_.measure(held_, rows);
      }
      quantiser_.store_scales(groups);
      for (int64_t chunk = 0; chunk < walk_.columns.parts; ++chunk) {
        const Tile tile = walk_.chunk_of(groups, chunk);
        quantiser_.store(tiling_.holds_rows ? place_of(tile) : compute(tile), tile);
      }
    }
    streams_.x.release();
    streams_.z.release();
    quantiser_.release();
  }

 private:
  [[nodiscard]] __aicore__ LocalTensor<float> place_of(const Tile& tile) const {
    return held_[tiling_.holds_rows ? tile.column : 0];
  }

  __aicore__ LocalTensor<float> compute(const Tile& tile) {
    const LocalTensor<float> y = place_of(tile);
    gate_rows(y, streams_.x, streams_.z, tile, walk_.span(tile), streams_.first_work);
    quantiser_.smooth(y, tile);
    return y;
  }

  const LayerNormTiling& tiling_;
  const Walk& walk_;
  NormStreams<T, int8_t> streams_;
  LocalTensor<float> held_;
  Quantiser<T> quantiser_;
};

template <class T>
__aicore__ inline void run_gated_rows(const NormTensors& tensors, const LayerNormTiling& tiling) {
  TPipe pipe;
  GatedRows<T>(pipe, tensors, tiling).run();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
