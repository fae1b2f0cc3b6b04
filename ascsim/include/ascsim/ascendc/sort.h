// Sorting. A sorted list is of 8-byte records, each a score and its index, the highest first.
#pragma once

#include "ascsim/ascendc/fill.h"
#include "ascsim/ascendc/high_level/operands.h"
#include "kernel_tiling/kernel_tiling.h"

ASCSIM_BEGIN_API

constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;

// NOLINTBEGIN(modernize-avoid-c-arrays): as in CANN.
struct MrgSort4Info {
  MrgSort4Info() = default;
  MrgSort4Info(const uint16_t* lengths, bool stops, uint16_t valid, uint16_t times)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops),
        validBit(valid),
        repeatTimes(times) {}

  uint16_t elementLengths[4] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  sim::U8 repeatTimes = 1;
};
// NOLINTEND(modernize-avoid-c-arrays)

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                 const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}

  LocalTensor<T> src1, src2, src3, src4;
};

enum class TopKMode : uint8_t { TOPK_NORMAL, TOPK_NSMALL };
enum class TopKAlgo : uint8_t { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder : uint8_t { UNSET, LARGEST, SMALLEST };

struct TopKConfig {
  TopKAlgo algo = TopKAlgo::MERGE_SORT;
  TopKOrder order = TopKOrder::UNSET;
  bool sorted = true;
};
inline constexpr TopKConfig defaultTopKConfig{};

struct TopKInfo {
  int32_t outter = 1;
  int32_t inner;
  int32_t n;
};

template <typename T>
constexpr uint32_t GetSortLen(uint32_t elemCount) {
  return elemCount * 8 / sizeof(T);
}

template <typename T>
constexpr uint32_t GetSortOffset(uint32_t elemOffset) {
  return GetSortLen<T>(elemOffset);
}

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
            const LocalTensor<uint32_t>& src1, sim::U8 repeatTime, ASCSIM_SITE) {
  sim::sort_by_32(ASCSIM_CALL, sim::require<T, sim::floats>(),
                  repeatTime.checked(ASCSIM_CALL, "repeatTime"), sim::place(dst), sim::place(src0),
                  sim::place(src1));
}

template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params,
             ASCSIM_SITE) {
  sim::Merge lists{
      sim::require<T, sim::floats>(),
      {sim::place(src.src1), sim::place(src.src2), sim::place(src.src3), sim::place(src.src4)},
      {},
      params.validBit,
      params.repeatTimes.checked(ASCSIM_CALL, "repeatTimes"),
      params.ifExhaustedSuspension};
  for (size_t i = 0; i < 4 && (params.validBit >> i & 1) != 0; ++i) {
    lists.lengths[i] =
        sim::U16(params.elementLengths[i]).checked(ASCSIM_CALL, "a list's length", 4095);
  }
  sim::merge(ASCSIM_CALL, lists, sim::place(dst));
}

inline void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4,
                             ASCSIM_SITE) {
  const std::array<int64_t, 4> counts = sim::merged_counts(ASCSIM_CALL);
  size_t i = 0;
  for (uint16_t* count : {&list1, &list2, &list3, &list4}) {
    *count = static_cast<uint16_t>(counts[i++]);
  }
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList,
             const uint16_t* elementCountList, uint32_t* sortedNum, uint16_t validBit,
             int32_t repeatTime, ASCSIM_SITE) {
  MrgSort(dst, sortList,
          {elementCountList, isExhaustedSuspension, validBit, static_cast<uint16_t>(repeatTime)},
          site);
  if (!isExhaustedSuspension) return;
  for (const int64_t count : sim::merged_counts(ASCSIM_CALL)) *sortedNum++ = count;
}

// These architectures sort scores as they lie.
template <typename T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>& /*tmp*/,
            int32_t /*repeatTime*/) {
  concat = src;
}

template <typename T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat,
          const LocalTensor<uint32_t>& index, const LocalTensor<T>& tmp, sim::U8 repeatTime,
          ASCSIM_SITE) {
  if (!isFullSort) return Sort32(dst, concat, index, repeatTime, site);
  sim::sort_fully({ASCSIM_CALL, &sim::place(tmp)}, sim::term(dst), sim::term(concat),
                  sim::term(index), 32 * repeatTime.checked(ASCSIM_CALL, "repeatTime"));
}

template <typename T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
             const LocalTensor<T>& sorted, sim::U8 repeatTime, ASCSIM_SITE) {
  const GatherMaskParams params(1, repeatTime.checked(ASCSIM_CALL, "repeatTime"), 8, 0);
  sim::gather_by_mask(ASCSIM_CALL, dstValue, sorted, false, 0, params, sizeof(T) == 2 ? 3 : 1,
                      nullptr);
  sim::gather_by_mask(ASCSIM_CALL, dstIndex, sorted.template ReinterpretCast<uint32_t>(), false, 0,
                      params, 2, nullptr);
  ResetMask(site);
}

ASCSIM_HIGH_LEVEL(
    (typename T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,
     TopKMode topkMode = TopKMode::TOPK_NORMAL, const TopKConfig& config = defaultTopKConfig),
    TopK,
    (const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,
     const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,
     const LocalTensor<bool>& /*finish*/, ),
    (int32_t k, const TopkTiling& /*tiling*/, const TopKInfo& info, bool isLargest = true, ),
    if constexpr (isHasfinish) ASCSIM_LACKS(TopK with finished rows);
    sim::top_k(high,
               {sim::term(dstValue), sim::term(dstIndex), sim::term(src),
                isInitIndex ? sim::term(srcIndex) : sim::Term{}, k,
                config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST,
                topkMode == TopKMode::TOPK_NSMALL},
               {info.outter, info.n, info.inner}))

ASCSIM_END_API
