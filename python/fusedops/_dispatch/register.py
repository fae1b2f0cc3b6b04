"""Gives an operator its place in each of PyTorch's subsystems."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fusedops._dispatch.autograd import register_derivatives
from fusedops._dispatch.checks import check_like
from fusedops._dispatch.layouts import refuse_other_layouts
from fusedops._dispatch.library import bind, library
from fusedops._dispatch.out import register_out
from fusedops._npu import run_on_npu

Rule = Callable[..., Any]


def _without_data(
    op: Any, results: Rule, *arguments: Any, out: Tensor | None = None, **options: Any
) -> Any:
    tensors, named = bind(op, arguments, options)
    y, *statistics = results(op, *tensors, **named)
    if out is None:
        return (y, *statistics) if statistics else y
    check_like(op._opname, "out", out, y)
    return tuple(statistics) or None


def _widened(op: Any, widen: Rule, autocast: Any, *arguments: Any, **options: Any) -> Any:
    """Autocast mixes types, so under it the operators widen, as ``torch.addcmul`` does."""
    tensors, named = bind(op, arguments, options)
    with torch._C._ExcludeDispatchKeyGuard(autocast):
        return op(*widen(*tensors), **named)


def register(
    operator: Any, *, results: Rule, widen: Rule, derivatives: Rule, batched: Rule
) -> None:
    """
    Args:
        results: Checks a call whose tensors have no data, and makes such results for it.
        widen: Turns a mix of types into one that the operator takes.
        derivatives: As ``register_derivatives`` takes it.
        batched: As ``torch.library.register_vmap`` takes it, after the operator.
    """
    op = operator.default
    register_derivatives(op, derivatives)
    register_out(operator.out)
    torch.library.register_vmap(op, partial(batched, op))
    for name in ("AutocastCPU", "AutocastCUDA", "AutocastPrivateUse1"):
        keys = torch.DispatchKeySet(getattr(torch.DispatchKey, name))
        library.impl(op, partial(_widened, op, widen, keys), name)
    for overload in (op, operator.out):
        torch.library.register_fake(overload, partial(_without_data, overload, results))
        library.impl(overload, partial(run_on_npu, overload), "PrivateUse1")
        refuse_other_layouts(overload)
