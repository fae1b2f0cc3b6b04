"""run an operator folder: its shape inference, its tiling and its kernel"""

import json
import sys
import tempfile
from argparse import Namespace
from contextlib import redirect_stdout
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from ascsim._arrays import Array
from ascsim._commands.options import Add, add_run_options, operator_of, run_settings
from ascsim._definition import read_definition
from ascsim._operator import refuse_to_overwrite
from ascsim._result import STARTS, Result
from ascsim._words import drawn, files_in, parse

MOST_PRINTED_LINES = 200


def add_options(add: Add) -> None:
    add_run_options(add)
    add("--out", type=Path, metavar="DIR", help="write each output there as NAME.npy")
    starts = "a first launch, one after L2 was emptied, or one of many back to back"
    add("--start", choices=STARTS, help=f"time {starts} (default: cold)")
    add("--clock", type=int, metavar="MHZ", help="of the cores (default: the chip's usual one)")
    add("--trace", type=Path, metavar="FILE", help="write the timeline, for Perfetto")


def main(options: Namespace) -> bool:
    operator, settings = operator_of(options.folder, options), run_settings(options)
    arguments = drawn(parse(read_definition(operator.project), options.arguments), options.seed, {})
    read = [*files_in(options.arguments), options.check, options.suppress]
    refuse_to_overwrite([options.trace] if options.trace else [], read)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
    with redirect_stdout(sys.stderr):  # A formula may print.
        result = operator.run(
            arguments, trace=options.trace, start=options.start, clock_mhz=options.clock, **settings
        )
    if options.out:
        _save(result, options.out, read)
    head = {"operator": operator.type, "chip": operator.project.chip.name}
    if options.json:
        print(json.dumps(head | facts_of(result)))
    else:
        print(describe(result, f"{head['operator']} on {head['chip']}"))
    return result.ok


def facts_of(result: Result) -> dict[str, Any]:
    outputs = {
        name: {"dtype": array.dtype.name, "shape": array.shape}
        for name, array in _arrays(result).items()
    }
    timing = result.timing and {"time_kind": "modelled", **asdict(result.timing)}
    findings = [asdict(finding) for finding in result.findings]
    return {
        "ok": result.ok,
        **vars(result),
        "outputs": outputs,
        "timing": timing,
        "findings": findings,
    }


def describe(result: Result, title: str) -> str:
    lines = result.printed.splitlines()
    if len(lines) > MOST_PRINTED_LINES:
        lines[MOST_PRINTED_LINES:] = ["(--json has the rest of what it printed)"]
    lines += [str(finding).rstrip() for finding in result.findings]
    auto_sync = "on" if result.auto_sync else "off"
    lines.append(
        f"{title}: tiling key {result.tiling_key}, "
        f"{_count(result.blocks, 'block')}, auto-sync {auto_sync}"
    )
    for name, array in _arrays(result).items():
        lines.append(f"    {name}: {array.dtype.name} {list(array.shape)}")
    if t := result.timing:
        lines.append(f"    modelled: {t.task_us:.2f} us, {t.start}, bound by {t.bound}")
        lines.append(
            f"    model's error: {t.error.median:.0%} in the median and {t.error.worst:.0%} at "
            f"worst, on {t.error.basis}"
        )
        lines.append(
            f"    busy: vector {t.vec_us:.2f}, scalar {t.scalar_us:.2f}, "
            f"mte2 {t.mte2_us:.2f}, mte3 {t.mte3_us:.2f} us"
        )
    errors = sum(finding.severity == "error" for finding in result.findings)
    verdict = [_count(errors, "error"), _count(len(result.findings) - errors, "warning")]
    verdict += [f"{result.suppressed} suppressed"] if result.suppressed else []
    if result.compared and all(finding.kind != "mismatch" for finding in result.findings):
        verdict.append(f"the formula agrees on {', '.join(result.compared)}")
    if result.compared and (others := [n for n in result.outputs if n not in result.compared]):
        verdict.append(f"not compared: {', '.join(others)}")
    return "\n".join([*lines, f"{'ok' if result.ok else 'FAILED'}: {', '.join(verdict)}"])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def _arrays(result: Result) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, value in result.outputs.items():
        if isinstance(value, list):
            arrays |= {f"{name}.{i}": member for i, member in enumerate(value)}
        elif value is not None:
            arrays[name] = value
    return arrays


def _save(result: Result, folder: Path, read: list[Path | None]) -> None:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name, array in _arrays(result).items():
            np.save(Path(scratch, f"{name.replace('/', '_')}.npy"), array)
        files = list(Path(scratch).iterdir())
        refuse_to_overwrite((folder / file.name for file in files), read)
        for file in files:
            file.replace(folder / file.name)
