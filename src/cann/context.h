#pragma once

// From CANN's contexts to a Call.

#include "aclnn/call.h"
#include "aclnn/report.h"
#include "core/checks.h"
#include "exe_graph/runtime/infer_shape_context.h"

namespace fusedops::cann {

inline Dims dims_of(const gert::Shape& shape) {
  std::vector<std::int64_t> extents(shape.GetDimNum());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = shape.GetDim(axis);
  return extents;
}

/// As dense. A null `shape` is a tensor that was left out.
inline Status read_tensor(aclnn::Call& call, std::size_t slot, const gert::Shape* shape,
                          const gert::CompileTimeTensorDesc* description) {
  const aclnn::Signature& signature = signature_of(call.op);
  if (shape == nullptr || description == nullptr) {
    if (signature.is_optional(slot)) return {};
    return core::refuse(signature.op, "{} is missing", signature.names[slot]);
  }
  TensorView& view =
      call.tensors[slot].emplace(aclnn::stand_in_address(slot), DType{}, dims_of(*shape));
  return read_dtype(call.op, slot, description->GetDataType(), view.dtype);
}

inline Status read_options(const gert::ExtendedKernelContext& context, aclnn::Call& call) {
  if (call.op != aclnn::Op::layer_norm_fwd) return {};
  const gert::RuntimeAttrs* given = context.GetAttrs();
  if (given == nullptr || given->GetAttrNum() < 6) {
    return core::refuse(signature_of(call.op).op, "attributes are missing");
  }
  call.options = {*given->GetFloat(0), *given->GetInt(1), *given->GetBool(2),
                  *given->GetBool(3),  Gate::silu,        *given->GetFloat(5)};
  return aclnn::read_gate(*given->GetInt(4), call.options.gate);
}

/// Runs `body`, which gives a `Status`, for CANN.
template <class Body>
ge::graphStatus as_callback(const char* what, Body body) noexcept {
  try {
    const Status status = body();
    if (status.ok()) return ge::GRAPH_SUCCESS;
    aclnn::report(what, status.message().c_str());
  } catch (const std::exception& error) {
    aclnn::report(what, error.what());
  }
  return ge::GRAPH_FAILED;
}

}  // namespace fusedops::cann
