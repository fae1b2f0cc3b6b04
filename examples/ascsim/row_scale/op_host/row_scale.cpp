// RowScale's tiling, shape inference and definition.

#include <algorithm>

#include "../op_kernel/row_scale_tiling.h"
#include "log/log.h"
#include "register/op_def_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace {

constexpr uint32_t tile_length = 4096;

ge::graphStatus tile(gert::TilingContext* context) {
  const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
  const int64_t columns = context->GetInputShape(1)->GetStorageShape().GetShapeSize();
  if (x.GetDimNum() == 0 || x.GetShapeSize() == 0 || x.GetDim(x.GetDimNum() - 1) != columns) {
    OP_LOGE(context, "x must have rows of %ld elements, as weight has", columns);
    return ge::GRAPH_FAILED;
  }
  auto* const tiling = context->GetTilingData<RowScaleTiling>();
  tiling->rows = x.GetShapeSize() / columns;
  tiling->columns = columns;
  tiling->tile = tile_length;
  tiling->bias = *context->GetAttrs()->GetFloat(0);

  const platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo());
  return context->SetBlockDim(std::min<uint64_t>(tiling->rows, chip.GetCoreNumAiv()));
}

ge::graphStatus infer_shape(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}

}  // namespace

namespace ops {

struct RowScale : OpDef {  // NOLINT(misc-use-internal-linkage): as CANN's own are.
  explicit RowScale(const char* name) : OpDef(name) {
    const std::vector<ge::DataType> types{ge::DT_FLOAT16, ge::DT_FLOAT};
    const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
    Input("x").ParamType(REQUIRED).DataType(types).Format(formats);
    Input("weight").ParamType(REQUIRED).DataType(types).Format(formats);
    Output("y").ParamType(REQUIRED).DataType(types).Format(formats);
    Attr("bias").AttrType(OPTIONAL).Float(0);
    SetInferShape(infer_shape);
    AICore().SetTiling(tile).AddConfig("ascend910b").AddConfig("ascend950");
  }
};
OP_ADD(RowScale);

}  // namespace ops
