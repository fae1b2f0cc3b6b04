#pragma once

// The contract of the elementwise operators, and the folded form that back ends receive.

#include <cstdint>
#include <string_view>

#include "core/loop_nest.h"
#include "fusedops/status.h"
#include "fusedops/tensor.h"

namespace fusedops::core {

enum class BinaryOp : std::uint8_t { silu_mul, mul_no_nan };

/// What an operator and its two inputs are called in messages.
struct BinaryNames {
  std::string_view op, a, b;
};

constexpr BinaryNames names_of(BinaryOp op) {
  switch (op) {
    case BinaryOp::silu_mul: return {"silu_mul", "x", "other"};
    case BinaryOp::mul_no_nan: return {"mul_no_nan", "x1", "x2"};
  }
  return {};
}

/// Checks the inputs, and gives the shape of the output.
Status check_binary_inputs(BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
                           Dims& shape);

/// Checks a whole call.
Status check_binary(BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
                    const ConstTensorView& out);

/// `out = op(a, b)`, checked and not empty.
struct BinaryProblem {
  /// Indices into each loop's strides.
  enum Tensor : std::uint8_t { of_out, of_a, of_b, tensors };

  BinaryOp op;
  DType dtype;
  void* out;
  const void* a;
  const void* b;
  LoopNest<tensors> loops;  ///< Ordered so that the output is written at rising addresses.
};

BinaryProblem fold_binary(BinaryOp op, const ConstTensorView& a, const ConstTensorView& b,
                          const TensorView& out);

}  // namespace fusedops::core
