"""The two timings: to the first token of a request, and from one token to the next."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor


def first_token(model: Any, prompts: Tensor) -> Tensor:
    options = {"max_new_tokens": 1, "do_sample": False, "pad_token_id": 0}
    text: Tensor = model.generate(prompts, attention_mask=torch.ones_like(prompts), **options)
    return text[:, -1].cpu()


def first_token_seconds(model: Any, prompts: Tensor) -> float:
    start = time.perf_counter()
    first_token(model, prompts)
    return time.perf_counter() - start


@torch.no_grad()
def step_seconds(model: Any, prompts: Tensor) -> Iterator[float]:
    """Decodes greedily, a token at a time, so that models can take turns between tokens."""
    state = model.base_model(prompts, use_cache=True)
    # Its name differs between families, and between versions of Transformers.
    cache = {name: value for name, value in state.items() if "cache" in name or "past" in name}
    token = prompts[:, -1:]
    while True:
        start = time.perf_counter()
        token = model(token, use_cache=True, **cache).logits.argmax(-1)
        token.cpu()  # Waits for the device.
        yield time.perf_counter() - start


def alternating(names: Sequence[str], rounds: int) -> Iterator[tuple[int, str]]:
    """Every other round goes backwards, so that a drift of the machine favours none."""
    for turn in range(rounds):
        for name in reversed(names) if turn % 2 else names:
            yield turn, name
