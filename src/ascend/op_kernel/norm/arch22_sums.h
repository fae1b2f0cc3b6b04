#pragma once

// The sums of a tile's rows on 2201. Each is a tree whose shape depends only on the width.

#include "../arch22/vector.h"
#include "../arch22/work.h"

namespace fusedops::ascend::arch22 {

/// Rows of floats in UB.
struct Matrix {
  Floats values;
  uint32_t rows;
  uint32_t columns;
  uint32_t pitch;

  [[nodiscard]] __aicore__ uint32_t span() const { return (rows - 1) * pitch + columns; }
};

/// Rows of whole repeats, with no gaps.
__aicore__ inline bool is_one_row(const Matrix& in) {
  return in.columns == in.pitch && in.columns % float_lanes == 0;
}

enum class Reduction : uint8_t { sum, max, min };

/// Makes one value of each block of each row. It leaves the fence to its caller.
template <Reduction reduction>
__aicore__ inline Matrix reduce_blocks(const Floats& to, const Matrix& from) {
  const uint32_t columns = ceil_div(from.columns, block_floats);
  const Strips<float>::View in{from.values, from.pitch, 1};
  const Strips<float>::View out{to, round_up(columns, block_floats), 1};
  const uint32_t joined = is_one_row(from) ? from.rows : 1;
  for (Strips<float> s(from.rows / joined, from.columns * joined, from.pitch * joined); s.next();) {
    const Floats results = s.start(out, block_floats);
    const auto lanes = static_cast<int32_t>(s.mask());
    const uint8_t step = s.stride(out, block_floats);
    if constexpr (reduction == Reduction::sum) {
      BlockReduceSum(results, s.start(in), s.repeats(), lanes, step, 1, s.stride(in));
    } else if constexpr (reduction == Reduction::max) {
      BlockReduceMax(results, s.start(in), s.repeats(), lanes, step, 1, s.stride(in));
    } else {
      BlockReduceMin(results, s.start(in), s.repeats(), lanes, step, 1, s.stride(in));
    }
  }
  return {to, from.rows, columns, out.pitch};
}

/// Results are written in whole blocks, and the lanes after the last row mean nothing.
class RowSums {
 public:
  /// `scratch` holds a tile, or half of one if squares are `folded`.
  __aicore__ RowSums(const Walk& walk, const Floats& scratch, const Floats& partials, bool folded)
      : scratch_(scratch), partials_(partials), folds_(folded), is_wide_(is_wide(walk)) {}

  __aicore__ void of_squares(const Floats& sums, Matrix in) const {
    if (folds_) {
      // MulAddDst takes two cycles, but spares the sums half of their work.
      const auto pairs = static_cast<uint8_t>(in.span() / pair_floats);
      const BinaryRepeatParams strides(1, 2, 2, 8, 16, 16);
      const Floats odd = in.values[block_floats];
      Mul(scratch_, in.values, in.values, float_lanes, pairs, strides);
      fence();
      MulAddDst(scratch_, odd, odd, float_lanes, pairs, strides);
      in.columns /= 2;
      in.pitch /= 2;
    } else {
      Mul(scratch_, in.values, in.values, in.span());
    }
    fence();
    in.values = scratch_;
    of(sums, in);
  }

  /// A block's sum takes a cycle for each repeat, and a whole repeat's takes seven. So that ends
  /// only the sums of a few rows.
  __aicore__ void of(const Floats& sums, Matrix in) const {
    if (in.rows == 1) in.pitch = round_up(in.columns, block_floats);
    // One long row is summed in place, which leaves the partial sums an eighth of the room.
    bool to_partials = !is_one_row(in);
    for (; in.columns > (is_wide_ ? float_lanes : block_floats); to_partials = !to_partials) {
      const Floats out = to_partials ? partials_ : scratch_;
      in = in.pitch == 2 * block_floats && in.columns == in.pitch
               ? add_twos(out, in)
               : reduce_blocks<Reduction::sum>(out, in);
      fence();
    }
    const auto pitch = static_cast<int32_t>(in.pitch / block_floats);
    if (is_wide_) {
      WholeReduceSum(sums, in.values, static_cast<int32_t>(in.columns),
                     static_cast<int32_t>(in.rows), 1, 1, pitch);
    } else {  // A repeat takes a block of each of eight rows.
      // NOLINTNEXTLINE(modernize-avoid-c-arrays)
      const uint64_t lanes[2] = {0x0101010101010101ULL * ((1U << in.columns) - 1), 0};
      BlockReduceSum(sums, in.values, repeats_of_eight(in.rows), lanes, 1, pitch, 8 * pitch);
    }
    fence();
  }

 private:
  /// For rows of two blocks. A repeat takes eight of them, where a block sum would take one.
  __aicore__ static Matrix add_twos(const Floats& to, const Matrix& from) {
    Add(to, from.values, from.values[block_floats], float_lanes, repeats_of_eight(from.rows),
        BinaryRepeatParams(1, 2, 2, 8, 16, 16));
    return {to, from.rows, block_floats, block_floats};
  }

  Floats scratch_;
  Floats partials_;
  bool folds_;
  bool is_wide_;
};

}  // namespace fusedops::ascend::arch22
