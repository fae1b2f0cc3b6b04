"""The CANN package's definitions, shape inference and tiling, run with its kernels on ascsim."""

import itertools
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascsim

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src"
# As in src/ascend/package/CMakeLists.txt.
HOST_CODE = [
    *sorted([*SOURCE.glob("core/*.cpp"), *SOURCE.glob("ops/*/*.cpp")]),
    *(SOURCE / f"ascend/aclnn/{name}.cpp" for name in ("call", "tiling")),
    *(
        SOURCE / f"ascend/package/{name}.cpp"
        for name in ("op_defs", "inference", "tiling", "report")
    ),
]


def load(operator, chip):
    include = [ROOT / "include", SOURCE, SOURCE / "ascend/aclnn/include"]
    return ascsim.load(
        SOURCE / "ascend",
        chip,
        include,
        operator=operator,
        host=HOST_CODE,
        defines=["FMT_HEADER_ONLY"],
    )


def wide(array):
    return array.astype(np.float64)


def sigmoid(x):
    return 1 / (1 + np.exp(-wide(x)))


def gated_rms_norm(x, weight, z, eps):
    rstd = 1 / np.sqrt(np.mean(wide(x) ** 2, axis=-1, keepdims=True) + eps)
    return {"y": wide(x) * rstd * wide(weight) * wide(z) * sigmoid(z), "rstd": rstd.reshape(-1)}


def layer_norm(x, weight, bias, eps):
    mean, rstd = wide(x).mean(-1), 1 / np.sqrt(wide(x).var(-1) + eps)
    return (wide(x) - mean[:, None]) * rstd[:, None] * weight + bias, mean, rstd


def convolved(x, weight, state):
    rows = wide(np.concatenate([state, x], axis=1))
    sums = sum(rows[:, tap : tap + x.shape[1]] * weight[:, tap] for tap in range(weight.shape[1]))
    return {"y": sums * sigmoid(sums)}


def first_token_of_the_delta_rule(q, k, v, beta, scale):
    return wide(v) * (scale * beta * (wide(q) * wide(k)).sum(-1))[..., None]


def clipped(x, other, limit, bias):
    gate = np.minimum(wide(x), limit)
    return gate * sigmoid(gate) * (wide(other).clip(-limit, limit) + bias)


def added_norm(x, residual, weight, eps):
    total = wide(x + residual)
    return total / np.sqrt(np.mean(total**2, axis=-1, keepdims=True) + eps) * weight, total


def scale_of(y, top):
    return {"scale": abs(y).max(-1, keepdims=True) / top}


def norm_in_float8(x, residual, weight, eps):
    y, total = added_norm(x, residual, weight, eps)
    return scale_of(y, 448) | {"sum_out": total}


def gate_in_int8(x, other, smooth):
    return scale_of(wide(x) * sigmoid(x) * wide(other) * smooth, 127)


# One test, since the host code takes a while to compile.
@pytest.mark.full
def test_each_operator_runs_and_a_refusal_has_its_reason(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    random = np.random.default_rng(0)
    x, z = random.standard_normal((2, 67, 1000)).astype(ml_dtypes.bfloat16)
    weight, bias = random.standard_normal((2, 1000)).astype(np.float32)
    heads, gates = x[:6, :32].reshape(2, 1, 3, 32), weight[:6].reshape(2, 1, 3)
    conv = {"x": x[None, 3:], "weight": z[:4].T.astype(np.float32), "state": x[None, :3]}
    rule = {"q": heads, "k": heads, "v": heads, "g": -abs(gates), "beta": gates, "scale": 0.5}
    cases = [
        ("SlottedCausalConv1d", conv | {"slots": np.zeros(1, np.int64)}, convolved),
        ("SlottedGatedDeltaRule", rule | {"l2norm": False}, first_token_of_the_delta_rule),
        ("SiluMul", {"x": x, "other": z}, lambda x, other: wide(x) * sigmoid(x) * wide(other)),
        ("SigmoidGateMul", {"x": x, "other": z}, lambda x, other: sigmoid(x) * wide(other)),
        ("ClippedSiluGateMul", {"x": x, "other": z, "limit": 1.5, "bias": 1.0}, clipped),
        ("MulNoNanPacked", {"x1": x, "x2": z[0]}, lambda x1, x2: wide(x1) * wide(x2)),
        ("LayerNormFwd", {"x": x, "weight": weight, "bias": bias}, layer_norm),
        ("LayerNormFwd", {"x": x, "weight": weight, "z": z, "is_rms_norm": True}, gated_rms_norm),
        ("SiluMulRowQuant", {"x": x, "other": z, "smooth": weight}, gate_in_int8),
        ("RmsNormRowQuant", {"x": x, "weight": weight, "residual": z, "dtype": 1}, norm_in_float8),
        ("ResidualRmsNorm", {"x": x, "residual": z, "weight": weight}, added_norm),
    ]
    # The package's own code is the same for both, and the C++ tests run every kernel on each.
    for chip, (name, arguments, formula) in zip(itertools.cycle(("910b3", "950pr")), cases):
        result = load(f"Fusedops{name}", chip).run(arguments, check=formula, auto_sync=False)
        assert result.ok, (name, chip)
        # CANN has no optional output, so the definition shows the state as an input.
        assert all("state" in str(finding) for finding in result.findings), (name, chip)
    with pytest.raises(ascsim.Refused, match=r"shape inference refused .* weight"):
        load("FusedopsLayerNormFwd", "950pr")(x=x, weight=weight[:7])
