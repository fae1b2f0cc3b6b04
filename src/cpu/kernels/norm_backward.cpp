// The gradients of LayerNormFwd for one group. With unit = (u - mean) * rstd, and dunit the
// gradient of that,
//
//   du = (dunit - average(dunit) - unit * average(dunit * unit)) * rstd
//
// where RMSNorm has no average(dunit).

#include "cpu/kernels/norm_backward.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/kernels/norm_backward.cpp"
#include <hwy/foreach_target.h>
// Per-target headers follow foreach_target.h.
#include "cpu/kernels/memory-inl.h"
#include "cpu/kernels/sigmoid-inl.h"

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {
namespace {

struct GateAndSlope {
  Block g, slope;
};

HWY_INLINE GateAndSlope gate_and_slope(Gate gate, const Block& z) {
  // Of sigmoid(z) and sigmoid(-z), only the smaller cannot be had as 1 minus the other.
  const Block below_zero = map([](Vec v) FUSEDOPS_INLINE { return hn::Neg(hn::Abs(v)); }, z);
  const Block small = gate_of<Precision::single>(Gate::sigmoid, below_zero);
  const Block large = splat(1.0F) - small;
  const auto by_sign = [](Vec v, Vec negative, Vec positive) FUSEDOPS_INLINE {
    return hn::IfThenElse(hn::Lt(v, hn::Zero(F32())), negative, positive);
  };
  const Block sigmoid = map(by_sign, z, small, large);
  if (gate == Gate::sigmoid) return {sigmoid, small * large};
  return {z * sigmoid, mul_add(z, small * large, sigmoid)};
}

template <class T>
void differentiate(const BackwardGroup& shared) {
  const BackwardGroup p = shared;  // A copy, which stores cannot alias.
  const auto* dy = static_cast<const T*>(p.dy);
  const auto* x = static_cast<const T*>(p.x);
  const auto* z = static_cast<const T*>(p.z);
  auto* dx = static_cast<T*>(p.dx);
  auto* dz = static_cast<T*>(p.dz);
  const Block rstd = splat(p.rstd);

  Block sum = splat(0.0F);
  Block along_unit = splat(0.0F);
  for_each_block(p.width, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    prefetch(x + i, prefetch_distance);
    prefetch(dy + i, prefetch_distance);
    Block u = load(x + i, extent);
    Block daffine = load(dy + i, extent);
    Block slope = daffine;
    if (p.gate_order != GateOrder::none) {
      prefetch(z + i, prefetch_distance);
      const GateAndSlope gate = gate_and_slope(p.gate, load(z + i, extent));
      slope = daffine * gate.slope;
      if (p.gate_order == GateOrder::first) {
        u = u * gate.g;
      } else {
        daffine = daffine * gate.g;
      }
    }
    const Block unit = zero_padding<T>((u - splat(p.mean)) * rstd, extent);
    const Block weight = load(p.weight + i);
    if (p.gate_order == GateOrder::last && dz != nullptr) {
      store(slope * mul_add(unit, weight, load(p.bias + i)), dz + i, extent);
    }
    store(mul_add(daffine, unit, load(p.dweight + i)), p.dweight + i);
    store(daffine + load(p.dbias + i), p.dbias + i);
    const Block dunit = daffine * weight;
    sum = sum + dunit;
    along_unit = mul_add(dunit, unit, along_unit);
    store(unit, p.unit + i);
    store(dunit, p.dunit + i);
  });

  const auto width = static_cast<float>(p.width);
  const Block shift = splat(p.centred ? sum_of(sum) / width : 0.0F);
  const Block minus_along = splat(-sum_of(along_unit) / width);
  for_each_block(p.width, [&](std::int64_t i, auto extent) FUSEDOPS_INLINE {
    Block du = mul_add(load(p.unit + i), minus_along, load(p.dunit + i) - shift) * rstd;
    if (p.gate_order == GateOrder::first) {
      const GateAndSlope gate = gate_and_slope(p.gate, load(z + i, extent));
      if (dz != nullptr) store(du * load(x + i, extent) * gate.slope, dz + i, extent);
      du = du * gate.g;
    }
    if (dx != nullptr) store(du, dx + i, extent);
  });
}

template <class T>
void drain(float* prepared, std::int64_t count, double* total) {
  const F32 d;
  std::array<float, block_size> position;
  store(in_order_of<T>(
            {hn::Iota(d, 0), hn::Iota(d, lanes), hn::Iota(d, 2 * lanes), hn::Iota(d, 3 * lanes)}),
        position.data());
  for (std::int64_t begin = 0; begin < count; begin += block_size) {
    for (std::int64_t i = 0; i < block_size; ++i) {
      const std::int64_t column = begin + static_cast<std::int64_t>(position[i]);
      if (column < count) total[column] += prepared[begin + i];
    }
    std::fill_n(prepared + begin, block_size, 0.0F);
  }
}

BackwardKernels select_backward(DType dtype) {
  return with_type(dtype,
                   []<class T>(T /*type*/) { return BackwardKernels{differentiate<T>, drain<T>}; });
}

}  // namespace
}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fusedops::cpu {

HWY_EXPORT(select_backward);

BackwardKernels backward_kernels(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(select_backward)(dtype);
}

}  // namespace fusedops::cpu
#endif
