"""The operators that add a residual or quantise, on DTensors: each rank has whole rows."""

from typing import Any

import torch
from torch.distributed.tensor import DTensor, Replicate

from fusedops._dispatch.shards import Layout, leaders_of, local, register_sharding, whole
from fusedops._ops.gate_sharding import seen_from
from fusedops._ops.row_rules import COLUMNS, RESULTS


def _on_meta(tensor: Any) -> Any:
    return None if tensor is None else torch.empty(tensor.shape, dtype=tensor.dtype, device="meta")


def _results(op: Any, *inputs: Any, **options: Any) -> tuple[DTensor, ...]:
    columns = COLUMNS[op.overloadpacket]
    models = RESULTS[op.overloadpacket](op, *map(_on_meta, inputs), **options)
    shape = models[0].shape
    leaders = leaders_of([t for i, t in enumerate(inputs) if t is not None and i not in columns])
    placements = []
    for axis in range(inputs[0].device_mesh.ndim):
        offers = [seen_from(tensor.placements[axis], tensor.shape, shape) for tensor in leaders]
        by_row = (p for p in offers if not p.is_replicate() and p.dim != len(shape) - 1)
        placements.append(next(by_row, Replicate()))

    def layout(own: torch.Size) -> Layout:
        return Layout([seen_from(placement, shape, own) for placement in placements], leaders[0])

    shards = op(*(t if t is None else local(t, layout(t.shape)) for t in inputs), **options)
    pairs = zip(shards, models, strict=True)
    return tuple(whole(shard, layout(model.shape), model.shape) for shard, model in pairs)


for _operator in RESULTS:
    register_sharding(_operator, _results)
