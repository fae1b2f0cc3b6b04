"""Interleaved timing, so that a drift of the machine meets every contestant alike."""

import gc
import statistics
import time
from collections.abc import Callable, Mapping

Task = Callable[[], object]


def _seconds_per_call(task: Task, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        task()
    return (time.perf_counter() - start) / calls


def time_interleaved(tasks: Mapping[str, Task], rounds: int) -> dict[str, list[float]]:
    """Gives each task's seconds per call in each round.

    The order rotates from round to round. Each timing follows an untimed call of the same task, and
    short tasks are repeated to fill two milliseconds.
    """
    names = list(tasks)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    calls = {
        name: max(1, int(2e-3 / min(_seconds_per_call(task, 1) for _ in range(3))))
        for name, task in tasks.items()
    }
    gc.disable()
    try:
        for turn in range(rounds):
            first = turn % len(names)
            for name in names[first:] + names[:first]:
                tasks[name]()
                seconds[name].append(_seconds_per_call(tasks[name], calls[name]))
    finally:
        gc.enable()
    return seconds


def paired_ratio(above: list[float], below: list[float]) -> float:
    """The median of the ratios within each round."""
    return statistics.median(a / b for a, b in zip(above, below, strict=True))
