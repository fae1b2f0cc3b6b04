"""A stock class's fused subclass, which runs our form only in place of code that passed a trial."""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.nn import Module

from fusedops.transformers.forms import Form


def _agrees(module: Module, stock: type[Module], form: type[Form], dtype: torch.dtype) -> bool:
    """Tries both on a stand-in, since a release of Transformers may have changed a formula."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        values = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu") + 0.5
        # Small rows show eps, and large ones a clamp.
        return values if len(shape) == 1 else values * values.new_tensor([[1e-3], [1], [20]])

    members, inputs = form.sample(module, draw)
    stand_in = object.__new__(stock)
    vars(stand_in).update(vars(module) | members)
    theirs, ours = (
        method(stand_in, *(tensor.to(dtype, copy=True) for tensor in inputs))
        for method in (getattr(stock, form.method), form.run)
    )
    if (theirs.dtype, theirs.shape) != (ours.dtype, ours.shape):
        return False
    return dtype != torch.float32 or torch.allclose(theirs, ours, rtol=1e-4, atol=1e-9)


def _is_stock(function: object) -> bool:
    """A trial cannot vouch for code that nobody has read, which may differ on other inputs."""
    home = getattr(function, "__globals__", {}).get("__name__", "")
    return function is None or home.startswith(("transformers.", "torch.nn."))


class Fusion:
    """``kind`` has the stock class's name, by which Transformers and Accelerate know a module."""

    def __init__(self, stock: type[Module], form: type[Form], create: object) -> None:
        """A pickle makes its module with ``create(stock)``."""
        self.stock, self.form = stock, form
        self._confirmed: list[tuple[object, ...]] = []
        name, confirmed = form.method, self._confirmed

        @functools.wraps(getattr(stock, name), updated=())
        def method(module: Module, /, *arguments: Any, **options: Any) -> Any:
            # Another library can replace any of these at any time.
            current = getattr(stock, name)
            if (current, *form.bypassed(module)) in confirmed and not form.is_watched(module):
                result = form.run(module, *arguments, **options)
                if result is not None:
                    return result
            return current(module, *arguments, **options)

        def reduce(module: Module, _protocol: int) -> tuple[Any, ...]:
            return create, (stock,), module.__getstate__()

        def restore(module: Module, state: dict[str, Any]) -> None:
            stock.__setstate__(module, state)
            if self._code(module) not in confirmed:  # As in a process that has patched nothing.
                self.confirm(module)

        self._method = method
        members = {name: method, "__reduce_ex__": reduce, "__setstate__": restore}
        self.kind: type[Module] = type(stock.__name__, (stock,), members | {"__module__": __name__})

    def _code(self, module: Module) -> tuple[object, ...]:
        return getattr(self.stock, self.form.method), *self.form.bypassed(module)

    def confirm(self, module: Module) -> str | None:
        """Lets the form run in place of the code that the module has now, or says why not."""
        code, objection = self._code(module), self._try(module)
        self._confirmed[:] = [other for other in self._confirmed if other != code]
        if objection is None:
            self._confirmed.append(code)
        return objection

    def _try(self, module: Module) -> str | None:
        try:
            with torch.no_grad():
                types = (torch.float32, torch.bfloat16)
                if not all(_agrees(module, self.stock, self.form, dtype) for dtype in types):
                    return "its results differ from the formula that we know"
        except Exception as error:  # Whatever another library has put into the class.
            return f"a trial call raised {error!r:.160}"
        code = self._code(module)
        if not all(map(_is_stock, code)) or vars(self.kind)[self.form.method] is not self._method:
            return "another library has replaced code that it runs"
        return None
