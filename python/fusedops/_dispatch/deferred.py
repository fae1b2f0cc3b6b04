"""A backward pass that is recorded, as under ``torch.func.grad``, but seldom differentiated.

Recording its formulas would keep many float32 temporaries alive. So it takes the lean way, and the
formulas run only if a second derivative is asked for.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C._functorch import TransformType, get_interpreter_stack

from fusedops._dispatch.recording import are_concrete, has_tangents


class _Gradients(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(find: Callable[..., Any], *tensors: Tensor | None) -> Any:
        return tuple(gradient for gradient in find(*tensors) if gradient is not None)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: object) -> None:
        ctx.find = inputs[0]
        ctx.save_for_backward(*inputs[1:])

    @staticmethod
    def backward(ctx: Any, *seeds: Tensor) -> Any:
        tensors = dict(enumerate(ctx.saved_tensors))

        def formulas(tracked: dict[int, Tensor]) -> Any:
            return _Gradients.forward(ctx.find, *(tensors | tracked).values())

        tracked = {i: tensor for i, tensor in tensors.items() if ctx.needs_input_grad[i + 1]}
        (found,) = torch.func.vjp(formulas, tracked)[1](seeds)
        return None, *map(found.get, tensors)


def can_defer(*tensors: Tensor | None) -> bool:
    """Only reverse mode can wait, and ``torch.func.vjp`` takes no hooks on saved tensors."""
    if not torch.is_grad_enabled() or torch._C._autograd._top_saved_tensors_default_hooks(False):
        return False
    transforms = {interpreter.key() for interpreter in get_interpreter_stack() or ()}
    is_reverse = transforms <= {TransformType.Grad, TransformType.Vmap}
    return is_reverse and are_concrete(*tensors) and not has_tangents(*tensors)


def deferred(find: Callable[..., Any], needed: Sequence[bool], *tensors: Tensor | None) -> Any:
    """``find(*tensors)``, which gives a gradient wherever one is needed."""
    found = iter(_Gradients.apply(find, *tensors))
    return [next(found) if is_needed else None for is_needed in needed]
