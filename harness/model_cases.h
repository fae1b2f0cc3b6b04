#pragma once

#include <cstdint>
#include <vector>

#include "harness/case.h"

namespace fusedops::harness {

// Both from cases.json, in bfloat16.
std::vector<Case> model_cases(std::int64_t tokens);
std::vector<Case> awkward_cases();

}  // namespace fusedops::harness
