#include "cpu/cpu.h"

#include "cpu/kernels/gate.h"

namespace fusedops::cpu {

core::Runner backend(const core::Operator& op) {
  if (gate_code(op, DType::float32).kernel != nullptr) {
    return core::folded<ops::fold_gate, run_gate>;
  }
  if (&op == &ops::layer_norm_fwd) return core::folded<ops::fold_norm, run_norm>;
  return nullptr;
}

}  // namespace fusedops::cpu
