"""Autocast mixes types, so under it the operators widen their inputs, as ``torch.addcmul`` does."""

from functools import partial
from typing import Any

import torch

from fusedops._library import ops
from fusedops._widen import widen_norm, widen_pair


def _widened(
    op: Any, widen: Any, count: int, autocast: Any, *arguments: Any, **options: Any
) -> Any:
    with torch._C._ExcludeDispatchKeyGuard(autocast):
        return op(*widen(*arguments[:count]), *arguments[count:], **options)


_library = torch.library.Library("fusedops", "IMPL")
for _name in ("AutocastCPU", "AutocastCUDA", "AutocastPrivateUse1"):
    _keys = torch.DispatchKeySet(getattr(torch.DispatchKey, _name))
    for _op, _widen, _tensors in [
        (ops.silu_mul.default, widen_pair, 2),
        (ops.mul_no_nan.default, widen_pair, 2),
        (ops.layer_norm_fwd.default, widen_norm, 4),
    ]:
        _library.impl(_op, partial(_widened, _op, _widen, _tensors, _keys), _name)
