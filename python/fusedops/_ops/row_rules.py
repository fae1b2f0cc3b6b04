"""The shapes, batching and derivatives of the operators that add a residual or quantise."""

from functools import partial
from typing import Any

import torch
from torch import Tensor

from fusedops._dispatch.autograd import refuse_gradient, register_recorded
from fusedops._dispatch.checks import check_like, check_parameter, expect
from fusedops._dispatch.library import MAX_RANK, ops
from fusedops._dispatch.register import register
from fusedops._dispatch.vmap import batch_first, one_by_one
from fusedops._dispatch.widen import widen_norm, widen_pair
from fusedops._ops.gate_rules import broadcast_pair
from fusedops._ops.norm import check_weighted, normalise

COLUMNS = {ops.add_rms_norm: (2,), ops.silu_mul_quant: (2,), ops.rms_norm_quant: (1, 3)}
"""The places of each one's tensors that have a value for each column. The others have rows."""


def _quantised(op: str, x: Tensor, shape: Any, smooth: Any, dtype: str) -> list[Tensor]:
    check_parameter(op, "smooth", smooth, [shape[-1]], x)
    is_known = dtype in ("int8", "float8_e4m3fn")
    expect(is_known, op, "dtype", "is", repr(dtype), "'int8' or 'float8_e4m3fn'")
    scale = x.new_empty(*shape[:-1], 0 if shape[-1] == 0 else 1, dtype=torch.float32)
    return [x.new_empty(shape, dtype=getattr(torch, dtype)), scale]


def _of_sum(op: Any, x: Tensor, residual: Tensor, weight: Tensor, **options: Any) -> list[Tensor]:
    check_weighted(op._opname, x, weight, **options)
    check_like(op._opname, "residual", residual, x)
    return [x.new_empty(x.shape), x.new_empty(x.shape)]


def _of_gate(op: Any, x: Tensor, other: Tensor, smooth: Any, dtype: str) -> list[Tensor]:
    shape = broadcast_pair(op, x, other)
    expect(len(shape) > 0, op._opname, "x and other", "have rank", 0, "rank 1 or more")
    return _quantised(op._opname, x, shape, smooth, dtype)


def _of_norm(
    op: Any, x: Tensor, weight: Tensor, residual: Any, smooth: Any, dtype: str, **options: Any
) -> list[Tensor]:
    check_weighted(op._opname, x, weight, **options)
    check_like(op._opname, "residual", residual, x)
    total = x.new_empty(0 if residual is None else x.shape)
    return [*_quantised(op._opname, x, x.shape, smooth, dtype), total]


RESULTS: dict[Any, Any] = {
    ops.add_rms_norm: _of_sum,
    ops.silu_mul_quant: _of_gate,
    ops.rms_norm_quant: _of_norm,
}


def _widened(columns: tuple[int, ...], *tensors: Any) -> list[Any]:
    wide = list(tensors)
    (second,) = (i for i in range(1, len(wide)) if i not in columns)
    if wide[second] is not None:
        wide[0], wide[second] = widen_pair(wide[0], wide[second])
    for i in columns:
        wide[i] = None if wide[i] is None else widen_norm(wide[0], wide[i])[1]
    return wide


def _batched(op: Any, info: Any, axes: Any, *arguments: Any, **options: Any) -> tuple[Any, Any]:
    size, columns = info.batch_size, COLUMNS[op.overloadpacket]
    rows = {
        i: batch_first(tensor, axes[i])
        for i, tensor in enumerate(arguments)
        if isinstance(tensor, Tensor) and i not in columns
    }
    ranks = {tensor.ndim for tensor in rows.values()}
    shares_columns = all(axis is None for i, axis in enumerate(axes) if i in columns)
    if not (shares_columns and len(ranks) == 1 and 1 < ranks.pop() <= MAX_RANK):
        return one_by_one(op, size, axes, *arguments, **options), 0
    whole = {i: tensor.expand(size, *tensor.shape[1:]) for i, tensor in rows.items()}
    results = op(*(whole.get(i, argument) for i, argument in enumerate(arguments)), **options)
    return results, tuple(0 if result.ndim > 1 else None for result in results)


def _with_whole_rows(tensor: Any) -> Any:
    """A DTensor is reduced or gathered before the add, as in a call that is not recorded."""
    if not hasattr(tensor, "placements"):
        return tensor
    from fusedops._dispatch.shards import with_whole_rows  # It loads DTensor's module.

    return with_whole_rows(tensor)


def _in_two_steps(x: Tensor, residual: Tensor, weight: Tensor, **options: Any) -> Any:
    """They give the same bits, and a backward pass keeps the sum in place of both its terms."""
    check_weighted("add_rms_norm", x, weight, **options)
    check_like("add_rms_norm", "residual", residual, x)
    total = (_with_whole_rows(x) + _with_whole_rows(residual)).contiguous()
    return normalise(total, weight, **options), total


for _operator, _results in RESULTS.items():
    _widen = partial(_widened, COLUMNS[_operator])
    register(_operator, results=_results, widen=_widen, batched=_batched)
register_recorded(ops.add_rms_norm.default, _in_two_steps)
for _operator in (ops.silu_mul_quant, ops.rms_norm_quant):
    register_recorded(_operator.default, partial(refuse_gradient, _operator.__name__))
