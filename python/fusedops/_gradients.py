"""The derivatives of the elementwise operators, which can be differentiated in turn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor

from fusedops._ops import mul_no_nan, silu_mul
from fusedops._recording import are_plain, may_record
from fusedops._slices import in_slices


def times_slope(v: Tensor, z: Tensor, gate: str, recorded: bool) -> Any:
    """``v`` times the gate's derivative at ``z``."""
    if gate == "silu" and not recorded:  # It has no derivative of its own.
        return torch.ops.aten.silu_backward.default(v, z)
    rising, falling = torch.sigmoid(z), torch.sigmoid(-z)  # 1 - rising would cancel.
    if gate == "sigmoid":
        return v * (rising * falling)
    # With no "1 +": PyTorch 2.10 adds a scalar to a Partial DTensor once per rank.
    return v * (rising + z * rising * falling)


@dataclass
class _Elementwise:
    """An operator at its inputs. Both modes are made of ``by_first`` and ``by_second``."""

    widened_types: ClassVar[tuple[torch.dtype, ...]] = ()
    """Those in which ``by_first`` would overflow on the way, or round too often."""

    a: Tensor
    b: Tensor
    recorded: bool = True
    """Whether a derivative may be differentiated in turn."""

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        """``v`` times the result's derivative by ``a``."""
        raise NotImplementedError

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        raise NotImplementedError

    def gradients(self, needed: Sequence[bool], dy: Tensor | None) -> list[Tensor | None]:
        operands = dy, self.a, self.b
        self.recorded = may_record(*operands)

        def gradient(index: int, dy: Tensor) -> Any:
            by, tensor = ((self.by_first, self.a), (self.by_second, self.b))[index]
            is_wide = self.recorded or (index == 0 and dy.dtype in self.widened_types)
            if tensor.shape == dy.shape and not is_wide:
                return by(dy, self.a, self.b)
            # Terms that are summed are not rounded first.
            return in_slices(lambda *parts: [by(*map(Tensor.float, parts))], operands, [tensor])[0]

        return [gradient(i, dy) if needed[i] and dy is not None else None for i in range(2)]

    def tangents(self, da: Tensor | None, db: Tensor | None) -> Any:
        first, *rest = (
            by(v.float(), self.a.float(), self.b.float())
            for by, v in ((self.by_first, da), (self.by_second, db))
            if v is not None
        )
        return sum(rest, first).to(self.a.dtype)


class SiluMul(_Elementwise):
    widened_types = (torch.float16,)

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return times_slope(v * b, a, "silu", self.recorded)

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return silu_mul(a, v)


class MulNoNan(_Elementwise):
    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return mul_no_nan(v, b)

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        """``v * a``, even where ``b`` is zero, unless that masks an infinity or a NaN."""
        is_plain = are_plain(v, a, b)
        if is_plain and a.is_cpu and math.isfinite(a.sum()):  # A mask is slow there.
            return v * a
        masked = ~a.isfinite() & (b == 0)
        if is_plain:
            return (v * a).masked_fill_(masked, 0)
        # The inner one is for the derivative by v.
        return (v * a.masked_fill(masked, 0)).masked_fill(masked, 0)
