// Computing on registers.
#pragma once

#include "ascsim/ascendc/reg/registers.h"

ASCSIM_BEGIN_API

namespace Reg {

enum class RegLayout : int8_t { UNKNOWN = -1, ZERO = 0, ONE = 1, TWO = 2, THREE = 3 };
enum class SatMode : int8_t { UNKNOWN = -1, NO_SAT = 0, SAT = 1 };
enum class IndexOrder : uint8_t { INCREASE_ORDER, DECREASE_ORDER };
enum class PairReduce : uint8_t { SUM };

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};

struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo = ExpAlgo::INTRINSIC;
};

struct LnSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  LnAlgo algo = LnAlgo::INTRINSIC;
};

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};

struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};

}  // namespace Reg

// CANN's own, which its examples use.
inline constexpr Reg::CastTrait layoutZMrgZRndR{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                                Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
inline constexpr Reg::CastTrait layoutZSatSMrgZRndR{
    Reg::RegLayout::ZERO, Reg::SatMode::SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
inline constexpr Reg::CastTrait layoutZMrgZ{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                            Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
inline constexpr Reg::CastTrait LayoutZMrgZRndRSatNS{
    Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT, Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};

namespace sim {

template <typename T, typename S>
RegSource scalar_as(const S& value) {
  return {nullptr, bits_of(static_cast<T>(value))};
}

// `mode` is a MaskMergeMode, or points to one of the ...SpecificMode structs.
template <typename T, unsigned Types, auto mode, bool can_merge = false>
void compute_lanes(const Call& call, Op op, RegTarget dst, RegSource a, RegSource b,
                   const Reg::MaskReg& mask) {
  if constexpr (std::is_pointer_v<decltype(mode)>) {
    using Mode = std::decay_t<decltype(*mode)>;
    Accuracy accuracy = accuracy_of<T, mode->algo>();
    if constexpr (std::is_same_v<Mode, Reg::DivSpecificMode>) accuracy.exact |= mode->precisionMode;
    if constexpr (std::is_same_v<Mode, Reg::SqrtSpecificMode>) {
      static_assert(!mode->precisionMode, "ascsim lacks SqrtAlgo::FAST_INVERSE");
    }
    compute(call, on<T, Types>(op, accuracy), dst, a, b, masked<mode->mrgMode>(mask));
  } else {
    compute(call, on<T, Types>(op), dst, a, b, masked<mode, can_merge>(mask));
  }
}

// Which narrow lane of each wide one a change of width uses.
template <typename To, typename From, Reg::RegLayout layout>
constexpr int part_of() {
  constexpr int to = bits_in(type_of<To>);
  constexpr int from = bits_in(type_of<From>);
  constexpr int parts = to > from ? to / from : from / to;
  // Elements of 64 bits are cast in software, from or to adjacent ones.
  constexpr int part = parts == 1 || to == 64 || from == 64 ? 0 : static_cast<int>(layout);
  static_assert(part >= 0 && part < parts, "this change of width has no such RegLayout");
  return part;
}

template <typename To, typename From, RoundMode mode>
constexpr Arithmetic reg_cast() {
  constexpr unsigned modes = cast_modes(type_of<To>, type_of<From>);
  static_assert(modes != 0, "this architecture has no such cast, or ascsim lacks it");
  // A cast that loses nothing ignores the mode; every other needs one.
  constexpr bool exact = modes == 1;
  static_assert(exact || (mode == RoundMode::CAST_NONE && std::is_integral_v<From>) ||
                    (mode != RoundMode::UNKNOWN && mode != RoundMode::CAST_NONE &&
                     (modes >> (static_cast<unsigned>(mode) & 7U) & 1U) != 0),
                "this cast has no such RoundMode");
  return {Op::cast, type_of<To>, type_of<From>, exact ? Round::none : static_cast<Round>(mode)};
}

template <ReduceType type, typename T, Group group>
void reduce_lanes(const Call& call, RegTarget dst, RegSource src, RegMask mask) {
  constexpr bool whole = group == Group::repeat;
  constexpr auto order = whole ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
  reduce(call, reduction<type, T, group == Group::pair ? group : Group::repeat>(order), group, dst,
         src, *mask.reg);
}

}  // namespace sim

namespace Reg {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_UNARY(Name, op, types)                                                 \
  template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U> \
  void Name(U& dstReg, U& srcReg, MaskReg& mask, ASCSIM_SITE) {                       \
    sim::compute_lanes<sim::Actual<T, U>, sim::types, mode>(                          \
        ASCSIM_CALL, sim::Op::op, sim::into(dstReg), sim::from(srcReg), {}, mask);    \
  }

#define ASCSIM_BINARY(Name, op, types, can_merge)                                            \
  template <typename T = DefaultType, auto mode = MaskMergeMode::ZEROING, typename U>        \
  void Name(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask, ASCSIM_SITE) {                 \
    sim::compute_lanes<sim::Actual<T, U>, sim::types, mode, can_merge>(                      \
        ASCSIM_CALL, sim::Op::op, sim::into(dstReg), sim::from(srcReg0), sim::from(srcReg1), \
        mask);                                                                               \
  }

#define ASCSIM_WITH_SCALAR(Name, op, types)                                                    \
  template <typename T = DefaultType, typename U, MaskMergeMode mode = MaskMergeMode::ZEROING, \
            typename S>                                                                        \
  void Name(S& dstReg, S& srcReg, U scalarValue, MaskReg& mask, ASCSIM_SITE) {                 \
    using Actual = sim::Actual<T, S>;                                                          \
    sim::compute_lanes<Actual, (types), mode>(ASCSIM_CALL, sim::Op::op, sim::into(dstReg),     \
                                              sim::from(srcReg),                               \
                                              sim::scalar_as<Actual>(scalarValue), mask);      \
  }

#define ASCSIM_EXP_SUB(Name)                                                                 \
  template <typename T = DefaultType, typename U = DefaultType,                              \
            RegLayout layout = RegLayout::ZERO, MaskMergeMode mode = MaskMergeMode::ZEROING, \
            typename S, typename V>                                                          \
  void Name(S& dstReg, V& srcReg0, V& srcReg1, MaskReg& mask, ASCSIM_SITE) {                 \
    using From = sim::Actual<U, V>;                                                          \
    const sim::Arithmetic arithmetic{sim::Op::exp_sub,                                       \
                                     sim::require<sim::Actual<T, S>, sim::set_of<float>>(),  \
                                     sim::require<From, sim::floats>()};                     \
    sim::compute(ASCSIM_CALL, arithmetic, sim::into(dstReg), sim::from(srcReg0),             \
                 sim::from(srcReg1), sim::masked<mode>(mask),                                \
                 sim::part_of<float, From, layout>());                                       \
  }

#define ASCSIM_COMPARES(Name)                                                             \
  template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U, typename S> \
  void Name(MaskReg& dst, U& srcReg, S scalarValue, MaskReg& mask, ASCSIM_SITE) {         \
    using Actual = sim::Actual<T, U>;                                                     \
    sim::compare(ASCSIM_CALL, static_cast<sim::Relation>(mode),                           \
                 sim::require<Actual, sim::compare_types>(), dst, sim::from(srcReg),      \
                 sim::scalar_as<Actual>(scalarValue), mask);                              \
  }

#define ASCSIM_FORMER_REDUCE(Name, type, group)                                                \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U> \
  void Name(U& dstReg, const U& srcReg, const MaskReg& mask, ASCSIM_SITE) {                    \
    sim::reduce_lanes<ReduceType::type, sim::Actual<T, U>, sim::Group::group>(                 \
        ASCSIM_CALL, sim::into(dstReg), sim::from(srcReg), sim::masked<mode>(mask));           \
  }
// NOLINTEND(bugprone-macro-parentheses)

ASCSIM_UNARY(Abs, abs, abs_types)
ASCSIM_UNARY(Neg, neg, abs_types)
ASCSIM_UNARY(Relu, relu, relu_types)
ASCSIM_UNARY(Not, bit_not, not_types)
ASCSIM_UNARY(Exp, exp, floats)
ASCSIM_UNARY(Ln, ln, floats)
ASCSIM_UNARY(Log, ln, floats)
ASCSIM_UNARY(Log2, log2, floats)
ASCSIM_UNARY(Log10, log10, floats)
ASCSIM_UNARY(Sqrt, sqrt, floats)

ASCSIM_BINARY(Add, add, add_types, true)
ASCSIM_BINARY(Max, max, extremum_types, true)
ASCSIM_BINARY(Min, min, extremum_types, true)
ASCSIM_BINARY(Sub, sub, add_types, false)
ASCSIM_BINARY(Mul, mul, mul_types, false)
ASCSIM_BINARY(Div, div, div_types, false)
ASCSIM_BINARY(And, bit_and, any_type, false)
ASCSIM_BINARY(Or, bit_or, any_type, false)
ASCSIM_BINARY(Xor, bit_xor, any_type, false)
ASCSIM_BINARY(MulAddDst, mul_add_dst, accumulate_types, false)
ASCSIM_BINARY(MulDstAdd, mul_dst_add, fused_types, false)
ASCSIM_BINARY(AbsSub, abs_sub, floats, false)
ASCSIM_BINARY(Prelu, leaky_relu, floats, false)

ASCSIM_WITH_SCALAR(Adds, add, sim::add_types)
ASCSIM_WITH_SCALAR(Muls, mul, sim::mul_types & ~sim::bf16)
ASCSIM_WITH_SCALAR(Maxs, max, sim::extremum_types)
ASCSIM_WITH_SCALAR(Mins, min, sim::extremum_types)
ASCSIM_WITH_SCALAR(Axpy, mul_add_dst, sim::floats | sim::long_ints)
ASCSIM_WITH_SCALAR(LeakyRelu, leaky_relu, sim::floats)
ASCSIM_WITH_SCALAR(ShiftLefts, shift_left, sim::all_ints)
ASCSIM_WITH_SCALAR(ShiftRights, shift_right, sim::all_ints)

ASCSIM_EXP_SUB(ExpSub)
ASCSIM_COMPARES(Compares)

// Former names.
ASCSIM_BINARY(Mula, mul_add_dst, accumulate_types, false)
ASCSIM_BINARY(FusedMulDstAdd, mul_dst_add, fused_types, false)
ASCSIM_BINARY(FusedAbsSub, abs_sub, floats, false)
ASCSIM_EXP_SUB(FusedExpSub)
ASCSIM_COMPARES(CompareScalar)
ASCSIM_FORMER_REDUCE(ReduceMax, MAX, repeat)
ASCSIM_FORMER_REDUCE(ReduceMin, MIN, repeat)
ASCSIM_FORMER_REDUCE(ReduceSumWithDataBlock, SUM, block)
ASCSIM_FORMER_REDUCE(ReduceMaxWithDataBlock, MAX, block)
ASCSIM_FORMER_REDUCE(ReduceMinWithDataBlock, MIN, block)
ASCSIM_FORMER_REDUCE(PairReduceSum, SUM, pair)

#undef ASCSIM_UNARY
#undef ASCSIM_BINARY
#undef ASCSIM_WITH_SCALAR
#undef ASCSIM_EXP_SUB
#undef ASCSIM_COMPARES
#undef ASCSIM_FORMER_REDUCE

template <ReduceType type = ReduceType::SUM, typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
void Reduce(S& dstReg, const V& srcReg, const MaskReg& mask, ASCSIM_SITE) {
  using Result = sim::Actual<T, S>;
  using Element = sim::Actual<U, V>;
  if constexpr (sizeof(Result) != sizeof(Element)) {
    static_assert(type == ReduceType::SUM && std::is_integral_v<Element> && sizeof(Element) == 2 &&
                      sizeof(Result) == 4,
                  "only a sum of 16-bit integers has a wider result");
    // The even and the odd elements are widened, and added.
    S odd = dstReg;
    const sim::Arithmetic widen{sim::Op::cast, sim::type_of<Result>, sim::type_of<Element>};
    sim::compute(ASCSIM_CALL, widen, sim::into(odd), sim::from(srcReg), {}, {&mask}, 1);
    sim::compute(ASCSIM_CALL, widen, sim::into(dstReg), sim::from(srcReg), {}, {&mask}, 0);
    MaskReg all = CreateMask<Result>(site, nullptr);
    Add(dstReg, dstReg, odd, all, site);
    Reduce(dstReg, dstReg, all, site);
  } else {
    sim::reduce_lanes<type, Element, sim::Group::repeat>(
        ASCSIM_CALL, sim::into(dstReg), sim::from(srcReg), sim::masked<mode>(mask));
  }
}

template <typename T = DefaultType, typename U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>
void ReduceSum(S& dstReg, const V& srcReg, const MaskReg& mask, ASCSIM_SITE) {
  Reduce<ReduceType::SUM, T, U, mode>(dstReg, srcReg, mask, site);
}

template <ReduceType type = ReduceType::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void ReduceDataBlock(U& dstReg, const U& srcReg, const MaskReg& mask, ASCSIM_SITE) {
  sim::reduce_lanes<type, sim::Actual<T, U>, sim::Group::block>(
      ASCSIM_CALL, sim::into(dstReg), sim::from(srcReg), sim::masked<mode>(mask));
}

template <PairReduce type = PairReduce::SUM, typename T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename U>
void PairReduceElem(U& dstReg, const U& srcReg, const MaskReg& mask, ASCSIM_SITE) {
  PairReduceSum<T, mode>(dstReg, srcReg, mask, site);
}

template <typename T, typename U, const CastTrait& trait, typename S, typename V>
void Cast(S& dstReg, V& srcReg, MaskReg& mask, ASCSIM_SITE) {
  using To = sim::Actual<T, S>;
  using From = sim::Actual<U, V>;
  static_assert(!std::is_same_v<To, From>, "to round to an integer value, use Truncate");
  sim::Arithmetic arithmetic = sim::reg_cast<To, From, trait.roundMode>();
  if (sim::has_sat_mode(sim::type_of<To>, sim::type_of<From>)) {
    arithmetic.saturates = trait.satMode == SatMode::UNKNOWN ? sim::is_integer(sim::type_of<To>)
                                                             : trait.satMode == SatMode::SAT;
  }
  sim::compute(ASCSIM_CALL, arithmetic, sim::into(dstReg), sim::from(srcReg), {},
               sim::masked<trait.mrgMode>(mask), sim::part_of<To, From, trait.layoutMode>());
}

template <typename T = DefaultType, RoundMode roundMode,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Truncate(S& dstReg, S& srcReg, MaskReg& mask, ASCSIM_SITE) {
  sim::Arithmetic arithmetic = sim::reg_cast<float, float, roundMode>();
  arithmetic.to = arithmetic.from = sim::require<sim::Actual<T, S>, sim::floats | sim::bf16>();
  sim::compute(ASCSIM_CALL, arithmetic, sim::into(dstReg), sim::from(srcReg), {},
               sim::masked<mode>(mask));
}

template <typename T = DefaultType, CMPMODE mode = CMPMODE::EQ, typename U>
void Compare(MaskReg& dst, U& srcReg0, U& srcReg1, MaskReg& mask, ASCSIM_SITE) {
  sim::compare(ASCSIM_CALL, static_cast<sim::Relation>(mode),
               sim::require<sim::Actual<T, U>, sim::compare_types>(), dst, sim::from(srcReg0),
               sim::from(srcReg1), mask);
}

template <typename T = DefaultType, typename U>
void Select(U& dstReg, U& srcReg0, U& srcReg1, MaskReg& mask, ASCSIM_SITE) {
  for (int i = 0; i < U::REG_NUM; ++i) {
    sim::select(ASCSIM_CALL, sim::lane_width<T, U>, dstReg.reg[i], srcReg0.reg[i], srcReg1.reg[i],
                mask);
  }
}

template <typename T = DefaultType, typename U, typename S>
void Duplicate(S& dstReg, U scalarValue, ASCSIM_SITE) {
  using Actual = sim::Actual<T, S>;
  sim::compute(ASCSIM_CALL, {sim::Op::move, sim::type_of<Actual>, sim::type_of<Actual>},
               sim::into(dstReg), sim::scalar_as<Actual>(scalarValue), {}, {});
}

template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, typename U,
          typename S, typename = std::enable_if_t<!std::is_same_v<U, S>>>
void Duplicate(S& dstReg, U scalarValue, MaskReg& mask, ASCSIM_SITE) {
  using Actual = sim::Actual<T, S>;
  sim::compute(ASCSIM_CALL, {sim::Op::move, sim::type_of<Actual>, sim::type_of<Actual>},
               sim::into(dstReg), sim::scalar_as<Actual>(scalarValue), {},
               sim::masked<mode, true>(mask));
}

template <typename T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, typename U,
          typename S>
void Arange(S& dstReg, U scalarValue, ASCSIM_SITE) {
  using Actual = sim::Actual<T, S>;
  constexpr bool rises = order == IndexOrder::INCREASE_ORDER;
  const sim::RegSource lowest = sim::scalar_as<Actual>(scalarValue);
  sim::compute(ASCSIM_CALL, sim::on<Actual, sim::index_types>(sim::Op::iota), sim::into(dstReg),
               rises ? lowest : sim::RegSource{}, {}, {});
  if (rises) return;
  constexpr int last = sim::vector_bytes / sim::lane_width<T, S> - 1;
  sim::compute(ASCSIM_CALL, sim::on<Actual, sim::index_types>(sim::Op::sub), sim::into(dstReg),
               sim::scalar_as<Actual>(static_cast<Actual>(scalarValue) + last), sim::from(dstReg),
               {});
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_SHIFT(Name, op)                                                               \
  template <typename T = DefaultType, typename U = DefaultType,                              \
            MaskMergeMode mode = MaskMergeMode::ZEROING, typename S, typename V>             \
  void Name(S& dstReg, S& srcReg0, V& srcReg1, MaskReg& mask, ASCSIM_SITE) {                 \
    sim::compute_lanes<sim::Actual<T, S>, sim::all_ints, mode>(                              \
        ASCSIM_CALL, sim::Op::op, sim::into(dstReg), sim::from(srcReg0), sim::from(srcReg1), \
        mask);                                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_SHIFT(ShiftLeft, shift_left)
ASCSIM_SHIFT(ShiftRight, shift_right)
#undef ASCSIM_SHIFT

// The lower and the upper halves of each product.
template <typename T = DefaultType, typename U>
void Mull(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, MaskReg& mask, ASCSIM_SITE) {
  U high = dstReg1;
  sim::compute_lanes<sim::Actual<T, U>, sim::set_of<int32_t, uint32_t>, MaskMergeMode::ZEROING>(
      ASCSIM_CALL, sim::Op::mul_high, sim::into(high), sim::from(srcReg0), sim::from(srcReg1),
      mask);
  Mul<T>(dstReg0, srcReg0, srcReg1, mask, site);
  dstReg1 = high;
}

template <typename T0 = DefaultType, typename T1 = DefaultType, typename T2,
          RegLayout layout = RegLayout::ZERO, typename T3, typename T4>
void MulsCast(T3& dstReg, T4& srcReg, T2 scalarValue, MaskReg& mask, ASCSIM_SITE) {
  const sim::Arithmetic arithmetic{
      sim::Op::mul, sim::require<sim::Actual<T0, T3>, sim::set_of<half>>(),
      sim::require<sim::Actual<T1, T4>, sim::set_of<float>>(), sim::Round::nearest_away};
  sim::compute(ASCSIM_CALL, arithmetic, sim::into(dstReg), sim::from(srcReg),
               sim::scalar_as<float>(scalarValue), {&mask}, sim::part_of<half, float, layout>());
}

// Logic on masks, bit by bit.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define ASCSIM_MASK_LOGIC(Name, op)                                                                \
  inline void Name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask, ASCSIM_SITE) {       \
    sim::compute(ASCSIM_CALL, {sim::Op::op, sim::Type::u8, sim::Type::u8}, {&dst}, {&src0},        \
                 {&src1}, {&mask});                                                                \
  }                                                                                                \
  inline void Mask##Name(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask, ASCSIM_SITE) { \
    Name(dst, src0, src1, mask, site);                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_MASK_LOGIC(And, bit_and)
ASCSIM_MASK_LOGIC(Or, bit_or)
ASCSIM_MASK_LOGIC(Xor, bit_xor)
#undef ASCSIM_MASK_LOGIC

inline void Not(MaskReg& dst, MaskReg& src, MaskReg& mask, ASCSIM_SITE) {
  sim::compute(ASCSIM_CALL, {sim::Op::bit_xor, sim::Type::u8, sim::Type::u8}, {&dst}, {&src},
               {nullptr, 1}, {&mask});
}
inline void MaskNot(MaskReg& dst, MaskReg& src, MaskReg& mask, ASCSIM_SITE) {
  Not(dst, src, mask, site);
}

inline void Select(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask, ASCSIM_SITE) {
  sim::select(ASCSIM_CALL, 1, dst, src0, src1, mask);
}
inline void MaskSel(MaskReg& dst, MaskReg& src0, MaskReg& src1, MaskReg& mask, ASCSIM_SITE) {
  Select(dst, src0, src1, mask, site);
}

}  // namespace Reg

ASCSIM_END_API
