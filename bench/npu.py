"""Times the shapes that matter through aclnn, beside the vendor's kernels and Triton's.

It prints a section of a Markdown report. With --rehearse, CPU tensors go through
fusedops-acl, which ASCEND_CUSTOM_OPP_PATH must name.
"""

import importlib
import statistics
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from bench.arguments import chosen_cases, new_parser, print_row
from bench.cases import Case
from bench.fla import fla_norms, is_installed
from bench.timing import Task, paired_ratio, time_interleaved

PEERS = ("eager", "vendor", "Triton")
CALLS = 20  # Between two waits for the device, so that its queue stays full.


def fused_peers(case: Case, tensors: dict[str, Tensor]) -> dict[str, Task]:
    """The one-kernel equivalents that torch_npu and flash-linear-attention have."""
    peers: dict[str, Task] = {}
    torch_npu = importlib.import_module("torch_npu") if is_installed("torch_npu") else None
    if torch_npu and case.packed and case.op == "silu_mul":
        peers["vendor"] = partial(torch_npu.npu_swiglu, torch.cat(list(tensors.values()), -1))
    elif torch_npu and case.options.get("is_rms_norm") and "z" not in tensors:
        weight = tensors["weight"] + case.options.get("weight_offset", 0)
        peers["vendor"] = partial(torch_npu.npu_rms_norm, tensors["x"], weight, 1e-6)
    if general := fla_norms(case).get("fla"):
        peers["Triton"] = partial(general, **tensors, **case.options)
    return peers


def repeated(task: Task, wait: Callable[[], None]) -> None:
    for _ in range(CALLS):
        task()
    wait()


def row(case: Case, on_npu: bool, rounds: int) -> list[str]:
    """Our time, and each peer's over ours."""
    tensors = case.tensors(torch.bfloat16, "npu" if on_npu else "cpu")
    wait = torch.accelerator.synchronize if on_npu else lambda: None

    cells = dict.fromkeys(PEERS, "")
    tasks: dict[str, Task] = {"ours": partial(case.ours, **tensors, **case.options)}
    peers: dict[str, Task] = {
        "eager": partial(case.formula, **tensors, **case.options),
        **fused_peers(case, tensors),
    }
    for name, task in peers.items():
        try:
            repeated(task, wait)
            tasks[name] = task
        except Exception as error:  # Another project's failure belongs in the report.
            cells[name] = f"failed: {type(error).__name__}"
    seconds = time_interleaved({n: partial(repeated, t, wait) for n, t in tasks.items()}, rounds)
    ours = seconds.pop("ours")
    cells |= {name: f"{paired_ratio(times, ours):.2f}" for name, times in seconds.items()}
    time_us = f"{statistics.median(ours) / CALLS * 1e6:.1f}"
    return [case.name, str(list(case.shape)), time_us, *cells.values()]


def main() -> None:
    parser = new_parser("bench.npu", __doc__, rounds=11)
    parser.add_argument("--rehearse", action="store_true", help="use CPU tensors")
    arguments = parser.parse_args()
    if arguments.rehearse:
        torch.ops.fusedops._enter_npu(0, False)
        device = "the host, as a rehearsal"
    else:
        device = importlib.import_module("torch_npu").npu.get_device_name()

    print(f"## Speed in bfloat16, measured on {device}\n")
    print("Each time includes the call from Python. A peer's column is its time over ours.\n")
    print_row(["Case", "Shape", "Ours (us)", *PEERS], is_heading=True)
    for _, case in chosen_cases(arguments):
        print_row(row(case, not arguments.rehearse, arguments.rounds))


if __name__ == "__main__":
    main()
