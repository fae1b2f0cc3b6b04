"""Whether autograd has anything to record."""

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _are_functorch_transforms_active
from torch._C._functorch import is_legacy_batchedtensor
from torch._functorch.utils import enable_single_level_autograd_function
from torch.autograd import forward_ad
from torch.autograd.function import _SingleLevelFunction
from torch.fx.experimental.proxy_tensor import get_proxy_mode


def may_record(*tensors: Tensor | None) -> bool:
    """A quick answer for eager code, which errs towards yes."""
    if forward_ad._current_level >= 0 or _are_functorch_transforms_active():
        return True
    if is_grad_enabled():
        for tensor in tensors:  # any() takes twice as long.
            if getattr(tensor, "requires_grad", False):
                return True
    return False


def are_plain(*tensors: Tensor | None) -> bool:
    """Whether they are only numbers, which nothing records."""
    return not may_record(*tensors) and are_concrete(*tensors)


def are_concrete(*tensors: Tensor | None) -> bool:
    """Whether they are not traced, spread over ranks, or batched by ``is_grads_batched``."""
    if torch.compiler.is_compiling() or get_proxy_mode():
        return False
    kinds = (Tensor, torch.nn.Parameter)
    return all(t is None or (type(t) in kinds and not is_legacy_batchedtensor(t)) for t in tensors)


class _FoundTangentError(Exception):
    pass


class _Probe(_SingleLevelFunction):
    @staticmethod
    def forward(*_: object) -> None:
        pass

    @staticmethod
    def jvp(*_: object) -> None:
        raise _FoundTangentError


_probe = _Probe.apply  # type: ignore[attr-defined]


def has_tangents(*arguments: object) -> bool:
    """Exact, also in a compiled graph, which enters forward mode without telling ``forward_ad``.

    It takes less time than unpacking one dual tensor.
    """
    try:
        if _are_functorch_transforms_active():
            with enable_single_level_autograd_function():
                _probe(*arguments)
        else:
            _probe(*arguments)
    except _FoundTangentError:
        return True
    return False
