"""The command `ascsim`."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ascsim._build import build
from ascsim._chips import Chip, chip_named
from ascsim._errors import BuildError
from ascsim._types import DType, dtype_named


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ascsim", description="Ascend C without a chip.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    summary = "compile and link the kernels of operator folders, as CANN's build would"
    command = commands.add_parser("build", help=summary, description=summary)
    add = command.add_argument
    add("folders", nargs="+", type=Path, metavar="FOLDER", help="has op_host/ and op_kernel/")
    add("--chip", default="910b3", help="910b1 to 910b4, 910_93, 950pr or 950dt (default: 910b3)")
    add("--dtype", action="append", default=[], metavar="TENSOR=TYPE", help="such as x=bf16")
    add("-I", action="append", default=[], type=Path, dest="include", metavar="DIR",
        help="more headers, such as a checkout of CANN's opbase")  # fmt: skip
    add("--json", action="store_true", help="print a line of JSON for each folder")
    options = parser.parse_args(argv)
    try:
        chip = chip_named(options.chip)
        dtypes = dict(_tensor_and_type(text) for text in options.dtype)
        if missing := [path for path in options.include if not path.is_dir()]:
            raise BuildError(f"-I {missing[0]}: there is no such folder")
    except BuildError as error:
        command.error(str(error))

    all_built = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        for result in pool.map(
            lambda f: _result(f, chip, dtypes, options.include), options.folders
        ):
            all_built &= result["built"]
            if options.json:
                print(json.dumps(result), flush=True)
            else:
                _describe(result, with_log=len(options.folders) == 1)
    return 0 if all_built else 1


def _tensor_and_type(text: str) -> tuple[str, DType]:
    name, equals, dtype = text.partition("=")
    if not equals:
        raise BuildError(f"--dtype is '{text}'; expected a tensor and its type, such as x=bf16")
    return name.strip(), dtype_named(dtype)


def _result(
    folder: Path, chip: Chip, dtypes: dict[str, DType], include: list[Path]
) -> dict[str, Any]:
    result = {"folder": str(folder), "chip": chip.name}
    try:
        built = build(folder, chip, dtypes, include)
    except (BuildError, OSError) as error:
        return {**result, "built": False, "error": str(error), "log": getattr(error, "log", "")}
    return {
        **result,
        "built": True,
        "operator": built.operator,
        "dtypes": {argument.name: argument.dtype.names[0] for argument in built.arguments},
        "kernel": str(built.kernel),
        "instances": built.instances,
        "library": str(built.library),
        "unsimulated": built.unsimulated,
    }


def _describe(result: dict[str, Any], with_log: bool) -> None:
    if not result["built"]:
        print(f"{result['folder']}: not built: {result['error']}", file=sys.stderr)
        if with_log:
            print(result["log"], end="", file=sys.stderr)
        return
    dtypes = " ".join(f"{name}={dtype}" for name, dtype in result["dtypes"].items())
    print(f"{result['folder']}: built {result['operator']} for {result['chip']} with {dtypes}")
    print(f"    {result['library']}", flush=True)
    if result["unsimulated"]:
        print(f"    a run stops if it reaches {', '.join(result['unsimulated'])}", flush=True)
