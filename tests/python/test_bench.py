"""That the benchmark and the example work. No test depends on a speed."""

import contextlib
import itertools
import json
import subprocess
import sys
from types import SimpleNamespace

import torch
from transformers import LlamaConfig, LlamaForCausalLM

from bench import cuda, cuda_timing
from bench.calibration.__main__ import compare
from bench.measure import extra_bytes
from bench.timing import paired_ratio
from examples import real_activations


def test_the_benchmark_writes_json_and_a_chart(python, build, tmp_path):
    result = python(
        *["-m", "bench", "--parts", "peers", "roof", "--cases", "Gated RMSNorm", "--tokens", "1"],
        *["--dtypes", "bfloat16", "--rounds", "3", "--json", tmp_path / "out.json"],
        *["--chart", tmp_path / "out.svg", "--roof-library", build / "bench/libfusedops_roof.so"],
        in_checkout=True,
    )
    assert result.returncode == 0, result.stderr
    results = json.loads((tmp_path / "out.json").read_text())
    (peers,), (roof,) = results["peers"], results["roof"]
    assert peers["speedup"] == min(peers["ratios"]["eager"], peers["ratios"]["compile"])
    assert roof["bytes"] == 3 * 480 * 128 * 2 + 128 * 2 + 480 * 4
    assert "RMSNorm" in (tmp_path / "out.svg").read_text()


def test_the_benchmark_refuses_a_scalar_peer(python, tmp_path):
    arguments = ["-m", "bench", "--parts", "peers", "--json", tmp_path / "out.json"]
    result = python(*arguments, in_checkout=True, ATEN_CPU_CAPABILITY="default")
    assert result.returncode != 0
    assert not (tmp_path / "out.json").exists()
    assert "scalar code" in result.stderr


def test_the_cuda_benchmark_rehearses_on_the_cpu(monkeypatch, tmp_path, capsys):
    clock = itertools.count()

    class Event(SimpleNamespace):
        def record(self):
            self.time = next(clock)

        def synchronize(self):
            pass

        def elapsed_time(self, stop):
            return stop.time - self.time

    stand_ins = {
        "Event": Event,
        "CUDAGraph": lambda: SimpleNamespace(replay=lambda: None),
        "graph": contextlib.nullcontext,
        "get_device_properties": lambda: SimpleNamespace(L2_cache_size=1000),
        "get_device_name": lambda: "no GPU",
        "is_available": lambda: True,
    }
    on_cpu = SimpleNamespace(
        **vars(torch) | {"cuda": SimpleNamespace(**stand_ins), "compile": lambda f, **_: f}
    )
    for module in (cuda, cuda_timing):
        monkeypatch.setattr(module, "torch", on_cpu)
    monkeypatch.setattr(cuda_timing, "DEVICE", "cpu")
    monkeypatch.setattr(cuda, "fla_norms", lambda case: {"fla": case.formula})
    monkeypatch.setattr(
        sys,
        "argv",
        ["", "--tokens", "1", "--rounds", "1", "--cases", "Norm", "--json", f"{tmp_path}/out"],
    )
    cuda.main()
    rows = json.loads((tmp_path / "out").read_text())["rows"]
    assert [row["us"]["ours"] for row in rows] == [1000 / cuda.FEWEST_CALLS] * 3
    assert rows[0]["bytes"] == 3 * 48 * 128 * 2 + 128 * 2 + 48 * 4
    assert capsys.readouterr().out.count("| 1.00 | 1.00 | 1.00 |") == 3


def test_the_timing_model_keeps_to_the_quick_calibration_rows(build):
    points = compare(build / "bench/calibration", ["bank", "softmax", "copy_a2_3", "copy_950_3"])
    assert len(points) == 16
    assert [point for point in points if abs(point.error) > 0.25] == []


def test_the_ascend_benchmark_finds_fusing_faster(build):
    command = [build / "bench/ascend/bench_ascend", "unfused", "8"]
    last_row = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1]
    tokens, *ratios = map(float, last_row.strip("|").split("|"))
    assert (tokens, len(ratios), min(ratios) > 1) == (8, 3, True)


def test_extra_memory_shows_a_temporary_that_malloc_recycles():
    def task():
        return torch.ones(1 << 22).sum()

    for _ in range(5):
        task()
    assert extra_bytes(task) > 12 << 20


def test_ratios_are_taken_within_each_round():
    assert paired_ratio([2, 30, 4], [1, 10, 8]) == 2  # The ratio of the medians is 0.5.


@torch.inference_mode()
def test_the_example_finds_every_ffn_and_norm():
    config = LlamaConfig(
        vocab_size=50,
        hidden_size=64,
        intermediate_size=96,
        num_hidden_layers=2,
        num_attention_heads=2,
    )
    calls = real_activations.capture(LlamaForCausalLM(config).bfloat16(), torch.arange(9)[None])
    assert {kind: len(found) for kind, found in calls.items()} == {"SiluMul": 2, "RMSNorm": 5}
    for found in calls.values():
        assert 0 < real_activations.summarise(found, rounds=1)["fused_ulps"] < 0.6
