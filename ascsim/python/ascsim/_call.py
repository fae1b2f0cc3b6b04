"""A user's arguments, matched to an operator's definition."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ascsim._arrays import Array, dtype_of
from ascsim._attributes import value_of
from ascsim._definition import Definition, Tensor
from ascsim._errors import ArgumentError
from ascsim._types import DType

Shape = tuple[int, ...]


class Call:
    def __init__(self, definition: Definition, given: Mapping[str, Any]) -> None:
        self.definition = definition
        names = [
            *dict.fromkeys(name for _, name in definition.tensors),
            *(a.name for a in definition.attributes),
        ]
        if unknown := [name for name in given if name not in names]:
            raise ArgumentError(
                f"{definition.type} has no '{unknown[0]}'; it has {', '.join(names)}"
            )
        self.attributes = {a.name: value_of(a, given.get(a.name)) for a in definition.attributes}
        self.types: dict[str, DType] = {}
        self.inputs: dict[str, list[Array]] = {}  # One that is left out has no array.
        self.outputs: dict[str, list[Shape | None]] = {}  # None is for shape inference to find.
        for tensor in sorted(definition.tensors.values(), key=lambda tensor: tensor.is_output):
            (self._add_output if tensor.is_output else self._add_input)(
                tensor, given.get(tensor.name)
            )

    def as_given(
        self, name: str, is_output: bool, arrays: list[Array]
    ) -> Array | list[Array] | None:
        if self.definition.tensors[is_output, name].presence == "list":
            return arrays
        return arrays[0] if arrays else None

    def _add_input(self, tensor: Tensor, value: Any) -> None:
        if value is None and tensor.presence == "required":
            raise ArgumentError(f"{self.definition.type} needs the input {tensor.name}")
        self.inputs[tensor.name] = self._arrays(tensor, value)

    def _add_output(self, tensor: Tensor, value: Any) -> None:
        # An output that has an input's name is that input, changed in place.
        like = tensor.name if tensor.name in self.inputs else tensor.shape_like
        if isinstance(value, np.dtype | type):
            self.types[tensor.name], value = dtype_of(value, tensor.name), None
        if value is not None and tensor.name not in self.inputs:
            self.outputs[tensor.name] = [array.shape for array in self._arrays(tensor, value)]
        elif like in self.inputs:
            self.outputs[tensor.name] = [array.shape for array in self.inputs[like]]
        else:
            longest = max((len(arrays) for arrays in self.inputs.values()), default=1)
            self.outputs[tensor.name] = [None] * (longest if tensor.presence == "list" else 1)

    def _arrays(self, tensor: Tensor, value: Any) -> list[Array]:
        if value is None:
            return []
        is_many = tensor.presence == "list" and isinstance(value, list | tuple)
        try:
            arrays = [np.asarray(member) for member in (value if is_many else [value])]
        except (TypeError, ValueError, RuntimeError) as error:
            raise ArgumentError(f"{tensor.name} is not an array: {error}") from None
        types = {dtype_of(array.dtype, tensor.name) for array in arrays}
        if len(types) > 1:
            raise ArgumentError(f"the tensors in {tensor.name} differ in type")
        if types:
            self.types[tensor.name] = types.pop()
        return arrays
