"""The operators on DTensors: each rank works on its own shard wherever the mathematics allows.

These are handlers, because register_sharding's tables cannot place a norm's statistics or count its
groups over a whole mesh, and they gather an axis that is flattened or shorter than the mesh.
"""

import dataclasses
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from fusedops._checks import check_elementwise, check_norm
from fusedops._library import OPERATORS, ops
from fusedops._norm_gradients import Norm
from fusedops._out import by_copy
from fusedops._shards import Layout, Local, Whole, is_irregular, is_shard, local, viewable, whole

# The input that each is linear in. A sum over ranks that is pending there can wait.
_LINEAR_INPUT = {ops.silu_mul.default: 1, ops.mul_no_nan.default: 0}


def _on_one_mesh(op: Any, tensors: Sequence[Tensor | None], implicit: bool = False) -> list[Any]:
    """As in PyTorch, a plain tensor counts as replicated if it is a scalar, or on request."""
    mesh = next((t.device_mesh for t in tensors if isinstance(t, DTensor)), None)
    implicit = implicit or DTensor._op_dispatcher._allow_implicit_replication

    def joined(tensor: Tensor | None) -> Tensor | None:
        if tensor is None or (isinstance(tensor, DTensor) and tensor.device_mesh == mesh):
            return tensor
        if isinstance(tensor, DTensor) or not (implicit or tensor.ndim == 0):
            raise RuntimeError(
                f"{op._opname}: got DTensors with plain tensors, or on two meshes; expected all to "
                "be DTensors on one mesh"
            )
        return DTensor.from_local(tensor, mesh)

    return list(map(joined, tensors))


def _leaders(tensors: Sequence[DTensor]) -> Sequence[DTensor]:
    """Those whose shards the result may take. An irregular tensor's do not mix with another's."""
    return [tensor for tensor in tensors if is_irregular(tensor)][:1] or tensors


def _seen_from(placement: Any, source: torch.Size, target: torch.Size) -> Any:
    """The same sharding on a tensor of another shape, or none if either broadcasts along it."""
    if not is_shard(placement):
        return Replicate()
    axis = placement.dim + len(target) - len(source)
    if axis < 0 or target[axis] != source[placement.dim]:
        return Replicate()
    if type(placement) is Shard:
        return Shard(axis)
    return type(placement)(axis, split_factor=placement.split_factor)


def _elementwise(_: type, op: Any, __: object, arguments: Sequence[Tensor], ___: object) -> DTensor:
    inputs, linear = _on_one_mesh(op, arguments), _LINEAR_INPUT[op]
    shape = check_elementwise(op, *inputs)
    # If the two disagree, the one with more axes stays where it is.
    leaders = _leaders(sorted(inputs, key=lambda tensor: tensor.ndim, reverse=True))
    placements: list[Any] = []
    wanted: tuple[list[Any], ...] = [], []
    for axis in range(inputs[0].device_mesh.ndim):
        offers = [_seen_from(tensor.placements[axis], tensor.shape, shape) for tensor in leaders]
        chosen = next(filter(is_shard, offers), Replicate())
        for tensor, own in zip(inputs, wanted, strict=True):
            own.append(_seen_from(chosen, shape, tensor.shape))
        if chosen.is_replicate() and inputs[linear].placements[axis] in (Partial(), Partial("avg")):
            chosen = wanted[linear][axis] = inputs[linear].placements[axis]
        placements.append(chosen)
    layout = Layout(placements, leaders[0])
    return whole(op(*map(local, inputs, map(layout.but, wanted))), layout, shape)


def _norm_layouts(x: Any, weight: Any, z: Any, groups: int) -> list[Layout]:
    """For ``x``, ``weight``, ``bias`` and ``z``.

    Each axis of the mesh takes the first input's sharding that splits no group, or else none.
    """
    leaders = _leaders([tensor for tensor in (x, z) if tensor is not None])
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


def _norm(_: type, op: Any, __: object, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    x, weight, _, z = inputs = _on_one_mesh(op, (*arguments, None, None)[:4])
    means, groups = check_norm(*arguments, **options)
    layouts = _norm_layouts(x, weight, z, groups)
    shards = [t if t is None else local(t, each) for t, each in zip(inputs, layouts, strict=True)]
    y, mean, rstd = op(*shards, *arguments[4:], **options)
    return (
        whole(y, layouts[0], x.shape),
        _statistic(mean, x, layouts[0], means),
        _statistic(rstd, x, layouts[0], groups),
    )


def _norm_gradients(norm: Norm, needed: Sequence[bool], *gradients: Any) -> list[Tensor | None]:
    """``Norm.gradients`` on each rank's shards, which lie as they did in the forward pass."""
    given = norm.x, norm.weight, norm.bias, norm.z
    x, weight, bias, z, dy, dmean, drstd = _on_one_mesh(
        ops.layer_norm_fwd.default, (*given, *gradients), implicit=True
    )
    groups = norm.shape_of_row()[0]
    layouts = _norm_layouts(x, weight, z, groups)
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


def sharded_gradients(point: Any, needed: Sequence[bool], *gradients: Any) -> list[Any]:
    """The elementwise formulas take DTensors as they are."""
    find = partial(_norm_gradients, point) if isinstance(point, Norm) else point.gradients
    return [viewable(r) if isinstance(r, DTensor) else r for r in find(needed, *gradients)]


def _into(_: type, op: Any, __: object, arguments: Sequence[Any], options: dict[str, Any]) -> Any:
    """The copy brings the result to wherever ``out`` lies."""
    return by_copy(op, *arguments, **options)


for _op in _LINEAR_INPUT:
    torch.library.register_torch_dispatch(_op, DTensor, _elementwise)
torch.library.register_torch_dispatch(ops.layer_norm_fwd.default, DTensor, _norm)
for _operator in OPERATORS:
    torch.library.register_torch_dispatch(_operator.out, DTensor, _into)
