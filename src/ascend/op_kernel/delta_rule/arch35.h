#pragma once

// The recurrence on 3510, on rows of V in one register or two. One pass over the state updates it,
// reads the output, and reads what the next token's key finds. Lanes past the piece compute on
// padding.

#include "../arch35/registers.h"
#include "batch.h"
#include "state.h"

namespace fusedops::ascend::arch35 {

__simd_callee__ inline void broadcast(Floats& values, __ubuf__ float* from) {
  Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(values, from);
}

/// read = S^T k
template <bool has_two>
__simd_vf__ inline void project_function(__ubuf__ float* read, __ubuf__ float* state,
                                         __ubuf__ float* k, uint32_t pitch, uint16_t keys) {
  Floats key;
  Floats row;
  Floats first;
  Floats second;
  Mask all = Reg::CreateMask<float>();
  Reg::Duplicate(first, 0.0F);
  if constexpr (has_two) Reg::Duplicate(second, 0.0F);
  for (uint16_t i = 0; i < keys; ++i) {
    broadcast(key, k + i);
    Reg::LoadAlign(row, state + i * pitch);
    Reg::MulAddDst(first, row, key, all);
    if constexpr (has_two) {
      Reg::LoadAlign(row, state + i * pitch + float_lanes);
      Reg::MulAddDst(second, row, key, all);
    }
  }
  Reg::StoreAlign(read, first, all);
  if constexpr (has_two) Reg::StoreAlign(read + float_lanes, second, all);
}

/// d = beta * (v - decay * read). The sums of the pass then start in the registers of those two.
__simd_callee__ inline void start_columns(Floats& d, Floats& output, Floats& read,
                                          __ubuf__ float* v, __ubuf__ float* last_read, float decay,
                                          float beta, Mask& all) {
  Reg::LoadAlign(output, v);
  Reg::LoadAlign(read, last_read);
  Reg::Muls(read, read, decay, all);
  Reg::Sub(d, output, read, all);
  Reg::Muls(d, d, beta, all);
  Reg::Duplicate(output, 0.0F);
  Reg::Duplicate(read, 0.0F);
}

template <bool has_next>
__simd_callee__ inline void update_row(__ubuf__ float* to, __ubuf__ float* from, Floats& d,
                                       Floats& output, Floats& read, Floats& key, Floats& query,
                                       Floats& next_key, float decay, Mask& all) {
  Floats row;
  Reg::LoadAlign(row, from);
  Reg::Muls(row, row, decay, all);
  Reg::MulAddDst(row, key, d, all);
  Reg::StoreAlign(to, row, all);
  Reg::MulAddDst(output, row, query, all);
  if constexpr (has_next) Reg::MulAddDst(read, row, next_key, all);
}

/// One token. `v` becomes its output, and `read` goes from this token's `S^T k` to the next one's.
/// Each of those two stores writes the register that was loaded from there, so needs no barrier.
template <bool has_two, bool has_next>
__simd_vf__ inline void step_function(__ubuf__ float* to, __ubuf__ float* from, __ubuf__ float* v,
                                      __ubuf__ float* read, __ubuf__ float* q, __ubuf__ float* k,
                                      uint32_t key_pitch, uint32_t pitch, uint16_t keys,
                                      float decay, float beta) {
  // NOLINTBEGIN(readability-isolate-declaration)
  Floats key, query, next_key, d0, d1, output0, output1, read0, read1;
  // NOLINTEND(readability-isolate-declaration)
  Mask all = Reg::CreateMask<float>();
  start_columns(d0, output0, read0, v, read, decay, beta, all);
  if constexpr (has_two) {
    start_columns(d1, output1, read1, v + float_lanes, read + float_lanes, decay, beta, all);
  }
  for (uint16_t i = 0; i < keys; ++i) {
    broadcast(key, k + i);
    broadcast(query, q + i);
    if constexpr (has_next) broadcast(next_key, k + key_pitch + i);
    const uint32_t at = i * pitch;
    update_row<has_next>(to + at, from + at, d0, output0, read0, key, query, next_key, decay, all);
    if constexpr (has_two) {
      update_row<has_next>(to + at + float_lanes, from + at + float_lanes, d1, output1, read1, key,
                           query, next_key, decay, all);
    }
  }
  Reg::StoreAlign(v, output0, all);
  if constexpr (has_next) Reg::StoreAlign(read, read0, all);
  if constexpr (has_two) Reg::StoreAlign(v + float_lanes, output1, all);
  if constexpr (has_two && has_next) Reg::StoreAlign(read + float_lanes, read1, all);
}

template <class T>
class Recurrence {
 public:
  __aicore__ Recurrence(TPipe& pipe, const DeltaRuleTiling& tiling)
      : tiling_(tiling), read_(address_of(scratch<float>(pipe, tiling.work_bytes))) {}

  /// Turns a row of v for each token into its output.
  __aicore__ void run(State<T>& state, const Steps& steps, const LocalTensor<float>& rows,
                      uint32_t values) const {
    values > float_lanes ? run<true>(state, steps, rows) : run<false>(state, steps, rows);
  }

 private:
  template <bool has_two>
  __aicore__ void run(State<T>& state, const Steps& steps, const LocalTensor<float>& rows) const {
    asc_vf_call<project_function<has_two>>(read_, address_of(state.now()), address_of(steps.k),
                                           tiling_.state_pitch,
                                           static_cast<uint16_t>(tiling_.keys));
    for (uint32_t token = 0; token + 1 < steps.tokens; ++token) {
      step<has_two, true>(state, steps, rows, token);
    }
    step<has_two, false>(state, steps, rows, steps.tokens - 1);
  }

  template <bool has_two, bool has_next>
  __aicore__ void step(State<T>& state, const Steps& steps, const LocalTensor<float>& rows,
                       uint32_t token) const {
    const uint32_t key = token * steps.key_pitch;
    asc_vf_call<step_function<has_two, has_next>>(
        address_of(state.next()), address_of(state.now()),
        address_of(rows[token * tiling_.value_pitch]), read_, address_of(steps.q[key]),
        address_of(steps.k[key]), steps.key_pitch, tiling_.state_pitch,
        static_cast<uint16_t>(tiling_.keys), steps.decays.GetValue(token * batch_heads),
        steps.betas.GetValue(token * batch_heads));
    state.advance();
  }

  const DeltaRuleTiling& tiling_;
  __ubuf__ float* read_;  // S^T k
};

}  // namespace fusedops::ascend::arch35
