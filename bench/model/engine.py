"""A vLLM engine in a process of its own, so that it can stand beside one without the plug-in."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from typing import Any, Concatenate, ParamSpec, TypeVar
from unittest import mock

PRIVATE = {
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo",
    "VLLM_CPU_OMP_THREADS_BIND": "nobind",
}
"""The environment that keeps vLLM on this machine, and lets several engines share its cores."""
Prompts = list[list[int]]
P = ParamSpec("P")
T = TypeVar("T")
_llm: Any = None


def _start(options: dict[str, Any]) -> None:
    global _llm
    from vllm import LLM

    _llm = LLM(**options)


def _apply(function: Callable[..., T], /, *arguments: Any, **options: Any) -> T:
    return function(_llm, *arguments, **options)


def _stop(llm: Any) -> None:
    llm.llm_engine.engine_core.shutdown()


class Engine:
    def __init__(self, process: ProcessPoolExecutor) -> None:
        self._process = process

    def run(self, task: Callable[Concatenate[Any, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Calls ``task(llm, ...)`` there. Between tasks the engine is idle."""
        return self._process.submit(_apply, task, *args, **kwargs).result()


@contextmanager
def engine(switch: str, **options: Any) -> Iterator[Engine]:
    """``switch`` is the value of FUSEDOPS_VLLM, and the options are those of ``vllm.LLM``."""
    options = {"skip_tokenizer_init": True, "kv_cache_memory_bytes": 2**31} | options
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        with mock.patch.dict(os.environ, PRIVATE, VLLM_ENABLE_V1_MULTIPROCESSING="0"):
            from vllm import EngineArgs

            # This sets up the environment that vLLM gives its workers, such as their allocator.
            EngineArgs(**options).create_engine_config()
            os.environ["FUSEDOPS_VLLM"] = switch
            process.submit(_start, options).result()
        started = Engine(process)
        try:
            yield started
        finally:
            started.run(_stop)
