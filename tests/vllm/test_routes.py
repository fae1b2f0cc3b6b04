"""Each route against the code of vLLM that it stands in for, and what is left alone."""

import copy
import functools
import types

import pytest
import torch
from torch.testing import assert_close
from vllm import envs
from vllm.config import VllmConfig, set_current_vllm_config
from vllm.model_executor.custom_op import op_registry_oot
from vllm.model_executor.layers import activation, layernorm
from vllm.model_executor.layers.mamba.gdn.qwen_gdn_linear_attn import QwenGatedDeltaNetAttention
from vllm.model_executor.layers.mamba.ops.cpu import gdn_attention
from vllm.v1.worker import worker_base

from fusedops_vllm import choice, deltanet, routes, worker

HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


@pytest.fixture(autouse=True)
def eager():
    torch.manual_seed(0)
    with set_current_vllm_config(VllmConfig(compilation_config={"mode": 0})), torch.no_grad():
        yield


@pytest.fixture
def warnings(monkeypatch):
    said = []
    monkeypatch.setattr(worker._log, "warning_once", lambda text, *a: said.append(text % a))
    return said


def fuse(module):
    return choice.fuse(module, is_compiled=False, only_if_faster=False)


def our_calls(module, *inputs):
    with torch.profiler.profile() as profile:
        result = module(*(each.clone() for each in inputs))
    return result, sum(event.name.startswith("fusedops::") for event in profile.events())


def test_every_route_knows_this_vllm():
    assert {r.kind: routes.digest_of(r) for r in routes.DIGESTS} == {
        route.kind: digests[-1] for route, digests in routes.DIGESTS.items()
    }


@pytest.mark.parametrize(
    ("make", "inputs"),
    [
        *[(lambda: layernorm.RMSNorm(16, 0.5), count) for count in (1, 2)],
        *[(lambda: layernorm.GemmaRMSNorm(16, 0.5), count) for count in (1, 2)],
        *[(lambda: layernorm.RMSNormGated(16, 0.5), count) for count in (1, 2)],
        (lambda: layernorm.RMSNormGated(16, 0.5, 4, True, activation="sigmoid"), 2),
        (activation.SiluAndMul, 1),
        (activation.GeluAndMul, 1),
        (lambda: activation.GeluAndMul("tanh"), 1),
        (lambda: activation.SiluAndMulWithClamp(1.5, 1.3, 0.5), 1),
        (lambda: activation.SwigluOAIAndMul(1.7, 1.5), 1),
    ],
)
def test_a_module_gives_what_vllms_does(make, inputs):
    module, tensors = make(), 2 * torch.randn(inputs, 3, 5, 16)
    for weight in module.parameters():
        weight.normal_()
    expected = module.forward_native(*tensors.clone())
    assert fuse(module).taken
    result, calls = our_calls(module, *tensors)
    assert calls == 1
    assert_close(result, expected)


def test_a_mix_of_types_runs_vllms_code():
    module, x = layernorm.GemmaRMSNorm(16).bfloat16(), torch.randn(3, 16)
    fuse(module)
    for inputs in [(x,), (x.bfloat16(), x)]:
        result, calls = our_calls(module, *inputs)
        assert calls == 0
        assert_close(result, module.forward_native(*inputs), rtol=0, atol=0)


class TheirNorm(layernorm.RMSNorm):
    pass


def test_other_norms_are_left(monkeypatch):
    replaced, rerouted, older = (layernorm.RMSNorm(16) for _ in range(3))
    replaced.forward, rerouted._forward_method = replaced.forward_native, torch.neg
    del older.pass_weight_add
    modules = [layernorm.RMSNorm(16, has_weight=False), layernorm.RMSNorm(16, 1e-6, 8)]
    modules += [replaced, rerouted, older]
    monkeypatch.setitem(op_registry_oot, "RMSNorm", TheirNorm)  # As vllm-ascend does.
    chosen = fuse(torch.nn.ModuleList([*modules, layernorm.RMSNorm(16)]))
    assert not chosen.taken
    assert [reason for _, reason in chosen.left] == [
        "it has no weight",
        "it measures a part of each row",
        *["its forward has been replaced"] * 2,
        "it differs from that of vLLM 0.32: 'RMSNorm' object has no attribute 'pass_weight_add'",
        "its class is from test_routes",
    ]


def test_each_engine_chooses_again_for_a_gate_that_they_share():
    gate, x = activation.GeluAndMul(), torch.randn(2, 4)
    assert fuse(gate).taken == fuse(gate).taken == {"": "GeluAndMul"}
    assert not choice.fuse(gate, is_compiled=True, only_if_faster=True).taken
    assert our_calls(gate, x)[1] == 0


def test_changed_code_is_left_with_a_warning(monkeypatch, warnings):
    stock = layernorm.GemmaRMSNorm.forward_native
    doubled = functools.wraps(stock)(lambda self, x, residual=None: 2 * stock(self, x))
    monkeypatch.setattr(layernorm.GemmaRMSNorm, "forward_native", doubled)
    monkeypatch.setattr(routes, "digest_of", routes.digest_of.__wrapped__)
    model = torch.nn.Sequential(layernorm.GemmaRMSNorm(4), activation.SiluAndMul())
    owner = types.SimpleNamespace(get_model=lambda: model, vllm_config=VllmConfig())
    worker._fuse(owner, only_if_faster=False)
    (warning,) = warnings
    assert "keeps its own GemmaRMSNorm: its code, of digest" in warning
    result, calls = our_calls(model, torch.ones(1, 4))
    assert calls == 1
    assert_close(result, torch.nn.functional.silu(torch.full((1, 2), 2.0)) * 2)


@pytest.mark.parametrize("change", ["platform", "loading", "caching"])
def test_other_hooks_are_left_with_a_warning(monkeypatch, warnings, change):
    monkeypatch.setattr(envs, "environment_variables", dict(envs.environment_variables))
    if change == "platform":
        npu = types.SimpleNamespace(is_cpu=lambda: False, device_name="npu")
        monkeypatch.setattr(worker, "current_platform", npu)
    elif change == "loading":
        monkeypatch.delattr(worker_base.WorkerBase, "load_model")
    else:
        monkeypatch.setattr(envs, "compile_factors", dict)
    worker.hook_workers(only_if_faster=False)
    assert len(warnings) == 1
    assert "load_model" not in vars(worker_base.WorkerWrapperBase)
    assert not op_registry_oot


@pytest.mark.parametrize(
    ("machine", "has_bfloat16", "is_compiled", "has_layers", "left"),
    [
        ("x86_64", False, True, True, 0),
        ("x86_64", False, False, False, 0),
        ("x86_64", False, True, False, 8),
        ("x86_64", True, False, True, 1),
        ("x86_64", True, True, True, 8),
        ("aarch64", False, False, True, 8),
    ],
)
def test_what_may_be_slower(monkeypatch, machine, has_bfloat16, is_compiled, has_layers, left):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)
    assert len(choice._doubts(is_compiled, has_layers)) == left


class Layer:
    tp_size, head_k_dim, head_v_dim, key_dim, value_dim, activation = 1, 64, 64, 128, 256, "silu"
    rearrange_mixed_qkv = QwenGatedDeltaNetAttention.rearrange_mixed_qkv

    def __init__(self):
        self.conv1d = types.SimpleNamespace(weight=torch.randn(512, 1, 4).bfloat16(), bias=None)
        self.A_log, self.dt_bias = torch.randn(4) - 3, torch.randn(4).bfloat16()
        self.kv_cache = torch.randn(5, 3, 512).bfloat16(), torch.randn(5, 4, 64, 64)


@pytest.mark.skipif(HAS_BFLOAT16, reason="here vLLM's kernel needs the weights that it has packed")
def test_the_pages_end_as_vllms_own_kernels_leave_them():
    """An engine with the plug-in may hand them to one without."""
    batch = types.SimpleNamespace(
        **{"num_decodes": 1, "num_decode_tokens": 1, "num_prefills": 2, "num_prefill_tokens": 7},
        **{"spec_sequence_masks": None, "num_accepted_tokens": None},
        non_spec_state_indices_tensor=torch.tensor([3, 1, 4, 0], dtype=torch.int32),
        non_spec_query_start_loc=torch.tensor([0, 1, 3, 8, 8], dtype=torch.int32),
        has_initial_state=torch.tensor([True, True, False, False]),
    )
    inputs = torch.randn(9, 520).bfloat16().split([512, 4, 4], 1)
    stock, results = Layer(), []
    deltanet.take(ours := copy.deepcopy(stock))
    for layer in (ours, stock):
        out = torch.zeros(9, 4, 64).bfloat16()
        gdn_attention._cpu_gdn_attention_nonspec(layer, batch, *inputs, out)
        results.append([out, *layer.kv_cache])
    assert_close(*results, rtol=0.03, atol=0.03)
    assert not torch.equal(results[0][2], results[1][2])
