"""fusedops.patch, on tiny seeded models."""

import copy
import gc
import itertools
import pickle
import weakref

import pytest
import torch
from accelerate import cpu_offload
from accelerate.hooks import remove_hook_from_submodules
from models import (
    FAMILIES,
    KNOWS_LAYERS,
    TOKENS,
    FusedCalls,
    distance,
    fused_calls,
    logits,
    patched,
    tiny,
)
from torch.nn.utils.parametrize import register_parametrization
from transformers.activations import SiLUActivation
from transformers.models.llama.modeling_llama import LlamaMLP, LlamaRMSNorm
from transformers.models.qwen3_5.modeling_qwen3_5 import Qwen3_5RMSNorm
from transformers.models.qwen3_moe.modeling_qwen3_moe import Qwen3MoeExperts

import fusedops

pytestmark = pytest.mark.filterwarnings("ignore:fusedops.patch has fused nothing")
every_family = pytest.mark.parametrize("family", FAMILIES)
WITH_LAYERS = ("qwen3_next", "qwen3_5_text", "qwen3_5_moe_text", "olmo_hybrid", "mamba2")
TYPES = [torch.float32, torch.float16, torch.bfloat16, torch.float64]


def without_layers(names):
    """test_patch_layers.py has those."""
    return [name for name in names if not name.endswith(("_attn", "mixer"))]


@every_family
def test_every_norm_and_ffn_is_fused_and_the_results_stay(family):
    stock, model = tiny(family), tiny(family)
    report = fusedops.patch(model)
    assert (len(without_layers(report.fused)), without_layers(report.left)) == (
        FAMILIES[family][1],
        [],
    )
    assert bool(report.left) == (not KNOWS_LAYERS and family in WITH_LAYERS)
    assert fused_calls(model) == FAMILIES[family][1]
    assert distance(logits(model), logits(stock)) < 1e-5
    for each in (stock, model):
        logits(each).square().mean().backward()
    for ours, theirs in zip(model.parameters(), stock.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, rtol=1e-3, atol=1e-5)


@every_family
@pytest.mark.parametrize("autocast", [False, True], ids=["bfloat16", "autocast"])
@torch.no_grad()
def test_each_module_gives_the_stock_type_in_a_16_bit_model(family, autocast):
    stock = tiny(family, torch.float32 if autocast else torch.bfloat16)
    model, compared = copy.deepcopy(stock), []

    def compare(name):
        def hook(_, arguments, result):
            expected = stock.get_submodule(name)(*arguments)
            compared.append(result.dtype == expected.dtype and distance(result, expected) < 2**-6)

        return hook

    names = without_layers(fusedops.patch(model).fused)
    for name in names:
        model.get_submodule(name).register_forward_hook(compare(name))
    with torch.autocast("cpu", enabled=autocast):
        assert fused_calls(model) == len(names)
    assert compared == [True] * len(names)


@pytest.mark.parametrize(
    ("family", "name", "inputs"),
    [
        ("llama", "model.norm", 1),
        ("qwen3_5_text", "model.norm", 1),
        ("qwen3_5_text", "model.layers.0.linear_attn.norm", 2),
        ("mamba2", "backbone.layers.0.mixer.norm", 2),
        ("mamba2", "backbone.layers.0.mixer.norm", 1),
    ],
)
def test_a_norm_takes_every_mix_of_types(family, name, inputs):
    original = tiny(family).get_submodule(name)
    values = torch.randn(inputs, 3, len(original.weight))
    for weight_type, *types in itertools.product(TYPES, repeat=inputs + 1):
        stock = copy.deepcopy(original).to(weight_type)
        norm, arguments = patched(stock), list(map(torch.Tensor.to, values, types))
        with FusedCalls() as calls:
            result = norm(*arguments)
        assert calls.count == (torch.float64 not in (weight_type, *types))
        assert result.dtype == stock(*arguments).dtype
        exact = stock.float()(*(tensor.float() for tensor in arguments))
        rtol = max(torch.finfo(result.dtype).eps, 1e-5) if calls.count else 2**-6
        torch.testing.assert_close(result.float(), exact, rtol=rtol, atol=1e-6)


def test_what_the_operators_refuse_goes_to_the_stock_code():
    stock = tiny("qwen3_5_text", torch.float64).model.layers[0]
    layer, x = patched(stock), torch.randn(3, 32, dtype=torch.float64)
    assert torch.equal(layer.mlp(x=x), stock.mlp(x))
    jagged = torch.nested.nested_tensor([x.float(), x[:1].float()], layout=torch.jagged)
    assert torch.equal(*(each.mlp.float()(jagged).values() for each in (layer, stock)))
    arguments = {"hidden_states": torch.randn(3, 8), "gate": torch.randn(8)}
    assert torch.equal(*(each.linear_attn.norm.float()(**arguments) for each in (layer, stock)))


def test_patching_keeps_parameters_keys_and_hooks_and_can_be_repeated_and_undone():
    model, seen = tiny(), []
    mlp = model.model.layers[0].mlp
    for module in (mlp, mlp.gate_proj, mlp.act_fn, model.model.norm):
        module.register_forward_hook(lambda module, *_: seen.append(module))

    def state():
        seen.clear()
        logits(model)
        parameters = {name: id(p) for name, p in model.state_dict(keep_vars=True).items()}
        return list(seen), parameters, repr(model)

    before, stock_logits, classes = state(), logits(model), list(map(type, model.modules()))
    report = fusedops.patch(model)
    assert state() == before
    assert fusedops.patch(model) == report
    assert fused_calls(model) == 6  # The hook on one activation keeps that FFN unfused.
    for _ in range(2):
        fusedops.unpatch(model)
        assert list(map(type, model.modules())) == classes
    assert state() == before
    assert torch.equal(logits(model), stock_logits)


def test_later_changes_to_a_module_take_effect():
    stock = tiny()
    model = patched(stock)
    for each in (stock, model):
        each.model.norm.variance_epsilon = 0.5
        each.model.layers[0].mlp.act_fn = torch.nn.GELU()
        each.model.layers[1].mlp.act_fn.forward = torch.relu
    assert distance(logits(model), logits(stock)) < 1e-5


def test_unknown_formulas_are_left_and_reported(monkeypatch):
    class Doubled(LlamaRMSNorm):
        def forward(self, x):
            return 2 * super().forward(x)

    model = tiny(hidden_act="relu")
    layer = model.model.layers[0]
    model.model.norm = Doubled(32)
    layer.input_layernorm.__class__ = type("SubNorm", (Doubled,), {})
    layer.post_attention_layernorm.forward = torch.neg
    before, report = logits(model), fusedops.patch(model)
    assert report.left == {
        "model.layers.0.mlp": "LlamaMLP: its activation is ReLU",
        "model.layers.1.mlp": "LlamaMLP: its activation is ReLU",
        "model.layers.0.input_layernorm": "SubNorm: not a class that we know",
        "model.layers.0.post_attention_layernorm": "LlamaRMSNorm: its forward has been replaced",
        "model.norm": "Doubled: not a class that we know",
    }
    assert "Left 5 of the norms, FFNs and layers\n     2  LlamaMLP: its activation" in str(report)
    assert distance(logits(model), before) < 1e-5

    stock_forward = LlamaRMSNorm.forward
    for forward, reason in [
        (lambda norm, x: stock_forward(norm, x).clamp(-1, 1), "results differ"),
        (lambda norm, x: stock_forward(norm, x).to(x.dtype), "results differ"),
        (lambda norm, x: norm.weight * torch.rms_norm(x, [32], eps=1e-5), "results differ"),
        (lambda norm, x: 1 / 0, "ZeroDivisionError"),
    ]:
        monkeypatch.setattr(LlamaRMSNorm, "forward", forward)
        assert reason in fusedops.patch(LlamaRMSNorm(32)).left[""]

    for model in (tiny("qwen3_moe"), patched(tiny("qwen3_moe"))):
        model.set_experts_implementation("eager")
        assert "is eager" in fusedops.patch(model).left["model.layers.0.mlp.experts"]


def clamping(mlp, x, limit=0.1):
    return mlp.down_proj(mlp.act_fn(mlp.gate_proj(x).clamp(max=limit)) * mlp.up_proj(x))


@pytest.mark.parametrize(
    ("family", "owner", "name", "code", "lost"),
    [
        ("llama", LlamaMLP, "forward", clamping, 2),
        ("llama", LlamaMLP, "forward", lambda mlp, x: clamping(mlp, x, 1e4), 2),
        ("llama", LlamaRMSNorm, "forward", lambda norm, x: norm.weight * x.tanh(), 5),
        ("qwen3_5_text", SiLUActivation, "forward", lambda _, x: x.relu(), 3),
        ("qwen3_5_text", Qwen3_5RMSNorm, "_norm", lambda _, x: x.tanh(), 7),
        ("qwen3_5_text", torch.nn.functional, "silu", lambda x: x.relu(), 3),
        ("qwen3_moe", Qwen3MoeExperts, "_apply_gate", lambda _, x: x[..., ::2].relu(), 2),
    ],
)
def test_a_module_runs_the_code_that_its_class_has_now(
    family, owner, name, code, lost, monkeypatch
):
    stock, everything = tiny(family), FAMILIES[family][1]
    model = patched(stock)
    monkeypatch.setattr(owner, name, code)
    for each in (model, pickle.loads(pickle.dumps(model))):
        assert distance(logits(each), logits(stock)) < 1e-5
        assert fused_calls(each) == everything - lost
    report = fusedops.patch(model)
    assert [len(without_layers(each)) for each in (report.fused, report.left)] == [
        everything - lost,
        lost,
    ]
    monkeypatch.undo()
    assert fused_calls(model) == everything


def test_a_module_that_fails_a_second_trial_stops_running_fused(monkeypatch):
    stock = tiny()
    model = patched(stock)
    monkeypatch.setattr(torch, "rsqrt", torch.reciprocal)
    assert len(fusedops.patch(model).left) == 5
    assert distance(logits(model), logits(stock)) < 1e-5


def test_compiled_code_notices_that_too(monkeypatch):
    stock, x = tiny().model.layers[0].mlp, torch.randn(3, 32)
    compiled = torch.compile(patched(stock), fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(x), stock(x))
    monkeypatch.setattr(LlamaMLP, "forward", clamping)
    torch.testing.assert_close(compiled(x), stock(x))


@pytest.mark.parametrize("family", ["qwen3_5_text", "qwen3_moe"])
@pytest.mark.parametrize("register", ["forward_hook", "forward_pre_hook"])
def test_a_global_hook_can_edit_an_activation(family, register):
    def hook(module, arguments, *result):
        return (*result, *arguments)[0] / 2 if isinstance(module, SiLUActivation) else None

    stock = tiny(family)
    model, plain = patched(stock), logits(stock)
    with getattr(torch.nn.modules.module, f"register_module_{register}")(hook):
        assert distance(logits(model), logits(stock)) < 1e-5 < distance(plain, logits(stock))
    assert fused_calls(model) == FAMILIES[family][1]


def test_experts_are_fused_under_a_wrapped_forward():
    """As Transformers' expert parallelism wraps it."""
    model = tiny("qwen3_moe")
    for layer in model.model.layers:
        layer.mlp.experts.forward = lambda *tensors, inner=layer.mlp.experts.forward: inner(
            *tensors
        )
    assert not fusedops.patch(model).left
    assert fused_calls(model) == FAMILIES["qwen3_moe"][1]


def test_a_wrapper_from_after_patch_outlives_unpatch():
    stock, x = tiny().model.layers[0].mlp, torch.randn(3, 32)
    mlp = patched(stock)
    mlp.forward = lambda x, inner=mlp.forward: inner(x)
    fusedops.unpatch(mlp)
    torch.testing.assert_close(mlp(x), stock(x))


@pytest.mark.parametrize(("size", "eps"), [(0, 1e-6), (1, 1e-6), (32, 1e30)])
def test_the_trial_compares_something_whatever_the_module_holds(size, eps, monkeypatch):
    assert fusedops.patch(LlamaRMSNorm(size, eps)).fused
    # As if a release of Transformers had added 1 to the weight.
    monkeypatch.setattr(LlamaRMSNorm, "forward", Qwen3_5RMSNorm.forward)
    monkeypatch.setattr(LlamaRMSNorm, "_norm", Qwen3_5RMSNorm._norm, raising=False)
    norm = LlamaRMSNorm(size, eps)
    norm.eps = eps
    assert "results differ" in fusedops.patch(norm).left[""]


@pytest.mark.parametrize("family", ["qwen3", "qwen3_5_text", "mamba2"])
def test_function_transforms_give_the_stock_models_values(family):
    def derivatives(model):
        parameters = dict(model.named_parameters())

        def loss(parameters):
            call = torch.func.functional_call(model, parameters, TOKENS, {"use_cache": False})
            return call.logits.square().mean()

        return torch.func.grad(loss)(parameters), torch.func.jvp(loss, (parameters,), (parameters,))

    stock = tiny(family, attn_implementation="eager")
    torch.testing.assert_close(
        derivatives(patched(stock)), derivatives(stock), rtol=1e-3, atol=1e-5
    )


def test_a_pickle_opens_fused_in_a_process_that_has_patched_nothing(python, tmp_path):
    torch.save(patched(tiny().model.layers[0]), tmp_path / "layer.pt")
    code = """
import torch
layer = torch.load("layer.pt", weights_only=False)
print(type(layer.input_layernorm(torch.ones(32)).grad_fn).__name__)
"""
    assert python("-c", code).stdout == "LayerNormFwdBackward\n"


@pytest.mark.parametrize(
    "name",
    [
        "silu_mul",
        "sigmoid_mul",
        "gelu_mul",
        "clipped_silu_mul",
        "mul_no_nan",
        "layer_norm_fwd",
        "causal_conv1d",
        "gated_delta_rule",
    ],
)
def test_a_function_that_a_module_holds_is_stored_under_a_lasting_name(name):
    stored = f"cfusedops._ops\n{name}\n".encode()
    assert pickle.loads(stored + b".") is getattr(fusedops, name)
    assert stored in pickle.dumps(getattr(fusedops, name), protocol=2)


def test_refusals():
    with pytest.raises(TypeError, match="patch: model is a str"):
        fusedops.patch("llama")
    model = patched(tiny())
    register_parametrization(model.model.norm, "weight", torch.nn.Identity())
    with pytest.raises(RuntimeError, match=r"the class of 'model\.norm' has been changed"):
        fusedops.unpatch(model)
    assert fused_calls(model) == 7


@torch.no_grad()
def test_accelerates_hooks_stay_in_charge():
    model = tiny()
    expected = logits(patched(model))
    cpu_offload(model, torch.device("cpu"))

    def check(calls):
        with FusedCalls() as seen:
            assert distance(model(TOKENS).logits, expected) < 1e-5
        assert seen.count == calls

    fusedops.patch(model)
    check(7)
    remove_hook_from_submodules(model)
    check(7)
    fusedops.unpatch(model)
    check(0)


def test_a_patched_model_can_be_copied_saved_and_freed(tmp_path):
    model = patched(tiny())
    stored = pickle.dumps(model, protocol=2)
    assert b"fusedops._patch\n_new_fused\n" in stored
    for again in (copy.deepcopy(model), pickle.loads(stored)):
        assert fused_calls(again) == 7
        assert torch.equal(logits(again), logits(model))
    model.save_pretrained(tmp_path)
    assert torch.equal(logits(type(model).from_pretrained(tmp_path)), logits(tiny()))

    norm = patched(LlamaRMSNorm(4))
    weight = weakref.ref(norm.weight)
    gc.disable()
    try:
        del norm
        assert weight() is None
    finally:
        gc.enable()


def test_patching_needs_no_weights_and_draws_no_random_numbers():
    model = tiny()
    state = torch.get_rng_state()
    with torch.device("meta"):
        assert len(fusedops.patch(model.to("meta")).fused) == 7
    assert torch.equal(torch.get_rng_state(), state)


@torch.no_grad()
def test_a_patched_model_compiles_and_exports():
    model = patched(tiny("qwen3"))
    compiled = torch.compile(model, fullgraph=True, backend="aot_eager")
    assert distance(logits(compiled), logits(model)) < 1e-5
    program = torch.export.export(model, (TOKENS,), {"use_cache": False})
    assert str(program.graph).count("torch.ops.fusedops.") == 11


@pytest.mark.parametrize("chip", ["910b", "950"])
@pytest.mark.parametrize("family", ["llama", "qwen3_next", "mamba2"])
def test_generation_on_a_simulated_chip(family, chip, monkeypatch, tmp_path):
    monkeypatch.setenv("ASCSIM_PROFILE", str(tmp_path / "launches"))
    model = patched(tiny(family))
    options = {"min_new_tokens": 3, "max_new_tokens": 3, "do_sample": False}
    with fusedops.simulate(chip), FusedCalls() as calls:
        text = model.generate(TOKENS, **options)
    assert torch.equal(text, model.generate(TOKENS, **options))
    launches = (tmp_path / "launches").read_text().splitlines()
    assert len(launches) == calls.count + calls.attention_gates + calls.with_state
    assert calls.with_state == (2 * 3 if KNOWS_LAYERS and family in WITH_LAYERS else 0)
    assert calls.count == 3 * FAMILIES[family][1]


def test_transformers_is_optional(python):
    code = """
import sys
sys.modules["transformers"] = None
import torch, fusedops
print(fusedops.patch(torch.nn.LayerNorm(4)))
"""
    assert "LayerNorm: not a class that we know" in python("-c", code).stdout
