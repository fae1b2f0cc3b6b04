"""Sends calls on NPU tensors through aclnn."""

import importlib
from functools import cache
from typing import Any

import torch
from torch import Tensor

from fusedops._dispatch.library import ops, untraced

_is_plain_format = cache(ops._is_plain_npu_format)
# The compiled kernels are registered once, for the CPU, and can be told to use aclnn instead.
_COMPILED = torch.DispatchKeySet(torch.DispatchKey.CPU)


@untraced
def npu_takes_strides() -> bool:
    """Whether CANN can write a tensor that is not dense, as it can from 9.1 on."""
    return bool(ops._npu_takes_strides())


def run_on_npu(overload: Any, *arguments: object, **options: object) -> Any:
    """What PyTorch's dispatcher calls when a tensor is on an NPU."""
    torch_npu = importlib.import_module("torch_npu")
    tensors = [value for value in (*arguments, *options.values()) if isinstance(value, Tensor)]
    for tensor in tensors:
        if tensor.device != tensors[0].device:
            raise RuntimeError(
                f"{overload.name()}: tensors are on {tensors[0].device} and {tensor.device}; "
                "expected one device"
            )
        if not _is_plain_format(code := int(torch_npu.get_npu_format(tensor))):
            raise RuntimeError(f"{overload.name()}: a tensor has NPU format {code}; expected ND")
    with torch_npu.npu.device(tensors[0].device):
        # The public way to the stream would first let torch_npu's task queue run dry. Our launch
        # goes on that queue instead.
        ops._enter_npu(torch_npu._C._npu_getCurrentRawStreamNoWait(tensors[0].device.index), True)
        try:
            return overload.redispatch(_COMPILED, *arguments, **options)
        finally:
            ops._leave_npu()
