"""What the build must know of a kernel's source. With ASCSIM_SURVEY, the macros that say it are
left as they are, so that they stand in the preprocessor's output."""

import re
from dataclasses import dataclass
from functools import cached_property

from ascsim._errors import BuildError
from ascsim._folder import read_code
from ascsim._templates import balanced, number
from ascsim._toolchain import KERNEL_HEADERS, MARKER, Arguments, file_of, kernel_compiler


@dataclass(frozen=True)
class Entry:
    name: str
    parameters: int
    is_template: bool


class Survey:
    def __init__(self, flags: Arguments) -> None:
        self.text = kernel_compiler().preprocess([*flags, "-DASCSIM_SURVEY", "-x", "c++", "-"])
        parts = MARKER.split(self.text)
        own = [
            (file, code)
            for file, marks, code in zip(parts[1::3], parts[2::3], parts[3::3], strict=True)
            if "3" not in marks and not str(file_of(file)).startswith((str(KERNEL_HEADERS), "<"))
        ]
        self._files = {file_of(file) for file, _ in own}
        self.code = "".join(code for _, code in own)

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[A-Za-z_]\w*", self.code))

    def entry(self, name: str) -> Entry:
        """The __global__ function of this name, or else the only one."""
        entries = {}
        for found in re.finditer(r"__global__\b[^;{}]*?\bvoid\s+(\w+)\s*\(", self.code):
            head = self.code[
                max(self.code.rfind(end, 0, found.start()) for end in ";{}") + 1 : found.start()
            ]
            parameters = balanced(self.code, found.end() - 1).count(",") + 1
            entries[found[1]] = Entry(found[1], parameters, "template" in head)
        if name in entries or len(entries) == 1:
            return entries.get(name) or entries.popitem()[1]
        raise BuildError(f"the kernel has no __global__ function {name}")

    def registered_struct(self) -> str | None:
        found = re.search(r"\bREGISTER_TILING_DEFAULT\s*\(([^()]*)\)", self.code)
        return " ".join(found[1].split()) if found else None

    def defines(self, struct: str) -> bool:
        return re.search(rf"\b(?:struct|class)\s+{struct}\s*[{{:]", self.code) is not None

    def tiling_keys(self) -> list[int]:
        uses = re.finditer(r"\bTILING_KEY_IS\s*(?=\()", self.code)
        return sorted({number(balanced(self.code, use.end())) for use in uses})

    def needs_constant_key(self) -> bool:
        """CANN compiles a kernel once for each key, but few kernels can tell."""
        test = re.compile(r"(?:#\s*(?:el)?if|constexpr)\b.*\bTILING_KEY_(?:VAR|IS)\b")
        return any(test.search(read_code(file)) for file in self._files if file.is_file())
