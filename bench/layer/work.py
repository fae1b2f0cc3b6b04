"""The tensors of one batch, and states that are cold."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from bench.cases import sequence_cases

Run = Callable[[], Tensor]
# So many slots of the delta rule overflow any cache, as a model's other layers would.
SLOTS = 64


@dataclass(frozen=True)
class Work:
    """``count`` sequences of ``length`` tokens. q, k and v are slices of ``x``, as in the model."""

    x: Tensor
    weight: Tensor
    q: Tensor
    k: Tensor
    v: Tensor
    a: Tensor
    b: Tensor
    a_log: Tensor
    dt_bias: Tensor

    @property
    def count(self) -> int:
        return len(self.x)

    @property
    def length(self) -> int:
        return self.x.shape[1]

    def conv_states(self) -> Tensor:
        """``[slots, W - 1, C]``"""
        channels, taps = self.weight.shape
        return _draw((taps - 1, channels), self.x.dtype).repeat(max(SLOTS, self.count), 1, 1)

    def rule_states(self) -> Tensor:
        """``[slots, HV, K, V]``"""
        shape = self.v.shape[2], self.k.shape[3], self.v.shape[3]
        return (_draw(shape, torch.float32) / 8).repeat(max(SLOTS, self.count), 1, 1, 1)

    def turns(self, slots: Tensor) -> Iterator[Tensor]:
        """Goes round the slots, a batch at a time."""
        return itertools.cycle(
            [part for part in slots.split(self.count) if len(part) == self.count]
        )


def _draw(shape: tuple[int, ...], dtype: torch.dtype, seed: int = 0) -> Tensor:
    return torch.randn(shape, generator=torch.Generator().manual_seed(seed)).to(dtype)


def make_work(count: int, length: int, dtype: torch.dtype, value_heads: int | None = None) -> Work:
    conv, rule = (case.shapes for case in sequence_cases(1))
    (key_heads, key_size), (heads, size) = rule["q"][2:], rule["v"][2:]
    heads = value_heads or heads
    widths = [key_heads * key_size, key_heads * key_size, heads * size]
    x = _draw((count, length, sum(widths)), dtype, 1)
    q, k, v = (
        part.unflatten(-1, (-1, last))
        for part, last in zip(x.split(widths, -1), (key_size, key_size, size), strict=True)
    )
    weight = _draw((sum(widths), conv["weight"][1]), dtype, 2) / 2
    a, b = _draw((2, count, length, heads), dtype, 3)
    # From heads that remember for hundreds of tokens to those that forget at once.
    a_log = torch.linspace(-6, 2.7, heads)
    return Work(x, weight, q, k, v, a, b, a_log, _draw((heads,), dtype, 4))
