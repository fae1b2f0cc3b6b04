"""Fused operators for LLM inference, on PyTorch tensors.

All take float32, float16 or bfloat16, compute in float32 and round once. Inputs may have any
strides. A call that breaks an operator's contract raises ``RuntimeError`` and writes nothing.
"""

from importlib.metadata import version as _version

from torch.distributed import is_available as _has_distributed

from fusedops import nn
from fusedops._ops import (
    add_rms_norm,
    causal_conv1d,
    clipped_silu_mul,
    gated_delta_rule,
    gelu_mul,
    layer_norm_fwd,
    mul_no_nan,
    rms_norm_quant,
    sigmoid_mul,
    silu_mul,
    silu_mul_quant,
)
from fusedops._patch import PatchReport, patch, unpatch
from fusedops._simulate import Launch, ModelledTime, last_launch, simulate

if _has_distributed():
    from fusedops._ops import (  # noqa: F401
        gate_sharding,
        norm_sharding,
        row_sharding,
        sequence_sharding,
    )

__all__ = [
    "Launch",
    "ModelledTime",
    "PatchReport",
    "add_rms_norm",
    "causal_conv1d",
    "clipped_silu_mul",
    "gated_delta_rule",
    "gelu_mul",
    "last_launch",
    "layer_norm_fwd",
    "mul_no_nan",
    "nn",
    "patch",
    "rms_norm_quant",
    "sigmoid_mul",
    "silu_mul",
    "silu_mul_quant",
    "simulate",
    "unpatch",
]
__version__ = _version("fusedops")
