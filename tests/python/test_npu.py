"""The way to an NPU, with fusedops-acl for the package and a mock for torch_npu."""

import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch
from test_ops import OPERATORS

import fusedops
from fusedops._npu import run_on_npu

ROOT = Path(__file__).parents[2]
ops = torch.ops.fusedops


@pytest.fixture
def torch_npu(build, monkeypatch):
    # The first entry has no package, as when another vendor's folder comes first.
    monkeypatch.setenv("ASCEND_CUSTOM_OPP_PATH", f"{build}:{build}/src/ascend/runtime/fusedops-acl")
    stream = SimpleNamespace(npu_stream=0)
    npu = SimpleNamespace(device=lambda _: nullcontext(), current_stream=lambda: stream)
    module = SimpleNamespace(npu=npu, get_npu_format=lambda _: 2)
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
    torch.testing.assert_close(run_on_npu(op, x, x[0]), op(x, x[0]))


def test_a_call_goes_on_the_current_stream(torch_npu):
    x = torch.ones(4)
    torch_npu.npu.current_stream().npu_stream = 0x1234
    with pytest.raises(RuntimeError, match="no stream 0x1234"):
        run_on_npu(ops.mul_no_nan.default, x, x)
    assert torch.equal(fusedops.mul_no_nan(x, x), x)


def test_the_task_queue_runs_dry_after_the_last_allocation(torch_npu):
    """In deterministic mode, torch_npu queues a fill with NaN for each new tensor."""
    stream = torch_npu.npu.current_stream()

    def drain():
        with torch.profiler.record_function("drain"):
            return stream

    torch_npu.npu.current_stream = drain
    x = torch.ones(4, 8)
    for op, arguments in [(ops.silu_mul, (x, x)), (ops.layer_norm_fwd, (x.T, x[:, 0]))]:
        with torch.autograd.profiler.profile(profile_memory=True) as profile:
            run_on_npu(op.default, *arguments)
        events = sorted(profile.kineto_results.events(), key=lambda event: event.start_ns())
        steps = [e.name() for e in events if e.name() == "drain" or e.nbytes() > 0]
        assert (steps[0], steps[-1]) == ("[memory]", "drain")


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
torch.ops.fusedops._use_npu(True)
fusedops.silu_mul(torch.ones(1), torch.ones(1))
"""
    result = python("-c", code, ASCEND_CUSTOM_OPP_PATH="", ASCEND_OPP_PATH="missing")
    assert "make cann-package" in result.stderr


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
def test_the_check_for_a_chip_rehearses(build, tmp_path):
    report = tmp_path / "report.md"
    command = ["scripts/npu-report.sh", build / "tests/npu_check", sys.executable, report]
    subprocess.run([*command, "--rehearse", "--tokens=1", "--rounds=1"], cwd=ROOT, check=True)
    text = report.read_text()
    assert "| Graph capture and replay | float32 | 11 | 0 | 0 |" in text
    assert "Nothing failed" in text
    assert "| Gated RMSNorm | [48, 128] |" in text
