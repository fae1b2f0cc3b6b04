"""The values of attributes: checked, and in the form that the runner passes on."""

import numbers
import struct
from typing import Any

import numpy as np

from ascsim._definition import Attribute
from ascsim._errors import ArgumentError

# For each kind: how it is laid out, and how a message names it.
_SCALARS = {
    "Bool": ("?", "true or false"),
    "Int": ("q", "an integer of 64 bits"),
    "Float": ("f", "a number that float32 can hold"),
}


def value_of(attribute: Attribute, given: Any) -> Any:
    if given is not None:
        return _checked(attribute.name, attribute.kind, given)
    if attribute.default is None:
        raise ArgumentError(f"the attribute {attribute.name} has no default, so give it a value")
    return float(attribute.default) if attribute.kind == "Float" else attribute.default


def _checked(name: str, kind: str, value: Any) -> Any:
    value = value.tolist() if isinstance(value, np.ndarray | np.generic) else value
    if kind.startswith("List"):
        members = value if isinstance(value, list | tuple) else [value]
        return [_checked(name, kind.removeprefix("List"), member) for member in members]
    if kind == "String":
        if isinstance(value, str):
            return value
        raise ArgumentError(f"{name} is {value!r}; expected a string")
    layout, expected = _SCALARS[kind]
    try:
        if isinstance(value, numbers.Real) and (kind != "Bool" or value in (0, 1)):
            packed = struct.pack(f"<{layout}", value)
            return float(value) if kind == "Float" else struct.unpack(f"<{layout}", packed)[0]
    except (struct.error, OverflowError):
        pass
    raise ArgumentError(f"{name} is {value!r}; expected {expected}")


def encoded(kind: str, value: Any) -> Any:
    if kind == "String":
        return value
    if kind == "ListListInt":
        return [encoded("ListInt", members) for members in value]
    scalar = kind.removeprefix("List")
    layout = f"<{_SCALARS[scalar][0]}"
    if kind == scalar:
        return int.from_bytes(struct.pack(layout, value), "little")
    return {"width": struct.calcsize(layout), "elements": [encoded(scalar, v) for v in value]}
