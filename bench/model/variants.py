"""The contestants: copies of one model that share its weights."""

import copy
import sys
from collections.abc import Iterable
from typing import Any
from unittest import mock

import torch
import torch.nn.functional as F
from torch import Tensor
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


def fused_wholly(model: Any, fused: Iterable[str]) -> list[str]:
    """The outermost of those modules. Attentions and Mamba's mixers are mostly stock code."""
    kinds = {name: type(model.get_submodule(name)).__name__ for name in fused}
    names = [name for name, kind in kinds.items() if not kind.endswith(("Attention", "Mixer"))]
    return [name for name in names if name.rpartition(".")[0] not in names]


def _plain_step(x: Tensor, state: Tensor, weight: Tensor, bias: Any = None, **_: Any) -> Tensor:
    state.copy_(torch.cat([state[..., 1:], x], -1))
    return F.silu((state * weight).sum(-1, keepdim=True) + (0 if bias is None else bias[:, None]))


def with_plain_convolution(model: Any) -> Any:
    """It decodes without PyTorch's depthwise convolution, which some processors run very slowly."""
    model = twin(model)
    for module in model.modules():
        if hasattr(module, "conv1d"):
            home = sys.modules[type(module).__module__]
            module.forward = mock.patch.object(home, "causal_conv1d_update", _plain_step)(
                module.forward
            )
    return model


def with_compiled(model: Any, names: Iterable[str]) -> Any:
    """Each shape gets code of its own, which is the compiler's best."""
    torch._dynamo.config.recompile_limit = 256  # Past it, a module would run uncompiled.
    model = twin(model)
    for name in names:
        model.get_submodule(name).compile(dynamic=False)
    return model
