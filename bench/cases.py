"""The shapes that matter: Qwen3.5-27B's widths, two other norms, and awkward broadcasts."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

import fusedops
from bench import formulas

Shape = tuple[int, ...]
FFN = 17408


@dataclass(frozen=True)
class Case:
    name: str
    op: str
    shapes: dict[str, Shape]
    """The shape of each tensor argument."""
    options: dict[str, Any] = field(default_factory=dict)
    packed: bool = False
    """Whether the two inputs are the halves of one tensor."""

    @property
    def shape(self) -> Shape:
        """Of the first input, and of the output."""
        return next(iter(self.shapes.values()))

    @property
    def ours(self) -> Callable[..., Any]:
        function: Callable[..., Any] = getattr(fusedops, self.op)
        return function

    @property
    def formula(self) -> Callable[..., Tensor]:
        function: Callable[..., Tensor] = getattr(formulas, self.op)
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
            return pool.to(device, dtype).repeat(-(-size // len(pool)))[:size].view(shape)

        if self.packed:
            halves = draw("", (self.shape[0], 2 * self.shape[1])).chunk(2, dim=-1)
            return dict(zip(self.shapes, halves, strict=True))
        return {name: draw(name, shape) for name, shape in self.shapes.items()}


def model_cases(tokens: int) -> list[Case]:
    wide, heads, mamba, hidden = (tokens, FFN), (48 * tokens, 128), (tokens, 8192), (tokens, 4096)
    norm = "layer_norm_fwd"
    return [
        Case("SiluMul", "silu_mul", {"x": wide, "other": wide}),
        Case("SiluMul, packed", "silu_mul", {"x": wide, "other": wide}, packed=True),
        Case(
            "Gated RMSNorm", norm, {"x": heads, "weight": (128,), "z": heads}, {"is_rms_norm": True}
        ),
        Case(
            "RMSNorm, offset 1",
            norm,
            {"x": (tokens, 5120), "weight": (5120,)},
            {"is_rms_norm": True, "weight_offset": 1.0},
        ),
        Case(
            "Gate first, 8 groups",
            norm,
            {"x": mamba, "weight": (8192,), "z": mamba},
            {"is_rms_norm": True, "group_size": 1024, "norm_before_gate": False},
        ),
        Case(
            "Gated LayerNorm", norm, {"x": hidden, "weight": (4096,), "bias": (4096,), "z": hidden}
        ),
        Case("MulNoNan", "mul_no_nan", {"x1": wide, "x2": wide}),
        Case("MulNoNan by row", "mul_no_nan", {"x1": wide, "x2": (FFN,)}),
        Case("MulNoNan by column", "mul_no_nan", {"x1": wide, "x2": (tokens, 1)}),
        Case("MulNoNan by scalar", "mul_no_nan", {"x1": wide, "x2": ()}),
    ]


def awkward_cases() -> list[Case]:
    pairs: list[tuple[Shape, Shape]] = [
        ((1009, 2047), (1009, 2047)),
        ((200003, 3), (3,)),
        ((200003, 3), (200003, 1)),
    ]
    operators = [("SiluMul", "silu_mul", "x", "other"), ("MulNoNan", "mul_no_nan", "x1", "x2")]
    return [
        Case(f"{title} {list(a)} with {list(b)}", op, {first: a, second: b})
        for title, op, first, second in operators
        for a, b in pairs
    ]
