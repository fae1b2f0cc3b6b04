"""Fusing a Hugging Face model in place."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch.nn import Module

from fusedops._ops.gate import silu_mul
from fusedops.transformers.families import GENERAL_FORMS, form_of, is_known
from fusedops.transformers.forms import Form
from fusedops.transformers.fusion import Fusion, disagreement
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


def _add_fusion(kind: type[Module], form: type[Form], is_opted_in: bool) -> None:
    fusion = Fusion(kind, form, _new_fused, is_opted_in)
    _FUSIONS[kind] = _FUSIONS[fusion.kind] = fusion


def _fusion_of(kind: type[Module]) -> Fusion | None:
    if kind not in _FUSIONS and (form := form_of(kind)):
        _add_fusion(kind, form, is_opted_in=False)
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
    if fusion.is_opted_in and not fusion.form.resembles(module):
        return "its members are not those of the form that its class agreed with"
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


def _agreeing_form(module: Module) -> type[Form] | None:
    for form in GENERAL_FORMS:
        if form.resembles(module) and not (
            form.objection(module) or disagreement(module, type(module), form)
        ):
            return form
    return None


def _opted_in(also: Iterable[type[Module] | str], modules: Iterable[Module]) -> set[type[Module]]:
    kinds = {type(module) for module in modules}
    chosen: set[type[Module]] = set()
    for wanted in [also] if isinstance(also, str | type) else also:
        # A fused class has its stock one's name, and is its subclass.
        found = {kind for kind in kinds if wanted in (kind, kind.__name__)}
        found |= {kind for kind in kinds if kind in _FUSIONS and _FUSIONS[kind].stock is wanted}
        if not found:
            raise ValueError(
                f"patch: also has {wanted!r}; expected the class of one of the modules, or its name"
            )
        chosen |= found
    return chosen


def _why_unknown(module: Module, is_wanted: bool) -> str:
    if is_wanted:
        return "it agrees with no form that we know"
    if (form := _agreeing_form(module)) is None:
        return "not a class that we know"
    return (
        f"not a class that we know, but in a trial it agrees with our {form.title_of(module)}. "
        f"If you have read its code, opt it in with also=[{type(module).__name__!r}]"
    )


def patch(model: Module, *, also: Iterable[type[Module] | str] = ()) -> PatchReport:
    """Fuses the norms, FFNs and Gated DeltaNet layers of a Hugging Face model, in place.

    It knows the families of Qwen, Llama, Mistral, Gemma 3, DeepSeek-V3, gpt-oss and others, and
    leaves alone any module whose formula it cannot confirm. It warns if that is all of them.
    Parameters, checkpoint keys and hooks stay as they are. A second call changes nothing, and
    ``unpatch`` undoes it.

    Args:
        also: Other classes of norms and FFNs, or their names. Each is fused if it agrees with a
            known form in a trial. A trial cannot see what the code does on other inputs, or under
            other settings, so read it first.
    """
    modules = _modules("patch", model)
    wanted = _opted_in(also, modules.values())
    report, chosen = PatchReport({}, {}), []
    for name, module in modules.items():
        kind = type(module)
        fusion = _fusion_of(kind) or _inherited_fusion(module)
        if fusion is None and kind in wanted and (form := _agreeing_form(module)):
            _add_fusion(kind, form, is_opted_in=True)
            fusion = _FUSIONS[kind]
        if fusion is None or (fusion.is_opted_in and kind is fusion.stock and kind not in wanted):
            if kind in wanted or (_is_candidate(kind) and not is_known(kind)):
                report.left[name] = f"{kind.__name__}: {_why_unknown(module, kind in wanted)}"
        elif objection := _objection(module, fusion):
            report.left[name] = f"{kind.__name__}: {objection}"
        else:
            report.fused[name] = fusion.form.title_of(module)
            if kind is fusion.stock:
                chosen.append((module, fusion.kind))
    for module, kind in chosen:
        swap_class(module, kind)
    if not report.fused:
        warnings.warn(f"fusedops.patch has fused nothing.\n{report}", stacklevel=2)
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
