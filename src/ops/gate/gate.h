#pragma once

// The gates: elementwise operators on two inputs that broadcast.
// nvcc reads this file and cannot compile fmt 9, so it does not include core/call.h.

#include <cstdint>
#include <string_view>

#include "core/loop_nest.h"
#include "core/operator.h"
#include "fusedops/gate_args.h"

#define FUSEDOPS_GATES(X)        \
  X(silu_mul, SiluMul)           \
  X(sigmoid_mul, SigmoidGateMul) \
  X(mul_no_nan, MulNoNan) X(gelu_mul, GeluGateMul) X(clipped_silu_mul, ClippedSiluGateMul)

namespace fusedops::ops {

core::ShapeRule shapes_of_gate, shapes_of_clipped_gate;

constexpr core::Operator gate(std::string_view name, std::string_view a, std::string_view b,
                              std::string_view formula,
                              core::List<core::Option, core::max_options> options = {},
                              core::ShapeRule* shapes = shapes_of_gate) {
  using core::like;
  using core::Role;
  return {name,
          core::Family::gate,
          formula,
          {{a, Role::input, {core::floats}},
           {b, Role::input, like(a)},
           {"out", Role::output, like(a), {a, b}}},
          options,
          shapes};
}

inline constexpr core::Operator silu_mul = gate("silu_mul", "x", "other", "x * sigmoid(x) * other");
inline constexpr core::Operator sigmoid_mul =
    gate("sigmoid_mul", "x", "other", "sigmoid(x) * other");
inline constexpr core::Operator mul_no_nan =
    gate("mul_no_nan", "x1", "x2", "x2 == 0 ? 0 : x1 * x2");

inline constexpr core::Operator gelu_mul =
    gate("gelu_mul", "x", "other", "gelu(x) * other",
         {{"approximate", std::int64_t{0}, "GELU's form", false, {"none", "tanh"}}});
inline constexpr core::Operator clipped_silu_mul =
    gate("clipped_silu_mul", "x", "other",
         "G * sigmoid(alpha * G) * (U + bias), with G = min(x, limit) and U = other within +-limit",
         {{"limit", 7.0F, "Of x from above, and of other both ways"},
          {"alpha", 1.0F, "Multiplies the sigmoid's input"},
          {"bias", 0.0F, "Added to other after its limit"}},
         shapes_of_clipped_gate);

/// Each gate reads its own.
struct GateOptions {
  bool is_tanh;
  ClippedSiluOptions clipped;
};

GateOptions gate_options(const core::Call& call);

/// `out = op(a, b)`, checked and not empty.
struct GateProblem {
  /// Indices into each loop's strides.
  enum Tensor : std::uint8_t { of_out, of_a, of_b, tensors };

  const core::Operator* op;
  DType dtype;
  void* out;
  const void* a;
  const void* b;
  GateOptions options;
  core::LoopNest<tensors> loops;  ///< Ordered so that the output is written at rising addresses.
};

GateProblem fold_gate(const core::Call& call);

}  // namespace fusedops::ops
