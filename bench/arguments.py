"""What the operators' benchmarks share: arguments, the cases that they choose, and tables."""

import argparse
from collections.abc import Sequence

from bench.cases import Case, awkward_cases, model_cases

DTYPES = ["bfloat16", "float16", "float32"]


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be positive")
    return int(text)


def _part_of_a_name(text: str) -> str:
    if not any(text in case.name for case in model_cases(1) + awkward_cases()):
        raise argparse.ArgumentTypeError(f"no case has '{text}' in its name")
    return text


def new_parser(module: str, description: str | None, rounds: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m {module}", description=description)
    add = parser.add_argument
    add("--tokens", nargs="+", type=positive, default=[1, 32, 512, 2048])
    add("--cases", type=_part_of_a_name, default="", help="only those whose names contain this")
    add("--rounds", type=positive, default=rounds)
    return parser


def chosen_cases(arguments: argparse.Namespace) -> list[tuple[int | None, Case]]:
    """Each with its tokens, which an awkward shape has not."""
    cases: list[tuple[int | None, Case]] = [
        (t, c) for t in arguments.tokens for c in model_cases(t)
    ]
    cases += [(None, case) for case in awkward_cases()]
    return [(tokens, case) for tokens, case in cases if arguments.cases in case.name]


def print_row(cells: Sequence[str], is_heading: bool = False) -> None:
    print(
        "|", " | ".join(cells), "|" + is_heading * ("\n" + "| --- " * len(cells) + "|"), flush=True
    )
