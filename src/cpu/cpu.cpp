#include "cpu/cpu.h"

#include "cpu/kernels/gate.h"

namespace fusedops::cpu {

core::Runner backend(const core::Operator& op) {
  if (gate_code(op, DType::float32, {}).kernel != nullptr) {
    return core::folded<ops::fold_gate, run_gate>;
  }
  if (ops::is_norm(op)) return core::folded<ops::fold_norm, run_norm>;
  if (&op == &ops::causal_conv1d) return core::folded<ops::fold_conv, run_conv>;
  if (&op == &ops::gated_delta_rule) return core::folded<ops::fold_delta_rule, run_delta_rule>;
  return nullptr;
}

}  // namespace fusedops::cpu
