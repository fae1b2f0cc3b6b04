"""Which of vLLM's classes go to which of our functions, and when that would be wrong.

A trial cannot show what new code does under other settings, so a route is used only while the code
that it stands in for has a known digest. To support a release of vLLM, read what changed in that
code, add the digests that the log names, and run ``make test-vllm`` with it.
"""

import hashlib
import inspect
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import MethodType
from typing import Any

from fusedops_vllm import deltanet, modules

_NORMS = "vllm.model_executor.layers.layernorm"
_GATES = "vllm.model_executor.layers.activation"
_LAYER = "vllm.model_executor.layers.mamba.gdn.qwen_gdn_linear_attn:QwenGatedDeltaNetAttention"


@dataclass(frozen=True)
class Route:
    kind: str
    take: Callable[[Any], None]
    functions: tuple[str, ...]
    objection: Callable[[Any], str | None] = lambda _: None


class UnknownCode(str):
    """An objection that a release of vLLM, or another plug-in, has caused."""


def _operator(kind: str, forward: Callable[..., Any], *methods: str, **more: Any) -> Route:
    def take(module: Any) -> None:
        module.forward = MethodType(forward, module)

    methods = ("forward", "forward_cpu", "forward_native", *methods)
    return Route(kind, take, tuple(f"{kind}.{method}" for method in methods), **more)


def _odd_norm(module: Any) -> str | None:
    if not (module.pass_weight and module.pass_weight_add):
        return "it has no weight"
    return None if module.variance_size_override is None else "it measures a part of each row"


DELTANET = Route(
    _LAYER,
    deltanet.take,
    (f"{_LAYER}.rearrange_mixed_qkv", *deltanet.STOCK_FUNCTIONS),
    deltanet.objection,
)
# The digests are those of vLLM 0.32.
DIGESTS = {
    _operator(f"{_NORMS}:RMSNorm", modules.rms_norm, objection=_odd_norm): ["0580ea27289b"],
    _operator(f"{_NORMS}:GemmaRMSNorm", modules.gemma_rms_norm): ["3047e3b6e2a4"],
    _operator(f"{_NORMS}:RMSNormGated", modules.gated_rms_norm, "forward_static"): ["115bb9ec653b"],
    _operator(f"{_GATES}:SiluAndMul", modules.silu_and_mul): ["6420fce80d96"],
    _operator(f"{_GATES}:GeluAndMul", modules.gelu_and_mul): ["33eeaa9bc60c"],
    _operator(f"{_GATES}:SiluAndMulWithClamp", modules.silu_and_mul_with_clamp): ["ee90b0950b12"],
    _operator(f"{_GATES}:SwigluOAIAndMul", modules.swiglu_oai_and_mul): ["5531df499132"],
    DELTANET: ["016d89a8869c"],
}
_BY_CLASS_NAME = {route.kind.partition(":")[2]: route for route in DIGESTS}


def route_of(module: Any) -> Route | None:
    """Also for a subclass, or a class that has moved, so that the log can say why it is left."""
    routes = (_BY_CLASS_NAME.get(kind.__name__) for kind in type(module).__mro__)
    return next(filter(None, routes), None)


def objection_to(module: Any, route: Route) -> str | None:
    kind = type(module)
    if f"{kind.__module__}:{kind.__name__}" != route.kind:
        return f"its class is from {kind.__module__}"
    if "forward" in vars(module):
        return "its forward has been replaced"
    if (digest := digest_of(route)) not in DIGESTS[route]:
        return UnknownCode(f"fusedops has not been checked against its code, of digest {digest}")
    return route.objection(module)


@cache  # The plug-in replaces one of the functions itself.
def digest_of(route: Route) -> str | None:
    """Of the functions' own code, since a decorator's wrapper would pass for what it wraps."""
    try:
        texts = [inspect.getsource(pkgutil.resolve_name(name).__code__) for name in route.functions]
    except (ImportError, AttributeError, OSError):
        return None
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:12]
