"""The convolution and the delta rule on Transformers' own cache, which they leave as it would."""

from typing import Any

import torch
from torch import Tensor

from fusedops._npu import npu_takes_strides
from fusedops._ops.conv import causal_conv1d
from fusedops._ops.delta_rule import gated_delta_rule


def _beside(tensor: Any, model: Tensor) -> Any:
    """In a type that the operators take for it."""
    return tensor if tensor is None or tensor.dtype == model.dtype else tensor.float()


def convolve(conv: Any, x: Tensor, cache: Any, index: int, offsets: Tensor | None = None) -> Tensor:
    """The cache holds the last W tokens of ``x`` as ``[B, C, W]``. Packed sequences have none."""
    weight, bias = _beside(conv.weight, x).squeeze(1), _beside(conv.bias, x)
    if cache is None:
        return causal_conv1d(x, weight, bias, offsets=offsets)
    length, taps = x.shape[1], weight.shape[1]
    past, is_recording = cache.get_conv_state(index, state_idx=0), cache.is_recording_past(index)
    is_step = past is not None and length == 1 and not is_recording and past.dtype == x.dtype
    if is_step and (x.is_cpu or npu_takes_strides()):
        y = causal_conv1d(x, weight, bias, state=past.mT)
        cache.increase_count(index, 0)
        return y

    # A copy, for the cache updates its own. One that records may hold more tokens, or fewer.
    if past is not None:
        past = torch.nn.functional.pad(past[..., -taps:].to(x.dtype), (taps, 0)).mT.contiguous()
    y = causal_conv1d(x, weight, bias, state=past)
    # Given all the tokens, the cache would copy them only to keep the last. So it must be told of
    # the others, for which it has no method.
    kept = x if is_recording else x[:, -taps:]
    cache.update_conv_state(kept.mT, index, state_idx=0, conv_kernel_size=taps)
    cache.layers[index].cumulative_length_linear.add_(length - kept.shape[1])
    return y


def recur(
    tokens: tuple[Tensor, ...],
    a_log: Tensor | None,
    dt_bias: Tensor | None,
    state: Tensor | None,
    cache: Any,
    index: int,
    offsets: Tensor | None,
) -> Tensor:
    """``tokens`` are q, k, v and the inputs of g and beta. ``state`` is the cache's, if any."""
    q, k, v, a, b = tokens
    tokens = q, k, v, _beside(a, q), _beside(b, q)
    options: dict[str, Any] = {"A_log": _beside(a_log, q), "dt_bias": _beside(dt_bias, q)}
    if cache is None:
        return gated_delta_rule(*tokens, offsets=offsets, **options)

    count, length = v.shape[:2]
    if state is None:
        state = v.new_zeros(count, v.shape[2], q.shape[3], v.shape[3], dtype=torch.float32)
    elif cache.is_recording_past(index) or state.dtype != torch.float32:
        state = state.to(torch.float32, copy=True)
    # To roll back, the cache wants the state before each of the last tokens.
    kept = min(cache.get_recurrent_states_to_keep(index), length)
    if kept == 0:
        o = gated_delta_rule(*tokens, state=state, **options)
        cache.update_recurrent_state(state, index)
        return o
    outputs, states = [], []
    sizes = [length - kept] * (length > kept) + [1] * kept
    for piece in zip(*(tensor.split(sizes, 1) for tensor in tokens), strict=True):
        outputs.append(gated_delta_rule(*piece, state=state, **options))
        states.append(state.clone())
    cache.update_recurrent_state(states, index)
    return torch.cat(outputs, 1)
