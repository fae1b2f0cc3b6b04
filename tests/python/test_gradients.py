"""The gradients, against autograd of the float64 formulas."""

import itertools
import math
from unittest import mock

import pytest
import torch
from exact import FINITE, function, norm_with_statistics
from torch._decomp import decomposition_table

import fusedops
from bench import formulas
from bench.cases import model_cases
from bench.training import contestants, peak_bytes
from fusedops._dispatch.library import bind
from fusedops._ops.norm_derivatives import Norm

ROUNDINGS = {"silu_mul": 2, "sigmoid_mul": 3, "gelu_mul": 2, "clipped_silu_mul": 1, "mul_no_nan": 1}


def check_gradients(ours, formula, tensors, order=1, atol=2e-5, roundings=2):
    """Both return a tuple. Each output gets a random gradient that its own type can hold."""
    sides = [[t.clone().requires_grad_() for t in tensors]]
    sides.append([t.double().requires_grad_() for t in tensors])
    results = [ours(*sides[0]), formula(*sides[1])]
    for remaining in reversed(range(order)):
        seeds = [torch.randn_like(output) for output in results[0]]
        losses = [sum((y * s).sum() for y, s in zip(r, seeds, strict=True)) for r in results]
        results = [
            torch.autograd.grad(loss, inputs, create_graph=remaining > 0, materialize_grads=True)
            for loss, inputs in zip(losses, sides, strict=True)
        ]
    for tensor, gradient, exact in zip(tensors, *results, strict=True):
        assert gradient.dtype == tensor.dtype
        rtol = max(roundings * torch.finfo(tensor.dtype).eps / 2, 1e-5)
        torch.testing.assert_close(gradient.double(), exact, rtol=rtol, atol=atol * order**3)


@pytest.mark.parametrize("op", FINITE)
@pytest.mark.parametrize(
    "shapes",
    [((), ()), ((0, 3), (3,)), ((5, 1, 7), (4, 1)), ((), (900, 4)), ((300, 7), (7,)), ((6,), (6,))],
)
def test_elementwise(op, shapes, dtype):
    a, b = (torch.randn(shape).to(dtype) for shape in shapes)
    ours, formula = (lambda *t, f=f: (f(*t),) for f in (function(op), FINITE[op]))
    for order in (1, 2) if dtype == torch.float32 else (1,):
        check_gradients(ours, formula, [3 * a, b * (b > -0.5)], order, roundings=ROUNDINGS[op])


@pytest.mark.parametrize("create_graph", [False, True])
def test_only_a_masked_infinity_or_nan_has_no_gradient(create_graph):
    x1 = torch.tensor([math.inf, math.nan, math.inf, 5, 2, 2, math.inf], requires_grad=True)
    x2 = torch.tensor([0, 0, 0, 0, 0, 3, 3.0], requires_grad=True)
    dy = torch.tensor([1, 1, math.inf, 2, math.inf, 1, 1])
    y = fusedops.mul_no_nan(x1, x2)
    gradients = torch.autograd.grad(y, (x1, x2), dy, create_graph=create_graph)
    assert [gradient.tolist() for gradient in gradients] == [
        [0, 0, 0, 0, 0, 3, 3],
        [0, 0, 0, 10, math.inf, 2, math.inf],
    ]


def test_a_float16_gradient_does_not_overflow_on_the_way():
    x, large = torch.tensor(-8.0).half().requires_grad_(), torch.tensor(300.0).half()
    assert torch.autograd.grad(fusedops.silu_mul(x, large), x, large)[0] == -211.25


def test_a_gate_that_starts_at_zero_learns():
    gate = torch.zeros((), requires_grad=True)
    fusedops.mul_no_nan(torch.tensor([1, 2, math.nan]), gate).sum().backward()
    assert gate.grad == 3


def test_silu_far_from_zero():
    x = torch.tensor([-1e30, -200, -20, 20, 200, 1e30])
    ours, formula = (lambda *t, m=m: (m.silu_mul(*t),) for m in (fusedops, formulas))
    check_gradients(ours, formula, [x, torch.ones(6)])


@pytest.mark.parametrize("outputs", [slice(1), slice(1, 3), slice(3)], ids=["y", "stats", "all"])
def test_norm(outputs, dtype):
    names = ["is_rms_norm", "norm_before_gate", "gate", "group_size"]
    for *values, plain in itertools.product(
        [False, True], [False, True], ["silu", "sigmoid"], [8, 24], [False, True]
    ):
        options = dict(zip(names, values, strict=True)) | {"eps": 0.01, "weight_offset": 0.5}
        x, z = torch.randn(2, 3, 5, 24).to(dtype)
        weight, bias = torch.randn(2, 24).to(torch.float32 if plain else dtype)
        ours, formula = (
            lambda x, w, b=None, z=None, f=f, o=options: f(x, w, b, z, **o)[outputs]
            for f in (fusedops.layer_norm_fwd, norm_with_statistics)
        )
        for order in (1, 2) if dtype == torch.float32 else (1,):
            check_gradients(ours, formula, [x, weight] if plain else [x, weight, bias, z], order)


@pytest.mark.parametrize("shape", [(7,), (0, 7), (3, 0)])
def test_norm_with_default_options_and_odd_shapes(shape):
    check_gradients(
        lambda *tensors: fusedops.layer_norm_fwd(*tensors)[:1],
        lambda *tensors: (formulas.layer_norm_fwd(*tensors),),
        [torch.randn(shape), torch.randn(shape[-1])],
    )


@pytest.mark.parametrize("op", FINITE)
@pytest.mark.parametrize("shape", [(700,), (401, 1), ()])
def test_a_large_broadcast_is_summed_in_slices(op, shape):
    tensors = [torch.randn(401, 700).bfloat16(), torch.randn(shape).bfloat16()]
    ours, formula = (lambda *t, f=f: (f(*t),) for f in (function(op), FINITE[op]))
    for order in (tensors, tensors[::-1]):
        check_gradients(ours, formula, order, atol=2e-4, roundings=ROUNDINGS[op])


@pytest.mark.parametrize("outputs", [slice(1), slice(3)], ids=["kernel", "slices"])
def test_a_large_norm_with_strides(outputs, dtype):
    x, z = torch.randn(3, 150, 2, 330).to(dtype).unbind(2)
    options = {"group_size": 110, "gate": "silu", "norm_before_gate": True, "is_rms_norm": False}
    ours, formula = (
        lambda x, w, b, z, f=f: f(x, w[::2], b, z.mT.contiguous().mT, eps=1, **options)[outputs]
        for f in (fusedops.layer_norm_fwd, norm_with_statistics)
    )
    check_gradients(ours, formula, [x, torch.randn(660), torch.randn(330), z], atol=1e-4)


@pytest.mark.parametrize("tracked", range(4))
@pytest.mark.parametrize("norm_before_gate", [False, True])
@pytest.mark.parametrize("order", [1, 2])
def test_a_norm_of_which_one_input_is_tracked(tracked, norm_before_gate, order):
    tensors = [torch.randn(shape) for shape in [(3, 9), 9, 9, (3, 9)]]

    def function(f):
        def run(tensor):
            inputs = [tensor if i == tracked else t.to(tensor.dtype) for i, t in enumerate(tensors)]
            y = f(*inputs, norm_before_gate=norm_before_gate)
            return ((y[0] if isinstance(y, tuple) else y).sin(),)

        return run

    functions = map(function, (fusedops.layer_norm_fwd, formulas.layer_norm_fwd))
    check_gradients(*functions, [tensors[tracked]], order)


@pytest.mark.parametrize("is_rms_norm", [False, True])
def test_what_a_gpu_leaves_to_pytorchs_own_backward_kernels(is_rms_norm):
    x, dy = torch.randn(2, 3, 4, 9)
    inputs = x, torch.randn(9), None if is_rms_norm else torch.randn(9), None
    _, *statistics = fusedops.layer_norm_fwd(*inputs, is_rms_norm=is_rms_norm)
    _, options = bind(torch.ops.fusedops.layer_norm_fwd.default, (), {"is_rms_norm": is_rms_norm})
    norm = Norm(*inputs, *statistics, **options)
    needed = [tensor is not None for tensor in inputs]
    assert norm._is_pytorchs_own()
    rms = torch.ops.aten._fused_rms_norm_backward
    with mock.patch.object(rms, "_op", decomposition_table[rms.default]):  # The CPU has no kernel.
        theirs = norm._by_pytorchs_kernel(needed, dy)
    torch.testing.assert_close(theirs, norm.gradients(needed, dy, None, None))


@pytest.mark.parametrize(
    "case", [c for c in model_cases(128) if not c.quantises], ids=lambda case: case.name
)
def test_training_takes_no_more_memory_than_pytorchs_formula(case):
    with mock.patch.object(torch, "get_num_threads", return_value=2):  # Slices grow with that.
        ours, eager = map(peak_bytes, contestants(case, torch.bfloat16).values())
    assert 0 < ours <= eager


@pytest.mark.parametrize("op", ["silu_mul", "layer_norm_fwd"])
def test_a_recorded_backward_pass_is_as_lean(op):
    x, other = torch.randn(2, 256, 4096).bfloat16()

    def loss(x):
        result = getattr(fusedops, op)(x, other[0])
        return (result[0] if isinstance(result, tuple) else result).sum()

    assert 0 < peak_bytes(lambda: torch.func.grad(loss)(x)) < 4 * x.nbytes
