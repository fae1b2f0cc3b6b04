"""The gradients, against autograd of the float64 formulas."""

import itertools
import math

import pytest
import torch
import torch.nn.functional as F

import fusedops
from bench import formulas


def check_gradients(ours, formula, tensors, order=1):
    """Both return a tuple. Each output gets a random gradient that its own type can hold."""
    sides = [[t.clone().requires_grad_() for t in tensors]]
    sides.append([t.double().requires_grad_() for t in tensors])
    results = [ours(*sides[0]), formula(*sides[1])]
    for _ in range(order):
        seeds = [torch.randn_like(output) for output in results[0]]
        losses = [sum((y * s).sum() for y, s in zip(r, seeds, strict=True)) for r in results]
        results = [
            torch.autograd.grad(loss, inputs, create_graph=True, materialize_grads=True)
            for loss, inputs in zip(losses, sides, strict=True)
        ]
    for tensor, gradient, exact in zip(tensors, *results, strict=True):
        assert gradient.dtype == tensor.dtype
        rtol = max(torch.finfo(tensor.dtype).eps, 1e-5)
        torch.testing.assert_close(gradient.double(), exact, rtol=rtol, atol=2e-5 * order**3)


@pytest.mark.parametrize("op", ["silu_mul", "mul_no_nan"])
@pytest.mark.parametrize(
    "shapes",
    [((), ()), ((0, 3), (3,)), ((5, 1, 7), (4, 1)), ((), (900, 4)), ((300, 7), (7,)), ((6,), (6,))],
)
def test_elementwise(op, shapes, dtype):
    a, b = (torch.randn(shape).to(dtype) for shape in shapes)
    ours, formula = (lambda *t, m=m: (getattr(m, op)(*t),) for m in (fusedops, formulas))
    for order in (1, 2) if dtype == torch.float32 else (1,):
        check_gradients(ours, formula, [3 * a, b * (b > -0.5)], order)


def test_what_is_masked_has_no_gradient_even_if_it_is_not_finite():
    x1 = torch.tensor([math.inf, math.nan, 2, 2], requires_grad=True)
    x2 = torch.tensor([0, 0, 0, 3.0], requires_grad=True)
    fusedops.mul_no_nan(x1, x2).backward(torch.tensor([1, 1, math.inf, 1]))
    assert (x1.grad.tolist(), x2.grad.tolist()) == ([0, 0, 0, 3], [0, 0, 0, 2])


def test_silu_far_from_zero():
    x = torch.tensor([-1e30, -200, -20, 20, 200, 1e30])
    ours, formula = (lambda *t, m=m: (m.silu_mul(*t),) for m in (fusedops, formulas))
    check_gradients(ours, formula, [x, torch.ones(6)])


def norm_with_statistics(x, weight, bias, z, **options):
    g = 1 if z is None else F.silu(z) if options["gate"] == "silu" else z.sigmoid()
    u = x if options["norm_before_gate"] else x * g
    groups = u.reshape(-1, x.shape[-1] // options["group_size"], options["group_size"])
    groups = groups.transpose(0, 1).flatten(0, 1)
    mean = groups.mean(-1)
    spread = groups.square().mean(-1) if options["is_rms_norm"] else groups.var(-1, correction=0)
    y = formulas.layer_norm_fwd(x, weight, bias, z, **options)
    return y, mean[:0] if options["is_rms_norm"] else mean, (spread + options["eps"]).rsqrt()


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


@pytest.mark.filterwarnings("ignore")
def test_function_transforms_are_right_or_refused():
    x = torch.randn(2, 3, requires_grad=True)
    (gradient,) = torch.autograd.grad(torch.vmap(fusedops.silu_mul)(x, x).sum(), x)
    torch.testing.assert_close(gradient, torch.autograd.grad(formulas.silu_mul(x, x).sum(), x)[0])
    with pytest.raises(NotImplementedError, match="forward-mode"):
        torch.func.jvp(fusedops.silu_mul, (x, x), (x, x))
