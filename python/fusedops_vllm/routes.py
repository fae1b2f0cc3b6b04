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
_GATED = f"{_NORMS}:RMSNormGated"
_FORMULAS = "vllm.ir.ops.layernorm"
_GATES = "vllm.model_executor.layers.activation"
_LAYER = "vllm.model_executor.layers.mamba.gdn.qwen_gdn_linear_attn:QwenGatedDeltaNetAttention"


@dataclass(frozen=True)
class Route:
    kind: str
    take: Callable[[Any], None]
    code: tuple[str, ...]
    """The functions and modules of vLLM that this stands in for."""
    objection: Callable[[Any], str | None] = lambda _: None


class UnknownCode(str):
    """An objection that a release of vLLM, or another plug-in, has caused."""


def _operator(kind: str, forward: Callable[..., Any], *more: str, **options: Any) -> Route:
    def take(module: Any) -> None:
        module.forward = MethodType(forward, module)

    methods = (f"{kind}.{method}" for method in ("forward", "forward_cpu", "forward_native"))
    return Route(kind, take, (*methods, *more), **options)


def give_back(module: Any) -> None:
    """vLLM shares some gates among a process's engines, so an earlier one may have taken it."""
    if getattr(vars(module).get("forward"), "__module__", None) == modules.__name__:
        del module.forward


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
    _operator(f"{_NORMS}:RMSNorm", modules.rms_norm, _FORMULAS, objection=_odd_norm): [
        "349c13b99f06"
    ],
    _operator(f"{_NORMS}:GemmaRMSNorm", modules.gemma_rms_norm, _FORMULAS): ["adf40b07b97b"],
    _operator(_GATED, modules.gated_rms_norm, f"{_GATED}.forward_static"): ["115bb9ec653b"],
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
    try:
        if (digest := digest_of(route)) not in DIGESTS[route]:
            return UnknownCode(f"its code, of digest {digest}, is not that of vLLM 0.32")
        chosen = inspect.unwrap(module._forward_method)
        own = kind.forward_cpu, getattr(kind, "forward_native", None)
        if "forward" in vars(module) or getattr(chosen, "__func__", chosen) not in own:
            return "its forward has been replaced"
        return route.objection(module)
    except (ImportError, AttributeError, OSError, TypeError, ValueError) as error:
        return UnknownCode(f"it differs from that of vLLM 0.32: {error}")


@cache  # The plug-in replaces one of the functions itself.
def digest_of(route: Route) -> str:
    """Of a function's own code, since a decorator's wrapper would pass for what it wraps."""
    found = map(pkgutil.resolve_name, route.code)
    text = "".join(inspect.getsource(getattr(each, "__code__", each)) for each in found)
    return hashlib.sha256(text.encode()).hexdigest()[:12]
