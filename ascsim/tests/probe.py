"""Writes small operator folders for the tests."""

DEFINITION = """
#include "register/op_def_registry.h"
namespace ops {
struct Probe : OpDef {
  explicit Probe(const char* name) : OpDef(name) {
    %s
    AICore().AddConfig("ascend910b");
    OpAICoreConfig newer;
    newer.ExtendCfgInfo("opFile.value", "probe_950");
    AICore().AddConfig("ascend950", newer);
  }
};
OP_ADD(Probe);
}
"""
TENSORS = """
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_INT8, ge::DT_INT64});
"""
TILING_DATA = """
#include "register/tilingdata_base.h"
constexpr int kPair = 2;
BEGIN_TILING_DATA_DEF(Inner)
  TILING_DATA_FIELD_DEF_ARR(int32_t, kPair + 1, values);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(ProbeTiling)
  TILING_DATA_FIELD_DEF(uint8_t, first);
  // TILING_DATA_FIELD_DEF(int64_t, dropped);
#ifdef NEVER
  TILING_DATA_FIELD_DEF(int64_t, absent);
#endif
  TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)
"""
TILING = """#include "probe_tiling.h"
%s
static ge::graphStatus tile(gert::TilingContext* context) {
  context->SetBlockDim(1);
  %s
  return ge::GRAPH_SUCCESS;
}
static ge::graphStatus infer(gert::InferShapeContext* context) {
  *context->GetOutputShape(0) = *context->GetInputShape(0);
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_OPTILING(Probe).Tiling(tile);
IMPL_OP_INFERSHAPE(Probe).InferShape(infer);
"""


def kernel(body, before='extern "C"', after="", tensors=("x", "y")):
    parameters = ", ".join(f"GM_ADDR {name}" for name in (*tensors, "work", "tiling"))
    return f"""#include "kernel_operator.h"
{before} __global__ __aicore__ void probe({parameters}) {{
{body}
}}
{after}"""


def says(*numbers, printf="AscendC::printf"):
    values = ", ".join(f"int({number})" for number in numbers)
    return f'{printf}("{" ".join(["%d"] * len(numbers))}", {values});'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def operator(folder, source, tiling="", before_tiling="", tensors=TENSORS):
    files = {
        "op_host/probe_def.cpp": DEFINITION % tensors,
        "op_host/probe_tiling.h": TILING_DATA,
        "op_host/probe_tiling.cpp": TILING % (before_tiling, tiling),
        "op_kernel/probe.cpp": source,
    }
    return write(folder, files)
