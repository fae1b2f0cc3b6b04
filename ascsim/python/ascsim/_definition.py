"""An operator's definition, read by compiling and running the class that states it."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ascsim._cache import remembered
from ascsim._errors import ArgumentError, BuildError
from ascsim._folder import read_code
from ascsim._host import link, own_sources
from ascsim._project import Project
from ascsim._runner import ask
from ascsim._types import BY_NUMBER, DType

FORMAT_ND = 2


@dataclass(frozen=True)
class Tensor:
    name: str
    is_output: bool
    presence: Literal["required", "optional", "list"]
    type_like: str  # The input whose type it has, if any.
    shape_like: str
    any_type: bool  # Whether each of its types goes with every combination.
    types: list[int]  # One for each combination that the operator takes.
    formats: list[int]
    is_read_by_host: bool
    first_value: int | None  # What CANN fills an output with.

    def type_names(self) -> str:
        return ", ".join(dict.fromkeys(BY_NUMBER[n].names[0] for n in self.types if n in BY_NUMBER))


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str  # Such as Int or ListFloat.
    default: Any


@dataclass(frozen=True)
class Argument:
    """A tensor, once a combination is chosen."""

    tensor: Tensor
    dtype: DType
    format: int


@dataclass
class Definition:
    """For one chip."""

    type: str
    tensors: dict[tuple[bool, str], Tensor]  # By whether it is an output, and its name.
    attributes: list[Attribute]
    settings: dict[str, str]

    def arguments(self, wanted: Mapping[str, DType]) -> list[Argument]:
        """In the first combination that has the wanted types: the inputs, and then the outputs."""
        tensors = sorted(self.tensors.values(), key=lambda tensor: tensor.is_output)
        if unknown := [name for name in wanted if all(t.name != name for t in tensors)]:
            names = ", ".join(tensor.name for tensor in tensors)
            raise ArgumentError(f"{self.type} has no tensor '{unknown[0]}'; it has {names}")
        for index in range(max((len(tensor.types) for tensor in tensors), default=1)):
            if (arguments := self._combination(tensors, index, wanted)) is not None:
                return arguments
        asked = ", ".join(f"{name}={dtype.names[0]}" for name, dtype in wanted.items())
        takes = "; ".join(
            f"{t.name} may be {t.type_names()}" for t in tensors if t.name in wanted and t.types
        )
        raise ArgumentError(
            f"{self.type} has no combination of types with {asked or 'a kernel'} ({takes})"
        )

    def _combination(
        self, tensors: list[Tensor], index: int, wanted: Mapping[str, DType]
    ) -> list[Argument] | None:
        arguments = []
        for tensor in tensors:
            leader = self.tensors.get((False, tensor.type_like), tensor)
            asked = wanted.get(tensor.name) or wanted.get(leader.name)
            single = leader.any_type or len(leader.types) == 1
            choices = leader.types if single else leader.types[index : index + 1]
            choices = [n for n in choices if n in BY_NUMBER and asked in (None, BY_NUMBER[n])]
            if not choices:
                return None
            formats = leader.formats[index:] or leader.formats or [FORMAT_ND]
            arguments.append(Argument(tensor, BY_NUMBER[choices[0]], formats[0]))
        return arguments


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def read_definition(project: Project) -> Definition:
    return remembered(["definition", *project.identity], lambda: _read(project))


def _read(project: Project) -> Definition:
    sources = [
        path for path in own_sources(project) if re.search(r"\bOP_ADD\s*\(", read_code(path))
    ]
    if not sources:
        raise BuildError("no file in op_host/ defines an operator with OP_ADD")
    with tempfile.TemporaryDirectory() as scratch:
        request = {"task": "describe", "library": str(link(project, sources))}
        operators = ask(request, Path(scratch), "the definition", timeout=60)[0]["operators"]

    wanted = (project.operator or project.folder.path.name).replace("_", "").lower()
    names = [name for name in operators if name.replace("_", "").lower() == wanted]
    if not names and (project.operator or len(operators) != 1):
        raise BuildError(
            f"it defines {', '.join(operators) or 'nothing'}; choose one with --operator"
        )
    name = (names or list(operators))[0]
    stated, chips = operators[name], operators[name]["chips"]
    config = next((chips[soc] for soc in project.chip.socs if soc in chips), None)
    if config is None:
        raise BuildError(
            f"it is defined for {', '.join(chips) or 'no chip'}, not for {project.chip.socs[0]}"
        )

    tensors: dict[tuple[bool, str], Tensor] = {}
    for tensor in (Tensor(**facts) for facts in stated["tensors"] + config["tensors"]):
        if tensor.types or tensor.type_like or (tensor.is_output, tensor.name) not in tensors:
            tensors[tensor.is_output, tensor.name] = tensor
    attributes = [Attribute(**facts) for facts in stated["attributes"]]
    return Definition(name, tensors, attributes, config["settings"])
