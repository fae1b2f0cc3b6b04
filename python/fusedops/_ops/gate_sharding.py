"""The gates on DTensors: each rank works on its own shard."""

from typing import Any

import torch
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

from fusedops._dispatch.shards import Layout, is_shard, leaders_of, local, register_sharding, whole
from fusedops._ops.gate_rules import GATES, check_gate


def seen_from(placement: Any, source: torch.Size, target: torch.Size) -> Any:
    """The same sharding on a tensor of another shape, or none if either broadcasts along it."""
    if not is_shard(placement):
        return Replicate()
    axis = placement.dim + len(target) - len(source)
    if axis < 0 or target[axis] != source[placement.dim]:
        return Replicate()
    if type(placement) is Shard:
        return Shard(axis)
    return type(placement)(axis, split_factor=placement.split_factor)


def _results(op: Any, *inputs: Any, **options: Any) -> DTensor:
    shape = check_gate(op, *inputs, **options)
    # A sum over ranks that is pending in this input can wait.
    linear = GATES[op.overloadpacket].linear_input
    # If the two disagree, the one with more axes stays where it is.
    leaders = leaders_of(sorted(inputs, key=lambda tensor: tensor.ndim, reverse=True))
    placements: list[Any] = []
    wanted: tuple[list[Any], ...] = [], []
    for axis in range(inputs[0].device_mesh.ndim):
        offers = [seen_from(tensor.placements[axis], tensor.shape, shape) for tensor in leaders]
        chosen = next(filter(is_shard, offers), Replicate())
        for tensor, own in zip(inputs, wanted, strict=True):
            own.append(seen_from(chosen, shape, tensor.shape))
        pending = None if linear is None else inputs[linear].placements[axis]
        if linear is not None and chosen.is_replicate() and pending in (Partial(), Partial("avg")):
            chosen = wanted[linear][axis] = pending
        placements.append(chosen)
    layout = Layout(placements, leaders[0])
    return whole(op(*map(local, inputs, map(layout.but, wanted)), **options), layout, shape)


for _operator, _kind in GATES.items():
    register_sharding(_operator, _results, _kind.gradients)
