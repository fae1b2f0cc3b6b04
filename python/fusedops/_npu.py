"""Sends calls on NPU tensors through aclnn. All that needs torch_npu is in ``_current_stream``."""

import importlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fusedops._library import ops

_PLAIN_FORMATS = {0, 1, 2, 30, 47}  # NCHW, NHWC, ND, NCDHW and NCL.
# The compiled kernels are registered once, for the CPU, and can be told to use aclnn instead.
_COMPILED = torch.DispatchKeySet(torch.DispatchKey.CPU)


@contextmanager
def _current_stream(op: str, tensors: list[Tensor]) -> Iterator[int]:
    torch_npu = importlib.import_module("torch_npu")
    for tensor in tensors:
        if (code := torch_npu.get_npu_format(tensor)) not in _PLAIN_FORMATS:
            raise RuntimeError(f"{op}: a tensor has NPU format {code}; expected ND")
    with torch_npu.npu.device(tensors[0].device):
        # Reading the handle lets torch_npu's task queue run dry, so this call comes after those.
        yield torch_npu.npu.current_stream().npu_stream


def run_on_npu(overload: Any, *arguments: object, **options: object) -> Any:
    """What PyTorch's dispatcher calls when a tensor is on an NPU."""
    tensors = [value for value in (*arguments, *options.values()) if isinstance(value, Tensor)]
    for tensor in tensors:
        if tensor.device != tensors[0].device:
            raise RuntimeError(
                f"{overload.name()}: tensors are on {tensors[0].device} and {tensor.device}; "
                "expected one device"
            )
    with _current_stream(overload.name(), tensors) as stream:
        ops._use_npu_stream(stream)
        try:
            return overload.redispatch(_COMPILED, *arguments, **options)
        finally:
            ops._use_npu_stream(None)


_library = torch.library.Library("fusedops", "IMPL", "PrivateUse1")
for _op in (ops.silu_mul, ops.mul_no_nan, ops.layer_norm_fwd):
    for _overload in (_op.default, _op.out):
        _library.impl(_overload, partial(run_on_npu, _overload))
