"""The vLLM plug-in. It stands beside ``fusedops`` so that, switched off, it imports nothing."""

import os

SWITCH = "FUSEDOPS_VLLM"


def register() -> None:
    """vLLM calls this in each of its processes."""
    setting = os.environ.get(SWITCH, "").strip().lower()
    if setting in ("", "0", "false"):
        return
    if setting not in ("1", "true", "all"):
        raise ValueError(f"{SWITCH} is {os.environ[SWITCH]!r}; expected 0, 1 or all")

    from fusedops_vllm.worker import hook_workers

    hook_workers(only_if_faster=setting != "all")
