"""The CSV files of results, from which the manual's charts are drawn.

They go to the folder that FUSEDOPS_RESULTS names, which ``make`` sets. Each row says in ``Source``
whether it is measured or modelled, and on what.
"""

import csv
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

Line = dict[str, str]


def load(path: Path) -> list[Line]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def _text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}"
    return "" if value is None else str(value)


def save(name: str, keys: int, rows: Iterable[Mapping[str, object]], source: str) -> None:
    """A row replaces the one that has the same first ``keys`` cells. Other rows stay."""
    if not (folder := os.environ.get("FUSEDOPS_RESULTS")):
        return
    path = Path(folder, f"{name}.csv")
    new = [
        {column: _text(cell) for column, cell in row.items()} | {"Source": source} for row in rows
    ]
    lines = {(*line.values(),)[:keys]: line for line in (load(path) if path.exists() else []) + new}
    columns = dict.fromkeys(column for line in lines.values() for column in line)
    path.parent.mkdir(parents=True, exist_ok=True)
    with (draft := path.with_suffix(".draft")).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(columns), lineterminator="\n")
        writer.writeheader()
        writer.writerows(lines.values())
    draft.replace(path)
