"""Takes what of a model is safe to take, and known to gain."""

import platform
from dataclasses import dataclass, field
from typing import Any

import torch

from fusedops_vllm import SWITCH
from fusedops_vllm.routes import DELTANET, DIGESTS, Route, give_back, objection_to, route_of


@dataclass
class Choice:
    taken: dict[str, str] = field(default_factory=dict)
    """The class of each such module, by the module's name."""
    left: list[tuple[str, str]] = field(default_factory=list)
    """A class and a reason, for each module."""


def _doubts(is_compiled: bool, has_layers: bool) -> dict[Route, str]:
    """Why a route might be slower than vLLM's code. docs/vllm.md has the figures."""
    if platform.machine() != "x86_64":
        return dict.fromkeys(DIGESTS, "not timed on this kind of processor")
    doubts = {}
    has_own_kernels = torch.cpu._is_avx512_bf16_supported()
    if is_compiled and (has_own_kernels or not has_layers):
        # A call costs more than the compiler's code for one token. The layers more than repay it.
        doubts = dict.fromkeys(DIGESTS, "faster in a prompt, but slower in compiled decoding")
    if has_own_kernels:
        doubts[DELTANET] = "not timed against vLLM's kernels for AVX-512 with bfloat16"
    return doubts


def fuse(model: Any, is_compiled: bool, only_if_faster: bool) -> Choice:
    found = []
    for name, module in model.named_modules():
        if route := route_of(module):
            give_back(module)
            found.append((name, module, route, objection_to(module, route)))
    has_layers = any(route is DELTANET and not objection for *_, route, objection in found)
    doubts = _doubts(is_compiled, has_layers) if only_if_faster else {}
    choice = Choice()
    for name, module, route, objection in found:
        kind = type(module).__name__
        if objection:
            choice.left.append((kind, objection))
        elif route in doubts:
            choice.left.append((kind, f"{doubts[route]}; {SWITCH}=all takes it"))
        else:
            route.take(module)
            choice.taken[name] = kind
    return choice
