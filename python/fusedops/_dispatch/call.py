"""How the public functions reach the kernels: directly if they may, or through the dispatcher.

There they skip autograd's kernel if it has nothing to record, as it takes longer than one token.
"""

from functools import partial
from typing import Any

from torch import Tensor, is_inference_mode_enabled
from torch._C import _AutoDispatchBelowAutograd
from torch._C._functorch import TransformType, peek_interpreter_stack
from torch.compiler import is_compiling

from fusedops._dispatch.direct import may_go_direct
from fusedops._dispatch.library import outs_of
from fusedops._dispatch.out import by_copy, write
from fusedops._dispatch.recording import may_record

Tensors = tuple[Tensor | None, ...]
Options = dict[str, Any]
NO_OPTIONS: Options = {}


def call(op: Any, tensors: Tensors, options: Options = NO_OPTIONS) -> Any:
    if may_go_direct(tensors[0]) and (result := op.direct(tensors, options)) is not NotImplemented:
        return result
    if is_compiling() or is_inference_mode_enabled() or may_record(*tensors):
        return op(*tensors, **options)
    with _AutoDispatchBelowAutograd():
        return op(*tensors, **options)


def call_with_outs(op: Any, tensors: Tensors, named: Options) -> Any:
    """``op`` is the ``out`` overload, and ``named`` has the outputs among the options."""
    if may_go_direct(tensors[0]) and (result := op.direct(tensors, named)) is not NotImplemented:
        return result
    if is_compiling():
        return op(*tensors, **named)
    outs = {name: named[name] for name in outs_of(op)}
    if may_record(*tensors, *outs.values()):
        # A kernel for this transform would keep torch.compile from writing in place.
        top = peek_interpreter_stack()
        is_functional = top is not None and top.key() == TransformType.Functionalize
        return (partial(by_copy, op) if is_functional else op)(*tensors, **named)
    return write(op, tensors, named, outs)
