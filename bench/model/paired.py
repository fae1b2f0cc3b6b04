"""The change between two series that were measured in pairs."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from scipy import stats


@dataclass(frozen=True)
class Change:
    """The geometric mean of the ratios, less 1, and its 95% interval by Student's t."""

    mean: float
    low: float
    high: float
    pairs: int


@dataclass(frozen=True)
class Comparison:
    changes: list[float]
    outliers: list[int]
    """The pairs whose change is more than 1.5 interquartile ranges outside the quartiles."""
    outliers_kept: Change
    outliers_dropped: Change


def _summarise(changes: Sequence[float]) -> Change:
    logs = [math.log1p(change) for change in changes]
    mean, margin = statistics.fmean(logs), stats.t.ppf(0.975, len(logs) - 1) * stats.sem(logs)
    return Change(math.expm1(mean), math.expm1(mean - margin), math.expm1(mean + margin), len(logs))


def compare(new: Sequence[float], old: Sequence[float]) -> Comparison:
    changes = [a / b - 1 for a, b in zip(new, old, strict=True)]
    lower, _, upper = statistics.quantiles(changes, method="inclusive")
    reach = 1.5 * (upper - lower)
    outliers = [i for i, c in enumerate(changes) if not lower - reach <= c <= upper + reach]
    rest = [change for i, change in enumerate(changes) if i not in outliers]
    return Comparison(changes, outliers, _summarise(changes), _summarise(rest))
