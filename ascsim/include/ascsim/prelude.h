// What `ascsim build` includes before a kernel.
#pragma once

#define ASCSIM_AS_ON_CHIP

#include "kernel_operator.h"

#undef assert
#define assert(...) ascendc_assert(__VA_ARGS__)
#define ASCSIM_NO_LAUNCH(...) void()
