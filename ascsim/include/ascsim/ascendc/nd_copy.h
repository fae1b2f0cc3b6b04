// The copies of 3510 that have more than two dimensions.
#pragma once

#include "ascsim/ascendc/data_copy.h"

ASCSIM_BEGIN_API

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xffff;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad;
  uint16_t loopRpSize = unsetPad;
  bool ascOptimize = false;
};

// NOLINTBEGIN(modernize-avoid-c-arrays): as in CANN.
template <uint8_t dim>
struct NdDmaLoopInfo {
  static_assert(dim >= 1 && dim <= 5, "a copy has 1 to 5 dimensions");
  uint64_t loopSrcStride[dim] = {};
  sim::U32 loopDstStride[dim] = {};
  sim::U32 loopSize[dim] = {};
  sim::U8 loopLpSize[dim] = {};
  sim::U8 loopRpSize[dim] = {};
};
// NOLINTEND(modernize-avoid-c-arrays)

template <typename T, uint8_t dim>
struct NdDmaParams {
  NdDmaLoopInfo<dim> loopInfo;
  T constantValue;
};

inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <typename T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;
inline constexpr NdDmaConfig kDefaultMultiCopyConfig{};

template <typename T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src,
              const NdDmaParams<T, dim>& params, ASCSIM_SITE) {
  constexpr bool own_left = config.loopLpSize == NdDmaConfig::unsetPad;
  constexpr bool own_right = config.loopRpSize == NdDmaConfig::unsetPad;
  static_assert((own_left || config.loopLpSize < 256) && (own_right || config.loopRpSize < 256),
                "padding is 255 elements at most");
  sim::NdCopy shape{{}, sizeof(T), config.isNearestValueMode, sim::bits_of(params.constantValue)};
  const NdDmaLoopInfo<dim>& info = params.loopInfo;
  const sim::Call call = ASCSIM_CALL;
  for (size_t i = 0; i < dim; ++i) {
    shape.dimensions[i] = {
        info.loopSize[i].checked(call, "loopSize"), static_cast<int64_t>(info.loopSrcStride[i]),
        info.loopDstStride[i].checked(call, "loopDstStride"),
        own_left ? info.loopLpSize[i].checked(call, "loopLpSize") : config.loopLpSize,
        own_right ? info.loopRpSize[i].checked(call, "loopRpSize") : config.loopRpSize};
  }
  sim::copy(call, sim::place(dst), sim::place(src), shape);
}

inline void NdDmaDci(ASCSIM_SITE) { sim::invalidate_nd_cache(ASCSIM_CALL); }

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
  sim::Member<uint32_t> loop1Size{0};
  sim::Member<uint32_t> loop2Size{0};
  uint64_t loop1SrcStride = 0;
  uint64_t loop1DstStride = 0;
  uint64_t loop2SrcStride = 0;
  uint64_t loop2DstStride = 0;

  LoopModeParams() = default;
  LoopModeParams(sim::U32 size1, sim::U32 size2, uint64_t src1, uint64_t dst1, uint64_t src2,
                 uint64_t dst2)
      : loop1Size(size1),
        loop2Size(size2),
        loop1SrcStride(src1),
        loop1DstStride(dst1),
        loop2SrcStride(src2),
        loop2DstStride(dst2) {}
};

inline void SetLoopModePara(const LoopModeParams& loopParams, DataCopyMVType type, ASCSIM_SITE) {
  const sim::Call call = ASCSIM_CALL;
  const auto loop = [&](const sim::Member<uint32_t>& count, int64_t source, int64_t destination) {
    return sim::CopyLoop{count.checked(call, "a loop's size"), source, destination};
  };
  sim::set_copy_loops(
      call, type == DataCopyMVType::OUT_TO_UB,
      loop(loopParams.loop1Size, loopParams.loop1SrcStride, loopParams.loop1DstStride),
      loop(loopParams.loop2Size, loopParams.loop2SrcStride, loopParams.loop2DstStride));
}

inline void ResetLoopModePara(DataCopyMVType type, ASCSIM_SITE) {
  sim::set_copy_loops(ASCSIM_CALL, type == DataCopyMVType::OUT_TO_UB, {}, {});
}

ASCSIM_END_API
