"""A stock class's fused subclass, which runs our form only in place of code that passed a trial."""

import functools
import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import Context
from itertools import product
from types import FunctionType
from typing import Any
from unittest import mock

import torch
from torch import Tensor
from torch.nn import Module

from fusedops.transformers.forms import Form


@contextmanager
def _plainly() -> Iterator[None]:
    """Whatever the caller's modes. Transformers would also warn that the trial's code is slow."""
    logger = logging.getLogger("transformers.integrations.hub_kernels")
    quiet = mock.patch.object(logger, "warning_once", logger.debug, create=True)
    same_seed = torch.random.fork_rng(devices=[])  # An unknown class may have dropout.
    with (
        quiet,
        same_seed,
        torch.no_grad(),
        torch.device("cpu"),
        torch.autocast("cpu", enabled=False),
    ):
        yield


@_plainly()
def _agrees(
    module: Module, stock: type[Module], form: type[Form], dtype: torch.dtype, training: bool
) -> bool:
    """Tries both on a stand-in, since a release of Transformers may have changed a formula."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int) -> Tensor:
        values = torch.randn(shape, generator=generator, dtype=torch.float32, device="cpu") + 0.5
        # Small rows show eps, and large ones a clamp.
        return values if len(shape) == 1 else values * values.new_tensor([[1e-3], [1], [20]])

    members, inputs = form.sample(module, draw)
    stand_in = object.__new__(stock)
    vars(stand_in).update(vars(module) | members, training=training)
    theirs, ours = (
        form.trial(method, stand_in, *(tensor.to(dtype, copy=True) for tensor in inputs))
        for method in (getattr(stock, form.method), form.run)
    )
    return all(
        (a.dtype, a.shape) == (b.dtype, b.shape)
        and (dtype != torch.float32 or torch.allclose(a, b, rtol=1e-4, atol=form.tolerance))
        for a, b in zip(theirs, ours, strict=True)
    )


def disagreement(module: Module, stock: type[Module], form: type[Form]) -> str | None:
    try:
        for dtype, training in product((torch.float32, torch.bfloat16), (False, True)):
            # In a context of its own, where no chip is simulated.
            if not Context().run(_agrees, module, stock, form, dtype, training):
                return "its results differ from the formula that we know"
    except Exception as error:  # Whatever another library has put into the class.
        return f"a trial call raised {error!r:.160}"
    return None


def _is_stock(function: object, vouched: set[str]) -> bool:
    """A trial cannot vouch for code that nobody has read, which may differ on other inputs."""
    if isinstance(function, Module):  # The `kernels` package makes a module of a function.
        function = type(function).forward
    home = getattr(function, "__globals__", {}).get("__name__", "")
    if home.startswith("kernels.") and isinstance(function, FunctionType):  # It only dispatches.
        inner = inspect.getclosurevars(function).nonlocals.get("func")
        return _is_stock(inner or getattr(function, "__wrapped__", object()), vouched)
    return function is None or home in vouched or home.startswith(("transformers.", "torch.nn."))


class Fusion:
    """``kind`` has the stock class's name, by which Transformers and Accelerate know a module."""

    def __init__(
        self, stock: type[Module], form: type[Form], create: object, is_opted_in: bool = False
    ) -> None:
        """A pickle makes its module with ``create(stock)``.

        The user vouches for a class that ``is_opted_in``. As we have not read its arguments, the
        form runs only in calls like those of the trial.
        """
        self.stock, self.form, self.is_opted_in = stock, form, is_opted_in
        self._vouched = {base.__module__ for base in stock.__mro__} if is_opted_in else set()
        self._confirmed: list[tuple[object, ...]] = []
        name, confirmed = form.method, self._confirmed

        @functools.wraps(getattr(stock, name), updated=())
        def method(module: Module, /, *arguments: Any, **options: Any) -> Any:
            # Another library can replace any of these at any time.
            current = getattr(stock, name)
            if is_opted_in and (options or len(arguments) != form.inputs):
                return current(module, *arguments, **options)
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
        if objection and self.is_opted_in and type(module) is self.stock:
            return objection  # Its own settings may be the cause, and it stays unfused anyway.
        self._confirmed[:] = [other for other in self._confirmed if other != code]
        if objection is None:
            self._confirmed.append(code)
        return objection

    def _try(self, module: Module) -> str | None:
        if reason := disagreement(module, self.stock, self.form):
            return reason
        is_stock = all(_is_stock(function, self._vouched) for function in self._code(module))
        if not is_stock or vars(self.kind)[self.form.method] is not self._method:
            return "another library has replaced code that it runs"
        return None
