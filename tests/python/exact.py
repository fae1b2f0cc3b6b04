"""Formulas whose derivatives, as PyTorch finds them, are the truth."""

import math
from functools import partial

import torch

import fusedops


def function(name):
    """Ours, with the operator's default for an option that the function requires."""
    ours = getattr(fusedops, name)
    return partial(ours, limit=7.0) if name == "clipped_silu_mul" else ours


def gelu_mul(x, other, approximate="none"):
    if approximate == "none":
        return x * (1 + (x / math.sqrt(2)).erf()) / 2 * other
    return x * (math.sqrt(8 / math.pi) * (x + 0.044715 * x**3)).sigmoid() * other


def clipped_silu_mul(x, other, limit=7.0, alpha=1.0, bias=0.0):
    """Without `clamp`, whose gradient at the limit depends on PyTorch's version."""
    gate = x.masked_fill(x > limit, limit)
    up = other.masked_fill(other > limit, limit).masked_fill(other < -limit, -limit)
    return gate * (alpha * gate).sigmoid() * (up + bias)


FINITE = {
    "silu_mul": lambda x, other: x * x.sigmoid() * other,
    "sigmoid_mul": lambda x, other: x.sigmoid() * other,
    "gelu_mul": gelu_mul,
    "clipped_silu_mul": clipped_silu_mul,
    "mul_no_nan": torch.mul,
}  # For finite inputs.


def norm_with_statistics(
    x,
    weight,
    bias=None,
    z=None,
    *,
    eps=1e-6,
    group_size=-1,
    norm_before_gate=True,
    is_rms_norm=False,
    gate="silu",
    weight_offset=0.0,
):
    """Without PyTorch's own norms, some of whose higher derivatives are wrong."""
    g = 1 if z is None else z * z.sigmoid() if gate == "silu" else z.sigmoid()
    u = (x if norm_before_gate else x * g).unflatten(-1, (-1, max(group_size, 0) or x.shape[-1]))
    mean = u.mean(-1, keepdim=True) * (not is_rms_norm)
    rstd = ((u - mean).square().mean(-1, keepdim=True) + eps).rsqrt()
    y = ((u - mean) * rstd).flatten(-2) * (weight + weight_offset) + (0 if bias is None else bias)
    mean, rstd = (statistic.movedim(-2, 0).flatten() for statistic in (mean, rstd))
    return y * g if norm_before_gate else y, mean[:0] if is_rms_norm else mean, rstd
