"""The way past PyTorch's dispatcher, for plain calls on the CPU. csrc/direct.cpp is its other half.

An operator's ``direct(tensors, named)`` gives what its overload would, or else ``NotImplemented``.
"""

import ctypes
from operator import attrgetter
from typing import Any

import torch
from torch import Tensor
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch._C._dynamo.guards import _empty_strided_cpu  # type: ignore[attr-defined]
from torch.autograd import forward_ad, profiler
from torch.compiler import is_compiling

from fusedops._dispatch.library import PATH

_TYPES = "float32", "float16", "bfloat16", "float8_e4m3fn", "int8", "int32", "int64", "bool"
_KIT = {
    "None": None,
    "NotImplemented": NotImplemented,
    **{f"{kind.__name__}_type": kind for kind in (bool, int, float, str)},
    **{name: getattr(torch, name) for name in _TYPES},
    "Tensor": Tensor,
    "Parameter": torch.nn.Parameter,
    "is_neg": Tensor.is_neg,
    "requires_grad": attrgetter("requires_grad"),
    "storage_offset": Tensor.storage_offset,
    "is_inference": Tensor.is_inference,
    "is_inference_mode": torch.is_inference_mode_enabled,
    "empty_strided": _empty_strided_cpu,
    "increment_version": torch._C._increment_version,
    "exchange": Tensor.__dlpack_c_exchange_api__,
}
_make = ctypes.PyDLL(str(PATH)).fusedops_direct_function
_make.argtypes, _make.restype = [ctypes.c_char_p, ctypes.py_object], ctypes.py_object


def add_direct(operator: Any) -> None:
    operator.default.direct = operator.out.direct = _make(operator.__name__.encode(), _KIT)


def may_go_direct(first: Any) -> bool:
    """Whether nothing compiles, traces, transforms or profiles a call with that first tensor."""
    return not (
        is_compiling()
        or _is_torch_function_mode_enabled()
        or type(first) is not Tensor
        or not first.is_cpu
        or forward_ad._current_level >= 0
        or _are_functorch_transforms_active()
        or _len_torch_dispatch_stack()
        or _is_tracing()
        or profiler._is_profiler_enabled
    )
