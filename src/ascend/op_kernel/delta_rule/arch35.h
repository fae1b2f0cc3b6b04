#pragma once

// The recurrence on 3510, on rows of V in one register or two. One pass over the state updates it,
// reads the output, and reads what the next token's key finds. Even and odd rows have sums of their
// own, since each step of a sum waits for the last. Lanes past the piece compute on padding.

#include "../arch35/registers.h"
#include "batch.h"
#include "state.h"

namespace fusedops::ascend::arch35 {

__simd_callee__ inline void broadcast(Floats& values, __ubuf__ float* from) {
  Reg::LoadAlign<float, Reg::LoadDist::DIST_BRC_B32>(values, from);
}

/// to = even + odd, by way of `even`
__simd_callee__ inline void store_sum(__ubuf__ float* to, Floats& even, Floats& odd, Mask& all) {
  Reg::Add(even, even, odd, all);
  Reg::StoreAlign(to, even, all);
}

template <bool has_two>
__simd_callee__ inline void project_row(Floats& first, Floats& second, __ubuf__ float* row,
                                        __ubuf__ float* k, Mask& all) {
  Floats key;
  Floats values;
  broadcast(key, k);
  Reg::LoadAlign(values, row);
  Reg::MulAddDst(first, values, key, all);
  if constexpr (has_two) {
    Reg::LoadAlign(values, row + float_lanes);
    Reg::MulAddDst(second, values, key, all);
  }
}

__simd_callee__ inline void clear(Floats& a, Floats& b, Floats& c, Floats& d) {
  Reg::Duplicate(a, 0.0F);
  Reg::Duplicate(b, 0.0F);
  Reg::Duplicate(c, 0.0F);
  Reg::Duplicate(d, 0.0F);
}

// NOLINTBEGIN(readability-isolate-declaration): registers are many, and all alike.

/// read = S^T k. K is `2 * pairs + rest`.
template <bool has_two>
__simd_vf__ inline void project_function(__ubuf__ float* read, __ubuf__ float* state,
                                         __ubuf__ float* k, uint32_t pitch, uint16_t pairs,
                                         uint16_t rest) {
  Floats even0, even1, odd0, odd1;
  Mask all = Reg::CreateMask<float>();
  clear(even0, even1, odd0, odd1);
  for (uint16_t pair = 0; pair < pairs; ++pair) {
    const uint32_t i = 2 * pair;
    project_row<has_two>(even0, even1, state + i * pitch, k + i, all);
    project_row<has_two>(odd0, odd1, state + (i + 1) * pitch, k + i + 1, all);
  }
  for (uint16_t once = 0; once < rest; ++once) {
    const uint32_t i = 2 * pairs;
    project_row<has_two>(even0, even1, state + i * pitch, k + i, all);
  }
  store_sum(read, even0, odd0, all);
  if constexpr (has_two) store_sum(read + float_lanes, even1, odd1, all);
}

/// d = beta * (v - decay * read)
__simd_callee__ inline void find_change(Floats& d, __ubuf__ float* v, __ubuf__ float* read,
                                        float decay, float beta, Mask& all) {
  Floats found;
  Reg::LoadAlign(d, v);
  Reg::LoadAlign(found, read);
  Reg::Muls(found, found, decay, all);
  Reg::Sub(d, d, found, all);
  Reg::Muls(d, d, beta, all);
}

/// Row i becomes `decay * row + k[i] * d`, and joins the sums for q and for the next key.
template <bool has_two, bool has_next>
__simd_callee__ inline void step_row(__ubuf__ float* to, __ubuf__ float* from, __ubuf__ float* q,
                                     __ubuf__ float* k, uint32_t key_pitch, float decay, Floats& d0,
                                     Floats& d1, Floats& y0, Floats& y1, Floats& read0,
                                     Floats& read1, Mask& all) {
  Floats key, query, next_key, row;
  broadcast(key, k);
  broadcast(query, q);
  if constexpr (has_next) broadcast(next_key, k + key_pitch);
  Reg::LoadAlign(row, from);
  Reg::Muls(row, row, decay, all);
  Reg::MulAddDst(row, key, d0, all);
  Reg::StoreAlign(to, row, all);
  Reg::MulAddDst(y0, row, query, all);
  if constexpr (has_next) Reg::MulAddDst(read0, row, next_key, all);
  if constexpr (has_two) {
    Reg::LoadAlign(row, from + float_lanes);
    Reg::Muls(row, row, decay, all);
    Reg::MulAddDst(row, key, d1, all);
    Reg::StoreAlign(to + float_lanes, row, all);
    Reg::MulAddDst(y1, row, query, all);
    if constexpr (has_next) Reg::MulAddDst(read1, row, next_key, all);
  }
}

/// One token. It writes nothing that it reads, and so needs no LocalMemBar.
template <bool has_two, bool has_next>
__simd_vf__ inline void step_function(__ubuf__ float* to, __ubuf__ float* y,
                                      __ubuf__ float* next_read, __ubuf__ float* from,
                                      __ubuf__ float* v, __ubuf__ float* read, __ubuf__ float* q,
                                      __ubuf__ float* k, uint32_t key_pitch, uint32_t pitch,
                                      uint16_t pairs, uint16_t rest, float decay, float beta) {
  Floats d0, d1, y0, y1, odd_y0, odd_y1, read0, read1, odd_read0, odd_read1;
  Mask all = Reg::CreateMask<float>();
  find_change(d0, v, read, decay, beta, all);
  if constexpr (has_two) find_change(d1, v + float_lanes, read + float_lanes, decay, beta, all);
  clear(y0, y1, odd_y0, odd_y1);
  clear(read0, read1, odd_read0, odd_read1);
  for (uint16_t pair = 0; pair < pairs; ++pair) {
    const uint32_t i = 2 * pair;
    step_row<has_two, has_next>(to + i * pitch, from + i * pitch, q + i, k + i, key_pitch, decay,
                                d0, d1, y0, y1, read0, read1, all);
    step_row<has_two, has_next>(to + (i + 1) * pitch, from + (i + 1) * pitch, q + i + 1, k + i + 1,
                                key_pitch, decay, d0, d1, odd_y0, odd_y1, odd_read0, odd_read1,
                                all);
  }
  for (uint16_t once = 0; once < rest; ++once) {
    const uint32_t i = 2 * pairs;
    step_row<has_two, has_next>(to + i * pitch, from + i * pitch, q + i, k + i, key_pitch, decay,
                                d0, d1, y0, y1, read0, read1, all);
  }
  store_sum(y, y0, odd_y0, all);
  if constexpr (has_next) store_sum(next_read, read0, odd_read0, all);
  if constexpr (has_two) store_sum(y + float_lanes, y1, odd_y1, all);
  if constexpr (has_two && has_next) store_sum(next_read + float_lanes, read1, odd_read1, all);
}

// NOLINTEND(readability-isolate-declaration)

template <class T>
class Recurrence {
 public:
  __aicore__ Recurrence(TPipe& pipe, const DeltaRuleTiling& tiling)
      : tiling_(tiling),
        pairs_(static_cast<uint16_t>(tiling.keys / 2)),
        rest_(static_cast<uint16_t>(tiling.keys % 2)),
        reads_(address_of(scratch<float>(pipe, tiling.work_bytes))) {}

  /// Each token's output takes the row before its v.
  __aicore__ void run(State<T>& state, const Steps& steps, const LocalTensor<float>& rows,
                      uint32_t values) const {
    values > float_lanes ? run<true>(state, steps, rows) : run<false>(state, steps, rows);
  }

 private:
  template <bool has_two>
  __aicore__ void run(State<T>& state, const Steps& steps, const LocalTensor<float>& rows) const {
    asc_vf_call<project_function<has_two>>(read_of(0), address_of(state.now()), address_of(steps.k),
                                           tiling_.state_pitch, pairs_, rest_);
    for (uint32_t token = 0; token + 1 < steps.tokens; ++token) {
      step<has_two, true>(state, steps, rows, token);
    }
    step<has_two, false>(state, steps, rows, steps.tokens - 1);
  }

  template <bool has_two, bool has_next>
  __aicore__ void step(State<T>& state, const Steps& steps, const LocalTensor<float>& rows,
                       uint32_t token) const {
    __ubuf__ float* const y = address_of(rows[token * tiling_.piece_values]);
    const uint32_t key = token * steps.key_pitch;
    asc_vf_call<step_function<has_two, has_next>>(
        address_of(state.next()), y, read_of(token + 1), address_of(state.now()),
        y + tiling_.piece_values, read_of(token), address_of(steps.q[key]),
        address_of(steps.k[key]), steps.key_pitch, tiling_.state_pitch, pairs_, rest_,
        steps.decays.GetValue(token * batch_heads), steps.betas.GetValue(token * batch_heads));
    state.advance();
  }

  /// The token's `S^T k`.
  [[nodiscard]] __aicore__ __ubuf__ float* read_of(uint32_t token) const {
    return reads_ + token % 2 * tiling_.piece_values;
  }

  const DeltaRuleTiling& tiling_;
  uint16_t pairs_;
  uint16_t rest_;
  __ubuf__ float* reads_;
};

}  // namespace fusedops::ascend::arch35
