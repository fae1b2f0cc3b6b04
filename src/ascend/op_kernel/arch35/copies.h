#pragma once

// The copies of 3510 pack rows of any length, and broadcast and follow any stride on the way in.

#include "../common/prelude.h"

namespace fusedops::ascend::arch35 {

template <class T>
__aicore__ inline void copy_out(const GlobalTensor<T>& to, const LocalTensor<T>& from,
                                const Rows<T>& rows) {
  if (rows.are_compact()) {
    DataCopyPad<T, PaddingMode::Compact>(to, from, rows.params(false));
  } else {
    DataCopyPad(to, from, rows.params(false));
  }
}

template <class T>
class Reader {
 public:
  __aicore__ Reader(TPipe& /*pipe*/, const Walk& walk, const InputPlan& plan)
      : pitch_(walk.pitch),
        strides_(plan.strides),
        by_elements_(plan.buffers != 0 && plan.takes_evens == 0 &&
                     (strides_.column != 1 || (strides_.row == 0 && walk.rows.length(0) > 1))) {
    if (by_elements_) NdDmaDci();  // Its cache may hold what an earlier kernel read.
  }

  /// One plane.
  __aicore__ void copy(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                       const Tile& tile) const {
    if (by_elements_) {
      const NdDmaLoopInfo<2> loops{
          {static_cast<uint64_t>(strides_.column), static_cast<uint64_t>(strides_.row)},
          {1, pitch_},
          {tile.columns, tile.rows},
          {0, 0},
          {0, 0}};
      DataCopy<T, 2>(to, from, NdDmaParams<T, 2>{loops, T()});
      return;
    }
    const Rows<T> rows{tile.rows, tile.columns, strides_.row, pitch_};
    if (rows.are_compact()) {
      DataCopyPad<T, PaddingMode::Compact>(to, from, rows.params(true), DataCopyPadExtParams<T>());
    } else {
      DataCopyPad(to, from, rows.params(true), DataCopyPadExtParams<T>());
    }
  }

  __aicore__ static LocalTensor<T> spread(const LocalTensor<T>& staged, const Tile& /*tile*/) {
    return staged;
  }

 private:
  uint32_t pitch_;
  const Strides& strides_;
  bool by_elements_;
};

}  // namespace fusedops::ascend::arch35
