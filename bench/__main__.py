"""Races fusedops against eager PyTorch, torch.compile and the memory roof."""

import argparse
import json
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

import fusedops
from bench import chart, report
from bench.cases import awkward_cases, model_cases
from bench.machine import compiler_vector_isa, cpu_name
from bench.measure import Row
from bench.parts import run_part

DTYPES = ["bfloat16", "float16", "float32"]
# Each part, and the value of THP_MEM_ALLOC_ENABLE that it runs under.
PARTS = {"peers": "1", "peers_stock": "0", "roof": "1"}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=PARTS,
        default=list(PARTS),
        help="peers: PyTorch asks for huge pages too; peers_stock: it does not, as it ships",
    )
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    parser.add_argument("--tokens", nargs="+", type=int, default=[1, 32, 512, 2048])
    parser.add_argument("--cases", default="", help="only the cases whose names contain this")
    parser.add_argument("--rounds", type=int, default=21)
    parser.add_argument(
        "--roof-library", type=Path, default="build/release/bench/libfusedops_roof.so"
    )
    parser.add_argument("--json", type=Path, default="build/bench.json")
    parser.add_argument("--chart", type=Path, default="build/bench.svg")
    arguments = parser.parse_args()
    if min(*arguments.tokens, arguments.rounds) < 1:
        parser.error("--tokens and --rounds must be positive")
    if "roof" in arguments.parts and not arguments.roof_library.exists():
        parser.error(f"{arguments.roof_library} does not exist; `make bench` builds it")
    if not any(arguments.cases in case.name for case in model_cases(1) + awkward_cases()):
        parser.error(f"no case has '{arguments.cases}' in its name")
    return arguments


def describe_machine() -> Row:
    return {
        "cpu": cpu_name(),
        "threads": torch.get_num_threads(),
        "vector_isa": compiler_vector_isa(),
        "torch": torch.__version__,
        "fusedops": fusedops.__version__,
    }


def main() -> None:
    arguments = parse_arguments()
    for path in (arguments.json, arguments.chart):
        path.parent.mkdir(parents=True, exist_ok=True)
    results: Row = {"time_kind": "measured", "machine": describe_machine()}
    for part in arguments.parts:
        # PyTorch reads this once, so each part needs a process of its own.
        os.environ["THP_MEM_ALLOC_ENABLE"] = PARTS[part]
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            results[part] = process.submit(run_part, part, arguments).result()
        arguments.json.write_text(json.dumps(results, indent=1))
    print(report.markdown(results))
    print(f"Wrote {arguments.json}")
    if any(row["tokens"] for row in results.get("peers", [])):
        chart.draw(results, arguments.chart)
        print(f"Wrote {arguments.chart}")


if __name__ == "__main__":
    main()
