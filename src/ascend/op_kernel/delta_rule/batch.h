#pragma once

// What the recurrence needs of a token besides v: its q and k as unit vectors, its decay and its
// beta. A vector call costs more to start than to run on one token's, so they come in batches.

#include "../common/signal.h"
#include "../sequences/copies.h"
#include "dots.h"
#include "tensors.h"

namespace fusedops::ascend::FUSEDOPS_ARCH {

/// Some tokens of some value heads.
struct BatchRange {
  int64_t token;
  uint32_t tokens;
  int64_t head;
  uint32_t heads;
};

/// One head's part of a batch.
struct Steps {
  LocalTensor<float> q;
  LocalTensor<float> k;
  uint32_t key_pitch;         ///< From token to token.
  LocalTensor<float> decays;  ///< `batch_heads` apart, as are the next.
  LocalTensor<float> betas;
  uint32_t tokens;
};

template <class T>
class Batch {
 public:
  __aicore__ Batch(TPipe& pipe, const DeltaRuleTensors& tensors, const DeltaRuleTiling& tiling)
      : tensors_(tensors),
        tiling_(tiling),
        // On the odd blocks, where the state is on the even ones.
        keys_(scratch<float>(pipe, tiling.key_bytes)[block_floats]),
        gates_(scratch<float>(pipe, tiling.gate_bytes)),
        signal_(pipe) {
    pipe.InitBuffer(queue_, 1, tiling.staged_bytes);
  }

  __aicore__ void release() const { signal_.release(); }

  /// Starts the copies.
  __aicore__ void request(const Sequence& sequence, const BatchRange& range) {
    range_ = range;
    key_head_ = range.head / tiling_.heads_of_key;
    key_heads_ = static_cast<uint32_t>((range.head + range.heads - 1) / tiling_.heads_of_key -
                                       key_head_ + 1);
    staged_ = queue_.AllocTensor<T>();
    read_keys(staged_, tensors_.q, tiling_.q, sequence);
    read_keys(staged_[key_elements()], tensors_.k, tiling_.k, sequence);
    const DeltaRuleFloats& is_float = tiling_.is_float;
    read_gate(decay, tensors_.g, sequence.offset(tiling_.g, range.token) + range.head,
              tiling_.g.token, is_float.g);
    read_gate(beta, tensors_.beta, sequence.offset(tiling_.beta, range.token) + range.head,
              tiling_.beta.token, is_float.beta);
    if (tiling_.has_gates) {
      read_gate(a_log, tensors_.a_log, range.head, 0, is_float.a_log);
      read_gate(dt_bias, tensors_.dt_bias, range.head, 0, is_float.dt_bias);
    }
    queue_.EnQue(staged_);
  }

  /// `spare` holds `spare_floats`.
  __aicore__ void prepare(const LocalTensor<float>& spare) {
    staged_ = queue_.DeQue<T>();
    widen(keys_, staged_, 2 * key_elements());
    widen_gate(decay, tiling_.is_float.g);
    widen_gate(beta, tiling_.is_float.beta);
    if (tiling_.has_gates) {
      widen_gate(a_log, tiling_.is_float.a_log);
      widen_gate(dt_bias, tiling_.is_float.dt_bias);
    }
    fence();
    queue_.FreeTensor(staged_);

    if (tiling_.has_gates) apply_gates(spare);
    Exp(gate(decay), gate(decay), gate_elements());
    fence();
    if (tiling_.l2norm) {
      normalise(spare);
    } else {
      signal_.set();
      signal_.wait();
    }
    multiply(keys_, keys_, tiling_.scale, key_elements());
  }

  /// The scalar pipe may read its decays and betas.
  [[nodiscard]] __aicore__ Steps steps_of(int64_t head) const {
    const auto q =
        static_cast<uint32_t>(head / tiling_.heads_of_key - key_head_) * tiling_.key_pitch;
    const auto lane = static_cast<uint32_t>(head - range_.head);
    return {keys_[q],          keys_[key_elements() + q], key_heads_ * tiling_.key_pitch,
            gate(decay)[lane], gate(beta)[lane],          range_.tokens};
  }

 private:
  enum Gate : uint8_t { a_log, dt_bias, decay, beta };

  /// Of q, and as many of k.
  [[nodiscard]] __aicore__ uint32_t key_elements() const {
    return range_.tokens * key_heads_ * tiling_.key_pitch;
  }
  [[nodiscard]] __aicore__ uint32_t gate_elements() const { return range_.tokens * batch_heads; }

  [[nodiscard]] __aicore__ uint32_t rows_of(Gate which) const {
    return which < decay ? 1 : range_.tokens;
  }
  [[nodiscard]] __aicore__ uint32_t start_of(Gate which) const {
    return (which == beta ? decay + range_.tokens : uint32_t{which}) * batch_heads;
  }
  [[nodiscard]] __aicore__ LocalTensor<float> gate(Gate which) const {
    return gates_[start_of(which)];
  }

  /// Each has room for floats, after q and k.
  template <class E>
  [[nodiscard]] __aicore__ LocalTensor<E> staged_gate(Gate which) const {
    return staged_[2 * key_elements() + start_of(which) * sizeof(float) / sizeof(T)]
        .template ReinterpretCast<E>();
  }

  __aicore__ void read_keys(const LocalTensor<T>& to, GM_ADDR data, const TokenStrides& strides,
                            const Sequence& sequence) const {
    const GlobalTensor<T> from =
        global_at<T>(data, sequence.offset(strides, range_.token, key_head_));
    const uint32_t pitch = tiling_.key_pitch;
    if (key_heads_ == 1) {
      return read_rows(to, from, {range_.tokens, tiling_.keys, strides.token, pitch});
    }
    for (uint32_t token = 0; token < range_.tokens; ++token) {
      read_rows(to[token * key_heads_ * pitch], from[token * strides.token],
                {key_heads_, tiling_.keys, strides.head, pitch});
    }
  }

  __aicore__ void read_gate(Gate which, GM_ADDR data, int64_t offset, int64_t stride,
                            bool is_float32) const {
    if (is_float32) {
      read_rows(staged_gate<float>(which), global_at<float>(data, offset),
                {rows_of(which), range_.heads, stride, batch_heads});
    } else {
      read_rows(staged_gate<T>(which), global_at<T>(data, offset),
                {rows_of(which), range_.heads, stride, batch_heads});
    }
  }

  __aicore__ void widen_gate(Gate which, bool is_float32) const {
    const uint32_t count = rows_of(which) * batch_heads;
    is_float32 ? widen(gate(which), staged_gate<float>(which), count)
               : widen(gate(which), staged_gate<T>(which), count);
  }

  /// g = -exp(A_log) * softplus(g + dt_bias), and beta = sigmoid(beta). Steps that do not depend on
  /// one another share a fence.
  __aicore__ void apply_gates(const LocalTensor<float>& spare) const {
    const uint32_t count = gate_elements();
    const auto tokens = static_cast<uint8_t>(range_.tokens);
    constexpr uint8_t row = batch_heads / block_floats;
    const BinaryRepeatParams by_head(1, 1, 1, row, row, 0);
    const LocalTensor<float> g = gate(decay);
    const LocalTensor<float> small = spare;  // exp(-|g|), and then exp(-beta)
    const LocalTensor<float> plus_one = spare[2 * count];

    Add(g, g, gate(dt_bias), batch_heads, tokens, by_head);
    Exp(gate(a_log), gate(a_log), batch_heads);
    Muls(small[count], gate(beta), -1.0F, count);
    fence();
    Abs(small, g, count);
    Duplicate(gate(beta), 1.0F, count);
    fence();
    Maxs(g, g, 0.0F, count);
    multiply(small, small, -1.0F, count);
    Exp(small, small, 2 * count);
    fence();
    Adds(plus_one, small, 1.0F, 2 * count);
    fence();
    Div(gate(beta), gate(beta), plus_one[count], count);
    // log(1 + small), with what the sum has lost of it. A large exp(A_log) would magnify that.
    Adds(small[count], plus_one, -1.0F, count);
    fence();
    Ln(plus_one, plus_one, count);
    Sub(small, small, small[count], count);
    fence();
    Add(small, small, plus_one, count);
    fence();
    Add(g, g, small, count);
    multiply(gate(a_log), gate(a_log), -1.0F, batch_heads);
    Mul(g, g, gate(a_log), batch_heads, tokens, by_head);
    fence();
  }

  __aicore__ void normalise(const LocalTensor<float>& spare) const {
    const uint32_t rows = 2 * range_.tokens * key_heads_;
    const uint32_t pitch = tiling_.key_pitch;
    const LocalTensor<float> squares = spare;
    const LocalTensor<float> largest = spare[float_lanes];
    const LocalTensor<float> blocks = largest[block_floats];
    const Operand keys{keys_, pitch};
    const Operand products{blocks[round_up(rows, block_floats) * block_floats], product_pitch};
    for (int shrunk = 0;; ++shrunk) {
      dot_rows(squares, keys, keys, rows, tiling_.keys, products, blocks);
      WholeReduceMax(largest, squares, static_cast<int32_t>(rows), 1, 1, 1, 8,
                     ReduceOrder::ORDER_ONLY_VALUE);
      signal_.set();
      signal_.wait();
      if (largest.GetValue(0) < too_many_squares || shrunk == 2) break;
      for (uint32_t row = 0; row < rows; ++row) {
        if (squares.GetValue(row) < too_many_squares) continue;
        multiply(keys_[row * pitch], keys_[row * pitch], shrink, tiling_.keys);
      }
    }
    fence();
    Adds(squares, squares, l2norm_eps, rows);
    fence();
    Sqrt(squares, squares, rows);
    fence();
    Brcb(blocks, squares, repeats_of_eight(rows), {1, 8});
    fence();
    const Strips<float>::View each{keys_, pitch, 1};
    const Strips<float>::View length{blocks, block_floats, 0};
    for (Strips<float> s(rows, tiling_.keys, pitch); s.next();) {
      Div(s.start(each), s.start(each), s.start(length), s.mask(), s.repeats(),
          BinaryRepeatParams(1, 1, 0, s.stride(each), s.stride(each), s.stride(length)));
    }
    fence();
  }

  static constexpr float l2norm_eps = 1e-6F;
  static constexpr float too_many_squares = 0x1p127F;
  /// It leaves a row so long that eps does not count. After two, 256 squares of any floats have
  /// room.
  static constexpr float shrink = 0x1p-40F;

  const DeltaRuleTensors& tensors_;
  const DeltaRuleTiling& tiling_;
  LocalTensor<float> keys_;  // q by token and key head, and then k.
  LocalTensor<float> gates_;
  VectorSignal signal_;
  TQue<TPosition::VECIN, 1> queue_;
  LocalTensor<T> staged_;
  BatchRange range_{};
  int64_t key_head_ = 0;
  uint32_t key_heads_ = 0;
};

}  // namespace fusedops::ascend::FUSEDOPS_ARCH
