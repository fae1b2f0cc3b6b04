"""vLLM's CPU kernels as peers. They get their inputs ready beforehand, in their favour."""

import importlib.util
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bench.cases import Case
from bench.timing import Task


@cache
def vllm_kernels() -> Any:
    """The library that vLLM would choose here, without the engine and all that it imports."""
    spec = importlib.util.find_spec("vllm")
    if spec is None or spec.origin is None:
        raise ImportError(name="vllm")
    name = "_C_AVX2"
    if torch.cpu._is_avx512_supported():
        name = "_C" if torch.cpu._is_avx512_bf16_supported() else "_C_AVX512"
    torch.ops.load_library(Path(spec.origin).with_name(f"{name}.abi3.so"))
    return torch.ops._C


def _gated(kernel: Any, packed: Tensor) -> Tensor:
    out = packed.new_empty(*packed.shape[:-1], packed.shape[-1] // 2)
    kernel(out, packed)
    return out


def _normalised(x: Tensor, weight: Tensor) -> Tensor:
    out = torch.empty_like(x)
    vllm_kernels().rms_norm(out, x, weight, 1e-6)
    return out


def _added(kernel: Any, x: Tensor, residual: Tensor, weight: Tensor) -> Tensor:
    kernel(x, residual, weight, 1e-6)
    return x


def _quantised(first: Task) -> Tensor:
    y: Any = first()
    q, scale = torch.empty_like(y, dtype=torch.int8), torch.empty(len(y), 1)
    vllm_kernels().dynamic_scaled_int8_quant(q, y, scale, None)
    return q


def vllm_task(case: Case, tensors: dict[str, Tensor]) -> Task | None:
    """None if it has no such kernel. It adds a residual only in place, so there it gets copies."""
    if case.shape[-1] % 32:  # Its gates take only whole vectors.
        return None
    ops, task = vllm_kernels(), None
    gates = {"silu_mul": "silu_and_mul", "gelu_mul": "gelu_tanh_and_mul"}
    formula = case.op.removesuffix("_quant")
    if formula in gates and len(set(case.shapes.values())) == 1:
        task = partial(_gated, getattr(ops, gates[formula]), torch.cat(list(tensors.values()), -1))
    elif "weight" in tensors and "z" not in tensors:
        x, weight = tensors["x"], tensors["weight"] + case.options.get("weight_offset", 0)
        if "residual" in tensors:
            copies = x.clone(), tensors["residual"].clone()
            task = partial(_added, ops.fused_add_rms_norm.default, *copies, weight)
        else:
            task = partial(_normalised, x, weight)
    return partial(_quantised, task) if task and case.quantises else task
