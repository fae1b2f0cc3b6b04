"""Running an operator from Python."""

import json
import sys

import ml_dtypes
import numpy as np
import pytest
from probe import kernel, operator, says

import ascsim

X = np.arange(15, dtype=np.float32).reshape(3, 5)
WEIGHT = np.arange(5, dtype=np.float32)
HALF = np.ones(8, np.float16)
GLOBAL = "AscendC::GlobalTensor<{0}> {1}_; {1}_.SetGlobalBuffer(({0}*){1});"


def formula(x, weight, bias):
    return x * weight + bias


def kinds(result):
    return [finding.kind for finding in result.findings]


def test_the_start_and_the_clock_change_the_time(example):
    operator, arguments = ascsim.load(example), {"x": X, "weight": WEIGHT}
    cold, warm = (operator.run(arguments, start=start).timing for start in (None, "warm"))
    assert (cold.start, warm.start, warm.hbm_us) == ("cold", "warm", 0)
    assert warm.task_us < cold.task_us
    assert 0 < warm.error.median <= warm.error.worst
    slow = operator.run(arguments, clock_mhz=900).timing
    assert slow.vec_us == pytest.approx(2 * cold.vec_us, abs=1e-3)
    for bad, cause in [({"start": "hot"}, "cold, flushed, warm"), ({"clock_mhz": 1.8}, "1.8 MHz")]:
        with pytest.raises(ascsim.ArgumentError, match=cause):
            operator.run(arguments, **bad)


@pytest.mark.parametrize("chip", ["910b3", "950pr"])
def test_it_gives_outputs_a_time_and_a_trace(example, tmp_path, chip):
    arguments = {"x": X, "weight": WEIGHT, "bias": 2}
    result = ascsim.load(example, chip).run(arguments, check=formula, trace=tmp_path / "t.json")
    assert np.array_equal(result.outputs["y"], X * WEIGHT + 2)
    assert (result.findings, result.compared, result.blocks) == ([], ("y",), 3)
    assert result.timing.task_us > result.timing.launch_us > 0
    assert "Mul" in [
        e["name"] for e in json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    ]


def test_an_arrays_layout_and_byte_order_do_not_matter(example):
    result = ascsim.load(example)(x=np.asfortranarray(X).astype(">f4"), weight=WEIGHT[::-1])
    assert np.array_equal(result.outputs["y"], X * WEIGHT[::-1])


@pytest.mark.parametrize(
    ("wrong", "problem"),
    [
        (lambda x, weight: x * weight + (x == 7) * 0.01, "1 of the 15 elements of y differ"),
        (lambda a, b: np.where(a == 7, np.nan, a * b), "at [1, 2], is 14.0 and not nan"),
        (lambda x: {"y": x.T}, "y has the shape [3, 5], and the formula gives [5, 3]"),
    ],
)
def test_a_difference_from_the_formula_is_an_error(example, wrong, problem):
    result = ascsim.load(example).run({"x": X, "weight": WEIGHT}, check=wrong)
    assert not result.ok
    assert problem in result.findings[0].problem


@pytest.mark.parametrize(
    ("arguments", "check", "cause"),
    [
        ({"weight": None}, None, "RowScale needs the input weight"),
        ({"gamma": X}, None, "no 'gamma'; it has x, weight, y, bias"),
        ({"x": X.astype(float)}, None, "x may be float16, float32"),
        ({"x": "text"}, None, "which a chip lacks"),
        ({"bias": "1"}, None, "bias is '1'; expected a number"),
        ({}, lambda x: None, "the formula returns nothing"),
        ({}, lambda x: sys.exit(0), "the formula raised SystemExit"),
        ({}, lambda x: 1 / 0, "the formula raised ZeroDivisionError"),
        ({}, lambda x, weight, beta: x, "the formula takes 'beta'"),
    ],
)
def test_bad_arguments_are_named(example, arguments, check, cause):
    with pytest.raises(ascsim.ArgumentError, match=cause):
        ascsim.load(example).run({"x": X, "weight": WEIGHT} | arguments, check=check)


def test_a_few_small_values_among_huge_ones_are_compared_too(example):
    x = np.where(np.arange(100) < 70, -1e9, 1).astype(np.float32)
    op = ascsim.load(example)
    assert op.run({"x": x, "weight": x}, check=np.multiply)
    assert not op.run({"x": x, "weight": x}, check=lambda x: x * x + 1)


def test_a_kernel_that_writes_nothing_fails_and_matches_no_nan(edited):
    op = ascsim.load(edited("row < tiling_.rows", "false"))
    result = op.run({"x": X, "weight": WEIGHT}, check=lambda x: x * np.nan)
    assert [(f.kind, f.severity) for f in result.findings] == [
        ("never-written", "error"),
        ("mismatch", "error"),
    ]


def test_a_refusal_has_the_tilings_message(example):
    with pytest.raises(ascsim.Refused, match="x must have rows of 4 elements, as weight has"):
        ascsim.load(example)(x=X, weight=WEIGHT[:4])


def test_an_output_that_is_left_unwritten_in_part_is_an_error(edited):
    op = ascsim.load(edited("row < tiling_.rows", "row + 1 < tiling_.rows"))
    (finding,) = op(x=X, weight=WEIGHT).findings
    assert finding.severity == "error"
    assert "left 5 of the 15 elements of y unwritten, the first at [2, 0]" in finding.problem


def test_the_workspace_is_poisoned_and_lies_after_the_systems(tmp_path):
    body = "AscendC::InitSocState();" + GLOBAL.format("int64_t", "work") + "work_.GetValue(7);"
    tiling = "auto size = context->GetInputShape(0)->GetStorageShape().GetShapeSize();"
    tiling += "*context->GetWorkspaceSizes(1) = (size == 8 ? 16 << 20 : 0) + 64;"
    op = ascsim.load(operator(tmp_path / "probe", kernel(body), tiling))
    assert kinds(op(x=HALF)) == ["never-written"]
    assert "the first 16777216 are the system's" in op(x=HALF[:1]).findings[0].text


def test_tensors_may_be_optional_in_lists_or_changed_in_place(tmp_path):
    tensors = """
    Input("maybe").ParamType(OPTIONAL).DataType({ge::DT_FLOAT});
    Input("many").ParamType(DYNAMIC).DataType({ge::DT_BF16});
    Input("state").ParamType(REQUIRED).DataType({ge::DT_BF16});
    Input("nibbles").ParamType(REQUIRED).DataType({ge::DT_INT4});
    Output("state").ParamType(REQUIRED).DataType({ge::DT_BF16});"""
    body = """AscendC::InitSocState();
    AscendC::ListTensorDesc list(many);
    AscendC::printf(" %d %d %d", maybe == nullptr, list.GetSize(), nibbles[0]);
    *(bfloat16_t*)same = *list.GetDataPtr<bfloat16_t>(1);
    nibbles[0] = 0x7F;"""
    tiling = says(
        "context->GetComputeNodeInputNum()", "!context->GetOptionalInputDesc(0)", printf="printf"
    )
    source = kernel(body, tensors=("maybe", "many", "state", "nibbles", "same"))
    op = ascsim.load(operator(tmp_path / "probe", source, tiling, tensors=tensors))
    first, second, state = np.array([[1, 2], [3, 4], [5, 6]], ml_dtypes.bfloat16)
    result = op(many=[first, second], state=state, nibbles=np.array([1, 2], ml_dtypes.int4))
    assert result.printed == f"4 1 1 2 {0x21}"
    assert result.outputs["state"].tolist() == [3, 6]
    assert result.outputs["nibbles"].tolist() == [-1, 7]
    assert state.tolist() == [5, 6]


def test_attributes_of_every_kind_reach_the_tiling(tmp_path):
    tensors = """
    Input("x").DataType({ge::DT_FLOAT16});
    Output("y").DataType({ge::DT_FLOAT16}).InitValue(0);
    Attr("flag").AttrType(OPTIONAL).Bool(true);
    Attr("axis").AttrType(REQUIRED).Int();
    Attr("mode").AttrType(OPTIONAL).String("tanh");
    Attr("scales").AttrType(OPTIONAL).ListFloat({1, 2});
    Attr("pads").AttrType(OPTIONAL).ListListInt({{1}, {2, 3}});"""
    tiling = """auto* all = context->GetAttrs();
    printf("%d %ld %s %g %ld", *all->GetBool(0), *all->GetInt(1), all->GetStr(2),
           all->GetListFloat(3)->GetData()[1],
           static_cast<const int64_t*>(all->GetListListInt(4)->Get(1)->GetData())[1]);"""
    op = ascsim.load(operator(tmp_path / "probe", kernel(""), tiling, tensors=tensors))
    result = op(x=HALF, axis=-1)
    assert (result.printed, result.outputs["y"].tolist()) == ("1 -1 tanh 2 3", [0] * 8)
    given = {
        "flag": False,
        "axis": np.int32(2),
        "mode": "%s",
        "scales": [0, 0.5],
        "pads": [[], [0, 9]],
    }
    assert op(x=HALF, **given).printed == "0 2 %s 0.5 9"
    with pytest.raises(ascsim.ArgumentError, match="axis has no default"):
        op(x=HALF)


@pytest.mark.parametrize("is_declared", [True, False])
def test_tiling_reads_only_the_values_that_it_has_declared(tmp_path, is_declared):
    tensors = f"""Input("x").DataType({{ge::DT_INT32}}){".ValueDepend(REQUIRED)" * is_declared};
    Output("y").DataType({{ge::DT_INT32}});"""
    tiling = says("context->GetInputTensor(0)->GetData<int>()[0]", printf="printf")
    op = ascsim.load(operator(tmp_path / "probe", kernel(""), tiling, tensors=tensors))
    if is_declared:
        assert op(x=np.int32([42])).printed == "42"
    else:
        with pytest.raises(ascsim.Crashed, match=r"the host code crashed at .*probe_tiling.cpp:5"):
            op(x=np.int32([42]))


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("*(volatile int*)nullptr = 1;", r"the kernel crashed at .*probe.cpp:3: Segmentation"),
        ("exit(0);", "the kernel exited with status 0"),
        ("for (volatile int i = 0;; i = 1) {}", r"still running after 1.5 s at .*probe.cpp:3"),
    ],
)
def test_a_kernel_that_crashes_or_never_ends_is_an_exception(tmp_path, body, cause):
    op = ascsim.load(
        operator(tmp_path / "probe", kernel(body, before='void exit(int) asm("exit");'))
    )
    with pytest.raises(ascsim.Crashed, match=cause):
        op.run({"x": HALF}, timeout=1.5 if "for" in body else 60)


def test_what_a_kernel_prints_is_bounded_and_has_no_control_characters(tmp_path):
    body = 'for (int i = 0; i < 300000; ++i) __builtin_printf("\\033[2J");'
    printed = ascsim.load(operator(tmp_path / "probe", kernel(body)))(x=HALF).printed
    assert printed[1 << 20 :] == "\n(the rest is left out)\n"
    assert "\033" not in printed
