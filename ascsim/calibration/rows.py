"""The rows of timings.csv, as measured and as the model times them."""

import csv
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

PIPES = ("vec_us", "scalar_us", "mte2_us", "mte3_us")
Constants = Mapping[str, float]


@dataclass(frozen=True)
class Row:
    id: str
    family: str
    use: str  # "fit", or "check" for one that no constant may come from.
    start: str
    us: dict[str, float]

    @property
    def arch(self) -> int:
        return 3510 if "_950_" in self.id else 2201


@dataclass(frozen=True)
class Modelled:
    bound: str
    us: dict[str, float]


@dataclass(frozen=True)
class Fitted:
    value: float
    guess: float
    kind: str  # As in fitted.h.


def _times(line: Mapping[str, str]) -> dict[str, float]:
    return {key: float(line[key]) for key in ("task_us", *PIPES) if line[key]}


def read_rows() -> list[Row]:
    """The file's `source` names a repository on GitHub, and a folder in it.

    Where that gives cycles or shares of the task, the file has them in microseconds.
    """
    with Path(__file__).with_name("timings.csv").open() as file:
        return [
            Row(r["id"], r["family"], r["use"], r["start"], _times(r)) for r in csv.DictReader(file)
        ]


@dataclass(frozen=True)
class Model:
    """One architecture's, run by the programs in a folder."""

    programs: Path
    arch: int

    def _ask(self, *words: str) -> Iterable[dict[str, str]]:
        command = [str(self.programs / f"calibrate_{self.arch}"), *words]
        return csv.DictReader(subprocess.check_output(command, text=True).splitlines())

    def constants(self) -> dict[str, Fitted]:
        return {
            c["name"]: Fitted(float(c["value"]), float(c["guess"]), c["kind"]) for c in self._ask()
        }

    def time(
        self, rows: Sequence[Row], constants: Constants | None = None, shrink: int = 1
    ) -> list[Modelled]:
        """Long rows run `shrink` times less of their work, and are scaled up."""
        settings = (f"{name}={value}" for name, value in (constants or {}).items())
        lines = self._ask(str(shrink), *settings, *(row.id for row in rows))
        by_id = {line["id"]: Modelled(line["bound"], _times(line)) for line in lines}
        return [by_id[row.id] for row in rows]
