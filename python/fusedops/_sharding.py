"""The operators on DTensors: each rank works on its own shard wherever the mathematics allows."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Placement, Replicate, Shard
from torch.distributed.tensor.experimental import register_sharding

from fusedops._library import ops
from fusedops._shapes import check_like, check_norm

Rule = tuple[list[Placement], list[Placement]]  # Of the output, and of the inputs.


def _broadcast_rules(*inputs: Any) -> list[Rule]:
    shape = torch.broadcast_shapes(*(tensor.shape for tensor in inputs))

    def along(axis: int, tensor: Any) -> Placement:
        own = axis - len(shape) + tensor.ndim
        return Shard(own) if own >= 0 and tensor.shape[own] == shape[axis] else Replicate()

    rules: list[Rule] = [([Replicate()], [Replicate(), Replicate()])]
    return rules + [
        ([Shard(i)], [along(i, tensor) for tensor in inputs]) for i in range(len(shape))
    ]


# Each is linear in one input, so a sum over ranks that is pending there can wait.
def _silu_mul_rules(x: Any, other: Any) -> list[Rule]:
    return [*_broadcast_rules(x, other), ([Partial()], [Replicate(), Partial()])]


def _mul_no_nan_rules(x1: Any, x2: Any) -> list[Rule]:
    return [*_broadcast_rules(x1, x2), ([Partial()], [Partial(), Replicate()])]


def _norm_layout(x: DTensor, weight: DTensor, z: DTensor | None, groups: int) -> list[Placement]:
    """For each axis of the mesh, the first input's sharding that splits no group, or else none."""
    last, layout = x.ndim - 1, list[Placement]()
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


def _statistic(local: Tensor, x: DTensor, layout: Sequence[Placement], groups: int) -> DTensor:
    """No Shard describes a rank's part of ``group * m + row``, but a sum of padded parts does."""
    mesh, rows = x.device_mesh, x.shape[:-1]
    size = groups * math.prod(rows)
    if size == 0 or all(placement.is_replicate() for placement in layout):
        return DTensor.from_local(local, mesh)
    # With the groups last, the positions are sharded just as x is.
    positions = torch.arange(size, device=local.device).view(groups, *rows).movedim(0, -1)
    own = DTensor.from_local(positions, mesh).redistribute(mesh, layout).to_local()
    spread = local.new_zeros(size).index_copy(0, own.movedim(-1, 0).flatten(), local)
    return DTensor.from_local(spread, mesh, [p if p.is_replicate() else Partial() for p in layout])


def _norm(_: type, op: Any, __: object, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    """A table of rules could neither place the statistics nor count groups over a whole mesh."""
    x, weight, *rest = arguments
    bias, z = (*rest, None, None)[:2]
    meshes = {getattr(t, "device_mesh", None) for t in (x, weight, bias, z) if t is not None}
    if len(meshes) > 1:
        raise RuntimeError(
            "layer_norm_fwd: got DTensors with plain tensors, or on two meshes; expected all to be "
            "DTensors on one mesh"
        )
    means, groups = check_norm(*arguments, **options)
    mesh, layout = x.device_mesh, _norm_layout(x, weight, z, groups)
    by_column = [Shard(0) if p == Shard(x.ndim - 1) else Replicate() for p in layout]
    shards = [
        None if tensor is None else tensor.detach().redistribute(mesh, placements).to_local()
        for tensor, placements in [(x, layout), (weight, by_column), (bias, by_column), (z, layout)]
    ]
    y, mean, rstd = op(*shards, *rest[2:], **options)
    strides = torch.empty(x.shape, device="meta").stride()
    return (
        DTensor.from_local(y, mesh, layout, shape=x.shape, stride=strides),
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


register_sharding(ops.silu_mul.default)(_silu_mul_rules)
register_sharding(ops.mul_no_nan.default)(_mul_no_nan_rules)
torch.library.register_torch_dispatch(ops.layer_norm_fwd.default, DTensor, _norm)
for _op in (ops.silu_mul.out, ops.mul_no_nan.out, ops.layer_norm_fwd.out):
    torch.library.register_torch_dispatch(_op, DTensor, _into)
