import asyncio
import contextvars
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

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


def is_simulated():
    """Told by the launch's report, which only a simulated call replaces."""
    with fusedops.simulate("910b"):
        fusedops.mul_no_nan(torch.ones(0), torch.ones(0))
    return cores_used() > 0


def test_each_asyncio_task_has_its_own_chip_and_leaves_none_behind():
    async def task(chip, turns):
        with fusedops.simulate(chip):
            for _ in range(turns):
                await asyncio.sleep(0)
            return cores_used()

    async def bystander():
        return is_simulated()

    async def overlapping():
        return await asyncio.gather(task("910b", 1), task("950", 2), bystander())

    alone = [asyncio.run(task(chip, 0)) for chip in ("910b", "950")]
    assert asyncio.run(overlapping()) == [*alone, False]
    assert alone[0] != alone[1]
    assert not is_simulated()


def test_blocks_may_end_in_any_order():
    with fusedops.simulate("950"):
        on_950 = cores_used()
        first, second = fusedops.simulate("910b"), fusedops.simulate("910b")
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert 0 < cores_used() < on_950
        inner = contextvars.copy_context()  # As a task has it, which may outlive the block.
        second.__exit__(None, None, None)
        assert cores_used() == inner.run(cores_used) == on_950
    assert not is_simulated()


@pytest.mark.parametrize("raises", [True, False])
def test_a_signal_ends_a_call_if_its_handler_raises(raises):
    x = torch.full([1 << 23], 2.0)
    first = x.numpy()[:1]

    def handler(*_):
        if raises and first[0] == 4:  # The kernel has begun.
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.005, 0.005)
    try:
        with (
            fusedops.simulate("910b"),
            pytest.raises(KeyboardInterrupt) if raises else nullcontext(),
        ):
            fusedops.mul_no_nan(x, x, out=x)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert x.eq(2 if raises else 4).all()


@pytest.mark.parametrize("chip", ["sim:910b", "Ascend910B3", "A3", "SIM:Ascend950PR"])
def test_a_chip_may_be_named_as_people_do(chip):
    with fusedops.simulate(chip):
        assert cores_used() > 0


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
