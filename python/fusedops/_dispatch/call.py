"""How the public functions enter PyTorch's dispatcher.

They skip autograd's kernel if it has nothing to record, as it takes longer than one token does.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from torch import Tensor, is_inference_mode_enabled
from torch._C import _AutoDispatchBelowAutograd
from torch.compiler import is_compiling

from fusedops._dispatch.out import write
from fusedops._dispatch.recording import may_record

Result = TypeVar("Result")


def call(op: Callable[..., Result], *tensors: Tensor | None, **options: object) -> Result:
    if is_compiling() or is_inference_mode_enabled() or may_record(*tensors):
        return op(*tensors, **options)
    with _AutoDispatchBelowAutograd():
        return op(*tensors, **options)


def call_with_out(op: Any, *tensors: Tensor | None, out: Tensor, **options: object) -> Any:
    if is_compiling() or may_record(*tensors, out):
        # Given the overload itself and not `op`, torch.compile would refuse an `out` with strides.
        return op.out(*tensors, **options, out=out)
    options["out"] = out
    return write(op.out, tensors, options)
