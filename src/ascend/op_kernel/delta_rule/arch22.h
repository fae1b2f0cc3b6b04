#pragma once

// The recurrence on 2201, on rows of K. Each of its three products takes two cycles for 64 elements
// of the state, and the decay rides on the update's sum.

#include "../arch22/vector.h"
#include "batch.h"
#include "state.h"

namespace fusedops::ascend::arch22 {

template <class T>
class Recurrence {
 public:
  __aicore__ Recurrence(TPipe& pipe, const DeltaRuleTiling& tiling)
      : tiling_(tiling),
        blocks_(scratch<float>(pipe, tiling.work_bytes)),
        read_(blocks_[2 * tiling.piece_values * block_floats]) {}

  /// Each token's output takes the row before its v.
  __aicore__ void run(State<T>& state, const Steps& steps, const Floats& rows,
                      uint32_t values) const {
    for (uint32_t token = 0; token < steps.tokens; ++token) {
      const Floats y = rows[token * tiling_.piece_values];
      const Floats d = y[tiling_.piece_values];  // v, and then beta * (v - decay * read)
      const Floats k = steps.k[token * steps.key_pitch];
      project(read_, state, k, values);
      const float decay = steps.decays.GetValue(token * batch_heads);
      const float beta = steps.betas.GetValue(token * batch_heads);
      multiply(d, d, beta, values);
      Axpy(d, read_, -beta * decay, values);
      fence();
      outer_product(state.next(), d, k, values);
      Axpy(state.next(), state.now(), decay, values * tiling_.state_pitch);
      fence();
      state.advance();
      project(y, state, steps.q[token * steps.key_pitch], values);
    }
  }

 private:
  __aicore__ void project(const Floats& out, const State<T>& state, const Floats& key,
                          uint32_t values) const {
    const uint32_t pitch = tiling_.state_pitch;
    dot_rows(out, {state.now(), pitch}, {key, 0}, values, tiling_.keys,
             {state.next()[block_floats], pitch}, blocks_);
  }

  /// Each value is spread over an even block and an odd one, to keep off the banks of either half
  /// of the key.
  __aicore__ void outer_product(const Floats& out, const Floats& column, const Floats& key,
                                uint32_t values) const {
    Brcb(blocks_, column, repeats_of_eight(values), {2, 16});
    Brcb(blocks_[block_floats], column, repeats_of_eight(values), {2, 16});
    fence();
    const BinaryRepeatParams strides(2, 0, 2, blocks_in(tiling_.state_pitch), 2, 0);
    for (Comb comb(tiling_.keys); comb.exists(); comb.next()) {
      Mul(out[comb.start()], blocks_[comb.is_odd() ? block_floats : 0], key[comb.start()],
          comb.mask(), static_cast<uint8_t>(values), strides);
    }
    fence();
  }

  const DeltaRuleTiling& tiling_;
  Floats blocks_;
  Floats read_;  // S^T k
};

}  // namespace fusedops::ascend::arch22
