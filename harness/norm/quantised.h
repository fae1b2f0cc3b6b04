#pragma once

#include <vector>

#include "harness/judge.h"
#include "ops/norm/norm.h"

namespace fusedops::harness {

/// Judges a row of q and its scale. `y` is exact, before smooth, and `lost` is the most that
/// underflow on the way may take from each of its values.
void judge_quantised(Judge& judge, const ops::NormTensors& tensors, std::int64_t row,
                     std::vector<double> y, std::vector<double> lost);

}  // namespace fusedops::harness
