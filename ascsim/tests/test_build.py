"""Building operator folders. Each kernel prints what it was built with."""

import json

import numpy as np
import pytest
from probe import DEFINITION, TENSORS, kernel, operator, says, write

import ascsim

X = np.ones(1, np.float16)
KEY_FROM_X = "context->SetTilingKey(context->GetInputShape(0)->GetStorageShape().GetDim(0) - 1);"
INSTANCES = """
#include "ascendc/host_api/tiling/template_argument.h"
ASCENDC_TPL_ARGS_DECL(Probe,
    ASCENDC_TPL_UINT_DECL(mode, ASCENDC_TPL_2_BW, ASCENDC_TPL_UI_LIST, 10, 20, 30),
    ASCENDC_TPL_BOOL_DECL(flag, 0, 1));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 10, 30),
                         ASCENDC_TPL_BOOL_SEL(flag, 1)),
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_UINT_SEL(mode, ASCENDC_TPL_UI_LIST, 20),
                         ASCENDC_TPL_BOOL_SEL(flag, 0)));
"""


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "it's $my öps" / "probe"


@pytest.fixture
def build(command):
    return lambda *words: json.loads(command("build", *words, "--json").stdout)


def with_key(folder, key):
    return ascsim.load(folder)(x=np.ones(key + 1, np.float16))


def test_the_types_are_the_first_combination_that_fits(folder, build):
    operator(folder, kernel(says("sizeof(DTYPE_X)", "sizeof(DTYPE_Y)", "ORIG_DTYPE_X == DT_FLOAT")))
    assert build(folder)["dtypes"] == {"x": "float16", "y": "int8"}
    assert build(folder, "--dtype", "x=FP32")["dtypes"] == {"x": "float32", "y": "int64"}
    assert ascsim.load(folder)(x=X).printed == "2 1 0"
    assert ascsim.load(folder)(x=X.astype(np.float32)).printed == "4 8 1"


def test_the_tiling_struct_is_the_hosts_and_may_be_changed(folder):
    tiling = """ProbeTiling data;
    data.set_first(4);
    data.inner.get_values()[2] = -7;
    data.SaveToBuffer(context->GetRawTilingData()->GetData(), 100);
    context->GetRawTilingData()->SetDataSize(data.GetDataSize());"""
    body = "GET_TILING_DATA(data, tiling); data.first += 1;"
    operator(
        folder, kernel(body + says("data.first", "data.inner.values[2]", "sizeof data")), tiling
    )
    assert ascsim.load(folder)(x=X).printed == "5 -7 24"


def test_a_template_has_the_selected_instances_and_no_other(folder, build):
    tiling = """const int mode = context->GetInputShape(0)->GetStorageShape().GetDim(0);
    ASCENDC_TPL_SEL_PARAM(context, mode, true);"""
    source = kernel(says("mode", "flag"), before=INSTANCES + "template <int mode, bool flag>")
    assert build(operator(folder, source, tiling, INSTANCES))["instances"] == 3
    op = ascsim.load(folder)
    result = op(x=X.repeat(30))
    assert (result.tiling_key, result.printed) == (0b110, "30 1")
    with pytest.raises(ascsim.BuildError, match="key 5, for which the kernel has no instance"):
        op(x=X.repeat(20))
    with pytest.raises(ascsim.Crashed, match="does not list 1 for mode"):
        op(x=X)


def test_a_kernel_that_needs_a_constant_key_is_compiled_for_each(folder):
    body = f"""
    if (TILING_KEY_IS(1)) {{}} else if (TILING_KEY_IS(2)) {{}}
    #if TILING_KEY_VAR == 1
    {says(11)}
    #else
    {says(22)}
    #endif"""
    operator(folder, kernel(body), KEY_FROM_X)
    assert [with_key(folder, key).printed for key in (1, 2)] == ["11", "22"]


def test_each_chip_gets_its_own_kernel_tiling_and_sizes(folder):
    tiling = "platform_ascendc::PlatformAscendC chip(context->GetPlatformInfo()); uint64_t ub = 0;"
    tiling += "chip.GetCoreMemSize(platform_ascendc::CoreMemType::UB, ub);"
    operator(folder, kernel(""), tiling + says("chip.GetCoreNumAiv()", "ub", printf="printf"))
    write(folder, {"op_kernel/probe_950.cpp": kernel('AscendC::printf(" newer");')})
    write(folder, {"op_host/arch38/other.cpp": "#error not for these chips"})
    assert ascsim.load(folder)(x=X).printed == "40 196352"
    assert ascsim.load(folder, "Ascend950")(x=X).printed == "64 253952 newer"


def test_headers_come_from_neighbours_and_named_folders_and_a_change_shows(folder):
    operator(folder, kernel(says("a", "b"), before='#include "../other/a.h"\n#include "b.h"\n'))
    write(folder.parent, {"other/op_kernel/a.h": "constexpr int a = 1;"})
    base = write(folder.parent / "base", {"b.h": "constexpr int b = 2;"})
    op = ascsim.load(folder, include=[base])
    assert op(x=X).printed == "1 2"
    write(base, {"b.h": "constexpr int b = 3;"})
    assert op(x=X).printed == "1 3"


def test_a_second_run_calls_no_compiler(example, monkeypatch):
    arguments = {"x": X, "weight": X}
    ascsim.load(example)(**arguments)
    monkeypatch.setattr("ascsim._toolchain.Compiler.run", None)
    assert ascsim.load(example)(**arguments).ok


def test_host_code_is_linked_with_what_it_needs_of_its_neighbours(folder):
    operator(
        folder,
        kernel(""),
        says("shared::twice(4)", printf="printf"),
        "namespace shared { int twice(int); }",
    )
    with pytest.raises(ascsim.BuildError, match=r"needs shared::twice\(int\), which no file"):
        ascsim.load(folder)(x=X)
    others = {
        "other/op_kernel/other.cpp": "",
        "other/op_host/broken.cpp": "#error not needed",
        "other/op_host/twice.cpp": "namespace shared { int twice(int n) { return 2 * n; } }",
    }
    write(folder.parent, others)
    assert ascsim.load(folder)(x=X).printed == "8"


@pytest.mark.parametrize(
    ("cmake", "is_on"),
    [
        ("# AUTO_SYNC false", True),
        ("add_ops_compile_options(OP_NAME Probe OPTIONS --cce-auto-sync=off)", False),
        ("add_kernel_sources(COMPUTE_UNITS ascend910b AUTO_SYNC false)", False),
        ("add_kernel_sources(COMPUTE_UNITS ascend950 AUTO_SYNC false)", True),
    ],
)
def test_auto_sync_is_as_the_folder_has_it(edited, cmake, is_on):
    folder = write(edited("PipeBarrier<PIPE_V>();", ""), {"op_host/CMakeLists.txt": cmake})
    result = ascsim.load(folder)(x=X, weight=X)
    assert (result.auto_sync, result.ok) == (is_on, is_on)


def test_a_call_that_is_not_simulated_stops_only_the_run_that_reaches_it(folder, build):
    body = "if (TILING_KEY_IS(1))\nAscendC::GetSystemCycle();\n" + says(5)
    launcher = "void start(GM_ADDR a) { probe<<<1, nullptr,\n nullptr>>>(a, a, a, a); }"
    built = build(operator(folder, kernel(body, after=launcher), KEY_FROM_X))
    assert built["unsimulated"] == ["GetSystemCycle"]
    assert with_key(folder, 0).printed == "5"
    (finding,) = with_key(folder, 1).findings
    assert (finding.kind, finding.file, finding.line) == ("unsimulated", built["kernel"], 4)


def test_a_kernel_type_with_a_cube_core_does_not_run_without_it(folder):
    operator(folder, kernel("KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);"))
    assert [finding.kind for finding in ascsim.load(folder)(x=X).findings] == ["unsimulated"]


@pytest.mark.parametrize(
    ("files", "options", "cause"),
    [
        ({"op_kernel/probe.cpp": kernel("Lacking();")}, [], "probe.cpp:3:1: error: "),
        ({"op_kernel/probe.cpp": '#include "gone.h"'}, [], "gone.h"),
        ({"op_kernel/probe.cpp": ""}, [], "the kernel has no __global__ function probe"),
        ({"op_kernel/probe.cpp": kernel("", "template <int n>")}, [], "no ASCENDC_TPL_ARGS_DECL"),
        ({"op_host/probe_tiling.h": ""}, [], "has GET_TILING_DATA, but neither"),
        ({"op_host/probe_def.cpp": ""}, [], "no file in op_host/ defines an operator"),
        (
            {"op_host/probe_def.cpp": (DEFINITION % TENSORS).replace("ascend950", "ascend310p")},
            ["--chip", "950dt"],
            "it is defined for ascend310p, ascend910b, not for ascend950",
        ),
        ({}, ["--dtype", "x=bf16"], "with x=bfloat16 (x may be float16, float32)"),
        ({}, ["--dtype", "z=f32"], "Probe has no tensor 'z'; it has x, y"),
        ({}, ["--operator", "Other"], "it defines Probe; choose one"),
    ],
)
def test_a_failure_names_its_cause_in_the_first_line(folder, command, files, options, cause):
    operator(folder, kernel("GET_TILING_DATA(data, tiling);"))
    done = command("build", write(folder, files), *options)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[0]


def test_one_bad_folder_does_not_stop_the_others(folder, command):
    done = command("build", folder / "nowhere", operator(folder, kernel("")), "--json")
    assert done.returncode == 1
    assert [json.loads(line)["built"] for line in done.stdout.splitlines()] == [False, True]


def test_it_says_so_if_there_is_no_compiler(example, command, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "there is no C++ compiler" in command("build", example).stderr
