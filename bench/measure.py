"""The two measurements: against PyTorch, and against the roof."""

import ctypes
import itertools
import re
import statistics
from functools import partial
from pathlib import Path
from typing import Any

import torch

from bench.cases import Case, as_tuple, assert_same
from bench.fla import is_installed
from bench.roof import streaming_loop
from bench.timing import Task, paired_ratio, time_interleaved
from bench.vllm import vllm_task

Row = dict[str, Any]


def _median_microseconds(seconds: dict[str, list[float]]) -> dict[str, float]:
    return {name: statistics.median(values) * 1e6 for name, values in seconds.items()}


@torch.inference_mode()
def race_peers(case: Case, dtype: torch.dtype, rounds: int) -> Row:
    """Each contestant allocates its output on every call, except against a kernel that cannot."""
    tensors = case.tensors(dtype)
    arguments = tensors | case.options
    torch.compiler.reset()
    compiled = torch.compile(case.formula, fullgraph=True, dynamic=False)
    tasks: dict[str, Task] = {
        "ours": partial(case.ours, **arguments),
        "eager": partial(case.formula, **arguments),
        "compile": partial(compiled, **arguments),
    }
    mine = dict.fromkeys(("eager", "compile"), "ours")  # Which of ours each peer races.
    if is_installed("vllm") and (theirs := vllm_task(case, tensors)):
        tasks["vLLM"], mine["vLLM"] = theirs, "ours"
        if case.op == "add_rms_norm":
            x, residual = tensors["x"].clone(), tensors["residual"].clone()
            places = {"x": x, "residual": residual, "out": x, "sum_out": residual}
            mine["vLLM"] = "ours in place"
            tasks["ours in place"] = partial(case.ours, **arguments | places)
    for peer in mine.keys() - {"eager"}:
        assert_same(tasks[peer](), tasks[mine[peer]]())
    seconds = time_interleaved(tasks, rounds)
    ratios = {peer: paired_ratio(seconds[peer], seconds[ours]) for peer, ours in mine.items()}
    return {"us": _median_microseconds(seconds), "ratios": ratios, "speedup": min(ratios.values())}


def peak_bytes(task: Task) -> int:
    """The most that the task has from PyTorch's allocator at one time."""
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        task()
    results: Any = profile.kineto_results
    events = sorted(results.events(), key=lambda event: event.start_ns())
    return int(max(itertools.accumulate(e.nbytes() for e in events if e.name() == "[memory]")))


def extra_bytes(task: Task) -> int:
    """How far the task raises the process's resident memory, less the tensors that it returns."""

    def peak() -> int:
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    ctypes.CDLL(None).malloc_trim(0)  # Or a temporary could hide in pages that malloc has kept.
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak to the present size.
    before = peak()
    result = task()
    statistics_bytes = sum(t.nbytes for t in as_tuple(result)[1:])
    return max(0, peak() - before - statistics_bytes)


@torch.inference_mode()
def race_roof(case: Case, tenth: Case, dtype: torch.dtype, rounds: int, library: Path) -> Row:
    """The caller gives the output. ``tenth`` is the same case with a tenth of the tokens."""
    tensors = case.tensors(dtype)
    out = torch.zeros(case.shape, dtype=dtype)
    ours = partial(case.ours, **tensors, **case.options, out=out)
    # The small case goes round the ten parts of the same memory, so that it too is out of cache.
    parts = [
        {
            name: t.chunk(10)[i] if t.shape != tenth.shapes[name] else t
            for name, t in tensors.items()
        }
        | {"out": out.chunk(10)[i]}
        for i in range(10)
    ]

    def in_tenths() -> None:
        for part in parts:
            case.ours(**part, **case.options)

    reads = list(tensors.values())
    if case.packed or case.interleaved:  # The same bytes, as two runs.
        reads = list(reads[0].as_strided((2, out.numel()), (out.numel(), 1)))
    writes = list(as_tuple(ours()))
    with streaming_loop(library, reads, writes) as roof:
        seconds = time_interleaved({"ours": ours, "roof": roof, "tenths": in_tenths}, rounds)
    return {
        "us": _median_microseconds(seconds),
        "bytes": sum(tensor.nbytes for tensor in reads + writes),
        "roof_share": paired_ratio(seconds["roof"], seconds["ours"]),
        "growth": paired_ratio(seconds["ours"], seconds["tenths"]),
        "extra_bytes": extra_bytes(ours),
        "extra_bytes_at_tenth": extra_bytes(partial(case.ours, **parts[0], **case.options)),
    }
