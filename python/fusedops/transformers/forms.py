"""What a fused form of a module is.

A form reads the module's attributes on every call, as the stock code does.
"""

from collections.abc import Callable
from typing import Any, ClassVar

from torch import Tensor
from torch.nn.modules import module as torch_module

from fusedops._dispatch.library import MAX_RANK
from fusedops._dispatch.widen import DTYPES

Draw = Callable[..., Tensor]  # Gives sample values of a shape.
Sample = tuple[dict[str, Any], list[Tensor]]


class Form:
    title: ClassVar[str]
    method: ClassVar[str] = "forward"
    """The method that it replaces."""
    run: ClassVar[Callable[..., Any]]
    """That method, fused. It gives None for arguments that the operators cannot take."""
    inputs: ClassVar[int] = 1
    """The tensors that a norm or an FFN is called with."""
    tolerance: ClassVar[float] = 1e-9
    """Absolute, in a trial."""

    @classmethod
    def title_of(cls, module: Any) -> str:
        return cls.title

    @staticmethod
    def resembles(module: Any) -> bool:
        """Whether ``sample`` stands in for all the tensors and children of an unknown module.

        Only then can a trial of its code do no harm.
        """
        return False

    @staticmethod
    def objection(module: Any) -> str | None:
        """Why this module's settings would keep it on the stock code."""
        return None

    @staticmethod
    def bypassed(module: Any) -> tuple[object, ...]:
        """The functions that the stock method calls, and ``run`` does not."""
        return ()

    @staticmethod
    def is_watched(module: Any) -> bool:
        """Whether a hook must see one of those calls."""
        return False

    @staticmethod
    def sample(module: Any, draw: Draw) -> Sample:
        """Stand-ins for the module's parameters and children, and arguments for the method."""
        raise NotImplementedError

    @staticmethod
    def trial(method: Any, stand_in: Any, *inputs: Tensor) -> list[Tensor]:
        """All that the stock method and ``run`` must agree on."""
        return [method(stand_in, *inputs)]


def has_hooks(module: Any) -> bool:
    forward = module._forward_hooks or module._forward_pre_hooks
    backward = module._backward_hooks or module._backward_pre_hooks
    return bool(forward or backward) or has_global_hooks()


def has_global_hooks() -> bool:
    forward = torch_module._global_forward_hooks or torch_module._global_forward_pre_hooks
    backward = torch_module._global_backward_hooks or torch_module._global_backward_pre_hooks
    return bool(forward or backward)


def takes(x: Tensor) -> bool:
    return x.dtype in DTYPES and x.ndim <= MAX_RANK and not x.is_nested
