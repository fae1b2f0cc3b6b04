#pragma once

#include <cstdint>
#include <vector>

#include "harness/case.h"

namespace fusedops::harness {

// All from cases.json, in bfloat16.
std::vector<Case> model_cases(std::int64_t tokens);
std::vector<Case> sequence_cases(std::int64_t tokens);  ///< Of the operators that have a state.
/// One of those for packed sequences of these lengths, whose slots are in reverse order.
Case as_packed(Case c, const std::vector<std::int64_t>& lengths);
/// Swaps the order in memory of the last two axes of a dense tensor.
void transpose(Case& c, std::string_view tensor);

std::vector<Case> awkward_cases();

}  // namespace fusedops::harness
