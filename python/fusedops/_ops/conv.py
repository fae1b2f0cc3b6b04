"""The causal convolution: its function and its shape rule."""

from typing import Any, Literal

from torch import Tensor

from fusedops._dispatch.checks import check_kind, check_parameter, expect
from fusedops._dispatch.library import ops
from fusedops._dispatch.stateful import call_with_state, check_sequences, register_stateful

MAX_TAPS = 8
_CONV = "causal_conv1d"
_causal_conv1d = ops.causal_conv1d


def causal_conv1d(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    *,
    activation: Literal["silu"] | None = "silu",
    state: Tensor | None = None,
    offsets: Tensor | None = None,
    slots: Tensor | None = None,
    has_state: Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Convolves each channel along the tokens, for prefill, decoding or a mix. It has no gradient.

    ``y[t, c] = activation(bias[c] + sum over j of weight[c, j] * x[t - (W - 1) + j, c])``

    Args:
        x: ``[B, L, C]``, or with ``offsets``, ``[tokens, C]``.
        weight: ``[C, W]`` with W from 1 to 8, of the type of ``x`` or float32.
        bias: ``[C]``, likewise.
        state: ``[slots, S, C]`` of the type of ``x``: the last ``S >= W - 1`` inputs, newest last.
            It is read and updated in place. Without it, sequences start from zero.
        offsets: ``[B + 1]``, int32 or int64: where each packed sequence starts, and the last ends.
        slots: ``[B]``, int32 or int64: each sequence's slot, by default its index. A negative one
            is padding: its outputs are zero, and no state is touched.
        has_state: ``[B]``, bool. Where false, the slot counts as zero, and is then written.
        out: Where to write. It shares no memory with another tensor.

    Returns:
        ``out``, or a new contiguous tensor like ``x``.
    """
    options: dict[str, Any] = {}
    if activation != "silu":
        options["activation"] = "none" if activation is None else activation
    tensors = x, weight, bias, state, offsets, slots, has_state
    return call_with_state(_causal_conv1d, tensors, out, options)


def check_conv(x: Tensor, weight: Tensor, bias: Any, *sequences: Any, activation: str) -> Tensor:
    check_sequences(_CONV, "x", x, 1, *sequences)
    channels, taps = x.shape[-1], weight.shape[-1] if weight.ndim else 0
    check_parameter(_CONV, "weight", weight, [channels, taps], x)
    expect(1 <= taps <= MAX_TAPS, _CONV, "weight", "has shape", weight.shape, "1 to 8 taps")
    check_parameter(_CONV, "bias", bias, [channels], x)
    if (state := sequences[0]) is not None:
        check_kind(_CONV, "state", state, x)
        for fits in (state.shape[1] >= taps - 1, state.shape[2] == channels):
            expect(fits, _CONV, "state", "has shape", state.shape, "[slots, W - 1 or more, C]")
    expect(activation in ("silu", "none"), _CONV, "activation", "is", activation, "silu or None")
    return x


register_stateful(ops.causal_conv1d, check_conv)
