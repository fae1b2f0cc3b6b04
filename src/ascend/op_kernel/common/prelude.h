#pragma once

// Kernel code lives in its architecture's namespace, the common part too, so that one program can
// hold both. It has no lambdas, since CANN does not say that one may call an `__aicore__` function.

#include "../tiling_data.h"
#include "kernel_operator.h"

#if __NPU_ARCH__ == 2201
#define FUSEDOPS_ARCH arch22
#elif __NPU_ARCH__ == 3510
#define FUSEDOPS_ARCH arch35
#else
#error "The kernels are for NPU architectures 2201 and 3510"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

using namespace AscendC;

constexpr uint32_t block_bytes = 32;
constexpr uint32_t float_lanes = 64;  // In a repeat, or a register.

template <class T>
constexpr bool is_float = sizeof(T) == sizeof(float);

/// Whether an engine's first step widens its inputs into buffers of its own.
template <class T>
constexpr bool copies_inputs = __NPU_ARCH__ == 2201 && !is_float<T>;

__aicore__ inline uint32_t smaller(uint32_t a, uint32_t b) { return a < b ? a : b; }
__aicore__ inline uint32_t ceil_div(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
__aicore__ inline uint32_t round_up(uint32_t a, uint32_t b) { return ceil_div(a, b) * b; }

/// A buffer of the vector unit's own. Without bytes, the tensor must not be used.
template <class T>
__aicore__ inline LocalTensor<T> scratch(TPipe& pipe, uint32_t bytes) {
  if (bytes == 0) return {};
  TBuf<TPosition::VECCALC> buffer;
  pipe.InitBuffer(buffer, bytes);
  return buffer.Get<T>();
}

/// A weight or a bias in UB. With a pitch of 0, one row stands for all.
struct FloatRows {
  LocalTensor<float> values;
  uint32_t pitch;
  uint32_t rows;  ///< That lie there as in a tile. With a pitch of 0 they are copies of the first.
};

/// One copy of `rows` rows, `stride` elements apart in global memory and `pitch` apart in UB.
template <class T>
struct Rows {
  uint32_t rows;
  uint32_t columns;
  int64_t stride;
  uint32_t pitch;

  /// Whether they touch in UB although they do not end on blocks. Only 3510 can copy those apart.
  [[nodiscard]] __aicore__ bool are_compact() const {
    return !are_one_burst() && pitch * sizeof(T) % block_bytes != 0;
  }

  [[nodiscard]] __aicore__ DataCopyExtParams params(bool inbound) const {
    const uint32_t bytes = columns * sizeof(T);
    if (are_one_burst()) return {1, rows * bytes, 0, 0, 0};
    const auto global_gap = static_cast<uint32_t>((stride - columns) * sizeof(T));
    const uint32_t local_gap = (pitch - columns) * sizeof(T) / block_bytes;
    return {static_cast<uint16_t>(rows), bytes, inbound ? global_gap : local_gap,
            inbound ? local_gap : global_gap, 0};
  }

 private:
  [[nodiscard]] __aicore__ bool are_one_burst() const {
    return rows == 1 || (stride == columns && pitch == columns);
  }
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
