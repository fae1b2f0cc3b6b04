"""The gates: each one's function, and its derivatives."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import torch
from torch import Tensor

from fusedops._dispatch.call import NO_OPTIONS, Options, call, call_with_outs
from fusedops._dispatch.checks import expect
from fusedops._dispatch.library import ops
from fusedops._dispatch.recording import are_plain
from fusedops._ops.gate_rules import Gate, derivatives_of, times_slope


def _gate(
    operator: Any, a: Tensor, b: Tensor, out: Tensor | None, options: Options = NO_OPTIONS
) -> Tensor:
    if out is None:
        result: Tensor = call(operator.default, (a, b), options)
        return result
    call_with_outs(operator.out, (a, b), {"out": out, **options})
    return out


def silu_mul(x: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Computes ``x * sigmoid(x) * other``, with broadcasting.

    The result is within 1 ULP of exact in the 16-bit types, and within 2^-21 relative in float32.

    Args:
        x: The input of SiLU.
        other: A tensor of the same type.
        out: Where to write, with the broadcast shape. It may be exactly ``x`` or ``other``.

    Returns:
        ``out``, or a new contiguous tensor.
    """
    return _gate(ops.silu_mul, x, other, out)


@derivatives_of(ops.silu_mul)
class SiluMul(Gate):
    linear_input = 1
    widened_types = (torch.float16,), ()

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return times_slope(v * b, a, "silu", self.recorded)

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return silu_mul(a, v)


def sigmoid_mul(x: Tensor, other: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Computes ``sigmoid(x) * other``, with the arguments and the accuracy of ``silu_mul``."""
    return _gate(ops.sigmoid_mul, x, other, out)


@derivatives_of(ops.sigmoid_mul)
class SigmoidMul(Gate):
    linear_input = 1
    widened_types = (torch.float16,), ()

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return sigmoid_mul(a, v) * sigmoid_mul(-a, b)  # 1 - sigmoid(a) would cancel.

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return sigmoid_mul(a, v)


def gelu_mul(
    x: Tensor,
    other: Tensor,
    approximate: Literal["none", "tanh"] = "none",
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Computes ``gelu(x, approximate) * other``, with the other arguments of ``silu_mul``.

    The result is within 1 ULP + ``2^-20 * abs(x * other)`` of exact.
    """
    return _gate(ops.gelu_mul, x, other, out, {"approximate": approximate})


@derivatives_of(ops.gelu_mul)
@dataclass
class GeluMul(Gate):
    linear_input = 1
    widened_types = (torch.float16,), ()

    approximate: Literal["none", "tanh"] = "none"

    @staticmethod
    def check(**options: Any) -> None:
        form = options["approximate"]
        expect(
            form in ("none", "tanh"),
            "gelu_mul",
            "approximate",
            "is",
            repr(form),
            "'none' or 'tanh'",
        )

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        v = v * b
        a = a.expand(v.shape)  # Its oneDNN kernel does not broadcast.
        return torch.ops.aten.gelu_backward.default(v, a, approximate=self.approximate)

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        return gelu_mul(a, v, self.approximate)


def clipped_silu_mul(
    x: Tensor,
    other: Tensor,
    limit: float,
    alpha: float = 1.0,
    bias: float = 0.0,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """Computes ``G * sigmoid(alpha * G) * (U + bias)``, with broadcasting.

    ``G`` is ``min(x, limit)``, and ``U`` is ``other`` clamped to ``[-limit, limit]``. The result is
    within 1 ULP + ``2^-20 * abs(G * (U + bias))`` of exact. The tensors are as for ``silu_mul``,
    and may be the interleaved halves of one: ``p[..., ::2]`` and ``p[..., 1::2]``.

    Args:
        limit: 0 or more. gpt-oss has 7, with an ``alpha`` of 1.702 and a ``bias`` of 1.
    """
    return _gate(
        ops.clipped_silu_mul, x, other, out, {"limit": limit, "alpha": alpha, "bias": bias}
    )


@derivatives_of(ops.clipped_silu_mul)
@dataclass
class ClippedSiluMul(Gate):
    """An input that is exactly at its limit has a gradient."""

    widened_types = ((torch.float16, torch.bfloat16),) * 2

    limit: float = 7.0
    alpha: float = 1.0
    bias: float = 0.0

    @staticmethod
    def check(**options: Any) -> None:
        op, limit = "clipped_silu_mul", options["limit"]
        expect(limit >= 0, op, "limit", "is", limit, "0 or more")
        for name in ("alpha", "bias"):
            expect(math.isfinite(options[name]), op, name, "is", options[name], "a finite value")

    def by_first(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        v = v * (b.clamp(-self.limit, self.limit) + self.bias)
        v = times_slope(v, a.clamp(max=self.limit).mul_(self.alpha), "silu", self.recorded)
        return v.masked_fill(a > self.limit, 0)

    def by_second(self, v: Tensor, a: Tensor, b: Tensor) -> Any:
        v = v * clipped_silu_mul(a, a.new_zeros(()), self.limit, self.alpha, bias=1.0)
        return v.masked_fill(b.abs() > self.limit, 0)


def mul_no_nan(x1: Tensor, x2: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Computes ``x1 * x2``, but +0 wherever ``x2`` is zero, even if ``x1`` is infinite or NaN.

    Args:
        x1: The values.
        x2: The factors, of the same type. The two are broadcast together.
        out: Where to write, with the broadcast shape. It may be exactly ``x1`` or ``x2``.

    Returns:
        ``out``, or a new contiguous tensor.
    """
    return _gate(ops.mul_no_nan, x1, x2, out)


@derivatives_of(ops.mul_no_nan)
class MulNoNan(Gate):
    linear_input = 0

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
