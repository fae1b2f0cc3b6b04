"""Whether autograd has anything to record."""

import torch
from torch import Tensor, is_grad_enabled
from torch._C import _are_functorch_transforms_active
from torch._C._functorch import is_legacy_batchedtensor
from torch.autograd import forward_ad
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
    """Whether they are only numbers: not recorded, traced, batched or spread over ranks."""
    if torch.compiler.is_compiling() or get_proxy_mode() or may_record(*tensors):
        return False
    kinds = (Tensor, torch.nn.Parameter)
    return all(t is None or (type(t) in kinds and not is_legacy_batchedtensor(t)) for t in tensors)


# Level 0 is the only one. A compiled or exported graph enters it without telling `forward_ad`.


def has_tangent(tensor: Tensor) -> bool:
    return not tensor.is_inference() and torch._unpack_dual(tensor, 0).tangent is not None


def primal(tensor: Tensor | None) -> Tensor | None:
    return torch._unpack_dual(tensor, 0).primal if tensor is not None else None
