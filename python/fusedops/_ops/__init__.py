"""Each family of operators: its functions, and its rules for PyTorch."""

from fusedops._ops import row_rules  # noqa: F401
from fusedops._ops.conv import causal_conv1d
from fusedops._ops.delta_rule import gated_delta_rule
from fusedops._ops.gate import clipped_silu_mul, gelu_mul, mul_no_nan, sigmoid_mul, silu_mul
from fusedops._ops.norm import layer_norm_fwd
from fusedops._ops.rows import add_rms_norm, rms_norm_quant, silu_mul_quant

__all__ = [
    "add_rms_norm",
    "causal_conv1d",
    "clipped_silu_mul",
    "gated_delta_rule",
    "gelu_mul",
    "layer_norm_fwd",
    "mul_no_nan",
    "rms_norm_quant",
    "sigmoid_mul",
    "silu_mul",
    "silu_mul_quant",
]

# A pickle of a module that holds one of them names it here, wherever it is defined.
for _name in __all__:
    globals()[_name].__module__ = __name__
