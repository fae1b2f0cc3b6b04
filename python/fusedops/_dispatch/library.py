"""Loads the compiled library, which registers ``torch.ops.fusedops``."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import torch

PATH = Path(__file__).parents[1] / "libfusedops_torch.so"
torch.ops.load_library(PATH)
ops = torch.ops.fusedops
library = torch.library.Library("fusedops", "IMPL")
MAX_RANK = 8


@cache
def parameters(op: Any) -> tuple[int, dict[str, Any]]:
    """From the schema: how many tensors come first, and each option's default."""
    inputs = op.overloadpacket.default._schema.arguments
    options = {each.name: each.default_value for each in inputs if "Tensor" not in str(each.type)}
    return len(inputs) - len(options), options


@cache
def outs_of(op: Any) -> tuple[str, ...]:
    """The names of the outputs that an ``out`` overload is given."""
    arguments = op._schema.arguments
    return tuple(each.name for each in arguments if each.kwarg_only and "Tensor" in str(each.type))


def bind(op: Any, arguments: Sequence[Any], options: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """All tensors, and all options by name: the dispatcher drops those at their default."""
    count, defaults = parameters(op)
    named = defaults | dict(zip(defaults, arguments[count:], strict=False)) | options
    return (*arguments, *[None] * count)[:count], named


def untraced(function: Callable[[], bool]) -> Callable[[], bool]:
    """``torch.compiler.assume_constant_result``, without its import of the whole compiler."""
    vars(function)["_dynamo_marked_constant"] = True
    return function
