// Broadcast, and filling global memory.
#pragma once

#include "ascsim/ascendc/data_copy.h"
#include "ascsim/ascendc/fill.h"
#include "ascsim/ascendc/high_level/operands.h"
#include "ascsim/ascendc/pipe.h"

ASCSIM_BEGIN_API

namespace sim {

template <typename T>
void broadcast_to(const HighLevel& high, const LocalTensor<T>& dst, const LocalTensor<T>& src, int64_t rank,
                  const uint32_t* dstShape, const uint32_t* srcShape) {
  check_range(high.call, "the rank", rank, 1, most_dimensions);
  Extents to{static_cast<int>(rank < most_dimensions ? rank : most_dimensions)};
  Extents from = to;
  for (int axis = 0; axis < to.rank; ++axis) {
    to.sizes[axis] = dstShape[axis];
    from.sizes[axis] = srcShape[axis];
  }
  if (to.rank > 0) broadcast(high, term(dst), term(src), to, from);
}

// Through the UB that the TPipe has left, a piece at a time.
template <typename T>
void fill_global(const char* name, const GlobalTensor<T>& dst, uint64_t size, T value, Site site) {
  using Word = std::conditional_t<sizeof(T) <= 2, uint16_t, uint32_t>;
  const Call call = site.call(name);
  const uint64_t bits = bits_of(value) * (sizeof(T) == 1 ? 0x101 : 1);
  const Local stack = stack_buffer(call);
  const int64_t bytes = bytes_of<T>(size);
  const int64_t most = 255 * ONE_REPEAT_BYTE_SIZE;
  const int64_t room = (stack.end - stack.address < most ? stack.end - stack.address : most) / ONE_BLK_SIZE * ONE_BLK_SIZE;
  check_range(call, "the UB that the TPipe has left", room, ONE_BLK_SIZE, most);
  if (room <= 0) return;
  constexpr Type type = sizeof(T) == 8 ? Type::u64 : type_of<Word>;
  elementwise(call, {Op::move, type, type}, counted(call, room / size_of(type)), {stack}, {Source::From::scalar, {}, bits});
  const int id = free_event_id(call, {Pipe::v, Pipe::mte3}, false);
  set_flag(call, {Pipe::v, Pipe::mte3}, id);
  wait_flag(call, {Pipe::v, Pipe::mte3}, id);
  for (int64_t done = 0; done < bytes; done += room) {
    copy(call, place(dst[count_of<T>(done)]), stack, {1, bytes - done < room ? bytes - done : room, 0, 0, false, true}, sizeof(T));
  }
  barrier(call, Pipe::mte3);
}

}  // namespace sim

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define ASCSIM_BROADCAST(Name) \
  ASCSIM_HIGH_LEVEL((typename T, int32_t dim, int32_t axis, bool isReuseSource = false), Name, \
                    (const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,), (), \
                    sim::broadcast_to(high, dst, src, dim, dstShape, srcShape))
// NOLINTEND(bugprone-macro-parentheses)
ASCSIM_BROADCAST(Broadcast)
ASCSIM_BROADCAST(BroadCast)
#undef ASCSIM_BROADCAST

#if __NPU_ARCH__ == 3510
struct BroadcastTiling {
  uint32_t oriRank;
};

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/, const uint32_t* /*srcShape*/, bool srcInnerPad,
                            BroadcastTiling& tiling, ASCSIM_SITE) {
  sim::check_range(ASCSIM_CALL, "srcInnerPad", srcInnerPad ? 1 : 0, 0, 0);
  tiling.oriRank = rank;
}

template <typename T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr, bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, const uint32_t* srcShape,
               BroadcastTiling* tiling, ASCSIM_SITE) {
  sim::broadcast_to({ASCSIM_CALL}, dst, src, tiling->oriRank, dstShape, srcShape);
}
#endif

template <typename T>
void Fill(GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, T value, ASCSIM_SITE) {
  sim::fill_global(__func__, gmWorkspaceAddr, size, value, site);
}

template <typename T>
void InitGlobalMemory(GlobalTensor<T>& gmWorkspaceAddr, uint64_t size, T value, ASCSIM_SITE) {
  sim::fill_global(__func__, gmWorkspaceAddr, size, value, site);
}

template <typename T>
void InitOutput(GlobalTensor<T> gmWorkspaceAddr, uint32_t size, T value = 0, ASCSIM_SITE) {
  sim::fill_global(__func__, gmWorkspaceAddr, size, value, site);
}

ASCSIM_END_API
