"""The backward passes, in plain PyTorch. Like the kernels, they work in float32 and round once.

They start again from the inputs, so they can be differentiated in turn. They also take DTensors, of
which only the norm's need placing, since it reshapes them.
"""

from typing import Any

import torch
from torch import Tensor

from fusedops._library import ops

Gradients = tuple[Tensor | None, ...]


def _fit(gradient: Tensor, tensor: Tensor) -> Tensor:
    """Undoes the broadcasting and the widening of an input."""
    return gradient.sum_to_size(tensor.shape).to(tensor.dtype)


def _gate_and_slope(z: Tensor, gate: str = "silu") -> tuple[Tensor, Tensor]:
    rising, falling = torch.sigmoid(z), torch.sigmoid(-z)  # 1 - rising would cancel.
    if gate == "sigmoid":
        return rising, rising * falling
    silu = z * rising
    return silu, rising + silu * falling  # PyTorch 2.10 adds a scalar to a Partial once per rank.


def _save_inputs(ctx: Any, inputs: tuple[Tensor, Tensor], output: Tensor) -> None:
    ctx.save_for_backward(*inputs)


def _silu_mul(ctx: Any, dy: Tensor) -> Gradients:
    x, other = ctx.saved_tensors
    dy, (silu, slope) = dy.float(), _gate_and_slope(x.float())
    return (
        _fit(dy * slope * other, x) if ctx.needs_input_grad[0] else None,
        _fit(dy * silu, other) if ctx.needs_input_grad[1] else None,
    )


def _mul_no_nan(ctx: Any, dy: Tensor) -> Gradients:
    x1, x2 = ctx.saved_tensors
    masked, dy = x2 == 0, dy.float()
    return (
        _fit(torch.where(masked, 0, dy * x2), x1) if ctx.needs_input_grad[0] else None,
        _fit(torch.where(masked, 0, dy * x1), x2) if ctx.needs_input_grad[1] else None,
    )


def _save_norm(
    ctx: Any,
    inputs: tuple[Any, ...],
    keyword_only_inputs: dict[str, Any],
    output: tuple[Tensor, Tensor, Tensor],
) -> None:
    ctx.save_for_backward(*inputs[:4])
    ctx.eps, ctx.group_size, ctx.norm_before_gate, ctx.is_rms_norm = inputs[4:]
    ctx.gate, ctx.weight_offset = keyword_only_inputs["gate"], keyword_only_inputs["weight_offset"]
    ctx.placements = getattr(output[0], "placements", None)
    ctx.set_materialize_grads(False)  # The statistics seldom have any.


def _layer_norm_fwd(
    ctx: Any, dy: Tensor | None, dmean: Tensor | None, drstd: Tensor | None
) -> Gradients:
    x, weight, bias, z = ctx.saved_tensors
    n = x.shape[-1]
    width = ctx.group_size if ctx.group_size > 0 else max(n, 1)
    groups = n // width
    gate_first = z is not None and not ctx.norm_before_gate
    gate_last = z is not None and ctx.norm_before_gate

    def placed(tensor: Any) -> Any:
        """A DTensor goes where the forward pass found that no group is split between ranks."""
        return tensor.redistribute(placements=ctx.placements) if ctx.placements else tensor

    def by_group(tensor: Tensor) -> Any:
        return placed(tensor).reshape(*x.shape[:-1], groups, width)

    def beside_groups(statistic: Any) -> Any:
        if ctx.placements:
            statistic = statistic.redistribute(
                placements=[torch.distributed.tensor.Replicate()] * len(ctx.placements)
            )
        return placed(statistic.reshape(groups, *x.shape[:-1]).movedim(0, -1)).unsqueeze(-1)

    wide_x, dy = placed(x).float(), placed(torch.zeros_like(x) if dy is None else dy).float()
    if z is not None:
        g, slope = _gate_and_slope(placed(z).float(), ctx.gate)
    u = by_group(wide_x * g if gate_first else wide_x)
    centred = u if ctx.is_rms_norm else u - u.mean(-1, keepdim=True)
    rstd = torch.rsqrt(centred.square().mean(-1, keepdim=True) + ctx.eps)
    unit = centred * rstd
    flat_unit, scale = unit.reshape(x.shape), weight.float() + ctx.weight_offset

    daffine = dy * g if gate_last else dy
    dunit = by_group(daffine * scale)
    along_unit = (dunit * unit).mean(-1, keepdim=True)
    if drstd is not None:
        along_unit = along_unit + beside_groups(drstd) * rstd / width
    du = (dunit - unit * along_unit) * rstd
    if not ctx.is_rms_norm:
        du = du - dunit.mean(-1, keepdim=True) * rstd
        if dmean is not None:
            du = du + beside_groups(dmean) / width
    du = du.reshape(x.shape)

    dz = None
    if gate_first:
        dz = _fit(du * wide_x * slope, z)
    elif gate_last:
        affine = flat_unit * scale if bias is None else flat_unit * scale + bias
        dz = _fit(dy * affine * slope, z)
    gradients = (
        _fit(du * g if gate_first else du, x),
        _fit(daffine * flat_unit, weight),
        None if bias is None else _fit(daffine, bias),
        dz,
        *[None] * 4,
    )
    return gradients[: len(ctx.needs_input_grad)]  # The dispatcher drops trailing defaults.


torch.library.register_autograd(ops.silu_mul.default, _silu_mul, setup_context=_save_inputs)
torch.library.register_autograd(ops.mul_no_nan.default, _mul_no_nan, setup_context=_save_inputs)
torch.library.register_autograd(
    ops.layer_norm_fwd.default, _layer_norm_fwd, setup_context=_save_norm
)
