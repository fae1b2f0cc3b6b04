"""What vLLM's norms and gates run instead. A call that our operator would refuse stays vLLM's."""

from typing import Any

import torch
from torch import Tensor

from fusedops import add_rms_norm, clipped_silu_mul, gelu_mul, silu_mul
from fusedops._dispatch.widen import DTYPES
from fusedops._modules import parameter
from fusedops._ops.norm import normalise


def _fits(x: Tensor, weight: Tensor, other: Tensor | None) -> bool:
    if x.dtype not in DTYPES or weight.dtype not in (x.dtype, torch.float32):
        return False
    is_like = other is None or (other.dtype == x.dtype and other.shape == x.shape)
    return is_like and x.shape[-1:] == weight.shape


def _norm(module: Any, x: Tensor, residual: Tensor | None, offset: float) -> Any:
    weight, eps = parameter(module, "weight"), module.variance_epsilon
    if not _fits(x, weight, residual):
        return module._forward_method(x, residual)
    if residual is None:
        return normalise(x, weight, eps=eps, weight_offset=offset)
    return add_rms_norm(x, residual, weight, eps, weight_offset=offset)


def rms_norm(module: Any, x: Tensor, residual: Tensor | None = None) -> Any:
    return _norm(module, x, residual, 0.0)


def gemma_rms_norm(module: Any, x: Tensor, residual: Tensor | None = None) -> Any:
    return _norm(module, x, residual, 1.0)


def gated_rms_norm(module: Any, x: Tensor, z: Tensor | None = None) -> Any:
    weight = parameter(module, "weight")
    if not _fits(x, weight, z):
        return module._forward_method(x, z)
    gate = "sigmoid" if module.activation == "sigmoid" else "silu"
    group_size, is_gate_last = module.group_size or -1, bool(module.norm_before_gate)
    return normalise(x, weight, None, z, module.eps, group_size, is_gate_last, gate=gate)


def _is_packed(x: Tensor) -> bool:
    return x.dtype in DTYPES and x.shape[-1] % 2 == 0


def silu_and_mul(module: Any, x: Tensor) -> Any:
    return silu_mul(*x.chunk(2, -1)) if _is_packed(x) else module._forward_method(x)


def gelu_and_mul(module: Any, x: Tensor) -> Any:
    if not _is_packed(x):
        return module._forward_method(x)
    gate, up = x.chunk(2, -1)
    return gelu_mul(gate, up, module.approximate)


def silu_and_mul_with_clamp(module: Any, x: Tensor) -> Any:
    if not _is_packed(x):
        return module._forward_method(x)
    gate, up = x.chunk(2, -1)
    return clipped_silu_mul(gate, up, module.swiglu_limit, module.alpha, module.beta)


def swiglu_oai_and_mul(module: Any, x: Tensor) -> Any:
    if not _is_packed(x):
        return module._forward_method(x)
    return clipped_silu_mul(x[..., ::2], x[..., 1::2], module.limit, module.alpha, 1.0)
