"""The ``out`` overloads follow the rules of PyTorch's own, whoever calls them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, is_inference_mode_enabled
from torch._C import (
    _after_ADInplaceOrView_keyset,
    _any_requires_grad,
    _AutoDispatchBelowADInplaceOrView,
    _increment_version,
)

from fusedops._dispatch.checks import check_like
from fusedops._dispatch.library import library
from fusedops._dispatch.recording import has_tangents


def write(
    op: Any,
    arguments: Sequence[Any],
    options: dict[str, Any],
    written: dict[str, Any],
    keys: Any = None,
) -> Any:
    """Calls the kernel, and marks what it writes as changed, in case a backward pass saved that."""
    changed = []
    for name, tensor in written.items():
        if isinstance(tensor, Tensor):
            if tensor.is_inference() and not is_inference_mode_enabled():
                raise RuntimeError(
                    f"fusedops.{op._opname}: {name} is an inference tensor; expected "
                    "torch.inference_mode(), or a clone"
                )
            changed.append(tensor)
    with _AutoDispatchBelowADInplaceOrView():
        if keys is None:
            result = op._op(*arguments, **options)
        else:
            keys &= _after_ADInplaceOrView_keyset
            result = op._handle.redispatch_boxed(keys, *arguments, **options)
    _increment_version(changed)
    return result


def by_copy(op: Any, *arguments: Any, out: Tensor, **options: Any) -> Any:
    """The overload, for a kind of tensor that the kernels cannot write."""
    results = op.overloadpacket.default(*arguments, **options)
    y, *statistics = results if isinstance(results, tuple) else [results]
    check_like(op._opname, "out", out, y)
    out.copy_(y)
    return tuple(statistics) or None


def _in_place(op: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
    return write(op, arguments, options, {"out": options["out"]}, keys)


def _autograd(op: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
    tensors = *arguments, options["out"]
    if torch.is_grad_enabled() and _any_requires_grad(*tensors):
        raise RuntimeError(
            f"fusedops.{op._opname}: out was given with a tensor that requires grad; expected "
            "torch.no_grad(), or no out"
        )
    if has_tangents(*tensors):
        raise NotImplementedError(
            f"fusedops.{op._opname}: out was given in forward-mode differentiation; expected no out"
        )
    return write(op, arguments, options, {"out": options["out"]}, keys)


def _refuse_lazy_view(op: Any, *_: object, **__: object) -> None:
    raise RuntimeError(
        f"fusedops.{op._opname}: a call that writes in place was given a conjugated or negated "
        "view; expected plain tensors, as from resolve_neg()"
    )


def refuse_lazy_views(op: Any) -> None:
    """PyTorch's own handling of them crashes on an overload that does not return what it writes."""
    for key in ("Negative", "Conjugate"):
        library.impl(op, partial(_refuse_lazy_view, op), key)


def register_out(op: Any) -> None:
    library.impl(op, partial(_autograd, op), "Autograd", with_keyset=True)
    library.impl(op, partial(_in_place, op), "ADInplaceOrView", with_keyset=True)
    refuse_lazy_views(op)
