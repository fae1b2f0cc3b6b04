"""The norm's derivatives, which can be differentiated in turn. They work in float32.

The names follow the formula::

    u      = x, or x * g if the gate comes first
    unit   = (u - mean) * rstd
    affine = unit * scale + bias,  with scale = weight + weight_offset
    y      = affine, or affine * g if the gate comes last

Tensors are seen with their last axis cut in two, as ``[..., groups, width]``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu

from fusedops._dispatch.library import ops
from fusedops._dispatch.recording import are_plain, may_record
from fusedops._dispatch.slices import in_slices
from fusedops._ops.gate_rules import times_slope


def _sum(*terms: Tensor | None) -> Any:
    """None stands for zero."""
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None


@dataclass
class Norm:
    """The operator at its inputs, with the statistics that it gave."""

    x: Tensor
    weight: Tensor
    bias: Tensor | None
    z: Tensor | None
    mean: Tensor
    rstd: Tensor
    eps: float
    group_size: int
    norm_before_gate: bool
    is_rms_norm: bool
    gate: str
    weight_offset: float

    def gradients(
        self, needed: Sequence[bool], dy: Tensor | None, dmean: Tensor | None, drstd: Tensor | None
    ) -> list[Tensor | None]:
        if dy is None:
            dy = torch.zeros_like(self.x)
        inputs = self.x, self.weight, self.bias, self.z
        if dmean is None and drstd is None and are_plain(dy, *inputs) and dy.numel() > 0:
            if self.x.is_cpu:
                return self._by_our_kernel(needed, dy)
            if self.x.is_cuda and self._is_pytorchs_own():
                return self._by_pytorchs_kernel(needed, dy)
        operands = *self._grouped(dy), *self._operands(), *self._beside_groups(dmean, drstd)
        wanted = self._grouped(*(t if n else None for t, n in zip(inputs, needed, strict=True)))
        formula = partial(self._backward, needed, may_record(*operands))
        results = in_slices(formula, operands, wanted, whole_axes=2)
        return [
            None if result is None or tensor is None else result.reshape(tensor.shape)
            for result, tensor in zip(results, inputs, strict=True)
        ]

    def _by_our_kernel(self, needed: Sequence[bool], dy: Tensor) -> list[Tensor | None]:
        def dense(tensor: Tensor | None, *shape: int) -> Tensor | None:
            if tensor is None:
                return None
            tensor = tensor.reshape(shape)
            return tensor if tensor.stride(-1) == 1 else tensor.contiguous()

        inputs, n = (self.x, self.weight, self.bias, self.z), self.x.shape[-1]
        tensors = (
            *(dense(tensor, -1, n) for tensor in (dy, self.x)),
            *(dense(tensor, n) for tensor in (self.weight, self.bias)),
            dense(self.z, -1, n),
        )
        options = self.group_size, self.norm_before_gate, self.is_rms_norm, self.gate
        results = ops._layer_norm_bwd.default(
            *tensors, self.mean, self.rstd, *options, self.weight_offset, needed[0], needed[3]
        )
        return [
            result.view(tensor.shape).to(tensor.dtype) if tensor is not None and is_needed else None
            for result, tensor, is_needed in zip(results, inputs, needed, strict=True)
        ]

    def _is_pytorchs_own(self) -> bool:
        """Whether this is just ``F.layer_norm`` or ``F.rms_norm``."""
        if self.z is not None or self.weight_offset != 0 or self.shape_of_row()[0] != 1:
            return False
        return self.weight.dtype == self.x.dtype and not (
            self.is_rms_norm and self.bias is not None
        )

    def _by_pytorchs_kernel(self, needed: Sequence[bool], dy: Tensor) -> list[Tensor | None]:
        aten, inputs = torch.ops.aten, (dy, self.x, self.weight.shape)
        mean, rstd = (
            None if statistic is None else statistic.squeeze(-1)
            for statistic in self._beside_groups(self.mean, self.rstd)
        )
        if self.is_rms_norm:
            return [
                *aten._fused_rms_norm_backward(*inputs, rstd, self.weight, needed[:2]),
                None,
                None,
            ]
        parameters = self.weight, self.bias
        return [
            *aten.native_layer_norm_backward(*inputs, mean, rstd, *parameters, needed[:3]),
            None,
        ]

    def _backward(
        self, needed: Sequence[bool], recorded: bool, dy: Tensor, *operands: Any
    ) -> list[Tensor | None]:
        x, scale, bias, z, mean, rstd, dmean, drstd = operands
        x, z, g, unit = self._forward(x, z, mean, rstd)
        daffine, dx, dz = dy.float(), None, None
        if g is not None and self.norm_before_gate:
            if needed[3]:
                affine = unit * scale if bias is None else torch.addcmul(bias, unit, scale)
                dz = times_slope(daffine * affine, z, self.gate, recorded)
            daffine = daffine * g
        if needed[0] or (needed[3] and dz is None):
            dx, _, _ = self._through_norm(daffine * scale, unit, rstd)
            if drstd is not None:
                dx = dx - unit * (drstd * rstd * rstd / x.shape[-1])
            if dmean is not None:
                dx = dx + dmean / x.shape[-1]
            if g is not None and not self.norm_before_gate:
                dx, dz = dx * g, times_slope(dx * x, z, self.gate, recorded)
        return [dx, daffine * unit if needed[1] else None, daffine, dz]

    def tangents(self, *tangents: Tensor | None) -> tuple[Tensor, Tensor, Tensor]:
        dx, dweight, dbias, dz = (t if t is None else t.float() for t in self._grouped(*tangents))
        x, scale, bias, z, mean, rstd = self._operands()
        x, z, g, unit = self._forward(x, z, mean, rstd)
        dg = None if dz is None else times_slope(dz, z, self.gate, recorded=True)

        def product(a: Tensor | None, b: Tensor | None) -> Tensor | None:
            return None if a is None or b is None else a * b

        gate_first = g is not None and not self.norm_before_gate
        du = _sum(product(dx, g), product(x, dg)) if gate_first else dx
        if du is None:
            du = torch.zeros_like(x)
        dunit, dmean, along_unit = self._through_norm(du, unit, rstd)
        dy = _sum(dunit * scale, product(unit, dweight), dbias)
        if g is not None and self.norm_before_gate:
            dy = _sum(dy * g, product(_sum(unit * scale, bias), dg))
        size = self.rstd.shape
        return (
            dy.reshape(self.x.shape).to(self.x.dtype),
            torch.zeros_like(self.mean) if dmean is None else dmean.movedim(-2, 0).reshape(size),
            (-along_unit * rstd * rstd).movedim(-2, 0).reshape(size),
        )

    def _forward(self, x: Tensor, z: Any, mean: Tensor | None, rstd: Tensor) -> tuple[Any, ...]:
        """Gives ``x``, ``z``, ``g`` and ``unit``."""
        x, g = x.float(), None
        if z is not None:
            z = z.float()
            g = silu(z) if self.gate == "silu" else torch.sigmoid(z)
        u = x if g is None or self.norm_before_gate else x * g
        return x, z, g, (u if mean is None else u - mean) * rstd

    def _through_norm(self, v: Tensor, unit: Tensor, rstd: Tensor) -> tuple[Any, ...]:
        """``v`` times the Jacobian of ``unit`` by ``u``, which is symmetric, and its two means."""
        mean = None if self.is_rms_norm else v.mean(-1, keepdim=True)
        centred = v if mean is None else v - mean
        along_unit = (centred * unit).mean(-1, keepdim=True)
        return torch.addcmul(centred, unit, -along_unit) * rstd, mean, along_unit

    def _operands(self) -> list[Any]:
        """``x``, ``scale``, ``bias``, ``z``, ``mean`` and ``rstd``."""
        scale = self.weight.float() + self.weight_offset
        bias = None if self.bias is None else self.bias.float()
        grouped = self._grouped(self.x, scale, bias, self.z)
        return grouped + self._beside_groups(self.mean, self.rstd)

    def shape_of_row(self) -> tuple[int, int]:
        n = self.x.shape[-1]
        width = self.group_size if self.group_size > 0 else max(n, 1)
        return n // width, width

    def _grouped(self, *tensors: Tensor | None) -> list[Any]:
        row = self.shape_of_row()
        return [None if t is None else t.reshape(*t.shape[:-1], *row) for t in tensors]

    def _beside_groups(self, mean: Tensor | None, rstd: Tensor | None) -> list[Any]:
        """From the order ``group * m + row`` to ``[..., groups, 1]``."""
        shape = self.shape_of_row()[0], *self.x.shape[:-1], 1
        pair = None if self.is_rms_norm else mean, rstd
        return [None if t is None else t.reshape(shape).movedim(0, -2) for t in pair]
