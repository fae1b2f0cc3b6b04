"""Autocast mixes types, so under it the operators widen their inputs, as ``torch.addcmul`` does."""

from functools import partial
from typing import Any

import torch

from fusedops._library import ops
from fusedops._widen import widen_norm, widen_pair


def _widened(op: Any, autocast: Any, *arguments: Any, **options: object) -> Any:
    if op is ops.layer_norm_fwd.default:
        arguments = (*widen_norm(*arguments[:4]), *arguments[4:])
    else:
        arguments = widen_pair(*arguments)
    with torch._C._ExcludeDispatchKeyGuard(autocast):
        return op(*arguments, **options)


_library = torch.library.Library("fusedops", "IMPL")
for _name in ("AutocastCPU", "AutocastCUDA", "AutocastPrivateUse1"):
    _keys = torch.DispatchKeySet(getattr(torch.DispatchKey, _name))
    for _op in (ops.silu_mul.default, ops.mul_no_nan.default, ops.layer_norm_fwd.default):
        _library.impl(_op, partial(_widened, _op, _keys), _name)
