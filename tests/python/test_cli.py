import json
import os
import shlex
import subprocess
from pathlib import Path

import pytest


@pytest.fixture
def cli(build, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")

    def run(arguments, stdout=subprocess.PIPE, address_space=None):
        command = [build / "bin" / "fusedops", *shlex.split(arguments)]
        if address_space:
            command = ["sh", "-c", f'ulimit -v {address_space >> 10}; exec "$@"', "sh", *command]
        return subprocess.run(
            command, stdout=stdout, stderr=subprocess.PIPE, text=True, timeout=600
        )

    return run


@pytest.mark.parametrize(
    ("arguments", "size"),
    [
        ("silu_mul --shape 4x100 --dtype bf16 --device CPU", 3 * 800),
        ("mul_no_nan --shape 4x100 --other-shape scalar --dtype f32", 2 * 1600 + 4),
        ("mul_no_nan --shape 4x1 --other-shape 100 --dtype f16 --threads 1", 8 + 200 + 800),
        ("layer_norm_fwd --shape 4x100 --rms --weight-offset 1", 2 * 800 + 200 + 16),
        (
            "layer_norm_fwd --shape 4x100 --gate sigmoid --gate-first --bias --float32-weight "
            "--group-size 50 --eps 1e-5 --seed 3",
            3 * 800 + 2 * 400 + 2 * 32,
        ),
        ("layer_norm_fwd --shape 4x100 --bias=false --float32-weight=false", 2 * 800 + 200 + 32),
        ("layer_norm_fwd --shape 4x100 --z --gate-first --rms", 3 * 800 + 200 + 16),
        ("--shape 4x100 silu_mul", 3 * 800),
        (
            "causal_conv1d --shape 2x5x8 --state --bias --activation none",
            2 * 160 + 64 + 16 + 2 * 96,
        ),
        (
            "causal_conv1d --shape 9x8 --offsets 0,2,9 --slots 1,-1 --has-state 0,1 "
            "--weight-shape 8x2",
            2 * 144 + 32 + 24 + 16 + 2,
        ),
        (
            "gated_delta_rule --shape 1x3x2x4 --v-shape 1x3x4x5 --a-log --dt-bias --float32-state",
            2 * 48 + 2 * 120 + 2 * 24 + 2 * 8 + 2 * 320,
        ),
        ("gated_delta_rule --shape 1x3x2x4 --no-l2norm --scale 2", 4 * 48 + 2 * 12),
        ("silu_mul --shape 0x100", 0),
        ("silu_mul --shape 0x100 --other-shape 100", 0),
        ("layer_norm_fwd --shape 0x100", 0),
    ],
)
def test_run_reports_json(cli, arguments, size):
    result = cli(f"run {arguments} --json")
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert (report["ok"], report["time_kind"], report["bytes"]) == (True, "measured", size)
    assert report["time_us"] > 0
    assert report["roof_share"] > 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("silu_mul --shape 2x3 --other-shape 4", "do not broadcast"),
        ("silu_mul --shape 1x1x1x1x1x1x1x1x1", "x has rank 9"),
        ("silu_mul --shape 99999999999x99999999999", "overflows"),
        ("silu_mul --shape 999999999x999999999", "out of memory"),
        ("silu_mul --shape 4 --device tpu", "device is 'tpu'"),
        ("silu_mul --shape 4 --device cuda", "silu_mul: device is cuda"),
        ("silu_mul --shape 4 --device cuda:1", "silu_mul: device is cuda"),
        ("silu_mul --shape 4 --device npu:1", "`make npu-check` runs on an NPU"),
        ("silu_mul --shape 4 --threads 99999999999", "--threads asks for too many threads"),
        ("silu_mul --shape 4 --warm-l2", "for a simulated chip"),
        ("layer_norm_fwd --shape 2x10 --group-size 3", "group_size is 3"),
        ("layer_norm_fwd --shape scalar", "x has rank 0"),
        ("causal_conv1d --shape scalar --state", "expected [B, L, C]"),
        ("causal_conv1d --shape 4x8 --offsets 0,5", "offsets[1] is 5"),
        ("gated_delta_rule --shape 4x8 --state", "expected [B, L, H, K]"),
    ],
)
def test_a_refusal_exits_non_zero_with_its_reason(cli, arguments, message):
    result = cli(f"run {arguments} --json")
    assert result.returncode == 2
    assert message in result.stderr
    assert json.loads(result.stdout)["ok"] is False


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("rnu silu_mul --shape 4", "got 'rnu'; expected run, demo, info"),
        ("run gelu --shape 4", "got 'gelu'; expected silu_mul, sigmoid_mul, mul_no_nan,"),
        ("run silu_mul --shape 4 --rms", "not expected: --rms"),
        ("run layer_norm_fwd --shape 4 --other-shape 4", "--other-shape"),
        ("run", "An operator is required"),
        ("run gated_delta_rule --shape 1x1x1x4 --scale nan", "got nan"),
        ("run silu_mul --shape 2,048", "got '2,048'"),
        ("run silu_mul --shape 17,408x2", "such as 2048x17408"),
        ("run silu_mul --shape 4x", "such as 2048x17408"),
        ("run silu_mul --shape 4x-2", "such as 2048x17408"),
        ("run silu_mul --shape 4 --dtype f64", "bf16"),
        ("run layer_norm_fwd --shape 4 --gate-first", "requires --gate"),
    ],
)
def test_a_usage_error_says_what_would_work(cli, arguments, message):
    result = cli(arguments)
    assert result.returncode >= 100
    assert message in result.stderr


@pytest.mark.parametrize(
    ("arguments", "shape", "dtype", "device"),
    [
        ("run silu_mul --shape 2X8 --dtype BF16 --device Ascend910B3", [2, 8], "bfloat16", "910b3"),
        ("run SiluMul --shape 2,8 --dtype half --device sim:A3", [2, 8], "float16", "910_93"),
        ("RUN silu-mul --shape '[2, 0]' --dtype float --device 950", [2, 0], "float32", "950pr"),
        ("run silu_mul --shape '(8,)' --dtype torch.float16 --device a2", [8], "float16", "910b3"),
        ("run silu_mul --shape '2 * 3x4' --device 950DT", [2, 3, 4], "bfloat16", "950dt"),
        ("run silu_mul --shape '()' --device SIM:950", [], "bfloat16", "950pr"),
    ],
)
def test_arguments_as_people_type_them(cli, arguments, shape, dtype, device):
    report = json.loads(cli(f"{arguments} --json").stdout)
    assert (report["op"], report["shape"], report["dtype"]) == ("silu_mul", shape, dtype)
    assert report["device"] == f"sim:{device}"


@pytest.mark.parametrize(
    "arguments",
    [
        "info",
        "--help",
        "--version",
        "demo --device a2",
        "run silu_mul --shape 4 --device a2 --json",
    ],
)
def test_a_failed_write_is_a_refusal(cli, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("w") as full, os.fdopen(writer, "w") as closed_pipe:
        for output in (full, closed_pipe):
            result = cli(arguments, stdout=output)
            assert result.returncode == 2
            assert "cannot write to standard output" in result.stderr


def test_threads_that_cannot_start_are_a_refusal(cli, monkeypatch):
    result = cli("run silu_mul --shape 4 --threads 4000", address_space=1 << 28)
    assert (result.returncode, "too many threads" in result.stderr) == (2, True)
    monkeypatch.setenv("OMP_NUM_THREADS", "1000000")
    result = cli("demo")
    assert (result.returncode, "OMP_NUM_THREADS" in result.stderr) == (2, True)
    assert cli("run silu_mul --shape 200000 --threads 1 --device a2").returncode == 0


@pytest.mark.parametrize(
    ("arguments", "address_space"),
    [
        ("run silu_mul --shape 2048x50000", 1 << 30),  # The tensors fit, but not with their copies.
        ("run mul_no_nan --shape 9999999x1 --other-shape 9999999", None),
        ("run layer_norm_fwd --shape 1x40000000", 1 << 30),  # The reference does not fit.
        ("demo --tokens 1 1000000000", None),
    ],
)
def test_a_shape_that_cannot_fit_is_refused_before_any_data(cli, arguments, address_space):
    result = cli(f"{arguments} --threads 1", address_space=address_space)
    assert (result.returncode, result.stdout) == (2, "")
    assert "GB are available" in result.stderr


def test_info(cli, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    report = json.loads(cli("info --json").stdout)
    assert (report["devices"][:2], report["threads"]) == (["cpu", "sim:910b1"], 3)
    assert f"vector target: {report['vector_target']}" in cli("info").stdout


def test_each_operator_that_info_lists_runs_where_it_says(cli):
    operators = json.loads(cli("info --json").stdout)["operators"]
    assert {"cpu", "npu", "sim"} <= set(operators["sigmoid_mul"])
    assert operators["gated_delta_rule"] == ["cpu", "npu", "sim"]
    for op in operators:
        assert op in cli("info").stdout
        shape = "1x3x2x70" if op == "gated_delta_rule" else "1x3x70"
        for device in ("cpu", "910b", "950"):
            report = json.loads(cli(f"run {op} --shape {shape} --device {device} --json").stdout)
            assert (report["ok"], report["op"]) == (True, op)


def test_demo_runs_each_family(cli):
    result = cli("demo --tokens 1")
    assert result.returncode == 0
    assert all(
        op in result.stdout
        for op in ["silu_mul", "mul_no_nan", "layer_norm_fwd", "gated_delta_rule"]
    )
    assert all(device in result.stdout for device in ["cpu", "sim:910b3", "sim:950pr"])


@pytest.mark.parametrize("chip", ["910b", "950"])
def test_run_on_a_simulated_chip(cli, chip, monkeypatch):
    command = f"run layer_norm_fwd --shape 4096x128 --rms --gate silu --device sim:{chip}"
    report = json.loads(cli(f"{command} --json").stdout)
    assert (report["ok"], report["time_kind"], report["packed"]) == (True, "modelled", False)
    assert (report["blocks"] > 16, report["tile"][1]) == (True, 128)
    assert report["launch_us"] + report["vec_us"] < report["time_us"]
    assert 0 < report["roof_share"] < 1
    assert f"bound   {report['bound']}" in cli(command).stdout
    assert json.loads(cli(f"{command} --json --warm-l2").stdout)["hbm_us"] == 0 < report["hbm_us"]
    warm = json.loads(cli(f"{command} --json --start warm").stdout)
    assert (report["start"], warm["start"], warm["hbm_us"]) == ("cold", "warm", 0)
    assert 0 < warm["roof_share"] < 1
    assert 0 < warm["median_error"] <= warm["worst_error"]

    monkeypatch.setenv("ASCSIM_UB_BYTES", "256")
    result = cli(command)
    assert result.returncode == 2
    assert "[out-of-bounds] InitBuffer" in result.stderr

    monkeypatch.setenv("ASCSIM_CHECKS", "off")
    assert "checks are off" in cli(command).stderr


def test_the_profile_and_the_trace_are_json(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("ASCSIM_PROFILE", str(tmp_path / "profile"))
    monkeypatch.setenv("ASCSIM_TRACE", str(tmp_path / "trace"))
    report = json.loads(cli("run silu_mul --shape 64x1000 --device sim:950 --json").stdout)
    profile = json.loads((tmp_path / "profile").read_text())
    assert profile["task_us"] == pytest.approx(report["time_us"], abs=1e-4)
    for key in ("vec_us", "scalar_us", "mte2_us", "mte3_us"):
        assert profile[key] == pytest.approx(report[key], abs=1e-4)
    events = json.loads((tmp_path / "trace").read_text())["traceEvents"]
    copies = [event for event in events if event["name"] == "DataCopyPad"]
    for event in copies:
        lines = (Path(__file__).parents[2] / event["args"]["file"]).read_text().splitlines()
        assert "DataCopyPad" in lines[event["args"]["line"] - 1]
    assert max(event["ts"] + event["dur"] for event in copies) < report["time_us"]
