"""The part of the time that is spent in the modules that can be fused."""

import itertools
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
from torch import Tensor

from bench.model.generation import first_token, step_seconds
from bench.model.variants import twin


class _HostEvent:
    def record(self) -> None:
        self.ms = time.perf_counter() * 1e3

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, later: "_HostEvent") -> float:
        return later.ms - self.ms


def _now(device: torch.device) -> Any:
    """On an accelerator the time is taken in its stream, so that nothing waits."""
    is_host = device.type == "cpu"
    event = _HostEvent() if is_host else torch.get_device_module(device).Event(enable_timing=True)
    event.record()
    return event


class Profiled:
    """A copy of a model with a clock on the named modules. Their projections do not count."""

    def __init__(self, model: Any, names: Iterable[str]) -> None:
        self._model = twin(model)
        self._spans: list[tuple[int, Any, Any]] = []
        for module in map(self._model.get_submodule, names):
            # A module of experts multiplies by its own matrices, and gates in a method.
            self._watch(module, "_apply_gate" if hasattr(module, "_apply_gate") else "forward", 1)
            for name, child in module.named_children():
                if "_proj" in name:
                    self._watch(child, "forward", -1)

    def _watch(self, module: Any, method: str, sign: int) -> None:
        function: Callable[..., Any] = getattr(module, method)
        device = self._model.device

        def timed(*arguments: Any, **options: Any) -> Any:
            start = _now(device)
            result = function(*arguments, **options)
            self._spans.append((sign, start, _now(device)))
            return result

        setattr(module, method, timed)

    def seconds(self, prompts: Tensor) -> tuple[float, float]:
        """In those modules, and in all, up to the first token."""
        return self._during(lambda: first_token(self._model, prompts))

    def decoding(self, prompts: Tensor, tokens: int) -> Iterator[tuple[float, float]]:
        """The same for that many more tokens, again and again."""
        steps = step_seconds(self._model, prompts)
        next(steps)
        while True:
            yield self._during(lambda: list(itertools.islice(steps, tokens)))

    def _during(self, task: Callable[[], object]) -> tuple[float, float]:
        self._spans.clear()
        begin = _now(self._model.device)
        task()
        end = _now(self._model.device)
        end.synchronize()
        inside = sum(sign * start.elapsed_time(stop) for sign, start, stop in self._spans)
        return inside / 1e3, begin.elapsed_time(end) / 1e3
