"""Forward mode, torch.func and their nestings, for every kind of caller; and the rules of out."""

import itertools
from functools import partial

import pytest
import torch
from exact import FINITE, norm_with_statistics
from torch.autograd import forward_ad
from torch.func import functionalize, grad, jacfwd, jacrev, jvp, linearize, vmap
from torch.testing import assert_close
from torch.utils._pytree import tree_map

import fusedops

ops = torch.ops.fusedops
GATE_FIRST = {"norm_before_gate": False, "gate": "sigmoid", "is_rms_norm": True, "eps": 0.1}
FORMULAS = FINITE | {"layer_norm_fwd": norm_with_statistics}
# Each takes an operator, and an x of shape [2, 4] on which all of its inputs depend.
USES = {
    "silu_mul": ("silu_mul", lambda op, x: op(x, x[0].cos())),
    "sigmoid_mul": ("sigmoid_mul", lambda op, x: op(x[0], x.cos())),
    "gelu_mul": ("gelu_mul", lambda op, x: op(x, x[0].cos(), "tanh")),
    "clipped": ("clipped_silu_mul", lambda op, x: op(x, x.flip(1), 0.9, 1.7, 1.0)),
    "mul_no_nan": ("mul_no_nan", lambda op, x: op(x.sin(), x[0] - 0.5)),
    "norm": ("layer_norm_fwd", lambda op, x: op(x, x[0], x[1], x.cos(), eps=0.1, group_size=2)),
    "gate_first": ("layer_norm_fwd", lambda op, x: op(x, x[0], z=x.cos(), **GATE_FIRST)),
    "only_x": ("layer_norm_fwd", lambda op, x: op(x, torch.arange(4, dtype=x.dtype))),
    "only_weight": ("layer_norm_fwd", lambda op, x: op(torch.eye(4, dtype=x.dtype), x[0])),
}
X = torch.tensor([[0.5, -1, 2, 0.25], [1, 0, -0.75, 1.5]])


def function_of(use, operators):
    name, call = USES[use]
    op = operators[name] if isinstance(operators, dict) else getattr(operators, name)

    def function(x):
        results = call(op, x)
        parts = results if isinstance(results, tuple) else [results]
        return torch.cat([part.flatten() for part in parts]).sin()

    return function


def forward(f):
    return lambda x: jvp(f, (x,), (x.cos(),))[1]


def reverse(f):
    return grad(lambda x: f(x).sin().sum())


def batched(f):
    return lambda x: vmap(f, in_dims=1)(torch.stack([x, x.sin(), -x], 1))


def dual(f):
    def run(x):
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(f(forward_ad.make_dual(x, x.cos()))).tangent

    return run


def backward(f, create_graph=True):
    def run(x):
        x = x if x.requires_grad else x.clone().requires_grad_()
        return torch.autograd.grad(f(x).sin().sum(), x, create_graph=create_graph)[0]

    return run


def check(use, transform, operators=fusedops, wrap=lambda f: f):
    result = wrap(transform(function_of(use, operators)))(X)
    expected = transform(function_of(use, FORMULAS))(X.double())
    assert expected.abs().max() > 0.01
    assert_close(result.double(), expected, rtol=1e-4, atol=1e-4 * expected.abs().max().item())


def nested(transforms):
    def apply(f):
        for transform in transforms:
            f = transform(f)
        return f

    return apply


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("operators", [fusedops, ops], ids=["function", "direct"])
def test_transforms_nest(use, operators):
    for depth in (1, 2, 3):
        for transforms in itertools.product([forward, reverse, batched], repeat=depth):
            check(use, nested(transforms), operators)


@pytest.mark.parametrize("use", USES)
def test_they_mix_with_plain_autograd(use):
    vectorised = partial(torch.autograd.functional.jacobian, vectorize=True)
    for transforms in [
        [dual],
        [dual, backward],
        [backward, dual],
        [partial(backward, create_graph=False), dual],
        [forward, backward],
        [batched, backward],
        [jacrev, jacfwd],
        [functionalize, reverse],
        [torch.no_grad(), forward],
        [lambda f: partial(vectorised, f)],
        [lambda f: partial(vectorised, f, strategy="forward-mode")],
        [lambda f: lambda x: linearize(f, x)[1](x.cos())],
    ]:
        check(use, nested(transforms))


@pytest.mark.parametrize("use", ["silu_mul", "norm"])
@pytest.mark.parametrize("backend", ["eager", "aot_eager"])
@pytest.mark.parametrize("transforms", [[forward], [dual], [reverse, batched], [reverse, forward]])
def test_they_compile(use, backend, transforms):
    torch.compiler.reset()
    check(use, nested(transforms), wrap=partial(torch.compile, backend=backend, fullgraph=True))


@pytest.mark.parametrize("use", ["mul_no_nan", "gate_first"])
def test_an_exported_program_has_them(use):
    module = torch.nn.Module()
    module.forward = function_of(use, fusedops)
    program = torch.export.export(module, (X,)).module()
    for transform in (forward, reverse, dual):
        check(use, transform, wrap=lambda _, transform=transform: transform(program))


@pytest.mark.parametrize("use", ["mul_no_nan", "norm"])
def test_compiled_autograd(use):
    with torch._dynamo.compiled_autograd._enable(torch.compile(backend="aot_eager")):
        result = backward(function_of(use, fusedops), create_graph=False)(X)
    assert_close(result, backward(function_of(use, FORMULAS))(X), rtol=1e-4, atol=1e-4)


def test_a_tangent_has_the_results_type(dtype):
    x = X.to(dtype)
    for use in USES:
        name, call = USES[use]
        results, tangents = jvp(partial(call, getattr(fusedops, name)), (x,), (x,))
        assert_close(*(tree_map(torch.zeros_like, each) for each in (results, tangents)))


@pytest.mark.parametrize("shape", [(0, 4), (2, 0, 4), (3, 4), (2,) + (1,) * 7 + (4,)])
def test_vmap_over_odd_shapes(shape):
    x, weight = torch.randn(shape), torch.randn(4)
    assert_close(vmap(fusedops.silu_mul, (0, None))(x, weight), FINITE["silu_mul"](x, weight))
    results = vmap(lambda z: fusedops.layer_norm_fwd(z.new_ones(z.shape), weight, weight, z))(x)
    assert_close(results[0], weight * torch.nn.functional.silu(x))
    assert results[2].shape == (shape[0], torch.Size(shape[1:-1]).numel())


def direct(x, other, out):
    ops.silu_mul.out(x, other, out=out)


def by_function(x, other, out):
    fusedops.silu_mul(x, other, out=out)


def by_norm(x, other, out):
    ops.layer_norm_fwd.out(x, other, out=out)


WRITERS = [direct, by_function, by_norm, torch.compile(by_function, backend="aot_eager")]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("mode", [torch.enable_grad, torch.no_grad, torch.inference_mode])
def test_backward_notices_that_out_has_changed(write, mode):
    saved = torch.ones(3)
    loss = (saved * torch.ones(3, requires_grad=True)).sum()
    with mode():
        write(saved, torch.ones(3), saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@pytest.mark.parametrize("write", WRITERS[:3])
@pytest.mark.parametrize("position", range(3))
def test_out_is_refused_where_pytorchs_own_is(write, position):
    def attempt(tensor):
        tensors = [tensor if i == position else torch.ones(3) for i in range(3)]
        write(*tensors)
        return tensors[2]

    for call, message in [
        (lambda: attempt(torch.ones(3, requires_grad=True)), "requires grad"),
        (lambda: reverse(attempt)(X[0, :3]), "requires grad"),
        (lambda: dual(attempt)(torch.ones(3)), "forward-mode"),
        (lambda: forward(attempt)(torch.ones(3)), "forward-mode"),
        (lambda: vmap(attempt)(torch.ones(2, 3)), "out"),
    ]:
        with pytest.raises(RuntimeError, match=f"(?s)fusedops.*{message}"):
            call()
    with torch.no_grad():
        attempt(torch.ones(3, requires_grad=True))


@pytest.mark.parametrize("write", WRITERS[:3])
def test_an_inference_tensor_is_written_only_in_inference_mode(write):
    with torch.inference_mode():
        a = torch.ones(3)
    with pytest.raises(RuntimeError, match="out is an inference tensor"):
        write(a, a, a)
    assert a.eq(1).all()


def test_out_can_be_functionalised():
    def run(x):
        x = x.clone()
        fusedops.silu_mul(x[0], x[1], out=x[0])
        return x

    assert torch.equal(functionalize(run)(X), run(X))
    with pytest.raises(RuntimeError, match="fusedops::silu_mul"):
        functionalize(lambda x: direct(x, x, x))(X.clone())
