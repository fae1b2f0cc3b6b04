// Reductions of tensors: over pairs, blocks, repeats, or everything.
#pragma once

#include "ascsim/ascendc/repeat.h"

ASCSIM_BEGIN_API

// In the order of sim::Reduction and sim::Extreme.
enum class ReduceType : uint8_t { SUM, MAX, MIN };
enum class ReduceOrder : uint8_t {
  ORDER_VALUE_INDEX,
  ORDER_INDEX_VALUE,
  ORDER_ONLY_VALUE,
  ORDER_ONLY_INDEX,
};

namespace sim {

template <ReduceType type, typename T, Group group = Group::repeat>
constexpr Reduce reduction(ReduceOrder order = ReduceOrder::ORDER_ONLY_VALUE) {
  constexpr bool sum = type == ReduceType::SUM;
  constexpr unsigned whole_types = sum ? sum_types : extreme_types;
  static_assert(sum || group != Group::pair, "pairs can only be added");
  return {static_cast<Reduction>(type), require<T, group == Group::repeat ? whole_types : floats>(),
          sum ? Extreme::value : static_cast<Extreme>(order)};
}

template <ReduceType type, Group group, bool isSetMask, typename T>
void reduce_each(const Call& call, const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask,
                 U8 repeatTime, U16 dstRepStride, U16 srcBlkStride, U16 srcRepStride,
                 ReduceOrder order = ReduceOrder::ORDER_ONLY_VALUE) {
  const Repeats repeats = mask.times<isSetMask>(call, repeatTime);
  const Strided from{place(src), srcBlkStride.checked(call, "srcBlkStride"),
                     srcRepStride.checked(call, "srcRepStride")};
  reduce_groups(call, reduction<type, T, group>(order), group, repeats, place(dst),
                dstRepStride.checked(call, "dstRepStride"), from);
}

template <ReduceType type, typename T>
void reduce_to_one(const Call& call, const LocalTensor<T>& dst, const LocalTensor<T>& src,
                   const LocalTensor<T>& work, const Repeats& repeats, U16 srcRepStride,
                   bool calIndex) {
  const auto order = calIndex ? ReduceOrder::ORDER_VALUE_INDEX : ReduceOrder::ORDER_ONLY_VALUE;
  reduce_all(call, reduction<type, T>(order), repeats, place(dst),
             {place(src), 1, srcRepStride.checked(call, "srcRepStride")}, place(work));
}

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and parameters.
#define ASCSIM_STRIDES sim::U16 dstRepStride, sim::U16 srcBlkStride, sim::U16 srcRepStride
#define ASCSIM_REDUCE_EACH(type, group, order)          \
  sim::reduce_each<type, sim::Group::group, isSetMask>( \
      ASCSIM_CALL, dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride, order)

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceRepeat(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Mask mask,
                  sim::U8 repeatTime, ASCSIM_STRIDES,
                  ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCSIM_SITE) {
  ASCSIM_REDUCE_EACH(reduceType, repeat, order);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReduceDataBlock(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Mask mask,
                     sim::U8 repeatTime, ASCSIM_STRIDES, ASCSIM_SITE) {
  ASCSIM_REDUCE_EACH(reduceType, block, ReduceOrder::ORDER_ONLY_VALUE);
}

template <ReduceType reduceType, typename T, typename U, bool isSetMask = true>
void ReducePairElem(const LocalTensor<T>& dst, const LocalTensor<U>& src, sim::Mask mask,
                    sim::U8 repeatTime, ASCSIM_STRIDES, ASCSIM_SITE) {
  ASCSIM_REDUCE_EACH(reduceType, pair, ReduceOrder::ORDER_ONLY_VALUE);
}

// The names before CANN 9.1. Those for blocks and pairs take repeatTime before mask.
#define ASCSIM_FORMER(Name, type, group, first, second)                                          \
  template <typename T, bool isSetMask = true>                                                   \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, first, second, ASCSIM_STRIDES, \
            ASCSIM_SITE) {                                                                       \
    ASCSIM_REDUCE_EACH(ReduceType::type, group, ReduceOrder::ORDER_ONLY_VALUE);                  \
  }
ASCSIM_FORMER(WholeReduceSum, SUM, repeat, sim::Mask mask, sim::U8 repeatTime)
ASCSIM_FORMER(BlockReduceSum, SUM, block, sim::U8 repeatTime, sim::Mask mask)
ASCSIM_FORMER(BlockReduceMax, MAX, block, sim::U8 repeatTime, sim::Mask mask)
ASCSIM_FORMER(BlockReduceMin, MIN, block, sim::U8 repeatTime, sim::Mask mask)
ASCSIM_FORMER(PairReduceSum, SUM, pair, sim::U8 repeatTime, sim::Mask mask)

template <typename T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::U8 repeatTime,
                     sim::Mask mask, int32_t /*dstBlkStride*/, sim::U16 srcBlkStride,
                     sim::U16 dstRepStride, sim::U16 srcRepStride, ASCSIM_SITE) {
  ASCSIM_REDUCE_EACH(ReduceType::SUM, repeat, ReduceOrder::ORDER_ONLY_VALUE);
}

#define ASCSIM_EXTREME(Name, type)                                                                \
  template <typename T, bool isSetMask = true>                                                    \
  void Whole##Name(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Mask mask,          \
                   sim::U8 repeatTime, ASCSIM_STRIDES,                                            \
                   ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX, ASCSIM_SITE) {             \
    ASCSIM_REDUCE_EACH(ReduceType::type, repeat, order);                                          \
  }                                                                                               \
  template <typename T>                                                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                 \
            const LocalTensor<T>& sharedTmpBuffer, sim::Count count, bool calIndex = false,       \
            ASCSIM_SITE) {                                                                        \
    sim::reduce_to_one<ReduceType::type>(ASCSIM_CALL, dst, src, sharedTmpBuffer,                  \
                                         sim::counted(ASCSIM_CALL, count), 8, calIndex);          \
  }                                                                                               \
  template <typename T>                                                                           \
  void Name(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                 \
            const LocalTensor<T>& sharedTmpBuffer, sim::Mask mask, sim::Count repeatTime,         \
            sim::U16 srcRepStride, bool calIndex = false, ASCSIM_SITE) {                          \
    sim::reduce_to_one<ReduceType::type>(ASCSIM_CALL, dst, src, sharedTmpBuffer,                  \
                                         mask.times<true>(ASCSIM_CALL, repeatTime), srcRepStride, \
                                         calIndex);                                               \
  }
ASCSIM_EXTREME(ReduceMax, MAX)
ASCSIM_EXTREME(ReduceMin, MIN)
// NOLINTEND(bugprone-macro-parentheses)

#undef ASCSIM_EXTREME
#undef ASCSIM_FORMER
#undef ASCSIM_REDUCE_EACH
#undef ASCSIM_STRIDES

template <typename T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& sharedTmpBuffer, sim::Count count, ASCSIM_SITE) {
  static_assert(isSetMask || __NPU_ARCH__ == 3510, "ascsim's ReduceSum sets its own mask");
  sim::reduce_to_one<ReduceType::SUM>(ASCSIM_CALL, dst, src, sharedTmpBuffer,
                                      sim::counted(ASCSIM_CALL, count), 8, false);
}

template <typename T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<T>& sharedTmpBuffer, sim::Mask mask, sim::Count repeatTime,
               sim::U16 srcRepStride, ASCSIM_SITE) {
  sim::reduce_to_one<ReduceType::SUM>(ASCSIM_CALL, dst, src, sharedTmpBuffer,
                                      mask.times<true>(ASCSIM_CALL, repeatTime), srcRepStride,
                                      false);
}

// The result of the last ReduceSum in count form.
template <typename T>
T GetReduceRepeatSumSpr(ASCSIM_SITE) {
  T sum;
  sim::get_last_sum(ASCSIM_CALL, &sum, sim::size_of(sim::require<T, sim::floats>()));
  return sum;
}

template <typename T>
T GetAccVal(ASCSIM_SITE) {
  return GetReduceRepeatSumSpr<T>(site);
}

// Its bits.
inline int64_t GetAccVal(ASCSIM_SITE) {
  return static_cast<int64_t>(sim::bits_of(GetAccVal<float>(site)));
}

template <typename T>
void GetReduceRepeatMaxMinSpr(T& maxMinValue, T& maxMinIndex, ASCSIM_SITE) {
  sim::get_last_extreme(ASCSIM_CALL, &maxMinValue, &maxMinIndex,
                        sim::size_of(sim::require<T, sim::floats>()));
}

template <typename T>
void GetReduceMaxMinCount(T& maxMinValue, T& maxMinIndex, ASCSIM_SITE) {
  GetReduceRepeatMaxMinSpr(maxMinValue, maxMinIndex, site);
}

ASCSIM_END_API
