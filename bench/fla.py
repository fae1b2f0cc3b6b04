"""flash-linear-attention's gated norms, which are Triton kernels, with fusedops' arguments."""

import importlib
import importlib.util
from collections.abc import Callable
from typing import Any

from torch import Tensor

from bench.cases import Case


def is_installed(package: str) -> bool:
    return importlib.util.find_spec(package) is not None


def fla_norms(case: Case) -> dict[str, Callable[..., Any]]:
    """Those that can compute the case. They need version 0.6 or later."""
    if "z" not in case.shapes or not is_installed("fla"):
        return {}
    grouped = importlib.import_module("fla.modules.norm.layernorm_gated")
    fused = importlib.import_module("fla.modules.norm.fused_norm_gate")

    def general(bias: Tensor | None = None, **arguments: Any) -> Any:
        return grouped.layernorm_fn(bias=bias, **arguments)

    def gate_last(
        x: Tensor, weight: Tensor, z: Tensor, bias: Tensor | None = None, is_rms_norm: bool = False
    ) -> Any:
        return (fused.rms_norm_gated if is_rms_norm else fused.layer_norm_gated)(x, z, weight, bias)

    return {"fla": general} | ({} if "group_size" in case.options else {"fla fused": gate_last})
