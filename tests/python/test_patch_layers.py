"""The layers that keep a state, patched, against the stock model with Transformers' own cache."""

import copy

import pytest
import torch
from accelerate import cpu_offload
from models import KNOWS_LAYERS, TOKENS, FusedCalls, distance, logits, patched, tiny
from torch._subclasses import FakeTensorMode
from transformers import DynamicCache
from transformers.models.qwen3_5 import modeling_qwen3_5

import fusedops

pytestmark = pytest.mark.skipif(not KNOWS_LAYERS, reason="this Transformers has other layers")
HYBRIDS = ["qwen3_5_text", "qwen3_5_moe_text", "qwen3_next", "olmo_hybrid"]
every_hybrid = pytest.mark.parametrize("family", HYBRIDS)
every_family = pytest.mark.parametrize("family", [*HYBRIDS, "mamba2"])
LAYER = "model.layers.0.linear_attn"


@pytest.fixture(autouse=True)
def _no_grad():
    with torch.no_grad():
        yield


def state_calls(run):
    with FusedCalls() as calls:
        run()
    return calls.with_state


@every_family
@pytest.mark.parametrize("order", ["ppppp", "pspsp", "spsps"])
@pytest.mark.parametrize("pieces", [[1, 1, 4, 1, 2], [5, 1, 1, 1, 1]])
def test_patched_and_stock_continue_each_others_cache(family, order, pieces):
    stock = tiny(family)
    models = {"s": stock, "p": patched(stock)}
    ours, theirs = (DynamicCache(config=stock.config) for _ in range(2))
    for who, part in zip(order, TOKENS.split(pieces, 1), strict=True):
        with FusedCalls() as calls:
            result = models[who].base_model(part, cache=ours, use_cache=True)[0]
        assert calls.with_state == (2 if who == "p" else 0)
        assert distance(result, stock.base_model(part, cache=theirs, use_cache=True)[0]) < 1e-5
        for name in ("conv_states", "recurrent_states", "cumulative_length_linear"):
            both = (getattr(cache.layers[0], name) for cache in (ours, theirs))
            torch.testing.assert_close(*both, rtol=1e-4, atol=1e-5)


@every_family
@pytest.mark.parametrize(
    "options",
    [{}, {"num_beams": 3}, {"prefill_chunk_size": 4}, {"cache_implementation": "static"}],
    ids=str,
)
def test_generation_from_a_left_padded_batch(family, options):
    stock, mask = tiny(family), torch.ones_like(TOKENS)
    mask[0, :3] = 0
    options = {"max_new_tokens": 5, "min_new_tokens": 5, "do_sample": False} | options
    options |= {"return_dict_in_generate": True, "output_logits": True, "attention_mask": mask}
    ours, theirs = (each.generate(TOKENS, **options) for each in (patched(stock), stock))
    assert torch.equal(ours.sequences, theirs.sequences)
    assert distance(torch.stack(ours.logits), torch.stack(theirs.logits)) < 1e-5


@every_family
@pytest.mark.parametrize("prompt", [2, 5])
def test_a_recording_cache_rolls_back(family, prompt):
    stock, results = tiny(family), []
    for model in (stock, patched(stock)):
        cache = DynamicCache(config=stock.config)
        cache.activate_past_recording(recurrent_states_to_keep=3)
        results.append([])
        for length, rejected in [(prompt, 0), (4, 2), (1, 1), (3, 3), (2, 0), (1, 0)]:
            results[-1].append(model.base_model(TOKENS[:, :length], cache=cache, use_cache=True)[0])
            cache.crop(-rejected)
    assert distance(*(torch.cat(each, 1) for each in results)) < 1e-5


def test_assisted_decoding_gives_the_plain_text():
    stock, assistant = tiny("qwen3_5_text"), tiny("qwen3_5_text")
    assistant.lm_head.weight.add_(torch.randn_like(assistant.lm_head.weight), alpha=0.05)
    assistant.generation_config.assistant_confidence_threshold = 0
    options = {"max_new_tokens": 12, "min_new_tokens": 12, "do_sample": False}
    with FusedCalls() as calls:
        text = patched(stock).generate(TOKENS[:1], assistant_model=patched(assistant), **options)
    assert calls.with_state > 0
    assert torch.equal(text, stock.generate(TOKENS[:1], **options))


@every_hybrid
def test_packed_sequences_stay_apart(family):
    stock, parts = tiny(family), TOKENS[:1].split([2, 1, 6], 1)
    model, positions = patched(stock), torch.cat([torch.arange(part.numel()) for part in parts])
    packing = {"cu_seq_lens_q": torch.tensor([0, 2, 3, 9]).int(), "position_ids": positions[None]}
    apart = torch.cat([stock(part).logits for part in parts], 1)
    assert distance(model(TOKENS[:1], use_cache=False, **packing).logits, apart) < 1e-5
    with pytest.raises(ValueError, match="expected use_cache=False"):
        model(TOKENS[:1], **packing)
    with pytest.raises(ValueError, match="packed"):  # As the stock layer says.
        model(TOKENS[:1], seq_idx=torch.zeros(1, 9).int())


@every_hybrid
def test_a_cache_of_another_batch_fails_as_it_does_unpatched(family):
    layer, cache = (
        patched(tiny(family)).get_submodule(LAYER),
        DynamicCache(config=tiny(family).config),
    )
    layer(torch.randn(2, 3, 32), cache)
    with pytest.raises(RuntimeError, match="Sizes of tensors must match"):
        layer(torch.randn(1, 1, 32), cache)


@torch.enable_grad()
def test_a_gradient_reaches_a_prompt_through_a_frozen_models_cache():
    stock, gradients = tiny("mamba2").requires_grad_(False), []
    for model in (stock, patched(stock)):
        torch.manual_seed(0)
        prompt, cache = torch.randn(1, 3, 32, requires_grad=True), DynamicCache(config=stock.config)
        model(inputs_embeds=prompt, cache=cache, use_cache=True)
        later = model(TOKENS[:1, :4], cache=cache, use_cache=True).logits
        gradients += torch.autograd.grad(later.sin().sum(), prompt)
    assert distance(*gradients) < 1e-4


@every_family
def test_the_stock_code_runs_where_the_kernels_cannot(family):
    model = patched(tiny(family))
    assert state_calls(lambda: logits(model)) == 2
    with torch.enable_grad():
        assert state_calls(lambda: logits(model)) == 0
        assert state_calls(lambda: logits(model.requires_grad_(False))) == 2
    if "Experts" not in repr(model):  # Their grouped product has no float64.
        assert state_calls(lambda: logits(model.double())) == 0


def test_a_hook_can_bring_a_gradient_into_a_frozen_layer():
    layer = patched(tiny("qwen3_5_text")).requires_grad_(False).get_submodule(LAYER)
    shift = torch.zeros(1, requires_grad=True)
    layer.in_proj_qkv.register_forward_hook(lambda *arguments: arguments[-1] + shift)
    with torch.enable_grad():
        layer(torch.randn(1, 3, 32)).sum().backward()
    assert shift.grad.abs() > 0


def test_the_report_says_why_a_layer_is_left(monkeypatch):
    def reason(model):
        return fusedops.patch(model).left[LAYER]

    assert "where gradients are needed" in fusedops.patch(tiny("qwen3_5_text")).fused[LAYER]
    assert "its activation is gelu" in reason(tiny("qwen3_5_text", hidden_act="gelu"))
    assert "9 taps" in reason(tiny("qwen3_5_text", linear_conv_kernel_dim=9))
    assert "Accelerate" in reason(cpu_offload(tiny("qwen3_5_text"), torch.device("cpu")))
    model = patched(tiny("qwen3_5_text"))
    monkeypatch.setattr(modeling_qwen3_5, "l2norm", lambda x, **_: x / 4)
    assert state_calls(lambda: logits(model)) == 0
    assert "results differ" in reason(model)


def test_another_device_keeps_the_stock_layer():
    model = tiny("qwen3_5_text")
    layer = patched(model).get_submodule(LAYER).to("meta")
    assert state_calls(lambda: layer(torch.empty(1, 3, 32, device="meta"))) == 0
    conv = model.get_submodule(LAYER).conv1d
    with FakeTensorMode():
        conv.weight = torch.nn.Parameter(torch.empty(conv.weight.shape, device="cuda"), False)
    assert "cuda has no kernel for it" in fusedops.patch(model).left[LAYER]


def test_a_hook_on_qwen3_nexts_norm_sees_the_stock_shapes():
    stock, shapes = tiny("qwen3_next"), []
    for model in (stock, patched(stock)):
        norm = model.get_submodule(LAYER).norm
        norm.register_forward_pre_hook(lambda _, inputs: shapes.append([t.shape for t in inputs]))
        logits(model)
    assert shapes[0] == shapes[1]


@pytest.mark.parametrize("family", ["qwen3_5_text", "qwen3_next", "mamba2"])
def test_a_patched_layer_compiles_with_its_cache(family):
    model, graphs = patched(tiny(family)), []
    layer = model.get_submodule("backbone.layers.0.mixer" if family == "mamba2" else LAYER)

    def backend(graph, inputs):
        graphs.append(str(graph.graph))
        return torch._dynamo.lookup_backend("aot_eager")(graph, inputs)

    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, backend=backend)
    ours, theirs = (DynamicCache(config=model.config) for _ in range(2))
    for part in torch.randn(2, 6, 32).split([4, 1, 1], 1):
        assert distance(compiled(part, ours), layer(part, theirs)) < 1e-5
    assert all(graph.count("fusedops.causal_conv1d") == 1 for graph in graphs)
    if family == "mamba2":  # Its stock code does not compile.
        return
    with fusedops.simulate("950"):
        assert distance(compiled(part), layer(part)) < 1e-5
    assert "fusedops.gated_delta_rule" in graphs[-1]


@pytest.mark.parametrize("is_frozen", [True, False])
def test_an_exported_hybrid_can_be_called_with_gradients_on(is_frozen):
    model = patched(tiny("qwen3_5_text")).requires_grad_(not is_frozen)
    program = torch.export.export(model, (TOKENS,), {"use_cache": False})
    for name in ("causal_conv1d", "gated_delta_rule"):
        assert str(program.graph).count(f"fusedops.{name}") == is_frozen
    with torch.enable_grad():
        result = program.module()(TOKENS, use_cache=False).logits
    assert distance(result, logits(model)) < 1e-5


@every_family
@pytest.mark.parametrize("autocast", [False, True], ids=["bfloat16", "autocast"])
def test_a_16_bit_model_is_as_close_to_float32_as_the_stock_one(family, autocast):
    truth = tiny(family)
    stock = truth if autocast else copy.deepcopy(truth).bfloat16()
    name = "backbone.layers.0.mixer" if family == "mamba2" else LAYER
    x = torch.randn(8, 20, 32).to(stock.dtype)

    def run(model):
        layer, cache = model.get_submodule(name), DynamicCache(config=model.config)
        return torch.cat([layer(part.to(model.dtype), cache) for part in x.split([18, 1, 1], 1)], 1)

    with torch.autocast("cpu", enabled=autocast):
        ours, theirs = run(patched(stock)), run(stock)
    assert ours.dtype == theirs.dtype
    assert distance(ours, run(truth)) < 1.1 * distance(theirs, run(truth))
