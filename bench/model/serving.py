"""The race of two vLLM engines on one batch of prompts."""

import itertools
import statistics
import sys
import time
from collections.abc import Iterable
from dataclasses import asdict
from importlib import import_module
from typing import Any
from unittest import mock

import torch

from bench.model.engine import Engine, Prompts
from bench.model.generation import alternating
from bench.model.paired import compare
from bench.model.report import Results

COMMON_TOKENS = 256
"""Any model has so many."""
Step = tuple[float, list[str]]
"""Its seconds, and the requests that got a token."""
Steps = list[Step]
_PRODUCTS = ("aten::mm", "aten::addmm", "aten::linear", "_C::onednn_mm", "_C::weight_packed_linear")
_ATTENTION = "vllm::unified_"


def _submit(llm: Any, prompts: Prompts, new_tokens: int) -> None:
    from vllm import SamplingParams

    sampling = SamplingParams(max_tokens=new_tokens, temperature=0, ignore_eos=True)
    for index, prompt in enumerate(prompts):
        llm.llm_engine.add_request(str(index), {"prompt_token_ids": prompt}, sampling)


def _step(llm: Any) -> Step | None:
    if not llm.llm_engine.has_unfinished_requests():
        return None
    start = time.perf_counter()
    outputs = llm.llm_engine.step()
    return time.perf_counter() - start, [output.request_id for output in outputs]


def _seconds_kept(event: Any) -> float:
    if event.name in _PRODUCTS or event.name.startswith(_ATTENTION):
        return float(event.cpu_time_total) / 1e6
    return sum(map(_seconds_kept, event.cpu_children))


def _profile(llm: Any, prompts: Prompts) -> tuple[float, float]:
    """The seconds up to the first tokens outside the matrix products and attention, and in all."""
    home: Any = import_module("vllm.model_executor.layers.mamba.ops.cpu.gdn_attention")
    core = home._cpu_gdn_attention_nonspec

    def unrecorded(*arguments: Any) -> None:
        """vLLM's delta rule makes millions of calls, which the profiler would slow."""
        torch._C._autograd._enable_record_function(False)
        core(*arguments)
        torch._C._autograd._enable_record_function(True)

    _submit(llm, prompts, 1)
    with (
        mock.patch.object(home, "_cpu_gdn_attention_nonspec", unrecorded),
        torch.profiler.profile() as profile,
    ):
        whole = sum(seconds for seconds, _ in iter(lambda: _step(llm), None))
    outermost = (event for event in profile.events() if event.cpu_parent is None)
    return whole - sum(map(_seconds_kept, outermost)), whole


def measures(steps: Steps) -> dict[str, float]:
    """From one batch's steps. Decoding counts from the step after the last first token."""
    clock = list(itertools.accumulate(seconds for seconds, _ in steps))
    first: dict[str, int] = {}
    for index, (_, requests) in enumerate(steps):
        for request in requests:
            first.setdefault(request, index)
    decoding = steps[max(first.values()) + 1 :]
    return {
        "first_token_s": statistics.fmean(clock[index] for index in first.values()),
        "output_token_s": statistics.fmean(seconds for seconds, _ in decoding),
        "output_tokens_per_s": sum(len(requests) for _, requests in steps) / clock[-1],
    }


def _take_turns(engines: dict[str, Engine], prompts: Prompts, tokens: int) -> dict[str, Steps]:
    """At every step, since a machine drifts by more than the engines differ in decoding."""
    for engine in engines.values():
        engine.run(_submit, prompts, tokens)
    steps: dict[str, Steps] = {name: [] for name in engines}
    running = set(engines)
    for _, name in alternating(list(engines), sys.maxsize):
        if step := engines[name].run(_step):
            steps[name].append(step)
        elif not (running := running - {name}):
            break
    return steps


def _orders(engines: dict[str, Engine], rounds: int) -> Iterable[dict[str, Engine]]:
    return itertools.islice(itertools.cycle([engines, dict(reversed(engines.items()))]), rounds)


def race(engines: dict[str, Engine], shape: tuple[int, int], pairs: int, tokens: int) -> Results:
    """Each pair has new prompts of that shape, so that the prefix cache never hits."""
    generator = torch.Generator().manual_seed(shape[0])

    def draw() -> Prompts:
        return torch.randint(COMMON_TOKENS, shape, generator=generator).tolist()

    _take_turns(engines, [prompt[:64] for prompt in draw()], 4)
    samples: dict[str, dict[str, list[float]]] = {}
    for pair, order in enumerate(_orders(engines, pairs)):
        for name, steps in _take_turns(order, draw(), 1 + tokens).items():
            for metric, value in measures(steps).items():
                samples.setdefault(metric, {}).setdefault(name, []).append(value)
        print(f"Pair {pair + 1} of {pairs}", file=sys.stderr, flush=True)
    comparisons = [
        {"metric": metric, "new": "patched", "old": "stock"}
        | asdict(compare(series["patched"], series["stock"]))
        for metric, series in samples.items()
    ]
    prompts = draw()
    (stock, whole), (patched, _) = (
        engines[name].run(_profile, prompts) for name in ("stock", "patched")
    )
    rest = {"share": stock / whole, "stock_s": stock, "patched_s": patched}
    return {"samples": samples, "comparisons": comparisons, "outside_products": rest}
