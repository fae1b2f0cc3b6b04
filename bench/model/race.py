"""The measurements on one batch of prompts."""

import itertools
import statistics
import sys
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from torch import Tensor

from bench.measure import peak_bytes
from bench.model.generation import alternating, first_token, first_token_seconds, step_seconds
from bench.model.paired import compare
from bench.model.report import Results
from bench.model.share import Profiled

Series = dict[str, list[float]]
WARM_UP_TOKENS = 3
PROFILED_TOKENS = 4
PAIRS = [
    ("patched", "stock"),
    ("patched", "compiled"),
    ("compiled", "stock"),
    ("patched", "plain"),
    ("plain", "stock"),
]


def progress(prompts: Tensor, text: str) -> None:
    print(f"{len(prompts)} at once: {text}", file=sys.stderr, flush=True)


def first_token_times(models: dict[str, Any], prompts: Tensor, pairs: int) -> Series:
    for name, model in models.items():
        progress(prompts, f"warming up {name}")
        first_token_seconds(model, prompts)
    seconds: Series = {name: [] for name in models}
    for turn, name in alternating(list(models), pairs):
        seconds[name].append(first_token_seconds(models[name], prompts))
        progress(prompts, f"first token {turn + 1} of {pairs}, {name} {seconds[name][-1]:.3f} s")
    return seconds


def decode_rates(models: dict[str, Any], prompts: Tensor, pairs: int, tokens: int) -> Series:
    """The models take turns at every token, since a machine drifts by more than they differ."""
    steps = {name: step_seconds(model, prompts) for name, model in models.items()}
    for _, name in alternating(list(models), WARM_UP_TOKENS):
        next(steps[name])
    rates: Series = {name: [] for name in models}
    turns = alternating(list(models), pairs * tokens)
    for pair in range(pairs):
        seconds = dict.fromkeys(models, 0.0)
        for _, name in itertools.islice(turns, len(models) * tokens):
            seconds[name] += next(steps[name])
        for name in models:
            rates[name].append(len(prompts) * tokens / seconds[name])
        progress(prompts, f"decode {pair + 1} of {pairs}")
    return rates


def race(models: dict[str, Any], prompts: Tensor, pairs: int, tokens: int) -> Results:
    samples = {
        "first_token_s": first_token_times(models, prompts, pairs),
        "decode_tokens_per_s": decode_rates(models, prompts, pairs, tokens),
    }
    comparisons = [
        {"metric": metric, "new": new, "old": old} | asdict(compare(series[new], series[old]))
        for metric, series in samples.items()
        for new, old in PAIRS
        if new in models and old in models
    ]
    return {"samples": samples, "comparisons": comparisons}


def fusable_shares(
    models: dict[str, Any], names: list[str], prompts: Tensor, pairs: int
) -> Results:
    """In runs of their own, so that the clocks do not slow the race."""
    profiled = {name: Profiled(models[name], names) for name in ("stock", "patched")}
    steps = {name: each.decoding(prompts, PROFILED_TOKENS) for name, each in profiled.items()}

    def share(measure: Callable[[str], tuple[float, float]]) -> Results:
        runs: dict[str, list[tuple[float, float]]] = {name: [] for name in profiled}
        for turn, name in alternating(list(profiled), pairs):
            runs[name].append(measure(name))
            progress(prompts, f"profile {turn + 1} of {pairs}, {name}")
        stock, patched = ([inside for inside, _ in runs[name]] for name in profiled)
        part = statistics.median(inside / whole for inside, whole in runs["stock"])
        change = asdict(compare(patched, stock).outliers_kept)
        return {"share": part, "stock_s": stock, "patched_s": patched, "change": change}

    return {
        "fusable": share(lambda name: profiled[name].seconds(prompts)),
        "fusable_in_decoding": share(lambda name: next(steps[name])),
    }


def peak_memory(models: dict[str, Any], prompts: Tensor) -> dict[str, int]:
    """The most bytes of tensors that are alive on the way to the first token, weights aside."""
    return {
        name: peak_bytes(partial(first_token, models[name], prompts))
        for name in ("stock", "patched")
    }
