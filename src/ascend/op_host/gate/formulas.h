#pragma once

// What tiling must know of each gate's kernels. The cycles are as rough as `Speeds`.

#include <array>

#include "ascend/op_kernel/tiling_data.h"
#include "ops/gate/gate.h"
#include "ops/gate/gelu.h"

namespace fusedops::ascend {

struct GateFormula {
  const core::Operator* op;
  struct {
    /// Whether it builds the result in a buffer that it combines with each input. Otherwise it
    /// combines the inputs, and leaves the result in the first.
    bool has_own_result;
    bool has_mask;
    bool changes_inputs;  ///< So float32 ones need buffers too.
    double repeat_cycles;
    double kept_repeat_cycles;  ///< While the second input stays the same.
    double tile_cycles;
  } arch22;
  double arch35_repeat_cycles;
};

inline constexpr std::array gate_formulas{
    GateFormula{&ops::silu_mul, {true, false, false, 10.5, 9.5, 180}, 6.5},
    GateFormula{&ops::sigmoid_mul, {true, false, false, 9.5, 8.5, 160}, 6},
    GateFormula{&ops::mul_no_nan, {false, true, false, 6.5, 4.2, 150}, 4},
    GateFormula{&ops::gelu_mul, {true, false, false, 13.5, 12.5, 240}, 9},
    GateFormula{&ops::clipped_silu_mul, {true, false, true, 14.5, 10.5, 270}, 9},
};

inline bool is_erf_gelu(const GateTiling& tiling) {
  return tiling.constant_count == 1 + ops::gelu_erf_terms.size();
}

inline const GateFormula& formula_of(const core::Operator& op) {
  for (const GateFormula& formula : gate_formulas) {
    if (formula.op == &op) return formula;
  }
  throw std::logic_error("the operator has no entry in gate_formulas");
}

}  // namespace fusedops::ascend
