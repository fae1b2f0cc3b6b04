// The cube's basic calls, and the high-level vector calls that ascsim lacks. None is simulated.
#pragma once

#include "ascsim/ascendc/tensor.h"
#include "ascsim/ascendc/unsimulated.h"

ASCSIM_BEGIN_API

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_PARAMS(Name, ...)                          \
  struct Name {                                           \
    template <typename... Args>                           \
    constexpr Name(const Args&... /*values*/) : Name() {} \
    constexpr Name() = default;                           \
    uint64_t __VA_ARGS__;                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_PARAMS(Nd2NzParams, ndNum{}, nValue{}, dValue{}, srcNdMatrixStride{}, srcDValue{},
              dstNzC0Stride{}, dstNzNStride{}, dstNzMatrixStride{});
ASCSIM_PARAMS(Nz2NdParamsFull, ndNum{}, nValue{}, dValue{}, srcNdMatrixStride{}, srcNStride{},
              dstDStride{}, dstNdMatrixStride{});
ASCSIM_PARAMS(LoadData2DParams, startIndex{}, repeatTimes{}, srcStride{}, sid{}, dstGap{},
              ifTranspose{}, addrMode{});
ASCSIM_PARAMS(LoadData2DParamsV2, mStartPosition{}, kStartPosition{}, mStep{}, kStep{}, srcStride{},
              dstStride{}, ifTranspose{}, sid{});
ASCSIM_PARAMS(LoadData2dTransposeParams, startIndex{}, repeatTimes{}, srcStride{}, dstGap{},
              dstFracGap{}, addrMode{});
ASCSIM_PARAMS(MmadParams, m{}, n{}, k{}, isBias{}, unitFlag{}, cmatrixSource{}, cmatrixInitVal{},
              kDirectionAlign{}, disableGemv{});
ASCSIM_PARAMS(FixpipeParamsV220, nSize{}, mSize{}, srcStride{}, dstStride{}, quantPre{},
              deqScalar{}, ndNum{}, srcNdStride{}, dstNdStride{}, reluEn{}, unitFlag{},
              isChannelSplit{});
#undef ASCSIM_PARAMS
using LoadData2dParams = LoadData2DParams;

ASCSIM_UNSIMULATED(LoadData)
ASCSIM_UNSIMULATED(LoadDataWithTranspose)
ASCSIM_UNSIMULATED(InitConstValue)
ASCSIM_UNSIMULATED(Mmad)
ASCSIM_UNSIMULATED(Fixpipe)
ASCSIM_UNSIMULATED(SetFixpipeNz2ndFlag)
ASCSIM_UNSIMULATED(SetFixpipePreQuantFlag)
ASCSIM_UNSIMULATED(SetHF32Mode)

ASCSIM_UNSIMULATED(CastDeq)
ASCSIM_UNSIMULATED(CastDequant)
ASCSIM_UNSIMULATED(AddDeqRelu)
ASCSIM_UNSIMULATED(AscendAntiQuant)
ASCSIM_UNSIMULATED(Lgamma)
ASCSIM_UNSIMULATED(Digamma)
ASCSIM_UNSIMULATED(LogSoftMax)
ASCSIM_UNSIMULATED(DropOut)
ASCSIM_UNSIMULATED(Pad)
ASCSIM_UNSIMULATED(UnPad)
ASCSIM_UNSIMULATED(PhiloxRandom)

template <typename To, typename From, typename Params,
          typename = std::enable_if_t<SupportType<Params, Nd2NzParams, Nz2NdParamsFull>()>>
void DataCopy(const To& /*dst*/, const From& /*src*/, const Params& /*params*/, ASCSIM_SITE) {
  ASCSIM_LACKS(DataCopy to or from the NZ format);
}

ASCSIM_END_API

// NOLINTNEXTLINE(performance-enum-size): as in CANN.
enum QuantMode_t {
  NoQuant,
  F322F16,
  F322BF16,
  DEQF16,
  VDEQF16,
  QF322B8_PRE,
  VQF322B8_PRE,
  REQ8,
  VREQ8
};
