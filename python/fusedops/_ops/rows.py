"""The operators that add a residual or quantise: their functions."""

import torch
from torch import Tensor

from fusedops._dispatch.call import NO_OPTIONS, Options, call, call_with_outs
from fusedops._dispatch.library import ops

_add_rms_norm, _add_rms_norm_out = ops.add_rms_norm.default, ops.add_rms_norm.out
_silu_mul_quant, _rms_norm_quant = ops.silu_mul_quant.default, ops.rms_norm_quant.default


def add_rms_norm(
    x: Tensor,
    residual: Tensor,
    weight: Tensor,
    eps: float = 1e-6,
    *,
    weight_offset: float = 0.0,
    out: Tensor | None = None,
    sum_out: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """Computes ``sum = x + residual``, and the RMSNorm of that over the last axis.

    The norm has the bits that ``layer_norm_fwd`` gives for the rounded sum.

    Args:
        x: ``[..., n]``.
        residual: The shape and type of ``x``.
        weight: ``[n]``, of the type of ``x`` or float32.
        eps: Finite and not negative.
        weight_offset: 1 gives the ``(1 + weight)`` norm of Qwen3.5 and Gemma.
        out: Where to write the norm.
        sum_out: Where to write the sum. Each of the two may be exactly ``x`` or ``residual``.

    Returns:
        The norm and the sum.
    """
    tensors, options = (x, residual, weight), _options(eps, weight_offset)
    if out is None and sum_out is None:
        results: tuple[Tensor, Tensor] = call(_add_rms_norm, tensors, options)
        return results
    if out is None:
        out = torch.empty_like(x, memory_format=torch.contiguous_format)
    if sum_out is None:
        sum_out = torch.empty_like(x, memory_format=torch.contiguous_format)
    options["out"], options["sum_out"] = out, sum_out
    call_with_outs(_add_rms_norm_out, tensors, options)
    return out, sum_out


def silu_mul_quant(
    x: Tensor, other: Tensor, *, smooth: Tensor | None = None, dtype: torch.dtype = torch.int8
) -> tuple[Tensor, Tensor]:
    """Quantises ``y = silu(x) * other * smooth`` by the row of the last axis. It has no gradient.

    ``y`` stays in float32. ``scale`` is the row's greatest ``abs(y)`` over 127, or 448 for FP8, and
    ``q`` is ``y / scale`` rounded to nearest even. A row of zeros has a scale of 0, and one with
    a NaN or an infinity a scale of NaN.

    Args:
        x: The input of SiLU.
        other: A tensor of the same type. The two are broadcast together, to ``[..., n]``.
        smooth: ``[n]``, of the type of ``x`` or float32.
        dtype: ``torch.int8``, or ``torch.float8_e4m3fn`` on any device but an Ascend 910B or A3.

    Returns:
        ``q``, and ``scale`` as float32 ``[..., 1]``.
    """
    options = NO_OPTIONS if dtype is torch.int8 else _type_option("silu_mul_quant", dtype)
    results: tuple[Tensor, Tensor] = call(_silu_mul_quant, (x, other, smooth), options)
    return results


def rms_norm_quant(
    x: Tensor,
    weight: Tensor,
    eps: float = 1e-6,
    *,
    residual: Tensor | None = None,
    weight_offset: float = 0.0,
    smooth: Tensor | None = None,
    dtype: torch.dtype = torch.int8,
) -> tuple[Tensor, Tensor, Tensor]:
    """Quantises the norm of ``add_rms_norm``, times ``smooth``, as ``silu_mul_quant`` does.

    Returns:
        ``q``, ``scale`` and ``x + residual``, which is empty without a residual.
    """
    options = _options(eps, weight_offset)
    if dtype is not torch.int8:
        options |= _type_option("rms_norm_quant", dtype)
    tensors = x, weight, residual, smooth
    results: tuple[Tensor, Tensor, Tensor] = call(_rms_norm_quant, tensors, options)
    return results


def _options(eps: float, weight_offset: float) -> Options:
    options: Options = {} if eps == 1e-6 else {"eps": eps}
    if weight_offset != 0.0:
        options["weight_offset"] = weight_offset
    return options


def _type_option(op: str, dtype: object) -> Options:
    if dtype is not torch.float8_e4m3fn:
        raise RuntimeError(f"{op}: dtype is {dtype!r}; expected torch.int8 or torch.float8_e4m3fn")
    return {"dtype": "float8_e4m3fn"}
