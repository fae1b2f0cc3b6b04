"""fusedops.patch on classes that it does not know."""

import copy
import math

import pytest
import torch
from models import FusedCalls
from torch import nn

import fusedops


class OwnNorm(nn.Module):
    def __init__(self):
        super().__init__()
        self.weight, self.eps = nn.Parameter(torch.randn(8)), 1e-5

    def forward(self, h, residual=None):
        u = (h if residual is None else h + residual).float()
        return (u * (u.square().mean(-1, True) + self.eps).rsqrt() * self.weight).to(h.dtype)


class ShiftedNorm(OwnNorm):
    def forward(self, h):
        return super().forward(h) + 0.01


class OwnMLP(nn.Module):
    def __init__(self):
        super().__init__()
        self.gate_up_proj, self.down_proj = nn.Linear(8, 12), nn.Linear(6, 8)
        self.activation_fn = nn.SiLU()

    def forward(self, h):
        gate, up = self.gate_up_proj(h).chunk(2, -1)
        return self.down_proj(self.activation_fn(gate) * up)


def calls_of(run):
    with FusedCalls() as calls:
        run()
    return calls.count


def test_an_unknown_class_is_left_with_a_warning_that_says_how_to_opt_it_in():
    model = nn.Sequential(OwnNorm(), OwnMLP(), ShiftedNorm())
    fusedops.patch(copy.deepcopy(model), also=[OwnNorm])  # That is no consent for this model.
    with pytest.warns(UserWarning, match="fused nothing"):
        left = fusedops.patch(model).left
    assert "agrees with our RMSNorm" in left["0"]
    assert "also=['OwnNorm']" in left["0"]
    assert "agrees with our SiluMul in an FFN" in left["1"]
    assert left["2"] == "ShiftedNorm: not a class that we know"
    assert calls_of(lambda: model(torch.ones(8))) == 0


def test_a_class_that_is_opted_in_is_fused_if_it_agrees():
    stock, x = nn.Sequential(OwnNorm(), OwnMLP(), ShiftedNorm()), torch.randn(3, 8)
    model = copy.deepcopy(stock)
    for _ in range(2):
        report = fusedops.patch(model, also=[OwnNorm, "OwnMLP", ShiftedNorm])
        assert report.fused == {"0": "RMSNorm", "1": "SiluMul in an FFN"}
        assert report.left == {"2": "ShiftedNorm: it agrees with no form that we know"}
    assert calls_of(lambda: model(x)) == 2
    torch.testing.assert_close(model(x), stock(x))
    fusedops.unpatch(model)
    assert [type(module) for module in model] == [OwnNorm, OwnMLP, ShiftedNorm]


def test_a_call_unlike_the_trials_runs_the_classs_own_code():
    stock, x = OwnNorm(), torch.randn(3, 8)
    norm = copy.deepcopy(stock)
    fusedops.patch(norm, also="OwnNorm")
    for call in (lambda f: f(x, x.cos()), lambda f: f(x, residual=x.cos()), lambda f: f(h=x)):
        assert torch.equal(call(norm), call(stock))


def test_a_module_with_other_state_is_not_tried():
    class CountingNorm(OwnNorm):
        def __init__(self):
            super().__init__()
            self.calls = nn.Buffer(torch.zeros(()))

        def forward(self, h):
            self.calls.add_(1)
            return super().forward(h)

    norm = CountingNorm()
    with pytest.warns(UserWarning, match="CountingNorm: it agrees with no form"):
        fusedops.patch(norm, also=[CountingNorm])
    assert norm.calls == 0


class TunableMLP(nn.Module):
    def __init__(self, dropout=0.0, gate_limit=math.inf, up_limit=math.inf):
        super().__init__()
        self.gate_proj, self.up_proj, self.down_proj = (nn.Linear(8, 8) for _ in range(3))
        self.act_fn, self.dropout, self.limits = nn.SiLU(), dropout, (gate_limit, up_limit)

    def forward(self, h):
        gate = self.gate_proj(h).clamp(max=self.limits[0])
        y = self.down_proj(self.act_fn(gate) * self.up_proj(h).clamp(min=-self.limits[1]))
        return nn.functional.dropout(y, self.dropout, self.training)


@pytest.mark.parametrize("setting", [{"dropout": 0.1}, {"gate_limit": 1e3}, {"up_limit": 1e3}])
def test_only_the_module_whose_setting_changes_the_formula_is_left(setting):
    model = nn.Sequential(TunableMLP(), TunableMLP(**setting)).eval()
    seed = torch.get_rng_state()
    report = fusedops.patch(model, also=[TunableMLP])
    assert torch.equal(torch.get_rng_state(), seed)
    assert (list(report.fused), list(report.left)) == (["0"], ["1"])
    assert calls_of(lambda: model(torch.ones(8))) == 1


def test_a_name_that_the_model_lacks_is_refused_before_any_change():
    norm = OwnNorm()
    with pytest.raises(ValueError, match="also has 'OwnNrom'"):
        fusedops.patch(norm, also=[OwnNorm, "OwnNrom"])
    assert type(norm) is OwnNorm
