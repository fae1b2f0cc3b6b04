"""Takes one part of the benchmark through its cases, and shows progress."""

import argparse
import sys

import torch

from bench.arguments import chosen_cases
from bench.cases import model_cases
from bench.measure import Row, race_peers, race_roof


def run_part(part: str, arguments: argparse.Namespace) -> list[Row]:
    most = max(arguments.tokens)
    cases = chosen_cases(arguments)
    if part == "roof":
        cases = [(10 * most, c) for c in model_cases(10 * most) if arguments.cases in c.name]
        cases = [(t, c) for t, c in cases if c.op != "add_rms_norm" and not c.quantises]  # One out.
    jobs = [(dtype, *case) for dtype in arguments.dtypes for case in cases]

    rows = []
    for number, (dtype_name, tokens, case) in enumerate(jobs, start=1):
        dtype = getattr(torch, dtype_name)
        if part == "roof":
            tenth = next(small for small in model_cases(most) if small.name == case.name)
            row = race_roof(case, tenth, dtype, arguments.rounds, arguments.roof_library)
            outcome = f"{row['roof_share']:.0%} of the roof"
        else:
            row = race_peers(case, dtype, arguments.rounds)
            outcome = f"{row['speedup']:.2f}x the faster peer"
        times = ", ".join(f"{name} {us:.1f}" for name, us in row["us"].items())
        label = f"{case.name}, {dtype_name}" + (f", tokens: {tokens}" if tokens else "")
        print(f"[{part} {number}/{len(jobs)}] {label}: {outcome} ({times} us)", file=sys.stderr)
        rows.append({"case": case.name, "op": case.op, "dtype": dtype_name, "tokens": tokens} | row)
    return rows
