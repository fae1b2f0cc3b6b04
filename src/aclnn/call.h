#pragma once

// One call of an operator, as aclnn numbers its arguments. The entry points check it, and the CANN
// package's tiling makes it again from what CANN tells it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "core/binary.h"
#include "fusedops/layer_norm_args.h"
#include "fusedops/status.h"

namespace fusedops::aclnn {

enum class Op : std::uint8_t { silu_mul, mul_no_nan, layer_norm_fwd };

constexpr std::size_t max_tensors = 7;

/// An operator's tensors: the inputs, and then the outputs.
struct Signature {
  std::string_view op;
  std::size_t inputs;
  std::size_t tensors;
  std::array<std::string_view, max_tensors> names;
  unsigned optional_slots = 0;  ///< A bit for each.

  [[nodiscard]] bool is_optional(std::size_t slot) const {
    return (optional_slots >> slot & 1U) != 0;
  }
};

const Signature& signature_of(Op op);

/// For an elementwise operator.
core::BinaryOp binary_op(Op op);

/// For a value of `aclDataType` or `ge::DataType`, which agree.
Status read_dtype(Op op, std::size_t slot, int code, DType& dtype);

/// For one of `ACLNN_LAYER_NORM_GATE_*`.
Status read_gate(std::int64_t code, Gate& gate);

/// For a call whose addresses CANN does not tell: aligned, and too far apart for views to overlap.
inline void* stand_in_address(std::size_t slot) {
  return reinterpret_cast<void*>((slot + 1) << 60U);  // NOLINT(performance-no-int-to-ptr)
}

/// Its accessors need every tensor that is not optional.
struct Call {
  Op op = Op::silu_mul;
  std::array<std::optional<TensorView>, max_tensors> tensors{};
  LayerNormOptions options{};
  /// CANN 9.0 and the betas of 9.1 show tiling every tensor as dense.
  bool tiling_sees_strides = true;

  [[nodiscard]] TensorView at(std::size_t slot) const {
    return tensors[slot].value_or(TensorView{});
  }

  /// As in the public aclnnMulNoNan, any shape of one element will do for a result of one.
  [[nodiscard]] TensorView binary_output() const;

  [[nodiscard]] LayerNormInputs norm_inputs() const;
  /// As in the public aclnnLayerNormFwd, a dense statistic may have any rank, and RMSNorm may be
  /// given a mean, which it leaves alone.
  [[nodiscard]] LayerNormOutputs norm_outputs() const;
};

/// The contract, and that the kernels can write the outputs where they are.
Status check(const Call& call);

/// Checks the inputs alone, and gives the outputs' shapes, by slot. As in CANN's graphs, an extent
/// of -1 is not known yet, and the shape [-2] has an unknown rank; checks then wait for tiling.
Status infer_shapes(const Call& call, std::array<Dims, max_tensors>& shapes);

/// Whether the inputs must be made dense first: the norm's kernels follow no last stride above 1,
/// and no kernel follows strides that tiling does not see.
bool needs_packing(const Call& call);

}  // namespace fusedops::aclnn
