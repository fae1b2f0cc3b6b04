"""Gives an operator its place in each of PyTorch's subsystems."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch

from fusedops._dispatch.direct import add_direct
from fusedops._dispatch.layouts import refuse_other_layouts
from fusedops._dispatch.library import bind, library
from fusedops._dispatch.out import check_outs, register_out, take_outs
from fusedops._npu import run_on_npu

Rule = Callable[..., Any]


def _without_data(op: Any, results: Rule, *arguments: Any, **options: Any) -> Any:
    outs = take_outs(op, options)
    tensors, named = bind(op, arguments, options)
    made = results(op, *tensors, **named)
    if outs:
        return check_outs(op, outs, made)
    return tuple(made) if len(made) > 1 else made[0]


def _widened(op: Any, widen: Rule, autocast: Any, *arguments: Any, **options: Any) -> Any:
    """Autocast mixes types, so under it the operators widen, as ``torch.addcmul`` does."""
    tensors, named = bind(op, arguments, options)
    with torch._C._ExcludeDispatchKeyGuard(autocast):
        return op(*widen(*tensors), **named)


def register(operator: Any, *, results: Rule, widen: Rule, batched: Rule) -> None:
    """For all but autograd, whose kernel is one of those in ``autograd.py``.

    Args:
        results: Checks a call whose tensors have no data, and makes such results for it.
        widen: Turns a mix of types into one that the operator takes.
        batched: As ``torch.library.register_vmap`` takes it, after the operator.
    """
    op = operator.default
    add_direct(operator)
    register_out(operator.out)
    torch.library.register_vmap(op, partial(batched, op))
    for name in ("AutocastCPU", "AutocastCUDA", "AutocastPrivateUse1"):
        keys = torch.DispatchKeySet(getattr(torch.DispatchKey, name))
        library.impl(op, partial(_widened, op, widen, keys), name)
    for overload in (op, operator.out):
        torch.library.register_fake(overload, partial(_without_data, overload, results))
        library.impl(overload, partial(run_on_npu, overload), "PrivateUse1")
        refuse_other_layouts(overload)
