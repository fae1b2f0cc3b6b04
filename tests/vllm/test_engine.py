"""A seeded Qwen3.5 in the whole engine, against Transformers in float32."""

from functools import partial

import pytest
import torch
from counting import calls_for_two_tokens, preemptions

from bench.model.accuracy import small_model
from bench.model.engine import engine
from bench.model.serving_accuracy import answer, squared_error

SIZES = {
    **{"num_key_value_heads": 2, "head_dim": 128, "linear_num_key_heads": 2},
    **{"linear_num_value_heads": 4, "linear_key_head_dim": 64, "linear_value_head_dim": 64},
    "layer_types": ["linear_attention", "full_attention"] * 2,
}
# For a prompt's step and a decoding one, through two DeltaNet layers and two attentions.
NORMS_AND_GATES = {"add_rms_norm": 2 * 8, "layer_norm_fwd": 2 * 7, "silu_mul": 2 * 4}
ALL_CALLS = NORMS_AND_GATES | {"causal_conv1d": 2 * 2, "gated_delta_rule": 2 * 2}
# Prompts come in chunks beside decoding sequences, and there are too few pages for them all.
CROWDED = {
    **{"max_num_batched_tokens": 128, "max_num_seqs": 4, "num_gpu_blocks_override": 8},
    **{"enable_prefix_caching": True, "disable_log_stats": False},
}
# The RMS error of a request's log-probabilities. It is 0.03 in vLLM, and a stale state gives 1.3.
TOLERANCE = 0.1


@pytest.fixture(scope="module")
def truth():
    torch.manual_seed(0)
    return small_model(torch.bfloat16, **SIZES).float()


@pytest.fixture(scope="module")
def start(truth, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    truth.save_pretrained(folder)
    options = {"dtype": "bfloat16", "max_model_len": 512, "kv_cache_memory_bytes": 2**27}
    return partial(engine, model=str(folder), worker_extension_cls="counting.Counting", **options)


def check_answers(running, truth, prompts, new_tokens=40):
    answers = running.run(answer, prompts, new_tokens)
    errors = [squared_error(truth, each).mean().sqrt().item() for each in answers]
    assert max(errors) < TOLERANCE, errors
    return answers


def check_a_crowd(running, truth):
    text = torch.randint(256, (9, 300), generator=torch.manual_seed(1)).tolist()
    lengths = 110, 100, 120, 1, 250, 2, 300, 3, 230
    prompts = [row[:length] for row, length in zip(text, lengths, strict=True)]
    check_answers(running, truth, prompts)
    assert running.run(preemptions) > 0
    check_answers(running, truth, [text[0]], 1)
    (again,) = check_answers(running, truth, [text[0] + [7, 8]])
    assert again.cached_tokens > 0


def test_compiled_mode_calls_our_kernels_and_never_takes_stale_code(
    start, truth, capfd, monkeypatch, tmp_path
):
    monkeypatch.setenv("VLLM_CACHE_ROOT", str(tmp_path))
    with start("0", **CROWDED) as running:
        assert running.run(calls_for_two_tokens) == [{}]
    assert " took: " not in capfd.readouterr().out
    with start("all", **CROWDED) as running:
        assert running.run(calls_for_two_tokens) == [ALL_CALLS]
        check_a_crowd(running, truth)
    assert capfd.readouterr().out.count("took: 2 x QwenGatedDeltaNetAttention, ") == 1
    with start("0", **CROWDED) as running:
        assert running.run(calls_for_two_tokens) == [{}]
    assert len(list(tmp_path.glob("torch_compile_cache/torch_aot_compile/*"))) == 2


def test_eager_mode_with_the_other_layout_of_windows(start, truth, monkeypatch):
    monkeypatch.setenv("VLLM_SSM_CONV_STATE_LAYOUT", "DS")
    with start("all", enforce_eager=True, **CROWDED) as running:
        assert running.run(calls_for_two_tokens) == [ALL_CALLS]
        check_a_crowd(running, truth)


def test_tensor_parallel_over_two_processes(start, truth, monkeypatch, tmp_path):
    monkeypatch.setenv("VLLM_CACHE_ROOT", str(tmp_path))
    with start(
        "all", tensor_parallel_size=2, max_num_batched_tokens=128, max_num_seqs=4
    ) as running:
        assert running.run(calls_for_two_tokens) == [ALL_CALLS] * 2
        check_answers(running, truth, [list(range(150)), [3], [9] * 20], 8)


def test_speculative_decoding_keeps_vllms_layers(start, capfd):
    """Its answers are not checked, as on AVX2 those of vLLM 0.32 alone are wrong."""
    drafts = {"method": "ngram", "num_speculative_tokens": 2, "prompt_lookup_max": 2}
    # With both, vLLM needs Triton.
    options = {"speculative_config": drafts, "enable_prefix_caching": False}
    with start("all", enforce_eager=True, **options) as running:
        assert running.run(calls_for_two_tokens) == [NORMS_AND_GATES]
    assert "(speculative decoding is on)" in capfd.readouterr().out
