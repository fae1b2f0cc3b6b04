"""Tiny seeded models of each family."""

import copy

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoConfig, AutoModelForCausalLM, Cache

import fusedops

KNOWS_LAYERS = hasattr(Cache, "get_recurrent_states_to_keep")
DENSE = {
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
}
HYBRID = {
    "layer_types": ["linear_attention", "full_attention"],
    **{f"linear_{kind}_head_dim": 8 for kind in ("key", "value")},
    **{"linear_num_key_heads": 2, "linear_num_value_heads": 4},
}
EXPERTS = {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16}
SHARED = {"shared_expert_intermediate_size": 16}
ROUTED = {
    **{"n_routed_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    **{"n_group": 1, "topk_group": 1, "first_k_dense_replace": 1},
}
LATENT = {
    **{"q_lora_rank": 16, "kv_lora_rank": 8, "v_head_dim": 8},
    **{"qk_rope_head_dim": 16, "qk_nope_head_dim": 8},
}
SPECIAL = {"pad_token_id": 0, "eos_token_id": 1}  # The defaults are past our vocabulary.
# Transformers 5.4 refuses its own default for these two, which is a bool.
OLMO = SPECIAL | ({} if KNOWS_LAYERS else {"tie_word_embeddings": 0})
MAMBA = {"hidden_size": 32, "num_heads": 4, "head_dim": 16, "n_groups": 2, "state_size": 8}

# The settings of each, and how many norms and FFNs it has.
FAMILIES = {
    "llama": (DENSE, 7),
    "qwen2": (DENSE, 7),
    "qwen2_moe": (DENSE | EXPERTS | SHARED, 9),
    "qwen3": (DENSE, 11),
    "qwen3_moe": (DENSE | EXPERTS, 11),
    "qwen3_next": (DENSE | HYBRID | EXPERTS | SHARED, 12),
    "qwen3_5_text": (DENSE | HYBRID, 10),
    "qwen3_5_moe_text": (DENSE | HYBRID | EXPERTS | SHARED, 12),
    "mistral": (DENSE, 7),
    "mixtral": (DENSE | {"num_local_experts": 4}, 7),
    "deepseek_v3": (DENSE | LATENT | ROUTED, 12),
    "granite": (DENSE, 7),
    "gemma3_text": (DENSE, 15),
    "phi3": (DENSE | SPECIAL, 7),
    "glm4": (DENSE | SPECIAL, 11),
    "glm4_moe": (DENSE | ROUTED, 8),
    "gpt_oss": (DENSE | {"num_local_experts": 4, "num_experts_per_tok": 2, "swiglu_limit": 1.0}, 7),
    "olmo2": (DENSE | OLMO, 11),
    "olmo3": (DENSE | OLMO, 11),
    "olmo_hybrid": (DENSE | HYBRID | SPECIAL, 10),
    "mamba2": (MAMBA | {"chunk_size": 4}, 5),
}
TOKENS = torch.arange(3, 21).view(2, 9)


def config(family, **settings):
    settings = FAMILIES[family][0] | settings
    return AutoConfig.for_model(family, vocab_size=64, num_hidden_layers=2, **settings)


@torch.no_grad()
def tiny(family="llama", dtype=torch.float32, seed=0, **settings):
    torch.manual_seed(seed)
    model = AutoModelForCausalLM.from_config(config(family, **settings))
    for name, parameter in model.named_parameters():
        # Weights of 1 would hide a wrong norm, and small ones a wrong FFN.
        parameter.add_(torch.randn_like(parameter), alpha=0.3 if "norm" in name else 0.1)
    return model.to(dtype).eval()


def logits(model):
    return model(TOKENS.to(model.device), use_cache=False).logits


class FusedCalls(TorchDispatchMode):
    """``count`` is of those that norms and FFNs make."""

    count = attention_gates = with_state = 0

    def __torch_dispatch__(self, op, _types, arguments=(), options=None):
        name = op._opname if op.namespace == "fusedops" else None
        self.count += name in ("silu_mul", "gelu_mul", "clipped_silu_mul", "layer_norm_fwd")
        self.attention_gates += name == "sigmoid_mul"
        self.with_state += name in ("causal_conv1d", "gated_delta_rule")
        return op(*arguments, **options or {})


def fused_calls(model):
    with FusedCalls() as calls:
        logits(model)
    return calls.count


def patched(model):
    model = copy.deepcopy(model)
    fusedops.patch(model)
    return model


def distance(a, b):
    return (a.double() - b.double()).norm() / b.double().norm()
