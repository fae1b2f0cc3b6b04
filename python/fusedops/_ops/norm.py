"""The norm: its function, its shapes and its batching."""

import math
from typing import Any, Literal

import torch
from torch import Tensor

from fusedops._dispatch.autograd import register_derivatives
from fusedops._dispatch.call import Options, call, call_with_outs
from fusedops._dispatch.checks import check_kind, check_like, check_parameter, expect
from fusedops._dispatch.direct import may_go_direct
from fusedops._dispatch.library import MAX_RANK, ops
from fusedops._dispatch.register import register
from fusedops._dispatch.vmap import batch_first, one_by_one
from fusedops._dispatch.widen import widen_norm
from fusedops._ops.norm_derivatives import Norm

_NORM = "layer_norm_fwd"
_operator: Any = ops.layer_norm_fwd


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
    options = _options(eps, group_size, norm_before_gate, is_rms_norm, gate, weight_offset)
    if out is not None:
        options["out"] = out
        mean, rstd = call_with_outs(_operator.out, (x, weight, bias, z), options)
        return out, mean, rstd
    results: tuple[Tensor, Tensor, Tensor] = call(_operator.default, (x, weight, bias, z), options)
    return results


def normalise(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    z: Tensor | None = None,
    eps: float = 1e-6,
    group_size: int = -1,
    norm_before_gate: bool = True,
    is_rms_norm: bool = True,
    gate: str = "silu",
    weight_offset: float = 0.0,
) -> Tensor:
    """``y`` alone, for the modules."""
    options = _options(eps, group_size, norm_before_gate, is_rms_norm, gate, weight_offset)
    tensors, op = (x, weight, bias, z), _operator.default
    y: Tensor = op.direct(tensors, options, "no statistics") if may_go_direct(x) else NotImplemented
    return call(op, tensors, options)[0] if y is NotImplemented else y


def _options(
    eps: float,
    group_size: int,
    norm_before_gate: bool,
    is_rms_norm: bool,
    gate: str,
    weight_offset: float,
) -> Options:
    """Those that differ from the schema's defaults: PyTorch takes 0.4 us to parse each."""
    options: Options = {}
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
    return options


def check_weighted(op: str, x: Tensor, weight: Tensor, eps: float, weight_offset: float) -> None:
    """What all the norms with a weight ask."""
    check_kind(op, "x", x, x)
    expect(x.ndim > 0, op, "x", "has rank", 0, "rank 1 or more")
    check_parameter(op, "weight", weight, [x.shape[-1]], x)
    expect(0 <= eps < math.inf, op, "eps", "is", eps, "a finite value that is not negative")
    expect(math.isfinite(weight_offset), op, "weight_offset", "is", weight_offset, "finite")


def check_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    z: Tensor | None,
    *,
    eps: float,
    group_size: int,
    is_rms_norm: bool,
    gate: str,
    weight_offset: float,
    **_: object,
) -> tuple[int, int]:
    """Returns how many values of ``mean`` and of ``rstd`` each row has."""
    check_weighted(_NORM, x, weight, eps, weight_offset)
    n = x.shape[-1]
    check_like(_NORM, "bias", bias, weight)
    check_like(_NORM, "z", z, x)
    expect(gate in ("silu", "sigmoid"), _NORM, "gate", "is", repr(gate), "'silu' or 'sigmoid'")
    width = group_size if group_size > 0 else n or 1
    expect(n % width == 0, _NORM, "group_size", "is", group_size, "a divisor of x's last extent")
    return 0 if is_rms_norm else n // width, n // width


def _results(_: Any, x: Tensor, *tensors: Any, **options: Any) -> list[Tensor]:
    sizes = [groups * math.prod(x.shape[:-1]) for groups in check_norm(x, *tensors, **options)]
    return [x.new_empty(x.shape), *(x.new_empty(size, dtype=torch.float32) for size in sizes)]


def _batched(
    op: Any, info: Any, axes: Any, *arguments: Any, **options: Any
) -> tuple[Any, tuple[int, ...]]:
    size = info.batch_size
    rank = batch_first(arguments[0], axes[0]).ndim
    shares_weights = all(axis is None for axis in axes[1:3])
    if not (shares_weights and size > 0 and 1 < rank <= MAX_RANK):
        return one_by_one(op, size, axes, *arguments, **options), (0, 0, 0)

    def as_rows(index: int, argument: Any) -> Any:
        if index not in (0, 3) or argument is None:
            return argument
        batch = batch_first(argument, axes[index])
        return batch.expand(size, *batch.shape[1:])

    y, *statistics = op(*(as_rows(*pair) for pair in enumerate(arguments)), **options)
    rows = math.prod(y.shape[1:-1])

    def by_entry(statistic: Tensor) -> Tensor:
        groups = statistic.shape[0] // max(size * rows, 1)
        return statistic.view(groups, size, rows).movedim(1, 0).flatten(1)

    return (y, *map(by_entry, statistics)), (0, 0, 0)


register(_operator, results=_results, widen=widen_norm, batched=_batched)
register_derivatives(_operator.default, Norm)
