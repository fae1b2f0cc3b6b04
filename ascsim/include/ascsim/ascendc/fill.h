// Vector calls that place values without computing on them.
#pragma once

#include "ascsim/ascendc/repeat.h"

ASCSIM_BEGIN_API

struct BrcbRepeatParams {
  constexpr BrcbRepeatParams() = default;
  constexpr BrcbRepeatParams(sim::U16 dstBlk, sim::U16 dstRep)
      : dstRepStride(dstRep), dstBlkStride(dstBlk) {}

  sim::U16 dstRepStride = 8;
  sim::U16 dstBlkStride = 1;
};

struct CopyRepeatParams {
  constexpr CopyRepeatParams() = default;
  constexpr CopyRepeatParams(sim::U16 dstBlk, sim::U16 srcBlk, sim::U16 dstRep, sim::U16 srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}

  sim::U16 dstStride = 0;
  sim::U16 srcStride = 0;
  sim::U16 dstRepeatSize = 8;
  sim::U16 srcRepeatSize = 8;
};

struct GatherRepeatParams {
  constexpr GatherRepeatParams() = default;
  constexpr GatherRepeatParams(sim::U8 dstBlk, sim::U16 dstRep)
      : dstRepStride(dstRep), dstBlkStride(dstBlk) {}

  sim::U16 dstRepStride = 8;
  sim::U8 dstBlkStride = 1;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };

struct GatherMaskParams {
  constexpr GatherMaskParams() = default;
  constexpr GatherMaskParams(sim::U8 block, sim::U16 times, sim::U16 src0Repeat, sim::U8 src1Repeat)
      : src0BlockStride(block),
        repeatTimes(times),
        src0RepeatStride(src0Repeat),
        src1RepeatStride(src1Repeat) {}

  sim::U8 src0BlockStride = 1;
  sim::U16 repeatTimes = 0;
  sim::U16 src0RepeatStride = 8;
  sim::U8 src1RepeatStride = 8;
};

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::on<T, sim::move_types>(sim::Op::move), dst,
             scalarValue, nullptr);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, sim::Mask mask, sim::U8 repeatTime,
               sim::U16 dstBlockStride, sim::U8 dstRepeatStride, ASCSIM_SITE) {
  const UnaryRepeatParams params(dstBlockStride, 0, dstRepeatStride, 0);
  sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, params),
             sim::on<T, sim::move_types>(sim::Op::move), dst, scalarValue, nullptr);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::on<T, sim::index_types>(sim::Op::iota), dst,
             firstValue, nullptr);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, sim::Mask mask,
                    sim::U8 repeatTime, sim::U16 dstBlkStride, sim::U8 dstRepStride, ASCSIM_SITE) {
  const UnaryRepeatParams params(dstBlkStride, 0, dstRepStride, 0);
  sim::apply(sim::Form::repeat<true>(ASCSIM_CALL, mask, repeatTime, params),
             sim::on<T, sim::index_types>(sim::Op::iota), dst, firstValue, nullptr);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::U8 repeatTime,
          const BrcbRepeatParams& repeatParams, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), repeatParams.dstBlkStride.checked(call, "dstBlkStride"),
                        repeatParams.dstRepStride.checked(call, "dstRepStride", 4095)};
  sim::broadcast_blocks(call, sim::require<T, sim::move_types>(),
                        repeatTime.checked(call, "repeatTime"), to, sim::place(src));
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseOffset, sim::Count count,
            ASCSIM_SITE) {
  sim::gather(ASCSIM_CALL, sim::require<T, sim::move_types>(), sim::counted(ASCSIM_CALL, count),
              sim::strided(dst), sim::place(src), sim::place(srcOffset), srcBaseOffset);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseOffset, sim::Mask mask,
            sim::U8 repeatTime, sim::U16 dstRepStride, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), 1, dstRepStride.checked(call, "dstRepStride")};
  sim::gather(call, sim::require<T, sim::move_types>(), mask.times<true>(call, repeatTime), to,
              sim::place(src), sim::place(srcOffset), srcBaseOffset);
}

template <typename T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& offset, sim::U8 repeatTime,
             const GatherRepeatParams& repeatParams, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), repeatParams.dstBlkStride.checked(call, "dstBlkStride"),
                        repeatParams.dstRepStride.checked(call, "dstRepStride")};
  sim::gather_blocks(call, repeatTime.checked(call, "repeatTime"), to, sim::place(src),
                     sim::place(offset));
}

namespace sim {

template <typename T>
uint64_t gather_by_mask(const Call& call, const LocalTensor<T>& dst, const LocalTensor<T>& src,
                        bool counts, uint32_t count, const GatherMaskParams& p, int pattern,
                        const Local* bits) {
  Compression compression{require<T, common_types | on_3510(short_ints)>(),
                          p.repeatTimes.checked(call, "repeatTimes"),
                          {},
                          pattern};
  if (counts) compression.count = count;
  if (bits != nullptr) {
    compression.bits = Strided{*bits, 1, p.src1RepeatStride.checked(call, "src1RepeatStride")};
  }
  return compress(call, compression, place(dst),
                  {place(src), p.src0BlockStride.checked(call, "src0BlockStride"),
                   p.src0RepeatStride.checked(call, "src0RepeatStride")});
}

}  // namespace sim

template <typename T, typename U, GatherMaskMode mode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                const LocalTensor<U>& src1Pattern, bool reduceMode, uint32_t mask,
                const GatherMaskParams& gatherMaskParams, uint64_t& rsvdCnt, ASCSIM_SITE) {
  rsvdCnt = sim::gather_by_mask(ASCSIM_CALL, dst, src0, reduceMode, mask, gatherMaskParams, 0,
                                &sim::place(src1Pattern));
}

template <typename T, GatherMaskMode mode = GatherMaskMode::VERSION_V2>
void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, uint8_t src1Pattern,
                bool reduceMode, uint32_t mask, const GatherMaskParams& gatherMaskParams,
                uint64_t& rsvdCnt, ASCSIM_SITE) {
  rsvdCnt = sim::gather_by_mask(ASCSIM_CALL, dst, src0, reduceMode, mask, gatherMaskParams,
                                src1Pattern, nullptr);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Mask mask, sim::U8 repeatTime,
          const CopyRepeatParams& repeatParams, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), repeatParams.dstStride.checked(call, "dstStride"),
                        repeatParams.dstRepeatSize.checked(call, "dstRepeatSize", 4095)};
  const sim::Strided from{sim::place(src), repeatParams.srcStride.checked(call, "srcStride"),
                          repeatParams.srcRepeatSize.checked(call, "srcRepeatSize", 4095)};
  sim::copy_repeats(call, sim::require<T, sim::move_types>(),
                    mask.times<isSetMask>(call, repeatTime), to, from);
}

#if __NPU_ARCH__ == 3510
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count), sim::on<T, sim::move_types>(sim::Op::move), dst,
             src, nullptr);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& dstOffset, uint32_t dstBaseAddr, sim::Count count,
             ASCSIM_SITE) {
  sim::scatter(ASCSIM_CALL, sim::require<T, sim::move_types>(), sim::counted(ASCSIM_CALL, count),
               sim::place(dst), sim::strided(src), sim::place(dstOffset), dstBaseAddr);
}

template <typename T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src,
             const LocalTensor<uint32_t>& dstOffset, uint32_t dstBaseAddr, sim::Mask mask,
             sim::U8 repeatTime, sim::U8 srcRepStride, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  sim::scatter(call, sim::require<T, sim::move_types>(), mask.times<true>(call, repeatTime),
               sim::place(dst), {sim::place(src), 1, srcRepStride.checked(call, "srcRepStride")},
               sim::place(dstOffset), dstBaseAddr);
}

// Fills dst with the first element of src.
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Count count,
               ASCSIM_SITE) {
  sim::elementwise(ASCSIM_CALL, sim::on<T, sim::move_types>(sim::Op::move),
                   sim::counted(ASCSIM_CALL, count), sim::strided(dst),
                   {sim::Source::From::first_element, sim::strided(src)});
}
#endif

ASCSIM_END_API
