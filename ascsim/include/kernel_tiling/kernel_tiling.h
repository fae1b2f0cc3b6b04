// The tiling data of the high-level calls, laid out as the host writes it. Of these members, ascsim
// reads only the shapes.
#pragma once

#include <cstdint>

// clang-format off
namespace AscendC::tiling {

struct SoftMaxTiling {
  uint32_t srcM, srcK, srcSize, outMaxM, outMaxK, outMaxSize, splitM, splitK, splitSize, reduceM,
      reduceK, reduceSize, rangeM, tailM, tailSplitSize, tailReduceSize;
};

struct RmsNormTiling {
  uint32_t bLength, sLength, hLength, originalHLength;
  float reciprocalOfHLength;
  uint32_t mainBshLength, mainBsLength, mainBsLengthAlign, loopRound, inputTailPos, tailBshLength,
      tailBsLength;
};

struct LayerNormTiling {
  uint32_t bLength, sLength, hLength, originalHLength, inputXSize, meanVarSize, numberOfTmpBuf,
      meanTmpTensorPos, meanTmpTensorSize, varianceTmpTensorPos, varianceTmpTensorSize, tmpBufSize,
      oneTmpSize, firstTmpStartPos, secondTmpStartPos, thirdTmpStartPos, loopRound, inputRoundSize,
      inputTailSize, inputTailPos, meanVarRoundSize, meanVarTailSize, meanVarTailPos, bshCurLength,
      bsCurLength;
  float lastDimValueBack;
};

struct LayerNormSeparateTiling {
  uint32_t aLength, rLength, halfAddRepeatTimes, rHeadLength;
  float k2Rec, k2RRec;
  uint32_t inputXSize, meanVarSize, numberOfTmpBuf, varianceTmpTensorPos, varianceTmpTensorSize,
      tmpBufSize, oneTmpSize, firstTmpStartPos, secondTmpStartPos, thirdTmpStartPos, loopRound,
      inputRoundSize, inputTailSize, inputTailPos, meanVarRoundSize, meanVarTailSize,
      meanVarTailPos, arCurLength, aCurLength;
  float rValueBack;
};

struct TopkTiling {
  int32_t tmpLocalSize, allDataSize, innerDataSize;
  uint32_t sortRepeat;
  int32_t mrgSortRepeat, kAlignFourBytes, kAlignTwoBytes, maskOffset, maskVreducev2FourBytes,
      maskVreducev2TwoBytes, mrgSortSrc1offset, mrgSortSrc2offset, mrgSortSrc3offset,
      mrgSortTwoQueueSrc1Offset, mrgFourQueueTailPara1, mrgFourQueueTailPara2, srcIndexOffset;
  uint32_t copyUbToUbBlockCount;
  int32_t topkMrgSrc1MaskSizeOffset, topkNSmallSrcIndexOffset;
  uint32_t vreduceValMask0, vreduceValMask1, vreduceIdxMask0, vreduceIdxMask1;
  uint16_t vreducehalfValMask0, vreducehalfValMask1, vreducehalfValMask2, vreducehalfValMask3,
      vreducehalfValMask4, vreducehalfValMask5, vreducehalfValMask6, vreducehalfValMask7;
};

struct TCubeTiling {
  int32_t usedCoreNum, M, N, Ka, Kb, singleCoreM, singleCoreN, singleCoreK, baseM, baseN, baseK,
      depthA1, depthB1, stepM, stepN, isBias, transLength, iterateOrder, shareMode, shareL1Size,
      shareL0CSize, shareUbSize, batchM, batchN, singleBatchM, singleBatchN, stepKa, stepKb,
      depthAL1CacheUB, depthBL1CacheUB, dbL0A, dbL0B, dbL0C, ALayoutInfoB, ALayoutInfoS,
      ALayoutInfoN, ALayoutInfoG, ALayoutInfoD, BLayoutInfoB, BLayoutInfoS, BLayoutInfoN,
      BLayoutInfoG, BLayoutInfoD, CLayoutInfoB, CLayoutInfoS1, CLayoutInfoN, CLayoutInfoG,
      CLayoutInfoS2, BatchNum, mxTypePara;
};

}  // namespace AscendC::tiling

#ifndef ASCSIM_HOST
// NOLINTBEGIN(misc-unused-using-decls): they are for kernels.
using AscendC::tiling::SoftMaxTiling, AscendC::tiling::RmsNormTiling,
    AscendC::tiling::LayerNormTiling, AscendC::tiling::LayerNormSeparateTiling,
    AscendC::tiling::TopkTiling, AscendC::tiling::TCubeTiling;
// NOLINTEND(misc-unused-using-decls)
#endif
// clang-format on
