import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples/ascsim/row_scale"


@pytest.fixture(autouse=True)
def _cache(tmp_path_factory, monkeypatch):
    """One for all workers, which then compile the API once."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    monkeypatch.setenv("XDG_CACHE_HOME", str(shared))


@pytest.fixture
def command():
    def run(*words):
        program = [sys.executable, "-m", "ascsim", *map(str, words)]
        return subprocess.run(program, capture_output=True, text=True)

    return run


@pytest.fixture
def example():
    return EXAMPLE


@pytest.fixture
def edited(tmp_path):
    """A copy of the example, with one piece of its kernel replaced."""

    def copy(old, new):
        folder = Path(shutil.copytree(EXAMPLE, tmp_path / "row_scale"))
        kernel = folder / "op_kernel/row_scale.cpp"
        assert old in kernel.read_text()
        kernel.write_text(kernel.read_text().replace(old, new))
        return folder

    return copy
