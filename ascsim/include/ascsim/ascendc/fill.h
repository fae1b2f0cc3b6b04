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

template <typename T>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count),
             sim::on<T, sim::counted_move_types>(sim::Op::move), dst, scalarValue, nullptr);
}

template <typename T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const T& scalarValue, sim::Mask mask, sim::U8 repeatTime,
               sim::U16 dstBlockStride, sim::U8 dstRepeatStride, ASCSIM_SITE) {
  const UnaryRepeatParams params(dstBlockStride, 0, dstRepeatStride, 0);
  sim::apply(sim::Form::repeat<isSetMask>(ASCSIM_CALL, mask, repeatTime, params),
             sim::on<T, sim::any_type>(sim::Op::move), dst, scalarValue, nullptr);
}

template <typename T>
void CreateVecIndex(const LocalTensor<T>& dst, const T& firstValue, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count),
             sim::on<T, sim::floats | sim::signed_ints>(sim::Op::iota), dst, firstValue, nullptr);
}

template <typename T>
void CreateVecIndex(LocalTensor<T>& dst, const T& firstValue, sim::Mask mask, sim::U8 repeatTime,
                    sim::U16 dstBlkStride, sim::U8 dstRepStride, ASCSIM_SITE) {
  const UnaryRepeatParams params(dstBlkStride, 0, dstRepStride, 0);
  sim::apply(sim::Form::repeat<true>(ASCSIM_CALL, mask, repeatTime, params),
             sim::on<T, sim::floats | sim::signed_ints>(sim::Op::iota), dst, firstValue, nullptr);
}

template <typename T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::U8 repeatTime,
          const BrcbRepeatParams& repeatParams, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), repeatParams.dstBlkStride.checked(call, "dstBlkStride"),
                        repeatParams.dstRepStride.checked(call, "dstRepStride", 4095)};
  sim::broadcast_blocks(call, sim::require<T, sim::any_type>(),
                        repeatTime.checked(call, "repeatTime"), to, sim::place(src));
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseOffset, sim::Count count,
            ASCSIM_SITE) {
  sim::gather(ASCSIM_CALL, sim::require<T, sim::any_type>(), sim::counted(ASCSIM_CALL, count),
              sim::strided(dst), sim::place(src), sim::place(srcOffset), srcBaseOffset);
}

template <typename T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src,
            const LocalTensor<uint32_t>& srcOffset, uint32_t srcBaseOffset, sim::Mask mask,
            sim::U8 repeatTime, sim::U16 dstRepStride, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), 1, dstRepStride.checked(call, "dstRepStride")};
  sim::gather(call, sim::require<T, sim::any_type>(), mask.times<true>(call, repeatTime), to,
              sim::place(src), sim::place(srcOffset), srcBaseOffset);
}

template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Mask mask, sim::U8 repeatTime,
          const CopyRepeatParams& repeatParams, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const sim::Strided to{sim::place(dst), repeatParams.dstStride.checked(call, "dstStride"),
                        repeatParams.dstRepeatSize.checked(call, "dstRepeatSize", 4095)};
  const sim::Strided from{sim::place(src), repeatParams.srcStride.checked(call, "srcStride"),
                          repeatParams.srcRepeatSize.checked(call, "srcRepeatSize", 4095)};
  sim::copy_repeats(call, sim::require<T, sim::any_type>(), mask.times<isSetMask>(call, repeatTime),
                    to, from);
}

#if __NPU_ARCH__ == 3510
template <typename T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Count count, ASCSIM_SITE) {
  sim::apply(sim::Form::count(ASCSIM_CALL, count),
             sim::on<T, sim::counted_move_types>(sim::Op::move), dst, src, nullptr);
}

// Fills dst with the first element of src.
template <typename T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, sim::Count count,
               ASCSIM_SITE) {
  sim::elementwise(ASCSIM_CALL, sim::on<T, sim::any_type>(sim::Op::move),
                   sim::counted(ASCSIM_CALL, count), sim::strided(dst),
                   {sim::Source::From::first_element, sim::strided(src)});
}
#endif

ASCSIM_END_API
