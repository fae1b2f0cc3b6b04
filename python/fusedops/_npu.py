"""Sends calls on NPU tensors through aclnn."""

import importlib
import sys
from functools import cache
from typing import Any

import torch
from torch import Tensor

from fusedops._dispatch.library import library, ops

_is_plain_format = cache(ops._is_plain_npu_format)
# The compiled kernels are registered once, for the CPU, and can be told to use aclnn instead.
_COMPILED = torch.DispatchKeySet(torch.DispatchKey.CPU)


def _current_stream() -> int:
    """The kernels ask for it after they allocate, as reading it lets the task queue run dry."""
    torch_npu = sys.modules.get("torch_npu")  # A rehearsal on fusedops-acl has none.
    return int(torch_npu.npu.current_stream().npu_stream) if torch_npu else 0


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
        ops._use_npu(True)
        try:
            return overload.redispatch(_COMPILED, *arguments, **options)
        finally:
            ops._use_npu(False)


library.impl("_npu_stream", _current_stream, "CompositeExplicitAutograd")
