#pragma once

// The gates: elementwise operators on two inputs that broadcast.
// nvcc reads this file and cannot compile fmt 9, so it does not include core/call.h.

#include <cstdint>
#include <string_view>

#include "core/loop_nest.h"
#include "core/operator.h"

#define FUSEDOPS_GATES(X) \
  X(silu_mul, SiluMul) X(sigmoid_mul, SigmoidGateMul) X(mul_no_nan, MulNoNan)

namespace fusedops::ops {

core::ShapeRule shapes_of_gate;

constexpr core::Operator gate(std::string_view name, std::string_view a, std::string_view b,
                              std::string_view formula) {
  using core::like;
  using core::Role;
  return {name,
          core::Family::gate,
          formula,
          {{a, Role::input, {core::floats}},
           {b, Role::input, like(a)},
           {"out", Role::output, like(a), {a, b}}},
          {},
          shapes_of_gate};
}

inline constexpr core::Operator silu_mul = gate("silu_mul", "x", "other", "x * sigmoid(x) * other");
inline constexpr core::Operator sigmoid_mul =
    gate("sigmoid_mul", "x", "other", "sigmoid(x) * other");
inline constexpr core::Operator mul_no_nan =
    gate("mul_no_nan", "x1", "x2", "x2 == 0 ? 0 : x1 * x2");

/// `out = op(a, b)`, checked and not empty.
struct GateProblem {
  /// Indices into each loop's strides.
  enum Tensor : std::uint8_t { of_out, of_a, of_b, tensors };

  const core::Operator* op;
  DType dtype;
  void* out;
  const void* a;
  const void* b;
  core::LoopNest<tensors> loops;  ///< Ordered so that the output is written at rising addresses.
};

GateProblem fold_gate(const core::Call& call);

}  // namespace fusedops::ops
