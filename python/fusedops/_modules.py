"""What our modules and the patched ones share."""

from typing import Any


def parameter(module: Any, name: str) -> Any:
    """``getattr``, without the microsecond that a Module takes to fail and look again."""
    held = module._parameters
    is_plain = name in held and name not in module.__dict__ and not hasattr(type(module), name)
    return held[name] if is_plain else getattr(module, name)
