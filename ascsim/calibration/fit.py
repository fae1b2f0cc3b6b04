"""Fits one architecture's constants to its rows, by least squares on logarithms.

A run of all rows takes a minute. So each time is taken to be linear in the costs and in the
inverses of the rates, with slopes from shrunken rows. That is near the truth only close to the
present constants: after a large change, fit again.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from rows import Constants, Model, Row
from scipy.optimize import least_squares

Vector = NDArray[np.float64]

SHRINK = 8
ROUNDS = 2  # Of solving, each from the times that the last one's constants really give.
STEP = 1.25  # By which a constant is multiplied, to find a slope.
# How far each figure is expected to be off, as a logarithm. A profiler's pipe times are looser than
# its task time: some count a wait as work.
SPREADS = {"task_us": 0.04, "vec_us": 0.08}
PIPE_SPREAD, GUESS_SPREAD = 0.2, 0.7


def _spreads(row: Row) -> list[float]:
    return [SPREADS.get(key, PIPE_SPREAD) for key in row.us] + [PIPE_SPREAD] * len(_busy_pipes(row))


def _busy_pipes(row: Row) -> list[str]:
    """Where every core copies to the end, the rest of a long task shows what its launch costs."""
    task_us = row.us.get("task_us", np.inf)
    return ["mte2_us"] if row.us.get("mte2_us", 0) > 0.98 * task_us else []


def _figures(row: Row, us: dict[str, float]) -> list[float]:
    """Of these times, those that the row has a measurement of."""
    return [us[key] for key in row.us] + [us["task_us"] - us[pipe] for pipe in _busy_pipes(row)]


class Fit:
    def __init__(self, model: Model, rows: Sequence[Row]) -> None:
        self._model = model
        self._rows = [row for row in rows if row.use == "fit"]
        self._measured = np.concatenate([_figures(row, row.us) for row in self._rows])
        self._spreads = np.concatenate([_spreads(row) for row in self._rows])
        self._families = np.array([row.family for row in self._rows for _ in _spreads(row)])
        self._fitted = model.constants()
        self._powers = np.array([-1 if c.kind == "rate" else 1 for c in self._fitted.values()])

        start = {name: constant.value for name, constant in self._fitted.items()}
        stepped = [
            start | {name: c.value + 1 if c.kind == "whole" else c.value * STEP}
            for name, c in self._fitted.items()
        ]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            whole = pool.submit(self._run, start, 1)
            shrunken, *moved = pool.map(self._run, [start, *stepped])
        self._start, self._times = self._terms(start), whole.result()
        self._shrinking = shrunken - self._times
        steps = np.diagonal(np.array([self._terms(each) for each in stepped]) - self._start)
        self._slopes = (np.array(moved) - shrunken).T / steps

    def _terms(self, constants: Constants) -> Vector:
        """What the times are linear in."""
        terms: Vector = np.array(list(constants.values()), np.float64) ** self._powers
        return terms

    def _run(self, constants: Constants, shrink: int = SHRINK) -> Vector:
        times = self._model.time(self._rows, constants, shrink)
        return np.concatenate([_figures(r, t.us) for r, t in zip(self._rows, times, strict=True)])

    def _residuals(self, terms: Vector, times: Vector, without: str) -> Vector:
        guesses = self._terms({name: c.guess for name, c in self._fitted.items()})
        errors = np.log(np.maximum(times / self._measured, 1e-3)) / self._spreads
        # Cauchy's loss, by which a figure that the model cannot explain pulls on no constant.
        robust = np.sign(errors) * 3 * np.sqrt(np.log1p((errors / 3) ** 2))
        return np.concatenate(
            [robust[self._families != without], np.log(terms / guesses) / GUESS_SPREAD]
        )

    def _solve(self, around: Vector, times: Vector, without: str) -> dict[str, float]:
        def residuals(logs: Vector) -> Vector:
            terms = np.exp(logs)
            return self._residuals(terms, times + self._slopes @ (terms - around), without)

        found = np.exp(least_squares(residuals, np.log(around)).x * self._powers)
        return {
            name: max(round(value), 1) if constant.kind == "whole" else float(f"{value:.3g}")
            for (name, constant), value in zip(self._fitted.items(), found, strict=True)
        }

    def constants(self, without: str = "") -> dict[str, float]:
        """The best for all rows, or for all but those of one family."""
        terms, times, tried = self._start, self._times, []
        for _ in range(ROUNDS):
            constants = self._solve(terms, times, without)
            terms, times = self._terms(constants), self._run(constants) - self._shrinking
            tried.append((float(np.linalg.norm(self._residuals(terms, times, without))), constants))
        return min(tried, key=lambda attempt: attempt[0])[1]
