"""Sets ascsim's times against those in timings.csv, which others measured on real chips.

Each family of kernels is timed with constants that were fitted without it, since that is what a new
kernel meets. It rewrites results.csv, the chart, and the errors that ascsim reports.
"""

import argparse
import csv
import os
import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from fit import Fit
from matplotlib.figure import Figure
from rows import Model, Row, read_rows

HERE = Path(__file__).parent
RESULTS = HERE / "results.csv"
SEEN_ERRORS = HERE.parent / "src/timing/seen_errors.inc"
CHART = HERE.parents[1] / "docs/calibration.svg"
LONG_TASK_US = 20  # As in src/timing/errors.cpp.


@dataclass(frozen=True)
class Point:
    """A task time, or the vector pipe's for a row that has none."""

    row: Row
    quantity: str
    bound: str
    fitted: float
    left_out: float

    @property
    def measured(self) -> float:
        return self.row.us[self.quantity]

    @property
    def error(self) -> float:
        return self.left_out / self.measured - 1

    @property
    def length(self) -> str:
        return "short" if self.measured < LONG_TASK_US else "long"


def leave_each_family_out(model: Model, rows: Sequence[Row]) -> list[Point]:
    fit = Fit(model, rows)

    def points_of(family: str) -> list[Point]:
        own = [row for row in rows if row.family == family]
        both = zip(own, model.time(own), model.time(own, fit.constants(family)), strict=True)
        return [
            Point(row, key, fitted.bound, fitted.us[key], left_out.us[key])
            for row, fitted, left_out in both
            for key in ["task_us" if "task_us" in row.us else "vec_us"]
        ]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        families = pool.map(points_of, dict.fromkeys(row.family for row in rows))
        return [point for points in families for point in points]


def _spread(errors: Sequence[float]) -> tuple[float, float]:
    return statistics.median(map(abs, errors)), max(map(abs, errors))


def print_table(title: str, groups: dict[str, list[Point]]) -> None:
    print(f"\n| {title} | Rows | Left out: median | Worst | In the fit: median | Worst |")
    print("| --- |" + " ---: |" * 5)
    for name, points in groups.items():
        left_out = _spread([p.error for p in points])
        fitted = _spread([p.fitted / p.measured - 1 for p in points])
        print(f"| {name} | {len(points)} |", " | ".join(f"{e:.1%}" for e in left_out + fitted), "|")


def write_results(points: Sequence[Point]) -> None:
    with RESULTS.open("w") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "quantity", "bound", "measured", "fitted", "left_out"])
        for p in points:
            times = (f"{us:.6g}" for us in (p.measured, p.fitted, p.left_out))
            writer.writerow([p.row.id, p.quantity, p.bound, *times])


def write_seen_errors(tasks: Sequence[Point]) -> None:
    lines = ["// Written by ascsim/calibration/calibrate.py."]
    for length in ("short", "long"):
        own = [p for p in tasks if p.length == length]
        for bound in [*sorted({p.bound for p in own}), None]:
            errors = [p.error for p in own if bound in (p.bound, None)]
            kind = f"Length::{length}_task, {f'Bound::{bound}' if bound else 'std::nullopt'}"
            median, worst = _spread(errors)
            lines.append(f"Kind{{{kind}, {median:.3f}, {worst:.3f}, {len(errors)}}},")
    SEEN_ERRORS.write_text("\n".join(lines) + "\n")


def draw(tasks: Sequence[Point]) -> None:
    figure = Figure(figsize=(7.2, 4), layout="constrained")
    axes = figure.subplots()
    axes.axhspan(-20, 20, color="0.93")
    axes.axhspan(-10, 10, color="0.85")
    for arch, marker in ((2201, "o"), (3510, "^")):
        own = [p for p in tasks if p.row.arch == arch]
        x, y = [p.measured for p in own], [100 * p.error for p in own]
        axes.scatter(x, y, 16, marker=marker, label=str(arch))
    axes.set(xscale="log", xlabel="measured task time (us)")
    axes.set(ylabel="error with the family left out (%)")
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ascsim"}):
        figure.savefig(CHART, metadata={"Date": None})


def report(points: Sequence[Point]) -> None:
    tasks = [p for p in points if p.quantity == "task_us"]
    lengths = {name: [p for p in tasks if p.length == name] for name in ("short", "long")}
    print_table("Tasks", lengths)
    families: dict[str, list[Point]] = {}
    for point in points:
        families.setdefault(f"{point.row.family}, {point.row.arch}", []).append(point)
    print_table("Family", families)
    write_results(points)
    write_seen_errors(tasks)
    draw(tasks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default="build/release/ascsim/calibration")
    parser.add_argument(
        "--fit", action="store_true", help="only print the constants that fit all rows best"
    )
    arguments = parser.parse_args()
    if not (arguments.programs / "calibrate_2201").exists():
        parser.error(f"{arguments.programs} has no programs; `make calibrate` builds them")
    points = []
    for arch in (2201, 3510):
        model, rows = Model(arguments.programs, arch), [r for r in read_rows() if r.arch == arch]
        if not arguments.fit:
            points += leave_each_family_out(model, rows)
            continue
        present = model.constants()
        for name, value in Fit(model, rows).constants().items():
            print(f"{arch} {name} = {value:g} (now {present[name].value:g})")
    if points:
        report(points)


if __name__ == "__main__":
    main()
