"""Does for ascsim what CANN's build does for a chip: from a folder to a kernel that can be run."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ascsim._cache import cached, remembered, watch
from ascsim._definition import Argument, Definition, snake_case
from ascsim._errors import BuildError
from ascsim._project import Project
from ascsim._survey import Entry, Survey
from ascsim._templates import template_instances
from ascsim._tiling_data import read_tiling_data
from ascsim._toolchain import KERNEL_HEADERS, LIBRARY, kernel_compiler


@dataclass(frozen=True)
class Kernel:
    source: Path
    parameters: int
    instances: int
    library: Path  # Its one function, ascsim_operator, takes an array of the kernel's arguments.
    unsimulated: list[str]  # The calls in it that would stop a run.
    auto_sync: bool


# One compilation of the kernel's file: the template arguments for each key. None is any key.
Unit = dict[int | None, str]


def build_kernel(
    project: Project, definition: Definition, arguments: Sequence[Argument], key: int | None = None
) -> Kernel:
    """With a tiling key, it leaves out the instances of the others."""
    inputs = ["kernel", *project.identity, definition, arguments, key]
    return remembered(inputs, lambda: _build(project, definition, arguments, key))


def _build(
    project: Project, definition: Definition, arguments: Sequence[Argument], key: int | None
) -> Kernel:
    folder, chip, stem = project.folder, project.chip, snake_case(definition.type)
    folder.watch()
    function = definition.settings.get("opInterface.value", stem)
    kernel = folder.kernel_file(
        chip.socs, [definition.settings.get("opFile.value", stem), function]
    )

    compiler = kernel_compiler()
    base = [*compiler.flags, f"-D__NPU_ARCH__={chip.arch}", f"-I{KERNEL_HEADERS}"]
    flags = [*base, *project.define_flags, *_type_macros(arguments)]
    flags += [f"-I{directory}" for directory in folder.include_path(project.include)]
    # The path is an argument and not a line of code, which could not hold every name.
    source_flags = ["-iquote", str(kernel.parent), "-include", str(_without_launches(kernel))]
    survey = Survey([*flags, "-include", "ascsim/prelude.h", *source_flags])
    entry = survey.entry(function)
    units = _units(survey, entry, arguments)
    if key is not None:
        units = [
            own for unit in units if (own := {k: v for k, v in unit.items() if k in (key, None)})
        ]
    if not units:
        raise BuildError(f"tiling chose the key {key}, for which the kernel has no instance")
    tiling = _tiling_header(survey, project, definition.type)

    def make(output: Path) -> None:
        api = compiler.precompiled(KERNEL_HEADERS / "ascsim" / "prelude.h", base)
        objects = []
        for index, unit in enumerate(units):
            before = output / f"generated{index}.h"
            before.write_text(tiling + _key_macros(unit, entry), encoding="utf-8")
            objects.append(output / f"unit{index}.o")
            includes = [*api, "-include", str(before), *source_flags]
            source = _dispatcher(unit, entry, index)
            source += _export(entry, len(units)) if index == 0 else ""
            compiler.run([*flags, *includes, "-c", "-x", "c++", "-", "-o", objects[-1]], source)
        # Units share what the kernel's headers define without `inline`.
        linking = ["-Wl,--no-undefined,--gc-sections,--allow-multiple-definition", "-shared"]
        compiler.run([*objects, LIBRARY, *linking, "-o", output / "kernel.so"])
        for file in objects:
            file.unlink()

    inputs = [compiler, base, survey.text, tiling, units, entry]
    library = cached("kernel", inputs, make) / "kernel.so"
    watch([library])
    marks = re.findall(rb"ascsim lacks ([\w: -]+)\0", library.read_bytes())
    return Kernel(
        source=kernel,
        parameters=entry.parameters,
        instances=sum(len(unit) for unit in units),
        library=library,
        unsimulated=sorted({mark.decode() for mark in marks}),
        auto_sync=folder.has_auto_sync(chip.socs, definition.type),
    )


def _without_launches(kernel: Path) -> Path:
    """A kernel's file may have a host function that starts it with <<<...>>>, which is not C++."""
    launch = re.compile(rb"\b\w+\s*(?:<[^<>;]*>)?\s*<<<[^;]*?>>>")
    text = kernel.read_bytes().removeprefix(codecs.BOM_UTF8)
    if b"<<<" not in text or not launch.search(text):
        return kernel
    text = launch.sub(lambda found: b"ASCSIM_NO_LAUNCH" + b"\n" * found[0].count(b"\n"), text)
    name = b"".join(b"\\%03o" % byte for byte in bytes(kernel))
    text = b'#line 1 "' + name + b'"\n' + text
    return cached("source", [text], lambda copy: (copy / "kernel.h").write_bytes(text)) / "kernel.h"


def _type_macros(arguments: Sequence[Argument]) -> list[str]:
    inputs = {
        argument.tensor.name.upper() for argument in arguments if not argument.tensor.is_output
    }
    flags = []
    for argument in arguments:
        name = argument.tensor.name.upper()
        name += "_REF" if argument.tensor.is_output and name in inputs else ""
        flags += [f"-DDTYPE_{name}={argument.dtype.in_kernel}"]
        flags += [f"-DORIG_DTYPE_{name}={argument.dtype.enumerator}"]
        flags += [f"-DFORMAT_{name}={argument.format}"]
    return flags


def _units(survey: Survey, entry: Entry, arguments: Sequence[Argument]) -> list[Unit]:
    if entry.is_template:
        return [
            {key: f"<{text}>" for key, text in template_instances(survey.code, arguments).items()}
        ]
    keys = survey.tiling_keys() if survey.needs_constant_key() else []
    return [{key: ""} for key in keys] or [{None: ""}]


def _tiling_header(survey: Survey, project: Project, operator: str) -> str:
    default, structs = survey.registered_struct(), ""
    if default is None:
        tiling = read_tiling_data(project, operator)
        default = tiling.default
        used = (name for name in tiling.structs if name in survey.words or name == default)
        structs = tiling.declarations(name for name in used if not survey.defines(name))
    if default is None and "GET_TILING_DATA" in survey.words:
        raise BuildError(
            "the kernel has GET_TILING_DATA, but neither REGISTER_TILING_DEFAULT there nor "
            "REGISTER_TILING_DATA_CLASS in op_host/ names its struct"
        )
    return f"{structs}#undef ASCSIM_TILING_DATA\n#define ASCSIM_TILING_DATA {default}\n"


def _key_macros(unit: Unit, entry: Entry) -> str:
    key = next(iter(unit))
    if key is None or entry.is_template:
        return ""
    constant = f"#undef TILING_KEY_VAR\n#define TILING_KEY_VAR {key}UL\n"
    return f"{constant}#define {entry.name} {entry.name}_{key}\n"


def _dispatcher(unit: Unit, entry: Entry, index: int) -> str:
    """A function that runs the instance for the launch's key, if this unit has it."""
    passed = ", ".join(f"a[{i}]" for i in range(entry.parameters))
    cases = "".join(
        f"    {'default' if key is None else f'case {key}UL'}: "
        f"return {entry.name}{call}({passed}), true;\n"
        for key, call in unit.items()
    )
    return (
        f'#line 1 "<generated>"\nbool ascsim_unit{index}(GM_ADDR* a) {{\n'
        f"  switch (::ascsim::detail::tiling_key()) {{\n{cases}  }}\n  return false;\n}}\n"
    )


def _export(entry: Entry, units: int) -> str:
    names = [f"ascsim_unit{i}" for i in range(units)]
    workspace = f"a[{max(entry.parameters - 2, 0)}]"
    return "".join(f"bool {name}(GM_ADDR*);\n" for name in names) + (
        'extern "C" ASCSIM_API void ascsim_operator(GM_ADDR* a) {\n'
        f"  ::ascsim::detail::start_operator(a, {workspace}, {{{', '.join(names)}}});\n}}\n"
    )
