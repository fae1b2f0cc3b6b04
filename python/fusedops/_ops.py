"""The three operators."""

from collections.abc import Callable
from typing import Literal

from torch import Tensor

from fusedops._call import call, call_with_out
from fusedops._library import ops

# Naming the overloads here spares each call the search for one.
_silu_mul: Callable[..., Tensor] = ops.silu_mul.default
_mul_no_nan: Callable[..., Tensor] = ops.mul_no_nan.default
_layer_norm_fwd: Callable[..., tuple[Tensor, Tensor, Tensor]] = ops.layer_norm_fwd.default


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
    if out is not None:
        call_with_out(ops.silu_mul, x, other, out=out)
        return out
    return call(_silu_mul, x, other)


def mul_no_nan(x1: Tensor, x2: Tensor, *, out: Tensor | None = None) -> Tensor:
    """Computes ``x1 * x2``, but +0 wherever ``x2`` is zero, even if ``x1`` is infinite or NaN.

    Args:
        x1: The values.
        x2: The factors, of the same type. The two are broadcast together.
        out: Where to write, with the broadcast shape. It may be exactly ``x1`` or ``x2``.

    Returns:
        ``out``, or a new contiguous tensor.
    """
    if out is not None:
        call_with_out(ops.mul_no_nan, x1, x2, out=out)
        return out
    return call(_mul_no_nan, x1, x2)


def layer_norm_fwd(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    z: Tensor | None = None,
    eps: float = 1e-6,
    group_size: int = -1,
    norm_before_gate: bool = True,
    is_rms_norm: bool = False,
    *,
    gate: Literal["silu", "sigmoid"] = "silu",
    weight_offset: float = 0.0,
    out: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Computes a gated LayerNorm or RMSNorm over each group of the last axis.

    ::

        g    = silu(z) or sigmoid(z); 1 without z
        u    = x if norm_before_gate else x * g
        mean = 0 if is_rms_norm else average(u)
        rstd = 1 / sqrt(average((u - mean)^2) + eps)
        y    = (u - mean) * rstd * (weight + weight_offset) + bias,  times g if norm_before_gate

    Args:
        x: ``[..., n]``, seen as ``m`` rows.
        weight: ``[n]``, of the type of ``x`` or float32.
        bias: ``[n]``, of the type of ``weight``.
        z: The gate's input, with the shape and type of ``x``.
        eps: Finite and not negative.
        group_size: A divisor of ``n``. 0 or less means ``n``.
        norm_before_gate: Whether the gate multiplies the norm's output, or else its input.
        is_rms_norm: Whether to leave the mean in.
        gate: The function of ``z``.
        weight_offset: 1 gives the ``(1 + weight)`` norm of Qwen3.5 and Gemma.
        out: Where to write ``y``, with the shape and type of ``x``. It may be exactly an input.

    Returns:
        ``y``, ``mean`` and ``rstd``. The last two are float32, ``groups * m`` long and indexed
        ``group * m + row``; ``mean`` is empty for RMSNorm.
    """
    # PyTorch takes 0.4 us to parse an argument, and for one token the kernel itself takes about 3.
    # So only those go that differ from the defaults, which the operator's schema repeats.
    options: dict[str, object] = {}
    if eps != 1e-6:
        options["eps"] = eps
    if group_size != -1:
        options["group_size"] = group_size
    if norm_before_gate is not True:
        options["norm_before_gate"] = norm_before_gate
    if is_rms_norm is not False:
        options["is_rms_norm"] = is_rms_norm
    if gate != "silu":
        options["gate"] = gate
    if weight_offset != 0.0:
        options["weight_offset"] = weight_offset
    if out is not None:
        mean, rstd = call_with_out(ops.layer_norm_fwd, x, weight, bias, z, out=out, **options)
        return out, mean, rstd
    return call(_layer_norm_fwd, x, weight, bias, z, **options)
