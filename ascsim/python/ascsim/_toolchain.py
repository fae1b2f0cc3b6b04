"""The C++ compiler, ascsim's headers and library, and the cache of what they make."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from ascsim._errors import BuildError

PACKAGE = Path(__file__).parent
KERNEL_HEADERS = PACKAGE / "include"
HOST_HEADERS = PACKAGE / "host"
LIBRARY = PACKAGE / "lib" / "libascsim.so"

Arguments = Sequence[str | Path]


@cache
def compiler() -> tuple[str, ...]:
    """CANN's compiler is a Clang, so Clang takes more of what people have written for it."""
    named = shlex.split(os.environ.get("CXX", ""))
    command = named or ["clang++" if shutil.which("clang++") else "c++"]
    if not shutil.which(command[0]):
        raise BuildError(f"there is no C++ compiler '{command[0]}'; install Clang, or set CXX")
    return tuple(command)


@cache
def compiler_version() -> str:
    return run_compiler(["--version"])


def is_clang() -> bool:
    return "clang" in compiler_version()


def run_compiler(arguments: Arguments, source: str | None = None) -> str:
    """Returns its output. `source` is what the file name - stands for."""
    done = subprocess.run(
        [*compiler(), *arguments],
        input=source,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, "LC_ALL": "C"},
        check=False,
    )
    if done.returncode != 0:
        first = re.search(r"^.*(?:\berror: |undefined reference).*", done.stderr, re.MULTILINE)
        raise BuildError(first[0] if first else "the compiler failed", done.stderr)
    return done.stdout


def cached(kind: str, inputs: Sequence[object], make: Callable[[Path], object]) -> Path:
    """The folder that `make` has filled for these inputs. It appears whole, or not at all."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ascsim"
    digest = hashlib.sha256(ascii([compiler(), compiler_version(), *inputs]).encode()).hexdigest()
    folder = home / kind / digest[:24]
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            make(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another build has made it meanwhile.
                    raise
    return folder


def kernel_flags(arch: int) -> list[str]:
    flags = ["-std=gnu++17", "-O0", "-gdwarf-4", "-g1", "-w", "-fPIC", "-fvisibility=hidden"]
    flags += ["-ffunction-sections", "-fno-strict-aliasing", "-ffp-contract=off"]
    # As CANN's compiler has them: char has a sign, and narrowing in braces is no error.
    flags += ["-fsigned-char", "-Wno-narrowing"]
    flags += [] if is_clang() else ["-fpermissive"]
    return [*flags, f"-D__NPU_ARCH__={arch}", f"-I{KERNEL_HEADERS}"]


@cache
def precompiled_api(arch: int) -> list[str]:
    """The flags that include kernel_operator.h, compiled once for all operators."""
    flags = kernel_flags(arch)

    def make(folder: Path) -> None:
        header = KERNEL_HEADERS / "ascsim" / "prelude.h"
        eager = ["-fpch-instantiate-templates"] if is_clang() else []
        run_compiler([*flags, *eager, "-x", "c++-header", header, "-o", folder / "prelude.h.gch"])

    stamps = [(path, path.stat().st_mtime_ns) for path in sorted(KERNEL_HEADERS.rglob("*.h"))]
    return ["-include", str(cached("api", [flags, stamps], make) / "prelude.h")]
