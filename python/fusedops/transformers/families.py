"""The classes of Transformers that we know, each with its form."""

from torch.nn import Module

from fusedops.transformers.ffns import ClippedExperts, Experts, Ffn, PackedFfn
from fusedops.transformers.forms import Form
from fusedops.transformers.layers import (
    DeltaNet,
    GatedAttention,
    InterleavedDeltaNet,
    Mamba2Mixer,
    OlmoDeltaNet,
)
from fusedops.transformers.norms import GatedNorm, GateFirstNorm, InputTypeNorm, Norm, OffsetNorm

GENERAL_FORMS = GatedNorm, GateFirstNorm, Norm, InputTypeNorm, OffsetNorm, Ffn, PackedFfn
"""Those that an unknown class is tried against."""

_Forms = dict[str, type[Form] | None]  # None is for a class with nothing of its own to fuse.
_LLAMA: _Forms = {"RMSNorm": Norm, "MLP": Ffn, "Experts": Experts}
_DEEPSEEK = _LLAMA | {"NaiveMoe": Experts}  # The experts' name in Transformers 5.4.
_OLMO = _LLAMA | {"RMSNorm": InputTypeNorm}
_QWEN3_5 = _LLAMA | {
    "RMSNorm": OffsetNorm,
    "RMSNormGated": GatedNorm,
    "Attention": GatedAttention,
    "GatedDeltaNet": DeltaNet,
}
_FAMILIES: list[tuple[str, str, _Forms]] = [
    ("llama", "Llama", _LLAMA),
    ("qwen2", "Qwen2", _LLAMA),
    ("qwen2_moe", "Qwen2Moe", _LLAMA),
    ("qwen3", "Qwen3", _LLAMA),
    ("qwen3_moe", "Qwen3Moe", _LLAMA),
    ("qwen3_next", "Qwen3Next", _QWEN3_5 | {"GatedDeltaNet": InterleavedDeltaNet}),
    ("qwen3_5", "Qwen3_5", _QWEN3_5),
    ("qwen3_5_moe", "Qwen3_5Moe", _QWEN3_5),
    ("mistral", "Mistral", _LLAMA),
    ("mixtral", "Mixtral", _LLAMA),
    ("deepseek_v3", "DeepseekV3", _DEEPSEEK),
    ("granite", "Granite", _LLAMA),
    ("gemma3", "Gemma3", _LLAMA | {"RMSNorm": OffsetNorm}),
    ("phi3", "Phi3", _LLAMA | {"MLP": PackedFfn}),
    ("glm4", "Glm4", _LLAMA | {"MLP": PackedFfn}),
    ("glm4_moe", "Glm4Moe", _DEEPSEEK),
    ("gpt_oss", "GptOss", _OLMO | {"MLP": None, "Experts": ClippedExperts}),
    ("olmo2", "Olmo2", _OLMO),
    ("olmo3", "Olmo3", _OLMO),
    (
        "olmo_hybrid",
        "OlmoHybrid",
        _OLMO | {"RMSNormGated": GatedNorm, "GatedDeltaNet": OlmoDeltaNet},
    ),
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


def is_known(stock: type[Module]) -> bool:
    return (stock.__module__, stock.__qualname__) in _FORMS
