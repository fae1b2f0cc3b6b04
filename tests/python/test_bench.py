"""That the benchmark and the example work. No test depends on a speed."""

import contextlib
import functools
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from transformers import LlamaConfig, LlamaForCausalLM

from bench import cuda, cuda_timing
from bench.cases import Case
from bench.measure import extra_bytes
from bench.timing import paired_ratio
from examples import real_activations


@pytest.mark.full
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


@pytest.mark.full
def test_the_layers_benchmark_races_the_peers_that_are_there(python, tmp_path):
    result = python(
        *["-m", "bench.layer", "--tokens", "3", "--sequences", "2", "--value-heads", "16"],
        *["--ops", "gated_delta_rule", "--rounds", "1", "--json", tmp_path / "out.json"],
        in_checkout=True,
    )
    assert result.returncode == 0, result.stderr
    assert "Skipping vLLM: vllm is not installed" in result.stderr
    prompt, decoding = json.loads((tmp_path / "out.json").read_text())["rows"]
    assert decoding["ratios"].keys() - prompt["ratios"].keys() == {"one pass"}
    assert prompt["ratios"]["Transformers"] == pytest.approx(
        prompt["us"]["Transformers"] / prompt["us"]["ours"]
    )


@pytest.mark.full
def test_the_benchmark_refuses_a_scalar_peer(python, tmp_path):
    arguments = ["-m", "bench", "--parts", "peers", "--json", tmp_path / "out.json"]
    result = python(*arguments, in_checkout=True, ATEN_CPU_CAPABILITY="default")
    assert result.returncode != 0
    assert not (tmp_path / "out.json").exists()
    assert "scalar code" in result.stderr


class FakeGpu:
    """A clock in microseconds. A call moves it by its kernel's time and by Python's, and the replay
    of a graph by its kernels' alone."""

    PYTHON_US = 10

    def __init__(self):
        self.kernels_us = self.python_us = 0

    def taking(self, us, function):
        @functools.wraps(function)
        def call(*arguments, **options):
            self.kernels_us += us
            self.python_us += self.PYTHON_US
            return function(*arguments, **options)

        return call

    def event(self, enable_timing):
        event = SimpleNamespace(synchronize=lambda: None)
        event.record = lambda: setattr(event, "us", self.kernels_us + self.python_us)
        event.elapsed_time = lambda stop: (stop.us - event.us) / 1000
        return event

    @contextlib.contextmanager
    def capture(self, graph):
        before = self.kernels_us
        yield
        us = self.kernels_us - before
        graph.replay = lambda: setattr(self, "kernels_us", self.kernels_us + us)


def test_the_cuda_benchmark_reports_the_times_of_a_fake_gpu(monkeypatch, tmp_path, capsys):
    gpu = FakeGpu()
    stand_ins = {
        "cuda": SimpleNamespace(
            Event=gpu.event,
            CUDAGraph=SimpleNamespace,
            graph=gpu.capture,
            get_device_properties=lambda: SimpleNamespace(L2_cache_size=10_000),
            get_device_name=lambda: "no GPU",
            is_available=lambda: True,
        ),
        "compile": lambda formula, **_: gpu.taking(3, formula.__wrapped__),
        "empty_like": lambda _: SimpleNamespace(copy_=gpu.taking(0, id)),
    }
    for module in (cuda, cuda_timing):
        monkeypatch.setattr(module, "torch", SimpleNamespace(**vars(torch) | stand_ins))
    monkeypatch.setattr(cuda_timing, "DEVICE", "cpu")
    ours, formula = Case.ours.fget, Case.formula.fget
    monkeypatch.setattr(Case, "ours", property(lambda case: gpu.taking(2, ours(case))))
    monkeypatch.setattr(Case, "formula", property(lambda case: gpu.taking(14, formula(case))))
    monkeypatch.setattr(
        cuda,
        "fla_norms",
        lambda case: {f"fla {us}": gpu.taking(us, formula(case)) for us in (8, 5)},
    )
    monkeypatch.setattr(
        sys,
        "argv",
        ["", "--tokens", "1", "--rounds", "2", "--cases", "Norm", "--json", f"{tmp_path}/out"],
    )
    cuda.main()
    rows = json.loads((tmp_path / "out").read_text())["rows"]
    assert [row["us"]["ours"] for row in rows] == pytest.approx([2] * 5)
    assert rows[0]["bytes"] == 3 * 48 * 128 * 2 + 128 * 2 + 48 * 4
    report = capsys.readouterr().out
    assert "A copy moves 40 GB/s" in report  # Twice 200 kB in 10 us.
    assert "| 2.00 | 19 | 47% |" in report  # 37312 bytes in 2 us.
    assert report.count("| 7.00 | 1.50 | 2.50 | 12.0 | 13.0 |") == 5


def test_the_ascend_benchmark_finds_fusing_faster(build):
    command = [build / "bench/ascend/bench_ascend", "unfused", "8"]
    last_row = subprocess.check_output(command, text=True).splitlines()[-1]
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
