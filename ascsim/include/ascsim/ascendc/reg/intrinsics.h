// The compiler's own spellings of some calls on registers.
#pragma once

#include "ascsim/ascendc/reg/arithmetic.h"

inline namespace ASCSIM_ARCH {

using vector_bool = AscendC::Reg::MaskReg;
inline constexpr struct AllLanes {
} PAT_ALL;
inline constexpr struct CountsDown {
} POST_UPDATE;
inline constexpr auto MODE_ZEROING = AscendC::Reg::MaskMergeMode::ZEROING;
inline constexpr auto MODE_MERGING = AscendC::Reg::MaskMergeMode::MERGING;

#define ASCSIM_MASKS_OF(bits)                                                                 \
  inline vector_bool pset_b##bits(AllLanes /*pattern*/, ASCSIM_SITE, ASCSIM_RETURN_ADDRESS) { \
    return AscendC::Reg::CreateMask<uint##bits##_t>(site, return_address);                    \
  }                                                                                           \
  inline vector_bool plt_b##bits(uint32_t& count, CountsDown /*mode*/, ASCSIM_SITE,           \
                                 ASCSIM_RETURN_ADDRESS) {                                     \
    return AscendC::Reg::UpdateMask<uint##bits##_t>(count, site, return_address);             \
  }
ASCSIM_MASKS_OF(8)
ASCSIM_MASKS_OF(16)
ASCSIM_MASKS_OF(32)
#undef ASCSIM_MASKS_OF

// Of one register of a pair, which holds words.
inline void vdup(ascsim::detail::Register& dst, uint32_t word, vector_bool& mask,
                 AscendC::Reg::MaskMergeMode mode, ASCSIM_SITE) {
  using namespace ascsim::detail;
  compute(ASCSIM_CALL, {Op::move, Type::u32, Type::u32}, {&dst}, {nullptr, word}, {},
          {&mask, mode == MODE_MERGING});
}

}  // namespace ASCSIM_ARCH
