"""Changing the class of a live module, which keeps its parameters, hooks and every reference to it.

A ``forward`` on the instance would do too, but it makes a reference cycle, which delays freeing the
model's memory, and in a shallow copy it would still run the original.
"""

from torch.nn import Module


def _slot(module: Module) -> str:
    """Accelerate's hooks wrap ``forward``, and keep the module's own under another name."""
    return "_old_forward" if "_old_forward" in vars(module) else "forward"


def has_own_forward(module: Module) -> bool:
    """Whether something other than its class's ``forward`` would run."""
    own = vars(module).get(_slot(module))
    return own is not None and getattr(own, "__func__", None) is not type(module).forward


def swap_class(module: Module, kind: type[Module]) -> None:
    slot = _slot(module)
    is_bound = slot in vars(module) and not has_own_forward(module)
    module.__class__ = kind
    if is_bound:
        setattr(module, slot, kind.forward.__get__(module))
