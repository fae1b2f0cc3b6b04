"""run the shapes where kernels break, and print the smallest that fails"""

import json
import shlex
import sys
from argparse import Namespace
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from typing import Any

from tqdm import tqdm

from ascsim._commands.options import Add, add_run_options, operator_of, run_settings
from ascsim._commands.run import describe, facts_of
from ascsim._definition import read_definition
from ascsim._errors import ArgumentError, Crashed, Refused
from ascsim._formula import formula_in
from ascsim._result import Result, finding_about_output
from ascsim._sweep import Sizes, Sweep
from ascsim._words import drawn, parse


def add_options(add: Add) -> None:
    add_run_options(add)


@dataclass
class Tally:
    passed: int = 0
    refusals: list[Refused] = field(default_factory=list)
    warnings: dict[tuple[str, str, int], str] = field(default_factory=dict)
    failure: tuple[Sizes, Result | Crashed] | None = None


def main(options: Namespace) -> bool:
    operator, settings = operator_of(options.folder, options), run_settings(options)
    values = parse(read_definition(operator.project), options.arguments)
    sweep = Sweep(operator.project, values, options.timeout)
    with redirect_stdout(sys.stderr):  # A formula may print.
        if options.check:
            settings["check"] = formula_in(options.check, operator.type)
        tally = _run(
            sweep.cases(),
            lambda sizes: operator.run(drawn(sweep.values, options.seed, sizes), **settings),
        )
    if not tally.passed and not tally.failure:
        if tally.refusals:
            raise Refused(f"every shape was refused; the last: {tally.refusals[-1]}")
        raise ArgumentError("every shape is too large for a sweep")

    failure: dict[str, Any] | None = None
    lines = [text.rstrip() for text in tally.warnings.values()]
    if tally.failure:
        sizes, outcome = tally.failure
        if isinstance(outcome, Crashed):
            failure, lines = {"error": str(outcome), "log": outcome.log}, [str(outcome)]
        else:
            failure, lines = facts_of(outcome), [describe(outcome, operator.type)]
        failure["command"] = _command(options, sweep.words(sizes))
    lines.append(f"{tally.passed} cases passed, and {len(tally.refusals)} were refused")
    lines += [f"    the first: {refusal}" for refusal in tally.refusals[:1]]
    lines += [f"the smallest that fails:\n    {failure['command']}"] if failure else []
    facts: dict[str, Any] = {
        "ok": not failure,
        "passed": tally.passed,
        "refused": len(tally.refusals),
    }
    facts |= {"warnings": list(tally.warnings.values()), "failure": failure}
    print(json.dumps(facts) if options.json else "\n".join(lines))
    return not failure


def _run(cases: list[Sizes], run: Callable[[Sizes], Result]) -> Tally:
    tally = Tally()
    written: set[str] = set()
    untouched: dict[str, tuple[Sizes, Result]] = {}  # The first case that left each output.
    interval = 0.2 if sys.stderr.isatty() else 5
    for sizes in tqdm(cases, unit="case", delay=2, leave=False, mininterval=interval):
        try:
            result = run(sizes)
        except Refused as refusal:
            tally.refusals.append(refusal)
            continue
        except Crashed as crash:
            return replace(tally, failure=(sizes, crash))
        if not result.ok:
            return replace(tally, failure=(sizes, result))
        untouched = dict.fromkeys(result.untouched, (sizes, result)) | untouched
        # Poison is not seen in fewer bytes than 4.
        written |= {
            name
            for name, value in result.outputs.items()
            if name not in result.untouched and getattr(value, "nbytes", 0) >= 4
        }
        for name in written & untouched.keys():
            problem = f"the kernel writes {name} for other shapes, but not for this one"
            untouched[name][1].findings.append(
                finding_about_output("never-written", "error", problem)
            )
            return replace(tally, failure=untouched[name])
        tally.passed += 1
        for finding in result.findings:
            tally.warnings.setdefault(
                (finding.kind, finding.file or finding.problem, finding.line), finding.text
            )
    return tally


def _command(options: Namespace, seeded: dict[str, list[str]]) -> str:
    words = ["ascsim", "run", str(options.folder), "--chip", options.chip]
    words += [f"{name}={text}" for name, texts in seeded.items() for text in texts]
    words += [word for word in options.arguments if word.partition("=")[0] not in seeded]
    for flag, values in (
        ("-I", options.include),
        ("-D", options.defines),
        ("--host", options.host),
    ):
        words += [word for value in values for word in (flag, value)]
    for name in ("operator", "check", "rtol", "atol", "auto_sync", "suppress"):
        if (value := getattr(options, name)) is not None:
            words += [f"--{name.replace('_', '-')}", str(value)]
    return shlex.join([*words, *(["--seed", str(options.seed)] if options.seed else [])])
