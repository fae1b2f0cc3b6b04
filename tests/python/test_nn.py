import itertools

import pytest
import torch

import fusedops
from bench import formulas

TYPES = [torch.float32, torch.float16, torch.bfloat16]


@pytest.mark.parametrize("name", ["LayerNorm", "RMSNorm"])
def test_norms_start_as_pytorchs_and_load_its_checkpoints(name):
    ours, theirs = (getattr(nn, name)(24, eps=1e-3) for nn in (fusedops.nn, torch.nn))
    x = torch.randn(5, 24)
    torch.testing.assert_close(ours(x), theirs(x))
    torch.testing.assert_close(getattr(fusedops.nn, name)(24, 1e-3, weight_offset=1)(x), theirs(x))
    for parameter in theirs.parameters():
        torch.nn.init.normal_(parameter)
    ours.load_state_dict(theirs.state_dict())
    torch.testing.assert_close(ours(x), theirs(x))


def test_a_norm_takes_every_option_and_mix_of_types():
    options = {"group_size": 8, "norm_before_gate": False, "gate": "sigmoid", "weight_offset": 0.5}
    for own, x_type, z_type in itertools.product(TYPES, repeat=3):
        norm = fusedops.nn.RMSNorm(24, 0.1, bias=True, dtype=own, **options)
        weight, bias = (torch.nn.init.normal_(p).double() for p in norm.parameters())
        x, z = torch.randn(5, 24, dtype=x_type), torch.randn(5, 24, dtype=z_type)
        exact = formulas.layer_norm_fwd(
            x.double(), weight, bias, z.double(), 0.1, is_rms_norm=True, **options
        )
        torch.testing.assert_close(norm(x, z), exact.to(x_type))
    assert "24, bias=True, eps=0.1, group_size=8" in repr(norm)


def test_elementwise_modules():
    packed = torch.randn(5, 8)
    x, other = packed.chunk(2, dim=-1)
    assert torch.equal(fusedops.nn.SiluMul()(packed), fusedops.silu_mul(x, other))
    x, other = x.half(), other.bfloat16()
    for module, formula in [
        (fusedops.nn.SiluMul(), formulas.silu_mul),
        (fusedops.nn.MulNoNan(), formulas.mul_no_nan),
    ]:
        torch.testing.assert_close(module(x, other), formula(x.float(), other.float()))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fusedops.nn.SiluMul()(torch.ones(3)), "expected an even last extent"),
        (lambda: fusedops.nn.LayerNorm((2, 4)), r"LayerNorm: size is \(2, 4\)"),
        (lambda: fusedops.nn.RMSNorm(8, group_size=3), "group_size is 3"),
        (lambda: fusedops.nn.LayerNorm(8, gate="gelu"), "gate is 'gelu'"),
        (lambda: fusedops.nn.LayerNorm(8)(torch.ones(8).double()), "x has type float64"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((RuntimeError, TypeError), match=message):
        call()
