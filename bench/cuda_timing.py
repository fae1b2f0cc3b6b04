"""Timing by device events."""

import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from bench.timing import Task

Arguments = dict[str, Any]
DEVICE = "cuda"


def cache_bytes() -> int:
    size: int = torch.cuda.get_device_properties().L2_cache_size
    return size


def device_seconds(tasks: Mapping[str, Task], rounds: int) -> dict[str, list[float]]:
    """Gives each task's time in each round. The order rotates from round to round."""
    names = list(tasks)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            tasks[name]()  # Keeps the GPU busy while the host queues the rest.
            start.record()
            tasks[name]()
            stop.record()
            stop.synchronize()
            seconds[name].append(start.elapsed_time(stop) / 1e3)
    return seconds


def in_turn(function: Callable[..., Any], calls: Sequence[Arguments]) -> list[Any]:
    """Keeps every result, so that no call writes where an earlier one left the cache warm."""
    return [function(**arguments) for arguments in calls]


def as_graph(task: Task) -> Task:
    """The task's kernels, with no Python between them."""
    task()  # Compiling and tuning cannot be captured.
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        task()
    return graph.replay


def copy_rate(rounds: int) -> float:
    """Bytes read and written each second by a copy that is far larger than the cache."""
    source = torch.randint(256, (20 * cache_bytes(),), dtype=torch.uint8, device=DEVICE)
    target = torch.empty_like(source)
    seconds = device_seconds({"copy": lambda: target.copy_(source)}, rounds)
    return 2 * source.nbytes / statistics.median(seconds["copy"])
