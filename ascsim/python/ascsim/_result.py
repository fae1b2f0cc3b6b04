"""What a run gives."""

from dataclasses import dataclass
from typing import Any, Literal

STARTS = ("cold", "flushed", "warm")


@dataclass(frozen=True)
class Finding:
    kind: str  # Such as "race", or "mismatch" where an output differs from the formula's.
    severity: Literal["warning", "error"]
    problem: str
    text: str  # With its place, its callers and its remedy.
    file: str = ""
    line: int = 0

    def __str__(self) -> str:
        return self.text


def finding_about_output(kind: str, severity: Literal["warning", "error"], problem: str) -> Finding:
    return Finding(kind, severity, problem, f"{severity}: [{kind}] {problem}\n")


@dataclass(frozen=True)
class SeenError:
    """How far the model was from real chips, on kernels that were left out of its fit."""

    median: float  # As a share of the measured time.
    worst: float
    basis: str  # Which tasks those were, such as "36 long tasks bound by hbm".


@dataclass(frozen=True)
class Timing:
    """Modelled, not measured."""

    task_us: float
    launch_us: float
    vec_us: float
    scalar_us: float
    mte2_us: float
    mte3_us: float
    bank_conflict_us: float
    hbm_us: float
    l2_us: float
    bound: str
    start: str  # One of STARTS.
    error: SeenError  # Of `task_us`.


@dataclass
class Result:
    # An array by the name of each output, and of each input that the kernel has changed. A list of
    # tensors is a list of arrays.
    outputs: dict[str, Any]
    findings: list[Finding]
    timing: Timing | None  # None if the kernel has an error.
    tiling_key: int
    blocks: int
    auto_sync: bool
    printed: str = ""
    suppressed: int = 0
    compared: tuple[str, ...] = ()  # The outputs for which the formula gave a value.
    untouched: tuple[str, ...] = ()  # The outputs to which the kernel wrote nothing.

    @property
    def ok(self) -> bool:
        return all(finding.severity == "warning" for finding in self.findings)

    def __bool__(self) -> bool:
        return self.ok
