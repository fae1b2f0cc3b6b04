"""Runs a kernel as its tiling has planned, and gathers the result."""

import json
import sys
from dataclasses import dataclass, fields
from math import prod
from pathlib import Path
from typing import Any, Literal

import numpy as np
from tqdm import tqdm

from ascsim._arrays import bits_of, from_bytes, numpy_type, size_in_bytes, to_bytes
from ascsim._call import Call, Shape
from ascsim._definition import Argument
from ascsim._errors import BuildError, Crashed
from ascsim._kernel import Kernel
from ascsim._plan import Plan, input_file
from ascsim._result import Finding, Result, SeenError, Timing, finding_about_output
from ascsim._runner import ask

SYSTEM_WORKSPACE_BYTES = 16 << 20  # They come before the kernel's part.
# A kernel may read a larger struct than the one that its tiling wrote, and use only the start.
TILING_PADDING = bytes(1 << 14)


@dataclass(frozen=True)
class Settings:
    chip: str
    auto_sync: bool
    timeout: float
    suppressions: str
    traces: bool
    start: str | None
    clock_mhz: int | None


@dataclass(frozen=True)
class _Tensor:
    argument: Argument
    shape: Shape
    file: Path | None  # What it holds at the start. Without one it counts as never written.
    same_as: int | None = None

    def request(self) -> dict[str, Any]:
        facts: dict[str, Any] = {
            "shape": self.shape,
            "bytes": size_in_bytes(self.argument.dtype, self.shape),
        }
        facts |= {"file": self.file.name} if self.file else {}
        return facts | ({} if self.same_as is None else {"same_as": self.same_as})


def launch(kernel: Kernel, call: Call, plan: Plan, folder: Path, settings: Settings) -> Result:
    names = [argument.tensor.name for argument in plan.arguments] + ["workspace", "tiling"]
    if kernel.parameters != len(names):
        raise BuildError(
            f"the kernel has {kernel.parameters} parameters, "
            f"but its definition makes them {', '.join(names)}"
        )
    if plan.blocks < 1:
        raise Crashed("tiling set no block count; it must call SetBlockDim")
    tensors = _tensors(call, plan, folder)
    (folder / "tiling").write_bytes(plan.data + TILING_PADDING)
    others = [
        {"bytes": max(plan.workspace - SYSTEM_WORKSPACE_BYTES, 0)},
        {"bytes": len(plan.data + TILING_PADDING), "file": "tiling"},
    ]
    arguments = [
        {
            "is_list": argument.tensor.presence == "list",
            "tensors": [t.request() for t in tensors if t.argument is argument],
        }
        for argument in plan.arguments
    ]
    request = {
        "task": "launch",
        "library": str(kernel.library),
        "name": call.definition.type,
        "key": plan.key,
        "blocks": plan.blocks,
        "arguments": arguments + [{"is_list": False, "tensors": [other]} for other in others],
        "saved": len(tensors),
        **{name: value for name, value in vars(settings).items() if name != "timeout"},
    }
    with tqdm(
        total=plan.blocks,
        desc=call.definition.type,
        unit="block",
        delay=2,
        leave=False,
        miniters=0,
        mininterval=0.2 if sys.stderr.isatty() else 5,
    ) as bar:
        reply, printed = ask(
            request, folder, "the kernel", settings.timeout, lambda ended: bar.update(ended - bar.n)
        )

    findings = [_finding(found, names, plan) for found in reply["findings"]]
    result = Result(
        {},
        findings,
        _timing(folder),
        plan.key,
        plan.blocks,
        settings.auto_sync,
        plan.printed + printed,
        reply["suppressed"],
    )
    _gather(result, call, tensors, folder)
    if result.ok:
        _check_writes(result, call, tensors, reply["unwritten"])
    return result


def _gather(result: Result, call: Call, tensors: list[_Tensor], folder: Path) -> None:
    after = [(folder / f"{index}.after").read_bytes() for index in range(len(tensors))]
    for (is_output, name), defined in call.definition.tensors.items():
        own = [
            (t, data)
            for t, data in zip(tensors, after, strict=True)
            if t.argument.tensor == defined
        ]
        if is_output or any(t.file and t.file.read_bytes() != data for t, data in own):
            arrays = [from_bytes(data, t.argument.dtype, t.shape) for t, data in own]
            result.outputs[name] = call.as_given(name, is_output, arrays)


def _check_writes(
    result: Result, call: Call, tensors: list[_Tensor], unwritten: list[list[list[int]]]
) -> None:
    """One output that is left whole may be one that these arguments have no use for."""

    def report(kind: str, severity: Literal["warning", "error"], problem: str) -> None:
        result.findings.append(finding_about_output(kind, severity, f"the kernel {problem}"))

    for tensor, runs in zip(tensors, unwritten, strict=True):
        if tensor.file is not None or not runs:
            continue
        name, bits, size = (
            tensor.argument.tensor.name,
            bits_of(tensor.argument.dtype),
            prod(tensor.shape),
        )
        count = sum(-(-8 * end // bits) - 8 * begin // bits for begin, end in runs)
        if count >= size:
            result.untouched += (name,)
        else:
            first = [int(i) for i in np.unravel_index(8 * runs[0][0] // bits, tensor.shape)]
            problem = f"left {count} of the {size} elements of {name} unwritten"
            report("never-written", "error", f"{problem}, the first at {first}")
    did_nothing = set(result.untouched) == set(result.outputs)
    for name in dict.fromkeys(result.untouched):
        report("never-written", "error" if did_nothing else "warning", f"wrote nothing to {name}")
    for name in result.outputs.keys() - call.outputs.keys():
        report("changed-input", "warning", f"changed {name}, which is defined only as an input")


def _tensors(call: Call, plan: Plan, folder: Path) -> list[_Tensor]:
    tensors: list[_Tensor] = []
    for argument in plan.arguments:
        name = argument.tensor.name
        if not argument.tensor.is_output:
            for member, array in enumerate(call.inputs[name]):
                tensors.append(
                    _Tensor(argument, array.shape, input_file(folder, call, name, member))
                )
        elif name in call.inputs:
            places = [(i, t) for i, t in enumerate(tensors) if t.argument.tensor.name == name]
            tensors += [_Tensor(argument, t.shape, t.file, same_as=i) for i, t in places]
        else:
            value = argument.tensor.first_value
            value = 0 if value is None and plan.clears_outputs else value
            for shape in plan.shapes[name]:
                file = None if value is None else folder / f"{len(tensors)}.output"
                if file:
                    file.write_bytes(
                        to_bytes(np.full(shape, value, numpy_type(argument.dtype)), argument.dtype)
                    )
                tensors.append(_Tensor(argument, shape, file))
    return tensors


def _finding(found: dict[str, Any], names: list[str], plan: Plan) -> Finding:
    index, text = found.pop("argument"), found.pop("text")
    if index >= 0:
        text = text.replace(f"of kernel argument {index}\n", f"of {names[index]}\n")
    if index == len(names) - 2 and found["kind"] == "out-of-bounds":
        text += f"    tiling asked for {plan.workspace} bytes of workspace, "
        text += f"and the first {SYSTEM_WORKSPACE_BYTES} are the system's\n"
    return Finding(text=text, **found)


def _timing(folder: Path) -> Timing | None:
    if not (line := (folder / "profile").read_bytes()):
        return None
    profile = json.loads(line)
    profile["error"] = SeenError(**profile["error"])
    return Timing(*(profile[field.name] for field in fields(Timing)))
