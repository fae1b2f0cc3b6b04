"""That the operators behave as PyTorch's own: opcheck, compile, export, meta and autocast."""

import random

import pytest
import torch
from test_ops import OPERATORS
from torch._dynamo.utils import counters

import fusedops

ops = torch.ops.fusedops


class Block(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = torch.nn.Linear(16, 32)
        self.norm = fusedops.nn.LayerNorm(16, 1e-3, group_size=8)

    def forward(self, x):
        gate, up = self.linear(x).chunk(2, dim=-1)
        y = fusedops.mul_no_nan(fusedops.silu_mul(gate, x), up[:, :1].relu())
        y, _, rstd = fusedops.layer_norm_fwd(y, self.norm.weight, z=up, is_rms_norm=True)
        return self.norm(y, gate), rstd


def calls(dtype):
    x, z = torch.randn(2, 3, 16, 5).to(dtype).mT
    weight, bias = torch.randn(2, 16)
    return [
        (ops.silu_mul, (x, z[0, :, :1]), {}),
        (ops.mul_no_nan, (x[0], z.relu()), {}),
        (ops.layer_norm_fwd, (x, weight), {}),
        (ops.layer_norm_fwd, (x, weight, bias, z, 0.1, 4, False, True), {"gate": "sigmoid"}),
    ]


@pytest.mark.parametrize(("op", "arguments", "options"), calls(torch.bfloat16))
def test_opcheck(op, arguments, options):
    out = torch.empty(3, 5, 16, dtype=torch.bfloat16)
    torch.library.opcheck(op.out, arguments, options | {"out": out})
    tracked = [a.detach().requires_grad_() if torch.is_tensor(a) else a for a in arguments]
    torch.library.opcheck(op.default, tuple(tracked), options)


def test_one_graph_serves_any_number_of_rows():
    block, graphs = Block(), counters["stats"]["unique_graphs"]
    compiled = torch.compile(block, fullgraph=True, dynamic=True)
    for rows in (2, 1024):
        x, results = torch.randn(rows, 16, requires_grad=True), []
        for module in (compiled, block):
            y, rstd = module(x)
            results.append((y, rstd, torch.autograd.grad(y.sum(), (x, block.norm.weight))))
        torch.testing.assert_close(*results, rtol=1e-3, atol=1e-3)
    assert counters["stats"]["unique_graphs"] == graphs + 1


def test_a_compiled_gradient_masks_what_is_not_finite():
    mask = torch.zeros(3, requires_grad=True)
    torch.compile(fusedops.mul_no_nan)(
        torch.tensor([1, torch.inf, torch.nan]), mask
    ).sum().backward()
    assert mask.grad.tolist() == [1, 0, 0]


@pytest.mark.skipif(torch.__version__ < "2.11", reason="its dynamo refuses an out with strides")
@torch.inference_mode()
def test_out_under_compile():
    def in_place(packed, weight):
        left, right = packed.chunk(2, dim=-1)
        fusedops.silu_mul(left, right, out=left)
        return fusedops.layer_norm_fwd(right, weight, z=left, out=right)

    packed, weight = torch.randn(4, 32), torch.randn(16)
    again = packed.clone()
    results = torch.compile(in_place, fullgraph=True, dynamic=True)(packed, weight)
    torch.testing.assert_close((packed, results), (again, in_place(again, weight)), rtol=0, atol=0)


@pytest.mark.parametrize("strict", [False, True])
def test_export(strict, tmp_path):
    block, rows = Block(), {0: torch.export.Dim("rows")}
    program = torch.export.export(
        block, (torch.randn(3, 16),), dynamic_shapes=[rows], strict=strict
    )
    torch.export.save(program, tmp_path / "block.pt2")
    program = torch.export.load(tmp_path / "block.pt2").run_decompositions()
    assert str(program.graph).count("torch.ops.fusedops.") == 4
    x = torch.randn(50, 16)
    torch.testing.assert_close(program.module()(x), block(x))


@pytest.mark.parametrize("name", OPERATORS)
def test_the_symbolic_rules_take_and_give_what_the_description_does(name):
    def outcome(op, tensors, device):
        try:
            results = op(*(torch.ones(shape, dtype=kind, device=device) for shape, kind in tensors))
        except RuntimeError:
            return None
        return [(t.shape, t.dtype) for t in torch.utils._pytree.tree_leaves(results)]

    op, draw, taken = getattr(ops, name).default, random.Random(0), 0
    count = sum("Tensor" in str(argument.type) for argument in op._schema.arguments)
    shapes = [(), (0,), (2, 1), (2, 3), (2, 3), *[(3,)] * 6]
    types = [torch.float16] * 9 + [torch.float32, torch.bfloat16, torch.int8]
    for _ in range(400):
        tensors = [(draw.choice(shapes), draw.choice(types)) for _ in range(draw.randint(2, count))]
        real = outcome(op, tensors, "cpu")
        assert outcome(op, tensors, "meta") == real, tensors
        taken += real is not None
    assert 20 < taken < 380


def test_meta_tensors_get_the_real_shapes(dtype):
    def describe(result):
        return [(t.shape, t.stride(), t.dtype) for t in torch.utils._pytree.tree_leaves(result)]

    empty = [(ops.layer_norm_fwd, (torch.ones(s), torch.ones(s[1])), {}) for s in [(0, 3), (3, 0)]]
    for op, arguments, options in calls(dtype) + empty:
        on_meta = [a.to("meta") if torch.is_tensor(a) else a for a in arguments]
        assert describe(op(*on_meta, **options)) == describe(op(*arguments, **options))


@pytest.mark.parametrize("device", ["cpu", "meta"])
@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: fusedops.silu_mul(x.double(), x.double()), "silu_mul: x has type"),
        (lambda x: fusedops.mul_no_nan(x, x.half()), "mul_no_nan: x2 has type"),
        (lambda x: fusedops.silu_mul(x, x.T), "broadcast"),
        (lambda x: fusedops.silu_mul(x, x, out=x[0]), "out has shape"),
        (lambda x: fusedops.silu_mul(x.to("meta"), torch.ones(4)), "other is on cpu"),
        (lambda x: fusedops.layer_norm_fwd(x[0, 0], x[0]), "x has rank 0"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0].half()), "weight has type"),
        (lambda x: fusedops.layer_norm_fwd(x, x[:, 0]), "weight has shape"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0], x), "bias has shape"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0], z=x[:1]), "z has shape"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0], eps=-1), "eps is -1"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0], group_size=3), "group_size is 3"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0], gate="gelu"), "gate is 'gelu'"),
        (lambda x: fusedops.layer_norm_fwd(x, x[0], weight_offset=torch.inf), "weight_offset is"),
    ],
)
def test_meta_tensors_are_refused_as_real_ones_are(call, message, device):
    with pytest.raises(RuntimeError, match=message):
        call(torch.ones(2, 4, device=device))


@pytest.mark.parametrize("compiled", [False, True])
def test_autocast_widens_a_mix_and_nothing_else(compiled):
    def run(x, narrow):
        with torch.autocast("cpu"):
            return [
                fusedops.silu_mul(narrow, narrow),
                fusedops.mul_no_nan(narrow, x),
                fusedops.layer_norm_fwd(narrow, x[0].half(), x[1])[0],
                fusedops.layer_norm_fwd(x, narrow[0], z=narrow, is_rms_norm=True)[0],
            ]

    x = torch.randn(4, 8, requires_grad=True)
    narrow = x.bfloat16()
    expected = [
        fusedops.silu_mul(narrow, narrow),
        fusedops.mul_no_nan(narrow.float(), x),
        fusedops.layer_norm_fwd(narrow, x[0].half().float(), x[1])[0],
        fusedops.layer_norm_fwd(x, narrow[0].float(), z=narrow.float(), is_rms_norm=True)[0],
    ]
    function = torch.compile(run, fullgraph=True, backend="aot_eager") if compiled else run
    results = function(x, narrow)
    torch.testing.assert_close(results, expected, rtol=0, atol=0)
    assert all(result.requires_grad for result in results)


def test_inference_mode():
    block, x = Block(), torch.randn(3, 16)
    with torch.inference_mode():
        y, _ = block(x)
    assert y.is_inference()
    assert torch.equal(y, block(x)[0])
