#pragma once

// Refusals of a run that this machine cannot hold, before it has begun. Both throw.

#include "fusedops/device.h"
#include "harness/case.h"

namespace fusedops::cli {

/// The kernel grants more memory than it has, and kills the process that then uses it.
void require_memory(const harness::Case& description);

/// Also makes the context's count OpenMP's own, for the reference.
void require_threads(const Context& context);

}  // namespace fusedops::cli
