"""The forms of Transformers' norms."""

import math
import sys
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from fusedops._dispatch.widen import DTYPES, widen_norm
from fusedops._modules import parameter
from fusedops._ops.norm import normalise
from fusedops.transformers.forms import Draw, Form, Sample, has_global_hooks, takes


def _eps_of(module: Any) -> Any:
    return module.variance_epsilon if "variance_epsilon" in vars(module) else module.eps


def _fits(x: Tensor, weight: Tensor, z: Tensor | None = None) -> bool:
    if not (takes(x) and weight.dtype in DTYPES and x.shape[-1:] == weight.shape):
        return False
    return z is None or (takes(z) and z.shape == x.shape)


def _rms_norm(
    dtype: torch.dtype, x: Tensor, weight: Tensor, z: Tensor | None = None, **options: Any
) -> Tensor:
    if x.dtype == weight.dtype == dtype and (z is None or z.dtype == dtype):
        return normalise(x, weight, None, z, **options)
    if x.dtype != dtype:
        x = x.float()  # The result is rounded once, to its own type.
    y = normalise(*widen_norm(x, weight, None, z), **options)
    return y if y.dtype == dtype else y.to(dtype)


def _product_type(x: Tensor, weight: Tensor) -> torch.dtype:
    return x.dtype if x.dtype == weight.dtype else torch.float32


class _Norm(Form):
    @staticmethod
    def resembles(module: Any) -> bool:
        held = [name for name, _ in (*module.named_parameters(), *module.named_buffers())]
        eps = vars(module).get("variance_epsilon", vars(module).get("eps"))
        is_plain = held == ["weight"] and not module._modules and isinstance(eps, float | int)
        return is_plain and module.weight.ndim == 1

    @classmethod
    def sample(cls, module: Any, draw: Draw) -> Sample:
        # The weight may be empty, as under ZeRO-3, and a large eps would hide the formula.
        n = max(module.weight.numel(), 16)
        settings = {"variance_epsilon": 3e-6, "eps": 5e-6, "group_size": n // math.gcd(n, 2)}
        own = {name: value for name, value in settings.items() if hasattr(module, name)}
        return {**own, "weight": draw(n)}, [draw(3, n) for _ in range(cls.inputs)]


class Norm(_Norm):
    title = "RMSNorm"

    @staticmethod
    def run(module: Any, hidden_states: Tensor) -> Tensor | None:
        x, weight = hidden_states, parameter(module, "weight")
        if not _fits(x, weight):
            return None
        return _rms_norm(_product_type(x, weight), x, weight, eps=_eps_of(module))


class InputTypeNorm(_Norm):
    """The result has the input's type, whatever the weight's."""

    title = "RMSNorm"

    @staticmethod
    def run(module: Any, hidden_states: Tensor) -> Tensor | None:
        x, weight = hidden_states, parameter(module, "weight")
        return _rms_norm(x.dtype, x, weight, eps=_eps_of(module)) if _fits(x, weight) else None


class OffsetNorm(_Norm):
    title = "RMSNorm with 1 + weight"

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        return getattr(type(module), "_norm", None), module.__dict__.get("_norm")

    @staticmethod
    def run(module: Any, x: Tensor) -> Tensor | None:
        weight = parameter(module, "weight")
        if not _fits(x, weight):
            return None
        return _rms_norm(x.dtype, x, weight, eps=_eps_of(module), weight_offset=1.0)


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
        return has_global_hooks()

    @staticmethod
    def run(module: Any, hidden_states: Tensor, gate: Tensor) -> Tensor | None:
        x, weight, function = (
            hidden_states,
            parameter(module, "weight"),
            _GATES.get(_gate_of(module)),
        )
        if function is None or not _fits(x, weight, gate):
            return None
        return _rms_norm(x.dtype, x, weight, gate, eps=_eps_of(module), gate=function)


class GateFirstNorm(_Norm):
    title = "RMSNorm after a gate"
    inputs = 2

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        return (functional.silu,)

    @staticmethod
    def run(module: Any, hidden_states: Tensor, gate: Tensor | None = None) -> Tensor | None:
        x, weight = hidden_states, parameter(module, "weight")
        if not _fits(x, weight, gate):
            return None
        group_size = getattr(module, "group_size", -1)  # Some releases have no such attribute.
        options = {"eps": _eps_of(module), "group_size": group_size}
        dtype = _product_type(x, weight)
        return _rms_norm(dtype, x, weight, gate, norm_before_gate=False, **options)
