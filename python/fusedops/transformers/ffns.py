"""The forms of Transformers' FFNs and experts."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional

from fusedops._dispatch.widen import widen_pair
from fusedops._ops.gate import clipped_silu_mul, gelu_mul, silu_mul
from fusedops.transformers.forms import Draw, Form, Sample, has_hooks, takes
from fusedops.transformers.swap import has_own_forward

_HOME = "transformers.activations"
_SILUS = {("torch.nn.modules.activation", "SiLU"), (_HOME, "SiLUActivation")}
_GELUS = {(_HOME, "GELUActivation"), (_HOME, "GELUTanh")}
_tanh_gelu_mul = partial(gelu_mul, approximate="tanh")


def _operator_for(activation: Any) -> Callable[[Tensor, Tensor], Tensor] | None:
    kind = type(activation)
    if (kind.__module__, kind.__name__) in _SILUS:
        return silu_mul
    if (kind.__module__, kind.__name__) not in _GELUS:
        return None
    act = activation.act  # These two hold their function.
    if isinstance(act, partial) and act.func is torch._C._nn.gelu:
        return _tanh_gelu_mul if act.keywords.get("approximate") == "tanh" else None
    return gelu_mul if act is torch._C._nn.gelu else None


def _swinging(x: Tensor) -> Tensor:
    """Unlike ``x``, and as large in both directions."""
    return x * x.cos()


class _Gated(Form):
    tolerance = 2e-5  # PyTorch's GELU cancels in its tail.
    activation: ClassVar[str] = "act_fn"
    projections: ClassVar[dict[str, Callable[[Tensor], Tensor]]] = {}
    """Their stand-ins."""

    @classmethod
    def title_of(cls, module: Any) -> str:
        is_silu = _operator_for(module._modules[cls.activation]) is silu_mul
        return f"{'SiluMul' if is_silu else 'GeluMul'} {cls.title}"

    @classmethod
    def resembles(cls, module: Any) -> bool:
        holds = any(True for _ in (*module.parameters(False), *module.buffers(False)))
        return not holds and set(module._modules) == {cls.activation, *cls.projections}

    @classmethod
    def objection(cls, module: Any) -> str | None:
        activation = module._modules.get(cls.activation)
        if _operator_for(activation) is None:
            return f"its activation is {type(activation).__name__}"
        return "its activation has a forward of its own" if has_own_forward(activation) else None

    @classmethod
    def bypassed(cls, module: Any) -> tuple[object, ...]:
        return getattr(type(module._modules.get(cls.activation)), "forward", None), functional.silu

    @classmethod
    def is_watched(cls, module: Any) -> bool:
        activation = module._modules[cls.activation]  # Four times as quick as the attribute.
        return has_hooks(activation) or has_own_forward(activation)

    @classmethod
    def sample(cls, module: Any, draw: Draw) -> Sample:
        fresh = type(module._modules[cls.activation])()
        x = torch.cat([draw(3, 64), 1e4 * draw(3, 64)[-1:]])  # The last row shows any clamp.
        return {**cls.projections, cls.activation: fresh.forward}, [x]

    @classmethod
    def gated(cls, module: Any, gate: Tensor, up: Tensor) -> Any:
        operator = _operator_for(module._modules[cls.activation])
        if operator is not None and takes(gate) and takes(up):
            return operator(*widen_pair(gate, up))
        return getattr(module, cls.activation)(gate) * up


class Ffn(_Gated):
    title = "in an FFN"
    projections: ClassVar = {"gate_proj": torch.neg, "up_proj": _swinging, "down_proj": torch.asinh}

    @classmethod
    def run(cls, module: Any, x: Tensor) -> Any:
        return module.down_proj(cls.gated(module, module.gate_proj(x), module.up_proj(x)))


class PackedFfn(_Gated):
    """One projection gives the gate, and then the other input."""

    title = "in an FFN"
    activation = "activation_fn"
    projections: ClassVar = {"gate_up_proj": torch.neg, "down_proj": torch.asinh}

    @classmethod
    def run(cls, module: Any, hidden_states: Tensor) -> Any:
        gate, up = module.gate_up_proj(hidden_states).chunk(2, dim=-1)
        return module.down_proj(cls.gated(module, gate, up))


class Experts(_Gated):
    title = "in experts"
    method = "_apply_gate"

    @classmethod
    def objection(cls, module: Any) -> str | None:
        implementation = getattr(getattr(module, "config", None), "_experts_implementation", None)
        if implementation not in ("auto", "grouped_mm", "batched_mm"):
            return f"its experts_implementation is {implementation}; auto would be fused"
        return super().objection(module)

    @classmethod
    def run(cls, module: Any, gate_up_out: Tensor) -> Any:
        return cls.gated(module, *gate_up_out.chunk(2, dim=-1))


class ClippedExperts(Form):
    title = "ClippedSiluMul in experts"
    method = "_apply_gate"
    tolerance = 2e-6

    @staticmethod
    def sample(module: Any, draw: Draw) -> Sample:
        return {"limit": 5.0, "alpha": 1.5}, [draw(3, 64)]

    @staticmethod
    def run(module: Any, gate_up: Tensor) -> Tensor | None:
        limit = module.limit
        if not takes(gate_up) or limit is None or limit < 0:
            return None
        return clipped_silu_mul(gate_up[..., ::2], gate_up[..., 1::2], limit, module.alpha, 1.0)
