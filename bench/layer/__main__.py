"""Races causal_conv1d and gated_delta_rule against their peers, at Qwen3.5-27B's shapes."""

import argparse
import json
import statistics
import sys
from functools import cache, partial
from pathlib import Path

import torch

from bench.arguments import DTYPES, positive, print_row
from bench.layer.contestants import CONTESTANTS, OURS, YARDSTICKS
from bench.layer.limits import limits
from bench.layer.work import Run, Work, make_work
from bench.machine import compiler_vector_isa, cpu_name
from bench.measure import Row
from bench.results import save
from bench.timing import paired_ratio, time_interleaved


@cache
def _say_once(message: str) -> None:
    print(message, file=sys.stderr)


def race(op: str, work: Work, rounds: int) -> Row:
    torch.compiler.reset()
    runs: dict[str, Run] = {}
    for name, contestant in CONTESTANTS[op].items():
        try:
            if run := contestant(work):
                runs[name] = run
        except ImportError as error:
            _say_once(f"Skipping {name}: {error.name} is not installed; `make bench-layer` has it.")
    # A guard against racing different formulas. All start from the same state.
    results = {
        name: run().float().flatten() for name, run in runs.items() if name not in YARDSTICKS
    }
    for name, result in results.items():
        if not torch.dist(result, results["ours"]) < 0.02 * result.norm():
            sys.exit(f"{name} gives another result for {op} than fusedops does.")
    seconds = time_interleaved(runs, rounds)
    return {
        "op": op,
        "sequences": work.count,
        "tokens": work.length,
        "us": {name: statistics.median(times) * 1e6 for name, times in seconds.items()},
        "ratios": {name: paired_ratio(times, seconds["ours"]) for name, times in seconds.items()},
    }


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.layer", description=__doc__)
    add = parser.add_argument
    add("--ops", nargs="+", choices=CONTESTANTS, default=list(CONTESTANTS))
    add("--dtype", choices=DTYPES, default="bfloat16")
    add("--tokens", nargs="*", type=positive, default=[32, 512, 2048], help="of one prompt")
    add("--sequences", nargs="*", type=positive, default=[1, 8, 64], help="that decode together")
    add("--value-heads", type=int, choices=[16, 32, 48], help="16 for Qwen3.5-0.8B")
    add("--rounds", type=positive, default=11)
    add("--json", type=Path, default="build/bench-layer.json")
    return parser.parse_args()


@torch.inference_mode()
def main() -> None:
    arguments = parse_arguments()
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    make = partial(
        make_work, dtype=getattr(torch, arguments.dtype), value_heads=arguments.value_heads
    )
    machine = f"{cpu_name()}, {torch.get_num_threads()} threads, {compiler_vector_isa()}"
    results: Row = {"time_kind": "measured", "machine": machine, "dtype": arguments.dtype}
    results |= {"torch": torch.__version__, "rows": [], "limits": {}}
    print(f"Measured on {machine}, {arguments.dtype}. A column is its time over ours.")
    batches = [(1, n) for n in arguments.tokens] + [(n, 1) for n in arguments.sequences]
    for op in arguments.ops:
        print(f"\n## {op}\n")
        others = [name for name in CONTESTANTS[op] if name != OURS[0]]
        print_row(["Sequences", "Tokens in each", "Ours (us)", *others], is_heading=True)
        for batch in batches:
            results["rows"].append(row := race(op, make(*batch), arguments.rounds))
            ratios = [f"{row['ratios'][name]:.2f}" if name in row["us"] else "" for name in others]
            print_row([*map(str, batch), f"{row['us']['ours']:.0f}", *ratios])
            keys = {
                "Operator": op,
                "Type": arguments.dtype,
                "Sequences": batch[0],
                "Tokens": batch[1],
            }
            line = keys | {"Ours us": row["us"]["ours"]} | dict(zip(others, ratios, strict=True))
            save("layer", len(keys), [line], f"Measured on {machine}")
        if arguments.tokens:
            results["limits"][op] = limits(op, make, max(arguments.tokens), arguments.rounds)
            print(
                "", *(f"- {what}: {n:.2f}" for what, n in results["limits"][op].items()), sep="\n"
            )
        arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
