"""The shapes that matter, from the table that the C++ benchmarks read too."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

import fusedops
from bench import formulas

Shape = tuple[int, ...]
_TABLE = Path(__file__).parents[1] / "harness/cases.json"


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    shapes: dict[str, Shape]
    """The shape of each tensor argument."""
    options: dict[str, Any] = field(default_factory=dict)
    packed: bool = False
    """Whether the two inputs are the halves of one tensor."""
    interleaved: bool = False
    """Whether they are its even and odd elements."""
    float32: list[str] = field(default_factory=list)
    """The tensors that are float32 whatever the others are."""

    @property
    def shape(self) -> Shape:
        """Of the first input, and of the output."""
        return next(iter(self.shapes.values()))

    @property
    def quantises(self) -> bool:
        return self.op.endswith("_quant")

    @property
    def ours(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(fusedops, self.op)
        return function

    @property
    def formula(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(formulas, self.op)
        return function

    def tensors(self, dtype: torch.dtype, device: str = "cpu") -> dict[str, Tensor]:
        """Seeded normal values. A quarter of a mask is zero, but never its first element."""
        generator = torch.Generator(device if device == "cuda" else "cpu").manual_seed(0)
        seeded: dict[str, Any] = {"generator": generator, "device": generator.device}

        def draw(name: str, shape: Shape) -> Tensor:
            # Tiling a prime number of values is much faster than drawing a billion.
            size = torch.Size(shape).numel()
            pool = torch.randn(min(size, 1_000_003), **seeded)
            if name == "x2":
                pool[1:].masked_fill_(torch.rand(len(pool) - 1, **seeded) < 0.25, 0)
            return (
                pool.to(device, torch.float32 if name in self.float32 else dtype)
                .repeat(-(-size // len(pool)))[:size]
                .view(shape)
            )

        if self.packed or self.interleaved:
            both = draw("", (*self.shape[:-1], 2 * self.shape[-1]))
            halves = both.chunk(2, dim=-1) if self.packed else (both[..., ::2], both[..., 1::2])
            return dict(zip(self.shapes, halves, strict=True))
        return {name: draw(name, shape) for name, shape in self.shapes.items()}


def as_tuple(result: Any) -> tuple[Tensor, ...]:
    return result if isinstance(result, tuple) else (result,)


def assert_same(result: Any, ours: Any) -> None:
    """A guard against racing different formulas; the tests check accuracy."""
    theirs, first = as_tuple(result)[0], as_tuple(ours)[0]
    tolerance = 16 * torch.finfo(first.dtype).eps if first.is_floating_point() else 0
    # A peer rounds to 16 bits before it quantises.
    torch.testing.assert_close(theirs, first, rtol=tolerance, atol=tolerance or 3)


def _read(kind: str, tokens: int) -> list[Case]:
    def extent(given: int | str) -> int:
        return given if isinstance(given, int) else int(given.removesuffix("t")) * tokens

    return [
        Case(**entry | {"shapes": {k: tuple(map(extent, v)) for k, v in entry["shapes"].items()}})
        for entry in json.loads(_TABLE.read_text())[kind]
    ]


def model_cases(tokens: int) -> list[Case]:
    return _read("model", tokens)


def sequence_cases(tokens: int) -> list[Case]:
    return _read("sequence", tokens)


def awkward_cases() -> list[Case]:
    return _read("awkward", 0)
