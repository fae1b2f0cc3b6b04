"""What must not slow the operators: length, a mixed batch, and a state that decays to nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

import fusedops
from bench.layer.work import Work
from bench.measure import Row, extra_bytes
from bench.timing import Task, paired_ratio, time_interleaved

Make = Callable[[int, int], Work]
DECODES, PREFILL = 63, 512


def _call(op: str, w: Work, offsets: torch.Tensor | None = None) -> Task:
    """The output is given, so that page faults do not count."""
    x, q, k, v, a, b = (t if offsets is None else t[0] for t in (w.x, w.q, w.k, w.v, w.a, w.b))
    if op == "causal_conv1d":
        conv = partial(fusedops.causal_conv1d, x, w.weight, offsets=offsets)
        return partial(conv, state=w.conv_states(), out=x.clone())
    rule = partial(fusedops.gated_delta_rule, q, k, v, a, b, A_log=w.a_log, dt_bias=w.dt_bias)
    return partial(rule, offsets=offsets, state=w.rule_states(), out=v.clone())


def _ratio(above: Task, below: list[Task], rounds: int) -> float:
    seconds = time_interleaved(
        {"above": above, "below": lambda: [task() for task in below]}, rounds
    )
    return paired_ratio(seconds["above"], seconds["below"])


def limits(op: str, make: Make, tokens: int, rounds: int) -> Row:
    short, long = _call(op, make(1, tokens)), _call(op, make(1, 10 * tokens))
    offsets = torch.tensor([*range(DECODES + 1), DECODES + PREFILL])
    mixed = _call(op, make(1, DECODES + PREFILL), offsets=offsets)
    apart = [_call(op, make(DECODES, 1)), _call(op, make(1, PREFILL))]
    row = {
        f"Time for {10 * tokens} tokens over ten calls of {tokens}": _ratio(
            long, [short] * 10, rounds
        ),
        f"Extra KiB at {tokens} tokens": extra_bytes(short) / 1024,
        f"Extra KiB at {10 * tokens} tokens": extra_bytes(long) / 1024,
        f"Time for {DECODES} decodes packed with {PREFILL} tokens over two calls": _ratio(
            mixed, apart, rounds
        ),
    }
    if op == "gated_delta_rule":
        # Only the first token writes. Each then decays the state by 2^-0.1, so that in 2048 tokens
        # it goes through all the subnormals.
        w = make(1, tokens)
        b = torch.full_like(w.b, -torch.inf).index_fill_(1, torch.tensor(0), 0)
        rate = torch.full_like(w.a_log, 0.1).log()
        fading = replace(w, a=-w.dt_bias.expand_as(w.a), b=b, a_log=rate)
        row["Time with a state that decays into subnormals over the usual"] = _ratio(
            _call(op, fading), [short], rounds
        )
    return row
