// Arithmetic, bit operations and casts on tensors, each in count form and in mask-and-repeat form.
#pragma once

#include "ascsim/ascendc/repeat.h"
#if __NPU_ARCH__ == 3510
#include "ascsim/ascendc/accuracy.h"
#endif

ASCSIM_BEGIN_API

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define ASCSIM_UNWRAP(...) __VA_ARGS__

// Both forms of a call. `more` adds template parameters, and `arguments` are those after dst.
#define ASCSIM_FORMS(Name, more, Params, arithmetic, a, b, ...)                           \
  template <typename T ASCSIM_UNWRAP more>                                                \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, sim::Count count, ASCSIM_SITE) {      \
    sim::apply(sim::Form::count(ASCSIM_CALL, count), arithmetic, dst, a, b);              \
  }                                                                                       \
  template <typename T, bool isSetMask = true ASCSIM_UNWRAP more>                         \
  void Name(const LocalTensor<T>& dst, __VA_ARGS__, sim::Mask mask, sim::U8 repeatTime,   \
            const Params& repeatParams, ASCSIM_SITE) {                                    \
    sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams), \
               arithmetic, dst, a, b);                                                    \
  }

#define ASCSIM_UNARY_WITH(Name, op, types, more, accuracy)                                     \
  ASCSIM_FORMS(Name, more, UnaryRepeatParams, (sim::on<T, sim::types>(sim::Op::op, accuracy)), \
               src, nullptr, const LocalTensor<T>& src)
#define ASCSIM_BINARY_WITH(Name, op, types, more, accuracy)                                     \
  ASCSIM_FORMS(Name, more, BinaryRepeatParams, (sim::on<T, sim::types>(sim::Op::op, accuracy)), \
               src0, src1, const LocalTensor<T>& src0, const LocalTensor<T>& src1)
#define ASCSIM_UNARY(Name, op, types) ASCSIM_UNARY_WITH(Name, op, types, (), {})
#define ASCSIM_BINARY(Name, op, types) ASCSIM_BINARY_WITH(Name, op, types, (), {})

// A call whose algorithm 3510 lets the kernel choose.
#if __NPU_ARCH__ == 3510
#define ASCSIM_CONFIGURED(KIND, Name, op, types, DEFAULT)                \
  KIND##_WITH(Name, op, types, (, const Name##Config& config = DEFAULT), \
              (sim::accuracy_of<T, config.algo>()))
#else
#define ASCSIM_CONFIGURED(KIND, Name, op, types, DEFAULT) KIND(Name, op, types)
#endif

// 3510 converts a scalar of another type; 2201 refuses it.
#if __NPU_ARCH__ == 3510
#define ASCSIM_SCALAR sim::Given<T>
#else
#define ASCSIM_SCALAR T
#endif

#define ASCSIM_WITH_SCALAR(Name, op, types, Scalar)                                          \
  template <typename T, bool isSetMask = true>                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Scalar& scalarValue, \
            sim::Count count, ASCSIM_SITE) {                                                 \
    sim::apply(sim::Form::count<isSetMask>(ASCSIM_CALL, count),                              \
               sim::on<T, sim::types>(sim::Op::op), dst, src, scalarValue);                  \
  }                                                                                          \
  template <typename T, bool isSetMask = true>                                               \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Scalar& scalarValue, \
            sim::Mask mask, sim::U8 repeatTime, const UnaryRepeatParams& repeatParams,       \
            ASCSIM_SITE) {                                                                   \
    sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams),    \
               sim::on<T, sim::types>(sim::Op::op), dst, src, scalarValue);                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

ASCSIM_BINARY(Add, add, arithmetic_types)
ASCSIM_BINARY(Sub, sub, arithmetic_types)
ASCSIM_BINARY(Mul, mul, arithmetic_types)
ASCSIM_BINARY(Max, max, arithmetic_types)
ASCSIM_BINARY(Min, min, arithmetic_types)
ASCSIM_BINARY(And, bit_and, bit_types)
ASCSIM_BINARY(Or, bit_or, bit_types)
ASCSIM_BINARY(FusedMulAdd, mul_dst_add, fused_types)
ASCSIM_CONFIGURED(ASCSIM_BINARY, Div, div, div_types, DEFAULT_DIV_CONFIG)

ASCSIM_UNARY(Abs, abs, abs_types)
ASCSIM_UNARY(Relu, relu, relu_types)
ASCSIM_UNARY(Not, bit_not, not_types)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Exp, exp, floats, DEFAULT_EXP_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Ln, ln, floats, DEFAULT_LN_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Sqrt, sqrt, floats, DEFAULT_SQRT_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Rsqrt, rsqrt, floats, DEFAULT_RSQRT_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Reciprocal, reciprocal, floats, DEFAULT_RECIPROCAL_CONFIG)

ASCSIM_WITH_SCALAR(Adds, add, scalar_types, ASCSIM_SCALAR)
ASCSIM_WITH_SCALAR(Muls, mul, scalar_types, ASCSIM_SCALAR)
ASCSIM_WITH_SCALAR(Maxs, max, scalar_types, ASCSIM_SCALAR)
ASCSIM_WITH_SCALAR(Mins, min, scalar_types, ASCSIM_SCALAR)
ASCSIM_WITH_SCALAR(LeakyRelu, leaky_relu, floats, T)
ASCSIM_WITH_SCALAR(ShiftLeft, shift_left, ints, T)
ASCSIM_WITH_SCALAR(ShiftRight, shift_right, ints, T)

template <typename T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue,
                sim::Mask mask, sim::U8 repeatTime, const UnaryRepeatParams& repeatParams,
                bool roundEn, ASCSIM_SITE) {
  const bool rounds = roundEn && std::is_signed_v<T> && __NPU_ARCH__ == 2201;
  sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams),
             sim::on<T, sim::ints>(rounds ? sim::Op::shift_right_rounded : sim::Op::shift_right),
             dst, src, scalarValue);
}

#if __NPU_ARCH__ == 3510
ASCSIM_WITH_SCALAR(Subs, sub, scalar_types, ASCSIM_SCALAR)
ASCSIM_WITH_SCALAR(Divs, div, floats, ASCSIM_SCALAR)

template <typename T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::on<T, sim::abs_types>(sim::Op::neg), dst,
             src, nullptr);
}
#endif

#undef ASCSIM_WITH_SCALAR
#undef ASCSIM_SCALAR
#undef ASCSIM_CONFIGURED
#undef ASCSIM_BINARY
#undef ASCSIM_UNARY
#undef ASCSIM_BINARY_WITH
#undef ASCSIM_UNARY_WITH
#undef ASCSIM_FORMS
#undef ASCSIM_UNWRAP

namespace sim {

// dst += a * b, where half sources may add to a float dst.
template <typename T, typename U, unsigned Types>
constexpr Arithmetic accumulation() {
  static_assert(std::is_same_v<T, U> || (std::is_same_v<T, float> && std::is_same_v<U, half>),
                "the sources have dst's type, or are half for a float dst");
  return {Op::mul_add_dst, require<T, Types>(), type_of<U>};
}

template <typename T, typename U>
Arithmetic cast(const Call& call, RoundMode mode) {
  constexpr unsigned modes = cast_modes<T, U>();
  static_assert(modes != 0, "this architecture has no such cast, or ascsim lacks it");
  Arithmetic arithmetic{Op::cast, type_of<T>, type_of<U>,
                        check_round(call, static_cast<Round>(mode), modes)};
  if (has_sat_mode<T, U>()) arithmetic.saturates = true;
  return arithmetic;
}

}  // namespace sim

template <typename T, typename U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
               sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::accumulation<T, U, sim::floats>(), dst,
             src0, src1);
}

template <typename T, typename U, bool isSetMask = true>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
               sim::Mask mask, sim::U8 repeatTime, const BinaryRepeatParams& repeatParams,
               ASCSIM_SITE) {
  sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams),
             sim::accumulation<T, U, sim::floats>(), dst, src0, src1);
}

template <typename T, typename U>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalarValue,
          sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::accumulation<T, U, sim::fused_types>(), dst,
             src, scalarValue);
}

template <typename T, typename U, bool isSetMask = true>
void Axpy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const U& scalarValue,
          sim::Mask mask, sim::U8 repeatTime, const UnaryRepeatParams& repeatParams, ASCSIM_SITE) {
  sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams),
             sim::accumulation<T, U, sim::fused_types>(), dst, src, scalarValue);
}

template <typename T, typename U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
          sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::cast<T, U>(ASCSIM_CALL, roundMode), dst,
             src, nullptr);
}

template <typename T, typename U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
          sim::Mask mask, sim::U8 repeatTime, const UnaryRepeatParams& repeatParams, ASCSIM_SITE) {
  sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams),
             sim::cast<T, U>(ASCSIM_CALL, roundMode), dst, src, nullptr);
}

ASCSIM_END_API
