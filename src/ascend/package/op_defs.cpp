// The operators, for CANN's code generator, which compiles this file alone and as C++11. So it
// repeats the descriptions, and a test holds it to them.
//
// Their types have a prefix because MulNoNan is built in, and because the generated functions lack
// the checks of src/ascend/aclnn/, which exports the public names.

#include <vector>

#include "register/op_def_registry.h"

namespace ops {
namespace {

/// A kernel is built for each position in these lists.
using Types = std::vector<ge::DataType>;

OpParamDef& tensor(OpParamDef& parameter, const Types& types, Option need = REQUIRED) {
  const std::vector<ge::Format> formats(types.size(), ge::FORMAT_ND);
  return parameter.ParamType(need).DataType(types).Format(formats).UnknownShapeFormat(formats);
}

/// With `packs`, CANN first makes the input dense in the workspace.
void input(OpDef& op, const char* name, const Types& types, bool packs, Option need = REQUIRED) {
  OpParamDef& parameter = tensor(op.Input(name), types, need);
  packs ? parameter.AutoContiguous() : parameter.IgnoreContiguous();
}

void add_chips(OpDef& op, const char* kernel) {
  OpAICoreConfig config;
  config.DynamicCompileStaticFlag(true)
      .DynamicFormatFlag(false)
      .DynamicRankSupportFlag(true)
      .DynamicShapeSupportFlag(true)
      .NeedCheckSupportFlag(false)
      .PrecisionReduceFlag(false)
      .ExtendCfgInfo("opInterface.value", kernel);
  for (const char* chip : {"ascend910b", "ascend910_93", "ascend950"}) {
    op.AICore().AddConfig(chip, config);
  }
}

void define_gate(OpDef& op, bool packs, const char* kernel, const char* first, const char* second) {
  const Types types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
  input(op, first, types, packs);
  input(op, second, types, packs);
  tensor(op.Output("y"), types);
  add_chips(op, kernel);
}

void define_norm(OpDef& op, bool packs, const char* kernel) {
  const Types types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT16, ge::DT_BF16};
  const Types weights{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_FLOAT};
  const Types floats(types.size(), ge::DT_FLOAT);
  input(op, "x", types, packs);
  input(op, "weight", weights, packs);
  input(op, "bias", weights, packs, OPTIONAL);
  input(op, "z", types, packs, OPTIONAL);
  tensor(op.Output("y"), types);
  tensor(op.Output("mean"), floats);
  tensor(op.Output("rstd"), floats);
  op.Attr("eps").AttrType(OPTIONAL).Float(1e-6F);
  op.Attr("group_size").AttrType(OPTIONAL).Int(-1);
  op.Attr("norm_before_gate").AttrType(OPTIONAL).Bool(true);
  op.Attr("is_rms_norm").AttrType(OPTIONAL).Bool(false);
  op.Attr("gate").AttrType(OPTIONAL).Int(0);
  op.Attr("weight_offset").AttrType(OPTIONAL).Float(0);
  add_chips(op, kernel);
}

}  // namespace

#define FUSEDOPS_TYPE(Type, definition)                           \
  struct Type : OpDef {                                           \
    explicit Type(const char* name) : OpDef(name) { definition; } \
  };                                                              \
  OP_ADD(Type)
/// Each operator has a second type, for the same kernels after packing.
#define FUSEDOPS_DEFINE(Name, define, ...)                          \
  FUSEDOPS_TYPE(Fusedops##Name, define(*this, false, __VA_ARGS__)); \
  FUSEDOPS_TYPE(Fusedops##Name##Packed, define(*this, true, __VA_ARGS__))

// NOLINTBEGIN(misc-use-internal-linkage): these are declared as CANN's own are.
FUSEDOPS_DEFINE(SiluMul, define_gate, "silu_mul", "x", "other");
FUSEDOPS_DEFINE(SigmoidGateMul, define_gate, "sigmoid_mul", "x", "other");
FUSEDOPS_DEFINE(MulNoNan, define_gate, "mul_no_nan", "x1", "x2");
FUSEDOPS_DEFINE(LayerNormFwd, define_norm, "layer_norm_fwd");
// NOLINTEND(misc-use-internal-linkage)

}  // namespace ops
