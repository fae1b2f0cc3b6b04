"""The contestants: copies of one model that share its weights."""

import copy
from collections.abc import Iterable
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForCausalLM


def load(name: str, dtype: torch.dtype, device: torch.device, seeded: bool) -> Any:
    model: Any
    if seeded:
        torch.manual_seed(0)
        with device:
            model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(name), dtype=dtype)
    else:
        model = AutoModelForCausalLM.from_pretrained(name, dtype=dtype)
    return model.to(device).eval()


def twin(model: Any) -> Any:
    return copy.deepcopy(model, {id(parameter): parameter for parameter in model.parameters()})


def with_compiled(model: Any, names: Iterable[str]) -> Any:
    """Each shape gets code of its own, which is the compiler's best."""
    torch._dynamo.config.recompile_limit = 256  # Past it, a module would run uncompiled.
    model = twin(model)
    for name in names:
        model.get_submodule(name).compile(dynamic=False)
    return model
