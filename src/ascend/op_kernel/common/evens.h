#pragma once

// One of two interleaved halves. A copy of single elements is slow, so rows come in whole, and the
// vector unit keeps every other element.

#include <type_traits>

#include "calls.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// Has the methods of an architecture's `Reader`. As they come in, rows have twice the walk's
/// pitch.
template <class T>
class EvensReader {
 public:
  __aicore__ EvensReader(TPipe& pipe, const Walk& walk, const InputPlan& plan)
      : walk_(walk), plan_(plan), evens_(scratch<Bits>(pipe, plan.evens_bytes)) {}

  [[nodiscard]] __aicore__ bool is_used() const { return plan_.takes_evens != 0; }

  __aicore__ void copy(const LocalTensor<T>& to, const GlobalTensor<T>& from,
                       const Tile& tile) const {
    const Rows<T> rows{tile.rows, 2 * tile.columns - 1, plan_.strides.row, 2 * walk_.pitch};
    DataCopyPad(to, from, rows.params(true), DataCopyPadExtParams<T>());
  }

  [[nodiscard]] __aicore__ LocalTensor<T> spread(const LocalTensor<T>& staged,
                                                 const Tile& tile) const {
    if (plan_.evens_bytes == 0) return staged;
    constexpr uint8_t keeps_evens = 1;
    uint64_t kept = 0;
    GatherMask(evens_, staged.template ReinterpretCast<Bits>(), keeps_evens, /*reduceMode=*/true,
               2 * walk_.span(tile), {1, 1, 8, 8}, kept);
    fence();
    return evens_.template ReinterpretCast<T>();
  }

 private:
  using Bits = std::conditional_t<is_float<T>, uint32_t, uint16_t>;

  const Walk& walk_;
  const InputPlan& plan_;
  LocalTensor<Bits> evens_;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
