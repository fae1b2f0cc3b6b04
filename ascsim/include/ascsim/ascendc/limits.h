// NumericLimits.
#pragma once

#include "ascsim/ascendc/fill.h"

ASCSIM_BEGIN_API

template <typename T>
class NumericLimits {
  using Format =
      std::conditional_t<std::is_same_v<T, half>, sim::Float16,
                         std::conditional_t<sizeof(T) == 2, sim::BFloat16, sim::Float32>>;
  using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>;
  static constexpr bool is_integer =
      sim::is_integer(sim::require<T, sim::common_types | sim::short_ints>());

  // Of an integer type, `whole`.
  static constexpr T with_bits([[maybe_unused]] uint32_t bits, [[maybe_unused]] T whole) {
    if constexpr (is_integer) {
      return whole;
    } else {
      return __builtin_bit_cast(T, static_cast<Bits>(bits));
    }
  }

 public:
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define ASCSIM_LIMIT(Name, bits, whole)                                                  \
  static constexpr T Name() { return with_bits(bits, std::numeric_limits<T>::whole()); } \
  static void Name(const LocalTensor<T>& dst, uint32_t count, ASCSIM_SITE) {             \
    Duplicate(dst, Name(), count, site);                                                 \
  }
  // NOLINTEND(bugprone-macro-parentheses)
  ASCSIM_LIMIT(Max, Format::infinity - 1, max)
  ASCSIM_LIMIT(Lowest, Format::sign | (Format::infinity - 1), min)
  ASCSIM_LIMIT(Min, Format::min_normal, min)
  ASCSIM_LIMIT(DeNormMin, 1, denorm_min)
  ASCSIM_LIMIT(Infinity, Format::infinity, infinity)
  ASCSIM_LIMIT(NegativeInfinity, Format::sign | Format::infinity, infinity)
  ASCSIM_LIMIT(QuietNaN, Format::infinity | Format::min_normal / 2, quiet_NaN)
  ASCSIM_LIMIT(SignalingNaN, Format::infinity | Format::min_normal / 4, signaling_NaN)
#undef ASCSIM_LIMIT
};

ASCSIM_END_API
