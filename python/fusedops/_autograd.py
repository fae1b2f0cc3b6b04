"""Autograd's kernels, which the dispatcher applies to every caller.

They act as those of PyTorch's own operators do: each records one level of derivative, and passes
the call on. ``torch.library.register_autograd`` would give zeros in forward mode, and fail under
torch.func.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _after_autograd_keyset,
    _are_functorch_transforms_active,
    _AutoDispatchBelowAutograd,
    _is_fwd_grad_enabled,
)
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd.forward_ad import _set_fwd_grad_enabled
from torch.autograd.function import _SingleLevelFunction

from fusedops import _gradients, _norm_gradients
from fusedops._library import ops
from fusedops._recording import primal

_library = torch.library.Library("fusedops", "IMPL")


def _below_transform(op: Any, modes: tuple[bool, bool], *arguments: Any, **options: Any) -> Any:
    """A Function's forward pass has both modes off, but the transforms outside this one record."""
    reverse, forward = modes
    with (
        torch.set_grad_enabled(reverse),
        _set_fwd_grad_enabled(forward),
        _AutoDispatchBelowAutograd(),
    ):
        return op.redispatch(*arguments, **options)


def _register(op: Any, count: int, derivatives: Callable[..., Any]) -> None:
    """The first ``count`` arguments are tensors.

    ``derivatives`` takes those, any results after the first, and the options. It gives an object
    with the methods ``gradients`` and ``tangents``.
    """
    absent = (None,) * count  # The dispatcher drops trailing defaults.

    def forward(ctx: Any, call: tuple[Any, ...], *arguments: Any) -> Any:
        below, keys, options = call
        result = below(keys & _after_autograd_keyset, *arguments, **options)
        saved = (arguments + absent)[:count]
        if type(result) is tuple:
            saved += result[1:]
        ctx.to_save = ctx.saved_for_forward = saved
        ctx.options = arguments[count:], options
        ctx.materialize_grads = False
        return result

    def at(ctx: Any, tensors: Any) -> Any:
        positional, named = ctx.options
        return derivatives(*tensors, *positional, **named)

    def backward(ctx: Any, *gradients: Tensor | None) -> tuple[Tensor | None, ...]:
        inputs = len(ctx.needs_input_grad)
        needed = (ctx.needs_input_grad[1:] + absent)[:count]
        results = at(ctx, ctx.saved_tensors).gradients(needed, *gradients)
        return (None, *results, *[None] * inputs)[:inputs]

    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Any:
        # With forward mode left off, a jvp of this jvp would be zero.
        with _set_fwd_grad_enabled(True):
            return at(ctx, map(primal, ctx.saved_tensors)).tangents(*(tangents + absent)[:count])

    methods = (forward, backward, jvp, torch.autograd.Function._compiled_autograd_key)
    members = {method.__name__: staticmethod(method) for method in methods}
    node: Any = type(op._opname.title().replace("_", ""), (_SingleLevelFunction,), members)
    apply, redispatch = node.apply, op._handle.redispatch_boxed

    # It leaves to `apply` whether there is anything to record: only that sees every tangent, and
    # it takes no longer than asking for one.
    def kernel(keys: Any, *arguments: Any, **options: Any) -> Any:
        if not _are_functorch_transforms_active():
            return apply((redispatch, keys, options), *arguments)
        below = partial(_below_transform, op, (torch.is_grad_enabled(), _is_fwd_grad_enabled()))
        with enable_single_level_autograd_function():
            return apply((below, keys, options), *arguments)

    _library.impl(op, kernel, "Autograd", with_keyset=True)


_register(ops.silu_mul.default, 2, _gradients.SiluMul)
_register(ops.mul_no_nan.default, 2, _gradients.MulNoNan)
_register(ops.layer_norm_fwd.default, 4, _norm_gradients.Norm)
