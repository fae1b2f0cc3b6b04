#pragma once

// The gated delta rule. A core's part of a sequence is a range of the V columns of all heads, which
// it takes through all the tokens a piece at a time.

#if __NPU_ARCH__ == 2201
#include "arch22.h"
#else
#include "arch35.h"
#endif

namespace fusedops::ascend::FUSEDOPS_ARCH {

template <class T>
class DeltaRule {
 public:
  // The state's buffers come first, so that on 2201 they share no bank with the rest.
  __aicore__ DeltaRule(TPipe& pipe, const DeltaRuleTensors& tensors, const DeltaRuleTiling& tiling)
      : tensors_(tensors),
        tiling_(tiling),
        units_(ceil_div(tiling.values, tiling.value_unit)),
        state_(pipe, tensors.state, tiling),
        ys_(pipe, 1, tiling.value_bytes),
        rows_(scratch<float>(pipe, tiling.wide_value_bytes)),
        batch_(pipe, tensors, tiling),
        recurrence_(pipe, tiling) {
    pipe.InitBuffer(vs_, 1, tiling.value_bytes);
  }

  __aicore__ void run() {
    Share share(tensors_.indices, tiling_.batch, 1);
    share.start(0);
    for (Part part{}; share.next(part);) {
      const int64_t end = unit_at(part, part.to);
      ready_ = {};
      for (int64_t unit = unit_at(part, part.from); unit < end;) {
        const auto first = static_cast<uint32_t>(unit % units_);
        const uint32_t units =
            at_most(smaller(tiling_.piece_values / tiling_.value_unit, units_ - first), end - unit);
        const uint32_t value = first * tiling_.value_unit;
        const Piece piece{unit / units_, value,
                          smaller(units * tiling_.value_unit, tiling_.values - value)};
        if (part.sequence.is_padding) {
          write_zeros(part.sequence, piece);
        } else {
          recur(part.sequence, piece, (end - 1) / units_ + 1);
        }
        unit += units;
      }
    }
    batch_.release();
  }

 private:
  /// The nearest, among those of all heads.
  [[nodiscard]] __aicore__ int64_t unit_at(const Part& part, int64_t position) const {
    return (position * tiling_.heads * units_ + part.whole / 2) / part.whole;
  }

  /// A short sequence's batch takes in as many of the core's next heads as it can.
  [[nodiscard]] __aicore__ BatchRange range_at(const Sequence& sequence, int64_t token,
                                               int64_t head, int64_t end_head) const {
    const uint32_t tokens = at_most(tiling_.batch_rows, sequence.length - token);
    if (tokens < sequence.length) return {token, tokens, head, 1};
    const int64_t key_heads = head / tiling_.heads_of_key + tiling_.batch_rows / tokens;
    const int64_t end = clamped(key_heads * tiling_.heads_of_key, 0, end_head);
    return {token, tokens, head, at_most(batch_heads, end - head)};
  }

  __aicore__ void recur(const Sequence& sequence, const Piece& piece, int64_t end_head) {
    for (int64_t token = 0; token < sequence.length; token += ready_.tokens) {
      const bool is_new = token != ready_.token || piece.head >= ready_.head + ready_.heads;
      if (is_new) {
        ready_ = range_at(sequence, token, piece.head, end_head);
        batch_.request(sequence, ready_);
      }
      const uint32_t count = ready_.tokens * tiling_.piece_values;
      LocalTensor<T> v = vs_.AllocTensor<T>();
      read_rows(v, at(tensors_.v, tiling_.v, sequence, token, piece),
                {ready_.tokens, piece.values, tiling_.v.token, tiling_.piece_values});
      vs_.EnQue(v);
      if (token == 0) state_.request(sequence, piece);

      if (is_new) batch_.prepare(state_.next());
      v = vs_.DeQue<T>();
      widen(rows_[tiling_.piece_values], v, count);
      fence();
      vs_.FreeTensor(v);
      if (token == 0) state_.receive();
      recurrence_.run(state_, batch_.steps_of(piece.head), rows_, piece.values);

      const LocalTensor<T> y = ys_.take<T>();
      round_to(y, rows_, count);
      send(sequence, token, ready_.tokens, piece, y);
    }
    state_.store();
  }

  __aicore__ void write_zeros(const Sequence& sequence, const Piece& piece) {
    for (int64_t token = 0; token < sequence.length; token += tiling_.batch_rows) {
      const uint32_t tokens = at_most(tiling_.batch_rows, sequence.length - token);
      const LocalTensor<T> y = ys_.take<T>();
      clear(y, tokens * tiling_.piece_values);
      send(sequence, token, tokens, piece, y);
    }
  }

  __aicore__ void send(const Sequence& sequence, int64_t token, uint32_t tokens, const Piece& piece,
                       const LocalTensor<T>& y) {
    ys_.send(at(tensors_.y, tiling_.y, sequence, token, piece), y,
             {tokens, piece.values, tiling_.y.token, tiling_.piece_values});
  }

  __aicore__ static GlobalTensor<T> at(GM_ADDR data, const TokenStrides& strides,
                                       const Sequence& sequence, int64_t token,
                                       const Piece& piece) {
    return global_at<T>(data, sequence.offset(strides, token, piece.head) + piece.first);
  }

  const DeltaRuleTensors& tensors_;
  const DeltaRuleTiling& tiling_;
  uint32_t units_;  // Of a head.
  State<T> state_;
  Outbox ys_;
  LocalTensor<float> rows_;  // y, and a row further on v.
  Batch<T> batch_;
  Recurrence<T> recurrence_;
  TQue<TPosition::VECIN, 1> vs_;
  BatchRange ready_{};  // What `batch_` holds of this sequence.
};

template <class T>
__aicore__ inline void run_delta_rule(const DeltaRuleTensors& tensors,
                                      const DeltaRuleTiling& tiling) {
  TPipe pipe;
  DeltaRule<T>(pipe, tensors, tiling).run();
}

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
