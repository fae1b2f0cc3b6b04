"""That arguments and results cross between PyTorch and the library. The C++ tests cover kernels."""

import inspect
import math

import numpy as np
import pytest
import torch
from exact import function
from torch.multiprocessing.reductions import StorageWeakRef

import fusedops
from bench import formulas

WITH_STATE = ["causal_conv1d", "gated_delta_rule"]  # test_sequences.py has those.
ALL = sorted(
    name.removeprefix("fusedops::").removesuffix(".out")
    for name in torch._C._dispatch_get_all_op_names()
    if name.startswith("fusedops::") and name.endswith(".out")
)
OPERATORS = [name for name in ALL if name not in WITH_STATE]
ROWS = ["add_rms_norm", "rms_norm_quant", "silu_mul_quant"]  # And test_rows.py these.
ELEMENTWISE = [name for name in OPERATORS if name not in ("layer_norm_fwd", *ROWS)]


def assert_exact_within_rounding(result, exact, dtype):
    assert result.dtype == dtype
    rtol = max(torch.finfo(dtype).eps, 2**-19)
    torch.testing.assert_close(result.double(), exact, rtol=rtol, atol=1e-5)


def doubled(arguments):
    return {k: v.double() if isinstance(v, torch.Tensor) else v for k, v in arguments.items()}


@pytest.mark.parametrize("op", ELEMENTWISE)
@pytest.mark.parametrize(
    "shapes", [((), ()), ((0, 3), (3,)), ((5, 1, 7), (4, 1)), ((300, 257), (300, 257))]
)
def test_elementwise_matches_the_formula(op, shapes, dtype):
    a, b = (torch.randn(shape).to(dtype) for shape in shapes)
    result = function(op)(a, b)
    assert result.is_contiguous()
    assert_exact_within_rounding(result, getattr(formulas, op)(a.double(), b.double()), dtype)


@pytest.mark.parametrize(
    ("op", "options"), [("gelu_mul", ["tanh"]), ("clipped_silu_mul", [1.5, 1.702, 1.0])]
)
def test_a_gates_options_reach_it_on_interleaved_halves(op, options, dtype):
    both = torch.randn(7, 200).to(dtype)
    a, b, ours = both[:, ::2], both[:, 1::2], getattr(fusedops, op)
    exact = getattr(formulas, op)(a.double(), b.double(), *options)
    assert_exact_within_rounding(ours(a, b, *options), exact, dtype)
    assert_exact_within_rounding(torch.vmap(lambda a, b: ours(a, b, *options))(a, b), exact, dtype)
    assert_exact_within_rounding(ours(a, b, *options, out=a), exact, dtype)


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_a_gates_bad_option_is_refused(device):
    x = torch.ones(3, device=device)
    for call, message in [
        (
            lambda: fusedops.gelu_mul(x, x, "fast"),
            "approximate is 'fast'; expected 'none' or 'tanh'",
        ),
        (lambda: fusedops.clipped_silu_mul(x, x, -1), "limit is -1.*; expected 0 or more"),
        (lambda: fusedops.clipped_silu_mul(x, x, math.nan), "limit is nan"),
        (lambda: fusedops.clipped_silu_mul(x, x, 7, math.inf), "alpha is inf; expected a finite"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()


def test_mul_no_nan_masks_what_is_not_finite():
    x1 = torch.tensor([math.inf, math.nan, 2.0])
    assert fusedops.mul_no_nan(x1, torch.tensor([0.0, -0.0, 3.0])).tolist() == [0, 0, 6]


@pytest.mark.parametrize("op", ELEMENTWISE)
def test_out_may_be_one_half_of_a_packed_tensor(op, dtype):
    packed = torch.randn(9, 200).to(dtype)
    left, right = packed.chunk(2, dim=-1)
    expected = torch.cat([function(op)(left, right), right], dim=-1)
    assert function(op)(left, right, out=left) is left
    assert torch.equal(packed, expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"eps": 0.5},
        {"group_size": 12},
        {"norm_before_gate": False},
        {"is_rms_norm": True},
        {"gate": "sigmoid"},
        {"weight_offset": 1.0},
    ],
    ids=str,
)
def test_norm_matches_the_formula(options, dtype):
    x, z = torch.randn(2, 3, 5, 48).to(dtype)
    weight, bias = torch.randn(2, 48).to(dtype)
    arguments = {"x": x, "weight": weight, "bias": bias, "z": z} | options
    y, mean, rstd = fusedops.layer_norm_fwd(**arguments)
    assert_exact_within_rounding(y, formulas.layer_norm_fwd(**doubled(arguments)), dtype)

    out = torch.empty(48, 5, 3, dtype=dtype).permute(2, 1, 0)
    again = fusedops.layer_norm_fwd(**arguments, out=out)
    assert again[0] is out
    assert all(map(torch.equal, again, (y, mean, rstd)))


def test_norm_statistics(dtype):
    x = torch.randn(5, 48).to(dtype)
    groups = x.float().view(5, 4, 12).transpose(0, 1).flatten(0, 1)
    _, mean, rstd = fusedops.layer_norm_fwd(x, torch.ones(48), group_size=12)
    torch.testing.assert_close(mean, groups.mean(-1))
    torch.testing.assert_close(rstd, (groups.var(-1, correction=0) + 1e-6).rsqrt())
    _, mean, rstd = fusedops.layer_norm_fwd(x, torch.ones(48), is_rms_norm=True)
    assert (mean.shape, mean.dtype, rstd.shape) == ((0,), torch.float32, (5,))


@pytest.mark.parametrize("op", [*ELEMENTWISE, "layer_norm_fwd"])
def test_operators_have_the_functions_arguments_and_defaults(op):
    parameters = inspect.signature(getattr(fusedops, op)).parameters.values()
    expected = [(p.name, None if p.default is p.empty else p.default) for p in parameters]
    if op == "clipped_silu_mul":  # Only the function requires it.
        expected[2] = "limit", 7.0
    packet = getattr(torch.ops.fusedops, op)
    for overload, wanted in [(packet.default, expected[:-1]), (packet.out, expected)]:
        assert [(a.name, a.default_value) for a in overload._schema.arguments] == wanted


def test_the_schemas_that_exported_programs_store_stay():
    options = (
        "Tensor x, Tensor weight, Tensor? bias=None, Tensor? z=None, float eps=1e-06, "
        "int group_size=-1, bool norm_before_gate=True, bool is_rms_norm=False, *, "
        "str gate='silu', float weight_offset=0.0"
    )
    sequences = (
        "Tensor(a!)? state=None, Tensor? offsets=None, Tensor? slots=None, Tensor? has_state=None"
    )
    clipped = "Tensor x, Tensor other, float limit=7.0, float alpha=1.0, float bias=0.0"
    conv = f"Tensor x, Tensor weight, Tensor? bias=None, {sequences}, *, str activation='silu'"
    rule = (
        "Tensor q, Tensor k, Tensor v, Tensor g, Tensor beta, Tensor? A_log=None, "
        f"Tensor? dt_bias=None, {sequences}, *, float? scale=None, bool l2norm=True"
    )
    added = "Tensor x, Tensor residual, Tensor weight, float eps=1e-06, *, float weight_offset=0.0"
    smooth, dtype = "Tensor? smooth=None", "str dtype='int8'"
    for text in [
        f"add_rms_norm({added}) -> (Tensor, Tensor)",
        f"add_rms_norm.out({added}, Tensor(a!) out, Tensor(b!) sum_out) -> ()",
        f"silu_mul_quant(Tensor x, Tensor other, {smooth}, *, {dtype}) -> (Tensor, Tensor)",
        f"rms_norm_quant(Tensor x, Tensor weight, Tensor? residual=None, {smooth}, "
        f"float eps=1e-06, *, float weight_offset=0.0, {dtype}) -> (Tensor, Tensor, Tensor)",
        "silu_mul(Tensor x, Tensor other) -> Tensor",
        "silu_mul.out(Tensor x, Tensor other, *, Tensor(a!) out) -> ()",
        "mul_no_nan(Tensor x1, Tensor x2) -> Tensor",
        "mul_no_nan.out(Tensor x1, Tensor x2, *, Tensor(a!) out) -> ()",
        "gelu_mul(Tensor x, Tensor other, str approximate='none') -> Tensor",
        f"clipped_silu_mul({clipped}) -> Tensor",
        f"causal_conv1d({conv}) -> Tensor",
        f"causal_conv1d.out({conv}, Tensor(b!) out) -> ()",
        f"gated_delta_rule({rule}) -> Tensor",
        f"gated_delta_rule.out({rule}, Tensor(b!) out) -> ()",
        f"layer_norm_fwd({options}) -> (Tensor, Tensor, Tensor)",
        f"layer_norm_fwd.out({options}, Tensor(a!) out) -> (Tensor, Tensor)",
    ]:
        stored = torch._C.parse_schema(f"fusedops::{text}")
        assert str(torch._C._get_schema(stored.name, stored.overload_name)) == str(stored)


X = torch.ones(2, 4)
W = torch.ones(4)
JAGGED = torch.nested.nested_tensor([X, X[:1]], layout=torch.jagged)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: fusedops.silu_mul(X.double(), X),
            "silu_mul: x has type float64; expected float32",
        ),
        (lambda: fusedops.mul_no_nan(X, X.int()), "mul_no_nan: x2 has type int32"),
        (lambda: fusedops.silu_mul(X, X.to(torch.float8_e5m2)), "other has type Float8_e5m2"),
        (lambda: fusedops.silu_mul(X, X.half()), "other has type float16; expected float32"),
        (lambda: fusedops.silu_mul(X, X.T), "do not broadcast"),
        (lambda: fusedops.silu_mul(torch.ones([1] * 9), X), "x has rank 9"),
        (lambda: fusedops.silu_mul(X, X, out=torch.empty(0)), r"out has shape \[0\]"),
        (lambda: fusedops.silu_mul(X, X[0], out=X), "overlaps other"),
        (lambda: fusedops.silu_mul(X[:1, :1].expand(2**40, 1), W[:1].expand(2**40)), "overflows"),
        (lambda: fusedops.silu_mul(W[:1].expand(2**58), W[0]), "could not allocate"),
        (lambda: fusedops.layer_norm_fwd(X, W, gate="gelu"), "gate is 'gelu'; expected 'silu'"),
        (lambda: fusedops.layer_norm_fwd(X, None), "weight is None; expected a tensor"),
        (lambda: fusedops.mul_no_nan(X, X, out=X.cfloat().conj().imag), "negated view"),
        (lambda: fusedops.silu_mul(X, X, out=torch.nn.Parameter(X)), "silu_mul: out was given"),
        (lambda: fusedops.silu_mul(X, X.cfloat().conj(), out=X), "conjugated or negated view"),
        (lambda: fusedops.silu_mul(JAGGED, JAGGED), "silu_mul: got a jagged nested tensor"),
        (lambda: fusedops.nn.RMSNorm(4)(JAGGED), "layer_norm_fwd: got a jagged nested tensor"),
        (lambda: fusedops.mul_no_nan(X, X, out=JAGGED), "jagged nested tensor"),
        (lambda: fusedops.mul_no_nan(X.to_sparse(), X), "sparse tensor; expected a dense one"),
        (lambda: fusedops.layer_norm_fwd(X, W, group_size=3), "group_size is 3"),
        (lambda: fusedops.layer_norm_fwd(X, W, z=X.long()), "z has type int64"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(RuntimeError, match=message):
        call()
    assert X.eq(1).all()


@pytest.mark.parametrize(
    "call",
    [
        lambda a: fusedops.silu_mul(torch._neg_view(a), a, out=a),
        lambda a: fusedops.silu_mul(a, a[0], out=a),
        lambda a: fusedops.layer_norm_fwd(a, a[0], a[0], a, gate="gelu"),
        lambda a: fusedops.layer_norm_fwd(a, a[0], a[0], a, eps=-1, out=a),
    ],
)
def test_a_refusal_keeps_no_tensor(call):
    a = torch.ones(2, 4)
    storage = StorageWeakRef(a.untyped_storage())
    with pytest.raises(RuntimeError):
        call(a)
    del a
    assert storage.expired()


def test_numpy_scalars_serve_as_sizes_and_options():
    x = torch.randn(3, 8)
    plain = {"eps": 0.5, "group_size": 4, "norm_before_gate": False, "weight_offset": 1}
    kinds = [np.float32, np.int32, np.bool_, np.int64]
    options = {name: kind(value) for (name, value), kind in zip(plain.items(), kinds, strict=True)}
    expected = fusedops.nn.RMSNorm(8, **plain)(x, x)
    norm = fusedops.nn.RMSNorm(np.int64(8), **options)
    assert torch.equal(torch.compile(norm, fullgraph=True, backend="eager")(x, x), expected)
    y, _, _ = fusedops.layer_norm_fwd(x, norm.weight, z=x, is_rms_norm=np.True_, **options)
    assert torch.equal(y, expected)


def test_flushing_does_not_reach_a_subnormal_option():
    x, weight = torch.ones(1, 4), torch.zeros(4)
    expected = fusedops.layer_norm_fwd(x, weight, is_rms_norm=True, weight_offset=1e-40)[0]
    torch.set_flush_denormal(True)
    try:
        result = fusedops.layer_norm_fwd(x, weight, is_rms_norm=True, weight_offset=1e-40)[0]
    finally:
        torch.set_flush_denormal(False)
    assert result.tolist() == expected.tolist() != [[0] * 4]


def test_a_subnormal_is_not_zero_even_if_pytorch_flushes_them():
    least = torch.ones(1, dtype=torch.int32).view(torch.float32)
    assert torch.set_flush_denormal(True)
    try:
        result = fusedops.mul_no_nan(torch.tensor(-math.inf), least)
    finally:
        torch.set_flush_denormal(False)
    assert result.item() == -math.inf
