"""NumPy's arrays, and the bytes that a kernel sees."""

from collections.abc import Sequence
from math import prod
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

from ascsim._errors import ArgumentError
from ascsim._types import DTYPES, DType

Array = NDArray[Any]

_OTHER_NAMES = {"float8_e8m0": "float8_e8m0fnu", "float4_e2m1": "float4_e2m1fn"}
_NUMPY_TYPES: dict[DType, np.dtype[Any]] = {
    dtype: np.dtype(found)
    for dtype in DTYPES
    for name in [_OTHER_NAMES.get(dtype.names[0], dtype.names[0])]
    if name != "uint1" and (found := getattr(ml_dtypes, name, None) or np.sctypeDict.get(name))
}
# NumPy has one of these in each byte, and a chip has two.
_PACKED = ("int4", "float4_e2m1")


def numpy_type(dtype: DType) -> np.dtype[Any]:
    if dtype not in _NUMPY_TYPES:
        raise ArgumentError(f"NumPy has no type for {dtype.names[0]}")
    return _NUMPY_TYPES[dtype]


def dtype_of(kind: DTypeLike, name: str) -> DType:
    for dtype, own in _NUMPY_TYPES.items():
        if own == np.dtype(kind).newbyteorder("="):
            return dtype
    raise ArgumentError(f"{name} has the type {np.dtype(kind)}, which a chip lacks")


def is_float(kind: np.dtype[Any]) -> bool:
    return kind.kind == "c" or "float" in kind.name


def bits_of(dtype: DType) -> int:
    return 4 if dtype.names[0] in _PACKED else 8 * numpy_type(dtype).itemsize


def size_in_bytes(dtype: DType, shape: Sequence[int]) -> int:
    return (prod(shape) * bits_of(dtype) + 7) // 8


def to_bytes(array: Array, dtype: DType) -> bytes:
    flat: Array = np.ascontiguousarray(array, numpy_type(dtype)).reshape(-1).view(np.uint8)
    if bits_of(dtype) == 4:
        flat = np.pad(flat, (0, flat.size % 2)) & 0xF
        flat = flat[::2] | flat[1::2] << 4
    return flat.tobytes()


def from_bytes(data: bytes, dtype: DType, shape: Sequence[int]) -> Array:
    flat = np.frombuffer(bytearray(data), np.uint8)
    if bits_of(dtype) == 4:
        flat = np.stack([flat & 0xF, flat >> 4], axis=1).reshape(-1)[: prod(shape)]
    return flat.view(numpy_type(dtype)).reshape(shape)
