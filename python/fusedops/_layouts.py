"""Refuses in words the tensors that have no strides."""

from functools import partial
from typing import Any

import torch
from torch.nested._internal.nested_tensor import NestedTensor

from fusedops._library import OPERATORS


def _refuse(op: Any, kind: str, remedy: str, *_: object, **__: object) -> None:
    raise RuntimeError(
        f"fusedops.{op._opname}: got a {kind} tensor; expected a dense one, as from {remedy}"
    )


_library = torch.library.Library("fusedops", "IMPL")
for _op in (overload for operator in OPERATORS for overload in (operator.default, operator.out)):
    _jagged = partial(_refuse, _op, "jagged nested", "values()")
    torch.library.register_torch_dispatch(_op, NestedTensor, _jagged)
    for _device in ("CPU", "CUDA"):
        _library.impl(_op, partial(_refuse, _op, "nested", "unbind()"), f"NestedTensor{_device}")
        for _key in (f"Sparse{_device}", f"SparseCsr{_device}"):
            _library.impl(_op, partial(_refuse, _op, "sparse", "to_dense()"), _key)
