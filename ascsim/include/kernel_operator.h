// The vector side of Ascend C, for the architecture that __NPU_ARCH__ names.
#pragma once

#include "ascsim/ascendc/activation.h"
#include "ascsim/ascendc/data_copy.h"
#include "ascsim/ascendc/elementwise.h"
#include "ascsim/ascendc/fill.h"
#include "ascsim/ascendc/pipe.h"
#include "ascsim/ascendc/reduce.h"
#include "ascsim/ascendc/select.h"
#include "ascsim/ascendc/system.h"

#if __NPU_ARCH__ == 3510
#include "ascsim/ascendc/nd_copy.h"
#include "ascsim/ascendc/reg/arithmetic.h"
#include "ascsim/ascendc/reg/memory.h"
#include "ascsim/ascendc/reg/rearrange.h"
#endif
