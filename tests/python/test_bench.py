"""That the benchmark and the example work. No test depends on a speed."""

import json

import torch
from transformers import LlamaConfig, LlamaForCausalLM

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
