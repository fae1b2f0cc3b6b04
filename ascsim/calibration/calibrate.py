"""Sets ascsim's times against those in timings.csv, which others measured on real chips.

Each family of kernels is timed with constants that were fitted without it, since that is what a new
kernel meets. It rewrites results.csv, the chart, and the errors that ascsim reports.
"""

import argparse
import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import matplotlib
from fit import Fit
from matplotlib.figure import Figure
from results import SEEN_ERRORS, Point, read_results, seen_errors, spread, write_results
from rows import Model, Row, read_rows

CHART = Path(__file__).parents[2] / "docs/charts/calibration.svg"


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


def print_table(title: str, groups: dict[str, list[Point]]) -> None:
    print(f"\n| {title} | Rows | Left out: median | Worst | In the fit: median | Worst |")
    print("| --- |" + " ---: |" * 5)
    for name, points in groups.items():
        left_out = spread([p.error for p in points])
        fitted = spread([p.fitted / p.measured - 1 for p in points])
        print(f"| {name} | {len(points)} |", " | ".join(f"{e:.1%}" for e in left_out + fitted), "|")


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
    SEEN_ERRORS.write_text(seen_errors(read_results()))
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
