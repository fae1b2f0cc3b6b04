"""``torch.vmap`` makes one call for the whole batch, wherever the operator can take that."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fusedops._library import MAX_RANK, ops


def _each(op: Any, size: int, axes: Any, *arguments: Any, **options: Any) -> Any:
    """One call for each entry of the batch."""
    pairs = list(zip(arguments, axes, strict=True))
    if size == 0:  # A call on zeros gives the shapes.
        one = op(*(a if axis is None else a.sum(axis) for a, axis in pairs), **options)
        return torch.utils._pytree.tree_map(lambda result: result[None][:0], one)
    results = [
        op(*(a if axis is None else a.select(axis, i) for a, axis in pairs), **options)
        for i in range(size)
    ]
    return torch.utils._pytree.tree_map(lambda *parts: torch.stack(parts), *results)


def _batch_first(tensor: Tensor, axis: int | None) -> Tensor:
    return tensor[None] if axis is None else tensor.movedim(axis, 0)


def _elementwise(op: Any, info: Any, axes: Any, *tensors: Tensor) -> tuple[Tensor, int]:
    batches = list(map(_batch_first, tensors, axes))
    rank = max(batch.ndim for batch in batches)
    if rank > MAX_RANK:
        return _each(op, info.batch_size, axes, *tensors), 0
    return op(*(b.unflatten(0, [b.shape[0]] + [1] * (rank - b.ndim)) for b in batches)), 0


def _norm(info: Any, axes: Any, *arguments: Any, **options: Any) -> tuple[Any, tuple[int, ...]]:
    op, size = ops.layer_norm_fwd.default, info.batch_size
    rank = _batch_first(arguments[0], axes[0]).ndim
    shares_weights = all(axis is None for axis in axes[1:3])
    if not (shares_weights and size > 0 and 1 < rank <= MAX_RANK):
        return _each(op, size, axes, *arguments, **options), (0, 0, 0)

    def as_rows(index: int, argument: Any) -> Any:
        if index not in (0, 3) or argument is None:
            return argument
        batch = _batch_first(argument, axes[index])
        return batch.expand(size, *batch.shape[1:])

    y, *statistics = op(*(as_rows(*pair) for pair in enumerate(arguments)), **options)
    rows = math.prod(y.shape[1:-1])

    def by_entry(statistic: Tensor) -> Tensor:
        groups = statistic.shape[0] // max(size * rows, 1)
        return statistic.view(groups, size, rows).movedim(1, 0).flatten(1)

    return (y, *map(by_entry, statistics)), (0, 0, 0)


for _op in (ops.silu_mul.default, ops.mul_no_nan.default):
    torch.library.register_vmap(_op, partial(_elementwise, _op))
torch.library.register_vmap(ops.layer_norm_fwd.default, _norm)
