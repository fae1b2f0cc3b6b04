"""The classes of Transformers that we know, each with its form."""

from torch.nn import Module

from fusedops.transformers.forms import (
    Experts,
    Ffn,
    Form,
    GatedNorm,
    GateFirstNorm,
    Norm,
    OffsetNorm,
)
from fusedops.transformers.layers import DeltaNet, GatedAttention, InterleavedDeltaNet, Mamba2Mixer

_LLAMA: dict[str, type[Form]] = {"RMSNorm": Norm, "MLP": Ffn, "Experts": Experts}
_QWEN3_5 = _LLAMA | {
    "RMSNorm": OffsetNorm,
    "RMSNormGated": GatedNorm,
    "Attention": GatedAttention,
    "GatedDeltaNet": DeltaNet,
}
_FAMILIES: list[tuple[str, str, dict[str, type[Form]]]] = [
    ("llama", "Llama", _LLAMA),
    ("qwen2", "Qwen2", _LLAMA),
    ("qwen2_moe", "Qwen2Moe", _LLAMA),
    ("qwen3", "Qwen3", _LLAMA),
    ("qwen3_moe", "Qwen3Moe", _LLAMA),
    ("qwen3_next", "Qwen3Next", _QWEN3_5 | {"GatedDeltaNet": InterleavedDeltaNet}),
    ("qwen3_5", "Qwen3_5", _QWEN3_5),
    ("qwen3_5_moe", "Qwen3_5Moe", _QWEN3_5),
    ("mamba2", "Mamba2", {"RMSNorm": Norm, "RMSNormGated": GateFirstNorm, "Mixer": Mamba2Mixer}),
    ("mamba2", "Mamba", {"RMSNormGated": GateFirstNorm}),
]
_FORMS = {
    (f"transformers.models.{folder}.modeling_{folder}", prefix + suffix): form
    for folder, prefix, forms in _FAMILIES
    for suffix, form in forms.items()
}


def form_of(stock: type[Module]) -> type[Form] | None:
    """By name, so that Transformers need not be imported. A subclass has none."""
    return _FORMS.get((stock.__module__, stock.__qualname__))
