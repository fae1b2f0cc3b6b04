#pragma once

// The table of cases that every back end must pass, in each type.

#include <vector>

#include "harness/case.h"

namespace fusedops::tests {

/// Broadcasts, slices, strides and aliasing, for both elementwise operators.
std::vector<harness::Case> elementwise_cases();

/// Every combination of the norm's options.
std::vector<harness::Case> norm_option_cases();

/// The norm's widths, groups, layouts and aliasing.
std::vector<harness::Case> norm_layout_cases();

/// All three operators at each length and misalignment around a vector's width.
std::vector<harness::Case> edge_cases();

/// Every value of a 16-bit type, and two million of float32, through each operator and gate. The
/// contract's tests have sweeps of their own; these are for devices that those cannot reach.
std::vector<harness::Case> sweep_cases();

/// Each common form of the norm, with more groups than a GPU has threads for at once.
std::vector<harness::Case> norm_batch_cases();

/// Tens of megabytes each: enough for any path that only large tensors take.
std::vector<harness::Case> large_cases(DType dtype);

}  // namespace fusedops::tests
