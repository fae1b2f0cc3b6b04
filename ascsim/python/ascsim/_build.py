"""Does for ascsim what CANN's build does for a chip: from a folder to a kernel that can be run."""

import codecs
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ascsim._chips import Chip
from ascsim._definition import Argument, read_definition
from ascsim._errors import BuildError
from ascsim._folder import Folder
from ascsim._survey import Entry, Survey
from ascsim._templates import template_instances
from ascsim._tiling_data import read_tiling_data
from ascsim._toolchain import LIBRARY, cached, kernel_flags, precompiled_api, run_compiler
from ascsim._types import DType


@dataclass(frozen=True)
class Built:
    operator: str
    arguments: list[Argument]
    kernel: Path
    instances: int
    library: Path  # Its one function, ascsim_kernel, takes what the kernel does.
    unsimulated: list[str]  # The calls in it that would stop a run.


# One compilation of the kernel's file: the template arguments for each key. None is any key.
Unit = dict[int | None, str]


def build(
    path: Path, chip: Chip, dtypes: Mapping[str, DType], include: Sequence[Path] = ()
) -> Built:
    folder = Folder(path.resolve())
    definition = read_definition(folder, chip)
    arguments = definition.arguments(dtypes)
    stem = re.sub(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", definition.type).lower()
    kernel = folder.kernel_file(chip.socs, definition.settings.get("opFile.value", stem))
    if not kernel.is_file():
        raise BuildError(f"its CMake files name {kernel}, which is not there")

    flags = [*kernel_flags(chip.arch), *_type_macros(arguments)]
    flags += [f"-I{directory}" for directory in folder.include_path([p.resolve() for p in include])]
    # The path is an argument and not a line of code, which could not hold every name.
    source_flags = ["-iquote", str(kernel.parent), "-include", str(_without_launches(kernel))]
    survey = Survey([*flags, "-include", "ascsim/prelude.h", *source_flags])
    entry = survey.entry(definition.settings.get("opInterface.value", stem))
    units = _units(survey, entry, arguments)
    tiling = _tiling_header(survey, folder, definition.type, chip.arch)

    def make(output: Path) -> None:
        objects = []
        for index, unit in enumerate(units):
            before = output / f"generated{index}.h"
            before.write_text(tiling + _key_macros(unit, entry), encoding="utf-8")
            objects.append(output / f"unit{index}.o")
            includes = [*precompiled_api(chip.arch), "-include", str(before), *source_flags]
            source = _dispatcher(unit, entry, index)
            source += _export(entry, len(units)) if index == 0 else ""
            run_compiler([*flags, *includes, "-c", "-x", "c++", "-", "-o", objects[-1]], source)
        # Units share what the kernel's headers define without `inline`.
        linking = ["--no-undefined", "--gc-sections", "--allow-multiple-definition"]
        linking = [f"-Wl,{option}" for option in linking]
        linking += ["-Xlinker", f"-rpath={LIBRARY.parent}", "-shared"]
        run_compiler([*objects, LIBRARY, *linking, "-o", output / "kernel.so"])
        for file in objects:
            file.unlink()

    library = cached("kernel", [flags, survey.text, tiling, units], make) / "kernel.so"
    marks = re.findall(rb"ascsim lacks ([\w: ]+)\0", library.read_bytes())
    instances = sum(len(unit) for unit in units)
    unsimulated = sorted({mark.decode() for mark in marks})
    return Built(definition.type, arguments, kernel, instances, library, unsimulated)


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
    inputs = {argument.name.upper() for argument in arguments if not argument.is_output}
    flags = []
    for argument in arguments:
        name = argument.name.upper()
        name += "_REF" if argument.is_output and name in inputs else ""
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


def _tiling_header(survey: Survey, folder: Folder, operator: str, arch: int) -> str:
    default, structs = survey.registered_struct(), ""
    if default is None:
        tiling = read_tiling_data(folder, operator, arch)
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
    names = [f"a{i}" for i in range(entry.parameters)]
    parameters = ", ".join(f"GM_ADDR {name}" for name in names)
    return (
        "".join(f"bool ascsim_unit{i}(GM_ADDR*);\n" for i in range(units))
        + f'extern "C" ASCSIM_API void ascsim_kernel({parameters}) {{\n'
        + f"  ::ascsim::detail::start_operator({{{', '.join(names)}}}, "
        + f"{{{', '.join(f'ascsim_unit{i}' for i in range(units))}}});\n}}\n"
    )
