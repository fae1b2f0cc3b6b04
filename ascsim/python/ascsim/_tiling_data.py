"""The structs that CANN's build writes for a kernel, from BEGIN_TILING_DATA_DEF on the host."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from ascsim._cache import watch
from ascsim._errors import BuildError
from ascsim._folder import read_code
from ascsim._project import Project
from ascsim._toolchain import host_compiler

_STRUCT = re.compile(r"BEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)(.*?)END_TILING_DATA_DEF", re.DOTALL)
_FIELD = re.compile(r"TILING_DATA_FIELD_DEF(?:_ARR|_STRUCT)?\s*\(((?:[^()]|\([^()]*\))*)\)")
_CONSTANT = re.compile(r"\bconst(?:expr)?\b[^=;(){}]*?(\w+)\s*=\s*([^;{}]+);|#define +(\w+) +(.+)")


@dataclass
class TilingData:
    default: str | None = None  # What GET_TILING_DATA gives.
    _fields: dict[str, list[list[str]]] = field(default_factory=dict)
    _constants: dict[str, str] = field(default_factory=dict)

    def declarations(self, used: Iterable[str]) -> str:
        """Those of the named structs that the host defines, each after what it needs."""
        written: dict[str, str] = {}

        def declare(name: str) -> None:
            if name in written or name not in self._fields:
                return
            members = []
            for kind, *lengths, member in self._fields[name]:
                declare(kind)
                extents = "".join(f"[{self._resolved(length, name)}]" for length in lengths)
                is_struct = kind in self._fields or "Tiling" in kind
                members.append(f"  {'alignas(8) ' if is_struct else ''}{kind} {member}{extents};\n")
            written[name] = f"struct alignas(8) {name} {{\n{''.join(members)}}};\n"

        for name in used:
            declare(name)
        return "".join(written.values())

    @property
    def structs(self) -> list[str]:
        return list(self._fields)

    def _resolved(self, expression: str, struct: str, depth: int = 0) -> str:
        """The host's constants give way to their values: the kernel may have others so named."""

        def value(name: re.Match[str]) -> str:
            if name[1] in self._constants and depth < 16:
                return f"({self._resolved(self._constants[name[1]], struct, depth + 1)})"
            if name[1] in ("sizeof", "static_cast", "int", "float") or name[1].endswith("_t"):
                return name[0]
            raise BuildError(f"{struct} has an array of {name[1]}, which op_host/ does not define")

        return re.sub(r"\b(?:\w+::)*([A-Za-z_]\w*)", value, expression)

    def _read(self, code: str, operator: str) -> None:
        for name, body in _STRUCT.findall(code):
            fields = [[word.strip() for word in text.split(",")] for text in _FIELD.findall(body)]
            self._fields.setdefault(name, fields)
        for name, value, macro, replacement in _CONSTANT.findall(code):
            self._constants.setdefault(name or macro, value or replacement)
        for key, struct in _registration(operator).findall(code):
            self.default = self.default or (None if key else struct)


def read_tiling_data(project: Project, operator: str) -> TilingData:
    folder, arch = project.folder, project.chip.arch
    files = folder.host_files()
    if not any(_registration(operator).search(read_code(file)) for file in files):
        # An operator may be registered beside the one whose tiling it shares.
        headers = (h for other in folder.neighbours.values() for h in other.glob("op_host/**/*.h"))
        files = [header for header in headers if _registers(header, operator)]
    files.sort(key=lambda file: ("arch35" in str(file.relative_to(file.anchor))) != (arch == 3510))
    data = TilingData()
    for code in _with_includes(files, folder.projects):
        data._read(_with_conditions_decided(code, project), operator)
    return data


def _with_conditions_decided(code: str, project: Project) -> str:
    """Those among a struct's fields, by the macros of the file itself and of the command."""
    if not any(re.search(r"#\s*if", body) for _, body in _STRUCT.findall(code)):
        return code
    alone = re.sub(r"#\s*include.*", "", code)
    return host_compiler().run([*project.define_flags, "-w", "-E", "-P", "-x", "c++", "-"], alone)


def _registration(operator: str) -> re.Pattern[str]:
    return re.compile(rf"REGISTER_TILING_DATA_CLASS\s*\(\s*{operator}(?:_(\d+))?\s*,\s*(\w+)")


def _registers(header: Path, operator: str) -> bool:
    is_named = operator.encode() in header.read_bytes()
    return is_named and _registration(operator).search(read_code(header)) is not None


def _with_includes(files: list[Path], roots: list[Path]) -> Iterator[str]:
    for file in (pending := list(files)):
        watch([file])
        yield (code := read_code(file))
        for name in re.findall(r'#\s*include\s*"([^"]+)"', code):
            places = (root / name for root in (file.parent, *roots))
            found = next((place.resolve() for place in places if place.is_file()), None)
            if found and found not in pending:
                pending.append(found)
