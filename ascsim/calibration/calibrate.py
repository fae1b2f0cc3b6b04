"""Sets ascsim's times against those in timings.csv, which CANN's authors measured.

Its `source` is a folder of hicann/asc-devkit, under examples/.
Where that gives cycles, `vec_us` has them in microseconds.
"""

import argparse
import csv
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

QUANTITIES = {"task_us": "task", "vec_us": "vector"}


@dataclass(frozen=True)
class Point:
    row: str
    use: str
    quantity: str
    measured: float
    modelled: float

    @property
    def error(self) -> float:
        return self.modelled / self.measured - 1


def model(programs: Path, rows: list[str]) -> dict[str, dict[str, float]]:
    with tempfile.NamedTemporaryFile("r") as profile:
        for arch in ("2201", "3510"):
            subprocess.run([programs / f"calibrate_{arch}", profile.name, *rows], check=True)
        return {launch["kernel"]: launch for launch in map(json.loads, profile)}


def compare(programs: Path, patterns: list[str]) -> list[Point]:
    with Path(__file__).with_name("timings.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if any(p in row["id"] for p in patterns)]
    if not rows:
        raise SystemExit(f"no row has any of {patterns} in its id")
    times = model(programs, [row["id"] for row in rows])
    return [
        Point(row["id"], row["use"], quantity, float(row[key]), times[row["id"]][key])
        for row in rows
        for key, quantity in QUANTITIES.items()
        if row[key]
    ]


def print_tables(points: list[Point]) -> None:
    print("| Row | Use | Task: measured | modelled | error | Vector: measured | modelled | error |")
    print("| --- | --- |" + " ---: |" * 6)
    for row, use in dict.fromkeys((p.row, p.use) for p in points):
        cells = dict.fromkeys(QUANTITIES.values(), " |  | ") | {
            p.quantity: f"{p.measured:.2f} | {p.modelled:.2f} | {p.error:+.1%}"
            for p in points
            if p.row == row
        }
        print("|", row, "|", use, "|", " | ".join(cells.values()), "|")

    print(
        "\n| Rows | Time | Count | Median error | Worst error |\n| --- | --- | ---: | ---: | ---: |"
    )
    for use, quantity in sorted({(p.use, p.quantity) for p in points}):
        errors = [abs(p.error) for p in points if (p.use, p.quantity) == (use, quantity)]
        figures = f"{len(errors)} | {statistics.median(errors):.1%} | {max(errors):.1%}"
        print(f"| {use} | {quantity} | {figures} |")


def draw(points: list[Point], path: Path) -> None:
    figure = Figure(figsize=(6.4, 5.6), layout="constrained")
    axes = figure.subplots()
    ends = [min(p.measured for p in points) / 2, max(p.measured for p in points) * 2]
    low, high = ([factor * end for end in ends] for factor in (0.75, 1.25))
    axes.fill_between(ends, low, high, color="0.88", label="within 25%")
    for use, colour in (("fit", "0.45"), ("check", "tab:red")):
        for quantity, marker in (("task", "o"), ("vector", "^")):
            chosen = [p for p in points if (p.use, p.quantity) == (use, quantity)]
            x, y = [p.measured for p in chosen], [p.modelled for p in chosen]
            axes.scatter(x, y, 16, colour, marker=marker, label=f"{use}, {quantity} time")
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set(xlabel="measured by CANN's authors (us)", ylabel="modelled by ascsim (us)")
    axes.legend(frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "ascsim"}):
        figure.savefig(path, metadata={"Date": None})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=Path, default="build/release/ascsim/calibration")
    parser.add_argument(
        "--rows", nargs="+", default=[""], help="only ids that contain one of these"
    )
    parser.add_argument("--chart", type=Path, default="build/calibration.svg")
    arguments = parser.parse_args()
    if not (arguments.programs / "calibrate_2201").exists():
        parser.error(f"{arguments.programs} has no programs; `make calibrate` builds them")
    points = compare(arguments.programs, arguments.rows)
    print_tables(points)
    draw(points, arguments.chart)


if __name__ == "__main__":
    main()
