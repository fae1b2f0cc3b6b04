"""The operators that add a residual or quantise, through PyTorch. The C++ tests cover kernels."""

from functools import partial

import pytest
import torch
from torch.testing import assert_close

import fusedops
from bench import formulas
from examples import w8a8_ffn

ops = torch.ops.fusedops
FP8 = torch.float8_e4m3fn
assert_equal = partial(assert_close, rtol=0, atol=0)
CALLS = {
    "add": lambda x, other, row: fusedops.add_rms_norm(x, other, row, 0.1, weight_offset=1.0),
    "gate": lambda x, other, row: fusedops.silu_mul_quant(x, other, smooth=row),
    "norm": lambda x, other, row: fusedops.rms_norm_quant(x, row, residual=other, smooth=row),
    "norm alone": lambda x, _, row: fusedops.rms_norm_quant(x, row, dtype=FP8),
}
every_call = pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)


def draw(dtype=torch.float32, rows=(3, 5)):
    return *torch.randn(2, *rows, 24).to(dtype), torch.randn(24).to(dtype)


def as_floats(results):
    return [result.float() for result in results]


@pytest.mark.parametrize(
    "places",
    [{}, {"out": 0, "sum_out": 1}, {"out": 1, "sum_out": 0}, {"out": 0}, {"sum_out": 1}],
    ids=str,
)
def test_the_norm_is_that_of_the_sum(places, dtype):
    tensors = x, residual, weight = draw(dtype)
    total = x + residual
    y, _, _ = fusedops.layer_norm_fwd(total, weight, eps=0.1, is_rms_norm=True, weight_offset=1.0)
    outs = {name: tensors[index] for name, index in places.items()}
    results = fusedops.add_rms_norm(*tensors, 0.1, weight_offset=1.0, **outs)
    assert_equal(results, (y, total))
    for name, out in outs.items():
        assert results[name == "sum_out"] is out
        assert out._version > 0


@pytest.mark.parametrize(("kind", "top"), [(torch.int8, 127), (FP8, 448)])
def test_quantised_rows_match_the_formula(kind, top, dtype):
    x, other, weight = draw(dtype)
    smooth = torch.rand(24)
    *of_norm, total = fusedops.rms_norm_quant(
        x, weight, 0.1, residual=other, weight_offset=1.0, smooth=smooth, dtype=kind
    )
    assert_equal(total, x + other)
    norm = formulas.layer_norm_fwd(total.double(), weight.double() + 1, eps=0.1, is_rms_norm=True)
    of_gate = fusedops.silu_mul_quant(x, other[0], smooth=smooth, dtype=kind)
    gate = formulas.silu_mul(x.double(), other[0].double())
    for (q, scale), y in [(of_norm, norm * smooth), (of_gate, gate * smooth)]:
        exact = y.abs().amax(-1, keepdim=True) / top
        assert_close(scale, exact.float(), rtol=2**-17, atol=0)
        assert_equal(q, (y / exact).to(FP8) if kind is FP8 else (y / exact).round().to(kind))


def test_without_a_residual_the_sum_is_empty():
    x, _, weight = draw(torch.bfloat16)
    total = fusedops.rms_norm_quant(x, weight)[2]
    assert (total.shape, total.dtype) == ((0,), torch.bfloat16)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_refusals_name_their_cause(device):
    x, other, weight = (tensor.to(device) for tensor in draw())
    tracked = x.clone().requires_grad_()
    for call, words in [
        (lambda: fusedops.add_rms_norm(x, other[0], weight), "residual has shape"),
        (lambda: fusedops.add_rms_norm(tracked, other[0], weight), "residual has shape"),
        (lambda: fusedops.add_rms_norm(tracked, other.half(), weight), "residual has type"),
        (lambda: fusedops.add_rms_norm(x, other, weight, out=x, sum_out=x), "separate memory"),
        (lambda: fusedops.add_rms_norm(tracked, other, weight, sum_out=other), "requires grad"),
        (lambda: fusedops.silu_mul_quant(x, other, smooth=weight[1:]), "smooth has shape"),
        (lambda: fusedops.silu_mul_quant(x, other, dtype=torch.uint8), "dtype is torch.uint8"),
        (lambda: fusedops.silu_mul_quant(x.sum(), x.sum()), "have rank 0"),
        (lambda: fusedops.silu_mul_quant(tracked, other), "needs a gradient"),
        (lambda: fusedops.rms_norm_quant(tracked, weight), "needs a gradient"),
        (lambda: fusedops.rms_norm_quant(x, weight, -1.0), "eps is -1"),
    ]:
        with pytest.raises(RuntimeError, match=words):
            call()


def test_only_the_950_has_float8():
    x, other, _ = draw()
    with fusedops.simulate("950"):
        simulated = fusedops.silu_mul_quant(x, other, dtype=FP8)
    assert_close(as_floats(simulated), as_floats(fusedops.silu_mul_quant(x, other, dtype=FP8)))
    with fusedops.simulate("910b"), pytest.raises(RuntimeError, match="the 910B and A3 lack"):
        fusedops.silu_mul_quant(x, other, dtype=FP8)


def test_derivatives_of_the_sum_and_its_norm():
    def exact(x, residual, weight):
        total = x + residual
        return total * (total.square().mean(-1, keepdim=True) + 0.1).rsqrt() * (weight + 1), total

    def derivatives(function, tensors):
        def loss(*inputs):
            return sum(result.sin().sum() for result in function(*inputs))

        leaves = [tensor.clone().requires_grad_() for tensor in tensors]
        first = torch.autograd.grad(loss(*leaves), leaves)
        return *first, *torch.func.jvp(torch.func.grad(loss, (0, 1, 2)), tensors, tensors)[1]

    tensors = draw()
    truth = derivatives(exact, tuple(tensor.double() for tensor in tensors))
    assert_close(derivatives(CALLS["add"], tensors), as_floats(truth), rtol=1e-4, atol=1e-4)


def test_recording_changes_no_bit(dtype):
    x, residual, weight = draw(dtype)
    expected = CALLS["add"](x, residual, weight)
    assert_equal(CALLS["add"](x, residual, weight.requires_grad_()), expected)


@every_call
@pytest.mark.parametrize("axes", [(0, 0, None), (1, None, None), (0, 0, 0)], ids=str)
def test_vmap(call, axes):
    tensors = draw(rows=(4, 4))
    if axes[2] == 0:
        tensors = *tensors[:2], torch.randn(4, 24)
    if axes[1] is None:
        tensors = tensors[0], tensors[1][0], tensors[2]
    pairs = list(zip(tensors, axes, strict=True))
    each = [call(*(t if a is None else t.select(a, i) for t, a in pairs)) for i in range(4)]
    expected = map(torch.stack, zip(*each, strict=True))
    assert_equal(as_floats(torch.vmap(call, axes)(*tensors)), as_floats(expected))


@every_call
def test_autocast_widens_a_mix(call):
    x, other, row = draw()
    with torch.autocast("cpu"):
        results = call(x.bfloat16().float(), other.bfloat16(), row.half())
    expected = call(x.bfloat16().float(), other.bfloat16().float(), row.half().float())
    assert_equal(as_floats(results), as_floats(expected))


def test_opcheck():
    x, other, row = draw(torch.bfloat16)
    tracked = tuple(tensor.clone().requires_grad_() for tensor in (x, other, row))
    torch.library.opcheck(ops.add_rms_norm.default, tracked)
    outs = {"out": x.clone(), "sum_out": x.clone()}
    torch.library.opcheck(ops.add_rms_norm.out, (x, other, row), outs)
    torch.library.opcheck(ops.silu_mul_quant.default, (x, other[0], row))
    torch.library.opcheck(ops.rms_norm_quant.default, (x, row, other))


@torch.inference_mode()
def test_one_compiled_graph_serves_all_of_them_in_place():
    def layer(x, residual, weight):
        fusedops.add_rms_norm(x, residual, weight, out=x, sum_out=residual)
        return [as_floats(call(x, residual, weight)) for call in CALLS.values()]

    compiled = torch.compile(layer, fullgraph=True, dynamic=True)
    for rows in (2, 70):
        tensors = [tensor.clone() for tensor in draw(rows=(rows,))]
        copies = [tensor.clone() for tensor in tensors]
        assert_equal((compiled(*tensors), tensors), (layer(*copies), copies))


def test_the_w8a8_example_is_near_the_float_one():
    distances = w8a8_ffn.distances(tokens=32, hidden=128, inner=256)
    assert distances["bfloat16"] < distances["W8A8"] < 0.04
