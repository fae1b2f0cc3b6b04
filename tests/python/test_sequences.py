"""causal_conv1d and gated_delta_rule from PyTorch. The C++ tests hold them to their bounds."""

import inspect
import random

import pytest
import torch
import torch.nn.functional as F
from torch._subclasses import FakeTensorMode
from torch.testing import assert_close
from transformers.models.qwen3_5.modeling_qwen3_5 import torch_recurrent_gated_delta_rule

from fusedops import causal_conv1d, gated_delta_rule, simulate

SHAPES = {
    causal_conv1d: {"x": (2, 5, 8), "weight": (8, 4), "bias": (8,), "state": (3, 3, 8)},
    gated_delta_rule: {
        **{"q": (2, 5, 2, 6), "k": (2, 5, 2, 6), "v": (2, 5, 4, 3), "g": (2, 5, 4)},
        **{"beta": (2, 5, 4), "A_log": (4,), "dt_bias": (4,), "state": (3, 4, 6, 3)},
    },
}
PER_TOKEN = ("x", "q", "k", "v", "g", "beta")
both = pytest.mark.parametrize("op", SHAPES)


def draw(op, dtype=torch.float32):
    torch.manual_seed(0)
    return {name: torch.randn(shape).to(dtype) for name, shape in SHAPES[op].items()}


def close(ours, exact):
    assert_close(ours.float(), exact.float(), rtol=torch.finfo(ours.dtype).eps, atol=1e-5)


@pytest.mark.parametrize("activation", ["silu", None])
def test_the_convolution_is_pytorchs(dtype, activation):
    t = draw(causal_conv1d, dtype)
    window = torch.cat([t["state"][:2], t["x"]], 1)
    exact = F.conv1d(
        window.double().mT, t["weight"].double()[:, None], t["bias"].double(), groups=8
    )
    close(causal_conv1d(**t, activation=activation), (F.silu(exact) if activation else exact).mT)
    assert torch.equal(t["state"][:2], window[:, -3:])


@pytest.mark.parametrize("fused", [True, False])
def test_the_delta_rule_is_transformers(dtype, fused):
    t = draw(gated_delta_rule, dtype)
    q, k, v, g, beta, a_log, dt_bias, state = (tensor.float().clone() for tensor in t.values())
    g, beta = -a_log.exp() * F.softplus(g + dt_bias), beta.sigmoid()
    q, k = (F.normalize(tensor, dim=-1).repeat_interleave(2, 2) for tensor in (q, k))
    exact, last = torch_recurrent_gated_delta_rule(q, k, v, g, beta, state[:2], True)
    if not fused:
        t |= {"g": g, "beta": beta, "A_log": None, "dt_bias": None}
    close(gated_delta_rule(**t), exact)
    close(t["state"][:2], last)


def test_scale_and_l2norm():
    t = draw(gated_delta_rule) | {"state": None}
    usual = gated_delta_rule(**t)
    assert_close(gated_delta_rule(**t, scale=2), usual * 2 * 6**0.5)
    assert not gated_delta_rule(**t, scale=0).any()
    t |= {"q": F.normalize(t["q"], dim=-1) * 3, "k": F.normalize(t["k"], dim=-1)}
    assert_close(gated_delta_rule(**t, l2norm=False), usual * 3)


@both
def test_packed_sequences_with_slots(op):
    t, packed = draw(op), draw(op)
    t["state"][0] = 0
    expected = op(**t, slots=torch.tensor([2, 0]))
    packed |= {name: packed[name].flatten(0, 1) for name in PER_TOKEN if name in packed}
    packed["state"][0] = torch.nan
    out = torch.ones_like(expected).flatten(0, 1)
    indices = {"offsets": torch.tensor([0, 5, 5, 10]).int(), "slots": torch.tensor([2, -1, 0])}
    assert op(**packed, **indices, has_state=torch.tensor([True, True, False]), out=out) is out
    assert torch.equal(out, expected.flatten(0, 1))
    assert torch.equal(packed["state"], t["state"])


@pytest.mark.parametrize(
    ("op", "change", "message"),
    [
        (causal_conv1d, {"x": (5, 8)}, "x has shape"),
        (causal_conv1d, {"weight": (8, 9)}, "weight has shape"),
        (causal_conv1d, {"weight": (8, 1, 4)}, "weight has shape"),
        (causal_conv1d, {"bias": (7,)}, "bias has shape"),
        (causal_conv1d, {"state": (3, 2, 8)}, "state has shape"),
        (causal_conv1d, {"state": (1, 3, 8)}, "a slot for each"),
        (causal_conv1d, {"state": torch.zeros(3, 3, 8).half()}, "state has type"),
        (causal_conv1d, {"slots": (2,)}, "slots has type"),
        (causal_conv1d, {"slots": torch.tensor([0])}, "slots has shape"),
        (causal_conv1d, {"slots": torch.tensor([0, 1], device="meta")}, "slots is on meta"),
        (causal_conv1d, {"has_state": torch.tensor([0, 1])}, "has_state has type"),
        (causal_conv1d, {"offsets": torch.tensor([0, 1])}, "x has shape"),
        (causal_conv1d, {"activation": "gelu"}, "activation is"),
        (causal_conv1d, {"out": (2, 5, 7)}, "out has shape"),
        (gated_delta_rule, {"k": (2, 5, 2, 5)}, "k has shape"),
        (gated_delta_rule, {"v": (2, 4, 4, 3)}, "v has shape"),
        (gated_delta_rule, {"v": (2, 5, 3, 3)}, "a multiple of q's"),
        (gated_delta_rule, {"v": (2, 5, 4, 257)}, "1 to 256"),
        (gated_delta_rule, {"g": (2, 5, 2)}, "g has shape"),
        (gated_delta_rule, {"dt_bias": None}, "missing"),
        (gated_delta_rule, {"A_log": (2,)}, "A_log has shape"),
        (gated_delta_rule, {"state": (3, 4, 3, 6)}, "state has shape"),
        (gated_delta_rule, {"scale": torch.nan}, "scale is nan"),
        (gated_delta_rule, {"scale": torch.inf}, "scale is inf"),
    ],
)
def test_a_refusal_is_the_same_without_data(op, change, message):
    t = draw(op) | {k: torch.zeros(v) if isinstance(v, tuple) else v for k, v in change.items()}
    with pytest.raises(RuntimeError, match=message):
        op(**t)
    with FakeTensorMode(allow_non_fake_inputs=True), pytest.raises(RuntimeError, match=message):
        op(**t)


@both
def test_the_symbolic_rules_take_and_give_what_the_description_does(op):
    def outcome(tensors):
        try:
            result = op(**tensors)
        except RuntimeError:
            return None
        return result.shape, result.dtype

    def spoil(tensor):
        axis = chance.randrange(tensor.ndim)
        shorter = tensor.narrow(axis, 0, chance.randrange(tensor.shape[axis]))
        return chance.choice([shorter, tensor[None], tensor[0], tensor.half(), tensor.float()])

    chance, taken = random.Random(0), 0
    for _ in range(300):
        t = draw(op, torch.bfloat16) | {"has_state": torch.ones(2, dtype=torch.bool)}
        if chance.random() < 0.5:
            t |= {name: t[name][0] for name in PER_TOKEN if name in t}
            t["offsets"] = torch.zeros(3, dtype=torch.int64)
        t |= {name: spoil(t[name]) for name in chance.sample(list(t), chance.randint(0, 2))}
        real = outcome(t)
        assert outcome({name: tensor.to("meta") for name, tensor in t.items()}) == real
        taken += real is not None
    assert 50 < taken < 250


@both
def test_the_operator_has_the_functions_arguments_and_defaults(op):
    parameters = inspect.signature(op).parameters.values()
    expected = {p.name: None if p.default is p.empty else p.default for p in parameters}
    arguments = getattr(torch.ops.fusedops, op.__name__).out._schema.arguments
    assert {a.name: a.default_value for a in arguments} == expected


@both
def test_what_only_a_real_call_refuses(op):
    t = draw(op)
    with pytest.raises(RuntimeError, match="slots has 1 twice"):
        op(**t, slots=torch.tensor([1, 1]))
    with pytest.raises(RuntimeError, match="overlaps itself"):
        op(**t | {"state": t["state"][:1].expand_as(t["state"])})
    with simulate("910b"), pytest.raises(RuntimeError, match="slots has 1 twice"):
        op(**t, slots=torch.tensor([1, 1]))
    assert torch.equal(t["state"], draw(op)["state"])


def test_only_the_delta_rule_works_in_place():
    t = draw(gated_delta_rule) | {"state": None}
    assert torch.equal(gated_delta_rule(**t), gated_delta_rule(**t, out=t["v"]))
    t = draw(causal_conv1d)
    with pytest.raises(RuntimeError, match="overlaps x"):
        causal_conv1d(**t, out=t["x"])


@both
@pytest.mark.parametrize("direct", [False, True])
def test_autograd_is_refused_and_told_of_the_write(op, direct):
    call = getattr(torch.ops.fusedops, op.__name__) if direct else op
    for name in SHAPES[op]:
        t = draw(op)
        t[name].requires_grad_()
        with pytest.raises(RuntimeError, match="needs a gradient"):
            call(**t)
        with torch.no_grad():
            assert not call(**t).requires_grad
    t = draw(op)
    first, value = next(iter(t.items()))
    with pytest.raises(RuntimeError, match="needs a gradient"):
        torch.func.jvp(lambda x: call(**t | {first: x}), (value,), (value,))
    loss = (torch.ones(1, requires_grad=True) * t["state"]).sum()
    call(**t)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
    with torch.inference_mode():
        t = draw(op)
    with pytest.raises(RuntimeError, match="state is an inference tensor"):
        call(**t)


@both
def test_the_registrations_pass_pytorchs_checks(op):
    packet, t = getattr(torch.ops.fusedops, op.__name__), draw(op)
    tensors = (*(t.get(argument.name) for argument in packet.default._schema.arguments[: len(t)]),)
    torch.library.opcheck(packet.default, tensors)
    torch.library.opcheck(packet.out, tensors, {"out": op(**t)})


class TwoSteps(torch.nn.Module):
    """The second call, and the sum, must see what the first wrote."""

    def __init__(self, op):
        super().__init__()
        self.op = op

    def forward(self, t):
        t = t | {"state": t["state"].mT}
        first = self.op(**t)
        return first, t["state"].sum(), self.op(**t, out=torch.empty_like(first))


@both
@pytest.mark.parametrize("way", ["inductor", "export", "functional"])
def test_a_call_is_one_node_whose_write_is_kept(op, way):
    def inputs(length=5):
        t = {
            name: v[:, :length].clone() if name in PER_TOKEN else v for name, v in draw(op).items()
        }
        return t | {"state": t["state"].mT.contiguous()}

    model = TwoSteps(op)
    if way == "inductor":
        traced = torch.compile(model, fullgraph=True, dynamic=True)
    else:
        length = torch.export.Dim("length")
        axes = {name: {1: length} if name in PER_TOKEN else None for name in SHAPES[op]}
        program = torch.export.export(model, (inputs(),), dynamic_shapes=(axes,))
        program = program.run_decompositions() if way == "functional" else program
        assert str(program.graph).count(f"fusedops.{op.__name__}.") == 2
        traced = program.module()
    for length in (5, 3):
        ours, eager = inputs(length), inputs(length)
        assert_close((traced(ours), ours["state"]), (model(eager), eager["state"]))
