"""results.csv, and the errors that ascsim reports from it."""

import csv
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rows import Row, read_rows

RESULTS = Path(__file__).with_name("results.csv")
SEEN_ERRORS = Path(__file__).parents[1] / "src/timing/seen_errors.inc"
LONG_TASK_US = 20  # As in src/timing/errors.cpp.
FEWEST_FAMILIES = 3  # The error on fewer says more about those kernels than about their bound.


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


def spread(errors: Sequence[float]) -> tuple[float, float]:
    return statistics.median(map(abs, errors)), max(map(abs, errors))


def write_results(points: Sequence[Point]) -> None:
    with RESULTS.open("w") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["id", "quantity", "bound", "measured", "fitted", "left_out"])
        for p in points:
            times = (f"{us:.6g}" for us in (p.measured, p.fitted, p.left_out))
            writer.writerow([p.row.id, p.quantity, p.bound, *times])


def read_results() -> list[Point]:
    rows = {row.id: row for row in read_rows()}
    with RESULTS.open() as file:
        return [
            Point(
                rows[r["id"]], r["quantity"], r["bound"], float(r["fitted"]), float(r["left_out"])
            )
            for r in csv.DictReader(file)
        ]


def seen_errors(points: Sequence[Point]) -> str:
    """The text of seen_errors.inc."""
    kinds, launches = [], []
    for length in ("short", "long"):
        own = [p for p in points if p.quantity == "task_us" and p.length == length]
        for bound in [*sorted({p.bound for p in own}), None]:
            alike = [p for p in own if bound in (p.bound, None)]
            if len({p.row.family for p in alike}) < FEWEST_FAMILIES:
                continue
            median, worst = spread([p.error for p in alike])
            name = f"Bound::{bound}" if bound else "std::nullopt"
            kinds.append(f"Kind{{{length}_task, {name}, {median:.3f}, {worst:.3f}, {len(alike)}}}")
        for arch, start in sorted({(p.row.arch, p.row.start) for p in own}):
            launches.append(f"Launch{{{length}_task, {arch}, Start::{start}}}")
    return "// Written by ascsim/calibration/calibrate.py.\n" + "".join(
        f"constexpr std::array {name}{{\n" + "".join(f"    {item},\n" for item in items) + "};\n"
        for name, items in (("kinds", kinds), ("launches", launches))
    )
