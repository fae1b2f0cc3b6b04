"""Arguments as the command line gives them: NAME=VALUE."""

import ast
import re
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np

from ascsim._arrays import Array, is_float, numpy_type
from ascsim._definition import Definition, Tensor
from ascsim._errors import ArgumentError
from ascsim._types import dtype_named

# A number, times a variable of a sweep if it has a name.
Extent = tuple[int, str]
MOST_ELEMENTS = 1 << 32


@dataclass(frozen=True)
class Seeded:
    """TYPE:SHAPE[:LOW..HIGH]"""

    type_name: str
    extents: tuple[Extent, ...]
    bounds: str

    def shape(self, sizes: Mapping[str, int]) -> tuple[int, ...]:
        if unknown := [name for _, name in self.extents if name and name not in sizes]:
            raise ArgumentError(f"a shape has the variable {unknown[0]}, which only a sweep takes")
        return tuple(factor * sizes.get(name, 1) for factor, name in self.extents)

    def text(self, sizes: Mapping[str, int]) -> str:
        shape = "x".join(str(extent) for extent in self.shape(sizes))
        return f"{self.type_name}:{shape}{':' if self.bounds else ''}{self.bounds}"

    def array(self, sizes: Mapping[str, int], seed: Sequence[int]) -> Array:
        random, shape = np.random.default_rng(seed), self.shape(sizes)
        kind = numpy_type(dtype_named(self.type_name))
        if prod(shape) > MOST_ELEMENTS:
            raise ArgumentError(f"{self.text(sizes)} is too large to simulate")
        try:
            low, high = (float(end) for end in (self.bounds or "0..7").split(".."))
            if not is_float(kind):
                high = min(high, 1) if kind == np.bool_ else high
                return _converted(random.integers(int(low), int(high), shape, endpoint=True), kind)
            drawn = (
                random.uniform(low, high, shape)
                if self.bounds
                else random.standard_normal(shape, np.float32)
            )
            return np.asarray(drawn).astype(kind)
        except (ValueError, OverflowError) as error:
            raise ArgumentError(
                f"'{self.bounds}' is no range of {kind}, such as 0..9: {error}"
            ) from None


def parse(definition: Definition, words: Sequence[str]) -> dict[str, Any]:
    """A name is given several times for a list of tensors. Seeded data is yet to be drawn."""
    kinds = {attribute.name: attribute.kind for attribute in definition.attributes}
    tensors = {name: tensor for (_, name), tensor in reversed(definition.tensors.items())}
    values: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals:
            raise ArgumentError(f"'{word}' is no argument; expected NAME=VALUE")
        if name in tensors and tensors[name].presence == "list":
            values.setdefault(name, []).append(_tensor(tensors[name], text))
        elif name in values:
            raise ArgumentError(f"{name} is given twice")
        elif name in tensors:
            values[name] = _tensor(tensors[name], text)
        else:
            values[name] = text if kinds.get(name, "String") == "String" else _literal(name, text)
    return values


def files_in(words: Sequence[str]) -> list[Path]:
    """Those that the words may name."""
    values = [word.partition("=")[2] for word in words]
    return [
        Path(name).expanduser()
        for text in values
        for name in (text, text.partition(":")[2])
        if name
    ]


def drawn(values: Mapping[str, Any], seed: int, sizes: Mapping[str, int]) -> dict[str, Any]:
    """A tensor's data depends on its name, and not on what else is given."""

    def draw(value: Any, *place: int) -> Any:
        if isinstance(value, list):
            return [draw(member, *place, i) for i, member in enumerate(value)]
        return value.array(sizes, [seed, *place]) if isinstance(value, Seeded) else value

    return {name: draw(value, zlib.crc32(name.encode())) for name, value in values.items()}


def _literal(name: str, text: str) -> Any:
    spelt = re.sub(r"(?i)\b(true|false)\b", lambda word: word[0].title(), text.strip())
    try:
        return ast.literal_eval(re.sub(r"(?i)\binf(inity)?\b", "1e999", spelt))
    except (ValueError, SyntaxError):
        raise ArgumentError(
            f"{name} is '{text}'; expected a number, true, false or a list"
        ) from None


def _tensor(tensor: Tensor, text: str) -> Any:
    type_name, colon, rest = text.partition(":")
    if Path(text).expanduser().is_file() or (not colon and ("." in text or "/" in text)):
        return _read(tensor, Path(text).expanduser(), None)
    kind = numpy_type(dtype_named(type_name))
    if not colon:
        if not tensor.is_output:
            raise ArgumentError(f"{tensor.name} needs a shape, as in {tensor.name}={text}:8x128")
        return kind
    if rest.lower().endswith(".npy"):
        return _read(tensor, Path(rest).expanduser(), kind)
    if rest.startswith("["):
        try:
            return _converted(np.array(_literal(tensor.name, rest)), kind)
        except (ValueError, TypeError) as error:
            raise ArgumentError(f"{tensor.name}: {error}") from None
    shape, _, bounds = rest.partition(":")
    extents = []
    for extent in re.split(r"[xX,*\u00d7]", shape.strip("() ").rstrip(",")) if shape else []:
        if not (found := re.fullmatch(r"\s*(?=\w)(\d*)([A-Z][A-Z\d]*|)\s*", extent)):
            raise ArgumentError(
                f"{tensor.name} has the shape '{shape}'; expected one like 8x128, or RxC in a sweep"
            )
        extents.append((int(found[1] or 1), found[2]))
    return Seeded(type_name, tuple(extents), bounds)


def _read(tensor: Tensor, path: Path, kind: np.dtype[Any] | None) -> Array:
    try:
        with path.open("rb") as file:
            array: Array = np.lib.format.read_array(file)
    except (OSError, ValueError, EOFError) as error:
        raise ArgumentError(f"{tensor.name}: cannot read {path} as a .npy file: {error}") from None
    if array.dtype.kind != "V":
        try:
            return array if kind is None else _converted(array, kind)
        except ValueError as error:
            raise ArgumentError(f"{tensor.name}: {error}") from None
    # np.save keeps only the width of a type of ml_dtypes.
    if kind is None and array.itemsize == 2:
        kind = numpy_type(dtype_named("bfloat16"))
    if kind is None or kind.itemsize != array.itemsize:
        raise ArgumentError(f"{path} does not say its type; give it as {tensor.name}=TYPE:{path}")
    return array.view(kind)


def _converted(array: Array, kind: np.dtype[Any]) -> Array:
    converted = np.asarray(array).astype(kind)
    if not is_float(kind) and np.any(converted != array):
        raise ValueError(f"some values do not fit in {kind}")
    return converted
