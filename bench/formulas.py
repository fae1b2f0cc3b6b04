"""The operators in plain PyTorch, written with its own fused functions wherever it has them.

These are the benchmark's peers. On float64 tensors they are also the truth for the Python tests.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def silu_mul(x: Tensor, other: Tensor) -> Tensor:
    return F.silu(x) * other


def sigmoid_mul(x: Tensor, other: Tensor) -> Tensor:
    return torch.sigmoid(x) * other


def gelu_mul(x: Tensor, other: Tensor, approximate: str = "none") -> Tensor:
    return F.gelu(x, approximate=approximate) * other


def clipped_silu_mul(
    x: Tensor, other: Tensor, limit: float = 7.0, alpha: float = 1.0, bias: float = 0.0
) -> Tensor:
    gate = x.clamp(max=limit)
    return gate * torch.sigmoid(alpha * gate) * (other.clamp(-limit, limit) + bias)


def quantise(y: Tensor, smooth: Tensor | None = None) -> tuple[Tensor, Tensor]:
    y = y.to(torch.promote_types(y.dtype, torch.float32))
    if smooth is not None:
        y = y * smooth
    scale = y.abs().amax(-1, keepdim=True) / 127
    return (y / scale.clamp(min=2.0**-126)).round().to(torch.int8), scale


def silu_mul_quant(x: Tensor, other: Tensor, smooth: Tensor | None = None) -> tuple[Tensor, Tensor]:
    return quantise(silu_mul(x, other), smooth)


def add_rms_norm(
    x: Tensor, residual: Tensor, weight: Tensor, eps: float = 1e-6, weight_offset: float = 0.0
) -> tuple[Tensor, Tensor]:
    total = x + residual
    y = layer_norm_fwd(total, weight, eps=eps, is_rms_norm=True, weight_offset=weight_offset)
    return y, total


def rms_norm_quant(
    x: Tensor, weight: Tensor, residual: Tensor, smooth: Tensor | None = None, **options: float
) -> tuple[Tensor, Tensor, Tensor]:
    y, total = add_rms_norm(x, residual, weight, **options)
    return *quantise(y, smooth), total


def mul_no_nan(x1: Tensor, x2: Tensor) -> Tensor:
    return torch.where(x2 == 0, 0.0, x1 * x2)


def layer_norm_fwd(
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
) -> Tensor:
    """Returns ``y`` alone, which spares the peers the statistics."""
    g = None if z is None else F.silu(z) if gate == "silu" else torch.sigmoid(z)
    u = x if g is None or norm_before_gate else x * g
    if weight_offset:
        weight = weight + weight_offset
    if group_size > 0:
        normalise = F.rms_norm if is_rms_norm else F.layer_norm
        y = (
            normalise(u.unflatten(-1, (-1, group_size)), (group_size,), eps=eps).flatten(-2)
            * weight
        )
    elif is_rms_norm:
        y = F.rms_norm(u, weight.shape, weight, eps)
    else:
        y, bias = F.layer_norm(u, weight.shape, weight, bias, eps), None
    if bias is not None:
        y = y + bias
    return y * g if g is not None and norm_before_gate else y
