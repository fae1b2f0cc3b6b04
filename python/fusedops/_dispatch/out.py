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

from fusedops._dispatch.checks import check_parameter, expect
from fusedops._dispatch.library import library, outs_of
from fusedops._dispatch.recording import has_tangents


def write(
    op: Any,
    arguments: Sequence[Any],
    options: dict[str, Any],
    written: dict[str, Any],
    keys: Any = None,
) -> Any:
    """Calls the kernel, and marks what it writes as changed, in case a backward pass saved that."""
    changed = [tensor for tensor in written.values() if isinstance(tensor, Tensor)]
    if not is_inference_mode_enabled():
        for name, tensor in written.items():
            if isinstance(tensor, Tensor) and tensor.is_inference():
                raise RuntimeError(
                    f"fusedops.{op._opname}: {name} is an inference tensor; expected "
                    "torch.inference_mode(), or a clone"
                )
    with _AutoDispatchBelowADInplaceOrView():
        if keys is None:
            result = op._op(*arguments, **options)
        else:
            keys &= _after_ADInplaceOrView_keyset
            result = op._handle.redispatch_boxed(keys, *arguments, **options)
    _increment_version(changed)
    return result


def take_outs(op: Any, options: dict[str, Any]) -> dict[str, Any]:
    return {name: options.pop(name) for name in outs_of(op)}


def check_outs(op: Any, outs: dict[str, Any], results: Sequence[Tensor]) -> Any:
    """Holds them to the first results, and gives what the overload returns of the rest."""
    for (name, out), result in zip(outs.items(), results, strict=False):
        check_parameter(op._opname, name, out, result.shape, result, (result.dtype,))
    is_apart = len(set(map(id, outs.values()))) == len(outs)
    expect(is_apart, op._opname, " and ".join(outs), "are", "one tensor", "separate memory")
    return tuple(results[len(outs) :]) or None


def by_copy(op: Any, *arguments: Any, **options: Any) -> Any:
    """The overload, for a kind of tensor that the kernels cannot write."""
    outs = take_outs(op, options)
    results = op.overloadpacket.default(*arguments, **options)
    results = results if isinstance(results, tuple) else [results]
    rest = check_outs(op, outs, results)
    for out, result in zip(outs.values(), results, strict=False):
        out.copy_(result)
    return rest


def _in_place(op: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
    return write(op, arguments, options, {name: options[name] for name in outs_of(op)}, keys)


def _autograd(op: Any, keys: Any, *arguments: Any, **options: Any) -> Any:
    tensors = *arguments, *map(options.get, outs_of(op))
    if torch.is_grad_enabled() and _any_requires_grad(*tensors):
        raise RuntimeError(
            f"fusedops.{op._opname}: out was given with a tensor that requires grad; expected "
            "torch.no_grad(), or no out"
        )
    if has_tangents(*tensors):
        raise NotImplementedError(
            f"fusedops.{op._opname}: out was given in forward-mode differentiation; expected no out"
        )
    return _in_place(op, keys, *arguments, **options)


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
