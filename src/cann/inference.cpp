// Output shapes and types, for graph mode.

#include "cann/context.h"
#include "register/op_impl_registry.h"

namespace fusedops::cann {
namespace {

using aclnn::Op;

template <Op op>
ge::graphStatus infer_shapes(gert::InferShapeContext* context) {
  return as_callback("shape inference", [&]() -> Status {
    const aclnn::Signature& signature = signature_of(op);
    aclnn::Call call{op};
    for (std::size_t slot = 0; slot < signature.inputs; ++slot) {
      FUSEDOPS_TRY(read_tensor(call, slot, context->GetOptionalInputShape(slot),
                               context->GetOptionalInputDesc(slot)));
    }
    FUSEDOPS_TRY(read_options(*context, call));
    std::array<Dims, aclnn::max_tensors> shapes;
    FUSEDOPS_TRY(aclnn::infer_shapes(call, shapes));
    for (std::size_t slot = signature.inputs; slot < signature.tensors; ++slot) {
      gert::Shape* shape = context->GetOutputShape(slot - signature.inputs);
      if (shape == nullptr) {
        return core::refuse(signature.op, "{} is missing", signature.names[slot]);
      }
      shape->SetDimNum(0);
      for (const std::int64_t extent : shapes[slot]) shape->AppendDim(extent);
    }
    return {};
  });
}

/// The first output has the first input's type. Any others are statistics.
ge::graphStatus infer_types(gert::InferDataTypeContext* context) {
  for (std::size_t output = 0; output < context->GetComputeNodeOutputNum(); ++output) {
    const ge::DataType type = output == 0 ? context->GetInputDataType(0) : ge::DT_FLOAT;
    if (context->SetOutputDataType(output, type) != ge::GRAPH_SUCCESS) return ge::GRAPH_FAILED;
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace

IMPL_OP_INFERSHAPE(FusedopsSiluMul)
    .InferShape(infer_shapes<Op::silu_mul>)
    .InferDataType(infer_types);
IMPL_OP_INFERSHAPE(FusedopsMulNoNan)
    .InferShape(infer_shapes<Op::mul_no_nan>)
    .InferDataType(infer_types);
IMPL_OP_INFERSHAPE(FusedopsLayerNormFwd)
    .InferShape(infer_shapes<Op::layer_norm_fwd>)
    .InferDataType(infer_types);
IMPL_OP_INFERSHAPE(FusedopsSiluMulPacked)
    .InferShape(infer_shapes<Op::silu_mul>)
    .InferDataType(infer_types);
IMPL_OP_INFERSHAPE(FusedopsMulNoNanPacked)
    .InferShape(infer_shapes<Op::mul_no_nan>)
    .InferDataType(infer_types);
IMPL_OP_INFERSHAPE(FusedopsLayerNormFwdPacked)
    .InferShape(infer_shapes<Op::layer_norm_fwd>)
    .InferDataType(infer_types);

}  // namespace fusedops::cann
