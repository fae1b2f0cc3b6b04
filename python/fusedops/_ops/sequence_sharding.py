"""The convolution and the delta rule on DTensors: each rank has whole channels, or whole heads."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch.distributed.tensor import DTensor, Replicate, Shard

from fusedops._dispatch.checks import check_like
from fusedops._dispatch.library import bind, ops
from fusedops._dispatch.shards import Layout, is_irregular, local, on_one_mesh, whole
from fusedops._dispatch.stateful import STATE
from fusedops._ops.conv import check_conv
from fusedops._ops.delta_rule import check_delta_rule


@dataclass(frozen=True)
class _Split:
    axes: list[Any]
    """Along which each tensor up to the state is cut; None if every rank needs all of it."""
    model: int
    """Which input the result is like. Its shards decide, unless there is a state."""
    groups: int = 0
    """A number that the ranks must divide."""


def _conv(*tensors: Any, **options: Any) -> _Split:
    check_conv(*tensors, **options)
    return _Split([-1, 0, 0, -1], model=0)


def _delta_rule(q: DTensor, *tensors: Any, **options: Any) -> _Split:
    check_delta_rule(q, *tensors, **options)
    keys, groups = (None, 0) if q.shape[-2] == 1 else (-2, q.shape[-2])
    return _Split([keys, keys, -2, -1, -1, 0, 0, 1], model=2, groups=groups)


def _cuts(leader: DTensor, axis: int, groups: int) -> list[bool]:
    """For each axis of the mesh, whether it shares the work."""
    cuts = [placement == Shard(axis % leader.ndim) for placement in leader.placements]
    ranks = math.prod(leader.device_mesh.size(i) for i, is_cut in enumerate(cuts) if is_cut)
    return [False] * len(cuts) if is_irregular(leader) or groups % ranks else cuts


def _run(rule: Any, _: type, op: Any, __: object, arguments: Any, options: Any) -> DTensor | None:
    given, named = bind(op, arguments, options)
    out = named.pop("out", None)
    # Every rank has the same indices, so they may be plain tensors.
    indices = [t.full_tensor() if isinstance(t, DTensor) else t for t in given[STATE + 1 :]]
    *tensors, out = on_one_mesh(op, [*given[: STATE + 1], out])
    split = rule(*tensors, *indices, **named)
    model, state = tensors[split.model], tensors[-1]
    check_like(op._opname, "out", out, model)
    leader = split.model if state is None else -1
    cuts = _cuts(tensors[leader], split.axes[leader], split.groups)

    def layout(index: int) -> Layout:
        axis = split.axes[index]
        shard = Replicate() if axis is None else Shard(axis % tensors[index].ndim)
        return Layout([shard if is_cut else Replicate() for is_cut in cuts], tensors[leader])

    if state is not None and tuple(layout(-1).placements) != state.placements:
        raise RuntimeError(
            f"{op._opname}: state has placements {state.placements}; expected it replicated, or "
            "sharded by channel or by whole groups of heads"
        )
    shards = [t if t is None else local(t, layout(i)) for i, t in enumerate(tensors)]
    result = op.overloadpacket.default(*shards, *indices, **named)
    result = whole(result, layout(split.model), model.shape)
    if out is None:
        return result
    out.copy_(result)
    return None


for _operator, _rule in ((ops.causal_conv1d, _conv), (ops.gated_delta_rule, _delta_rule)):
    for _op in (_operator.default, _operator.out):
        torch.library.register_torch_dispatch(_op, DTensor, partial(_run, _rule))
