#pragma once

// The table of cases that every back end must pass, in each type.

#include <vector>

#include "harness/case.h"
#include "ops/operators.h"

namespace fusedops::tests {

/// Of SiluMul, until `op` is changed.
harness::Case gate_case(std::string name, const harness::Layout& a, const harness::Layout& b,
                        const std::optional<harness::Layout>& out = {});

/// The same layouts for another gate. An odd variant has options other than the defaults.
harness::Case as_gate(harness::Case c, const core::Operator& op, std::size_t variant);

struct NormCase {
  LayerNormOptions options{};
  bool bias = false;
  bool float32_weight = false;
  std::int64_t weight_stride = 1;  ///< Of the bias too.
  std::int64_t stats_stride = 1;
};

harness::Case norm_case(std::string name, const NormCase& how, const harness::Layout& x,
                        const std::optional<harness::Layout>& z = {},
                        const std::optional<harness::Layout>& out = {});

std::vector<const core::Operator*> all_gates();

/// Broadcasts, slices, strides and aliasing, for every gate.
std::vector<harness::Case> elementwise_cases();

/// Every combination of the norm's options.
std::vector<harness::Case> norm_option_cases();

/// The norm's widths, groups, layouts and aliasing.
std::vector<harness::Case> norm_layout_cases();

/// The operators that add a residual or quantise.
struct RowCase {
  const core::Operator* op = &ops::add_rms_norm;
  bool residual = true;  ///< Which only `rms_norm_quant` can do without.
  bool smooth = false;
  bool float32_weight = false;
  bool float32_smooth = false;
  bool float8 = false;
  float weight_offset = 0;
  std::int64_t weight_stride = 1;  ///< Of smooth too.
};

/// `second` is the residual or the other half. Outputs that are left out are dense.
harness::Case row_case(std::string name, const RowCase& how, const harness::Layout& x,
                       const harness::Layout& second,
                       const std::optional<harness::Layout>& out = {},
                       const std::optional<harness::Layout>& sum = {},
                       const std::optional<harness::Layout>& scale = {});

/// Their options, widths, layouts, aliasing and unusual values.
std::vector<harness::Case> row_cases(bool has_float8);

/// Every operator at each length and misalignment around a vector's width.
std::vector<harness::Case> edge_cases();

/// Every value of a 16-bit type, and two million of float32, through each operator and gate. The
/// contract's tests have sweeps of their own; these are for devices that those cannot reach.
std::vector<harness::Case> sweep_cases();

/// Each common form of the norm, with more groups than a GPU has threads for at once.
std::vector<harness::Case> norm_batch_cases();

/// The model's two operators with a state, on a mixed batch and on single tokens, with the state in
/// either order.
std::vector<harness::Case> state_cases();

/// Tens of megabytes each: enough for any path that only large tensors take.
std::vector<harness::Case> large_cases(DType dtype);

}  // namespace fusedops::tests
