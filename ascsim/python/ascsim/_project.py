"""All that decides what is built."""

from dataclasses import dataclass
from pathlib import Path

from ascsim._chips import Chip
from ascsim._folder import Folder
from ascsim._toolchain import host_compiler, kernel_compiler


@dataclass(frozen=True)
class Project:
    folder: Folder
    chip: Chip
    operator: str | None = None  # Its type, if the folder defines several.
    include: tuple[Path, ...] = ()
    host: tuple[Path, ...] = ()  # Files of host code besides those in op_host/.
    defines: tuple[str, ...] = ()

    @property
    def identity(self) -> list[object]:
        return [self, host_compiler(), kernel_compiler()]

    @property
    def define_flags(self) -> list[str]:
        return [f"-D{macro}" for macro in self.defines]
