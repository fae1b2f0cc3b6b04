#pragma once

// Small steps of the Reg API. Every value is a register of 64 floats.

#include "../common/prelude.h"

namespace fusedops::ascend::arch35 {

using Floats = Reg::RegTensor<float>;
using Mask = Reg::MaskReg;

constexpr Reg::CastTrait widening{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                  Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
constexpr Reg::CastTrait narrowing{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                   Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

template <class T>
__aicore__ inline __ubuf__ T* address_of(const LocalTensor<T>& tensor) {
  return reinterpret_cast<__ubuf__ T*>(tensor.GetPhyAddr());
}

__aicore__ inline uint16_t registers_for(uint32_t count) {
  return static_cast<uint16_t>(ceil_div(count, float_lanes));
}

/// Loads have no mask, so this reads on past a tail. Of 16-bit types, those lanes become zero.
template <class T>
__simd_callee__ inline void load(Floats& values, __ubuf__ T* from, Mask& mask) {
  if constexpr (is_float<T>) {
    Reg::LoadAlign(values, from);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::LoadAlign<T, Reg::LoadDist::DIST_UNPACK_B16>(narrow, from);
    Reg::Cast<float, T, widening>(values, narrow, mask);
  }
}

/// Rounds once.
template <class T>
__simd_callee__ inline void store(__ubuf__ T* to, Floats& values, Mask& mask) {
  if constexpr (is_float<T>) {
    Reg::StoreAlign(to, values, mask);
  } else {
    Reg::RegTensor<T> narrow;
    Reg::Cast<T, float, narrowing>(narrow, values, mask);
    Reg::StoreAlign<T, Reg::StoreDist::DIST_PACK_B32>(to, narrow, mask);
  }
}

/// values = x / (1 + exp(values))
__simd_callee__ inline void over_one_plus_exp(Floats& values, Floats& x, Mask& mask) {
  Reg::Exp(values, values, mask);
  Reg::Adds(values, values, 1.0F, mask);
  Reg::Div(values, x, values, mask);
}

/// out = x / (1 + exp(-x)) for silu, and 1 / (1 + exp(-x)) for sigmoid
template <GateKind kind>
__simd_callee__ inline void gate(Floats& out, Floats& x, Mask& mask) {
  Floats divisor;
  Reg::Neg(divisor, x, mask);
  Reg::Exp(divisor, divisor, mask);
  Reg::Adds(divisor, divisor, 1.0F, mask);
  if constexpr (kind == GateKind::silu) {
    Reg::Div(out, x, divisor, mask);
  } else {
    Reg::Duplicate(out, 1.0F);
    Reg::Div(out, out, divisor, mask);
  }
}

}  // namespace fusedops::ascend::arch35
