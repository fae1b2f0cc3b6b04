"""The gated delta rule: its function and its shape rule."""

import math
from typing import Any

from torch import Tensor

from fusedops._dispatch.checks import check_kind, check_like, check_parameter, expect
from fusedops._dispatch.library import ops
from fusedops._dispatch.stateful import call_with_state, check_sequences, register_stateful

MAX_HEAD_SIZE = 256
_RULE = "gated_delta_rule"
_gated_delta_rule = ops.gated_delta_rule


def gated_delta_rule(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    *,
    scale: float | None = None,
    l2norm: bool = True,
    A_log: Tensor | None = None,
    dt_bias: Tensor | None = None,
    state: Tensor | None = None,
    offsets: Tensor | None = None,
    slots: Tensor | None = None,
    has_state: Tensor | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """The recurrence of Gated DeltaNet, for prefill, decoding or a mix. It has no gradient.

    For each token, and value head ``j`` with key head ``j // (HV / H)``::

        S = exp(g) * S;  d = beta * (v - S^T k);  S += k d^T;  o = scale * S^T q

    Args:
        q: ``[B, L, H, K]``, or with ``offsets``, ``[tokens, H, K]``. K is at most 256.
        k: Like ``q``.
        v: ``[B, L, HV, V]``, where H divides HV, and V is at most 256.
        g: ``[B, L, HV]``, of the type of ``q`` or float32, as are the next three and the state.
        beta: ``[B, L, HV]``.
        scale: By default ``K ** -0.5``.
        l2norm: Whether to multiply each ``q`` and ``k`` by ``rsqrt(its sum of squares + 1e-6)``.
        A_log: ``[HV]``. With it, ``g`` stands for ``-exp(A_log) * softplus(g + dt_bias)``, and
            ``beta`` for ``sigmoid(beta)``.
        dt_bias: ``[HV]``, given together with ``A_log``.
        state: ``[slots, HV, K, V]``, read and updated in place. Pass ``state.mT`` for one that is
            stored as ``[slots, HV, V, K]``. Without it, sequences start from zero.
        out: Where to write. It may be exactly ``v``.

    ``offsets``, ``slots`` and ``has_state`` are those of ``causal_conv1d``.

    Returns:
        ``out``, or a new contiguous tensor like ``v``.
    """
    options: dict[str, Any] = {}
    if scale is not None:
        options["scale"] = scale
    if l2norm is not True:
        options["l2norm"] = l2norm
    tensors = q, k, v, g, beta, A_log, dt_bias, state, offsets, slots, has_state
    return call_with_state(_gated_delta_rule, tensors, out, options)


def check_delta_rule(q: Tensor, k: Tensor, v: Tensor, *rest: Any, scale: Any, **_: Any) -> Tensor:
    g, beta, a_log, dt_bias, *sequences = rest
    check_sequences(_RULE, "q", q, 2, *sequences)
    check_like(_RULE, "k", k, q)
    check_kind(_RULE, "v", v, q)
    expect(v.ndim == q.ndim, _RULE, "v", "has shape", v.shape, "as many axes as q")
    *tokens, key_heads, key_size = q.shape
    heads, size = v.shape[-2:]
    check_parameter(_RULE, "v", v, [*tokens, heads, size], q)
    is_grouped = heads % key_heads == 0 if key_heads else heads == 0
    expect(is_grouped, _RULE, "v", "has shape", v.shape, "a multiple of q's heads")
    for name, extent in (("q", key_size), ("v", size)):
        expect(
            1 <= extent <= MAX_HEAD_SIZE, _RULE, name, "has a last extent of", extent, "1 to 256"
        )
    for name, tensor in (("g", g), ("beta", beta)):
        check_parameter(_RULE, name, tensor, [*tokens, heads], q)
    is_pair = (a_log is None) == (dt_bias is None)
    expect(is_pair, _RULE, "A_log or dt_bias", "is", "missing", "the two together")
    for name, tensor in (("A_log", a_log), ("dt_bias", dt_bias)):
        check_parameter(_RULE, name, tensor, [heads], q)
    if (state := sequences[0]) is not None:
        check_parameter(_RULE, "state", state, [state.shape[0], heads, key_size, size], q)
    expect(scale is None or math.isfinite(scale), _RULE, "scale", "is", scale, "a finite value")
    return v


register_stateful(ops.gated_delta_rule, check_delta_rule)
