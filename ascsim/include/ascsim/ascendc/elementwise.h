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
    sim::require_repeat_form<T>();                                                        \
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

#define ASCSIM_WITH_SCALAR(Name, op, types)                                               \
  template <typename T, bool isSetMask = true>                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue,   \
            sim::Count count, ASCSIM_SITE) {                                              \
    sim::apply(sim::Form::count<isSetMask>(ASCSIM_CALL, count),                           \
               sim::on<T, sim::types>(sim::Op::op), dst, src, scalarValue);               \
  }                                                                                       \
  template <typename T, bool isSetMask = true>                                            \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, const T& scalarValue,   \
            sim::Mask mask, sim::U8 repeatTime, const UnaryRepeatParams& repeatParams,    \
            ASCSIM_SITE) {                                                                \
    sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams), \
               sim::on<T, sim::types>(sim::Op::op), dst, src, scalarValue);               \
  }

// 3510 takes the scalar on either side, converts it, and takes a tensor in its place.
#if __NPU_ARCH__ == 3510
#define ASCSIM_FLEXIBLE_TEMPLATE                                                        \
  template <typename T = BinaryDefaultType, bool isSetMask = true,                      \
            const BinaryConfig& config = DEFAULT_BINARY_CONFIG, typename U, typename S, \
            typename V>
#define ASCSIM_FLEXIBLE_APPLY(form, op, types)                      \
  sim::apply(form, sim::on<U, sim::types>(sim::Op::op), dst,        \
             sim::left_of<U, config.scalarTensorIndex>(src0, src1), \
             sim::right_of<U, config.scalarTensorIndex>(src0, src1))
#define ASCSIM_FLEXIBLE(Name, op, types)                                                       \
  ASCSIM_FLEXIBLE_TEMPLATE                                                                     \
  void Name(const LocalTensor<U>& dst, const S& src0, const V& src1, sim::Count count,         \
            ASCSIM_SITE) {                                                                     \
    ASCSIM_FLEXIBLE_APPLY(sim::Form::count(ASCSIM_CALL, count), op, types);                    \
  }                                                                                            \
  ASCSIM_FLEXIBLE_TEMPLATE                                                                     \
  void Name(const LocalTensor<U>& dst, const S& src0, const V& src1, sim::Mask mask,           \
            sim::U8 repeatTime, const UnaryRepeatParams& repeatParams, ASCSIM_SITE) {          \
    ASCSIM_FLEXIBLE_APPLY(                                                                     \
        sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams), op, types); \
  }
#else
#define ASCSIM_FLEXIBLE ASCSIM_WITH_SCALAR
#endif

// A binary call, and then Relu.
#define ASCSIM_WITH_RELU(Name, op, types)                                                         \
  ASCSIM_FORMS(Name, (), BinaryRepeatParams, sim::with_relu(sim::on<T, sim::types>(sim::Op::op)), \
               src0, src1, const LocalTensor<T>& src0, const LocalTensor<T>& src1)

// A binary call whose result has a narrower type.
#define ASCSIM_NARROWING(Name, op, relu)                                                           \
  template <typename T, typename U>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
            sim::Count count, ASCSIM_SITE) {                                                       \
    sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::narrowing<T, U>(sim::Op::op, relu), dst, \
               src0, src1);                                                                        \
  }                                                                                                \
  template <typename T, typename U, bool isSetMask = true>                                         \
  void Name(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,     \
            sim::Mask mask, sim::U8 repeatTime, const BinaryRepeatParams& repeatParams,            \
            ASCSIM_SITE) {                                                                         \
    sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, repeatParams),          \
               sim::narrowing<T, U>(sim::Op::op, relu), dst, src0, src1);                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace sim {

constexpr Arithmetic with_relu(Arithmetic arithmetic) {
  arithmetic.then_relu = true;
  return arithmetic;
}

template <typename T, typename U>
constexpr Arithmetic narrowing(Op op, bool relu) {
  static_assert((set_of<T> & (sizeof(U) == 4 ? set_of<half> : short_ints)) != 0 &&
                    SupportType<U, float, half, int16_t>(),
                "this call makes half from float, or 8-bit integers from half or int16_t");
  const Arithmetic arithmetic{op, type_of<T>, type_of<U>};
  return relu ? with_relu(arithmetic) : arithmetic;
}

}  // namespace sim

ASCSIM_BINARY(Add, add, add_types)
ASCSIM_BINARY(Sub, sub, add_types)
ASCSIM_BINARY(Mul, mul, mul_types)
ASCSIM_BINARY(Max, max, extremum_types)
ASCSIM_BINARY(Min, min, extremum_types)
ASCSIM_BINARY(And, bit_and, bit_types)
ASCSIM_BINARY(Or, bit_or, bit_types)
ASCSIM_BINARY(FusedMulAdd, mul_dst_add, fused_types)
ASCSIM_CONFIGURED(ASCSIM_BINARY, Div, div, div_types, DEFAULT_DIV_CONFIG)

ASCSIM_WITH_RELU(AddRelu, add, add_relu_types)
ASCSIM_WITH_RELU(SubRelu, sub, add_relu_types)
ASCSIM_WITH_RELU(MulAddRelu, mul_dst_add, fused_types)
ASCSIM_WITH_RELU(FusedMulAddRelu, mul_dst_add, fused_types)
ASCSIM_NARROWING(AddReluCast, add, true)
ASCSIM_NARROWING(SubReluCast, sub, true)
ASCSIM_NARROWING(MulCast, mul, false)

ASCSIM_UNARY(Abs, abs, abs_types)
ASCSIM_UNARY(Relu, relu, relu_types)
ASCSIM_UNARY(Not, bit_not, not_types)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Exp, exp, floats, DEFAULT_EXP_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Ln, ln, floats, DEFAULT_LN_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Sqrt, sqrt, floats, DEFAULT_SQRT_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Rsqrt, rsqrt, floats, DEFAULT_RSQRT_CONFIG)
ASCSIM_CONFIGURED(ASCSIM_UNARY, Reciprocal, reciprocal, floats, DEFAULT_RECIPROCAL_CONFIG)

ASCSIM_FLEXIBLE(Adds, add, add_types)
ASCSIM_FLEXIBLE(Muls, mul, mul_types)
ASCSIM_FLEXIBLE(Maxs, max, extremum_types)
ASCSIM_FLEXIBLE(Mins, min, extremum_types)
ASCSIM_WITH_SCALAR(LeakyRelu, leaky_relu, floats)
ASCSIM_WITH_SCALAR(ShiftLeft, shift_left, shift_types)
ASCSIM_WITH_SCALAR(ShiftRight, shift_right, shift_types)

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
ASCSIM_FLEXIBLE(Subs, sub, add_types)
ASCSIM_FLEXIBLE(Divs, div, div_types)
ASCSIM_FLEXIBLE(Ands, bit_and, bit_types)
ASCSIM_FLEXIBLE(Ors, bit_or, bit_types)
ASCSIM_UNARY(Neg, neg, abs_types)
ASCSIM_BINARY(Prelu, leaky_relu, floats)
ASCSIM_BINARY(AbsSub, abs_sub, floats)
ASCSIM_BINARY(FusedAbsSub, abs_sub, floats)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types.
#define ASCSIM_MIXED(Name, First, arithmetic)                                                      \
  template <typename T, typename U>                                                                \
  void Name(const LocalTensor<T>& dst, const LocalTensor<First>& src0, const LocalTensor<U>& src1, \
            sim::Count count, ASCSIM_SITE) {                                                       \
    sim::apply(sim::Form::count(ASCSIM_CALL, count), arithmetic, dst, src0, src1);                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_MIXED(ShiftLeft, T, (sim::on<T, sim::shift_types>(sim::Op::shift_left)))
ASCSIM_MIXED(ShiftRight, T, (sim::on<T, sim::shift_types>(sim::Op::shift_right)))
ASCSIM_MIXED(ExpSub, U,
             (sim::Arithmetic{sim::Op::exp_sub, sim::require<T, sim::set_of<float>>(),
                              sim::require<U, sim::floats>()}))
#undef ASCSIM_MIXED

template <typename T, typename U, typename = std::enable_if_t<sim::is_complex(sim::type_of<U>)>>
void Abs(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Count count, ASCSIM_SITE) {
  static_assert(std::is_same_v<U, Complex<T>>, "dst has the type of the parts");
  sim::apply(sim::Form::count(ASCSIM_CALL, count), {sim::Op::abs, sim::type_of<T>, sim::type_of<U>},
             dst, src, nullptr);
}

template <typename T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Count count, ASCSIM_SITE) {
  sim::Arithmetic arithmetic = sim::on<T, sim::floats | sim::bf16>(sim::Op::cast);
  arithmetic.round = static_cast<sim::Round>(roundMode);
  sim::apply(sim::Form::count(ASCSIM_CALL, count), arithmetic, dst, src, nullptr);
}

// The lower and the upper halves of each product.
template <typename T>
void Mull(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
          const LocalTensor<T>& src1, sim::Count count, ASCSIM_SITE) {
  constexpr unsigned types = sim::set_of<int32_t, uint32_t>;
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::on<T, types>(sim::Op::mul_high), dst1, src0,
             src1);
  Mul(dst0, src0, src1, count, site);
}
#endif

#undef ASCSIM_NARROWING
#undef ASCSIM_WITH_RELU
#undef ASCSIM_FLEXIBLE
#undef ASCSIM_FLEXIBLE_APPLY
#undef ASCSIM_FLEXIBLE_TEMPLATE
#undef ASCSIM_WITH_SCALAR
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
  constexpr unsigned modes = cast_modes(type_of<T>, type_of<U>);
  static_assert(modes != 0, "this architecture has no such cast, or ascsim lacks it");
  Arithmetic arithmetic{Op::cast, type_of<T>, type_of<U>,
                        check_round(call, static_cast<Round>(mode), modes)};
  if (has_sat_mode(type_of<T>, type_of<U>)) arithmetic.saturates = true;
  return arithmetic;
}

}  // namespace sim

template <typename T, typename U>
void MulAddDst(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
               sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count),
             sim::accumulation<T, U, sim::fused_types & ~sim::bf16>(), dst, src0, src1);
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

// For the cast from int32_t to half, which multiplies by it.
inline void SetDeqScale(half scale, ASCSIM_SITE) { sim::set_dequant_scale(ASCSIM_CALL, scale); }

ASCSIM_END_API
