"""How the public functions enter PyTorch's dispatcher.

They skip autograd's kernel if it has nothing to record, as it takes longer than one token does.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

from torch import Tensor, is_inference_mode_enabled
from torch._C import _AutoDispatchBelowAutograd
from torch._C._functorch import TransformType, peek_interpreter_stack
from torch.compiler import is_compiling

from fusedops._dispatch.out import by_copy, write
from fusedops._dispatch.recording import may_record

Result = TypeVar("Result")


def call(op: Callable[..., Result], *tensors: Tensor | None, **options: object) -> Result:
    if is_compiling() or is_inference_mode_enabled() or may_record(*tensors):
        return op(*tensors, **options)
    with _AutoDispatchBelowAutograd():
        return op(*tensors, **options)


def call_with_out(op: Any, *tensors: Tensor | None, out: Tensor, **options: object) -> Any:
    if is_compiling():
        return op.out(*tensors, **options, out=out)
    if may_record(*tensors, out):
        # A kernel for this transform would keep torch.compile from writing in place.
        top = peek_interpreter_stack()
        is_functional = top is not None and top.key() == TransformType.Functionalize
        return (partial(by_copy, op.out) if is_functional else op.out)(*tensors, **options, out=out)
    options["out"] = out
    return write(op.out, tensors, options, {"out": out})
