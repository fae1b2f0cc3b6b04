"""That skipping the dispatcher on the CPU changes nothing but the time."""

import numpy as np
import pytest
import torch
from torch._C._profiler import _ExperimentalConfig
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

import fusedops

ops = torch.ops.fusedops
direct = ops.layer_norm_fwd.default.direct


def test_a_plain_call_gives_what_the_dispatcher_does():
    x, weight = torch.randn(4, 6, 8)[1:, ::2].mT, torch.nn.Parameter(torch.randn(3))
    options = {"eps": 1, "group_size": 3, "gate": "sigmoid", "norm_before_gate": False}
    with torch.no_grad():
        expected = ops.layer_norm_fwd(x, weight, None, x, **options)
        results = direct((x, weight, None, x), options)
        y = direct((x, weight, None, x), options, "no statistics")
    torch.testing.assert_close((*results, y), (*expected, expected[0]), rtol=0, atol=0)
    assert [result.stride() for result in results] == [result.stride() for result in expected]
    assert not y.is_inference()
    with torch.inference_mode():
        assert direct((x, weight), {})[0].is_inference()


class Subclass(torch.Tensor):
    pass


@pytest.mark.filterwarnings("ignore:.*nested")
def test_it_declines_all_else_and_writes_nothing():
    x, weight, out = torch.ones(2, 4), torch.ones(4), torch.zeros(2, 4)
    with torch.inference_mode():
        inference = torch.zeros(2, 4)
    for tensor in [
        x.clone().requires_grad_(),
        x._neg_view(),
        x.to_sparse(),
        x.to_mkldnn(),
        x.to("meta"),
        x.double(),
        x.as_subclass(Subclass),
        x.numpy(),
        torch._efficientzerotensor(2, 4),
        torch._efficientzerotensor(3, 4)[1:],
        torch._to_functional_tensor(x),
        torch._to_functional_tensor(torch.ones(3, 4)[1:]),
        torch.nested.nested_tensor([x]),
        x[:, :3],
    ]:
        assert direct((tensor, weight), {"out": out}) is NotImplemented
    for options in [
        {"eps": np.float32(1)},
        {"eps": torch.nan},
        {"group_size": 2.0},
        {"group_size": 2**70},
        {"is_rms_norm": 1},
        {"gate": None},
        {"gate": "tanh"},
        {"unknown": 1},
        {"out": inference},
        {"out": None},
    ]:
        assert direct((x, weight), {"out": out} | options) is NotImplemented
    assert not out.any()
    assert out._version == 0


def test_a_view_of_no_memory_is_never_read():
    x, other = torch.randn(2, 4, 8, requires_grad=True)
    loss = torch.cat([x, fusedops.silu_mul(x, other)]).sgn().sum()  # Its gradient is lazy zeros.
    assert not torch.autograd.grad(loss, other)[0].any()
    freed = torch.ones(2, 8)[1]
    freed.untyped_storage().resize_(0)
    with pytest.raises(RuntimeError, match="silu_mul: x has null data"):
        fusedops.silu_mul(freed, torch.ones(8))


def test_a_weight_may_be_a_property():
    class Doubled(fusedops.nn.RMSNorm):
        weight = property(lambda self: 2 * self._parameters["weight"])

    norm = fusedops.nn.RMSNorm(8, eps=0.0)
    norm.__class__ = Doubled
    assert norm(torch.ones(8)).tolist() == [2] * 8


def test_a_lazy_copy_keeps_its_values():
    x = torch.ones(8)
    copy = x._lazy_clone()
    fusedops.mul_no_nan(copy, x + 1, out=copy)
    assert (x.tolist(), copy.tolist()) == ([1] * 8, [2] * 8)


@pytest.mark.parametrize("base", [TorchDispatchMode, TorchFunctionMode])
def test_a_mode_sees_the_call(base):
    seen = []

    def watch(_self, function, _types, arguments=(), options=None):
        seen.append(function)
        return function(*arguments, **options or {})

    hook = "__torch_dispatch__" if base is TorchDispatchMode else "__torch_function__"
    norm, x = fusedops.nn.RMSNorm(4), torch.ones(4)
    with torch.no_grad(), type("Watcher", (base,), {hook: watch})():
        norm(fusedops.silu_mul(x, x))
    assert {ops.silu_mul.default, ops.layer_norm_fwd.default} <= set(seen)


@pytest.mark.parametrize("all_threads", [False, True])
def test_the_profiler_sees_the_call(all_threads):
    x, settings = torch.ones(4), _ExperimentalConfig(profile_all_threads=all_threads)
    with torch.profiler.profile(experimental_config=settings) as profile:
        fusedops.silu_mul(x, x)
    assert "fusedops::silu_mul" in {event.name for event in profile.events()}


@pytest.mark.skipif(not hasattr(torch.jit, "trace"), reason="this PyTorch has no torch.jit.trace")
@pytest.mark.filterwarnings("ignore:.*jit")
def test_the_jit_sees_the_call():
    x = torch.ones(4)
    assert "fusedops::silu_mul" in str(torch.jit.trace(lambda x: fusedops.silu_mul(x, x), x).graph)
