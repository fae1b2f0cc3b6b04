// The lists from which a build makes the instances of a kernel that is a template. Only the survey
// of `ascsim build` reads them.
#pragma once

#include "ascsim/ascendc/std.h"

// NOLINTBEGIN(modernize-macro-to-enum): the survey reads numbers.
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11
// NOLINTEND(modernize-macro-to-enum)

// The type that DT_FLOAT and the like stand for.
template <int number>
struct TypeFromId {
  using type =
      std::tuple_element_t<number, std::tuple<float, half, int8_t, int32_t, uint8_t, void, int16_t,
                                              uint16_t, uint32_t, int64_t, uint64_t, double, bool>>;
};
template <>
struct TypeFromId<DT_BF16> {
  using type = bfloat16_t;
};

#ifndef ASCSIM_SURVEY
#define ASCENDC_TPL_ARGS_DECL(...)
#define ASCENDC_TPL_SEL(...)
#endif
