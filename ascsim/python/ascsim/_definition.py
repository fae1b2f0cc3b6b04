"""An operator's definition, read by compiling and running the class that states it."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ascsim._chips import Chip
from ascsim._errors import BuildError
from ascsim._folder import Folder, read_code
from ascsim._toolchain import HOST_HEADERS, cached, run_compiler
from ascsim._types import BY_NUMBER, DType

FORMAT_ND = 2


@dataclass(frozen=True)
class Tensor:
    name: str
    is_output: bool
    follows: str  # The input whose type it has, if any.
    any_type: bool  # Whether each of its types goes with every combination.
    types: list[int]  # One for each combination that the operator takes.
    formats: list[int]


@dataclass(frozen=True)
class Argument:
    """A tensor, once a combination is chosen."""

    name: str
    is_output: bool
    dtype: DType
    format: int


@dataclass
class Definition:
    """For one chip."""

    type: str
    tensors: dict[tuple[bool, str], Tensor] = field(default_factory=dict)
    settings: dict[str, str] = field(default_factory=dict)

    def arguments(self, wanted: Mapping[str, DType]) -> list[Argument]:
        """In the first combination that has the wanted types: the inputs, and then the outputs."""
        tensors = sorted(self.tensors.values(), key=lambda tensor: tensor.is_output)
        if unknown := [name for name in wanted if all(t.name != name for t in tensors)]:
            names = ", ".join(tensor.name for tensor in tensors)
            raise BuildError(f"{self.type} has no tensor '{unknown[0]}'; it has {names}")
        for index in range(max((len(tensor.types) for tensor in tensors), default=1)):
            if (arguments := self._combination(tensors, index, wanted)) is not None:
                return arguments
        asked = ", ".join(f"{name}={dtype.names[0]}" for name, dtype in wanted.items())
        raise BuildError(f"{self.type} has no combination of types with {asked or 'a kernel'}")

    def _combination(
        self, tensors: list[Tensor], index: int, wanted: Mapping[str, DType]
    ) -> list[Argument] | None:
        arguments = []
        for tensor in tensors:
            leader = self.tensors.get((False, tensor.follows), tensor)
            asked = wanted.get(tensor.name) or wanted.get(leader.name)
            single = leader.any_type or len(leader.types) == 1
            choices = leader.types if single else leader.types[index : index + 1]
            choices = [n for n in choices if n in BY_NUMBER and asked in (None, BY_NUMBER[n])]
            if not choices:
                return None
            formats = leader.formats[index:] or leader.formats or [FORMAT_ND]
            arguments.append(
                Argument(tensor.name, tensor.is_output, BY_NUMBER[choices[0]], formats[0])
            )
        return arguments


def read_definition(folder: Folder, chip: Chip) -> Definition:
    sources = [path for path in folder.host_files() if re.search(r"\bOP_ADD\s*\(", read_code(path))]
    if not sources:
        raise BuildError("no file in op_host/ defines an operator with OP_ADD")
    by_soc = _parse(_run(sources[0]))
    for soc in chip.socs:
        if soc in by_soc:
            return by_soc[soc]
    raise BuildError(f"it is defined for {', '.join(by_soc) or 'no chip'}, not for {chip.socs[0]}")


def _run(source: Path) -> str:
    flags = ["-std=gnu++17", "-w", f"-I{HOST_HEADERS}"]

    def make(folder: Path) -> None:
        program = folder / "print"
        run_compiler([*flags, source, "-x", "c++", "-", "-o", program], "int main() {}")
        with (folder / "definition").open("w") as output:
            if subprocess.run([program], stdout=output, check=False).returncode != 0:
                raise BuildError(f"{source}: the definition crashed")
        program.unlink()

    text = run_compiler([*flags, "-E", "-P", source])
    return (cached("definition", [text], make) / "definition").read_text(encoding="utf-8")


def _parse(lines: str) -> dict[str, Definition]:
    by_soc: dict[str, Definition] = {}
    definition = Definition("")
    for line in lines.splitlines():
        match line.split("\t"):
            case ["operator", name, soc]:
                definition = Definition(name)
                by_soc.setdefault(soc, definition)
            case ["setting", key, value]:
                definition.settings[key] = value
            case ["input" | "output" as side, name, follows, any_type, types, formats]:
                numbers = [[int(word) for word in words.split()] for words in (types, formats)]
                tensor = Tensor(name, side == "output", follows, any_type == "1", *numbers)
                if (
                    tensor.types
                    or tensor.follows
                    or (tensor.is_output, name) not in definition.tensors
                ):
                    definition.tensors[tensor.is_output, name] = tensor
    return by_soc
