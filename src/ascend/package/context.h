#pragma once

// From CANN's contexts to a Call.

#include "ascend/aclnn/call.h"
#include "ascend/aclnn/report.h"
#include "core/float_mode.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "ops/operators.h"

namespace fusedops::cann {

inline Dims dims_of(const gert::Shape& shape) {
  std::vector<std::int64_t> extents(shape.GetDimNum());
  for (std::size_t axis = 0; axis < extents.size(); ++axis) extents[axis] = shape.GetDim(axis);
  return extents;
}

/// As dense. A null `shape` is a tensor that was left out.
inline Status read_tensor(aclnn::Call& call, std::size_t slot, const gert::Shape* shape,
                          const gert::CompileTimeTensorDesc* description) {
  const core::Parameter& tensor = call.op->tensors[slot];
  if (shape == nullptr || description == nullptr) {
    if (tensor.is_read() && !tensor.is_required()) return {};
    return core::refuse(call.op->name, "{} is missing", tensor.name);
  }
  FUSEDOPS_TRY(aclnn::read_dtype(call, slot, description->GetDataType()));
  call.tensors[slot] =
      ConstTensorView{aclnn::stand_in_address(slot), call[slot].dtype, dims_of(*shape)};
  return {};
}

inline Status read_options(const gert::ExtendedKernelContext& context, aclnn::Call& call) {
  const gert::RuntimeAttrs* given = context.GetAttrs();
  for (std::size_t i = 0; i < call.op->options.size(); ++i) {
    if (given == nullptr || given->GetAttrNum() <= i) {
      return core::refuse(call.op->name, "{} is missing", call.op->options[i].name);
    }
    std::visit(
        [&](auto& value) {
          using Type = std::decay_t<decltype(value)>;
          using Kept = std::conditional_t<std::is_floating_point_v<Type>, float, Type>;
          value = core::convert_option<Type>(*given->GetAttrPointer<Kept>(i));
        },
        call.options[i]);
  }
  return {};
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
