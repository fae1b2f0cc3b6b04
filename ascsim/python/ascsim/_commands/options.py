"""The options that several commands share."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ascsim._errors import ArgumentError
from ascsim._operator import DEFAULT_TIMEOUT, Operator, load

Add = Callable[..., object]


def add_build_options(add: Add) -> None:
    many: dict[str, Any] = {"action": "append", "default": []}
    add("--chip", default="910b3", help="910b1 to 910b4, 910_93, 950pr or 950dt (default: 910b3)")
    add("--operator", metavar="TYPE", help="which one, if the folder defines several")
    add("-I", **many, dest="include", metavar="DIR", help="more headers, such as CANN's opbase")
    add("-D", **many, dest="defines", metavar="MACRO", help="define it for the host and the kernel")
    add("--host", **many, metavar="FILE", help="host code that is not in op_host/")
    add("--json", action="store_true", help="print JSON")


def add_run_options(add: Add) -> None:
    add("folder", type=Path, metavar="FOLDER", help="has op_host/ and op_kernel/")
    forms = "x=x.npy, x=bf16:8x128, x=f32:8:0.5..2, x=i32:[0,3], x=bf16:x.npy, or epsilon=1e-6"
    add("arguments", nargs="*", metavar="NAME=VALUE", help=f"a tensor or an attribute: {forms}")
    add_build_options(add)
    add("--check", type=Path, metavar="FILE", help="compare with the Python function in it")
    add("--rtol", type=float, help="default: 2 ULP of the output's type, and 3e-5 at least")
    add("--atol", type=float, help="default: rtol times a typical expected value")
    add("--seed", type=int, default=0, help="of the data that is drawn (default: 0)")
    add("--auto-sync", choices=("on", "off"), help="default: as the folder is built")
    add("--suppress", type=Path, metavar="FILE", help="findings to leave out")
    add(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for each run (default: %(default)g)",
    )


def operator_of(folder: Path, options: Namespace) -> Operator:
    return load(
        folder,
        options.chip,
        options.include,
        operator=options.operator,
        host=options.host,
        defines=options.defines,
    )


def run_settings(options: Namespace) -> dict[str, Any]:
    if options.seed < 0:
        raise ArgumentError("the seed must be 0 or more")
    settings = {
        name: getattr(options, name) for name in ("check", "rtol", "atol", "suppress", "timeout")
    }
    return settings | {"auto_sync": options.auto_sync and options.auto_sync == "on"}
