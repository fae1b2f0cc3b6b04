#include <cstring>

#include "ascend/aclnn/tiling.h"
#include "ascend/package/context.h"
#include "register/op_impl_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace fusedops::cann {
namespace {

/// aclnn gives a view's strides, and the kernel the address of its first element. After packing
/// they are stale. Without strides a tensor is dense: in a graph, or by the entry points' doing.
Status read_call(const gert::TilingContext& context, bool is_packed, aclnn::Call& call) {
  for (std::size_t slot = 0; slot < call.op->tensors.size(); ++slot) {
    const bool is_input = slot < call.op->inputs;
    const std::size_t output = slot - call.op->inputs;
    const gert::StorageShape* shape =
        is_input ? context.GetOptionalInputShape(slot) : context.GetOutputShape(output);
    FUSEDOPS_TRY(
        read_tensor(call, slot, shape == nullptr ? nullptr : &shape->GetStorageShape(),
                    is_input ? context.GetOptionalInputDesc(slot) : context.GetOutputDesc(output)));
    std::optional<ConstTensorView>& view = call.tensors[slot];
    if (!view || (is_packed && !call.op->tensors[slot].is_written())) continue;
    const gert::Stride* strides =
        is_input ? context.GetOptionalInputStride(slot) : context.GetOutputStride(output);
    if (strides == nullptr || strides->GetDimNum() == 0) continue;
    std::vector<std::int64_t> steps(strides->GetDimNum());
    for (std::size_t axis = 0; axis < steps.size(); ++axis) steps[axis] = strides->GetStride(axis);
    view->strides = steps;
  }
  return read_options(context, call);
}

Status read_chip(std::string_view op, const gert::TilingContext& context, ascend::Chip& chip) {
  const platform_ascendc::PlatformAscendC platform(context.GetPlatformInfo());
  const NpuArch arch = platform.GetCurNpuArch();
  std::uint64_t ub_bytes = 0;
  platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub_bytes);
  chip = aclnn::chip_of(arch == NpuArch::DAV_2201 ? 2201 : 3510,
                        static_cast<int>(platform.GetCoreNumAiv()), ub_bytes);
  if ((arch != NpuArch::DAV_2201 && arch != NpuArch::DAV_3510) || chip.vector_cores == 0 ||
      chip.ub_bytes == 0) {
    return core::refuse(op,
                        "the chip has architecture {}, {} vector cores and {} bytes of UB; "
                        "expected a 910B, A3 or 950",
                        static_cast<int>(arch), chip.vector_cores, ub_bytes);
  }
  return {};
}

template <const core::Operator& op, bool is_packed>
ge::graphStatus tile(gert::TilingContext* context) {
  return as_callback("tiling", [&]() -> Status {
    const std::string_view name = op.name;
    aclnn::Call call(op);
    ascend::Chip chip{};
    ascend::Plan tiling{};
    FUSEDOPS_TRY(read_call(*context, is_packed, call));
    FUSEDOPS_TRY(read_chip(name, *context, chip));
    FUSEDOPS_TRY(aclnn::tile(call, chip, tiling));

    gert::TilingData* data = context->GetRawTilingData();
    std::size_t* workspace = context->GetWorkspaceSizes(1);
    if (data == nullptr || workspace == nullptr || data->GetCapacity() < tiling.data.size()) {
      return core::refuse(name, "CANN has no room for {} bytes of tiling data", tiling.data.size());
    }
    std::memcpy(data->GetData(), tiling.data.data(), tiling.data.size());
    data->SetDataSize(tiling.data.size());
    *workspace = 0;
    context->SetBlockDim(tiling.blocks);
    context->SetTilingKey(tiling.key);
    return {};
  });
}

/// CANN wants a parser for what was known at compile time. Tiling asks the platform instead.
struct NothingCompiled {};
ge::graphStatus parse(gert::TilingParseContext* /*context*/) { return ge::GRAPH_SUCCESS; }

}  // namespace

#define FUSEDOPS_TILE(name, Type, is_packed) \
  IMPL_OP_OPTILING(Type).Tiling(tile<ops::name, is_packed>).TilingParse<NothingCompiled>(parse);
#define FUSEDOPS_TILE_BOTH(name, Name) \
  FUSEDOPS_TILE(name, Fusedops##Name, false) FUSEDOPS_TILE(name, Fusedops##Name##Packed, true)
FUSEDOPS_OPERATORS(FUSEDOPS_TILE_BOTH)

}  // namespace fusedops::cann
