#pragma once

// A piece of the state, from global memory and back. It has two buffers in UB, the one that it
// came into and the one that it leaves from, and each step reads one of them and writes the other.

#include "../common/calls.h"
#include "../sequences/copies.h"
#include "tensors.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// 2201 sums along a row of K at no extra cost, and 3510 sums down rows of V in its registers.
constexpr bool computes_along_values = __NPU_ARCH__ == 3510;

struct Extents {
  uint32_t rows;
  uint32_t columns;
};

/// A repeat turns two squares of 8 x 8, which lie across the shorter side, and a call goes along
/// the longer one. So it reads and writes padding, up to a multiple of 16 each way.
__aicore__ inline void transpose(const LocalTensor<float>& to, uint32_t to_pitch,
                                 const LocalTensor<float>& from, uint32_t from_pitch,
                                 Extents extents) {
  constexpr uint32_t side = block_floats;
  const bool is_tall = extents.rows > extents.columns;
  const uint32_t across = is_tall ? extents.columns : extents.rows;
  const uint32_t from_across = is_tall ? 1 : from_pitch;
  const uint32_t to_across = is_tall ? to_pitch : 1;
  const uint8_t repeats = repeats_of_eight(is_tall ? extents.rows : extents.columns);
  const uint16_t step = repeats > 1 ? 1 : 0;  // A lone repeat would start one stride on.
  const TransDataTo5HDParams params(false, false, repeats, step * (is_tall ? 1 : to_pitch),
                                    step * (is_tall ? from_pitch : 1));
  const auto target = reinterpret_cast<uint64_t>(to.GetPhyAddr());
  const auto source = reinterpret_cast<uint64_t>(from.GetPhyAddr());
  uint64_t targets[2 * side];  // NOLINT(modernize-avoid-c-arrays)
  uint64_t sources[2 * side];  // NOLINT(modernize-avoid-c-arrays)
  for (uint32_t first = 0; first < across; first += 2 * side) {
    for (uint32_t i = 0; i < 2 * side; ++i) {
      sources[i] = source + ((first + i / side * side) * from_across + i % side * from_pitch) *
                                sizeof(float);
      targets[i] = target + ((first + i % 2 * side) * to_across + i / 2 * to_pitch) * sizeof(float);
    }
    TransDataTo5HD<float>(targets, sources, params);
  }
  fence();
}

template <class T>
class State {
 public:
  __aicore__ State(TPipe& pipe, GM_ADDR data, const DeltaRuleTiling& tiling)
      : data_(data), tiling_(tiling), outbox_(pipe, tiling.state_buffers, tiling.state_bytes) {
    pipe.InitBuffer(inbox_, tiling.state_buffers, tiling.state_bytes);
  }

  /// Starts the copy.
  __aicore__ void request(const Sequence& sequence, const Piece& piece) {
    sequence_ = &sequence;
    piece_ = piece;
    in_ = inbox_.AllocTensor<float>();
    if (sequence.reads_state) tiling_.is_float.state ? read<float>() : read<T>();
    inbox_.EnQue(in_);
    out_ = outbox_.take<float>();
    is_in_ = true;
  }

  /// Makes `now()` the piece as float, in the order that the architecture computes in.
  __aicore__ void receive() {
    in_ = inbox_.DeQue<float>();
    if (!sequence_->reads_state) return clear(now(), computed().rows * tiling_.state_pitch);
    if (is_narrow()) {
      widen(next(), now().template ReinterpretCast<T>(), stored().rows * tiling_.stored_pitch);
      fence();
      advance();
    }
    if (is_turned()) {
      transpose(next(), tiling_.state_pitch, now(), tiling_.stored_pitch, stored());
      advance();
    }
  }

  [[nodiscard]] __aicore__ LocalTensor<float> now() const {
    return is_in_ ? in_ : out_[state_shift];
  }
  /// It is free for any use, but for what `advance` is to find there.
  [[nodiscard]] __aicore__ LocalTensor<float> next() const {
    return is_in_ ? out_[state_shift] : in_;
  }
  __aicore__ void advance() { is_in_ = !is_in_; }

  __aicore__ void store() {
    if (!sequence_->writes_state) {
      inbox_.FreeTensor(in_);
      return outbox_.discard(out_);
    }
    if (is_turned()) {
      transpose(next(), tiling_.stored_pitch, now(), tiling_.state_pitch, computed());
      advance();
    }
    const uint32_t count = stored().rows * tiling_.stored_pitch;
    if (is_in_ != is_narrow()) {  // It would end in the wrong buffer.
      round_to(next(), now(), count);
      advance();
    }
    if (is_narrow()) round_to(next().template ReinterpretCast<T>(), now(), count);
    inbox_.FreeTensor(in_);
    is_narrow() ? write<T>() : write<float>();
  }

 private:
  [[nodiscard]] __aicore__ bool is_narrow() const { return !tiling_.is_float.state; }
  [[nodiscard]] __aicore__ bool is_turned() const {
    return tiling_.are_values_innermost != computes_along_values;
  }

  [[nodiscard]] __aicore__ Extents extents(bool are_values_innermost) const {
    if (are_values_innermost) return {tiling_.keys, piece_.values};
    return {piece_.values, tiling_.keys};
  }
  [[nodiscard]] __aicore__ Extents stored() const { return extents(tiling_.are_values_innermost); }
  [[nodiscard]] __aicore__ Extents computed() const { return extents(computes_along_values); }

  template <class S>
  [[nodiscard]] __aicore__ GlobalTensor<S> global() const {
    const int64_t value_stride = tiling_.are_values_innermost ? 1 : tiling_.state_row_stride;
    return global_at<S>(data_, sequence_->slot * tiling_.slot_stride +
                                   piece_.head * tiling_.state_head_stride +
                                   piece_.first * value_stride);
  }

  template <class S>
  [[nodiscard]] __aicore__ Rows<S> rows() const {
    return {stored().rows, stored().columns, tiling_.state_row_stride, tiling_.stored_pitch};
  }

  template <class S>
  __aicore__ void read() const {
    read_rows(in_.template ReinterpretCast<S>(), global<S>(), rows<S>());
  }

  template <class S>
  __aicore__ void write() {
    outbox_.send(global<S>(), out_.template ReinterpretCast<S>(), rows<S>(),
                 state_shift * sizeof(float) / sizeof(S));
  }

  GM_ADDR data_;
  const DeltaRuleTiling& tiling_;
  Outbox outbox_;
  TQue<TPosition::VECIN, 1> inbox_;
  LocalTensor<float> in_;
  LocalTensor<float> out_;
  const Sequence* sequence_ = nullptr;
  Piece piece_{};
  bool is_in_ = true;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
