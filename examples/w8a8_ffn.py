"""An FFN with int8 weights and activations (W8A8), beside the same one in bfloat16.

The norm and the gate give int8 rows and their scales, which go straight into PyTorch's int8 matrix
product. The weights are seeded, and each output channel has a scale of its own.
"""

import torch
from torch import Tensor
from torch.nn.functional import linear

import fusedops


class Int8Linear:
    def __init__(self, weight: Tensor) -> None:
        self.scale = weight.float().abs().amax(dim=1) / 127
        self.weight = (weight / self.scale[:, None]).round().to(torch.int8)

    def __call__(self, q: Tensor, scale: Tensor) -> Tensor:
        return (torch._int_mm(q, self.weight.T) * scale * self.scale).bfloat16()


def distances(tokens: int = 64, hidden: int = 1024, inner: int = 3584) -> dict[str, float]:
    """Each FFN's RMS distance from the float32 one, as a share of the output's RMS."""
    generator = torch.Generator().manual_seed(0)

    def draw(*shape: int, deviation: float = 1.0) -> Tensor:
        return (torch.randn(shape, generator=generator) * deviation).bfloat16()

    x, residual, weight = draw(tokens, hidden), draw(tokens, hidden), draw(hidden, deviation=0.1)
    gate_up = draw(2 * inner, hidden, deviation=hidden**-0.5)
    down = draw(hidden, inner, deviation=inner**-0.5)

    def in_floats(dtype: torch.dtype) -> Tensor:
        inputs = x.to(dtype), residual.to(dtype), weight.to(dtype)
        y, _ = fusedops.add_rms_norm(*inputs, weight_offset=1.0)
        y = fusedops.silu_mul(*linear(y, gate_up.to(dtype)).chunk(2, dim=-1))
        return linear(y, down.to(dtype))

    def in_int8() -> Tensor:
        q, scale, _ = fusedops.rms_norm_quant(x, weight, residual=residual, weight_offset=1.0)
        q, scale = fusedops.silu_mul_quant(*Int8Linear(gate_up)(q, scale).chunk(2, dim=-1))
        return Int8Linear(down)(q, scale)

    exact = in_floats(torch.float32)
    results = {"bfloat16": in_floats(torch.bfloat16), "W8A8": in_int8()}
    return {name: float((y - exact).norm() / exact.norm()) for name, y in results.items()}


if __name__ == "__main__":
    for name, distance in distances().items():
        print(f"{name}: {distance:.2%} from float32")
