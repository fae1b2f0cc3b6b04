"""The operators on DTensors: each rank works on its own shard wherever the mathematics allows.

These are handlers, because register_sharding's tables cannot place a norm's statistics or count its
groups over a whole mesh, and they gather an axis that is flattened or shorter than the mesh.
"""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard

from fusedops._checks import check_elementwise, check_like, check_norm
from fusedops._library import ops

Layout = list[Placement]  # One for each axis of the mesh.

# The input that each is linear in. A sum over ranks that is pending there can wait.
_LINEAR_INPUT = {ops.silu_mul.default: 1, ops.mul_no_nan.default: 0}


def _on_one_mesh(op: Any, tensors: Sequence[Tensor | None]) -> list[Any]:
    """As in PyTorch, a plain tensor counts as replicated if it is a scalar, or on request."""
    mesh = next((t.device_mesh for t in tensors if isinstance(t, DTensor)), None)
    implicit = DTensor._op_dispatcher._allow_implicit_replication

    def joined(tensor: Tensor | None) -> Tensor | None:
        if tensor is None or (isinstance(tensor, DTensor) and tensor.device_mesh == mesh):
            return tensor
        if isinstance(tensor, DTensor) or not (implicit or tensor.ndim == 0):
            raise RuntimeError(
                f"{op._opname}: got DTensors with plain tensors, or on two meshes; expected all to "
                "be DTensors on one mesh"
            )
        return DTensor.from_local(tensor.detach(), mesh)

    return list(map(joined, tensors))


def _local(tensor: Any, layout: Layout) -> Any:
    if list(tensor.placements) != layout:
        tensor = tensor.detach().redistribute(placements=layout)
    return tensor.to_local()


def _whole(local: Tensor, like: DTensor, layout: Layout, shape: torch.Size) -> DTensor:
    strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return DTensor.from_local(local, like.device_mesh, layout, shape=shape, stride=strides)


def _seen_from(placement: Any, source: torch.Size, target: torch.Size) -> Any:
    """The same sharding on a tensor of another shape, or none if either broadcasts along it."""
    if placement.is_replicate() or placement.is_partial():
        return Replicate()
    axis = placement.dim + len(target) - len(source)
    if axis < 0 or target[axis] != source[placement.dim]:
        return Replicate()
    if type(placement) is Shard:
        return Shard(axis)
    return type(placement)(axis, split_factor=placement.split_factor)  # As flattening leaves it.


def _elementwise(_: type, op: Any, __: object, arguments: Sequence[Tensor], ___: object) -> DTensor:
    inputs, linear = _on_one_mesh(op, arguments), _LINEAR_INPUT[op]
    shape = check_elementwise(op, *inputs)
    layout, wanted = Layout(), (Layout(), Layout())
    for axis in range(inputs[0].device_mesh.ndim):
        # If the two disagree, the one with more axes stays where it is.
        offers = [
            _seen_from(tensor.placements[axis], tensor.shape, shape)
            for tensor in sorted(inputs, key=lambda tensor: tensor.ndim, reverse=True)
        ]
        chosen = next((offer for offer in offers if not offer.is_replicate()), Replicate())
        for tensor, placements in zip(inputs, wanted, strict=True):
            placements.append(_seen_from(chosen, shape, tensor.shape))
        if chosen.is_replicate() and inputs[linear].placements[axis] in (Partial(), Partial("avg")):
            chosen = wanted[linear][axis] = inputs[linear].placements[axis]
        layout.append(chosen)
    return _whole(op(*map(_local, inputs, wanted)), inputs[0], layout, shape)


def _norm_layout(x: DTensor, weight: DTensor, z: DTensor | None, groups: int) -> Layout:
    """For each axis of the mesh, the first input's sharding that splits no group, or else none."""
    last, layout = x.ndim - 1, Layout()
    for axis, ranks in enumerate(x.device_mesh.shape):
        offers = [tensor.placements[axis] for tensor in (x, z) if tensor is not None]
        offers += [Shard(last)] if weight.placements[axis] == Shard(0) else []
        for offer in offers:
            if offer == Shard(last) and groups % ranks == 0:
                groups //= ranks
                break
            if getattr(offer, "dim", last) != last:
                break
        else:
            offer = Replicate()
        layout.append(offer)
    return layout


def _statistic(local: Tensor, x: DTensor, layout: Layout, groups: int) -> DTensor:
    """No Shard describes a rank's part of ``group * m + row``, but a sum of padded parts does."""
    mesh, rows = x.device_mesh, x.shape[:-1]
    size = groups * math.prod(rows)
    if size == 0 or all(placement.is_replicate() for placement in layout):
        return DTensor.from_local(local, mesh)
    # With the groups last, the positions are sharded just as x is.
    positions = torch.arange(size, device=local.device).view(groups, *rows).movedim(0, -1)
    own = _local(DTensor.from_local(positions, mesh), layout)
    spread = local.new_zeros(size).index_copy(0, own.movedim(-1, 0).flatten(), local)
    return DTensor.from_local(spread, mesh, [p if p.is_replicate() else Partial() for p in layout])


def _norm(_: type, op: Any, __: object, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    x, weight, bias, z = _on_one_mesh(op, (*arguments, None, None)[:4])
    means, groups = check_norm(*arguments, **options)
    layout = _norm_layout(x, weight, z, groups)
    by_column: Layout = [Shard(0) if p == Shard(x.ndim - 1) else Replicate() for p in layout]
    shards = [
        None if tensor is None else _local(tensor, placements)
        for tensor, placements in [(x, layout), (weight, by_column), (bias, by_column), (z, layout)]
    ]
    y, mean, rstd = op(*shards, *arguments[4:], **options)
    return (
        _whole(y, x, layout, x.shape),
        _statistic(mean, x, layout, means),
        _statistic(rstd, x, layout, groups),
    )


def _into(_: type, op: Any, __: object, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    """The copy brings the result to wherever ``out`` lies."""
    options = dict(options)
    out = options.pop("out")
    results = op.overloadpacket.default(*arguments, **options)
    y, *statistics = results if isinstance(results, tuple) else [results]
    check_like(op._opname, "out", out, y)
    out.copy_(y)
    return tuple(statistics) or None


for _op in _LINEAR_INPUT:
    torch.library.register_torch_dispatch(_op, DTensor, _elementwise)
torch.library.register_torch_dispatch(ops.layer_norm_fwd.default, DTensor, _norm)
for _op in (ops.silu_mul.out, ops.mul_no_nan.out, ops.layer_norm_fwd.out):
    torch.library.register_torch_dispatch(_op, DTensor, _into)
