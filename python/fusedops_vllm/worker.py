"""Fuses the model of each worker once it is loaded, which is before vLLM compiles it.

No class is registered with vLLM. It allows one registration of a name, so ours would stop a start
with vllm-ascend, and it does not call a registered class's kernel in compiled mode.
"""

from collections import Counter
from collections.abc import Iterable
from importlib import import_module
from typing import Any

import vllm
from vllm import envs
from vllm.logger import init_logger
from vllm.platforms import current_platform

from fusedops import __version__
from fusedops_vllm import SWITCH
from fusedops_vllm.choice import fuse
from fusedops_vllm.routes import UnknownCode

_log = init_logger("vllm.fusedops")  # vLLM prints only what is logged under its own name.


def hook_workers(only_if_faster: bool) -> None:
    if not current_platform.is_cpu():
        reason = "its kernels are known to be faster only on the CPU"
        _log.warning_once("fusedops leaves %s alone: %s.", current_platform.device_name, reason)
        return
    try:
        home = import_module("vllm.v1.worker.worker_base")
        wrapper, factors = home.WorkerWrapperBase, envs.environment_variables
        _ = wrapper.__getattr__, home.WorkerBase.load_model, home.WorkerBase.get_model
        is_known = "load_model" not in vars(wrapper) and _is_in_cache_key(factors)
    except (ImportError, AttributeError):
        is_known = False
    if not is_known:
        reason = "it loads or caches a model in a way that fusedops does not know"
        _log.warning_once("vLLM %s keeps its own kernels: %s.", vllm.__version__, reason)
        return

    def load_model(self: Any, *arguments: Any, **options: Any) -> None:
        self.worker.load_model(*arguments, **options)
        taken = _fuse(self.worker, only_if_faster)
        factors[SWITCH] = lambda: taken

    wrapper.load_model = load_model


def _is_in_cache_key(factors: dict[str, Any]) -> bool:
    """Compiled code is cached under vLLM's table of environment variables, so we join that."""
    factors[SWITCH] = lambda: ""
    return SWITCH in envs.compile_factors()


def _fuse(worker: Any, only_if_faster: bool) -> str:
    """Returns all that the compiled code now depends on."""
    is_compiled = bool(worker.vllm_config.compilation_config.mode)
    choice = fuse(worker.get_model(), is_compiled, only_if_faster)
    for kind, reason in choice.left:
        if isinstance(reason, UnknownCode):
            _log.warning_once("vLLM %s keeps its own %s: %s.", vllm.__version__, kind, reason)
    taken = _counted(choice.taken.values())
    left = _counted(f"{kind} ({reason})" for kind, reason in choice.left)
    _log.info_once("fusedops %s took: %s. It left: %s.", __version__, taken, left)
    return f"{__version__} {choice.taken}"


def _counted(texts: Iterable[str]) -> str:
    return ", ".join(f"{count} x {text}" for text, count in Counter(texts).items()) or "nothing"
