// Moving elements within and between registers.
#pragma once

#include "ascsim/ascendc/reg/registers.h"

ASCSIM_BEGIN_API

namespace sim {

template <typename T, typename U>
void rearrange_each(const Call& call, Pattern pattern, U& dst, const U& src, RegMask mask) {
  for (int i = 0; i < U::REG_NUM; ++i) {
    rearrange(call, {pattern, lane_width<T, U>}, dst.reg[i], src.reg[i], src.reg[i], mask);
  }
}

template <Reg::HighLowPart part>
void pack(const Call& call, int width, Register& dst, const Register& src) {
  constexpr bool low = part == Reg::HighLowPart::LOWEST;
  rearrange(call, {low ? Pattern::pack_low : Pattern::pack_high, width}, dst, src, src);
}

template <Reg::HighLowPart part>
void unpack(const Call& call, int width, Register& dst, const Register& src) {
  constexpr bool low = part == Reg::HighLowPart::LOWEST;
  rearrange(call, {low ? Pattern::unpack_low : Pattern::unpack_high, width}, dst, src, src);
}

}  // namespace sim

// The bytes that Squeeze has kept.
enum class SpecialPurposeReg : uint8_t { AR };

template <SpecialPurposeReg spr>
void ClearSpr(ASCSIM_SITE) {
  sim::squeezed(ASCSIM_CALL) = {};
}

template <SpecialPurposeReg spr>
int64_t GetSpr(ASCSIM_SITE) {
  return sim::squeezed(ASCSIM_CALL).counted;
}

namespace Reg {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_MOVE(Name, MaskName)                                                             \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U>  \
  void Name(U& dstReg, U& srcReg, const MaskReg& mask, ASCSIM_SITE) {                           \
    static_assert(mode == MaskMergeMode::MERGING, "this call only merges");                     \
    sim::rearrange_each<T>(ASCSIM_CALL, sim::Pattern::straight, dstReg, srcReg, {&mask, true}); \
  }                                                                                             \
  template <typename T = DefaultType, typename U>                                               \
  void Name(U& dstReg, U& srcReg, ASCSIM_SITE) {                                                \
    sim::rearrange_each<T>(ASCSIM_CALL, sim::Pattern::straight, dstReg, srcReg, {});            \
  }                                                                                             \
  inline void MaskName(MaskReg& dst, MaskReg& src, MaskReg& mask, ASCSIM_SITE) {                \
    sim::rearrange(ASCSIM_CALL, {sim::Pattern::straight, 1}, dst, src, src, {&mask});           \
  }                                                                                             \
  inline void MaskName(MaskReg& dst, MaskReg& src, ASCSIM_SITE) {                               \
    sim::rearrange(ASCSIM_CALL, {sim::Pattern::straight, 1}, dst, src, src);                    \
  }

#define ASCSIM_MASK_PAIR(Name, zips)                                                   \
  template <typename T>                                                                \
  void Name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1, ASCSIM_SITE) { \
    sim::interleave(ASCSIM_CALL, zips, sizeof(T), dst0, dst1, src0, src1);             \
  }

#define ASCSIM_PAIR(Name, zips)                                                                 \
  template <typename T = DefaultType, typename U>                                               \
  void Name(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, ASCSIM_SITE) {                      \
    for (int i = 0; i < U::REG_NUM; ++i) {                                                      \
      sim::interleave(ASCSIM_CALL, zips, sim::lane_width<T, U>, dstReg0.reg[i], dstReg1.reg[i], \
                      srcReg0.reg[i], srcReg1.reg[i]);                                          \
    }                                                                                           \
  }                                                                                             \
  ASCSIM_MASK_PAIR(Name, zips)                                                                  \
  ASCSIM_MASK_PAIR(Mask##Name, zips)

#define ASCSIM_MASK_PACK(Name, function)               \
  template <HighLowPart part = HighLowPart::LOWEST>    \
  void Name(MaskReg& dst, MaskReg& src, ASCSIM_SITE) { \
    sim::function<part>(ASCSIM_CALL, 1, dst, src);     \
  }
// NOLINTEND(bugprone-macro-parentheses)

// Copy and the names that begin with Mask are former ones.
ASCSIM_MOVE(Move, Move)
ASCSIM_MOVE(Copy, MaskMov)
ASCSIM_PAIR(Interleave, true)
ASCSIM_PAIR(DeInterleave, false)
ASCSIM_MASK_PACK(Pack, pack)
ASCSIM_MASK_PACK(MaskPack, pack)
ASCSIM_MASK_PACK(UnPack, unpack)
ASCSIM_MASK_PACK(MaskUnPack, unpack)

#undef ASCSIM_MOVE
#undef ASCSIM_MASK_PAIR
#undef ASCSIM_PAIR
#undef ASCSIM_MASK_PACK

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename S, typename V>
void Pack(S& dstReg, V& srcReg, ASCSIM_SITE) {
  using Narrow = sim::Actual<T, S>;
  using Wide = sim::Actual<U, V>;
  static_assert(
      std::is_unsigned_v<Narrow> && std::is_integral_v<Wide> && sizeof(Wide) == 2 * sizeof(Narrow),
      "Pack makes unsigned integers of half the width");
  sim::pack<part>(ASCSIM_CALL, sizeof(Narrow), dstReg.reg[0], srcReg.reg[0]);
}

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename S, typename V>
void UnPack(S& dstReg, V& srcReg, ASCSIM_SITE) {
  using Wide = sim::Actual<T, S>;
  using Narrow = sim::Actual<U, V>;
  static_assert(std::is_integral_v<Narrow> && std::is_signed_v<Wide> == std::is_signed_v<Narrow> &&
                    sizeof(Wide) == 2 * sizeof(Narrow),
                "UnPack makes integers of twice the width");
  sim::unpack<part>(ASCSIM_CALL, sizeof(Narrow), dstReg.reg[0], srcReg.reg[0]);
  if (std::is_unsigned_v<Narrow>) return;
  sim::compute(ASCSIM_CALL, {sim::Op::cast, sim::type_of<Wide>, sim::type_of<Narrow>},
               sim::into(dstReg), sim::from(dstReg), {}, {});
}

template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Duplicate(S& dstReg, S& srcReg, MaskReg& mask, ASCSIM_SITE) {
  constexpr auto pattern = pos == HighLowPart::LOWEST ? sim::Pattern::first : sim::Pattern::last;
  sim::rearrange_each<T>(ASCSIM_CALL, pattern, dstReg, srcReg, sim::masked<mode, true>(mask));
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dstReg, S& srcReg, V& indexReg, ASCSIM_SITE) {
  static_assert(sim::lane_width<T, S> == sim::lane_width<U, V> && S::REG_NUM == 1,
                "indices are as wide as the elements");
  sim::gather(ASCSIM_CALL, sim::lane_width<T, S>, dstReg.reg[0], srcReg.reg[0], indexReg.reg[0]);
}

enum class GatherMaskMode : uint8_t { NO_STORE_REG, STORE_REG };

template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
void Squeeze(U& dstReg, U& srcReg, MaskReg& mask, ASCSIM_SITE) {
  static_assert(sizeof(sim::Actual<T, U>) <= 4, "this takes elements of up to 32 bits");
  sim::squeeze(ASCSIM_CALL, sim::lane_width<T, U>, dstReg.reg[0], srcReg.reg[0], mask,
               store == GatherMaskMode::STORE_REG);
}

// Its former name.
template <typename T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, typename U>
void GatherMask(U& dstReg, U& srcReg, MaskReg& mask, ASCSIM_SITE) {
  Squeeze<T, store>(dstReg, srcReg, mask, site);
}

template <typename T = DefaultType, typename U>
void Unsqueeze(U& dstReg, MaskReg& mask, ASCSIM_SITE) {
  sim::unsqueeze(ASCSIM_CALL,
                 sim::size_of(sim::require<sim::Actual<T, U>, sim::ints | sim::short_ints>()),
                 dstReg.reg[0], mask);
}

using AscendC::ClearSpr, AscendC::GetSpr;  // NOLINT(misc-unused-using-decls)

}  // namespace Reg

ASCSIM_END_API
