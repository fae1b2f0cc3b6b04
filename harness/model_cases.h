#pragma once

#include <cstdint>
#include <vector>

#include "harness/case.h"

namespace fusedops::harness {

/// The operators at Qwen3.5-27B's widths, and two other norms that models use, in bfloat16.
std::vector<Case> model_cases(std::int64_t tokens);

}  // namespace fusedops::harness
