"""That the end-to-end benchmark and its statistics work. No test depends on a speed."""

import itertools
import json
import math
import sys

import pytest
import torch
from models import KNOWS_LAYERS, TOKENS, config, tiny

import fusedops
from bench.model import __main__ as command
from bench.model import accuracy, generation, race, serving, share, variants
from bench.model.paired import compare
from examples import patched_model


@pytest.fixture
def run(monkeypatch, tmp_path):
    def run(*arguments):
        files = ["--json", tmp_path / "out.json", "--chart", tmp_path / "out.svg"]
        monkeypatch.setattr(sys, "argv", ["", *map(str, [*arguments, *files])])
        command.main()
        return json.loads((tmp_path / "out.json").read_text())

    return run


def test_a_folder_gives_a_report_json_and_a_chart(run, tmp_path, capsys, monkeypatch):
    compiled = []
    monkeypatch.setattr(torch.nn.Module, "compile", lambda module, **_: compiled.append(module))
    monkeypatch.setattr(command, "compiler_vector_isa", str)
    tiny("qwen3_next").save_pretrained(tmp_path / "model")
    results = run(tmp_path / "model", "--tokens=8", "--new-tokens=2", "--pairs=3", "--compile")
    assert (len(compiled), len(results["fused"])) == (12, 14 if KNOWS_LAYERS else 12)
    assert all(type(module).__module__.startswith("transformers.") for module in compiled)
    assert [each["prompts"] for each in results["runs"]] == [4, 1]
    for each in results["runs"]:
        assert 0 < each["fusable"]["share"] < 1
        assert [len(row["changes"]) for row in each["comparisons"]] == [3] * 6
    output = capsys.readouterr()
    assert "real weights" in output.out
    assert "first token 3 of 3" in output.err
    assert "Time to first token" in (tmp_path / "out.svg").read_text()


def test_refusals(run, tmp_path):
    config("llama").save_pretrained(tmp_path / "bare")
    with pytest.raises(SystemExit, match="Could not load"):
        run(tmp_path / "bare")
    (tmp_path / "bare/config.json").write_text('{"model_type": "gpt2", "n_layer": 1, "n_embd": 12}')
    with pytest.raises(SystemExit, match="Nothing was fused"):
        run(tmp_path / "bare", "--seeded")
    assert not (tmp_path / "out.json").exists()


def test_the_clocks(monkeypatch):
    clock = type("Clock", (), {"perf_counter": itertools.count().__next__})
    for module in (generation, share):
        monkeypatch.setattr(module, "time", clock)
    model = tiny()
    rates = race.decode_rates({"a": model, "b": model}, TOKENS, pairs=2, tokens=5)
    assert rates == {"a": [len(TOKENS)] * 2, "b": [len(TOKENS)] * 2}
    # A norm takes one tick. An FFN takes seven, of which three are inside its projections.
    inside, whole = share.Profiled(model, fusedops.patch(model).fused).seconds(TOKENS)
    assert (inside, whole) == (5 * 1 + 2 * (7 - 3), 5 * 2 + 2 * 8 + 1)


@pytest.mark.parametrize("family", ["qwen3_5_text", "mamba2"])
def test_decode_steps_continue_the_prompt(family):
    model, seen = tiny(family), []
    model.register_forward_hook(lambda _, inputs, output: seen.append((inputs[0], output.logits)))
    list(itertools.islice(generation.step_seconds(model, TOKENS), 3))
    tokens, logits = (torch.cat(column, 1) for column in zip(*seen, strict=True))
    expected = model(torch.cat([TOKENS, tokens], 1), use_cache=False).logits[:, -3:]
    torch.testing.assert_close(logits, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.skipif(not KNOWS_LAYERS, reason="this Transformers has other layers")
@pytest.mark.parametrize("family", ["qwen3_5_text", "mamba2"])
def test_the_plain_convolution_decodes_as_the_stock_one(family):
    options = {"max_new_tokens": 3, "return_dict_in_generate": True, "output_logits": True}
    stock = tiny(family)
    plain = variants.with_plain_convolution(stock)
    with torch.profiler.profile() as profile:
        ours = plain.generate(TOKENS, **options).logits
    torch.testing.assert_close(ours, stock.generate(TOKENS, **options).logits)
    convolutions = sum(event.name == "aten::conv1d" for event in profile.events())
    assert convolutions == sum(
        hasattr(module, "conv1d") for module in stock.modules()
    )  # Only the prompt's.


def test_a_module_inside_a_fused_one_is_not_timed_again():
    layer, attention = "model.layers.0.linear_attn", "model.layers.1.self_attn"
    names = [layer, f"{layer}.norm", attention, f"{attention}.q_norm"]
    assert variants.fused_wholly(tiny("qwen3_5_text"), names) == [layer, f"{attention}.q_norm"]


@torch.no_grad()
def test_a_small_patched_hybrid_is_near_the_float64_one():
    stock, patched = accuracy.squared_errors(torch.float32, 70, 3).sqrt()
    assert (patched < 2 * stock).all()
    assert 0 < stock.min() <= stock.max() < 1e-4


def test_the_order_alternates():
    assert "".join(name for _, name in generation.alternating("abc", 3)) == "abccbaabc"


def test_the_interval_with_and_without_outliers():
    logs = [-0.12, -0.11, -0.10, -0.09, -0.08, 0.5]
    comparison = compare([2 * math.exp(log) for log in logs], [2] * 6)
    kept, dropped = comparison.outliers_kept, comparison.outliers_dropped
    assert (comparison.outliers, kept.pairs, dropped.pairs) == ([5], 6, 5)
    assert kept.mean == pytest.approx(0)
    margin = 2.7764 * math.sqrt(0.00025 / 5)  # Student's t for four degrees of freedom.
    expected = [math.expm1(-0.1 + side * margin) for side in (-1, 0, 1)]
    assert [dropped.low, dropped.mean, dropped.high] == pytest.approx(expected, rel=1e-4)


@torch.inference_mode()
def test_the_examples_distance_shows_the_rounding():
    truth, model = tiny(), tiny(dtype=torch.bfloat16)
    texts = [patched_model.answer(truth, TOKENS, 4)]
    stock = patched_model.distance(model, truth, texts)
    fusedops.patch(model)
    assert 0 < patched_model.distance(model, truth, texts) < 1.1 * stock


def test_the_measures_of_an_engines_steps():
    steps = [(4.0, []), (2.0, ["a"]), (3.0, ["a", "b"]), (0.75, ["a", "b"]), (0.25, ["b"])]
    expected = {"first_token_s": 7.5, "output_token_s": 0.5, "output_tokens_per_s": 0.6}
    assert serving.measures(steps) == expected
