"""The operators have no gradients. This makes a backward pass fail instead of going wrong."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor


def is_tracked(*tensors: Tensor | None) -> bool:
    """Whether autograd would record a call on these tensors."""
    if torch.is_grad_enabled():
        for tensor in tensors:  # any() would take twice as long.
            if getattr(tensor, "requires_grad", False):
                return True
    return False


class WithoutGradient(torch.autograd.Function):
    """Lets a forward pass run on parameters, and stops a backward pass that reaches it."""

    @staticmethod
    def forward(ctx: Any, op: Callable[..., Any], *tensors: Tensor | None) -> Any:
        return op(*tensors)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> Any:
        raise NotImplementedError("fusedops' operators have no gradients; they are for inference")


def call_with_out(op: Any, *tensors: Tensor | None, out: Tensor, **options: object) -> Any:
    """Calls the ``out`` overload by the rules of PyTorch's own."""
    if is_tracked(*tensors, out):
        raise RuntimeError(
            f"{op.__name__}: out was given with a tensor that requires grad; expected "
            "torch.no_grad(), or no out"
        )
    result = op.out(*tensors, **options, out=out)
    torch.autograd.graph.increment_version(out)  # In case a backward pass has saved it.
    return result
