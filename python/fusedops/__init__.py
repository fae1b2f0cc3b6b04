"""Fused operators for LLM inference, on PyTorch tensors.

All take float32, float16 or bfloat16, compute in float32 and round once. Inputs may have any
strides. A call that breaks an operator's contract raises ``RuntimeError`` and writes nothing.
"""

from importlib.metadata import version as _version

from fusedops import _npu  # noqa: F401 (it registers the NPU kernels)
from fusedops._ops import layer_norm_fwd, mul_no_nan, silu_mul
from fusedops._simulate import Launch, ModelledTime, last_launch, simulate

__all__ = [
    "Launch",
    "ModelledTime",
    "last_launch",
    "layer_norm_fwd",
    "mul_no_nan",
    "silu_mul",
    "simulate",
]
__version__ = _version("fusedops")
