"""What the rules for ``torch.vmap`` share. They make one call for a batch wherever they can."""

from typing import Any

import torch
from torch import Tensor


def one_by_one(op: Any, size: int, axes: Any, *arguments: Any, **options: Any) -> Any:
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


def batch_first(tensor: Tensor, axis: int | None) -> Tensor:
    return tensor[None] if axis is None else tensor.movedim(axis, 0)
