"""The norm on DTensors: each rank works on its own shard, wherever that splits no group."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Replicate, Shard

from fusedops._dispatch.library import ops
from fusedops._dispatch.shards import (
    Layout,
    Local,
    Whole,
    is_irregular,
    is_shard,
    leaders_of,
    local,
    on_one_mesh,
    register_sharding,
    whole,
)
from fusedops._ops.norm import check_norm
from fusedops._ops.norm_derivatives import Norm


def _layouts(x: Any, weight: Any, z: Any, groups: int) -> list[Layout]:
    """For ``x``, ``weight``, ``bias`` and ``z``.

    Each axis of the mesh takes the first input's sharding that splits no group, or else none.
    """
    leaders = leaders_of([tensor for tensor in (x, z) if tensor is not None])
    last, placements = x.ndim - 1, []
    for axis, ranks in enumerate(x.device_mesh.shape):
        offers: list[Any] = [tensor.placements[axis] for tensor in leaders]
        if weight.placements[axis] == Shard(0) and not is_irregular(leaders[0]):
            offers.append(Shard(last))
        for offer in offers:
            if type(offer) is Shard and offer.dim == last and groups % ranks == 0:
                groups //= ranks
                break
            if is_shard(offer) and offer.dim != last:
                break
        else:
            offer = Replicate()
        placements.append(offer)
    pairs = list(zip(leaders[0].placements, placements, strict=True))
    if is_irregular(leaders[0]) and any(is_shard(own) and own != new for own, new in pairs):
        placements = [Replicate() if p == Shard(last) else p for p in placements]
    rows = Layout(placements, leaders[0])
    columns = rows.but([Shard(0) if p == Shard(last) else Replicate() for p in placements])
    return [rows, columns, columns, rows]


def _own_positions(x: DTensor, layout: Layout, groups: int) -> Tensor:
    """Where this rank's statistics stand in the order ``group * m + row``."""
    rows = x.shape[:-1]
    # With the groups last, the positions are sharded just as x is.
    positions = torch.arange(groups * math.prod(rows), device=x._local_tensor.device)
    by_row = DTensor.from_local(positions.view(groups, *rows).movedim(0, -1), x.device_mesh)
    return local(by_row, layout).movedim(-1, 0).flatten()


def _statistic(own: Tensor, x: DTensor, layout: Layout, groups: int) -> DTensor:
    """No Shard describes a rank's part of ``group * m + row``, but a sum of padded parts does."""
    size = groups * math.prod(x.shape[:-1])
    if size == 0 or not any(map(is_shard, layout.placements)):
        return whole(own, layout.replicated(), own.shape)
    padded = own.new_zeros(size).index_copy(0, _own_positions(x, layout, groups), own)
    return whole(padded, layout.replicated().summed_over(layout), padded.shape)


def _results(op: Any, *inputs: Any, **options: Any) -> Any:
    x, weight, _, z = inputs
    means, groups = check_norm(*inputs, **options)
    layouts = _layouts(x, weight, z, groups)
    shards = [t if t is None else local(t, each) for t, each in zip(inputs, layouts, strict=True)]
    y, mean, rstd = op(*shards, **options)
    return (
        whole(y, layouts[0], x.shape),
        _statistic(mean, x, layouts[0], means),
        _statistic(rstd, x, layouts[0], groups),
    )


def _gradients(norm: Norm, needed: Sequence[bool], *gradients: Any) -> list[Tensor | None]:
    """``Norm.gradients`` on each rank's shards, which lie as they did in the forward pass."""
    given = norm.x, norm.weight, norm.bias, norm.z
    x, weight, bias, z, dy, dmean, drstd = on_one_mesh(
        ops.layer_norm_fwd.default, (*given, *gradients), implicit=True
    )
    groups = norm.shape_of_row()[0]
    layouts = _layouts(x, weight, z, groups)
    rows = layouts[0]
    positions = _own_positions(x, rows, groups)
    padded = rows.replicated().summed_over(rows)

    def shard(tensor: Any, layout: Layout) -> Any:
        return None if tensor is None else Local.apply(tensor, layout, layout.summed_over(rows))

    def own(statistic: Any, layout: Layout) -> Any:
        if statistic is None:
            return None
        return shard(statistic, layout)[positions] if statistic.numel() else statistic.to_local()

    shards = map(shard, (x, weight, bias, z), layouts)
    on_rank = dataclasses.replace(
        norm,
        **dict(zip(("x", "weight", "bias", "z"), shards, strict=True)),
        mean=own(norm.mean, padded),
        rstd=own(norm.rstd, padded),
    )
    statistics = (own(gradient, rows.replicated()) for gradient in (dmean, drstd))
    results = on_rank.gradients(needed, shard(dy, rows), *statistics)

    def joined(result: Tensor | None, tensor: Any, layout: Layout) -> Any:
        if result is None:
            return None
        gradient = Whole.apply(result, layout.summed_over(rows), layout, tensor.shape)
        return gradient if isinstance(tensor, DTensor) else gradient.full_tensor()

    return list(map(joined, results, given, layouts))


register_sharding(ops.layer_norm_fwd, _results, _gradients)
