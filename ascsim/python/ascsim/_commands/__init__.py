"""The command `ascsim`."""

import argparse
import json
import sys
from collections.abc import Sequence

from ascsim._commands import build, run, sweep
from ascsim._errors import ArgumentError, Error

COMMANDS = {"build": build, "run": run, "sweep": sweep}


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(prog="ascsim", description="Ascend C without a chip.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    parsers = {}
    for name, command in COMMANDS.items():
        parsers[name] = commands.add_parser(name, help=command.__doc__, description=command.__doc__)
        command.add_options(parsers[name].add_argument)
    if not words or words[0] not in COMMANDS:
        parser.parse_args(words)  # It prints the help or the mistake, and exits.
    options = parsers[words[0]].parse_intermixed_args(words[1:])
    try:
        return 0 if COMMANDS[words[0]].main(options) else 1
    except (Error, OSError, MemoryError) as error:
        log = getattr(error, "log", "")
        if options.json:
            print(json.dumps({"ok": False, "error": str(error), "log": log}))
        else:
            print(f"ascsim: {error}", *log.splitlines()[:200], sep="\n", file=sys.stderr)
        return 2 if isinstance(error, ArgumentError) else 1
    except KeyboardInterrupt:
        return 130
