import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def _seed():
    torch.manual_seed(0)


@pytest.fixture(params=[torch.float32, torch.float16, torch.bfloat16], ids=str)
def dtype(request):
    return request.param


@pytest.fixture
def build():
    """The C++ build that `make test` makes."""
    return ROOT / "build" / "test"


@pytest.fixture
def python(tmp_path):
    """Runs a new interpreter, by default outside the checkout."""

    def run(*arguments, in_checkout=False, **environment):
        return subprocess.run(
            [sys.executable, *map(str, arguments)],
            cwd=ROOT if in_checkout else tmp_path,
            env=os.environ | environment,
            capture_output=True,
            text=True,
            timeout=600,
        )

    return run
