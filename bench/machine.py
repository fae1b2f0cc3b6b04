"""What the host is, for the reports."""

import platform
import re
from pathlib import Path

from torch._inductor import cpu_vec_isa


def cpu_name() -> str:
    names = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return names[0] if names else platform.machine()


def compiler_vector_isa() -> str:
    """What torch.compile vectorises for. Exits if it would silently emit scalar code."""
    isa = cpu_vec_isa.pick_vec_isa()
    if not isa:
        raise SystemExit(
            "torch.compile found no vector instructions and would emit scalar code, which is no "
            "fair peer. Check that a C++ compiler and Python's headers are installed, and that "
            "ATEN_CPU_CAPABILITY is not set."
        )
    return str(isa)
