"""How the public functions enter PyTorch's dispatcher."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, is_grad_enabled, is_inference_mode_enabled
from torch._C import _are_functorch_transforms_active, _AutoDispatchBelowAutograd
from torch.autograd import forward_ad
from torch.compiler import is_compiling

Result = TypeVar("Result")


def _requires_grad(*tensors: Tensor | None) -> bool:
    for tensor in tensors:  # noqa: SIM110 (any() takes twice as long)
        if getattr(tensor, "requires_grad", False):
            return True
    return False


def _refuse_tangents(*tensors: Tensor | None) -> None:
    """PyTorch would take a custom operator's tangent to be zero."""
    if any(t is not None and forward_ad.unpack_dual(t).tangent is not None for t in tensors):
        raise NotImplementedError("fusedops has no forward-mode derivatives; expected backward()")


def call(op: Callable[..., Result], *tensors: Tensor | None, **options: object) -> Result:
    """Skips autograd's kernel if it has nothing to record: it takes longer than one token does."""
    if is_compiling() or is_inference_mode_enabled():
        return op(*tensors, **options)
    if forward_ad._current_level >= 0:
        _refuse_tangents(*tensors)
    # Under vmap, a tensor hides that it requires grad.
    if is_grad_enabled() and (_requires_grad(*tensors) or _are_functorch_transforms_active()):
        return op(*tensors, **options)
    with _AutoDispatchBelowAutograd():
        return op(*tensors, **options)


def call_with_out(op: Any, *tensors: Tensor | None, out: Tensor, **options: object) -> Any:
    """Calls the ``out`` overload by the rules of PyTorch's own."""
    if is_grad_enabled() and _requires_grad(*tensors, out):
        raise RuntimeError(
            f"{op.__name__}: out was given with a tensor that requires grad; expected "
            "torch.no_grad(), or no out"
        )
    if is_compiling():
        return op.out(*tensors, **options, out=out)
    if forward_ad._current_level >= 0:
        _refuse_tangents(*tensors, out)
    result = op.out(*tensors, **options, out=out)
    torch.autograd.graph.increment_version(out)  # In case a backward pass has saved it.
    return result
