"""CUDA tensors. These need a GPU, and a build with FUSEDOPS_CUDA."""

import threading

import pytest
import torch

import fusedops
from bench.cases import awkward_cases, model_cases

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")

every_case = pytest.mark.parametrize(
    "case", model_cases(5) + awkward_cases(), ids=lambda case: case.name
)


def first(result):
    return result[0] if isinstance(result, tuple) else result


def chain(x, weight, wait=lambda: None):
    """Each kernel reads what the one before it wrote, and overwrites what that one read."""
    y = torch.empty_like(x)
    for _ in range(20):
        for step in (
            lambda: fusedops.layer_norm_fwd(x, weight, z=x, out=y),
            lambda: fusedops.silu_mul(y, y[-1], out=x),
            lambda: fusedops.mul_no_nan(x, x[:, -1:], out=y),
            lambda: fusedops.layer_norm_fwd(y.view(x.T.shape).T, weight, out=x),
        ):
            step()
            wait()
    return x


@every_case
def test_matches_the_cpu(case, dtype):
    on_gpu = case.tensors(dtype, "cuda")
    expected = case.ours(**{name: t.cpu() for name, t in on_gpu.items()}, **case.options)
    result = case.ours(**on_gpu, **case.options)
    assert first(result).is_cuda
    rtol = max(2 * torch.finfo(dtype).eps, 2**-17)
    if case.quantises:  # Near a tie, either neighbour is right.
        torch.testing.assert_close(result[0].cpu(), expected[0], rtol=0, atol=1)
        result, expected = result[1:], expected[1:]
    torch.testing.assert_close(result, expected, rtol=rtol, atol=1e-5, check_device=False)
    if case.quantises:
        return
    out = torch.empty_like(first(result))
    assert first(case.ours(**on_gpu, **case.options, out=out)) is out
    assert torch.equal(out, first(result))


@pytest.mark.parametrize("width", [8, 100, 128, 1024, 5120, 8192, 16384, 40000])
@pytest.mark.parametrize("rms", [False, True])
@pytest.mark.parametrize("gate", [None, "first", "last"])
def test_a_rows_bits_depend_on_neither_batch_nor_alignment(width, rms, gate, dtype):
    x, z = torch.randn(2, 2**24 // width, width, device="cuda").to(dtype)
    weight = torch.randn(width, device="cuda").to(dtype)

    def first_rows(x, z):
        bias, z = None if rms else weight, z if gate else None
        y, _, rstd = fusedops.layer_norm_fwd(
            x, weight, bias, z, norm_before_gate=gate == "last", is_rms_norm=rms
        )
        return torch.cat([y[:7].flatten().float(), rstd[:7]])

    shifted = torch.empty(7, width + 1, dtype=dtype, device="cuda")[:, 1:].copy_(x[:7])
    assert torch.equal(first_rows(x[:7], z[:7]), first_rows(x, z))
    assert torch.equal(first_rows(shifted, z[:7]), first_rows(x, z))


def test_work_goes_on_the_current_stream():
    x = torch.zeros(1000, device="cuda")
    fusedops.mul_no_nan(x, x)  # Loading a kernel may synchronise.
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        x.fill_(3)
        assert fusedops.mul_no_nan(x, x).eq(9).all()


@pytest.mark.parametrize("rows", [8, 2048])
def test_kernels_wait_for_each_other_also_in_a_graph(rows):
    start = torch.randn(rows, 1024, device="cuda")
    weight = torch.randn(1024, device="cuda")
    x = start.clone()
    queued = chain(start.clone(), weight)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chain(x, weight)
    expected = chain(start.clone(), weight, torch.cuda.synchronize)
    assert torch.equal(queued, expected)
    for _ in range(3):
        x.copy_(start)
        graph.replay()
        assert torch.equal(x, expected)


def test_a_new_thread_can_call():
    x = torch.full((4,), 3.0, device="cuda")
    thread = threading.Thread(target=lambda: fusedops.mul_no_nan(x, x, out=x))
    thread.start()
    thread.join()
    assert x.eq(9).all()


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_work_goes_to_the_tensors_gpu():
    x = torch.full((4,), 3.0, device="cuda:1")
    assert fusedops.mul_no_nan(x, x).eq(9).all()
    assert torch.cuda.current_device() == 0


def test_more_than_two_to_the_32_elements():
    rows = 2**25 + 3
    if torch.cuda.mem_get_info()[0] < rows * 128 * 3:
        pytest.skip("needs 13 GB")
    row = torch.randn(128, dtype=torch.bfloat16, device="cuda")
    x = row.repeat(rows, 1)
    for op in (fusedops.silu_mul, fusedops.layer_norm_fwd):
        expected = first(op(x[-1], row))
        op(x, row, out=x)
        assert torch.equal(x.amin(0), expected)
        assert torch.equal(x.amax(0), expected)


def test_empty_tensors():
    x = torch.empty(0, 8, device="cuda")
    assert fusedops.silu_mul(x, x).shape == (0, 8)
    assert fusedops.layer_norm_fwd(x, torch.ones(8, device="cuda"))[0].shape == (0, 8)


def test_tensors_on_two_devices_are_refused():
    cpu, gpu = torch.ones(4), torch.ones(4, device="cuda")
    for call, message in [
        (lambda: fusedops.silu_mul(cpu, gpu), "x is on cpu and other on cuda:0"),
        (lambda: fusedops.mul_no_nan(gpu, gpu, out=cpu), "x1 is on cuda:0 and out on cpu"),
        (lambda: fusedops.layer_norm_fwd(gpu, gpu, z=cpu), "x is on cuda:0 and z on cpu"),
    ]:
        with pytest.raises(RuntimeError, match=message):
            call()


@pytest.mark.parametrize("family", ["llama", "qwen3_next", "mamba2"])
@pytest.mark.parametrize("autocast", [False, True])
def test_a_patched_model_goes_forward_and_backward(family, autocast):
    pytest.importorskip("transformers", "5")
    from models import FAMILIES, logits, tiny

    stock, model = tiny(family).cuda(), tiny(family).cuda()
    fused = [name for name in fusedops.patch(model).fused if not name.endswith("self_attn")]
    assert len(fused) == FAMILIES[family][1]
    results = []
    for each in (stock, model):
        with torch.autocast("cuda", torch.float16, enabled=autocast):
            y = logits(each)
        y.sum().backward()
        results.append([y, each.get_input_embeddings().weight.grad])
    for expected, result in zip(*results, strict=True):
        assert result.dtype == expected.dtype
        assert (result - expected).norm() < (0.05 if autocast else 1e-3) * expected.norm()
