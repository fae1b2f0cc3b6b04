"""The operators on tensors that have no data: meta tensors, and those of compile and export."""

import math
from functools import partial
from typing import Any

import torch
from torch import Tensor

from fusedops._checks import check_elementwise, check_like, check_norm
from fusedops._library import ops


def _elementwise(op: Any, a: Tensor, b: Tensor, *, out: Tensor | None = None) -> Tensor | None:
    result = a.new_empty(check_elementwise(op, a, b))
    check_like(op._opname, "out", out, result)
    return result if out is None else None


def _norm(x: Tensor, *rest: Any, out: Tensor | None = None, **options: Any) -> tuple[Tensor, ...]:
    mean, rstd = (
        x.new_empty(groups * math.prod(x.shape[:-1]), dtype=torch.float32)
        for groups in check_norm(x, *rest, **options)
    )
    check_like("layer_norm_fwd", "out", out, x)
    return (x.new_empty(x.shape), mean, rstd) if out is None else (mean, rstd)


for _op in (ops.silu_mul.default, ops.silu_mul.out, ops.mul_no_nan.default, ops.mul_no_nan.out):
    torch.library.register_fake(_op, partial(_elementwise, _op))
for _op in (ops.layer_norm_fwd.default, ops.layer_norm_fwd.out):
    torch.library.register_fake(_op, _norm)
