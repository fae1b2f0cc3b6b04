"""The C++ compilers, and the headers and programs that come with the package."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ascsim._cache import cached, watch
from ascsim._errors import BuildError

PACKAGE = Path(__file__).parent
KERNEL_HEADERS = PACKAGE / "include"
HOST_HEADERS = PACKAGE / "host"
LIBRARY = PACKAGE / "lib" / "libascsim.so"
RUNNER = PACKAGE / "lib" / "runner"

Arguments = Sequence[str | Path]

# A line marker of the preprocessor. Its flag 3 marks the system's files.
MARKER = re.compile(r'^# \d+ "(.*)"([ \d]*)\n', re.MULTILINE)


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    version: str = ""

    @property
    def is_clang(self) -> bool:
        return "clang" in self.version

    @property
    def flags(self) -> list[str]:
        flags = ["-std=gnu++17", "-O0", "-gdwarf-4", "-g1", "-w", "-fPIC", "-fvisibility=hidden"]
        flags += ["-ffunction-sections", "-fno-strict-aliasing", "-ffp-contract=off"]
        # As CANN's compiler has them: char has a sign, and narrowing in braces is no error.
        flags += ["-fsigned-char", "-Wno-narrowing"]
        return flags if self.is_clang else [*flags, "-fpermissive", "-fno-working-directory"]

    def run(self, arguments: Arguments, source: str = "") -> str:
        """Returns its output. `source` is what the file name - stands for."""
        done = subprocess.run(
            [*self.command, *arguments],
            input=source,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            env={**os.environ, "LC_ALL": "C"},
            check=False,
        )
        if done.returncode != 0:
            first = re.search(r"^.*(?:\berror: |undefined reference).*", done.stderr, re.MULTILINE)
            cause = first[0] if first else "the compiler failed"
            if re.search(r"file not found|No such file", cause):
                cause += " (if it is in CANN's opbase or another folder, name that with -I)"
            raise BuildError(cause, done.stderr)
        return done.stdout

    def preprocess(self, arguments: Arguments) -> str:
        text = self.run([*arguments, "-E"])
        watch(
            file_of(name)
            for name, marks in set(MARKER.findall(text))
            if "3" not in marks and name[0] != "<"
        )
        return text

    def precompiled(self, header: Path, flags: Arguments) -> list[str]:
        """The flags that include one of the package's headers, compiled once for all operators."""

        def make(folder: Path) -> None:
            eager = ["-fpch-instantiate-templates"] if self.is_clang else []
            self.run([*flags, *eager, "-x", "c++-header", header, "-o", folder / "api.h.gch"])

        stamps = [(path, path.stat().st_mtime_ns) for path in sorted(PACKAGE.rglob("*.h"))]
        return ["-include", str(cached("api", [self, header, flags, stamps], make) / "api.h")]


# CANN compiles kernels with a Clang and host code with GCC. Each takes code that the other refuses.
def kernel_compiler() -> Compiler:
    return _compiler(os.environ.get("CXX", ""), "clang++")


def host_compiler() -> Compiler:
    return _compiler(os.environ.get("CXX", ""), "g++")


@cache
def _compiler(named: str, preferred: str) -> Compiler:
    found = next((name for name in (preferred, "g++", "clang++") if shutil.which(name)), "c++")
    command = tuple(shlex.split(named)) or (found,)
    if not shutil.which(command[0]):
        raise BuildError(
            f"there is no C++ compiler '{command[0]}'; install g++ and Clang, or set CXX"
        )
    return Compiler(command, Compiler(command).run(["--version"]))


def file_of(marked_name: str) -> Path:
    """In a line marker, a name is a C string."""
    escaped = os.fsencode(marked_name).decode("unicode_escape")
    return Path(os.fsdecode(escaped.encode("latin-1")))
