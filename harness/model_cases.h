#pragma once

#include <cstdint>
#include <vector>

#include "harness/case.h"

namespace fusedops::harness {

// All from cases.json, in bfloat16.
std::vector<Case> model_cases(std::int64_t tokens);
std::vector<Case> sequence_cases(std::int64_t tokens);  ///< Of the operators that have a state.
std::vector<Case> awkward_cases();

}  // namespace fusedops::harness
