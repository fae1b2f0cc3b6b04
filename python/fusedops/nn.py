"""Modules for your own models. Unlike the functions, they take a mix of types, by widening."""

from operator import index
from typing import Any, Literal, SupportsFloat, SupportsIndex

import torch
from torch import Tensor

from fusedops._dispatch.widen import widen_norm, widen_pair
from fusedops._modules import parameter
from fusedops._ops.gate import mul_no_nan, silu_mul
from fusedops._ops.norm import check_norm, normalise

__all__ = ["LayerNorm", "MulNoNan", "RMSNorm", "SiluMul"]


class SiluMul(torch.nn.Module):
    """``silu(x) * other``. Without ``other``, the two are the halves of the last axis of ``x``."""

    def forward(self, x: Tensor, other: Tensor | None = None) -> Tensor:
        if other is None:
            if x.ndim == 0 or x.shape[-1] % 2:
                raise RuntimeError(
                    f"SiluMul: x has shape {list(x.shape)}; expected an even last extent, or other"
                )
            x, other = x.chunk(2, dim=-1)
        return silu_mul(*widen_pair(x, other))


class MulNoNan(torch.nn.Module):
    """``x1 * x2``, but +0 wherever ``x2`` is zero."""

    def forward(self, x1: Tensor, x2: Tensor) -> Tensor:
        return mul_no_nan(*widen_pair(x1, x2))


class _Norm(torch.nn.Module):
    is_rms_norm: bool
    bias: torch.nn.Parameter | None

    def __init__(
        self,
        size: int,
        eps: float = 1e-6,
        *,
        bias: bool | None = None,
        group_size: int = -1,
        norm_before_gate: bool = True,
        gate: Literal["silu", "sigmoid"] = "silu",
        weight_offset: float = 0.0,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        """
        Args:
            size: The last extent of the input.
            bias: Whether to have one. By default LayerNorm does, and RMSNorm does not.

        The other options are those of ``layer_norm_fwd``.
        """
        super().__init__()
        if not isinstance(size, SupportsIndex) or not isinstance(eps, SupportsFloat):
            raise TypeError(
                f"{type(self).__name__}: size is {size!r} and eps is {eps!r}; expected the extent "
                "of the last axis, and a number"
            )
        # torch.compile would take a NumPy scalar for a tensor.
        size, group_size = index(size), index(group_size)
        eps, weight_offset = float(eps), float(weight_offset)
        row = torch.empty(size, device="meta", dtype=torch.float32)
        options: dict[str, Any] = {"eps": eps, "gate": gate, "weight_offset": weight_offset}
        check_norm(row, row, None, None, group_size=group_size, is_rms_norm=False, **options)
        self.eps = eps
        self.group_size = group_size
        self.norm_before_gate = bool(norm_before_gate)
        self.gate = gate
        self.weight_offset = weight_offset
        self.weight = torch.nn.Parameter(torch.empty(size, device=device, dtype=dtype))
        has_bias = not self.is_rms_norm if bias is None else bias
        self.register_parameter(
            "bias", torch.nn.Parameter(torch.empty_like(self.weight)) if has_bias else None
        )
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Starts from a scale of 1 and a bias of 0."""
        torch.nn.init.constant_(self.weight, 1 - self.weight_offset)
        if self.bias is not None:
            torch.nn.init.zeros_(self.bias)

    def forward(self, x: Tensor, z: Tensor | None = None) -> Tensor:
        """Normalises ``x``, gated by ``z`` if it is given. The result has the type of ``x``."""
        tensors = widen_norm(x, parameter(self, "weight"), parameter(self, "bias"), z)
        y = normalise(
            *tensors,
            self.eps,
            self.group_size,
            self.norm_before_gate,
            self.is_rms_norm,
            self.gate,
            self.weight_offset,
        )
        return y if tensors[0] is x else y.to(x.dtype)

    def extra_repr(self) -> str:
        names = ("eps", "group_size", "norm_before_gate", "gate", "weight_offset")
        options = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"{len(self.weight)}, bias={self.bias is not None}, {options}"


class LayerNorm(_Norm):
    """LayerNorm over the last axis, with an optional gate. Its keys are torch.nn.LayerNorm's."""

    is_rms_norm = False


class RMSNorm(_Norm):
    """RMSNorm over the last axis, with an optional gate. Its keys are torch.nn.RMSNorm's."""

    is_rms_norm = True
