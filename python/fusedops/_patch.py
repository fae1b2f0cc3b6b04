"""Fusing a Hugging Face model in place."""

import re
from collections import Counter
from dataclasses import dataclass

import torch
from torch.nn import Module

from fusedops._ops.gate import silu_mul
from fusedops.transformers.families import form_of
from fusedops.transformers.fusion import Fusion
from fusedops.transformers.swap import has_own_forward, swap_class


@dataclass(frozen=True)
class PatchReport:
    """What ``patch`` did. Printing it gives a summary.

    Attributes:
        fused: For the name of each fused module, what it now runs.
        left: For the name of each other norm, FFN or known layer, why it is as it was.
    """

    fused: dict[str, str]
    left: dict[str, str]

    def __str__(self) -> str:
        lines = []
        for verb, modules in (("Fused", self.fused), ("Left", self.left)):
            lines.append(f"{verb} {len(modules)} of the norms, FFNs and layers")
            lines += [f"{count:6}  {text}" for text, count in Counter(modules.values()).items()]
        return "\n".join(lines)


_FUSIONS: dict[type[Module], Fusion] = {}  # By the stock class, and by the fused one.


def _fusion_of(kind: type[Module]) -> Fusion | None:
    if kind not in _FUSIONS and (form := form_of(kind)):
        fusion = Fusion(kind, form, _new_fused)
        _FUSIONS[kind] = _FUSIONS[fusion.kind] = fusion
    return _FUSIONS.get(kind)


def _inherited_fusion(module: Module) -> Fusion | None:
    """Set if the module has been fused, even if its class has been changed again since."""
    return next((each for each in _FUSIONS.values() if isinstance(module, each.kind)), None)


def _new_fused(stock: type[Module]) -> Module:
    """Pickled models refer to this function, so its name, module and argument must stay."""
    fusion = _fusion_of(stock)
    return object.__new__(fusion.kind if fusion else stock)


def _objection(module: Module, fusion: Fusion) -> str | None:
    method = fusion.form.method
    if has_own_forward(module) if method == "forward" else method in vars(module):
        return f"its {method} has been replaced"
    if objection := fusion.form.objection(module) or fusion.confirm(module):
        return objection
    try:
        for device in {parameter.device for parameter in module.parameters()}:
            silu_mul(*torch.ones(2, 1, dtype=torch.float32, device=device))
    except RuntimeError as error:
        return f"a trial call on its device raised {error!r:.160}"
    return None


def _is_candidate(kind: type[Module]) -> bool:
    """Whether a user would want to hear that it was left."""
    names = " ".join(base.__name__ for base in kind.__mro__)
    return re.search("Norm|MLP|Mlp|FeedForward|Experts|DeltaNet", names) is not None and not any(
        base.__module__ == "fusedops.nn" for base in kind.__mro__
    )


def _modules(caller: str, model: Module) -> dict[str, Module]:
    if not isinstance(model, Module):
        raise TypeError(f"{caller}: model is a {type(model).__name__}; expected a torch.nn.Module")
    return dict(model.named_modules())


def patch(model: Module) -> PatchReport:
    """Fuses the norms, FFNs and Gated DeltaNet layers of a Hugging Face model, in place.

    It knows Qwen3.5, Qwen3-Next, Qwen3, Qwen2, Llama and Mamba-2, and leaves alone any module whose
    formula it cannot confirm. Parameters, checkpoint keys and hooks stay as they are. A second call
    changes nothing, and ``unpatch`` undoes it.
    """
    report, chosen = PatchReport({}, {}), []
    for name, module in _modules("patch", model).items():
        kind = type(module)
        fusion = _fusion_of(kind) or _inherited_fusion(module)
        if fusion is None:
            if _is_candidate(kind):
                report.left[name] = f"{kind.__name__}: not a class that we know"
        elif objection := _objection(module, fusion):
            report.left[name] = f"{kind.__name__}: {objection}"
        else:
            report.fused[name] = fusion.form.title
            if kind is fusion.stock:
                chosen.append((module, fusion.kind))
    for module, kind in chosen:
        swap_class(module, kind)
    return report


def unpatch(model: Module) -> None:
    """Gives every module that ``patch`` fused its stock code back."""
    chosen = []
    for name, module in _modules("unpatch", model).items():
        if fusion := _inherited_fusion(module):
            if type(module) is not fusion.kind:
                raise RuntimeError(
                    f"unpatch: the class of '{name}' has been changed again since patch, as by "
                    "fully_shard or a parametrization; expected that to be undone first"
                )
            chosen.append((module, fusion.stock))
    for module, kind in chosen:
        swap_class(module, kind)
