"""The way to an NPU, with fusedops-acl for the package and a mock for torch_npu."""

import ctypes
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from test_ops import OPERATORS
from test_sequences import SHAPES, draw

import fusedops
from fusedops._npu import npu_takes_strides, run_on_npu

ROOT = Path(__file__).parents[2]
ops = torch.ops.fusedops


@pytest.fixture
def torch_npu(build, monkeypatch):
    # The first entry has no package, as when another vendor's folder comes first.
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{build}:{build}/src/ascend/runtime/fusedops-acl")
    module = SimpleNamespace(
        npu=SimpleNamespace(device=lambda _: nullcontext()),
        _C=SimpleNamespace(_npu_getCurrentRawStreamNoWait=lambda _: 0),
        get_npu_format=lambda _: 2,
        library=ctypes.CDLL(f"{build}/tests/libtorch_npu.so"),
    )
    monkeypatch.setitem(sys.modules, "torch_npu", module)
    return module


@pytest.mark.parametrize("name", OPERATORS)
def test_every_overload_has_an_npu_kernel(name):
    for overload in (name, f"{name}.out"):
        assert torch._C._dispatch_has_kernel_for_dispatch_key(
            f"fusedops::{overload}", "PrivateUse1"
        )


@pytest.mark.usefixtures("torch_npu")
def test_calls_reach_the_kernels_through_aclnn(dtype, monkeypatch):
    monkeypatch.setenv("FUSEDOPS_DEVICE", "sim:910b")
    x, z = torch.randn(5, 256).to(dtype).chunk(2, dim=-1)
    weight = torch.randn(256)[::2]
    options = {"gate": "sigmoid", "weight_offset": 1.0}
    out = torch.empty_like(x)
    run_on_npu(ops.mul_no_nan.out, x, z[0], out=out)
    results = [
        out,
        run_on_npu(ops.silu_mul.default, x, z),
        *run_on_npu(ops.layer_norm_fwd.default, x, weight, None, z, 0.5, 64, **options),
    ]
    with fusedops.simulate("910b"):
        expected = [
            fusedops.mul_no_nan(x, z[0]),
            fusedops.silu_mul(x, z),
            *fusedops.layer_norm_fwd(x, weight, None, z, 0.5, 64, **options),
        ]
    torch.testing.assert_close(results, expected, rtol=0, atol=0)


@pytest.mark.usefixtures("torch_npu")
@pytest.mark.parametrize("name", OPERATORS)
def test_each_operator_reaches_its_own_aclnn_function(name):
    op, x = getattr(ops, name).default, torch.randn(3, 8)
    inputs = (x, x, x[0]) if name == "add_rms_norm" else (x, x[0])
    torch.testing.assert_close(run_on_npu(op, *inputs), op(*inputs))


def test_a_call_goes_on_the_current_stream(torch_npu):
    x = torch.ones(4)
    torch_npu._C._npu_getCurrentRawStreamNoWait = lambda _: 0x1234
    with pytest.raises(RuntimeError, match="aclnnMulNoNan failed with 107000"):
        run_on_npu(ops.mul_no_nan.default, x, x)
    assert torch.equal(fusedops.mul_no_nan(x, x), x)


def test_launches_join_the_task_queue(torch_npu):
    x, y = torch.full((4,), 3.0), torch.zeros(4)
    torch_npu.library.mock_hold()
    run_on_npu(ops.mul_no_nan.out, x, x, out=y)
    run_on_npu(ops.mul_no_nan.out, y, x, out=y)
    before = y.tolist()
    assert (torch_npu.library.mock_drain(), before, y.tolist()) == (2, [0] * 4, [27] * 4)


@pytest.mark.usefixtures("torch_npu")
@pytest.mark.parametrize("op", SHAPES)
def test_a_state_is_updated_through_aclnn(op):
    ours, theirs = draw(op), draw(op)
    ours["state"] = ours["state"].mT.contiguous().mT
    name, first = next(iter(ours.items()))
    ours[name] = first.repeat_interleave(2, -1)[..., ::2]  # CANN packs this, but not the state.
    slots = torch.tensor([2, 0])
    result = run_on_npu(getattr(ops, op.__name__).default, **ours, slots=slots)
    torch.testing.assert_close(result, op(**theirs, slots=slots))
    torch.testing.assert_close(ours["state"], theirs["state"])
    assert npu_takes_strides()


def test_other_devices_and_private_formats_are_refused(torch_npu):
    x = torch.ones(4)
    with pytest.raises(RuntimeError, match="on cpu and meta"):
        run_on_npu(ops.silu_mul.default, x, x.to("meta"))
    torch_npu.get_npu_format = lambda _: 29
    with pytest.raises(RuntimeError, match="format 29"):
        run_on_npu(ops.silu_mul.default, x, x)


def test_a_missing_package_says_how_to_build_it(python):
    code = """
import torch, fusedops
torch.ops.fusedops._enter_npu(0, False)
fusedops.silu_mul(torch.ones(1), torch.ones(1))
"""
    result = python("-c", code, ASCEND_CUSTOM_OPP_PATH="", ASCEND_OPP_PATH="missing")
    assert "make cann-package" in result.stderr


def test_a_torch_npu_without_its_queue_is_refused(python):
    code = "import torch, fusedops; torch.ops.fusedops._enter_npu(0, True)"
    assert "expected torch_npu 2.10 or later" in python("-c", code).stderr


@pytest.mark.usefixtures("torch_npu")
def test_the_engines_wrapper(build, tmp_path):
    home = Path(torch.__file__).parent
    folders = [
        f"{flag}{folder}"
        for folder in (home / "lib", build / "src")
        for flag in ("-L", "-Wl,-rpath,")
    ]
    includes = [f"-I{ROOT}/include", f"-isystem{home}/include"]
    source = ROOT / "tests/device/aten_check.cpp"
    libraries = ["-lfusedops", "-ltorch_cpu", "-lc10"]
    command = [os.environ.get("CXX", "c++"), "-std=c++20", *includes, source, *folders, *libraries]
    subprocess.run(command, cwd=tmp_path, check=True)
    result = subprocess.run([tmp_path / "a.out"], capture_output=True, text=True, check=True)
    assert "weight has shape [2, 3, 64]" in result.stdout


@pytest.mark.usefixtures("torch_npu")
@pytest.mark.full
def test_the_check_for_a_chip_rehearses(build, tmp_path):
    report = tmp_path / "report.md"
    command = ["scripts/npu-report.sh", build / "tests/npu_check", sys.executable, report]
    subprocess.run([*command, "--rehearse", "--tokens=1", "--rounds=1"], cwd=ROOT, check=True)
    text = report.read_text()
    assert "| Graph capture and replay | float32 | 16 | 0 | 0 |" in text
    assert "| With a state, in a graph | float32 | 8 | 0 | 0 |" in text
    assert "Nothing failed" in text
    assert "| Gated RMSNorm | [48, 128] |" in text
