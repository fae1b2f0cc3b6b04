from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from torch.nn import functional
from torch.testing import assert_close

import fusedops

CHIPS = ["910b", "Ascend950"]


def cores_used():
    """How many cores a large call runs on, as this thread's latest simulated launch."""
    x = torch.ones(1 << 17)
    fusedops.mul_no_nan(x, x)
    return fusedops.last_launch().blocks


@pytest.mark.parametrize("chip", CHIPS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_all_operators(chip, dtype):
    torch.manual_seed(0)
    x, z = torch.randn(33, 256, dtype=dtype).chunk(2, dim=-1)
    weight = torch.randn(128)
    with fusedops.simulate(chip):
        silu = fusedops.silu_mul(x, z)
        product = fusedops.mul_no_nan(x, z[0])
        y, _, _ = fusedops.layer_norm_fwd(x, weight, z=z, is_rms_norm=True)
    assert_close(silu, (functional.silu(x.double()) * z).to(dtype))
    assert torch.equal(product, x * z[0])
    norm = functional.rms_norm(x.double(), [128], weight.double(), 1e-6)
    assert_close(y, (norm * functional.silu(z.double())).to(dtype))


def test_it_nests_and_holds_for_one_thread_only():
    with fusedops.simulate("910b3"), ThreadPoolExecutor() as pool:
        on_910b = cores_used()
        with fusedops.simulate("950"):
            assert cores_used() > on_910b
        assert cores_used() == on_910b > 0
        assert pool.submit(cores_used).result() == 0


def test_the_report_has_the_modelled_time():
    x = torch.ones(1 << 21)
    with fusedops.simulate("950"):
        fusedops.silu_mul(x, x.clone())
    time = fusedops.last_launch().time
    assert time.bound == "hbm"
    assert time.vec_us < time.hbm_us < time.task_us - time.launch_us


def test_the_report_says_when_a_tensor_was_packed():
    x = torch.randn(8, 64)
    with fusedops.simulate("910b"):
        fusedops.layer_norm_fwd(x, x[0])
        assert not fusedops.last_launch().packed
        fusedops.layer_norm_fwd(x.T, x[:, 0])
        assert fusedops.last_launch().packed


@pytest.mark.parametrize("chip", CHIPS)
def test_a_finding_raises_and_the_cpu_comes_back(chip, monkeypatch):
    monkeypatch.setenv("ASCSIM_UB_BYTES", "64")
    x = torch.ones(100)
    finding = r"op_kernel/.*:\d+: error: \[out-of-bounds\]"
    with pytest.raises(RuntimeError, match=finding), fusedops.simulate(chip):
        fusedops.mul_no_nan(x, x)
    assert torch.equal(fusedops.mul_no_nan(x, x), x)


def test_an_unknown_chip_is_refused():
    with pytest.raises(RuntimeError, match="'310p'; expected 910b"), fusedops.simulate("310p"):
        pass
