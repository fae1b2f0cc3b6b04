#pragma once

// Dot products of rows of K, by the Memory API.

#include "../common/calls.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// Goes along a row by every other block: the even ones of 128 columns, and then the odd ones. Such
/// a repeat leaves half of the banks to an operand that starts one block further on.
class Comb {
 public:
  __aicore__ explicit Comb(uint32_t columns) : columns_(columns) {}

  [[nodiscard]] __aicore__ bool exists() const { return start_ < columns_; }
  __aicore__ void next() { start_ += is_odd() ? 2 * float_lanes - block_floats : block_floats; }

  [[nodiscard]] __aicore__ uint32_t start() const { return start_; }
  [[nodiscard]] __aicore__ bool is_odd() const { return start_ % pair != 0; }
  [[nodiscard]] __aicore__ uint64_t mask() const {
    const uint32_t left = columns_ - start_;
    return smaller(float_lanes, left / pair * block_floats + smaller(left % pair, block_floats));
  }

 private:
  static constexpr uint32_t pair = 2 * block_floats;

  uint32_t columns_;
  uint32_t start_ = 0;
};

/// Rows of floats in UB. With a pitch of 0, one stands for all.
struct Operand {
  LocalTensor<float> values;
  uint32_t pitch;
};

/// out[row] = a[row] . b[row], and what follows in out's last block means nothing. `products` needs
/// up to 128 floats for a row, and `partials` a block for each row up to a multiple of eight.
__aicore__ inline void dot_rows(const LocalTensor<float>& out, const Operand& a, const Operand& b,
                                uint32_t rows, uint32_t columns, const Operand& products,
                                const LocalTensor<float>& partials) {
  const auto repeats = static_cast<uint8_t>(rows);
  const uint8_t pitch = blocks_in(products.pitch);
  const BinaryRepeatParams strides(2, 2, 2, pitch, blocks_in(a.pitch), blocks_in(b.pitch));
  Comb comb(columns);
  const auto lanes = static_cast<uint32_t>(comb.mask());
  Mul(products.values, a.values, b.values, comb.mask(), repeats, strides);
  fence();
  for (comb.next(); comb.exists(); comb.next()) {
    MulAddDst(products.values, a.values[comb.start()], b.values[comb.start()], comb.mask(), repeats,
              strides);
    fence();
  }
  // A block's sum takes a cycle for each repeat, and a whole repeat's takes seven.
  BlockReduceSum(partials, products.values, repeats, static_cast<int32_t>(lanes), 1, 2, pitch);
  fence();
  const uint64_t of_a_block = (uint64_t{1} << ceil_div(lanes, block_floats)) - 1;
  const uint64_t mask[2] = {0x0101010101010101ULL * of_a_block, 0};  // NOLINT(*-avoid-c-arrays)
  BlockReduceSum(out, partials, repeats_of_eight(rows), mask, 1, 1, 8);
  fence();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
