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

/// With `packs`, CANN first makes the input dense in the workspace. A chip may have its own.
template <class OpOrChip>
void input(OpOrChip& op, const char* name, const Types& types, bool packs, Option need = REQUIRED) {
  OpParamDef& parameter = tensor(op.Input(name), types, need);
  packs ? parameter.AutoContiguous() : parameter.IgnoreContiguous();
}

OpAICoreConfig config_for(const char* kernel) {
  OpAICoreConfig config;
  config.DynamicCompileStaticFlag(true)
      .DynamicFormatFlag(false)
      .DynamicRankSupportFlag(true)
      .DynamicShapeSupportFlag(true)
      .NeedCheckSupportFlag(false)
      .PrecisionReduceFlag(false)
      .ExtendCfgInfo("opInterface.value", kernel);
  return config;
}

void add_chips(OpDef& op, const char* kernel, const OpAICoreConfig& of_950) {
  for (const char* chip : {"ascend910b", "ascend910_93"}) {
    op.AICore().AddConfig(chip, config_for(kernel));
  }
  op.AICore().AddConfig("ascend950", of_950);
}

void add_chips(OpDef& op, const char* kernel) { add_chips(op, kernel, config_for(kernel)); }

void define_gate(OpDef& op, bool packs, const char* kernel, const char* first, const char* second) {
  const Types types{ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16};
  input(op, first, types, packs);
  input(op, second, types, packs);
  tensor(op.Output("y"), types);
  add_chips(op, kernel);
}

void define_gelu(OpDef& op, bool packs, const char* kernel) {
  define_gate(op, packs, kernel, "x", "other");
  op.Attr("approximate").AttrType(OPTIONAL).Int(0);
}

void define_clipped(OpDef& op, bool packs, const char* kernel) {
  define_gate(op, packs, kernel, "x", "other");
  op.Attr("limit").AttrType(OPTIONAL).Float(7);
  op.Attr("alpha").AttrType(OPTIONAL).Float(1);
  op.Attr("bias").AttrType(OPTIONAL).Float(0);
}

/// A norm's inputs, and beside each its weights.
Types norm_types() {
  return {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT16, ge::DT_BF16};
}
Types weight_types() {
  return {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16, ge::DT_FLOAT, ge::DT_FLOAT};
}

void define_norm(OpDef& op, bool packs, const char* kernel) {
  const Types types = norm_types();
  const Types weights = weight_types();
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

void add_rms_options(OpDef& op) {
  op.Attr("eps").AttrType(OPTIONAL).Float(1e-6F);
  op.Attr("weight_offset").AttrType(OPTIONAL).Float(0);
}

void define_added_norm(OpDef& op, bool packs, const char* kernel) {
  for (const char* name : {"x", "residual"}) input(op, name, norm_types(), packs);
  input(op, "weight", weight_types(), packs);
  for (const char* name : {"y", "sum_out"}) tensor(op.Output(name), norm_types());
  add_rms_options(op);
  add_chips(op, kernel);
}

/// The kernels ask the tiling data for the types of smooth and q.
template <class OpOrChip>
void add_quant_tensors(OpOrChip& op, bool is_norm, bool packs, const Types& quantised) {
  Types x;
  Types weight;
  Types smooth;
  Types q;
  for (const ge::DataType result : quantised) {
    for (unsigned i = 0; i < (is_norm ? 5U : 3U); ++i) {
      const ge::DataType type = norm_types()[i];
      for (unsigned is_float = 0; is_float < (type == ge::DT_FLOAT ? 1U : 2U); ++is_float) {
        x.push_back(type);
        weight.push_back(weight_types()[i]);
        smooth.push_back(is_float != 0 ? ge::DT_FLOAT : type);
        q.push_back(result);
      }
    }
  }
  input(op, "x", x, packs);
  input(op, is_norm ? "weight" : "other", weight, packs);
  if (is_norm) input(op, "residual", x, packs, OPTIONAL);
  input(op, "smooth", smooth, packs, OPTIONAL);
  op.Input("smooth").DataTypeForBinQuery(x);
  tensor(op.Output("q"), q);
  tensor(op.Output("scale"), Types(x.size(), ge::DT_FLOAT));
  if (is_norm) tensor(op.Output("sum_out"), x);
}

/// Only the 950 has FP8.
void define_quant(OpDef& op, bool packs, const char* kernel, bool is_norm) {
  add_quant_tensors(op, is_norm, packs, {ge::DT_INT8});
  if (is_norm) add_rms_options(op);
  op.Attr("dtype").AttrType(OPTIONAL).Int(0);
  OpAICoreConfig of_950 = config_for(kernel);
  add_quant_tensors(of_950, is_norm, packs, {ge::DT_INT8, ge::DT_FLOAT8_E4M3FN});
  add_chips(op, kernel, of_950);
}

/// The types of an operator with a state, which are the product of its tensors' choices. Its
/// kernels ask the tiling data for all but the first tensor's, so one is built for each of those.
class Combinations {
 public:
  /// So many of the floats may be float32, whatever the first is.
  explicit Combinations(unsigned free_floats) {
    for (const ge::DataType type : {ge::DT_FLOAT, ge::DT_FLOAT16, ge::DT_BF16}) {
      const unsigned count = 1U << (indices + (type == ge::DT_FLOAT ? 0 : free_floats));
      for (unsigned bits = 0; bits < count; ++bits) {
        first_.push_back(type);
        bits_.push_back(bits);
      }
    }
  }

  [[nodiscard]] const Types& first() const { return first_; }

  void add_free_float(OpDef& op, const char* name, bool packs, Option need) {
    add(op, name, first_, ge::DT_FLOAT, indices + floats_++, packs, need);
  }

  /// The state must stay where it is, so it is never packed.
  void add_sequences(OpDef& op, bool is_state_free, bool packs) {
    is_state_free ? add_free_float(op, "state", false, OPTIONAL)
                  : input(op, "state", first_, false, OPTIONAL);
    const Types narrow(first_.size(), ge::DT_INT32);
    add(op, "offsets", narrow, ge::DT_INT64, 0, packs, OPTIONAL);
    add(op, "slots", narrow, ge::DT_INT64, 1, packs, OPTIONAL);
    input(op, "has_state", Types(first_.size(), ge::DT_BOOL), packs, OPTIONAL);
  }

 private:
  static constexpr unsigned indices = 2;

  void add(OpDef& op, const char* name, const Types& usual, ge::DataType other, unsigned bit,
           bool packs, Option need) const {
    Types types = usual;
    for (std::size_t i = 0; i < types.size(); ++i) {
      if ((bits_[i] >> bit & 1U) != 0) types[i] = other;
    }
    input(op, name, types, packs, need);
    op.Input(name).DataTypeForBinQuery(usual);
  }

  Types first_;
  std::vector<unsigned> bits_;  // Which tensors have their other type.
  unsigned floats_ = 0;
};

void define_conv(OpDef& op, bool packs, const char* kernel) {
  Combinations types(2);
  input(op, "x", types.first(), packs);
  types.add_free_float(op, "weight", packs, REQUIRED);
  types.add_free_float(op, "bias", packs, OPTIONAL);
  types.add_sequences(op, /*is_state_free=*/false, packs);
  tensor(op.Output("y"), types.first());
  op.Attr("activation").AttrType(OPTIONAL).Int(0);
  add_chips(op, kernel);
}

void define_delta_rule(OpDef& op, bool packs, const char* kernel) {
  Combinations types(5);
  for (const char* name : {"q", "k", "v"}) input(op, name, types.first(), packs);
  for (const char* name : {"g", "beta"}) types.add_free_float(op, name, packs, REQUIRED);
  for (const char* name : {"A_log", "dt_bias"}) types.add_free_float(op, name, packs, OPTIONAL);
  types.add_sequences(op, /*is_state_free=*/true, packs);
  tensor(op.Output("y"), types.first());
  op.Attr("scale").AttrType(REQUIRED).Float();  // Its default is a NaN, which has no literal.
  op.Attr("l2norm").AttrType(OPTIONAL).Bool(true);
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
FUSEDOPS_DEFINE(GeluGateMul, define_gelu, "gelu_mul");
FUSEDOPS_DEFINE(ClippedSiluGateMul, define_clipped, "clipped_silu_mul");
FUSEDOPS_DEFINE(LayerNormFwd, define_norm, "layer_norm_fwd");
FUSEDOPS_DEFINE(ResidualRmsNorm, define_added_norm, "add_rms_norm");
FUSEDOPS_DEFINE(SiluMulRowQuant, define_quant, "silu_mul_quant", false);
FUSEDOPS_DEFINE(RmsNormRowQuant, define_quant, "rms_norm_quant", true);
FUSEDOPS_DEFINE(SlottedCausalConv1d, define_conv, "causal_conv1d");
FUSEDOPS_DEFINE(SlottedGatedDeltaRule, define_delta_rule, "gated_delta_rule");
// NOLINTEND(misc-use-internal-linkage)

}  // namespace ops
