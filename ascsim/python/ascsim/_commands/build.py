"""compile and link the kernels of operator folders, as CANN's build would"""

import json
import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ascsim._chips import chip_named
from ascsim._commands.options import Add, add_build_options, operator_of
from ascsim._definition import read_definition
from ascsim._errors import ArgumentError, Error
from ascsim._kernel import build_kernel
from ascsim._types import DType, dtype_named


def add_options(add: Add) -> None:
    add("folders", nargs="+", type=Path, metavar="FOLDER", help="has op_host/ and op_kernel/")
    add("--dtype", action="append", default=[], metavar="TENSOR=TYPE", help="such as x=bf16")
    add_build_options(add)


def main(options: Namespace) -> bool:
    dtypes = dict(_tensor_and_type(text) for text in options.dtype)
    chip = chip_named(options.chip).name
    all_built = True
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = pool.map(lambda folder: _build(folder, dtypes, options), options.folders)
        for folder, result in zip(options.folders, results, strict=True):
            all_built &= result["built"]
            result = {"folder": str(folder), "chip": chip, **result}
            if options.json:
                print(json.dumps(result), flush=True)
            else:
                _describe(result, with_log=len(options.folders) == 1)
    return all_built


def _tensor_and_type(text: str) -> tuple[str, DType]:
    name, equals, dtype = text.partition("=")
    if not equals:
        raise ArgumentError(f"--dtype is '{text}'; expected a tensor and its type, such as x=bf16")
    return name.strip(), dtype_named(dtype)


def _build(folder: Path, dtypes: dict[str, DType], options: Namespace) -> dict[str, Any]:
    try:
        project = operator_of(folder, options).project
        definition = read_definition(project)
        arguments = definition.arguments(dtypes)
        kernel = build_kernel(project, definition, arguments)
    except (Error, OSError) as error:
        return {"built": False, "error": str(error), "log": getattr(error, "log", "")}
    return {
        "built": True,
        "operator": definition.type,
        "dtypes": {argument.tensor.name: argument.dtype.names[0] for argument in arguments},
        "attributes": {attribute.name: attribute.kind for attribute in definition.attributes},
        "kernel": str(kernel.source),
        "instances": kernel.instances,
        "auto_sync": kernel.auto_sync,
        "library": str(kernel.library),
        "unsimulated": kernel.unsimulated,
    }


def _describe(result: dict[str, Any], with_log: bool) -> None:
    if not result["built"]:
        print(f"{result['folder']}: not built: {result['error']}", file=sys.stderr)
        if with_log:
            print(result["log"], end="", file=sys.stderr)
        return
    auto_sync = "on" if result["auto_sync"] else "off"
    print(
        f"{result['folder']}: built {result['operator']} for {result['chip']}, "
        f"auto-sync {auto_sync}"
    )
    for title, facts in (("tensors", result["dtypes"]), ("attributes", result["attributes"])):
        if facts:
            print(f"    {title}:", *(f"{name}={kind}" for name, kind in facts.items()), flush=True)
    if result["unsimulated"]:
        print(f"    a run stops if it reaches {', '.join(result['unsimulated'])}", flush=True)
