"""`ascsim run` and `ascsim sweep`."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascsim
from ascsim._definition import read_definition
from ascsim._sweep import Sweep
from ascsim._words import parse

ROOT = Path(__file__).parents[2]


def test_tensors_come_from_files_lists_and_seeds(example, command, tmp_path):
    x = np.arange(6.0).reshape(2, 3)
    np.save(tmp_path / "my x.npy", x)
    words = [
        f"x=f32:{tmp_path}/my x.npy",
        "--out",
        tmp_path / "out",
        "weight=fp32:[1, 2, 3]",
        "bias=-1e0",
    ]
    assert command("run", example, *words).returncode == 0
    assert np.array_equal(np.load(tmp_path / "out/y.npy"), x * [1, 2, 3] - 1)

    assert (
        command(
            "run", example, "x=f16:40x3:2..3", "weight=f16:[1,1,1]", "--out", tmp_path
        ).returncode
        == 0
    )
    drawn = np.load(tmp_path / "y.npy")
    assert (drawn.shape, drawn.dtype) == ((40, 3), np.float16)
    assert 2 <= drawn.min() < drawn.max() <= 3


@pytest.mark.parametrize("option", [("--out", "."), ("--trace", "y.npy")])
def test_a_run_overwrites_no_file_that_it_reads(example, command, tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    np.save("y.npy", np.ones(3, np.float32))
    assert (
        "would be overwritten" in command("run", example, "x=y.npy", "weight=f32:3", *option).stderr
    )
    assert np.load("y.npy").tolist() == [1, 1, 1]


def test_a_sweep_keeps_to_its_size_and_counts_rows_of_a_fixed_length(example):
    project = ascsim.load(example).project

    def cases(*words):
        return Sweep(project, parse(read_definition(project), words), 60).cases()

    assert max(case["N"] for case in cases("x=f32:NxN", "weight=f32:N")) <= 1024
    assert {39, 40, 41} <= {case["R"] for case in cases("x=f32:Rx512", "weight=f32:512")}


def test_a_saved_bfloat16_array_keeps_its_type(example, command, tmp_path):
    np.save(tmp_path / "x.npy", np.ones(3, ml_dtypes.bfloat16))
    assert (
        "with x=bfloat16" in command("run", example, f"x={tmp_path}/x.npy", "weight=f16:3").stderr
    )


def test_the_status_and_json_tell_of_a_mismatch(example, command, tmp_path):
    (tmp_path / "wrong.py").write_text("def product(x, weight):\n    return x * weight\n")
    words = [
        "run",
        example,
        "x=f32:2x9",
        "weight=f32:9",
        "--check",
        tmp_path / "wrong.py",
        "--json",
    ]
    right, wrong = command(*words), command(*words, "bias=1")
    assert (right.returncode, wrong.returncode) == (0, 1)
    assert json.loads(right.stdout)["timing"]["time_kind"] == "modelled"
    assert [found["kind"] for found in json.loads(wrong.stdout)["findings"]] == ["mismatch"]


@pytest.mark.parametrize(
    ("word", "cause"),
    [
        ("x", "expected NAME=VALUE"),
        ("x=f16", "x needs a shape"),
        ("x=f17:3", "there is no type 'f17'"),
        ("x=f16:3.5", "expected one like 8x128"),
        ("x=f16:Rx3", "only a sweep takes"),
        ("x=f16:3:1-2", "is no range"),
        ("x=i8:[300]", "do not fit in int8"),
        ("x=gone.npy", "cannot read gone.npy"),
        (f"x={__file__}", "as a .npy file"),
        ("weight=f16:3", "weight is given twice"),
        ("bias=big", "bias is 'big'"),
    ],
)
def test_a_bad_word_is_named(example, command, word, cause):
    done = command("run", example, "weight=f16:3", word)
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "smallest"),
    [
        ("y, bytes_of(count)", "y, bytes_of((count + 7) / 8 * 8)", "x=f32:1x1 weight=f32:1"),
        ("weight_[first]", "weight_[0]", "x=f32:1x4097 weight=f32:4097"),
        ("row += GetBlockNum()", "row += 99", "x=f32:41x1 weight=f32:1"),
    ],
)
def test_a_sweep_prints_the_smallest_failing_case(edited, command, old, new, smallest):
    folder = edited(old, new)
    done = command(
        "sweep", folder, "x=f32:8x100", "weight=f32:100", "--check", folder / "formula.py"
    )
    assert done.returncode == 1
    again = done.stdout.splitlines()[-1]
    assert smallest in again
    assert command(*shlex.split(again)[1:]).returncode == 1


def test_a_sweep_that_runs_nothing_fails(example, command):
    done = command("sweep", example, "x=f32:Rx2C", "weight=f32:C")
    assert done.returncode == 1
    assert "every shape was refused" in done.stderr


def test_the_tutorial_does_what_it_says(example, tmp_path, monkeypatch):
    """Each command after the install must print the lines shown under it, but for their dots."""
    shutil.copytree(example, tmp_path / example.relative_to(ROOT))
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    page = (ROOT / "docs/ascsim-tutorial.md").read_text()
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(steps) > 5
    for line, shown in steps:
        done = subprocess.run(line, shell=True, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == ("FAILED" in shown), done.stdout + done.stderr
        for expected in shown.splitlines():
            assert expected.strip().removesuffix("...").removeprefix("...") in done.stdout.replace(
                f"{tmp_path}/", ""
            )
