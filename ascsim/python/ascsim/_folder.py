"""An operator's folder: where its kernel is, and what its includes can reach."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ascsim._cache import cached, watch
from ascsim._errors import ArgumentError, BuildError

# Where a repository of operators, or CANN's opbase, keeps the headers that kernels share.
SHARED_HEADERS = (
    "common",
    "common/include",
    "common/include/kernel",
    "include/op_common",
    "pkg_inc/op_common",
)


def read_code(path: Path) -> str:
    """The text of a C++ file, without its comments."""
    text = path.read_text(encoding="utf-8-sig", errors="surrogateescape")
    return re.sub(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', r"\1", text, flags=re.DOTALL)


@dataclass(frozen=True)
class Folder:
    path: Path

    def __post_init__(self) -> None:
        if not self.path.is_dir():
            raise ArgumentError(f"there is no folder {self.path}")
        for part in ("op_host", "op_kernel"):
            if not (self.path / part).is_dir():
                raise BuildError(f"it has no {part}/; expected the folder of one operator")

    @cached_property
    def projects(self) -> list[Path]:
        """The folders above it that belong to its repository, the nearest first."""
        above = list(self.path.parents)[:4]
        last = max((i for i, path in enumerate(above) if (path / "cmake").is_dir()), default=0)
        return above[: last + 1]

    @cached_property
    def neighbours(self) -> dict[str, Path]:
        """The folders that are built with it, by name."""

        def within(folder: Path, depth: int) -> Iterator[Path]:
            if (folder / "op_kernel").is_dir():
                yield folder
            elif depth > 0:
                for child in sorted(folder.glob("[!.]*/")):
                    yield from within(child, depth - 1)

        found: dict[str, Path] = {}
        for height, project in enumerate(self.projects, start=1):
            for folder in within(project, height):
                found.setdefault(folder.name, folder)
        return found

    def watch(self) -> None:
        """For a file that is added or taken away, and for a change in how it is built."""
        for part in (self.path / "op_host", self.path / "op_kernel"):
            watch([part, *part.rglob("*")])
        watch([self.path / "CMakeLists.txt"])

    def host_files(self) -> list[Path]:
        return sorted(p for p in (self.path / "op_host").rglob("*") if p.suffix in (".h", ".cpp"))

    def kernel_file(self, socs: Sequence[str], stems: Sequence[str]) -> Path:
        """The one that its CMake files name for the chip, or else the first of `stems`."""
        kernels = self.path / "op_kernel"
        if named := self._kernel_setting(socs, "KERNEL_SRC"):
            if not (kernels / named).is_file():
                raise BuildError(f"its CMake files name {kernels / named}, which is not there")
            return kernels / named
        for name in (*stems, self.path.name):
            if found := sorted(kernels.rglob(f"{name}.cpp"), key=lambda path: len(path.parts)):
                return found[0]
        raise BuildError(f"it has no op_kernel/{stems[0]}.cpp")

    def has_auto_sync(self, socs: Sequence[str], operator: str) -> bool:
        """Whether CANN's compiler would be given --cce-auto-sync. By default it is."""
        if setting := self._kernel_setting(socs, "AUTO_SYNC"):
            return setting.lower() not in ("false", "off")
        if options := re.findall(r"--cce-auto-sync=(on|off)", self._cmake_text()):
            return bool(options[-1] == "on")
        for project in self.projects:
            watch([file := project / "scripts/kernel/binary_config/ascendc_config.json"])
            for entry in json.loads(file.read_bytes()) if file.is_file() else []:
                if entry["name"] == operator and set(socs) & set(entry.get("compute_units", socs)):
                    value = entry.get("auto_sync", True)
                    return (value.get(socs[0]) if isinstance(value, dict) else value) is not False
        return True

    def include_path(self, extra: Sequence[Path]) -> list[Path]:
        roots = [*extra, *self.projects]
        shared = [root / part for root in roots for part in SHARED_HEADERS]
        stage = self._stage()
        folders = [self.path / "op_kernel", stage / "-", stage / "-" / "-", *shared, *roots]
        return [folder for folder in folders if folder.is_dir()]

    def _stage(self) -> Path:
        """CANN copies every op_kernel/ into one folder, where "../other_operator/x.h" finds it."""
        links = {name: folder / "op_kernel" for name, folder in self.neighbours.items()}
        for project in self.projects:
            if (shared := project / "common" / "inc" / "op_kernel").is_dir():
                links.setdefault("inc", shared)

        def make(stage: Path) -> None:
            (stage / "-" / "-").mkdir(parents=True)
            for name, target in links.items():
                (stage / name).symlink_to(target)

        return cached("stage", [links], make)

    def _cmake_text(self) -> str:
        files = (self.path / part / "CMakeLists.txt" for part in (".", "op_kernel", "op_host"))
        texts = (f.read_text(encoding="utf-8-sig", errors="replace") for f in files if f.is_file())
        return re.sub(r"#.*", "", "\n".join(texts))

    def _kernel_setting(self, socs: Sequence[str], name: str) -> str | None:
        for arguments in re.findall(r"\badd_kernel_sources\s*\(([^)]*)\)", self._cmake_text()):
            words: list[str] = arguments.replace('"', " ").split()
            for_chip = "COMPUTE_UNITS" not in words or any(soc in words for soc in socs)
            if for_chip and name in words[:-1]:
                return words[words.index(name) + 1]
        return None
