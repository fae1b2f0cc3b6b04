"""Whole layers: Gated DeltaNet, the attention with an output gate, and Mamba-2's mixer."""

import sys
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar

import torch
from torch import Tensor

from fusedops._dispatch.library import untraced
from fusedops._dispatch.recording import may_record
from fusedops._dispatch.widen import DTYPES, widen_pair
from fusedops._ops.conv import MAX_TAPS
from fusedops._ops.delta_rule import MAX_HEAD_SIZE
from fusedops._ops.gate import sigmoid_mul
from fusedops.transformers.cached import convolve, recur
from fusedops.transformers.forms import Draw, Form, Sample, has_hooks

_CONVOLUTION = ("causal_conv1d_forward", "causal_conv1d_fn", "causal_conv1d_update")
_DELTA_RULE = ("torch_chunk_gated_delta_rule", "torch_recurrent_gated_delta_rule", "l2norm")
_DEVICES = ("cpu", "npu")
_HIDDEN = 6  # The width of a trial's input.


def _home(module: Any) -> Any:
    """The file that defines the module's stock class."""
    for kind in type(module).__mro__:
        if kind.__module__.startswith("transformers.models."):
            return sys.modules[kind.__module__]
    raise TypeError(f"{type(module).__name__} is not a class of Transformers")


@untraced
def _is_exporting() -> bool:
    """Untraced, since PyTorch 2.10 would take it for true under torch.compile."""
    return torch.compiler.is_exporting()


def _tokens(draw: Draw) -> Tensor:
    return draw(3, 9 * _HIDDEN).view(3, 9, _HIDDEN) / 8


def _projection(draw: Draw, outputs: int) -> Any:
    weight = draw(outputs * _HIDDEN).view(outputs, _HIDDEN) - 0.5
    return lambda x: x @ weight.to(x.dtype).mT


class _Product(torch.nn.Module):
    """Stands in for a gated norm."""

    def forward(self, x: Tensor, gate: Tensor) -> Tensor:
        return x * gate.cos()


def _new_cache(kind: str) -> Any:
    caches = sys.modules["transformers.cache_utils"]
    return caches.Cache(layers=[getattr(caches, kind)()])


class _Layer(Form):
    """Its trial feeds a prompt, a token and a few more through one cache."""

    tolerance = 1e-5  # Its sums cancel.

    @staticmethod
    def version_objection(module: Any, *functions: str) -> str | None:
        if all(hasattr(_home(module), name) for name in functions):
            return None
        return "it is not the layer of Transformers 5.25 that we know"


class _Convolving(_Layer):
    """The kernels have no gradients, and a GPU has none of them. The stock code does the rest."""

    replaced: ClassVar[tuple[str, ...]] = _CONVOLUTION

    @classmethod
    def objection(cls, module: Any) -> str | None:
        return cls.version_objection(module, *cls.replaced) or cls._setting_objection(module)

    @classmethod
    def _setting_objection(cls, module: Any) -> str | None:
        conv = module.conv1d
        weight = conv.weight
        if module.activation not in ("silu", "swish"):
            return f"its activation is {module.activation}"
        if "_hf_hook" in vars(conv):
            return "Accelerate moves its convolution's weights"
        if weight.shape[-1] > MAX_TAPS:
            return f"its convolution has {weight.shape[-1]} taps"
        if not (weight.device.type in _DEVICES or weight.is_meta):
            return f"{weight.device.type} has no kernel for it"
        return None

    @classmethod
    def bypassed(cls, module: Any) -> tuple[object, ...]:
        home = _home(module)
        return *(getattr(home, name, None) for name in cls.replaced), torch.nn.functional.silu

    @classmethod
    def can_run(cls, module: Any, x: Tensor, cache: Any, options: dict[str, Any]) -> bool:
        weight = module.conv1d.weight
        if x.device != weight.device or x.device.type not in _DEVICES:
            return False
        if x.dtype not in DTYPES or weight.dtype not in DTYPES:
            return False
        if hasattr(x, "placements") or hasattr(weight, "placements") or "cache_params" in options:
            return False
        if cls._setting_objection(module):
            return False
        past = None if cache is None else cache.get_conv_state(module.layer_idx, state_idx=0)
        if past is not None and past.shape[0] != x.shape[0]:
            return False
        # An exported program may later be called with gradients on.
        if (torch.is_grad_enabled() or _is_exporting()) and any(
            p.requires_grad for p in module.parameters()
        ):
            return False
        return not may_record(x, past)

    @staticmethod
    def _convolution(draw: Draw, channels: int, bias: bool) -> Any:
        weight = draw(channels * 4).view(channels, 1, 4)
        return SimpleNamespace(
            weight=weight, bias=draw(channels) if bias else None, kernel_size=[4]
        )

    @classmethod
    def trial(cls, method: Any, stand_in: Any, *inputs: Tensor) -> list[Tensor]:
        (x,), cache = inputs, _new_cache("LinearAttentionLayer")
        mask = torch.tensor([[1, 1, 1], [0, 1, 1], [1, 1, 1]])
        results = [method(stand_in, x[:, :3], cache=cache, attention_mask=mask)]
        results += [method(stand_in, part, cache=cache) for part in x[:, 3:].split([1, 5], 1)]
        layer = cache.layers[0]
        states = layer.conv_states[0], layer.recurrent_states[0], layer.cumulative_length_linear
        return [*results, *states]


class DeltaNet(_Convolving):
    title = "Gated DeltaNet layer; the stock code runs where gradients are needed"
    replaced = _CONVOLUTION + _DELTA_RULE
    norm: ClassVar[str] = "norm"
    out_proj: ClassVar[str] = "out_proj"

    @classmethod
    def _setting_objection(cls, module: Any) -> str | None:
        if max(module.head_k_dim, module.head_v_dim) > MAX_HEAD_SIZE:
            return f"its heads are wider than {MAX_HEAD_SIZE}"
        return super()._setting_objection(module)

    @staticmethod
    def project(module: Any, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The convolution's input, z, and the inputs of beta and g."""
        qkv, z = module.in_proj_qkv(x), module.in_proj_z(x)
        return qkv, z.reshape(-1, module.head_v_dim), module.in_proj_b(x), module.in_proj_a(x)

    @staticmethod
    def gates(module: Any, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Any, Any]:
        """The delta rule's g, beta, A_log and dt_bias."""
        return a, b, module.A_log, module.dt_bias

    @classmethod
    def run(
        cls,
        module: Any,
        hidden_states: Tensor,
        cache: Any = None,
        attention_mask: Any = None,
        **options: Any,
    ) -> Any:
        index, offsets = module.layer_idx, options.get("cu_seq_lens_q")
        if not cls.can_run(module, hidden_states, cache, options):
            return None
        if offsets is None and options.get("seq_idx") is not None:
            return None
        if offsets is not None and cache is not None:  # The attention would mix them too.
            raise ValueError(
                f"{type(module).__name__}: a cache cannot keep packed sequences apart; expected "
                "use_cache=False with cu_seq_lens_q"
            )
        state = None if cache is None else cache.get_recurrent_state(index, state_idx=0)
        x = _home(module).apply_mask_to_padding_states(hidden_states, attention_mask)
        qkv, z, b, a = cls.project(module, x)
        if may_record(qkv, b, a, state):
            return None
        a, b, a_log, dt_bias = cls.gates(module, a, b)
        if offsets is not None:
            qkv, a, b = qkv.flatten(0, 1), a.flatten(0, 1), b.flatten(0, 1)
        qkv = convolve(module.conv1d, qkv, cache, index, offsets)
        q, k, v = qkv.split_with_sizes([module.key_dim, module.key_dim, module.value_dim], -1)
        batch = qkv.shape[:-1]
        keys, values = (*batch, -1, module.head_k_dim), (*batch, -1, module.head_v_dim)
        tokens = q.view(keys), k.view(keys), v.view(values), a, b
        o = recur(tokens, a_log, dt_bias, state, cache, index, offsets)
        del qkv, q, k, v, tokens  # They would set the peak of memory.
        norm, out_proj = getattr(module, cls.norm), getattr(module, cls.out_proj)
        return out_proj(norm(o.view(z.shape), z).reshape(*x.shape[:2], -1))

    @classmethod
    def sample(cls, module: Any, draw: Draw) -> Sample:
        members = {
            **{"num_k_heads": 2, "num_v_heads": 4, "head_k_dim": 3, "head_v_dim": 2},
            **{"key_dim": 6, "value_dim": 8, "layer_idx": 0, "A_log": draw(4), "dt_bias": draw(4)},
            "conv1d": cls._convolution(draw, 20, bias=False),
            cls.norm: _Product(),
            cls.out_proj: torch.asinh,
        }
        widths = {"qkv": 20, "z": 8, "b": 4, "a": 4, "qkvz": 28, "ba": 8}
        members |= {f"in_proj_{name}": _projection(draw, n) for name, n in widths.items()}
        return members, [_tokens(draw)]


class InterleavedDeltaNet(DeltaNet):
    """Qwen3-Next projects each key head's q, k, v and z side by side."""

    @classmethod
    def bypassed(cls, module: Any) -> tuple[object, ...]:
        name = "fix_query_key_value_ordering"
        return *super().bypassed(module), getattr(type(module), name, None), vars(module).get(name)

    @staticmethod
    def project(module: Any, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        heads, size = module.num_k_heads, module.head_k_dim
        values = module.value_dim // heads
        by_head = module.in_proj_qkvz(x).unflatten(-1, (heads, -1))
        *parts, z = by_head.split([size, size, values, values], -1)
        b, a = module.in_proj_ba(x).unflatten(-1, (heads, 2, -1)).unbind(-2)
        # The convolution's weights and its cache have all of q first.
        qkv = by_head.new_empty(*x.shape[:2], 2 * module.key_dim + module.value_dim)
        for start, part in zip((0, module.key_dim, 2 * module.key_dim), parts, strict=True):
            qkv.narrow(-1, start, heads * part.shape[-1]).unflatten(-1, (heads, -1)).copy_(part)
        z = z.unflatten(-1, (-1, module.head_v_dim))
        if has_hooks(module.norm):  # They see what the stock code shows them, which takes a copy.
            z = z.flatten(0, -2)
        return qkv, z, b.flatten(-2), a.flatten(-2)


class OlmoDeltaNet(DeltaNet):
    """It has a projection for each input, and may let beta reach 2."""

    norm, out_proj = "o_norm", "o_proj"

    @staticmethod
    def project(module: Any, x: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        qkv = torch.cat([module.q_proj(x), module.k_proj(x), module.v_proj(x)], -1)
        z = module.g_proj(x).reshape(-1, module.head_v_dim)
        return qkv, z, module.b_proj(x), module.a_proj(x)

    @staticmethod
    def gates(module: Any, a: Tensor, b: Tensor) -> tuple[Tensor, Tensor, Any, Any]:
        if not module.allow_neg_eigval:
            return DeltaNet.gates(module, a, b)
        step = torch.nn.functional.softplus(a.float() + module.dt_bias)
        return -module.A_log.float().exp() * step, 2 * b.float().sigmoid(), None, None

    @classmethod
    def sample(cls, module: Any, draw: Draw) -> Sample:
        members, inputs = super().sample(module, draw)
        widths = {"q": 6, "k": 6, "v": 8, "g": 8, "b": 4, "a": 4}
        return members | {
            f"{name}_proj": _projection(draw, n) for name, n in widths.items()
        }, inputs


class Mamba2Mixer(_Convolving):
    title = "Mamba-2's convolution; the stock code runs where gradients are needed"

    @classmethod
    def objection(cls, module: Any) -> str | None:
        return cls.version_objection(module, "mamba2_scan_forward") or super().objection(module)

    @classmethod
    def run(
        cls,
        module: Any,
        hidden_states: Tensor,
        cache: Any = None,
        attention_mask: Any = None,
        **options: Any,
    ) -> Any:
        # The scan is the stock one, which cannot keep packed sequences apart.
        if options.get("seq_idx") is not None or not cls.can_run(
            module, hidden_states, cache, options
        ):
            return None
        home, inner = _home(module), module.intermediate_size
        mask = partial(home.apply_mask_to_padding_states, attention_mask=attention_mask)
        projected = module.in_proj(mask(hidden_states))
        if may_record(projected):
            return None
        gate, mixed, dt = projected.split([inner, module.conv_dim, module.num_heads], -1)
        mixed = mask(convolve(module.conv1d, mixed, cache, module.layer_idx))
        x, (b, c) = mixed[..., :inner], mixed[..., inner:].chunk(2, -1)
        y = home.mamba2_scan_forward(module, x, b, c, dt, cache, **options)
        return module.out_proj(module.norm(y, gate).to(hidden_states.dtype))

    @classmethod
    def sample(cls, module: Any, draw: Draw) -> Sample:
        members = {
            **{"num_heads": 2, "head_dim": 3, "n_groups": 1, "ssm_state_size": 2, "chunk_size": 4},
            **{"intermediate_size": 6, "conv_dim": 10, "layer_idx": 0, "training": False},
            **{name: draw(2) for name in ("A_log", "dt_bias", "D")},
            "conv1d": cls._convolution(draw, 10, bias=True),
            "in_proj": _projection(draw, 18),
            "norm": _Product(),
            "out_proj": torch.asinh,
        }
        return members, [_tokens(draw)]


class GatedAttention(_Layer):
    title = "SigmoidMul in an attention"

    @classmethod
    def objection(cls, module: Any) -> str | None:
        return cls.version_objection(module, *_CONVOLUTION)

    @staticmethod
    def run(
        module: Any,
        hidden_states: Tensor,
        position_embeddings: tuple[Tensor, Tensor],
        attention_mask: Tensor | None,
        cache: Any = None,
        **options: Any,
    ) -> Any:
        if hidden_states.dtype not in DTYPES or "past_key_values" in options:
            return None
        home, x, heads = _home(module), hidden_states, (-1, module.head_dim)
        q, gate = module.q_proj(x).unflatten(-1, (-1, 2, module.head_dim)).unbind(-2)
        q = module.q_norm(q).transpose(1, 2)
        k = module.k_norm(module.k_proj(x).unflatten(-1, heads)).transpose(1, 2)
        v = module.v_proj(x).unflatten(-1, heads).transpose(1, 2)
        q, k = home.apply_rotary_pos_emb(q, k, *position_embeddings)
        if cache is not None:
            k, v = cache.update(k, v, module.layer_idx, kwargs=options)
        attend = home.ALL_ATTENTION_FUNCTIONS.get_interface(
            module.config._attn_implementation, home.eager_attention_forward
        )
        dropout = module.attention_dropout if module.training else 0.0
        o, weights = attend(
            module, q, k, v, attention_mask, dropout=dropout, scaling=module.scaling, **options
        )
        gated = sigmoid_mul(*widen_pair(gate, o.reshape(gate.shape)))
        return module.o_proj(gated.flatten(-2)), weights

    @staticmethod
    def sample(module: Any, draw: Draw) -> Sample:
        members = {
            **{"head_dim": 4, "num_key_value_groups": 2, "layer_idx": 0, "training": False},
            **{"q_norm": torch.sin, "k_norm": torch.tanh, "o_proj": torch.asinh},
            **{
                f"{name}_proj": _projection(draw, n)
                for name, n in zip("qkv", (16, 4, 4), strict=True)
            },
            "config": SimpleNamespace(_attn_implementation="eager"),
        }
        angles = draw(9 * 2).view(1, 9, 2)
        return members, [_tokens(draw), angles.cos(), angles.sin()]

    @staticmethod
    def trial(method: Any, stand_in: Any, *inputs: Tensor) -> list[Tensor]:
        cache, results = _new_cache("DynamicLayer"), []
        for x, *angles in zip(*(tensor.split([3, 1, 5], 1) for tensor in inputs), strict=True):
            results += method(stand_in, x, angles, None, cache=cache)
        return results
