"""The fastest loop that only streams an operator's bytes. It is in harness/speed/roof.cpp."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor

from bench.timing import Task


@contextmanager
def streaming_loop(library: Path, reads: list[Tensor], writes: list[Tensor]) -> Iterator[Task]:
    """The tensors must be contiguous, with the main output first in ``writes``."""
    roof = ctypes.CDLL(str(library.resolve()))
    roof.roof_create.restype = ctypes.c_void_p
    tensors = writes + reads
    addresses = (ctypes.c_void_p * len(tensors))(*(tensor.data_ptr() for tensor in tensors))
    sizes = (ctypes.c_size_t * len(tensors))(*(tensor.nbytes for tensor in tensors))
    loop = ctypes.c_void_p(
        roof.roof_create(addresses, sizes, len(tensors), len(writes), torch.get_num_threads())
    )
    try:
        yield lambda: roof.roof_run(loop)
    finally:
        roof.roof_destroy(loop)
