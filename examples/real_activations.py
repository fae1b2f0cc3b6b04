"""Feeds a real model's FFN and norm inputs through fusedops, and prints error and speed-up.

Works with Llama-style models. The peer is the model's own code, on the same tensors. The Ascend
kernels run on them too, on simulated chips, where only their error is taken.
"""

import argparse
import statistics
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

import fusedops

TEXT = (
    "A language model spends most of its time multiplying matrices, but between those products it "
    "normalises, gates and masks its activations. Each of these steps does little arithmetic on "
    "each number, so what it costs is the trip to memory. Fusing them saves those trips. "
)

CHIPS = ["910b3", "950pr"]


@dataclass
class Call:
    """One use of an operator in the model."""

    stock: Callable[[], Tensor]
    fused: Callable[[], Tensor]
    exact: Tensor


def ffn_call(mlp: Any, hidden: Tensor) -> Call:
    gate, up = mlp.gate_proj(hidden), mlp.up_proj(hidden)
    return Call(
        stock=lambda: mlp.act_fn(gate) * up,
        fused=lambda: fusedops.silu_mul(gate, up),
        exact=torch.nn.functional.silu(gate.double()) * up.double(),
    )


def norm_call(norm: Any, x: Tensor) -> Call:
    weight, eps = norm.weight, norm.variance_epsilon
    return Call(
        stock=partial(norm.forward, x),
        fused=lambda: fusedops.layer_norm_fwd(x, weight, eps=eps, is_rms_norm=True)[0],
        exact=torch.nn.functional.rms_norm(x.double(), weight.shape, weight.double(), eps),
    )


def capture(model: Any, tokens: Tensor) -> dict[str, list[Call]]:
    """Runs the model once, and keeps the inputs of every FFN and every norm."""
    calls: dict[str, list[Call]] = {"SiluMul": [], "RMSNorm": []}

    def watch(module: Any, kind: str, make: Callable[[Any, Tensor], Call]) -> Any:
        return module.register_forward_pre_hook(
            lambda m, args: calls[kind].append(make(m, args[0]))
        )

    hooks = [watch(model.model.norm, "RMSNorm", norm_call)]
    for layer in model.model.layers:
        hooks.append(watch(layer.mlp, "SiluMul", ffn_call))
        hooks.append(watch(layer.input_layernorm, "RMSNorm", norm_call))
        hooks.append(watch(layer.post_attention_layernorm, "RMSNorm", norm_call))
    model.model(tokens)
    for hook in hooks:
        hook.remove()
    return calls


def ulps(result: Tensor, exact: Tensor) -> float:
    """The worst error, in units in the last place of the result's type."""
    info = torch.finfo(result.dtype)
    spacing = info.eps * torch.exp2(exact.abs().clamp_min(info.tiny).log2().floor())
    return float(((result - exact).abs() / spacing).max())


def simulated_ulps(calls: list[Call], chip: str) -> float:
    with fusedops.simulate(chip):
        return max(ulps(call.fused(), call.exact) for call in calls)


def summarise(calls: list[Call], rounds: int = 21) -> dict[str, float]:
    def seconds(functions: list[Callable[[], Tensor]]) -> float:
        return sum(timeit.timeit(function, number=1) for function in functions)

    stock, fused = [call.stock for call in calls], [call.fused for call in calls]
    return {
        "stock_ulps": max(ulps(call.stock(), call.exact) for call in calls),
        "fused_ulps": max(ulps(call.fused(), call.exact) for call in calls),
        "speedup": statistics.median(seconds(stock) / seconds(fused) for _ in range(rounds)),
    }


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="name or folder"
    )
    parser.add_argument("--tokens", type=int, default=256)
    arguments = parser.parse_args()
    if arguments.tokens < 1:
        parser.error("--tokens must be positive")

    model = AutoModelForCausalLM.from_pretrained(arguments.model, dtype=torch.bfloat16)
    passage = AutoTokenizer.from_pretrained(arguments.model).encode(TEXT)
    tokens = torch.tensor([(passage * arguments.tokens)[: arguments.tokens]])

    print(f"{arguments.model}, bfloat16, {arguments.tokens} tokens; speed measured on the CPU")
    heading = f"{'':8}{'calls':>6}{'stock error':>14}{'fused error':>14}{'speed-up':>10}"
    print(heading + "".join(f"{'sim:' + chip:>14}" for chip in CHIPS))
    for kind, calls in capture(model, tokens).items():
        line = "{stock_ulps:10.2f} ULP{fused_ulps:10.2f} ULP{speedup:9.1f}x"
        on_chips = "".join(f"{simulated_ulps(calls, chip):10.2f} ULP" for chip in CHIPS)
        print(f"{kind:8}{len(calls):6}{line.format(**summarise(calls))}{on_chips}")


if __name__ == "__main__":
    main()
