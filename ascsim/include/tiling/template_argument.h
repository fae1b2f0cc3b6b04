// The lists from which a build makes the instances of a kernel that is a template. Only the survey
// of `ascsim build` reads them.
#pragma once

#include "ascsim/ascendc/std.h"
#include "ascsim/ascendc/template_numbers.h"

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
