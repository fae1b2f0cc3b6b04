// The vector side of Ascend C, for the architecture that __NPU_ARCH__ names.
#pragma once

#include "ascsim/ascendc/cores.h"
#include "ascsim/ascendc/cube.h"
#include "ascsim/ascendc/data_copy.h"
#include "ascsim/ascendc/elementwise.h"
#include "ascsim/ascendc/fill.h"
#include "ascsim/ascendc/high_level/activation.h"
#include "ascsim/ascendc/high_level/broadcast.h"
#include "ascsim/ascendc/high_level/math.h"
#include "ascsim/ascendc/high_level/statistics.h"
#include "ascsim/ascendc/intrinsics.h"
#include "ascsim/ascendc/limits.h"
#include "ascsim/ascendc/operators.h"
#include "ascsim/ascendc/pipe.h"
#include "ascsim/ascendc/reduce.h"
#include "ascsim/ascendc/scalar.h"
#include "ascsim/ascendc/select.h"
#include "ascsim/ascendc/sort.h"
#include "ascsim/ascendc/std.h"
#include "ascsim/ascendc/system.h"
#include "ascsim/ascendc/tensor_list.h"
#include "ascsim/ascendc/tiling.h"
#include "ascsim/ascendc/transpose.h"

#if __NPU_ARCH__ == 3510
#include "ascsim/ascendc/nd_copy.h"
#include "ascsim/ascendc/reg/arithmetic.h"
#include "ascsim/ascendc/reg/intrinsics.h"
#include "ascsim/ascendc/reg/memory.h"
#include "ascsim/ascendc/reg/rearrange.h"
#include "ascsim/ascendc/simt.h"
#endif
