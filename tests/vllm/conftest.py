"""These tests need the real vLLM, which `make test-vllm` installs."""

import os

from bench.model.engine import PRIVATE

os.environ.update(PRIVATE, OMP_WAIT_POLICY="passive", TORCHINDUCTOR_VEC_ISA_OK="1")
os.environ.pop("FUSEDOPS_VLLM", None)
