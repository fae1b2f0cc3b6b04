// Transposes, and on 3510 the interleaving of tensors.
#pragma once

#include "ascsim/ascendc/high_level/operands.h"

ASCSIM_BEGIN_API

constexpr uint8_t NCHW_CONV_ADDR_LIST_SIZE = 16;

enum class TransposeType : uint8_t {
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW
};

struct TransDataTo5HDParams {
  constexpr TransDataTo5HDParams() = default;
  constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, sim::U8 times, sim::U16 dstRep,
                                 sim::U16 srcRep)
      : dstHighHalf(dstHigh),
        srcHighHalf(srcHigh),
        repeatTimes(times),
        dstRepStride(dstRep),
        srcRepStride(srcRep) {}

  bool dstHighHalf = false;
  bool srcHighHalf = false;
  sim::Member<uint8_t> repeatTimes{1};
  sim::Member<uint16_t> dstRepStride{0};
  sim::Member<uint16_t> srcRepStride{0};
};

struct TransposeParamsExt {
  constexpr TransposeParamsExt() = default;
  constexpr TransposeParamsExt(uint16_t n, uint16_t c, uint16_t h, uint16_t w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}

  uint16_t nSize = 0;
  uint16_t cSize = 0;
  uint16_t hSize = 0;
  uint16_t wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

namespace sim {

// Each of `dst` and `src` gives the place of a row.
template <typename T, typename Rows, typename Sources>
void transpose_rows(const Call& call, const TransDataTo5HDParams& p, Rows dst, Sources src) {
  BlockTranspose transpose{{},
                           {},
                           size_of(require<T, common_types | short_ints>()),
                           p.repeatTimes.checked(call, "repeatTimes"),
                           p.dstRepStride.checked(call, "dstRepStride"),
                           p.srcRepStride.checked(call, "srcRepStride"),
                           p.dstHighHalf,
                           p.srcHighHalf};
  for (uint32_t row = 0; row < NCHW_CONV_ADDR_LIST_SIZE; ++row) {
    transpose.dst[row] = dst(row);
    transpose.src[row] = src(row);
  }
  transpose_blocks(call, transpose);
}

}  // namespace sim

template <typename T>
void TransDataTo5HD(const LocalTensor<T>* dstList, const LocalTensor<T>* srcList,
                    const TransDataTo5HDParams& params, ASCSIM_SITE) {
  sim::transpose_rows<T>(
      ASCSIM_CALL, params, [&](uint32_t row) { return sim::place(dstList[row]); },
      [&](uint32_t row) { return sim::place(srcList[row]); });
}

template <typename T>
void TransDataTo5HD(const uint64_t* dstList, const uint64_t* srcList,
                    const TransDataTo5HDParams& params, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  sim::transpose_rows<T>(
      call, params, [&](uint32_t row) { return sim::tensor_at(call, dstList[row]); },
      [&](uint32_t row) { return sim::tensor_at(call, srcList[row]); });
}

// Of 16 x 16 elements.
template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src, ASCSIM_SITE) {
  static_assert(sizeof(T) == 2, "this takes elements of 16 bits");
  sim::transpose_rows<T>(
      ASCSIM_CALL, {}, [&](uint32_t row) { return sim::place(dst[16 * row]); },
      [&](uint32_t row) { return sim::place(src[16 * row]); });
}

template <typename T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const sim::Workspace& sharedTmpBuffer, const TransposeParamsExt& params,
               ASCSIM_SITE) {
  const int64_t plane = int64_t{params.hSize} * params.wSize;
  const auto swap = [&, call = ASCSIM_CALL](int64_t batch, int64_t rows, int64_t columns) {
    sim::transpose({call, &sim::place(sharedTmpBuffer)}, sim::term(dst), sim::term(src), batch,
                   rows, columns);
  };
  if (params.transposeType == TransposeType::TRANSPOSE_ND2ND_B16) return swap(1, 16, 16);
  if (params.transposeType == TransposeType::TRANSPOSE_NCHW2NHWC) {
    return swap(params.nSize, params.cSize, plane);
  }
  swap(params.nSize, plane, params.cSize);
}

#if __NPU_ARCH__ == 3510
template <typename T>
void Interleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,
                const LocalTensor<T>& src1, int32_t count, ASCSIM_SITE) {
  sim::interleave(ASCSIM_CALL, true, count, sim::term(dst0), sim::term(dst1), sim::term(src0),
                  sim::term(src1));
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1,
                  const LocalTensor<T>& src0, const LocalTensor<T>& src1, int32_t count,
                  ASCSIM_SITE) {
  sim::interleave(ASCSIM_CALL, false, count, sim::term(dst0), sim::term(dst1), sim::term(src0),
                  sim::term(src1));
}

template <typename T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int32_t srcCount, ASCSIM_SITE) {
  sim::interleave(ASCSIM_CALL, false, srcCount / 2, sim::term(dst0), sim::term(dst1),
                  sim::term(src), {});
}
#endif

ASCSIM_END_API
