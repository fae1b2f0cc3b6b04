"""Races the CUDA kernels against eager PyTorch and Triton, and prints a Markdown report."""

import importlib
import json
import statistics
from functools import partial
from pathlib import Path

import torch

from bench import cuda_timing
from bench.arguments import DTYPES, chosen_cases, new_parser, print_row
from bench.cases import Case, as_tuple, assert_same
from bench.cuda_timing import as_graph, cache_bytes, copy_rate, device_seconds, in_turn
from bench.fla import fla_norms, is_installed
from bench.measure import Row
from bench.results import save
from bench.timing import Task, paired_ratio

FEWEST_CALLS, MOST_CALLS = 16, 256  # In each timing.
HEADING = [
    *("Case", "Shape", "Time (us)", "GB/s", "Of the copy rate"),
    *("Eager", "torch.compile", "fla", "From Python (us)", "torch.compile from Python (us)"),
]


@torch.no_grad()
def race(case: Case, dtype: torch.dtype, rounds: int) -> Row:
    """Each call has inputs of its own, and allocates its outputs."""
    torch.compiler.reset()
    contestants = {
        "ours": case.ours,
        "eager": case.formula,
        "compile": torch.compile(case.formula, fullgraph=True, dynamic=False),
        **fla_norms(case),
    }
    tensors = case.tensors(dtype, cuda_timing.DEVICE)
    outputs = as_tuple(case.ours(**tensors, **case.options))
    for function in contestants.values():
        assert_same(function(**tensors, **case.options), outputs)

    read = sum(tensor.nbytes for tensor in tensors.values())
    count = min(max(FEWEST_CALLS, 16 * cache_bytes() // read), MOST_CALLS)
    calls = [case.tensors(dtype, cuda_timing.DEVICE) | case.options for _ in range(count)]
    loops: dict[str, Task] = {name: partial(in_turn, f, calls) for name, f in contestants.items()}
    graphs = device_seconds({name: as_graph(loop) for name, loop in loops.items()}, rounds)
    from_python = device_seconds({name: loops[name] for name in ("ours", "compile")}, rounds)

    def microseconds(seconds: dict[str, list[float]]) -> dict[str, float]:
        return {name: statistics.median(times) / count * 1e6 for name, times in seconds.items()}

    return {
        "case": case.name,
        "shape": list(case.shape),
        "bytes": read + sum(tensor.nbytes for tensor in outputs),
        "us": microseconds(graphs),
        "us_from_python": microseconds(from_python),
        "ratios": {name: paired_ratio(times, graphs["ours"]) for name, times in graphs.items()},
    }


def cells(row: Row, rate_of_copy: float) -> list[str]:
    rate = row["bytes"] / row["us"]["ours"] * 1e6
    ratios = row["ratios"]
    fla = [ratio for name, ratio in ratios.items() if name.startswith("fla")]
    return [
        *(row["case"], str(row["shape"]), f"{row['us']['ours']:.2f}"),
        *(f"{rate / 1e9:.0f}", f"{rate / rate_of_copy:.0%}"),
        *(f"{ratios['eager']:.2f}", f"{ratios['compile']:.2f}", f"{min(fla):.2f}" if fla else ""),
        *(f"{us:.1f}" for us in row["us_from_python"].values()),
    ]


def figures(row: Row, rate_of_copy: float) -> Row:
    peers = [ratio for name, ratio in row["ratios"].items() if name not in ("ours", "eager")]
    share = row["bytes"] / row["us"]["ours"] * 1e8 / rate_of_copy
    return {
        **{"Ours us": row["us"]["ours"], "Speed-up": min(peers), "Of the copy rate %": share},
        **{"Eager": row["ratios"]["eager"], "torch.compile": row["ratios"]["compile"]},
    }


def versions() -> dict[str, str]:
    packages = filter(is_installed, ("torch", "triton", "fla"))
    return {package: importlib.import_module(package).__version__ for package in packages}


def main() -> None:
    parser = new_parser("bench.cuda", __doc__, rounds=11)
    parser.add_argument("--dtype", choices=DTYPES, default="bfloat16")
    parser.add_argument("--json", type=Path, default="build/bench-cuda.json")
    arguments = parser.parse_args()
    if not torch.cuda.is_available():
        parser.error("PyTorch finds no GPU")
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    gpu, rate = torch.cuda.get_device_name(), copy_rate(arguments.rounds)
    results: Row = {"time_kind": "measured", "gpu": gpu, "dtype": arguments.dtype}
    results |= {"versions": versions(), "copy_bytes_per_second": rate, "rows": []}
    print(f"## Speed in {arguments.dtype}, measured on {gpu}\n")
    software = ", ".join(f"{name} {version}" for name, version in versions().items())
    print(f"{software}.")
    print(f"A copy moves {rate / 1e9:.0f} GB/s. A peer's column is its time over ours.\n")
    print_row(HEADING, is_heading=True)
    for tokens, case in chosen_cases(arguments):
        results["rows"].append(race(case, getattr(torch, arguments.dtype), arguments.rounds))
        print_row(cells(results["rows"][-1], rate))
        arguments.json.write_text(json.dumps(results, indent=1))
        keys = {"Case": case.name, "Type": arguments.dtype, "Tokens": tokens}
        line = keys | figures(results["rows"][-1], rate)
        save("cuda", len(keys), [line], f"Measured on {gpu}, {software}")


if __name__ == "__main__":
    main()
