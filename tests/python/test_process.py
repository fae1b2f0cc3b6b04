"""The installed package in a process of its own, outside the checkout."""

from importlib.metadata import distribution, entry_points
from textwrap import dedent

import pytest


def output_of(python, code):
    result = python("-c", dedent(code))
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_the_wheel_is_typed_and_serves_any_python():
    package = distribution("fusedops")
    assert "Tag: py3-none-linux" in package.read_text("WHEEL")
    assert package.locate_file("fusedops/py.typed").exists()


def test_the_wheel_needs_neither_the_checkout_nor_a_system_highway(python):
    libraries = output_of(
        python,
        """
        import os, fusedops
        home = os.path.dirname(fusedops.__file__)
        for line in open("/proc/self/maps"):
            if any(name in line for name in ["libfusedops", "libhwy", "libfmt"]):
                print(home in line and "site-packages" in line)
        """,
    )
    assert set(libraries) == {"True"}


@pytest.mark.parametrize("threads", [1, 3])
def test_pytorchs_threads_are_used_and_no_others(python, threads):
    started = output_of(
        python,
        f"""
        import os, torch, fusedops
        torch.set_num_threads({threads})
        x = torch.frombuffer(bytearray(1 << 22), dtype=torch.float32)
        for call in [lambda: fusedops.silu_mul(x, x), lambda: x * x]:
            before = set(os.listdir("/proc/self/task"))
            call()
            print(len(set(os.listdir("/proc/self/task")) - before))
        """,
    )
    assert started == [str(threads - 1), "0"]


@pytest.mark.parametrize("before_fork", ["import fusedops", "pass"])
def test_a_call_in_a_forked_child_finishes(python, before_fork):
    status = output_of(
        python,
        f"""
        import os, signal, torch
        {before_fork}
        torch.set_num_threads(2)
        x = torch.ones(1 << 20) * 3
        if os.fork() == 0:
            signal.alarm(60)
            import fusedops
            os._exit(int(fusedops.mul_no_nan(x, x)[-1]))
        print(os.waitstatus_to_exitcode(os.wait()[1]))
        """,
    )
    assert status == ["9"]


def test_importing_leaves_the_compiler_unloaded(python):
    code = """
import sys, torch.distributed.tensor
before = "torch._dynamo" in sys.modules
import fusedops
print(before == ("torch._dynamo" in sys.modules))
"""
    assert python("-c", code).stdout == "True\n"


def test_the_vllm_plug_in_imports_nothing_unless_it_is_on(python, monkeypatch):
    (plugin,) = entry_points(group="vllm.general_plugins", name="fusedops")
    code = f"import sys, {plugin.module}; {plugin.module}.{plugin.attr}(); print(*sys.modules)"
    monkeypatch.setenv("FUSEDOPS_VLLM", "0")
    loaded = output_of(python, code)
    assert not {"fusedops", "torch", "vllm"} & set(loaded)
    monkeypatch.setenv("FUSEDOPS_VLLM", "maybe")
    with pytest.raises(ValueError, match="FUSEDOPS_VLLM is 'maybe'; expected 0, 1 or all"):
        plugin.load()()
