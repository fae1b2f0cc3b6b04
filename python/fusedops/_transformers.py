"""The modules of Hugging Face Transformers that we know, each with its fused form.

A form is a class that goes in front of the stock one. It reads the module's attributes on every
call, as the stock code does, and hands that code whatever the operators cannot take.
"""

from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import Module

from fusedops._ops import layer_norm_fwd, silu_mul
from fusedops._swap import has_own_forward
from fusedops._widen import DTYPES, widen_norm, widen_pair

Draw = Callable[..., Tensor]  # Gives sample values of a shape.


class Form(Module):
    title: ClassVar[str]
    method: ClassVar[str] = "forward"
    """The method that it replaces."""

    @staticmethod
    def objection(module: Any) -> str | None:
        """Why this module's settings would keep it on the stock code."""
        return None

    @staticmethod
    def sample(module: Any, draw: Draw) -> tuple[dict[str, Any], list[Tensor]]:
        """Stand-ins for the module's parameters and children, and arguments for the method."""
        raise NotImplementedError


def _takes(x: Tensor) -> bool:
    return x.dtype in DTYPES and x.ndim <= 8 and not x.is_nested


def _fits(x: Tensor, weight: Tensor, z: Tensor | None = None) -> bool:
    if not (_takes(x) and weight.dtype in DTYPES and x.shape[-1:] == weight.shape):
        return False
    return z is None or (z.dtype in DTYPES and z.shape == x.shape)


def _rms_norm(
    dtype: torch.dtype, x: Tensor, weight: Tensor, z: Tensor | None = None, **options: Any
) -> Tensor:
    if x.dtype != dtype:
        x = x.float()  # The result is rounded once, to its own type.
    y = layer_norm_fwd(*widen_norm(x, weight, None, z), is_rms_norm=True, **options)[0]
    return y if y.dtype == dtype else y.to(dtype)


def _product_type(x: Tensor, weight: Tensor) -> torch.dtype:
    return x.dtype if x.dtype == weight.dtype else torch.float32


class _Norm(Form):
    weight: Tensor
    variance_epsilon: float
    inputs: ClassVar[int] = 1

    @staticmethod
    def sample(module: Any, draw: Draw) -> tuple[dict[str, Any], list[Tensor]]:
        (n,) = module.weight.shape
        return {"weight": draw(n)}, [draw(3, n) for _ in range(module.inputs)]


class Norm(_Norm):
    title = "RMSNorm"

    def forward(self, hidden_states: Tensor) -> Any:
        x, weight = hidden_states, self.weight
        if not _fits(x, weight):
            return super().forward(x)
        return _rms_norm(_product_type(x, weight), x, weight, eps=self.variance_epsilon)


class OffsetNorm(_Norm):
    title = "RMSNorm with 1 + weight"
    eps: float

    def forward(self, x: Tensor) -> Any:
        weight = self.weight
        if not _fits(x, weight):
            return super().forward(x)
        return _rms_norm(x.dtype, x, weight, eps=self.eps, weight_offset=1.0)


_GATES = {"silu": "silu", "swish": "silu", "sigmoid": "sigmoid"}


class GatedNorm(_Norm):
    title = "gated RMSNorm"
    inputs = 2
    activation = "silu"  # In releases that have no such attribute.

    @staticmethod
    def objection(module: Any) -> str | None:
        activation = getattr(module, "activation", "silu")
        return None if activation in _GATES else f"its gate is {activation}"

    def forward(self, hidden_states: Tensor, gate: Tensor) -> Any:
        x, weight, function = hidden_states, self.weight, _GATES.get(self.activation)
        if function is None or not _fits(x, weight, gate):
            return super().forward(x, gate)
        return _rms_norm(x.dtype, x, weight, gate, eps=self.variance_epsilon, gate=function)


class GateFirstNorm(_Norm):
    title = "RMSNorm after a gate"
    inputs = 2
    group_size = -1  # In releases that have no such attribute.

    def forward(self, hidden_states: Tensor, gate: Tensor | None = None) -> Any:
        x, weight = hidden_states, self.weight
        if not _fits(x, weight, gate):
            return super().forward(x, gate)
        options = {"eps": self.variance_epsilon, "group_size": self.group_size}
        dtype = _product_type(x, weight)
        return _rms_norm(dtype, x, weight, gate, norm_before_gate=False, **options)


_SILUS = {("torch.nn.modules.activation", "SiLU"), ("transformers.activations", "SiLUActivation")}


def _is_silu(activation: object) -> bool:
    kind = type(activation)
    return (kind.__module__, kind.__name__) in _SILUS


def _must_be_called(module: Module) -> bool:
    """A hook must see a result that the fused operator never makes."""
    forward = module._forward_hooks or module._forward_pre_hooks
    backward = module._backward_hooks or module._backward_pre_hooks
    return bool(forward or backward) or has_own_forward(module)


class _SiluMul(Form):
    act_fn: Module

    @staticmethod
    def objection(module: Any) -> str | None:
        if not _is_silu(module.act_fn):
            return f"its activation is {type(module.act_fn).__name__}"
        return "its activation has a forward of its own" if has_own_forward(module.act_fn) else None

    def _gated(self, gate: Tensor, up: Tensor) -> Any:
        act_fn = self.act_fn
        if _takes(gate) and _takes(up) and _is_silu(act_fn) and not _must_be_called(act_fn):
            return silu_mul(*widen_pair(gate, up))
        return act_fn(gate) * up


class Ffn(_SiluMul):
    title = "SiluMul in an FFN"
    gate_proj: Module
    up_proj: Module
    down_proj: Module

    @staticmethod
    def sample(module: Any, draw: Draw) -> tuple[dict[str, Any], list[Tensor]]:
        projections = {"gate_proj": torch.neg, "up_proj": torch.cos, "down_proj": torch.asinh}
        return {**projections, "act_fn": type(module.act_fn)()}, [draw(3, 64)]

    def forward(self, x: Tensor) -> Any:
        return self.down_proj(self._gated(self.gate_proj(x), self.up_proj(x)))


class Experts(_SiluMul):
    title = "SiluMul in experts"
    method = "_apply_gate"

    @staticmethod
    def objection(module: Any) -> str | None:
        implementation = getattr(getattr(module, "config", None), "_experts_implementation", None)
        if implementation not in ("auto", "grouped_mm", "batched_mm"):
            return f"its experts_implementation is {implementation}; auto would be fused"
        return _SiluMul.objection(module)

    @staticmethod
    def sample(module: Any, draw: Draw) -> tuple[dict[str, Any], list[Tensor]]:
        return {"act_fn": type(module.act_fn)()}, [draw(3, 64)]

    def _apply_gate(self, gate_up_out: Tensor) -> Any:
        return self._gated(*gate_up_out.chunk(2, dim=-1))


_LLAMA: dict[str, type[Form]] = {"RMSNorm": Norm, "MLP": Ffn, "Experts": Experts}
_QWEN3_NEXT = _LLAMA | {"RMSNorm": OffsetNorm, "RMSNormGated": GatedNorm}
_FAMILIES: list[tuple[str, str, dict[str, type[Form]]]] = [
    ("llama", "Llama", _LLAMA),
    ("qwen2", "Qwen2", _LLAMA),
    ("qwen2_moe", "Qwen2Moe", _LLAMA),
    ("qwen3", "Qwen3", _LLAMA),
    ("qwen3_moe", "Qwen3Moe", _LLAMA),
    ("qwen3_next", "Qwen3Next", _QWEN3_NEXT),
    ("qwen3_5", "Qwen3_5", _QWEN3_NEXT),
    ("qwen3_5_moe", "Qwen3_5Moe", _QWEN3_NEXT),
    ("mamba2", "Mamba2", {"RMSNorm": Norm, "RMSNormGated": GateFirstNorm}),
    ("mamba2", "Mamba", {"RMSNormGated": GateFirstNorm}),
]
_FORMS = {
    (f"transformers.models.{folder}.modeling_{folder}", prefix + suffix): form
    for folder, prefix, forms in _FAMILIES
    for suffix, form in forms.items()
}


def form_of(stock: type[Module]) -> type[Form] | None:
    """By name, so that Transformers need not be imported. A subclass has none."""
    return _FORMS.get((stock.__module__, stock.__qualname__))
