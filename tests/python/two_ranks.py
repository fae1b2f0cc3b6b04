"""The checks of test_sharding.py, which runs this once for each rank."""

import copy
import itertools
import sys
from datetime import timedelta
from functools import partial

import pytest
import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard, distribute_tensor
from torch.distributed.tensor.debug import CommDebugMode
from torch.distributed.tensor.experimental import implicit_replication
from torch.distributed.tensor.parallel import (
    ColwiseParallel,
    RowwiseParallel,
    SequenceParallel,
    parallelize_module,
)
from torch.testing import assert_close

import fusedops

R, P = Replicate(), Partial()


def spread(tensor, mesh, placement):
    if placement == P:
        return DTensor.from_local(tensor * [0.25, 0.75][mesh.get_rank()], mesh, [P])
    placements = placement if isinstance(placement, list) else [placement]
    return distribute_tensor(tensor, mesh, placements, src_data_rank=None)


def leaves(result):
    return list(result) if isinstance(result, tuple) else [result]


def check(mesh, op, tensors, placements, **options):
    """Checks results and gradients. Returns y's placement, or None if the ranks had to talk."""
    whole = [tensor.clone().requires_grad_() for tensor in tensors]
    parts = [spread(t, mesh, p).requires_grad_() for t, p in zip(tensors, placements, strict=True)]
    with CommDebugMode() as traffic:
        results = leaves(op(*parts, **options))
    sides = [[result.full_tensor() for result in results], leaves(op(*whole, **options))]
    assert_close(*sides)
    for side in sides:
        sum(output.sin().sum() for output in side).backward()
    gradients = [part.grad.full_tensor() for part in parts]
    assert_close(gradients, [tensor.grad for tensor in whole], rtol=1e-4, atol=1e-4)
    return None if traffic.get_total_counts() else results[0].placements[-1]


def elementwise(mesh):
    x = torch.randn(3, 5, 4)
    gelu = partial(fusedops.gelu_mul, approximate="tanh")
    clipped = partial(fusedops.clipped_silu_mul, limit=0.5, bias=1.0)
    for op in (fusedops.silu_mul, fusedops.sigmoid_mul, gelu, clipped, fusedops.mul_no_nan):
        for other, placements, expected in [
            *[(x.cos(), [Shard(axis)] * 2, Shard(axis)) for axis in range(3)],
            (x.cos(), [R, R], R),
            (x.cos(), [R, Shard(1)], Shard(1)),
            (x[0, 0].relu(), [Shard(2), Shard(0)], Shard(2)),
            (x[0, :, :1], [Shard(2), R], Shard(2)),
            (x[0, 0, 0], [Shard(0), R], Shard(0)),
            (x.cos(), [Shard(0), Shard(1)], None),
            (x[:, :1], [Shard(1), Shard(1)], None),
            (x[:, :1], [R, Shard(1)], None),
            (x.cos(), [P, Shard(1)], None),
            (x.cos(), [P, R], P if op is fusedops.mul_no_nan else None),
            (x.cos(), [R, P], None if op in (fusedops.mul_no_nan, clipped) else P),
            (x.cos(), [P, P], None),
        ]:
            assert check(mesh, op, [x, other], placements) == expected, (op, placements)


def unusual_layouts(mesh):
    """A decode step under sequence parallelism, a flattened sequence, and plain tensors."""
    x, weight = torch.randn(3, 4, 6), torch.randn(6)
    operators = (fusedops.silu_mul, fusedops.mul_no_nan, fusedops.layer_norm_fwd)
    for op in operators:
        assert check(mesh, op, [x[:, :1], weight], [Shard(1), R]) == Shard(1)
    if torch.__version__ < "2.11":  # It cannot flatten across a sharded axis.
        return
    for op in operators:
        flat = spread(x, mesh, Shard(1)).flatten(0, 1)
        with implicit_replication(), CommDebugMode() as traffic:
            results = leaves(op(flat, weight))
        assert (traffic.get_total_counts(), results[0].placements) == (0, flat.placements)
        expected = leaves(op(x.flatten(0, 1), weight))
        assert_close([result.full_tensor() for result in results], expected)
        with pytest.raises(RuntimeError, match="DTensors with plain tensors"):
            op(flat, weight)
    assert_close(
        fusedops.silu_mul(flat, weight[0]).full_tensor(),
        fusedops.silu_mul(x, weight[0]).flatten(0, 1),
    )


def norm(mesh):
    x, z = torch.randn(2, 3, 5, 12)
    tensors, columns = [x, *torch.randn(2, 12), z], Shard(0)
    cases = [
        ([R, R, R, R], -1, R),
        ([Shard(0), R, R, Shard(0)], -1, Shard(0)),
        ([Shard(1), R, R, Shard(1)], 4, Shard(1)),
        ([R, R, R, Shard(1)], -1, Shard(1)),
        ([Shard(2), columns, columns, Shard(2)], 3, Shard(2)),
        ([Shard(2), R, R, R], 6, Shard(2)),
        ([R, columns, columns, R], 6, Shard(2)),
        ([Shard(2), columns, columns, Shard(2)], 4, None),
        ([Shard(2), R, R, Shard(2)], -1, None),
        ([Shard(0), columns, R, Shard(1)], -1, None),
        ([P, R, R, P], -1, None),
    ]
    for (placements, size, expected), rms in itertools.product(cases, [False, True]):
        options = {"group_size": size, "is_rms_norm": rms, "norm_before_gate": rms}
        found = check(mesh, fusedops.layer_norm_fwd, tensors, placements, **options)
        assert found == expected, (placements, options)
    one_row = [x[0, :1], tensors[1]]  # The second rank has none.
    assert check(mesh, fusedops.layer_norm_fwd, one_row, [Shard(0), R]) == Shard(0)
    grid, placements = init_device_mesh("cpu", (1, 2)), [[Shard(0), Shard(2)], [R, R]]
    assert check(grid, fusedops.layer_norm_fwd, tensors[:2], placements, group_size=3) == Shard(2)


def rows(mesh):
    x, residual, weight = *torch.randn(2, 3, 5, 12), torch.randn(12)
    for placements, expected in [
        ([R, R, R], R),
        ([Shard(1), Shard(1), R], Shard(1)),
        ([R, Shard(0), R], Shard(0)),
        ([Shard(2), Shard(2), Shard(0)], None),
        ([P, Shard(1), R], None),
    ]:
        assert check(mesh, fusedops.add_rms_norm, [x, residual, weight], placements) == expected
        a, b, c = map(spread, (x.clone(), residual.clone(), weight), [mesh] * 3, placements)
        plain = fusedops.add_rms_norm(a, b, c)
        recorded = fusedops.add_rms_norm(a, b.detach().requires_grad_(), c)
        assert [part.placements for part in recorded] == [part.placements for part in plain]
        for op, parts, tensors in [
            (fusedops.silu_mul_quant, (a, c), (x, weight)),
            (fusedops.rms_norm_quant, (b, c), (residual, weight)),
        ]:
            assert_close([result.full_tensor() for result in op(*parts)], op(*tensors))
    parts = [spread(tensor.clone(), mesh, Shard(1)) for tensor in (x, residual)]
    fusedops.add_rms_norm(*parts, spread(weight, mesh, R), out=parts[0], sum_out=parts[1])
    assert_close([part.full_tensor() for part in parts], fusedops.add_rms_norm(x, residual, weight))


def out(mesh):
    x = torch.randn(3, 4)
    for op, second in [(fusedops.silu_mul, x[0]), (fusedops.layer_norm_fwd, x[0])]:
        for placement in (Shard(0), Shard(1), R):
            target = spread(torch.zeros(3, 4), mesh, placement)
            results = leaves(op(spread(x, mesh, Shard(0)), spread(second, mesh, R), out=target))
            assert results[0] is target
            assert_close([result.full_tensor() for result in results], leaves(op(x, second)))


def compiled(mesh):
    def function(x, weight):
        return fusedops.layer_norm_fwd(fusedops.silu_mul(x, weight), weight)

    function = torch.compile(function, fullgraph=True, backend="aot_eager")
    x = torch.randn(2, 4, 6)
    parts = [spread(x, mesh, Shard(1)).requires_grad_(), spread(x[0, 0], mesh, R)]
    results = [result.full_tensor() for result in function(*parts)]
    expected = function(x.requires_grad_(), x[0, 0].detach())
    assert_close(results, list(expected))
    for side in (results, expected):
        sum(output.sin().sum() for output in side).backward()
    assert_close(parts[0].grad.full_tensor(), x.grad)


def parallel_model(mesh):
    from models import tiny

    layer = tiny().model.layers[0]
    stock = torch.nn.Sequential(layer.input_layernorm, layer.mlp)
    model = copy.deepcopy(stock)
    column = ColwiseParallel(input_layouts=Shard(1), use_local_output=False)
    plan = {"0": SequenceParallel(), "1.gate_proj": column, "1.up_proj": column}
    parallelize_module(model, mesh, plan | {"1.down_proj": RowwiseParallel()})
    x, counts = torch.randn(2, 6, 32), []
    expected = stock(x)
    for step in (fusedops.unpatch, fusedops.patch):
        report = step(model)
        with CommDebugMode() as traffic:
            assert_close(model(spread(x, mesh, Shard(1))) + 0, expected)
        counts.append(traffic.get_total_counts())
    assert (len(report.fused), counts[1]) == (2, counts[0])


def sequences(mesh):
    def check_state(op, tensors, talks=False):
        """``tensors`` has a shape and a placement for each."""
        whole = {name: torch.randn(shape) for name, (shape, _) in tensors.items()}
        parts = {name: spread(whole[name].clone(), mesh, p) for name, (_, p) in tensors.items()}
        slots = torch.tensor([1, 0])
        with CommDebugMode() as traffic:
            result = op(**parts, slots=slots)
        assert (traffic.get_total_counts() > 0) == talks
        assert torch.equal(result.full_tensor(), op(**whole, slots=slots))
        assert op(**parts, out=result) is result
        assert torch.equal(result.full_tensor(), op(**whole))
        if "state" in whole:
            assert torch.equal(parts["state"].full_tensor(), whole["state"])

    for channels in (8, 7, 1):
        conv = {"x": ((2, 3, channels), Shard(2)), "weight": ((channels, 4), Shard(0))}
        check_state(fusedops.causal_conv1d, conv | {"bias": ((channels,), R)})
        check_state(fusedops.causal_conv1d, conv | {"state": ((2, 3, channels), Shard(2))})
    check_state(fusedops.causal_conv1d, conv | {"state": ((2, 3, 1), R)}, talks=True)
    check_state(fusedops.causal_conv1d, conv | {"x": ((2, 3, 1), Shard(1))}, talks=True)

    def rule(key_heads, of_keys, of_state=None):
        heads = 2 * key_heads
        tensors = dict.fromkeys("qk", ((2, 3, key_heads, 4), of_keys))
        tensors |= {"v": ((2, 3, heads, 5), Shard(2))}
        tensors |= dict.fromkeys(("g", "beta"), ((2, 3, heads), Shard(2)))
        tensors |= {"A_log": ((heads,), Shard(0)), "dt_bias": ((heads,), R)}
        return tensors | ({"state": ((2, heads, 4, 5), of_state)} if of_state else {})

    check_state(fusedops.gated_delta_rule, rule(4, Shard(2), Shard(1)))
    check_state(fusedops.gated_delta_rule, rule(1, R, Shard(1)))
    check_state(fusedops.gated_delta_rule, rule(3, Shard(2)), talks=True)
    for tensors in (rule(3, Shard(2), Shard(1)), rule(2, Shard(2), Shard(2))):
        with pytest.raises(RuntimeError, match="state has placements"):
            check_state(fusedops.gated_delta_rule, tensors)


if __name__ == "__main__":
    store, rank = sys.argv[1:]
    dist.init_process_group(
        "gloo", f"file://{store}", timedelta(seconds=120), world_size=2, rank=int(rank)
    )
    parts = elementwise, unusual_layouts, norm, rows, out, compiled, sequences, parallel_model
    for part in parts:
        torch.manual_seed(0)
        part(init_device_mesh("cpu", (2,)))
        print(part.__name__)
    dist.destroy_process_group()
