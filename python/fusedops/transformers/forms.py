"""What a fused form of a module is, and the forms of Transformers' norms and FFNs.

A form reads the module's attributes on every call, as the stock code does.
"""

import math
import sys
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.modules import module as torch_module

from fusedops._dispatch.library import MAX_RANK
from fusedops._dispatch.widen import DTYPES, widen_norm, widen_pair
from fusedops._ops.gate import silu_mul
from fusedops._ops.norm import layer_norm_fwd
from fusedops.transformers.swap import has_own_forward

Draw = Callable[..., Tensor]  # Gives sample values of a shape.
Sample = tuple[dict[str, Any], list[Tensor]]


class Form:
    title: ClassVar[str]
    method: ClassVar[str] = "forward"
    """The method that it replaces."""
    run: ClassVar[Callable[..., Any]]
    """That method, fused. It gives None for arguments that the operators cannot take."""
    tolerance: ClassVar[float] = 1e-9
    """Absolute, in a trial."""

    @staticmethod
    def objection(module: Any) -> str | None:
        """Why this module's settings would keep it on the stock code."""
        return None

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        """The functions that the stock method calls, and ``run`` does not."""
        return ()

    @staticmethod
    def is_watched(module: Any) -> bool:
        """Whether a hook must see one of those calls."""
        return False

    @staticmethod
    def sample(module: Any, draw: Draw) -> Sample:
        """Stand-ins for the module's parameters and children, and arguments for the method."""
        raise NotImplementedError

    @staticmethod
    def trial(method: Any, stand_in: Any, *inputs: Tensor) -> list[Tensor]:
        """All that the stock method and ``run`` must agree on."""
        return [method(stand_in, *inputs)]


def has_hooks(module: Any) -> bool:
    forward = module._forward_hooks or module._forward_pre_hooks
    backward = module._backward_hooks or module._backward_pre_hooks
    return bool(forward or backward) or _has_global_hooks()


def _has_global_hooks() -> bool:
    forward = torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks
    backward = torch_module._global_backward_hooks or torch_module._global_backward_pre_hooks
    return bool(forward or backward)


def _takes(x: Tensor) -> bool:
    return x.dtype in DTYPES and x.ndim <= MAX_RANK and not x.is_nested


def _fits(x: Tensor, weight: Tensor, z: Tensor | None = None) -> bool:
    if not (_takes(x) and weight.dtype in DTYPES and x.shape[-1:] == weight.shape):
        return False
    return z is None or (_takes(z) and z.shape == x.shape)


def _rms_norm(
    dtype: torch.dtype, x: Tensor, weight: Tensor, z: Tensor | None = None, **options: Any
) -> Tensor:
    if x.dtype == weight.dtype == dtype and (z is None or z.dtype == dtype):
        return layer_norm_fwd(x, weight, None, z, is_rms_norm=True, **options)[0]
    if x.dtype != dtype:
        x = x.float()  # The result is rounded once, to its own type.
    y = layer_norm_fwd(*widen_norm(x, weight, None, z), is_rms_norm=True, **options)[0]
    return y if y.dtype == dtype else y.to(dtype)


def _product_type(x: Tensor, weight: Tensor) -> torch.dtype:
    return x.dtype if x.dtype == weight.dtype else torch.float32


class _Norm(Form):
    inputs: ClassVar[int] = 1

    @classmethod
    def sample(cls, module: Any, draw: Draw) -> Sample:
        # The weight may be empty, as under ZeRO-3, and a large eps would hide the formula.
        n = max(module.weight.numel(), 16)
        settings = {"variance_epsilon": 3e-6, "eps": 3e-6, "group_size": n // math.gcd(n, 2)}
        own = {name: value for name, value in settings.items() if hasattr(module, name)}
        return {**own, "weight": draw(n)}, [draw(3, n) for _ in range(cls.inputs)]


class Norm(_Norm):
    title = "RMSNorm"

    @staticmethod
    def run(module: Any, hidden_states: Tensor) -> Tensor | None:
        x, weight = hidden_states, module.weight
        if not _fits(x, weight):
            return None
        return _rms_norm(_product_type(x, weight), x, weight, eps=module.variance_epsilon)


class OffsetNorm(_Norm):
    title = "RMSNorm with 1 + weight"

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        return getattr(type(module), "_norm", None), module.__dict__.get("_norm")

    @staticmethod
    def run(module: Any, x: Tensor) -> Tensor | None:
        weight = module.weight
        if not _fits(x, weight):
            return None
        return _rms_norm(x.dtype, x, weight, eps=module.eps, weight_offset=1.0)


_GATES = {"silu": "silu", "swish": "silu", "sigmoid": "sigmoid"}


def _gate_of(module: Any) -> str:
    return getattr(module, "activation", "silu")  # Some releases have no such attribute.


class GatedNorm(_Norm):
    title = "gated RMSNorm"
    inputs = 2

    @staticmethod
    def objection(module: Any) -> str | None:
        return None if _gate_of(module) in _GATES else f"its gate is {_gate_of(module)}"

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        """The stock code makes a module of this class for each call."""
        kind = sys.modules["transformers.activations"].ACT2FN.get(_gate_of(module))
        return getattr(kind, "forward", kind), functional.silu

    @staticmethod
    def is_watched(module: Any) -> bool:
        return _has_global_hooks()

    @staticmethod
    def run(module: Any, hidden_states: Tensor, gate: Tensor) -> Tensor | None:
        x, weight, function = hidden_states, module.weight, _GATES.get(_gate_of(module))
        if function is None or not _fits(x, weight, gate):
            return None
        return _rms_norm(x.dtype, x, weight, gate, eps=module.variance_epsilon, gate=function)


class GateFirstNorm(_Norm):
    title = "RMSNorm after a gate"
    inputs = 2

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        return (functional.silu,)

    @staticmethod
    def run(module: Any, hidden_states: Tensor, gate: Tensor | None = None) -> Tensor | None:
        x, weight = hidden_states, module.weight
        if not _fits(x, weight, gate):
            return None
        group_size = getattr(module, "group_size", -1)  # Some releases have no such attribute.
        options = {"eps": module.variance_epsilon, "group_size": group_size}
        dtype = _product_type(x, weight)
        return _rms_norm(dtype, x, weight, gate, norm_before_gate=False, **options)


_SILUS = {("torch.nn.modules.activation", "SiLU"), ("transformers.activations", "SiLUActivation")}


def _gated(module: Any, gate: Tensor, up: Tensor) -> Any:
    if _takes(gate) and _takes(up):
        return silu_mul(*widen_pair(gate, up))
    return module.act_fn(gate) * up


class _SiluMul(Form):
    @staticmethod
    def objection(module: Any) -> str | None:
        kind = type(module._modules.get("act_fn"))
        if (kind.__module__, kind.__name__) not in _SILUS:
            return f"its activation is {kind.__name__}"
        return "its activation has a forward of its own" if has_own_forward(module.act_fn) else None

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        return getattr(type(module._modules.get("act_fn")), "forward", None), functional.silu

    @staticmethod
    def is_watched(module: Any) -> bool:
        act_fn = module._modules["act_fn"]  # Four times as quick as the attribute.
        return has_hooks(act_fn) or has_own_forward(act_fn)

    @staticmethod
    def sample(module: Any, draw: Draw) -> Sample:
        projections = {"gate_proj": torch.neg, "up_proj": torch.cos, "down_proj": torch.asinh}
        return {**projections, "act_fn": type(module.act_fn)().forward}, [draw(3, 64)]


class Ffn(_SiluMul):
    title = "SiluMul in an FFN"

    @staticmethod
    def run(module: Any, x: Tensor) -> Any:
        return module.down_proj(_gated(module, module.gate_proj(x), module.up_proj(x)))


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
    def run(module: Any, gate_up_out: Tensor) -> Any:
        return _gated(module, *gate_up_out.chunk(2, dim=-1))
