"""Loads the compiled library, which registers ``torch.ops.fusedops``."""

from pathlib import Path

import torch

torch.ops.load_library(Path(__file__).with_name("libfusedops_torch.so"))
ops = torch.ops.fusedops
OPERATORS = (ops.silu_mul, ops.mul_no_nan, ops.layer_norm_fwd)
MAX_RANK = 8
