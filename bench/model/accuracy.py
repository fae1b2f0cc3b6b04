"""Whether a small seeded Qwen3.5 is as accurate patched as stock, in a prompt and in decoding."""

import argparse
import copy
import sys
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from transformers import AutoConfig, AutoModelForCausalLM

import fusedops
from bench.arguments import positive, print_row

SIZES = {
    **{"vocab_size": 256, "hidden_size": 128, "intermediate_size": 256, "num_hidden_layers": 4},
    **{"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 64},
    **{"linear_num_key_heads": 1, "linear_num_value_heads": 2},
}


class InFloat64(TorchFunctionMode):
    """Transformers goes to float32 for its norms and its delta rule, even in a float64 model."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        def widen(value: Any) -> Any:
            return torch.float64 if value is torch.float32 else value

        options = {name: widen(value) for name, value in (kwargs or {}).items()}
        return (Tensor.double if func is Tensor.float else func)(*map(widen, args), **options)


@torch.no_grad()
def seeded_model(config: Any, dtype: torch.dtype) -> Any:
    """With the default weights, most heads of a DeltaNet would forget at once."""
    model = AutoModelForCausalLM.from_config(config)
    for name, parameter in model.named_parameters():
        if name.endswith("A_log"):
            parameter.uniform_(-8, 1)
    return model.to(dtype).eval()


def small_model(dtype: torch.dtype, **sizes: Any) -> Any:
    """The default weights would make the layers all but idle."""
    config = AutoConfig.for_model("qwen3_5_text", **SIZES | sizes, initializer_range=0.08)
    return seeded_model(config, dtype)


def squared_errors(dtype: torch.dtype, prompt: int, steps: int) -> Tensor:
    """For stock and patched: over the prompt's last ``steps`` logits, and over the decoded ones."""
    stock, text = small_model(dtype), torch.randint(SIZES["vocab_size"], (1, prompt + steps))
    patched, truth = copy.deepcopy(stock), copy.deepcopy(stock).double()
    fusedops.patch(patched)
    with InFloat64():
        exact = truth(text, use_cache=False).logits[0]
    errors = []
    for model in (stock, patched):
        cache = dict(model(text[:, :prompt], use_cache=True))
        logits = cache.pop("logits")
        decoded = [model(t, **cache).logits for t in text[:, prompt:].split(1, 1)]
        squares = (torch.cat([logits, *decoded], 1)[0] - exact).square()
        errors.append([squares[:prompt][-steps:].mean(), squares[prompt:].mean()])
    return torch.tensor(errors)


@torch.no_grad()
def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.model.accuracy", description=__doc__)
    for name, default in [("--tokens", 2048), ("--new-tokens", 256), ("--seeds", 16)]:
        parser.add_argument(name, type=positive, default=default)
    arguments = parser.parse_args()
    print(f"The RMS distance of the logits from float64's, over {arguments.seeds} seeds\n")
    print_row(["Type", "Where", "Stock", "Patched", "Ratio"], is_heading=True)
    for dtype in ("bfloat16", "float32"):
        errors = []
        for seed in range(arguments.seeds):
            print(f"{dtype}, seed {seed + 1} of {arguments.seeds}", file=sys.stderr)
            torch.manual_seed(seed)
            errors.append(
                squared_errors(getattr(torch, dtype), arguments.tokens, arguments.new_tokens)
            )
        distances = torch.stack(errors).mean(0).sqrt().T.tolist()
        for where, (stock, ours) in zip(("Prompt", "Decoding"), distances, strict=True):
            print_row([dtype, where, f"{stock:.2g}", f"{ours:.2g}", f"{ours / stock:.2f}"])


if __name__ == "__main__":
    main()
