// The algorithms that 3510 offers for Exp, Ln, Div and the roots.
#pragma once

#include "ascsim/ascendc/language.h"

ASCSIM_BEGIN_API

// Every enumerator stands for the accuracy that it promises: 1 keeps subnormals, 2 is exact, and
// the higher bits tell apart those that promise the same.
#define ASCSIM_ALGORITHMS(Name, DEFAULT, ...)                                  \
  enum class Name##Algo : uint8_t{INTRINSIC = 0, PRECISION_1ULP_FTZ_FALSE = 1, \
                                  PRECISION_1ULP_FTZ_TRUE = 4, __VA_ARGS__};   \
  struct Name##Config {                                                        \
    Name##Algo algo = Name##Algo::INTRINSIC;                                   \
  };                                                                           \
  inline constexpr Name##Config DEFAULT {}

ASCSIM_ALGORITHMS(Exp, DEFAULT_EXP_CONFIG, );
ASCSIM_ALGORITHMS(Ln, DEFAULT_LN_CONFIG, );
ASCSIM_ALGORITHMS(Reciprocal, DEFAULT_RECIPROCAL_CONFIG, );
ASCSIM_ALGORITHMS(Rsqrt, DEFAULT_RSQRT_CONFIG, );
ASCSIM_ALGORITHMS(Sqrt, DEFAULT_SQRT_CONFIG, PRECISION_0ULP_FTZ_FALSE = 3);
ASCSIM_ALGORITHMS(Div, DEFAULT_DIV_CONFIG, PRECISION_0ULP_FTZ_TRUE = 2,
                  PRECISION_0ULP_FTZ_FALSE = 3, DIFF_COMPENSATION = 6);
#undef ASCSIM_ALGORITHMS

namespace sim {

template <typename T, auto algo>
constexpr Accuracy accuracy_of() {
  constexpr auto bits = static_cast<unsigned>(algo);
  constexpr Accuracy accuracy{(bits & 1U) != 0, (bits & 2U) != 0};
  static_assert(!accuracy.exact || std::is_same_v<T, float>,
                "the 0 ULP algorithms take float only");
  return accuracy;
}

}  // namespace sim
ASCSIM_END_API
