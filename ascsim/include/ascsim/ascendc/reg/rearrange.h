// Moving elements within and between registers.
#pragma once

#include "ascsim/ascendc/reg/registers.h"

ASCSIM_BEGIN_API

namespace sim {

// Both results come from the sources as they were, even if they are the same registers.
inline void rearrange_pair(const Call& call, bool interleave, int width, Register& dst0,
                           Register& dst1, const Register& src0, const Register& src1) {
  Register first = dst0;
  rearrange(call, {interleave ? Pattern::interleave_low : Pattern::evens, width}, first, src0,
            src1);
  rearrange(call, {interleave ? Pattern::interleave_high : Pattern::odds, width}, dst1, src0, src1);
  dst0 = first;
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

namespace Reg {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_MOVE(Name, MaskName)                                                            \
  template <typename T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, typename U> \
  void Name(U& dstReg, U& srcReg, const MaskReg& mask, ASCSIM_SITE) {                          \
    static_assert(mode == MaskMergeMode::MERGING, "this call only merges");                    \
    sim::rearrange(ASCSIM_CALL, {sim::Pattern::straight, sizeof(sim::Actual<T, U>)}, dstReg,   \
                   srcReg, srcReg, {&mask, true});                                             \
  }                                                                                            \
  template <typename T = DefaultType, typename U>                                              \
  void Name(U& dstReg, U& srcReg, ASCSIM_SITE) {                                               \
    sim::rearrange(ASCSIM_CALL, {sim::Pattern::straight, sizeof(sim::Actual<T, U>)}, dstReg,   \
                   srcReg, srcReg);                                                            \
  }                                                                                            \
  inline void MaskName(MaskReg& dst, MaskReg& src, MaskReg& mask, ASCSIM_SITE) {               \
    sim::rearrange(ASCSIM_CALL, {sim::Pattern::straight, 1}, dst, src, src, {&mask});          \
  }                                                                                            \
  inline void MaskName(MaskReg& dst, MaskReg& src, ASCSIM_SITE) {                              \
    sim::rearrange(ASCSIM_CALL, {sim::Pattern::straight, 1}, dst, src, src);                   \
  }

#define ASCSIM_MASK_PAIR(Name, interleave)                                             \
  template <typename T>                                                                \
  void Name(MaskReg& dst0, MaskReg& dst1, MaskReg& src0, MaskReg& src1, ASCSIM_SITE) { \
    sim::rearrange_pair(ASCSIM_CALL, interleave, sizeof(T), dst0, dst1, src0, src1);   \
  }

#define ASCSIM_PAIR(Name, interleave)                                                         \
  template <typename T = DefaultType, typename U>                                             \
  void Name(U& dstReg0, U& dstReg1, U& srcReg0, U& srcReg1, ASCSIM_SITE) {                    \
    sim::rearrange_pair(ASCSIM_CALL, interleave, sizeof(sim::Actual<T, U>), dstReg0, dstReg1, \
                        srcReg0, srcReg1);                                                    \
  }                                                                                           \
  ASCSIM_MASK_PAIR(Name, interleave)                                                          \
  ASCSIM_MASK_PAIR(Mask##Name, interleave)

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
  sim::pack<part>(ASCSIM_CALL, sizeof(Narrow), dstReg, srcReg);
}

template <typename T = DefaultType, typename U = DefaultType,
          HighLowPart part = HighLowPart::LOWEST, typename S, typename V>
void UnPack(S& dstReg, V& srcReg, ASCSIM_SITE) {
  using Wide = sim::Actual<T, S>;
  using Narrow = sim::Actual<U, V>;
  static_assert(
      std::is_unsigned_v<Narrow> && std::is_unsigned_v<Wide> && sizeof(Wide) == 2 * sizeof(Narrow),
      "ascsim unpacks unsigned integers only, to twice the width");
  sim::unpack<part>(ASCSIM_CALL, sizeof(Narrow), dstReg, srcReg);
}

template <typename T = DefaultType, HighLowPart pos = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, typename S>
void Duplicate(S& dstReg, S& srcReg, MaskReg& mask, ASCSIM_SITE) {
  constexpr auto pattern = pos == HighLowPart::LOWEST ? sim::Pattern::first : sim::Pattern::last;
  sim::rearrange(ASCSIM_CALL, {pattern, sizeof(sim::Actual<T, S>)}, dstReg, srcReg, srcReg,
                 sim::masked<mode, true>(mask));
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
void Gather(S& dstReg, S& srcReg, V& indexReg, ASCSIM_SITE) {
  sim::gather(ASCSIM_CALL, sim::indexed_width<sim::Actual<T, S>, sim::Actual<U, V>>(), dstReg,
              srcReg, indexReg);
}

}  // namespace Reg

ASCSIM_END_API
