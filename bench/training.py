"""Races a forward and a backward pass against eager PyTorch's, in time and in peak memory."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from bench.arguments import DTYPES, positive
from bench.cases import Case, as_tuple, model_cases
from bench.machine import cpu_name
from bench.measure import peak_bytes
from bench.results import save
from bench.timing import Task, paired_ratio, time_interleaved


def step(function: Callable[..., Any], tensors: dict[str, Tensor], dy: Tensor) -> object:
    """Every input gets a gradient."""
    return torch.autograd.grad(as_tuple(function(**tensors))[0], list(tensors.values()), dy)


def contestants(case: Case, dtype: torch.dtype) -> dict[str, Task]:
    tensors = {name: t.detach().requires_grad_() for name, t in case.tensors(dtype).items()}
    dy = torch.randn(case.shape).to(dtype)
    functions = {"ours": case.ours, "eager": case.formula}
    return {n: partial(step, partial(f, **case.options), tensors, dy) for n, f in functions.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.training", description=__doc__)
    parser.add_argument("--dtype", choices=DTYPES, default="bfloat16")
    parser.add_argument("--tokens", type=positive, default=2048)
    parser.add_argument("--rounds", type=positive, default=5)
    arguments = parser.parse_args()
    rows = (arguments.tokens, 4096)
    plain = Case("LayerNorm", "layer_norm_fwd", {"x": rows, "weight": rows[1:], "bias": rows[1:]})
    by_row = Case("SiluMul by row", "silu_mul", {"x": rows, "other": rows[1:]})

    source = f"Measured on {cpu_name()}, {torch.get_num_threads()} threads"
    print(source, end="\n\n")
    print("| Case | Speed-up | Our peak, MiB | PyTorch's peak, MiB |\n| --- | ---: | ---: | ---: |")
    for case in [*(c for c in model_cases(arguments.tokens) if not c.quantises), plain, by_row]:
        tasks = contestants(case, getattr(torch, arguments.dtype))
        seconds = time_interleaved(tasks, arguments.rounds)
        ours, eager = (peak_bytes(task) / 2**20 for task in tasks.values())
        speedup = paired_ratio(seconds["eager"], seconds["ours"])
        print(f"| {case.name} | {speedup:.2f} | {ours:.1f} | {eager:.1f} |", flush=True)
        keys = {"Case": case.name, "Type": arguments.dtype, "Tokens": arguments.tokens}
        figures = {"Speed-up": speedup, "Our peak MiB": ours, "PyTorch's peak MiB": eager}
        save("training", len(keys), [keys | figures], source)


if __name__ == "__main__":
    main()
