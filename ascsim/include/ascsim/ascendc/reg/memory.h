// Loads and stores between UB and registers.
#pragma once

#include <utility>

#include "ascsim/ascendc/reg/registers.h"

ASCSIM_BEGIN_API

namespace sim {

// A distribution's enumerator holds its pattern and the width of its elements. A store's pattern
// is that of the load which undoes it.
constexpr uint8_t dist(Pattern pattern, int width) { return static_cast<int>(pattern) * 8 + width; }

template <auto distribution, typename T>
constexpr Layout layout_of() {
  constexpr int code = static_cast<int>(distribution);
  return {static_cast<Pattern>(code / 8), code % 8 != 0 ? code % 8 : static_cast<int>(sizeof(T))};
}

}  // namespace sim

namespace Reg {

enum class LoadDist : uint8_t {
  DIST_NORM = sim::dist(sim::Pattern::straight, 0),
  DIST_BRC_B8 = sim::dist(sim::Pattern::first, 1),
  DIST_BRC_B16 = sim::dist(sim::Pattern::first, 2),
  DIST_BRC_B32 = sim::dist(sim::Pattern::first, 4),
  DIST_US_B8 = sim::dist(sim::Pattern::doubled, 1),
  DIST_US_B16 = sim::dist(sim::Pattern::doubled, 2),
  DIST_DS_B8 = sim::dist(sim::Pattern::evens, 1),
  DIST_DS_B16 = sim::dist(sim::Pattern::evens, 2),
  DIST_UNPACK_B8 = sim::dist(sim::Pattern::unpack_low, 1),
  DIST_UNPACK_B16 = sim::dist(sim::Pattern::unpack_low, 2),
  DIST_UNPACK_B32 = sim::dist(sim::Pattern::unpack_low, 4),
  DIST_UNPACK4_B8 = sim::dist(sim::Pattern::unpack4, 1),
  DIST_BLK = sim::dist(sim::Pattern::first_block, 0),
  DIST_E2B_B16 = sim::dist(sim::Pattern::to_blocks, 2),
  DIST_E2B_B32 = sim::dist(sim::Pattern::to_blocks, 4),
  // Into two registers.
  DIST_DINTLV_B8 = sim::dist(sim::Pattern::odds, 1),
  DIST_DINTLV_B16 = sim::dist(sim::Pattern::odds, 2),
  DIST_DINTLV_B32 = sim::dist(sim::Pattern::odds, 4),
};

enum class StoreDist : uint8_t {
  DIST_NORM = sim::dist(sim::Pattern::straight, 0),
  DIST_NORM_B8 = sim::dist(sim::Pattern::straight, 1),
  DIST_NORM_B16 = sim::dist(sim::Pattern::straight, 2),
  DIST_NORM_B32 = sim::dist(sim::Pattern::straight, 4),
  DIST_FIRST_ELEMENT_B8 = sim::dist(sim::Pattern::first, 1),
  DIST_FIRST_ELEMENT_B16 = sim::dist(sim::Pattern::first, 2),
  DIST_FIRST_ELEMENT_B32 = sim::dist(sim::Pattern::first, 4),
  DIST_PACK_B16 = sim::dist(sim::Pattern::unpack_low, 1),
  DIST_PACK_B32 = sim::dist(sim::Pattern::unpack_low, 2),
  DIST_PACK_B64 = sim::dist(sim::Pattern::unpack_low, 4),
  DIST_PACK4_B32 = sim::dist(sim::Pattern::unpack4, 1),
  // From two registers.
  DIST_INTLV_B8 = sim::dist(sim::Pattern::odds, 1),
  DIST_INTLV_B16 = sim::dist(sim::Pattern::odds, 2),
  DIST_INTLV_B32 = sim::dist(sim::Pattern::odds, 4),
};

enum class MaskDist : uint8_t {
  DIST_NORM = static_cast<uint8_t>(sim::Pattern::straight),
  DIST_US = static_cast<uint8_t>(sim::Pattern::doubled),
  DIST_DS = static_cast<uint8_t>(sim::Pattern::evens),
  DIST_PACK = static_cast<uint8_t>(sim::Pattern::unpack_low),
};

enum class PostLiteral : uint8_t { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class DataCopyMode : uint8_t { DATA_BLOCK_COPY };

}  // namespace Reg

namespace sim {

// Where an access goes: POST_MODE_UPDATE moves the pointer after it, POST_MODE_NORMAL offsets it.
template <Reg::PostLiteral mode, typename T>
T* stepped(T*& address, int64_t elements) {
  if (mode == Reg::PostLiteral::POST_MODE_NORMAL) return address + elements;
  return std::exchange(address, address + elements);
}

template <typename T>
T* offset_by(T* address, Reg::AddrReg offset) {
  return address + offset.bytes / static_cast<int64_t>(sizeof(T));
}

template <Reg::LoadDist distribution, typename T, typename U>
void load_one(const Call& call, U& dst, const T* address) {
  constexpr Layout layout = layout_of<distribution, Actual<T, U>>();
  static_assert(layout.pattern != Pattern::odds, "this distribution fills two registers");
  if constexpr (U::REG_NUM == 1) {
    load(call, layout, dst.reg[0], address);
  } else {
    static_assert(layout.pattern == Pattern::straight, "a pair of registers takes DIST_NORM only");
    load(call, {Pattern::evens, lane_width<T, U>}, dst.reg[0], address);
    load(call, {Pattern::odds, lane_width<T, U>}, dst.reg[1], address);
  }
}

template <Reg::LoadDist distribution, typename T, typename U>
void load_two(const Call& call, U& dst0, U& dst1, const T* address) {
  constexpr Layout layout = layout_of<distribution, Actual<T, U>>();
  static_assert(layout.pattern == Pattern::odds, "this distribution fills one register");
  load(call, {Pattern::evens, layout.width}, dst0.reg[0], address);
  load(call, layout, dst1.reg[0], address);
}

template <Reg::StoreDist distribution, typename T, typename U>
void store_one(const Call& call, T* address, const U& src, const Register& mask) {
  constexpr Layout layout = layout_of<distribution, Actual<T, U>>();
  static_assert(layout.pattern != Pattern::odds, "this distribution takes two registers");
  if constexpr (U::REG_NUM == 1) {
    store(call, layout, address, src.reg[0], mask);
  } else {
    static_assert(layout.pattern == Pattern::straight, "a pair of registers takes DIST_NORM only");
    store_pair(call, sizeof(T), address, src.reg, mask);
  }
}

template <Reg::StoreDist distribution, typename T, typename U>
void store_two(const Call& call, T* address, const U& src0, const U& src1) {
  constexpr Layout layout = layout_of<distribution, Actual<T, U>>();
  static_assert(layout.pattern == Pattern::odds, "this distribution takes one register");
  store_interleaved(call, layout.width, address, src0.reg[0], src1.reg[0]);
}

// A pair of registers is 512 adjacent bytes in UB.
template <typename T, typename U>
void load_any(const Call& call, U& dst, Unaligned& state, const T* address, int64_t count) {
  const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
  for (int i = 0; i < U::REG_NUM; ++i) {
    const int64_t before = int64_t{i} * vector_bytes;
    load_unaligned(call, sizeof(Actual<T, U>), dst.reg[i], state,
                   reinterpret_cast<const char*>(address) + before,
                   i + 1 < U::REG_NUM ? vector_bytes : bytes - before);
  }
  if constexpr (U::REG_NUM == 2) {
    interleave(call, false, lane_width<T, U>, dst.reg[0], dst.reg[1], dst.reg[0], dst.reg[1]);
  }
}

template <typename T, typename U>
void store_any(const Call& call, T* address, const U& src, Unaligned& state, int64_t count) {
  const int64_t bytes = count * static_cast<int64_t>(sizeof(T));
  if constexpr (U::REG_NUM == 1) {
    store_unaligned(call, sizeof(Actual<T, U>), address, src.reg[0], state, bytes);
  } else {
    U whole = src;
    interleave(call, true, lane_width<T, U>, whole.reg[0], whole.reg[1], src.reg[0], src.reg[1]);
    store_unaligned(call, sizeof(T), address, whole.reg[0], state,
                    bytes < vector_bytes ? bytes : vector_bytes);
    if (bytes > vector_bytes) {
      store_unaligned(call, sizeof(T), address + count_of<T>(vector_bytes), whole.reg[1], state,
                      bytes - vector_bytes);
    }
  }
}

// For register `part` of R, whose elements are Ts in UB. A lane is as wide as its index at least.
template <typename T, typename R, typename Indices>
constexpr Indexing indexing(int part) {
  constexpr int index = lane_width<Reg::DefaultType, Indices>;
  constexpr int lane = lane_width<Reg::DefaultType, R>;
  static_assert(std::is_integral_v<typename Indices::ActualT> && index > 1,
                "indices are integers of 16 bits or more");
  return {sizeof(T) / R::REG_NUM, lane > index ? lane : index, index, sizeof(T), part * lane};
}

// Keeps the overloads for vector registers away from masks.
template <typename U>
using IfVector = std::void_t<typename U::ActualT>;

}  // namespace sim

namespace Reg {

#define ASCSIM_SPELLING(current, former) current
#include "ascsim/ascendc/reg/memory-inl.h"
#undef ASCSIM_SPELLING
#define ASCSIM_SPELLING(current, former) former
#include "ascsim/ascendc/reg/memory-inl.h"  // NOLINT(readability-duplicate-include)
#undef ASCSIM_SPELLING

// Each index is the offset of a block, in bytes.
template <typename T = DefaultType, typename U, typename S>
void GatherB(U& dstReg, T* baseAddr, S& index, MaskReg& mask, ASCSIM_SITE) {
  sim::gather(ASCSIM_CALL, {ONE_BLK_SIZE, ONE_BLK_SIZE, 4, 1}, dstReg.reg[0], baseAddr,
              index.reg[0], mask);
}

template <typename T = DefaultType, typename U>
void Load(U& dstReg, T* srcAddr, ASCSIM_SITE) {
  UnalignReg ureg;
  LoadUnAlignPre(ureg, srcAddr, site);
  LoadUnAlign(dstReg, ureg, srcAddr, site);
}

template <typename T = DefaultType, typename U>
void Store(T* dstAddr, U& srcReg, uint32_t count = U::REG_NUM * sim::vector_bytes / sizeof(T),
           ASCSIM_SITE) {
  UnalignReg ureg;
  StoreUnAlign(dstAddr, srcReg, ureg, count, site);
  StoreUnAlignPost(dstAddr, ureg, 0, site);
}

}  // namespace Reg

ASCSIM_END_API
