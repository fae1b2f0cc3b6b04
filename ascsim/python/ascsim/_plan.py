"""Runs an operator's shape inference and tiling."""

import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from ascsim._arrays import to_bytes
from ascsim._attributes import encoded
from ascsim._call import Call, Shape
from ascsim._definition import Argument
from ascsim._errors import ArgumentError, Refused
from ascsim._host import host_library
from ascsim._project import Project
from ascsim._runner import ask
from ascsim._types import BY_NUMBER, DType


@dataclass(frozen=True)
class Plan:
    arguments: list[Argument]
    shapes: dict[str, list[Shape]]  # Of the outputs.
    key: int
    blocks: int
    workspace: int
    clears_outputs: bool
    data: bytes
    printed: str


def input_file(folder: Path, call: Call, name: str, member: int) -> Path:
    return folder / f"{list(call.inputs).index(name)}.{member}.input"


def make_plan(project: Project, call: Call, folder: Path, timeout: float) -> Plan:
    """Leaves the inputs in `folder`."""
    library = host_library(project, call.definition.type)
    arguments = call.definition.arguments(call.types)
    for name, arrays in call.inputs.items():
        for member, array in enumerate(arrays):
            input_file(folder, call, name, member).write_bytes(to_bytes(array, call.types[name]))

    def tile() -> tuple[dict[str, Any], str]:
        request = {"task": "plan", "library": str(library), "chip": asdict(project.chip)}
        return ask(request | _request(call, arguments, folder), folder, "the host code", timeout)

    reply, printed = tile()
    # An attribute may decide an output's type.
    if (other := _with_inferred_types(call, reply.get("types") or [])) not in (None, arguments):
        arguments = other or arguments
        reply, printed = tile()
    if reply.get("has_inference") is False:
        raise ArgumentError(
            f"{call.definition.type} has no shape inference, "
            f"so give a type and shape for {', '.join(call.outputs)}"
        )
    if "refused" in reply:
        raise Refused(f"{reply['refused']} refused these arguments: {_reason(printed)}", printed)

    inferred = iter(reply["shapes"])
    shapes = {name: [tuple(next(inferred)) for _ in given] for name, given in call.outputs.items()}
    for name, members in shapes.items():
        if any(extent < 0 for shape in members for extent in shape):
            raise ArgumentError(f"shape inference leaves the shape of {name} open, so give it one")
    return Plan(
        arguments,
        shapes,
        reply["key"],
        reply["blocks"],
        reply["workspace"],
        reply["clears_outputs"],
        bytes(reply["data"]),
        printed,
    )


def _request(call: Call, arguments: list[Argument], folder: Path) -> dict[str, Any]:
    sides: dict[str, list[Any]] = {"inputs": [], "outputs": []}
    for argument in arguments:
        name = argument.tensor.name
        tensors: list[dict[str, Any]]
        if argument.tensor.is_output:
            tensors = [{} if shape is None else {"shape": shape} for shape in call.outputs[name]]
        else:
            tensors = [
                {"shape": array.shape, "file": input_file(folder, call, name, member).name}
                for member, array in enumerate(call.inputs[name])
            ]
        entry = {
            "type": argument.dtype.number,
            "format": argument.format,
            "tensors": tensors,
            "is_read_by_host": argument.tensor.is_read_by_host,
        }
        sides["outputs" if argument.tensor.is_output else "inputs"].append(entry)
    attributes = [encoded(a.kind, call.attributes[a.name]) for a in call.definition.attributes]
    return {"type": call.definition.type, "attributes": attributes, **sides}


def _with_inferred_types(call: Call, numbers: list[int]) -> list[Argument] | None:
    names = [name for name, members in call.outputs.items() for _ in members]
    inferred: dict[str, DType] = {
        name: BY_NUMBER[n] for name, n in zip(names, numbers, strict=False) if n in BY_NUMBER
    }
    try:
        return call.definition.arguments(inferred | call.types)
    except ArgumentError:  # An aclnn call would not ask the inference either.
        return None


def _reason(log: str) -> str:
    """The first error, without what CANN's macros put before it."""
    first = log.strip().partition("\n")[0]
    return re.sub(r"^(\[.*?\]\s*)*OpName:\s*\[.*?\]\s*", "", first) or "it gave no reason"
