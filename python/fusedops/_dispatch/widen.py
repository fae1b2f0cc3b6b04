"""Turns a mix of types into one that the operators take, with no loss.

A type that they lack is passed on as it is, for them to refuse.
"""

import torch
from torch import Tensor

DTYPES = (torch.float32, torch.float16, torch.bfloat16)


def _to_float32(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype in DTYPES else tensor


def widen_pair(a: Tensor, b: Tensor) -> tuple[Tensor, Tensor]:
    """Only float32 holds any two of the types."""
    return (a, b) if a.dtype == b.dtype else (_to_float32(a), _to_float32(b))


def widen_norm(
    x: Tensor, weight: Tensor, bias: Tensor | None = None, z: Tensor | None = None
) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
    if z is not None:
        x, z = widen_pair(x, z)
    if weight.dtype != x.dtype:
        weight = _to_float32(weight)
    if bias is not None:
        weight, bias = widen_pair(weight, bias)
    return x, weight, bias, z
