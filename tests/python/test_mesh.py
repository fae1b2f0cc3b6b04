"""DTensors on a 2 x 2 mesh, whose ranks PyTorch's LocalTensorMode plays in one process."""

from functools import partial

import pytest
import torch
import torch.distributed as dist
from torch.distributed._local_tensor import LocalTensor, LocalTensorMode
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor
from torch.distributed.tensor.placement_types import _StridedShard
from torch.testing._internal.distributed.fake_pg import FakeStore

import fusedops

R, S = Replicate(), Shard
OPERATORS = {
    "silu_mul": lambda x, other, _: (fusedops.silu_mul(x, other),),
    "broadcast": lambda x, _, weight: (fusedops.mul_no_nan(weight, x),),
    "norm": lambda x, z, weight: fusedops.layer_norm_fwd(x, weight, weight, z, 0.1, group_size=2),
    "add": fusedops.add_rms_norm,
}


@pytest.fixture(scope="module")
def mesh():
    dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=4)
    yield partial(init_device_mesh, "cpu", (2, 2))
    dist.destroy_process_group()


def gathered(tensor):
    whole = tensor.detach().full_tensor()
    return whole.reconcile() if isinstance(whole, LocalTensor) else whole


def derivatives(op, tensors, order, whole):
    """The results, and then each order of gradients."""
    flat = [tensor.view(8, 8) if tensor.ndim == 3 else tensor for tensor in tensors]
    found = results = list(op(*flat))
    for remaining in reversed(range(order)):
        loss = sum(whole(result.sin().sum()) for result in results if result is not None)
        results = torch.autograd.grad(loss, tensors, create_graph=remaining > 0, allow_unused=True)
        found = found + list(results)
    return [tensor for tensor in found if tensor is not None]


def check(mesh, op, shape, placements, order=1):
    tensors = [torch.randn(shape), torch.randn(shape), torch.randn(8)]
    expected = derivatives(op, [t.clone().requires_grad_() for t in tensors], order, lambda t: t)
    with LocalTensorMode(4):
        grid = mesh()
        parts = [
            distribute_tensor(tensor, grid, each, src_data_rank=None).requires_grad_()
            for tensor, each in zip(tensors, placements, strict=True)
        ]
        found = list(map(gathered, derivatives(op, parts, order, lambda t: t.full_tensor())))
    torch.testing.assert_close(
        found, expected, rtol=1e-3, atol=1e-3, msg=lambda m: f"{placements}{m}"
    )


@pytest.mark.parametrize("op", OPERATORS)
@pytest.mark.parametrize(
    ("shape", "placements", "order"),
    [
        ((2, 4, 8), [[S(1), S(1)], [S(1), S(1)], [R, R]], 2),
        ((2, 4, 8), [[S(1), S(1)], [R, S(0)], [S(0), S(0)]], 1),
        ((2, 4, 8), [[S(1), S(0)], [S(0), S(1)], [R, R]], 1),
        ((2, 4, 8), [[R, S(2)], [S(1), S(2)], [S(0), R]], 1),
        ((8, 2, 4), [[S(2), S(2)], [S(0), S(2)], [R, R]], 1),
        ((5, 8), [[S(0), S(0)], [S(1), R], [R, S(0)]], 1),
        ((4, 8), [[S(0), S(1)], [S(0), S(1)], [R, S(0)]], 2),
        ((5, 8), [[S(1), S(1)], [R, R], [S(0), S(0)]], 1),
    ],
    ids=str,
)
def test_results_statistics_and_gradients(mesh, op, shape, placements, order):
    if len(shape) == 3 and torch.__version__ < "2.11":
        pytest.skip("This PyTorch flattens no axis but the first")
    check(mesh, OPERATORS[op], shape, placements, order)


@pytest.mark.parametrize("op", OPERATORS)
def test_the_order_of_shards_is_kept(mesh, op):
    """The second axis of the mesh cuts first, as it does when FSDP shards a parallel layer."""
    x, weight = torch.randn(8, 8), torch.randn(8)
    with LocalTensorMode(4):
        grid = mesh()
        placements = [_StridedShard(0, split_factor=2), S(0)]
        part = distribute_tensor(x, grid, placements, src_data_rank=None)
        results = OPERATORS[op](part, part, distribute_tensor(weight, grid, [R, R]))
        assert results[0]._spec == part._spec
        found = list(map(gathered, results))
    torch.testing.assert_close(found, list(OPERATORS[op](x, x, weight)))
