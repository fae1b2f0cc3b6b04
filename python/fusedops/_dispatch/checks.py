"""The contract's checks on types, shapes and options, for tensors that the library cannot be shown.

Those have symbols for sizes, or are spread over ranks. Rank, strides and overlap are left to the
library's own checks, in the real call.
"""

from typing import Any

import torch
from torch import Tensor

from fusedops._dispatch.widen import DTYPES


def expect(holds: Any, op: str, name: str, verb: str, given: object, expected: object) -> None:
    torch._check(holds, lambda: f"{op}: {name} {verb} {given}; expected {expected}")


def check_kind(op: str, name: str, tensor: Tensor, model: Tensor) -> None:
    expect(tensor.dtype in DTYPES, op, name, "has type", tensor.dtype, DTYPES)
    expect(tensor.dtype == model.dtype, op, name, "has type", tensor.dtype, model.dtype)
    expect(tensor.device == model.device, op, name, "is on", tensor.device, model.device)


def _check_shape(op: str, name: str, tensor: Tensor, shape: Any) -> None:
    expect(tensor.ndim == len(shape), op, name, "has shape", tensor.shape, shape)
    for given, expected in zip(tensor.shape, shape, strict=True):
        expect(given == expected, op, name, "has shape", tensor.shape, shape)


def check_like(op: str, name: str, tensor: Tensor | None, model: Tensor) -> None:
    if tensor is not None:
        check_kind(op, name, tensor, model)
        _check_shape(op, name, tensor, model.shape)


def check_parameter(
    op: str, name: str, tensor: Tensor | None, shape: Any, model: Tensor, types: Any = None
) -> None:
    """It may be left out, and is on the model's device. By default it has its type or float32."""
    if tensor is not None:
        types = types or (model.dtype, torch.float32)
        allowed = " or ".join(dict.fromkeys(map(str, types)))
        expect(tensor.dtype in types, op, name, "has type", tensor.dtype, allowed)
        expect(tensor.device == model.device, op, name, "is on", tensor.device, model.device)
        _check_shape(op, name, tensor, shape)
