// Block, the unit in which kernels compute, and its arithmetic. Compiled once for each target.

#if defined(FUSEDOPS_CPU_BLOCK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FUSEDOPS_CPU_BLOCK_INL_H
#undef FUSEDOPS_CPU_BLOCK_INL_H
#else
#define FUSEDOPS_CPU_BLOCK_INL_H
#endif

#include <hwy/highway.h>

#include <cstdint>

/// Goes after a lambda's parameters: lambdas do not inherit the target of their surroundings.
#define FUSEDOPS_INLINE HWY_ATTR __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace fusedops::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using F32 = hn::ScalableTag<float>;
using U32 = hn::RebindToUnsigned<F32>;
using Vec = hn::Vec<F32>;

constexpr std::int64_t lanes = HWY_LANES(float);

/// Four float32 vectors that go through each step of a formula side by side. A sigmoid is a chain
/// of about 50 cycles, and it takes four independent chains to keep the vector pipes busy.
struct Block {
  Vec v0, v1, v2, v3;
};

constexpr std::int64_t block_size = 4 * lanes;

template <class Function, class... Blocks>
HWY_INLINE Block map(Function function, const Blocks&... blocks) {
  return {function(blocks.v0...), function(blocks.v1...), function(blocks.v2...),
          function(blocks.v3...)};
}

HWY_INLINE Block splat(float value) {
  const Vec v = hn::Set(F32(), value);
  return {v, v, v, v};
}

HWY_INLINE Block operator+(const Block& a, const Block& b) {
  return map([](Vec x, Vec y) FUSEDOPS_INLINE { return hn::Add(x, y); }, a, b);
}

HWY_INLINE Block operator-(const Block& a, const Block& b) {
  return map([](Vec x, Vec y) FUSEDOPS_INLINE { return hn::Sub(x, y); }, a, b);
}

HWY_INLINE Block operator*(const Block& a, const Block& b) {
  return map([](Vec x, Vec y) FUSEDOPS_INLINE { return hn::Mul(x, y); }, a, b);
}

HWY_INLINE Block operator/(const Block& a, const Block& b) {
  return map([](Vec x, Vec y) FUSEDOPS_INLINE { return hn::Div(x, y); }, a, b);
}

/// `a * b + c`. Nothing else is fused (-ffp-contract=off), so every copy of a formula that the
/// compiler makes gives the same bits.
HWY_INLINE Block mul_add(const Block& a, const Block& b, const Block& c) {
  return map([](Vec x, Vec y, Vec z) FUSEDOPS_INLINE { return hn::MulAdd(x, y, z); }, a, b, c);
}

/// `a * b - c`
HWY_INLINE Block mul_sub(const Block& a, const Block& b, const Block& c) {
  return map([](Vec x, Vec y, Vec z) FUSEDOPS_INLINE { return hn::MulSub(x, y, z); }, a, b, c);
}

/// `c0 + c1 x + c2 x^2 + ...`, by Horner's rule.
template <class... Floats>
HWY_INLINE Block polynomial(const Block& x, float c0, Floats... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(c0);
  } else {
    return mul_add(x, polynomial(x, rest...), splat(c0));
  }
}

// Both keep a NaN in `x`: x86's minimum and maximum give their second operand if either is one.

HWY_INLINE Block at_most(const Block& x, float most) {
  const auto one = [bound = hn::Set(F32(), most)](Vec v) FUSEDOPS_INLINE {
    return HWY_ARCH_X86 ? hn::Min(bound, v) : hn::IfThenElse(hn::Gt(v, bound), bound, v);
  };
  return map(one, x);
}

HWY_INLINE Block at_least(const Block& x, float least) {
  const auto one = [bound = hn::Set(F32(), least)](Vec v) FUSEDOPS_INLINE {
    return HWY_ARCH_X86 ? hn::Max(bound, v) : hn::IfThenElse(hn::Lt(v, bound), bound, v);
  };
  return map(one, x);
}

/// `test == 0 ? +0 : value`
HWY_INLINE Block zero_where_zero(const Block& test, const Block& value) {
  const auto select = [](Vec t, Vec v) FUSEDOPS_INLINE {
    return hn::IfThenZeroElse(hn::Eq(t, hn::Zero(F32())), v);
  };
  return map(select, test, value);
}

/// Adds as a balanced tree.
HWY_INLINE float sum_of(const Block& block) {
  const Vec sum = hn::Add(hn::Add(block.v0, block.v1), hn::Add(block.v2, block.v3));
  return hn::GetLane(hn::SumOfLanes(F32(), sum));
}

}  // namespace fusedops::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
