"""Chooses the shapes at which kernels break."""

import itertools
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ascsim._arrays import bits_of
from ascsim._call import Call
from ascsim._definition import read_definition
from ascsim._errors import ArgumentError, Crashed, Refused
from ascsim._plan import Plan, make_plan
from ascsim._project import Project
from ascsim._types import dtype_named
from ascsim._words import Seeded, drawn

Sizes = dict[str, int]  # Of each variable.
BLOCK_BITS, REPEAT_BITS = 8 * 32, 8 * 256
MOST_ELEMENTS = 1 << 20  # In a tensor.


class Sweep:
    def __init__(self, project: Project, values: Mapping[str, Any], timeout: float) -> None:
        self._project, self._timeout = project, timeout
        self.values = dict(values)
        if not any(name for seeded in self._seeded() for _, name in seeded.extents):
            self.values = {name: _with_variables(value) for name, value in values.items()}
        names = [name for seeded in self._seeded() for _, name in seeded.extents if name]
        self._variables = list(dict.fromkeys(names))
        if not self._variables:
            raise ArgumentError("there is nothing to sweep; give a tensor as in x=f16:RxC")
        # A row is the last axis of the tensor with the most variables. The others count rows.
        rows = [seeded for seeded in self._seeded() if seeded.extents and seeded.extents[-1][1]]
        widest = max(rows, key=lambda s: sum(bool(name) for _, name in s.extents), default=None)
        self._row = widest.extents[-1][1] if widest else None

    def cases(self) -> list[Sizes]:
        """The smallest first."""
        cores = self._project.chip.vector_cores
        others = [name for name in self._variables if name != self._row]
        short, long = self._lengths() if self._row else ({1}, set())
        cases = [self._sizes(length, rows) for length in short | long for rows in (1, 3)]
        for name, length in itertools.product(others, short | set(sorted(long)[::8])):
            counts = (2, cores - 1, cores, cores + 1, 2 * cores + 1)
            cases += [self._sizes(length) | {name: count} for count in counts]
        for name, length in itertools.product(others, (min(short), *sorted(short)[-3:])):
            # So many rows that each core has several tiles.
            most = MOST_ELEMENTS // max(self._elements(self._sizes(length)), 64)
            cases += [self._sizes(length) | {name: count} for count in (most // 16 + 1, most - 1)]
        unique = {tuple(case.values()): case for case in cases if min(case.values()) > 0}
        fitting = (case for case in unique.values() if self._elements(case) <= MOST_ELEMENTS)
        return sorted(fitting, key=lambda case: (self._elements(case), *case.values()))

    def words(self, sizes: Sizes) -> dict[str, list[str]]:
        """For each seeded tensor, what `ascsim run` would be given."""
        return {
            name: [seeded.text(sizes) for seeded in members]
            for name, value in self.values.items()
            if (members := list(_seeded_in(value)))
        }

    def _lengths(self) -> tuple[set[int], set[int]]:
        """Those around a block and a repeat, and those around the tiles and the tiling's limits."""
        widths = {32, *(bits_of(dtype_named(seeded.type_name)) for seeded in self._seeded())}
        units = {bits // width for bits in (BLOCK_BITS, REPEAT_BITS) for width in widths}
        powers = [1 << n for n in range(MOST_ELEMENTS.bit_length())]
        powers = [n for n in powers if self._elements(self._sizes(n)) <= MOST_ELEMENTS]
        cores = self._project.chip.vector_cores
        plans = {length: plan for length in powers if (plan := self._plan(length))}

        edges = {255 * REPEAT_BITS // width for width in widths} | set(powers[8:16])
        edges |= {cores * tile for tile in powers[6:15]}  # Where the kernel itself fixes its tile.
        for (low, below), (high, above) in itertools.pairwise(plans.items()):
            if below.key != above.key:
                edges.add(self._last_with_key(below.key, low, high))
        if plans:
            # A tile's length is likely among the numbers of the tiling data, and less than UB.
            data = plans[max(plans)].data
            numbers = np.frombuffer(data[: len(data) // 4 * 4], np.uint32)
            tiles = sorted({int(n) for n in numbers if 128 < n <= self._project.chip.ub_bytes})[:6]
            edges |= {tile * times for tile in tiles for times in (1, 2, cores)}
        # If tiling takes only aligned lengths, the nearest of those count.
        step = min(plans, default=1)
        short = {1, step} | {unit + by for unit in units for by in (-1, 0, 1, -step, step)}
        long = {edge + by for edge in edges for by in (-step, 0, step)} | {
            max(powers, default=1) - step
        }
        return {n for n in short if n > 0}, long

    def _last_with_key(self, key: int, low: int, high: int) -> int:
        while high - low > 1:
            plan = self._plan(middle := (low + high) // 2)
            if plan is None:  # It takes no finer steps.
                break
            low, high = (middle, high) if plan.key == key else (low, middle)
        return low

    def _plan(self, length: int) -> Plan | None:
        arguments = drawn(self.values, 0, self._sizes(length))
        call = Call(read_definition(self._project), arguments)
        with tempfile.TemporaryDirectory(prefix="ascsim-") as scratch:
            try:
                return make_plan(self._project, call, Path(scratch), self._timeout)
            except (Refused, Crashed):  # The sweep itself reports a crash, at its smallest case.
                return None

    def _sizes(self, length: int, others: int = 1) -> Sizes:
        return {name: length if name == self._row else others for name in self._variables}

    def _elements(self, sizes: Sizes) -> int:
        varied = (seeded for seeded in self._seeded() if any(name for _, name in seeded.extents))
        return max(prod(seeded.shape(sizes)) for seeded in varied)

    def _seeded(self) -> Iterator[Seeded]:
        return _seeded_in(list(self.values.values()))


def _seeded_in(value: Any) -> Iterator[Seeded]:
    if isinstance(value, Seeded):
        yield value
    elif isinstance(value, list):
        for member in value:
            yield from _seeded_in(member)


def _with_variables(value: Any) -> Any:
    """In shapes of numbers alone, the extents that are equal vary together."""
    if isinstance(value, list):
        return [_with_variables(member) for member in value]
    if not isinstance(value, Seeded):
        return value
    return replace(
        value, extents=tuple((1, str(n)) if n > 1 else (n, "") for n, _ in value.extents)
    )
