"""Runs a gradient's float32 formula a slice at a time, so that no temporary has the full size."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from fusedops._dispatch.recording import are_plain

Tensors = Sequence[Tensor | None]


def _slice_size(tensor: Tensor) -> int:
    """On a CPU, a formula's temporaries stay in L2. Elsewhere, a launch takes about 10 us."""
    return 2**16 * torch.get_num_threads() if tensor.is_cpu else 2**22


def _fit(gradient: Tensor, tensor: Tensor) -> Tensor:
    """Undoes the broadcasting and the widening of an input."""
    return gradient.sum_to_size(tensor.shape).to(tensor.dtype)


def in_slices(
    formula: Callable[..., Tensors], operands: Sequence[Any], inputs: Tensors, whole_axes: int = 0
) -> list[Tensor | None]:
    """Gives each result of ``formula(*operands)``, fitted to its entry of ``inputs``.

    The operands and inputs broadcast to the first operand, whose last ``whole_axes`` are not cut.
    An input of None takes no result.
    """
    first = operands[0]
    count = -(-first.numel() // _slice_size(first)) if are_plain(*operands) else 1
    axes = range(-first.ndim, -whole_axes)
    if count < 2 or not axes:
        pairs: Any = zip(formula(*operands), inputs, strict=True)
        return [None if tensor is None else _fit(result, tensor) for result, tensor in pairs]

    axis = max(axes, key=lambda axis: min(first.shape[axis], count))  # The outermost that will do.
    step = -(-first.shape[axis] // count)
    count = -(-first.shape[axis] // step)

    def spans(tensor: Tensor | None) -> bool:
        return tensor is not None and tensor.ndim >= -axis and tensor.shape[axis] > 1

    def cut(tensor: Any) -> Sequence[Any]:
        return tensor.split(step, axis) if spans(tensor) else [tensor] * count

    def total_for(tensor: Tensor) -> Tensor:
        if spans(tensor):
            return tensor.new_empty(tensor.shape)
        return tensor.new_zeros(tensor.shape, dtype=torch.float32)

    totals = {i: total_for(tensor) for i, tensor in enumerate(inputs) if tensor is not None}
    targets = [(i, cut(t), Tensor.copy_ if spans(t) else Tensor.add_) for i, t in totals.items()]
    for index, pieces in enumerate(zip(*map(cut, operands), strict=True)):
        results: Any = formula(*pieces)
        for i, parts, store in targets:
            store(parts[index], results[i].sum_to_size(parts[index].shape))
        del results
    return [None if t is None else totals[i].to(t.dtype) for i, t in enumerate(inputs)]
