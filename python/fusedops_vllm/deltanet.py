"""The core of a Gated DeltaNet layer: two calls for a whole batch, in vLLM's own state pages."""

from functools import cache
from importlib import import_module
from typing import Any
from weakref import WeakSet

import torch
from torch import Tensor

from fusedops._ops.conv import MAX_TAPS, causal_conv1d
from fusedops._ops.delta_rule import MAX_HEAD_SIZE, gated_delta_rule

_HOME = "vllm.model_executor.layers.mamba.ops.cpu.gdn_attention"
STOCK_FUNCTIONS = [
    f"{_HOME}:{name}"
    for name in ("cpu_gdn_attention_core", "_cpu_gdn_attention_nonspec", "_unpacked_conv_weight")
]
_TAKEN: WeakSet[Any] = WeakSet()


def objection(layer: Any) -> str | None:
    _no_slot()  # So that a vLLM without it is left.
    dtype, (window, state) = layer.model_config.dtype, layer.get_state_dtype()
    if layer.num_spec:
        return "speculative decoding is on"
    if window != dtype or state not in (dtype, torch.float32):
        return f"its caches are {window} and {state}"
    if layer.conv_kernel_size > MAX_TAPS or max(layer.head_k_dim, layer.head_v_dim) > MAX_HEAD_SIZE:
        return f"it has over {MAX_TAPS} taps, or heads of over {MAX_HEAD_SIZE}"
    return None if layer.activation == "silu" else f"its activation is {layer.activation}"


@cache
def _no_slot() -> int:
    return int(import_module("vllm.v1.attention.backends.utils").NULL_BLOCK_ID)


def take(layer: Any) -> None:
    _reroute()
    _TAKEN.add(layer)


@cache
def _reroute() -> None:
    """vLLM's operator looks this function up at each call, in compiled mode too."""
    home: Any = import_module(_HOME)
    stock = home._cpu_gdn_attention_nonspec

    def core(layer: Any, batch: Any, qkv: Tensor, b: Tensor, a: Tensor, out: Tensor) -> None:
        if layer not in _TAKEN:
            stock(layer, batch, qkv, b, a, out)
            return
        (windows, states), sequences = layer.kv_cache, _sequences(batch)
        if home.is_conv_state_dim_first():
            windows = windows.mT
        weight, bias = home._unpacked_conv_weight(layer), layer.conv1d.bias
        qkv = causal_conv1d(qkv, weight, bias, state=windows, **sequences)
        _delta_rule(layer, qkv, a, b, states, out, sequences)

    home._cpu_gdn_attention_nonspec = core


def _sequences(batch: Any) -> dict[str, Any]:
    """Those that decode come first, and always have a state."""
    count, has_state = batch.num_decodes + batch.num_prefills, None
    if batch.num_prefills:
        has_state = batch.has_initial_state[:count].clone()
        has_state[: batch.num_decodes] = True
    slots = batch.non_spec_state_indices_tensor[:count]
    return {
        "offsets": batch.non_spec_query_start_loc[: count + 1],
        "slots": slots.masked_fill(slots == _no_slot(), -1),
        "has_state": has_state,
    }


def _delta_rule(
    layer: Any, qkv: Tensor, a: Tensor, b: Tensor, states: Tensor, out: Tensor, sequences: Any
) -> None:
    keys, key_size = layer.key_dim // layer.tp_size, layer.head_k_dim
    q, k = qkv[:, : 2 * keys].unflatten(1, (2, -1, key_size)).unbind(1)
    v = qkv[:, 2 * keys :].view(out.shape)
    # A page is declared as [V, K], and vLLM's CPU kernels keep [K, V] in it.
    state = states.view(*states.shape[:2], key_size, layer.head_v_dim)
    gates = {"A_log": layer.A_log, "dt_bias": layer.dt_bias}
    gated_delta_rule(q, k, v, a, b, state=state, out=out, **gates, **sequences)
