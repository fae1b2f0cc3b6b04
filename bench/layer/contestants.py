"""Each way to do a batch. One that cannot gives None, and one that is absent raises ImportError."""

import importlib
import importlib.util
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import fusedops
from bench.layer.work import Run, Work
from bench.vllm import vllm_kernels

Contestant = Callable[[Work], Run | None]


def _transposed(states: Tensor) -> Tensor:
    """The same values, with the other of the last two axes innermost."""
    return states.mT.contiguous().mT


def our_conv(w: Work, transposed: bool = False) -> Run:
    states = w.turns(_transposed(w.conv_states()) if transposed else w.conv_states())
    return lambda: fusedops.causal_conv1d(w.x, w.weight, state=next(states))


def our_rule(w: Work, transposed: bool = False) -> Run:
    states = w.turns(_transposed(w.rule_states()) if transposed else w.rule_states())
    return lambda: fusedops.gated_delta_rule(
        w.q, w.k, w.v, w.a, w.b, A_log=w.a_log, dt_bias=w.dt_bias, state=next(states)
    )


def copy_of_input(w: Work) -> Run:
    return w.x.clone


def pass_over_states(w: Work) -> Run | None:
    states = w.turns(w.rule_states())
    return (lambda: next(states).neg_()) if w.length == 1 else None


def _shifted_products(x: Tensor, weight: Tensor, state: Tensor) -> Tensor:
    window, length = torch.cat([state, x], 1), x.shape[1]
    state.copy_(window[:, length:])
    products = [window[:, j : j + length].float() * tap for j, tap in enumerate(weight)]
    return F.silu(sum(products[1:], products[0])).to(x.dtype)


def compiled_conv(w: Work) -> Run:
    """The weights are transposed beforehand, in its favour."""
    function = torch.compile(_shifted_products, fullgraph=True, dynamic=False)
    states, weight = w.turns(w.conv_states()), w.weight.mT.contiguous()
    return lambda: function(w.x, weight, next(states))


def _qwen() -> Any:
    return importlib.import_module("transformers.models.qwen3_5.modeling_qwen3_5")


def transformers_conv(w: Work) -> Run:
    states, update = w.turns(w.conv_states().mT.contiguous()), _qwen().causal_conv1d_update
    return lambda: update(w.x.mT, next(states), w.weight, None, "silu").mT


def _gates(w: Work) -> tuple[Tensor, Tensor]:
    return -w.a_log.exp() * F.softplus(w.a.float() + w.dt_bias), w.b.float().sigmoid()


def transformers_rule(w: Work) -> Run:
    form = "recurrent" if w.length == 1 else "chunk"
    rule, states = getattr(_qwen(), f"torch_{form}_gated_delta_rule"), w.turns(w.rule_states())
    options = {"output_final_state": True, "use_qk_l2norm_in_kernel": True}
    return lambda: rule(w.q, w.k, w.v, *_gates(w), initial_state=next(states), **options)[0]


@cache
def vllm_conv(w: Work) -> Run | None:
    update, states = vllm_kernels().causal_conv1d_update_cpu_vec, w.conv_states().mT
    slots, x = w.turns(torch.arange(len(states), dtype=torch.int32)), w.x[:, 0]
    if w.length > 1:
        return None
    return lambda: update(x, states, w.weight, None, "silu", next(slots), None, -1)


def vllm_rule(w: Work) -> Run | None:
    ops, states = vllm_kernels(), w.rule_states()
    slots = w.turns(torch.arange(len(states), dtype=torch.int32))
    offsets = torch.arange(w.count + 1, dtype=torch.int32) * w.length
    q, k, v = (tensor.flatten(0, 1)[None].contiguous() for tensor in (w.q, w.k, w.v))
    a, b = w.a.flatten(0, 1), w.b.flatten(0, 1)
    if w.x.dtype != torch.bfloat16:
        return None
    if w.length == 1:
        step = ops.fused_sigmoid_gating_delta_rule_update_cpu
        return lambda: step(w.a_log, w.dt_bias, q, k, v, a, b, states, next(slots), offsets, True)

    def prefill() -> Any:
        g, beta = ops.fused_gdn_gating_cpu(w.a_log, a, b, w.dt_bias)
        rule = ops.chunk_gated_delta_rule_cpu
        return rule(q, k, v, g, beta, states, True, offsets, False, True, next(slots), 1e-6)[0]

    return prefill


def _onnx(
    op: str, w: Work, inputs: list[Tensor], at: int, states: Tensor, y: Tensor, **attributes: Any
) -> Run:
    """The kernel alone, on bound float32 tensors that are prepared beforehand, in its favour."""
    onnx, runtime = map(importlib.import_module, ("onnx", "onnxruntime"))
    names, results = [f"input{i}" for i in range(len(inputs) + 1)], ["y", "state"]
    node = onnx.helper.make_node(op, names, results, domain="com.microsoft", **attributes)
    declare = partial(onnx.helper.make_tensor_value_info, elem_type=1, shape=None)
    graph = onnx.helper.make_graph([node], op, [*map(declare, names)], [*map(declare, results)])
    sets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid("com.microsoft", 1)]
    model = onnx.helper.make_model(graph, opset_imports=sets, ir_version=10)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Once a call has ended.
    session = runtime.InferenceSession(model.SerializeToString(), options)
    inputs = [tensor.float().contiguous() for tensor in inputs]
    turns, bindings = w.turns(states), {}

    def run() -> Tensor:
        state = next(turns)
        if state not in bindings:
            bindings[state] = binding = session.io_binding()
            for name, t in zip(
                names + results, [*inputs[:at], state, *inputs[at:], y, state], strict=True
            ):
                bind = binding.bind_output if name in results else binding.bind_input
                bind(name, "cpu", 0, 1, list(t.shape), t.data_ptr())
        session.run_with_iobinding(bindings[state])
        return y

    return run


def onnx_conv(w: Work) -> Run:
    inputs = [w.x.mT, w.weight[:, None], torch.zeros(len(w.weight))]
    states, y = w.conv_states().mT.float().contiguous(), torch.empty(w.x.mT.shape)
    run = _onnx("CausalConvWithState", w, inputs, 3, states, y, activation="silu")
    return lambda: run().mT


def onnx_rule(w: Work) -> Run:
    q, k = (F.normalize(tensor.float(), dim=-1).flatten(2) for tensor in (w.q, w.k))
    inputs, y = [q, k, w.v.flatten(2), *_gates(w)], torch.empty(w.v.flatten(2).shape)
    heads = {"q_num_heads": w.q.shape[2], "kv_num_heads": w.v.shape[2]}
    return _onnx(
        "LinearAttention", w, inputs, 3, w.rule_states(), y, update_rule="gated_delta", **heads
    )


OURS = ("ours", "ours, transposed state")
YARDSTICKS = ("a copy", "one pass")
"""They compute nothing."""
CONTESTANTS: dict[str, dict[str, Contestant]] = {
    "causal_conv1d": {
        OURS[0]: our_conv,
        OURS[1]: partial(our_conv, transposed=True),
        "Transformers": transformers_conv,
        "torch.compile": compiled_conv,
        "vLLM": vllm_conv,
        "ONNX Runtime": onnx_conv,
        "a copy": copy_of_input,
    },
    "gated_delta_rule": {
        OURS[0]: our_rule,
        OURS[1]: partial(our_rule, transposed=True),
        "Transformers": transformers_rule,
        "vLLM": vllm_rule,
        "ONNX Runtime": onnx_rule,
        "one pass": pass_over_states,
    },
}
