"""`ascsim build`, on small operator folders. Each kernel writes what it was built with."""

import json
import os
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from ascsim._toolchain import KERNEL_HEADERS, LIBRARY, run_compiler

DEFINITION = """
#include "register/op_def_registry.h"
namespace ops {
class Probe : public OpDef {
 public:
  explicit Probe(const char* name) : OpDef(name) {
    Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT16, ge::DT_FLOAT});
    Output("y").ParamType(REQUIRED).DataType({ge::DT_INT8, ge::DT_INT64});
    AICore().AddConfig("ascend910b");
    OpAICoreConfig newer;
    newer.ExtendCfgInfo("opFile.value", "probe_950");
    AICore().AddConfig("ascend950", newer);
  }
};
OP_ADD(Probe);
}
"""
TILING = """
constexpr int kPair = 2;
BEGIN_TILING_DATA_DEF(Inner)
  TILING_DATA_FIELD_DEF_ARR(int32_t, kPair + 1, values);
END_TILING_DATA_DEF;
BEGIN_TILING_DATA_DEF(ProbeTiling)
  TILING_DATA_FIELD_DEF(uint8_t, first);
  // TILING_DATA_FIELD_DEF(int64_t, dropped);
  TILING_DATA_FIELD_DEF_STRUCT(Inner, inner);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Probe, ProbeTiling)
"""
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
template <int mode, bool flag>
"""
# Its arguments are a kernel's library, the chip and the tiling key. Standard input is the tiling.
RUNNER = """
#include <ascsim/ascsim.h>
#include <dlfcn.h>
#include <cstdio>
int main(int, char** argv) try {
  using Address = unsigned char*;
  void* kernel = dlsym(dlopen(argv[1], RTLD_NOW), "ascsim_kernel");
  alignas(512) static unsigned char tiling[512];
  std::fread(tiling, 1, sizeof tiling, stdin);
  ascsim::Options options;
  options.tiling_key = std::stoull(argv[3]);
  options.buffers = {{tiling, sizeof tiling}};
  const auto report = ascsim::launch(argv[2], options, 1,
      reinterpret_cast<void (*)(Address, Address, Address, Address)>(kernel),
      nullptr, nullptr, nullptr, +tiling);
  std::fputs(to_string(report).c_str(), stdout);
} catch (const std::invalid_argument& error) {
  std::fputs(error.what(), stdout);
}
"""


def kernel(body, before='extern "C"', after=""):
    return f"""#include "kernel_operator.h"
{before} __global__ __aicore__ void probe(GM_ADDR x, GM_ADDR y, GM_ADDR work, GM_ADDR tiling) {{
{body}
}}
{after}"""


def says(*numbers):
    values = ", ".join(f"int({number})" for number in numbers)
    return f'AscendC::printf("{" ".join(["%d"] * len(numbers))}", {values});'


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def operator(folder, source):
    host = {"op_host/probe_def.cpp": DEFINITION, "op_host/probe_tiling.h": TILING}
    return write(folder, {**host, "op_kernel/probe.cpp": source})


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "it's $my ops" / "probe"


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """For all workers, which then compile the API once."""
    base = tmp_path_factory.getbasetemp()
    return base.parent if "PYTEST_XDIST_WORKER" in os.environ else base


@pytest.fixture
def command(shared, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared))
    program = [sys.executable, "-m", "ascsim", "build"]
    return lambda *words: subprocess.run([*program, *words], capture_output=True, text=True)


@pytest.fixture
def build(command):
    def built(*words):
        done = command(*words, "--json")
        assert done.returncode == 0, done.stdout + done.stderr
        return json.loads(done.stdout)

    return built


@pytest.fixture(scope="session")
def run(tmp_path_factory):
    runner = tmp_path_factory.mktemp("runner") / "run"
    linking = [LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}", "-ldl", "-o", runner]
    run_compiler(["-std=c++17", f"-I{KERNEL_HEADERS}", "-xc++", "-", "-xnone", *linking], RUNNER)

    def printed(built, key=0, tiling=b""):
        words = [runner, built["library"], built["chip"], str(key)]
        return subprocess.check_output(words, input=tiling).decode()

    return printed


def test_the_types_are_the_first_combination_that_fits(folder, build, run):
    operator(folder, kernel(says("sizeof(DTYPE_X)", "sizeof(DTYPE_Y)", "ORIG_DTYPE_X == DT_FLOAT")))
    assert run(build(folder)) == "2 1 0"
    built = build(folder, "--dtype", "x=FP32")
    assert built["dtypes"] == {"x": "float32", "y": "int64"}
    assert run(built) == "4 8 1"


def test_the_tiling_struct_is_the_hosts_and_may_be_changed(folder, build, run):
    body = "GET_TILING_DATA(data, tiling); data.first += 1;"
    operator(folder, kernel(body + says("data.first", "data.inner.values[2]", "sizeof data")))
    assert run(build(folder), tiling=struct.pack("B3i", 4, 0, 0, -7)) == "5 -7 16"


def test_a_template_has_the_selected_instances_and_no_other(folder, build, run):
    built = build(operator(folder, kernel(says("mode", "flag"), before=INSTANCES)))
    assert built["instances"] == 3
    assert [run(built, key) for key in (0b100, 0b110, 0b001)] == ["10 1", "30 1", "20 0"]
    assert "no instance for tiling key 0" in run(built, 0)


def test_a_kernel_that_needs_a_constant_key_is_compiled_for_each(folder, build, run):
    body = f"""
    if (TILING_KEY_IS(1)) {{}} else if (TILING_KEY_IS(2)) {{}}
    #if TILING_KEY_VAR == 1
    {says(11)}
    #else
    {says(22)}
    #endif"""
    built = build(operator(folder, kernel(body)))
    assert [run(built, key) for key in (1, 2)] == ["11", "22"]


def test_each_chip_gets_its_own_kernel(folder, build, run):
    operator(folder, kernel(says(1)))
    write(folder, {"op_kernel/probe_950.cpp": kernel(says("__NPU_ARCH__"))})
    assert run(build(folder, "--chip", "Ascend950")) == "3510"


def test_headers_come_from_neighbours_and_named_folders_and_a_change_shows(folder, build, run):
    includes = '#include "../other/a.h"\n#include "b.h"\n'
    operator(folder, kernel(says("a", "b"), before=includes))
    write(folder.parent, {"other/op_kernel/a.h": "constexpr int a = 1;"})
    base = write(folder.parent / "base", {"b.h": "constexpr int b = 2;"})
    first = build(folder, "-I", base)
    made = Path(first["library"]).stat().st_mtime_ns
    assert Path(build(folder, "-I", base)["library"]).stat().st_mtime_ns == made
    write(base, {"b.h": "constexpr int b = 3;"})
    assert [run(first), run(build(folder, "-I", base))] == ["1 2", "1 3"]


def test_a_call_that_is_not_simulated_stops_only_the_run_that_reaches_it(folder, build, run):
    body = "if (TILING_KEY_IS(1))\nAscendC::GetSystemCycle();\n" + says(5)
    launcher = "void start(GM_ADDR a) { probe<<<1, nullptr,\n nullptr>>>(a, a, a, a); }"
    built = build(operator(folder, kernel(body, after=launcher)))
    assert built["unsimulated"] == ["GetSystemCycle"]
    assert run(built) == "5"
    assert run(built, 1).startswith(f"{built['kernel']}:4: error: [unsimulated] GetSystemCycle")


def test_a_kernel_type_with_a_cube_core_does_not_run_without_it(folder, build, run):
    body = "KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_MIX_AIC_1_2);" + says(5)
    assert "[unsimulated] a kernel type with a cube" in run(build(operator(folder, kernel(body))))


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
            {"op_host/probe_def.cpp": DEFINITION.replace("ascend950", "ascend310p")},
            ["--chip", "950dt"],
            "it is defined for ascend310p, ascend910b, not for ascend950",
        ),
        ({}, ["--dtype", "x=bf16"], "Probe has no combination of types with x=bfloat16"),
        ({}, ["--dtype", "z=f32"], "Probe has no tensor 'z'; it has x, y"),
    ],
)
def test_a_failure_names_its_cause_in_the_first_line(folder, command, files, options, cause):
    operator(folder, kernel("GET_TILING_DATA(data, tiling);"))
    done = command(write(folder, files), *options)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[0]


def test_one_bad_folder_does_not_stop_the_others(folder, command):
    done = command(folder / "nowhere", operator(folder, kernel("")), "--json")
    assert done.returncode == 1
    assert [json.loads(line)["built"] for line in done.stdout.splitlines()] == [False, True]


def test_it_says_so_if_there_is_no_compiler(folder, command, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "there is no C++ compiler" in command(operator(folder, kernel(""))).stderr
