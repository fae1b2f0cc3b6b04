// Broadcast, and filling global memory.
#pragma once

#include "ascsim/ascendc/high_level/operands.h"

ASCSIM_BEGIN_API

namespace sim {

template <typename T>
void broadcast_to(const HighLevel& high, const LocalTensor<T>& dst, const LocalTensor<T>& src,
                  int64_t rank, const uint32_t* dstShape, const uint32_t* srcShape,
                  std::optional<int> only_axis = {}) {
  check_range(high.call, "the rank", rank, 1, most_dimensions);
  Extents to{static_cast<int>(rank < most_dimensions ? rank : most_dimensions)};
  Extents from = to;
  for (int axis = 0; axis < to.rank; ++axis) {
    to.sizes[axis] = dstShape[axis];
    from.sizes[axis] = srcShape[axis];
  }
  if (to.rank > 0) broadcast(high, term(dst), term(src), only_axis, to, from);
}

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define ASCSIM_BROADCAST(Name)                                                         \
  ASCSIM_HIGH_LEVEL(                                                                   \
      (typename T, int32_t dim, int32_t axis, bool isReuseSource = false), Name,       \
      (const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, \
       const uint32_t* srcShape, ),                                                    \
      (), static_assert(dim <= 2 && axis < 2, "it takes one or two axes");             \
      sim::broadcast_to(high, dst, src, dim, dstShape, srcShape, dim == 2 ? axis : 0))
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_BROADCAST(Broadcast)
ASCSIM_BROADCAST(BroadCast)
#undef ASCSIM_BROADCAST

#if __NPU_ARCH__ == 3510
struct BroadcastTiling {
  uint32_t oriRank;
};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/,
                            const uint32_t* /*srcShape*/, bool srcInnerPad, BroadcastTiling& tiling,
                            ASCSIM_SITE) {
  sim::check_range(ASCSIM_CALL, "srcInnerPad", srcInnerPad ? 1 : 0, 0, 0);
  tiling.oriRank = rank;
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr,
          uint32_t* constSrcShape = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, BroadcastTiling* tiling, ASCSIM_SITE) {
  sim::broadcast_to({ASCSIM_CALL}, dst, src, tiling->oriRank, dstShape, srcShape);
}
#endif

template <typename T>
void Fill(GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, T value, ASCSIM_SITE) {
  sim::fill_global(ASCSIM_CALL, sim::place(gmWorkspaceAddr), sim::bytes_of<T>(size),
                   sim::bits_of(value), sizeof(T), true);
}

template <typename T>
void InitGlobalMemory(GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, T value, ASCSIM_SITE) {
  sim::fill_global(ASCSIM_CALL, sim::place(gmWorkspaceAddr), sim::bytes_of<T>(size),
                   sim::bits_of(value), sizeof(T), true);
}

template <typename T>
void InitOutput(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, T value = 0, ASCSIM_SITE) {
  sim::fill_global(ASCSIM_CALL, sim::place(gmWorkspaceAddr), sim::bytes_of<T>(size),
                   sim::bits_of(value), sizeof(T), false);
}

ASCSIM_END_API
