"""Autograd's kernels, which the dispatcher applies to every caller.

They act as those of PyTorch's own operators do: each records one level of derivative, and passes
the call on. ``torch.library.register_autograd`` would give zeros in forward mode, and fail under
torch.func.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, is_grad_enabled
from torch._C import (
    _after_autograd_keyset,
    _any_requires_grad,
    _are_functorch_transforms_active,
    _AutoDispatchBelowAutograd,
    _is_fwd_grad_enabled,
)
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.autograd.function import _SingleLevelFunction

from fusedops._dispatch.deferred import can_defer, deferred
from fusedops._dispatch.library import bind, library, parameters
from fusedops._dispatch.recording import has_tangents

SHARDED_GRADIENTS: dict[Any, Callable[..., Any]] = {}
"""For each operator, what stands in for ``gradients`` when they are DTensors."""


def _primal(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else torch._unpack_dual(tensor, 0).primal  # The only level.


def _below_transform(op: Any, modes: tuple[bool, bool], *arguments: Any, **options: Any) -> Any:
    """A Function's forward pass has both modes off, but the transforms outside this one record."""
    reverse, forward = modes
    with (
        torch.set_grad_enabled(reverse),
        _set_fwd_grad_enabled(forward),
        _AutoDispatchBelowAutograd(),
    ):
        return op.redispatch(*arguments, **options)


def register_derivatives(op: Any, derivatives: Callable[..., Any]) -> None:
    """``derivatives`` takes the tensors, any results after the first, and the options.

    It gives an object with the methods ``gradients`` and ``tangents``.
    """
    count, _ = parameters(op)
    absent = (None,) * count  # The dispatcher drops trailing defaults.

    def forward(ctx: Any, call: tuple[Any, ...], *arguments: Any) -> Any:
        below, keys, options = call
        result = below(keys, *arguments, **options)
        saved, ctx.options = bind(op, arguments, options)
        if type(result) is tuple:
            saved += result[1:]
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)
        ctx.set_materialize_grads(False)  # The statistics seldom have any.
        return result

    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        inputs = len(ctx.needs_input_grad)
        needed = (ctx.needs_input_grad[1:] + absent)[:count]
        saved = ctx.saved_tensors
        split = len(saved)

        def find(*tensors: Tensor | None) -> Any:
            return derivatives(*tensors[:split], **ctx.options).gradients(needed, *tensors[split:])

        if any(hasattr(gradient, "placements") for gradient in gradients):
            results = SHARDED_GRADIENTS[op](derivatives(*saved, **ctx.options), needed, *gradients)
        elif gradients[0] is not None and can_defer(*saved, *gradients):
            results = deferred(find, needed, *saved, *gradients)
        else:
            results = find(*saved, *gradients)
        return (None, *results, *[None] * inputs)[:inputs]

    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Any:
        # With forward mode left off, a jvp of this jvp would be zero.
        with _set_fwd_grad_enabled(True):
            point = derivatives(*map(_primal, ctx.saved_tensors), **ctx.options)
            return point.tangents(*(tangents + absent)[:count])

    methods: tuple[Any, ...] = (
        forward,
        backward,
        jvp,
        torch.autograd.Function._compiled_autograd_key,
    )
    members = {method.__name__: staticmethod(method) for method in methods}
    node: Any = type(op._opname.title().replace("_", ""), (_SingleLevelFunction,), members)
    redispatch = op._handle.redispatch_boxed

    def kernel(keys: Any, *arguments: Any, **options: Any) -> Any:
        keys &= _after_autograd_keyset
        if _are_functorch_transforms_active():
            below = partial(_below_transform, op, (is_grad_enabled(), _is_fwd_grad_enabled()))
            with enable_single_level_autograd_function():
                return node.apply((below, keys, options), *arguments)
        tensors = arguments[:count]
        if (is_grad_enabled() and _any_requires_grad(*tensors)) or has_tangents(*tensors):
            return node.apply((redispatch, keys, options), *arguments)
        return redispatch(keys, *arguments, **options)

    library.impl(op, kernel, "Autograd", with_keyset=True)


def register_recorded(op: Any, recorded: Callable[..., Any]) -> None:
    """``recorded`` takes the place of a call that needs a derivative."""
    redispatch = op._handle.redispatch_boxed

    def kernel(keys: Any, *arguments: Any, **options: Any) -> Any:
        if (is_grad_enabled() and _any_requires_grad(*arguments)) or has_tangents(*arguments):
            tensors, named = bind(op, arguments, options)
            return recorded(*tensors, **named)
        return redispatch(keys & _after_autograd_keyset, *arguments, **options)

    library.impl(op, kernel, "Autograd", with_keyset=True)


def refuse_gradient(name: str, *_: object, **__: object) -> None:
    raise RuntimeError(
        f"fusedops.{name}: a tensor needs a gradient, and this operator has none; expected "
        "torch.no_grad(), or detached tensors"
    )
