// Vector functions, and the registers that live inside them.
#pragma once

#include <utility>

#include "ascsim/ascendc/accuracy.h"
#include "ascsim/ascendc/reduce.h"
#include "ascsim/ascendc/select.h"
#include "ascsim/detail/reg.h"

// NOLINTBEGIN(bugprone-reserved-identifier): these are CANN's names.
// With these, all of a vector function has one return address, which tells its calls apart.
#define __simd_vf__ __attribute__((noinline))
#define __simd_callee__ __attribute__((always_inline))
#define __local_mem__
#define __VEC_SCOPE__ if (const ::AscendC::sim::VectorScope ascsim_scope; true)
// NOLINTEND(bugprone-reserved-identifier)

// Of the function that declares a register, since a default argument is evaluated there.
#define ASCSIM_RETURN_ADDRESS const void* return_address = __builtin_return_address(0)

ASCSIM_BEGIN_API

namespace sim {

using ascsim::detail::Pattern;  // And not the namespace of that name.

struct VectorScope {
  explicit VectorScope(ASCSIM_SITE) { begin_vector_function(site.call("vector function")); }
  VectorScope(const VectorScope&) = delete;
  VectorScope& operator=(const VectorScope&) = delete;
  ~VectorScope() { end_vector_function(); }
};

}  // namespace sim

namespace Reg {

struct DefaultType {};
using ReduceType = AscendC::ReduceType;
enum class MaskMergeMode : uint8_t { UNKNOWN, MERGING, ZEROING };
enum class HighLowPart : uint8_t { LOWEST, HIGHEST };
enum class MemType : uint8_t {
  VEC_STORE,
  VEC_LOAD,
  VEC_ALL,
  SCALAR_STORE,
  SCALAR_LOAD,
  SCALAR_ALL
};

// Up to VL128, the value is the number of active lanes.
enum class MaskPattern : uint8_t {
  ALLF = 0,
  VL1 = 1,
  VL2 = 2,
  VL3 = 3,
  VL4 = 4,
  VL8 = 8,
  VL16 = 16,
  VL32 = 32,
  VL64 = 64,
  VL128 = 128,
  ALL = 129,
  M3 = 130,
  M4 = 131,
  H = 132,
  Q = 133,
};

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{};
inline constexpr RegTrait RegTraitNumTwo{2};

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
  using ActualT = T;
  static constexpr RegTrait trait = regTrait;
  static constexpr int REG_NUM = regTrait.REG_NUM;
  static_assert(sim::type_of<T> != sim::Type::other, "a register holds numbers");
  static_assert(REG_NUM == 1 || sizeof(T) == 8 || std::is_same_v<T, complex32>,
                "a pair of registers holds elements of 64 bits, or complex numbers");

  RegTensor(ASCSIM_SITE, ASCSIM_RETURN_ADDRESS)
      : RegTensor(site.call("RegTensor"), return_address, std::make_index_sequence<REG_NUM>()) {}

  // Of a pair, the lower halves of the elements, and then the upper.
  sim::Register reg[REG_NUM];  // NOLINT(modernize-avoid-c-arrays): as in CANN.

 private:
  template <size_t... index>
  RegTensor(const sim::Call& call, const void* return_address,
            std::index_sequence<index...> /*each*/)
      : reg{{call, (void(index), return_address)}...} {}
};

struct MaskReg : sim::Register {
  MaskReg(ASCSIM_SITE, ASCSIM_RETURN_ADDRESS) : Register(site.call("MaskReg"), return_address) {}
};

struct UnalignReg : sim::Unaligned {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
  int64_t bytes = 0;
};

// Takes one to four pairs of a loop's index and its stride in elements.
template <typename T>
AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1 = 0, uint32_t stride1 = 0,
                      uint16_t index2 = 0, uint32_t stride2 = 0, uint16_t index3 = 0,
                      uint32_t stride3 = 0) {
  const uint32_t elements =
      index0 * stride0 + index1 * stride1 + index2 * stride2 + index3 * stride3;
  return {static_cast<int32_t>(elements * sizeof(T))};
}

template <typename T, MaskPattern mode = MaskPattern::ALL,
          const RegTrait& regTrait = RegTraitNumOne>
MaskReg CreateMask(ASCSIM_SITE, ASCSIM_RETURN_ADDRESS) {
  constexpr int width = sizeof(T) / regTrait.REG_NUM;
  int64_t lanes = sim::vector_bytes / width;
  if (mode < MaskPattern::ALL) lanes = static_cast<int64_t>(mode);
  if (mode == MaskPattern::H) lanes /= 2;
  if (mode == MaskPattern::Q) lanes /= 4;
  int step = 1;
  if (mode == MaskPattern::M3) step = 3;
  if (mode == MaskPattern::M4) step = 4;
  MaskReg mask(site, return_address);
  sim::make_mask(ASCSIM_CALL, mask, width, lanes, step);
  return mask;
}

template <typename T, const RegTrait& regTrait = RegTraitNumOne>
MaskReg UpdateMask(uint32_t& scalarValue, ASCSIM_SITE, ASCSIM_RETURN_ADDRESS) {
  constexpr int width = sizeof(T) / regTrait.REG_NUM;
  constexpr uint32_t lanes = sim::vector_bytes / width;
  MaskReg mask(site, return_address);
  sim::make_mask(ASCSIM_CALL, mask, width, scalarValue, 1);
  scalarValue = scalarValue < lanes ? 0 : scalarValue - lanes;
  return mask;
}

template <typename T>
MaskReg MoveMask(ASCSIM_SITE, ASCSIM_RETURN_ADDRESS) {
  static_assert(sizeof(T) == 2 || sizeof(T) == 4, "this takes elements of 16 or 32 bits");
  MaskReg mask(site, return_address);
  sim::move_mask(ASCSIM_CALL, mask, sizeof(T));
  return mask;
}

template <MemType src, MemType dst>
void LocalMemBar(ASCSIM_SITE) {
  constexpr bool all = src == MemType::VEC_ALL && dst == MemType::VEC_ALL;
  constexpr bool store_load = src == MemType::VEC_STORE && dst == MemType::VEC_LOAD;
  constexpr bool load_store = src == MemType::VEC_LOAD && dst == MemType::VEC_STORE;
  constexpr bool store_store = src == MemType::VEC_STORE && dst == MemType::VEC_STORE;
  // Those with the scalar unit order nothing that ascsim follows.
  static_assert(src > MemType::VEC_ALL || dst > MemType::VEC_ALL || all || store_load ||
                    load_store || store_store,
                "there is no such barrier");
  sim::memory_barrier(ASCSIM_CALL, all || store_load, all || load_store, all || store_store);
}

}  // namespace Reg

namespace MicroAPI = Reg;

namespace sim {

// The element type of register type R, which an explicit template argument T must agree with.
template <typename T, typename R>
struct ElementOf {
  using Type = typename R::ActualT;
  static_assert(SupportType<T, Reg::DefaultType, Type>(), "the register holds another type");
};
template <typename T, typename R>
using Actual = typename ElementOf<T, R>::Type;

template <typename T, const Reg::RegTrait& trait>
RegSource from(const Reg::RegTensor<T, trait>& source) {
  return {source.reg, 0, trait.REG_NUM == 2};
}

template <typename T, const Reg::RegTrait& trait>
RegTarget into(Reg::RegTensor<T, trait>& target) {
  return {target.reg, trait.REG_NUM == 2};
}

// The bytes of a lane in each of R's registers.
template <typename T, typename R>
constexpr int lane_width = sizeof(Actual<T, R>) / R::REG_NUM;

template <Reg::MaskMergeMode mode, bool can_merge = false>
RegMask masked(const Reg::MaskReg& mask) {
  constexpr bool merging = mode == Reg::MaskMergeMode::MERGING;
  static_assert(!merging || can_merge, "this call has no such MaskMergeMode");
  return {&mask, merging};
}

}  // namespace sim

ASCSIM_END_API

template <auto funcPtr, typename... Args>
void asc_vf_call(Args&&... args) {
  static_assert((std::is_convertible_v<Args, bool> && ...),
                "a vector function takes numbers and __ubuf__ pointers only");
  __VEC_SCOPE__ { funcPtr(args...); }
}

ASCSIM_BEGIN_API
template <auto funcPtr, typename... Args>
void VF_CALL(Args&&... args) {
  asc_vf_call<funcPtr>(args...);
}
ASCSIM_END_API
