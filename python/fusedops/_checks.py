"""The contract's checks on types, shapes and options, for tensors that the library cannot be shown.

Those have symbols for sizes, or are spread over ranks. Rank, strides and overlap are left to the
library's own checks, in the real call.
"""

import math
from typing import Any

import torch
from torch import Tensor

from fusedops._widen import DTYPES

_NORM = "layer_norm_fwd"


def _expect(holds: Any, op: str, name: str, verb: str, given: object, expected: object) -> None:
    torch._check(holds, lambda: f"{op}: {name} {verb} {given}; expected {expected}")


def _check_kind(op: str, name: str, tensor: Tensor, model: Tensor) -> None:
    _expect(tensor.dtype in DTYPES, op, name, "has type", tensor.dtype, DTYPES)
    _expect(tensor.dtype == model.dtype, op, name, "has type", tensor.dtype, model.dtype)
    _expect(tensor.device == model.device, op, name, "is on", tensor.device, model.device)


def check_like(op: str, name: str, tensor: Tensor | None, model: Tensor) -> None:
    if tensor is not None:
        _check_kind(op, name, tensor, model)
        _expect(tensor.ndim == model.ndim, op, name, "has shape", tensor.shape, model.shape)
        for given, expected in zip(tensor.shape, model.shape, strict=True):
            _expect(given == expected, op, name, "has shape", tensor.shape, model.shape)


def check_elementwise(op: Any, a: Tensor, b: Tensor) -> torch.Size:
    """Returns the shape of the result."""
    for argument, tensor in zip(op._schema.arguments, (a, b), strict=False):
        _check_kind(op._opname, argument.name, tensor, a)
    return torch.Size(torch.broadcast_shapes(a.shape, b.shape))


def check_norm(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    z: Tensor | None = None,
    eps: float = 1e-6,
    group_size: int = -1,
    norm_before_gate: bool = True,
    is_rms_norm: bool = False,
    *,
    gate: str = "silu",
    weight_offset: float = 0.0,
) -> tuple[int, int]:
    """Returns how many values of ``mean`` and of ``rstd`` each row has."""
    _check_kind(_NORM, "x", x, x)
    _expect(x.ndim > 0, _NORM, "x", "has rank", 0, "rank 1 or more")
    n, types = x.shape[-1], (x.dtype, torch.float32)
    _expect(weight.dtype in types, _NORM, "weight", "has type", weight.dtype, types)
    _expect(weight.device == x.device, _NORM, "weight", "is on", weight.device, x.device)
    _expect(
        weight.ndim == 1 and weight.shape[0] == n, _NORM, "weight", "has shape", weight.shape, n
    )
    check_like(_NORM, "bias", bias, weight)
    check_like(_NORM, "z", z, x)
    _expect(0 <= eps < math.inf, _NORM, "eps", "is", eps, "a finite value that is not negative")
    _expect(gate in ("silu", "sigmoid"), _NORM, "gate", "is", repr(gate), "'silu' or 'sigmoid'")
    _expect(math.isfinite(weight_offset), _NORM, "weight_offset", "is", weight_offset, "finite")
    width = group_size if group_size > 0 else n or 1
    _expect(n % width == 0, _NORM, "group_size", "is", group_size, "a divisor of x's last extent")
    return 0 if is_rms_norm else n // width, n // width
