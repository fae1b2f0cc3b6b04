"""Operators that update a ``state`` in place. They have no derivatives."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._C import _any_requires_grad
from torch.compiler import is_compiling

from fusedops._dispatch.autograd import refuse_gradient
from fusedops._dispatch.call import Tensors
from fusedops._dispatch.checks import check_like, check_parameter, expect
from fusedops._dispatch.direct import add_direct, may_go_direct
from fusedops._dispatch.layouts import refuse_other_layouts
from fusedops._dispatch.library import bind, library, parameters
from fusedops._dispatch.out import refuse_lazy_views, write
from fusedops._dispatch.recording import has_tangents, may_record
from fusedops._dispatch.widen import DTYPES
from fusedops._npu import run_on_npu

# The inputs of each end with state, offsets, slots and has_state.
STATE = -4


def call_with_state(
    operator: Any, tensors: Tensors, out: Tensor | None, options: dict[str, Any]
) -> Tensor:
    op, written = operator.default, {"state": tensors[STATE]}
    if out is not None:
        op, options["out"], written["out"] = operator.out, out, out
    result: Tensor = op.direct(tensors, options) if may_go_direct(tensors[0]) else NotImplemented
    if result is NotImplemented:
        is_seen = is_compiling() or may_record(*tensors, out)
        result = op(*tensors, **options) if is_seen else write(op, tensors, options, written)
    return result if out is None else out


def _in_place(op: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
    position = parameters(op)[0] + STATE
    state = arguments[position] if position < len(arguments) else None
    return write(op, arguments, options, {"state": state, "out": options.get("out")}, keys)


def _autograd(op: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
    tensors = *arguments, options.get("out")
    if (torch.is_grad_enabled() and _any_requires_grad(*tensors)) or has_tangents(*tensors):
        refuse_gradient(op._opname)
    return _in_place(op, keys, *arguments, **options)


def check_sequences(op: str, name: str, first: Tensor, axes: int, *sequences: Any) -> None:
    """The first input has that many axes after those of its tokens."""
    state, offsets, slots, has_state = sequences
    rank = axes + (2 if offsets is None else 1)
    expect(first.dtype in DTYPES, op, name, "has type", first.dtype, DTYPES)
    expect(first.ndim == rank, op, name, "has shape", first.shape, f"{rank} axes")
    count = first.shape[0] if offsets is None else offsets.numel() - 1
    expect(count >= 0, op, "offsets", "has shape", [0], "[B + 1]")
    indices = torch.int32, torch.int64
    check_parameter(op, "offsets", offsets, [count + 1], first, indices)
    check_parameter(op, "slots", slots, [count], first, indices)
    check_parameter(op, "has_state", has_state, [count], first, (torch.bool,))
    if state is not None:
        expect(state.ndim == axes + 2, op, "state", "has shape", state.shape, f"{axes + 2} axes")
        is_enough = slots is not None or state.shape[0] >= count
        expect(is_enough, op, "state", "has shape", state.shape, "a slot for each sequence")


def _without_data(
    op: Any, check: Callable[..., Tensor], *arguments: Any, out: Any = None, **options: Any
) -> Tensor | None:
    tensors, named = bind(op, arguments, options)
    model = check(*tensors, **named)
    check_like(op._opname, "out", out, model)
    return model.new_empty(model.shape) if out is None else None


def register_stateful(operator: Any, check: Callable[..., Tensor]) -> None:
    """``check`` takes a call without data, and gives the input that the result is like."""
    add_direct(operator)
    for op in (operator.default, operator.out):
        library.impl(op, partial(_autograd, op), "Autograd", with_keyset=True)
        library.impl(op, partial(_in_place, op), "ADInplaceOrView", with_keyset=True)
        library.impl(op, partial(run_on_npu, op), "PrivateUse1")
        torch.library.register_fake(op, partial(_without_data, op, check))
        refuse_lazy_views(op)
        refuse_other_layouts(op)
