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
from bench.arguments import DTYPES, new_parser
from bench.machine import compiler_vector_isa, cpu_name
from bench.measure import Row
from bench.parts import run_part

# Each part, and the value of THP_MEM_ALLOC_ENABLE that it runs under.
PARTS = {"peers": "1", "peers_stock": "0", "roof": "1"}


def parse_arguments() -> argparse.Namespace:
    parser = new_parser("bench", __doc__, rounds=21)
    parser.add_argument(
        "--parts",
        nargs="+",
        choices=PARTS,
        default=list(PARTS),
        help="peers: PyTorch asks for huge pages too; peers_stock: it does not, as it ships",
    )
    parser.add_argument("--dtypes", nargs="+", choices=DTYPES, default=DTYPES)
    parser.add_argument(
        "--roof-library", type=Path, default="build/release/bench/libfusedops_roof.so"
    )
    parser.add_argument("--json", type=Path, default="build/bench.json")
    parser.add_argument("--chart", type=Path, default="build/bench.svg")
    arguments = parser.parse_args()
    if "roof" in arguments.parts and not arguments.roof_library.exists():
        parser.error(f"{arguments.roof_library} does not exist; `make bench` builds it")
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
    report.save(results)
    if rows := [row for row in results.get("peers", []) if row["tokens"]]:
        dtype = rows[0]["dtype"]
        shown = (row for row in rows if row["dtype"] == dtype)
        bars = [(row["case"], f"Tokens: {row['tokens']}", f"{row['speedup']:.2f}") for row in shown]
        title = f"Times as fast as the fastest peer, in {dtype}"
        chart.draw(title, bars, [report.describe(results["machine"])], arguments.chart)
        print(f"Wrote {arguments.chart}")


if __name__ == "__main__":
    main()
