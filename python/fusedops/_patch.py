"""Fusing a Hugging Face model in place."""

import copy
import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from fusedops._ops import silu_mul
from fusedops._swap import has_own_forward, swap_class
from fusedops._transformers import Form, form_of


@dataclass(frozen=True)
class PatchReport:
    """What ``patch`` did. Printing it gives a summary.

    Attributes:
        fused: For the name of each fused module, what it now runs.
        left: For the name of each other norm or FFN, why it is as it was.
    """

    fused: dict[str, str]
    left: dict[str, str]

    def __str__(self) -> str:
        lines = []
        for verb, modules in (("Fused", self.fused), ("Left", self.left)):
            lines.append(f"{verb} {len(modules)} of the norms and FFNs")
            lines += [f"{count:6}  {text}" for text, count in Counter(modules.values()).items()]
        return "\n".join(lines)


_FUSED_CLASSES: dict[type[Module], type[Module]] = {}


def _fused_class(stock: type[Module]) -> type[Module]:
    """It has the stock name, by which Transformers and Accelerate know a module."""

    def reduce(module: Module, _protocol: int) -> tuple[Any, ...]:
        return _new_fused, (stock,), module.__getstate__()

    if stock not in _FUSED_CLASSES and (form := form_of(stock)):
        members = {"__reduce_ex__": reduce, "__module__": __name__}
        _FUSED_CLASSES[stock] = type(stock.__name__, (form, stock), members)
    return _FUSED_CLASSES.get(stock, stock)


def _new_fused(stock: type[Module]) -> Module:
    """Pickled models refer to this function, so its name, module and argument must stay."""
    return object.__new__(_fused_class(stock))


def _agrees(module: Module, form: type[Form], dtype: torch.dtype) -> bool:
    """Tries both forms on a stand-in, since a release or a library may have changed a formula."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        values = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu") + 0.5
        # Small rows show eps, and large ones a clamp.
        return values if len(shape) == 1 else values * values.new_tensor([[1e-3], [1], [20]])

    stock, fused = copy.copy(module), copy.copy(module)
    fused.__class__ = _fused_class(type(module))
    members, inputs = form.sample(fused, draw)
    results = []
    for stand_in in (stock, fused):
        vars(stand_in).update(members)
        method = getattr(type(stand_in), form.method)
        results.append(method(stand_in, *(tensor.to(dtype) for tensor in inputs)))
    if dtype != torch.float32:
        return bool(results[0].dtype == results[1].dtype)
    return torch.allclose(results[0], results[1], rtol=1e-4, atol=1e-9)


def _objection(module: Module, form: type[Form]) -> str | None:
    if has_own_forward(module) or (form.method != "forward" and form.method in vars(module)):
        return "its forward has been replaced"
    try:
        if objection := form.objection(module):
            return objection
        with torch.no_grad():
            if not all(_agrees(module, form, dtype) for dtype in (torch.float32, torch.bfloat16)):
                return "its results differ from the formula that we know"
            for device in {parameter.device for parameter in module.parameters()}:
                silu_mul(*torch.ones(2, 1, dtype=torch.float32, device=device))
    except Exception as error:  # Whatever another library has put into the class.
        return f"a trial call raised {error!r:.160}"
    return None


def _is_candidate(kind: type[Module]) -> bool:
    """Whether a user would want to hear that it was left."""
    names = " ".join(base.__name__ for base in kind.__mro__)
    return re.search("Norm|MLP|Mlp|FeedForward|Experts", names) is not None and not any(
        base.__module__ == "fusedops.nn" for base in kind.__mro__
    )


def _modules(caller: str, model: Module) -> dict[str, Module]:
    if not isinstance(model, Module):
        raise TypeError(f"{caller}: model is a {type(model).__name__}; expected a torch.nn.Module")
    return dict(model.named_modules())


def patch(model: Module) -> PatchReport:
    """Fuses the norms and FFNs of a Hugging Face model, in place.

    It knows Qwen3.5, Qwen3-Next, Qwen3, Qwen2, Llama and Mamba-2, and leaves alone any module whose
    formula it cannot confirm. Parameters, checkpoint keys and hooks stay as they are. A second call
    changes nothing, and ``unpatch`` undoes it.
    """
    report, chosen = PatchReport({}, {}), []
    for name, module in _modules("patch", model).items():
        kind = type(module)
        form = kind if issubclass(kind, Form) else form_of(kind)
        if form is None:
            if _is_candidate(kind):
                report.left[name] = f"{kind.__name__}: not a class that we know"
        elif objection := (form.objection(module) if form is kind else _objection(module, form)):
            report.left[name] = f"{kind.__name__}: {objection}"
        else:
            report.fused[name] = form.title
            if form is not kind:
                chosen.append(module)
    for module in chosen:
        swap_class(module, _fused_class(type(module)))
    return report


def unpatch(model: Module) -> None:
    """Gives every module that ``patch`` fused its stock code back."""
    fused = {name: m for name, m in _modules("unpatch", model).items() if isinstance(m, Form)}
    for name, module in fused.items():
        if type(module) not in _FUSED_CLASSES.values():
            raise RuntimeError(
                f"unpatch: the class of '{name}' has been changed again since patch, as by "
                "fully_shard or a parametrization; expected that to be undone first"
            )
    for module in fused.values():
        swap_class(module, type(module).__bases__[-1])
