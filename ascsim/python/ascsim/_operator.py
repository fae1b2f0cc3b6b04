"""An operator's folder as a Python function."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ascsim._call import Call
from ascsim._chips import chip_named
from ascsim._definition import read_definition
from ascsim._errors import ArgumentError
from ascsim._folder import Folder
from ascsim._formula import Formula, compare, formula_in
from ascsim._kernel import build_kernel
from ascsim._launch import Settings, launch
from ascsim._plan import make_plan
from ascsim._project import Project
from ascsim._result import STARTS, Result

PathName = str | os.PathLike[str]
DEFAULT_TIMEOUT = 60.0
CLOCKS_MHZ = range(100, 10_001)


class Operator:
    """Each run uses the folder as it is then, and builds what has changed."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.type = read_definition(project).type

    def __call__(self, /, **arguments: Any) -> Result:
        """Takes tensors and attributes by their names in the definition."""
        return self.run(arguments)

    def run(
        self,
        arguments: Mapping[str, Any],
        *,
        check: Formula | PathName | None = None,
        rtol: float | None = None,
        atol: float | None = None,
        trace: PathName | None = None,
        auto_sync: bool | None = None,
        suppress: PathName | None = None,
        timeout: float = DEFAULT_TIMEOUT,
        start: str | None = None,
        clock_mhz: int | None = None,
    ) -> Result:
        """The same as a call, with options.

        `check` is a formula, or a file that has one. `trace` gets the timeline, for Perfetto.
        `auto_sync` overrides the folder's setting. `suppress` is a file of findings to leave out.
        `start` is what comes before the launch that is timed: "cold" (the default), "flushed" or
        "warm". `clock_mhz` replaces the chip's clock.
        """
        if start not in (None, *STARTS):
            raise ArgumentError(f"the start is {start!r}; expected one of {', '.join(STARTS)}")
        if clock_mhz is not None and clock_mhz not in CLOCKS_MHZ:
            raise ArgumentError(
                f"the clock is {clock_mhz!r} MHz; "
                f"expected a whole number from {CLOCKS_MHZ[0]} to {CLOCKS_MHZ[-1]}"
            )
        if not timeout > 0 or not all(limit is None or limit >= 0 for limit in (rtol, atol)):
            raise ArgumentError("timeout must be more than 0, and rtol and atol at least 0")
        files = (
            check if not callable(check) else None,
            suppress or os.environ.get("ASCSIM_SUPPRESS"),
            trace,
        )
        source, rules, timeline = (
            Path(name).expanduser().absolute() if name else None for name in files
        )
        if timeline and (timeline.is_dir() or not timeline.parent.is_dir()):
            raise ArgumentError(f"the trace cannot be written to {trace}")
        if timeline:
            refuse_to_overwrite([timeline], [source, rules])
        if rules and not rules.is_file():
            raise ArgumentError(f"there is no file {rules}")
        formula = formula_in(source, self.type) if source else check if callable(check) else None
        call = Call(read_definition(self.project), arguments)

        with tempfile.TemporaryDirectory(prefix="ascsim-") as scratch:
            folder = Path(scratch)
            plan = make_plan(self.project, call, folder, timeout)
            kernel = build_kernel(self.project, call.definition, plan.arguments, plan.key)
            settings = Settings(
                chip=self.project.chip.name,
                auto_sync=kernel.auto_sync if auto_sync is None else auto_sync,
                timeout=timeout,
                suppressions=str(rules or ""),
                traces=timeline is not None,
                start=start,
                clock_mhz=clock_mhz and int(clock_mhz),
            )
            result = launch(kernel, call, plan, folder, settings)
            if timeline and result.timing:
                shutil.copyfile(folder / "trace", timeline)
        if formula:
            compare(result, formula, call, self.project.chip, rtol, atol)
        return result


def refuse_to_overwrite(written: Iterable[Path], read: Sequence[Path | None]) -> None:
    for path in written:
        if path.exists() and any(
            other and other.exists() and path.samefile(other) for other in read
        ):
            raise ArgumentError(f"{path} would be overwritten, and this run reads it")


def load(
    folder: PathName,
    chip: str = "910b3",
    include: Iterable[PathName] = (),
    *,
    operator: str | None = None,
    host: Iterable[PathName] = (),
    defines: Iterable[str] = (),
) -> Operator:
    """The operator in a folder that has op_host/ and op_kernel/.

    `include` has more folders of headers, and `host` more files of host code. `operator` is the
    type to take, if the folder defines several. `defines` are macros, as NAME or NAME=VALUE.
    """
    macros = (defines,) if isinstance(defines, str) else tuple(defines)
    paths = _existing(include, "folder"), _existing(host, "file")
    return Operator(
        Project(
            Folder(Path(folder).expanduser().resolve()), chip_named(chip), operator, *paths, macros
        )
    )


def _existing(names: Iterable[PathName] | PathName, kind: str) -> tuple[Path, ...]:
    paths = [
        Path(name).expanduser()
        for name in ([names] if isinstance(names, str | os.PathLike) else names)
    ]
    for path in paths:
        if not (path.is_dir() if kind == "folder" else path.is_file()):
            raise ArgumentError(f"there is no {kind} {path}")
    return tuple(path.resolve() for path in paths)
