#pragma once

#include "fusedops/export.h"

namespace fusedops {

/// The library's version, as "major.minor.patch".
FUSEDOPS_API const char* version();

}  // namespace fusedops
