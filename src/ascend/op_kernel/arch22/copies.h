#pragma once

// 2201 copies only runs of bytes, each to a block boundary. So a broadcast tensor comes in as it
// is, and the vector unit spreads it over the tile.

#include "vector.h"

namespace fusedops::ascend::arch22 {

template <class T>
__aicore__ inline void copy_out(const GlobalTensor<T>& to, const LocalTensor<T>& from,
                                const Rows<T>& rows) {
  DataCopyPad(to, from, rows.params(false));
}

template <class T>
class Reader {
 public:
  __aicore__ Reader(TPipe& pipe, const Walk& walk, const InputPlan& plan)
      : walk_(walk),
        plan_(plan),
        spread_(scratch<T>(pipe, plan.spread_bytes)),
        offsets_(scratch<int32_t>(pipe, plan.index_bytes)) {
    if (gathers()) make_offsets();
  }

  /// One plane. A lone element fills its block, as DataCopyPad pads with a burst's first element.
  __aicore__ void copy(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                       const Tile& tile) const {
    const Strides& strides = plan_.strides;
    const Rows<T> rows{strides.row == 0 ? 1 : tile.rows, strides.column == 0 ? 1 : tile.columns,
                       strides.row, staged_pitch()};
    DataCopyPad(to, from, rows.params(true), DataCopyPadExtParams<T>());
  }

  [[nodiscard]] __aicore__ LocalTensor<T> spread(const LocalTensor<T>& staged,
                                                 const Tile& tile) const {
    if (plan_.spread_bytes == 0) return staged;
    for (uint32_t plane = 0; plane < tile.planes; ++plane) {
      const LocalTensor<T> to = spread_[plane * walk_.plane_pitch];
      const LocalTensor<T> from = staged[plane * plan_.plane_pitch];
      if (gathers()) {
        Gather(to, from, offsets_.template ReinterpretCast<uint32_t>(), 0,
               tile.rows * tile.columns);
      } else {
        repeat_blocks(to, from, tile);
      }
    }
    fence();
    return spread_;
  }

 private:
  /// Rows that do not end on a block can only be spread element by element.
  [[nodiscard]] __aicore__ bool gathers() const { return plan_.index_bytes != 0; }

  [[nodiscard]] __aicore__ uint32_t staged_pitch() const {
    if (plan_.strides.column != 0) return walk_.pitch;
    return gathers() ? 1 : block_bytes / sizeof(T);
  }

  __aicore__ void repeat_blocks(const LocalTensor<T>& to, const LocalTensor<T>& from,
                                const Tile& tile) const {
    using View = typename Strips<T>::View;
    const uint16_t step = plan_.strides.column == 0 ? 0 : 1;
    const View out{to, walk_.pitch, 1};
    const View in{from, plan_.strides.row == 0 ? 0 : staged_pitch(), step};
    for (Strips<T> strip(tile.rows, tile.columns, walk_.pitch); strip.next();) {
      Copy(strip.start(out), strip.start(in), strip.mask(), strip.repeats(),
           CopyRepeatParams(1, step, strip.stride(out), strip.stride(in)));
    }
  }

  /// Element i of a plane is at row r = i / columns and column i - r * columns.
  __aicore__ void make_offsets() const {
    const auto count = static_cast<int32_t>(plan_.index_bytes / sizeof(int32_t));
    const auto columns = static_cast<int32_t>(walk_.pitch);
    const int32_t row_step = plan_.strides.row == 0 ? 0 : sizeof(T);
    const int32_t column_step = plan_.strides.column == 0 ? 0 : sizeof(T);
    const LocalTensor<int32_t> indices = spread_.template ReinterpretCast<int32_t>();
    CreateVecIndex(indices, 0, count);
    make_quotients(offsets_, columns, count);
    Muls(indices, indices, column_step, count);
    Muls(offsets_, offsets_, row_step - columns * column_step, count);
    fence();
    Add(offsets_, offsets_, indices, count);
    fence();
  }

  const Walk& walk_;
  const InputPlan& plan_;
  LocalTensor<T> spread_;
  LocalTensor<int32_t> offsets_;
};

}  // namespace fusedops::ascend::arch22
