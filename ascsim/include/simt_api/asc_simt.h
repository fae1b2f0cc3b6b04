// The functions that SIMT code calls. See ascsim/ascendc/simt.h.
#pragma once

#include <math.h>  // NOLINT(modernize-deprecated-headers): kernels call these without std::.

#include "kernel_operator.h"

#if __NPU_ARCH__ == 3510
inline void asc_syncthreads(ASCSIM_SITE) { ASCSIM_LACKS(asc_syncthreads); }
inline void asc_threadfence(ASCSIM_SITE) { ASCSIM_LACKS(asc_threadfence); }
ASCSIM_SIMT(asc_atomic_add)
ASCSIM_SIMT(asc_atomic_sub)
ASCSIM_SIMT(asc_atomic_max)
ASCSIM_SIMT(asc_atomic_min)
ASCSIM_SIMT(asc_atomic_or)
ASCSIM_SIMT(asc_atomic_and)
ASCSIM_SIMT(asc_atomic_exch)
ASCSIM_SIMT(asc_atomic_cas)
ASCSIM_SIMT(asc_ldcg)
ASCSIM_SIMT(asc_stcg)
ASCSIM_SIMT(asc_shfl)
ASCSIM_SIMT(asc_shfl_up)
ASCSIM_SIMT(asc_shfl_down)
ASCSIM_SIMT(asc_shfl_xor)
ASCSIM_SIMT(asc_reduce_add)
ASCSIM_SIMT(asc_reduce_max)
ASCSIM_SIMT(asc_reduce_min)
#endif
