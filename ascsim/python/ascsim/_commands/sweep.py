"""run the shapes where kernels break, and print the smallest that fails"""

import json
import shlex
import sys
from argparse import Namespace
from typing import Any

from tqdm import tqdm

from ascsim._commands.options import Add, add_run_options, operator_of, run_settings
from ascsim._commands.run import describe, facts_of
from ascsim._definition import read_definition
from ascsim._errors import Crashed, Refused
from ascsim._formula import formula_in
from ascsim._sweep import Sweep
from ascsim._words import drawn, parse


def add_options(add: Add) -> None:
    add_run_options(add)


def main(options: Namespace) -> bool:
    operator, settings = operator_of(options.folder, options), run_settings(options)
    if options.check:
        settings["check"] = formula_in(options.check, operator.type)
    sweep = Sweep(
        operator.project,
        parse(read_definition(operator.project), options.arguments),
        options.timeout,
    )
    passed, refusals, warnings = 0, list[Refused](), dict[tuple[str, str, int], str]()
    failure: dict[str, Any] = {}
    text = ""
    interval = 0.2 if sys.stderr.isatty() else 5
    for sizes in tqdm(sweep.cases(), unit="case", delay=2, leave=False, mininterval=interval):
        try:
            result = operator.run(drawn(sweep.values, options.seed, sizes), **settings)
        except Refused as refusal:
            refusals.append(refusal)
            continue
        except Crashed as crash:
            failure, text = {"error": str(crash), "log": crash.log}, str(crash)
        else:
            if result.ok:
                passed += 1
                warnings = {(f.kind, f.file, f.line): f.text for f in result.findings} | warnings
                continue
            failure, text = facts_of(result), describe(result, operator.type)
        failure["command"] = _command(options, sweep.words(sizes))
        break
    if not passed and not failure:
        raise Refused(
            f"every shape was refused; the last: {refusals[-1]}"
            if refusals
            else "every shape is too large"
        )

    if options.json:
        counts = {"passed": passed, "refused": len(refusals), "warnings": list(warnings.values())}
        print(json.dumps({"ok": not failure, **counts, "failure": failure or None}))
        return not failure
    print(text or "".join(warnings.values()).rstrip(), end="\n" if text or warnings else "")
    print(f"{passed} {'smaller ' if failure else ''}cases passed, and {len(refusals)} were refused")
    if refusals:
        print(f"    the first: {refusals[0]}")
    if failure:
        print(f"the smallest that fails:\n    {failure['command']}")
    return not failure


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
