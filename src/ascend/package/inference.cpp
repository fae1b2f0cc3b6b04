// Output shapes and types, for graph mode.

#include "ascend/package/context.h"
#include "register/op_impl_registry.h"

namespace fusedops::cann {
namespace {

template <const core::Operator& op>
ge::graphStatus infer_shapes(gert::InferShapeContext* context) {
  return as_callback("shape inference", [&]() -> Status {
    aclnn::Call call(op);
    for (std::size_t slot = 0; slot < op.inputs; ++slot) {
      FUSEDOPS_TRY(read_tensor(call, slot, context->GetOptionalInputShape(slot),
                               context->GetOptionalInputDesc(slot)));
    }
    FUSEDOPS_TRY(read_options(*context, call));
    core::OutputShapes shapes;
    FUSEDOPS_TRY(aclnn::infer_shapes(call, shapes));
    for (std::size_t slot = op.inputs; slot < op.tensors.size(); ++slot) {
      gert::Shape* shape = context->GetOutputShape(slot - op.inputs);
      if (shape == nullptr) return core::refuse(op.name, "{} is missing", op.tensors[slot].name);
      shape->SetDimNum(0);
      for (const std::int64_t extent : shapes[slot - op.inputs].dims) shape->AppendDim(extent);
    }
    return {};
  });
}

template <const core::Operator& op>
ge::graphStatus infer_types(gert::InferDataTypeContext* context) {
  return as_callback("type inference", [&]() -> Status {
    aclnn::Call call(op);
    for (std::size_t slot = 0; slot < op.inputs; ++slot) {
      const ge::DataType type = context->GetOptionalInputDataType(slot);
      if (type != ge::DT_UNDEFINED) FUSEDOPS_TRY(aclnn::read_dtype(call, slot, type));
    }
    FUSEDOPS_TRY(read_options(*context, call));
    FUSEDOPS_TRY(core::check_choices(call));
    for (std::size_t slot = op.inputs; slot < op.tensors.size(); ++slot) {
      const auto type = static_cast<ge::DataType>(core::facts_of(call.type_for(slot)).acl_code);
      if (context->SetOutputDataType(slot - op.inputs, type) == ge::GRAPH_SUCCESS) continue;
      return core::refuse(op.name, "{} is missing", op.tensors[slot].name);
    }
    return {};
  });
}

}  // namespace

#define FUSEDOPS_INFER(name, Type)         \
  IMPL_OP_INFERSHAPE(Type)                 \
      .InferShape(infer_shapes<ops::name>) \
      .InferDataType(infer_types<ops::name>);
#define FUSEDOPS_INFER_BOTH(name, Name) \
  FUSEDOPS_INFER(name, Fusedops##Name) FUSEDOPS_INFER(name, Fusedops##Name##Packed)
FUSEDOPS_OPERATORS(FUSEDOPS_INFER_BOTH)

}  // namespace fusedops::cann
