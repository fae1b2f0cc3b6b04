#pragma once

// Combines a tile on 2201 with a value for each row, or for each column. A call costs 22 cycles
// besides its repeats, and two sources in one group of banks halve its rate. So each shape has its
// own way, and all give the same bits.

#include "../common/signal.h"
#include "arch22_sums.h"

namespace fusedops::ascend::arch22 {

enum class Operation : uint8_t { add, sub, mul, add_product };

/// `shape` is a count, or a mask, repeats and strides.
template <Operation operation, class... Shape>
__aicore__ inline void apply(const Floats& out, const Floats& a, const Floats& b,
                             const Shape&... shape) {
  if constexpr (operation == Operation::add) {
    Add(out, a, b, shape...);
  } else if constexpr (operation == Operation::sub) {
    Sub(out, a, b, shape...);
  } else if constexpr (operation == Operation::add_product) {
    MulAddDst(out, a, b, shape...);
  } else {
    Mul(out, a, b, shape...);
  }
}

template <Operation operation>
__aicore__ inline void apply_in_strips(const Floats& result, const Matrix& left,
                                       const Strips<float>::View& right) {
  const Strips<float>::View out{result, left.pitch, 1};
  const Strips<float>::View in{left.values, left.pitch, 1};
  for (Strips<float> s(left.rows, left.columns, left.pitch); s.next();) {
    apply<operation>(s.start(out), s.start(in), s.start(right), s.mask(), s.repeats(),
                     BinaryRepeatParams(1, 1, static_cast<uint8_t>(right.step), s.stride(out),
                                        s.stride(in), s.stride(right)));
  }
}

/// Whether `by_column` takes a call for each repeat of a row. Those should not work in place: a
/// write meets the banks of the next row's read.
__aicore__ inline bool goes_down(const Matrix& in, const FloatRows& columns) {
  return in.pitch / block_floats <= max_repeats &&
         ceil_div(in.columns, float_lanes) < ceil_div(in.rows, columns.rows);
}

template <Operation operation>
__aicore__ inline void by_column(const Floats& out, const Matrix& in, const FloatRows& columns) {
  if (goes_down(in, columns)) {
    apply_in_strips<operation>(out, in, {columns.values, columns.pitch, 1});
  } else {
    for (uint32_t row = 0; row < in.rows; row += columns.rows) {
      const uint32_t at = row * in.pitch;
      const Matrix some{in.values[at], smaller(columns.rows, in.rows - row), in.columns, in.pitch};
      apply<operation>(out[at], some.values, columns.values, static_cast<int32_t>(some.span()));
    }
  }
  fence();
}

/// Gives each value a block, `step` blocks apart.
__aicore__ inline void fill_blocks(const Floats& blocks, const Floats& values, uint32_t count,
                                   uint16_t step = 1) {
  Brcb(blocks, values, repeats_of_eight(count), BrcbRepeatParams(step, 8 * step));
  fence();
}

/// The ways to combine a tile with a value for each row.
template <class T>
class RowBroadcast {
 public:
  /// `gathered` holds a value for each pair of a tile.
  __aicore__ RowBroadcast(TPipe& pipe, const LayerNormTiling& tiling, const Floats& gathered)
      : written_(pipe),
        gathered_(gathered),
        offsets_(scratch<int32_t>(pipe, tiling.work_bytes[pair_offsets])),
        has_pairs_(has_whole_pairs(tiling.walk, sizeof(T))) {
    const uint32_t count = tiling.work_bytes[pair_offsets] / sizeof(int32_t);
    if (count == 0) return;
    make_quotients(offsets_, tiling.walk.pitch / pair_floats, count);
    Muls(offsets_, offsets_, static_cast<int32_t>(sizeof(float)), count);
    fence();
  }

  /// A float32 x is in use until now, so a wait for scalars would hold back the copy of the next.
  __aicore__ static bool waits_for_scalars(const Matrix& in) {
    return !is_float<T> && in.rows <= few_rows;
  }

  /// Comes before `by_scalars`. Other vector work between the two fills the scalar pipe's wait.
  __aicore__ void announce_scalars() const { written_.set(); }

  template <Operation operation>
  __aicore__ void by_scalars(const Floats& out, const Matrix& in, const Floats& values) const {
    written_.wait();
    for (uint32_t row = 0; row < in.rows; ++row) {
      const uint32_t at = row * in.pitch;
      if constexpr (operation == Operation::sub) {
        Adds(out[at], in.values[at], -values.GetValue(row), in.columns);
      } else {
        Muls(out[at], in.values[at], values.GetValue(row), in.columns);
      }
    }
    fence();
  }

  [[nodiscard]] __aicore__ bool has_pairs() const { return has_pairs_; }

  /// Two calls take the whole tile. The even blocks meet a copy of their value in an odd block of
  /// `odd`, which may be `out`. Then the odd ones meet a copy in `even`, which may be `in`.
  template <Operation operation>
  __aicore__ void by_pairs(const Floats& out, const Matrix& in, Floats values, const Floats& odd,
                           const Floats& even) const {
    const uint32_t pairs = in.span() / pair_floats;
    if (in.columns > pair_floats) {
      Gather(gathered_, values, offsets_.template ReinterpretCast<uint32_t>(), 0, pairs);
      fence();
      values = gathered_;
    }
    for (uint32_t at = 0; at <= block_floats; at += block_floats) {
      const Floats blocks = at == 0 ? odd[block_floats] : even;
      fill_blocks(blocks, values, pairs, 2);
      apply<operation>(out[at], in.values[at], blocks, uint64_t{float_lanes},
                       static_cast<uint8_t>(pairs), BinaryRepeatParams(2, 2, 0, 16, 16, 2));
      fence();
    }
  }

  /// For any tile. `blocks` is scratch of a block for each row.
  template <Operation operation>
  __aicore__ static void by_blocks(const Floats& out, const Matrix& in, const Floats& values,
                                   const Floats& blocks) {
    fill_blocks(blocks, values, in.rows);
    apply_in_strips<operation>(out, in, {blocks, block_floats, 0});
    fence();
  }

  __aicore__ void release() const { written_.release(); }

 private:
  VectorSignal written_;
  Floats gathered_;
  LocalTensor<int32_t> offsets_;  // Of each pair's row, among the values.
  bool has_pairs_;
};

}  // namespace fusedops::ascend::arch22
