"""Refuses in words the tensors that have no strides."""

from functools import partial
from typing import Any

import torch
from torch.nested._internal.nested_tensor import NestedTensor

from fusedops._dispatch.library import library


def _refuse(op: Any, kind: str, remedy: str, *_: object, **__: object) -> None:
    raise RuntimeError(
        f"fusedops.{op._opname}: got a {kind} tensor; expected a dense one, as from {remedy}"
    )


def refuse_other_layouts(op: Any) -> None:
    jagged = partial(_refuse, op, "jagged nested", "values()")
    torch.library.register_torch_dispatch(op, NestedTensor, jagged)
    for device in ("CPU", "CUDA"):
        library.impl(op, partial(_refuse, op, "nested", "unbind()"), f"NestedTensor{device}")
        for key in (f"Sparse{device}", f"SparseCsr{device}"):
            library.impl(op, partial(_refuse, op, "sparse", "to_dense()"), key)
