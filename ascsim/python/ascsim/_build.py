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
from ascsim._tiling_data import TilingData, read_tiling_data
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


@dataclass(frozen=True)
class _Unit:
    """One compilation of the kernel's file."""

    calls: dict[int | None, str]  # The template arguments for each key; None is any other key.
    struct: str | None  # What GET_TILING_DATA gives.
    constant_key: int | None = None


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
    source_flags = ["-iquote", kernel.parent, "-include", _without_launches(kernel)]
    survey = Survey([*flags, "-include", "ascsim/prelude.h", *source_flags])
    entry = survey.entry(definition.settings.get("opInterface.value", stem))
    registered = survey.registered_struct()
    tiling = (
        TilingData(registered)
        if registered
        else read_tiling_data(folder, definition.type, chip.arch)
    )
    units = _units(survey, entry, tiling, arguments)
    used = survey.words | {unit.struct for unit in units}
    structs = tiling.declarations(s for s in tiling.structs if s in used and not survey.defines(s))

    def make(output: Path) -> None:
        objects = []
        for index, unit in enumerate(units):
            before = output / f"generated{index}.h"
            before.write_text(structs + _macros(unit, entry, index), encoding="utf-8")
            objects.append(output / f"unit{index}.o")
            includes = [*precompiled_api(chip.arch), "-include", before, *source_flags]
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

    library = cached("kernel", [flags, survey.text, structs, units], make) / "kernel.so"
    marks = re.findall(rb"ascsim lacks ([\w: ]+)\0", library.read_bytes())
    instances = sum(len(unit.calls) for unit in units)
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


def _units(
    survey: Survey, entry: Entry, tiling: TilingData, arguments: Sequence[Argument]
) -> list[_Unit]:
    calls: dict[int | None, str] = {None: ""}
    has_own_structs = "GET_TILING_DATA" in survey.words and bool(tiling.by_key)
    if entry.is_template:
        calls = {key: f"<{text}>" for key, text in template_instances(survey.code, arguments).items()}
    elif survey.needs_constant_key() and (keys := survey.tiling_keys()):
        return [_Unit({key: ""}, tiling.by_key.get(key, tiling.default), key) for key in keys]
    elif has_own_structs:
        calls = {**dict.fromkeys(survey.tiling_keys(), "")} or calls
    by_struct: dict[str | None, dict[int | None, str]] = {}
    for key, call in calls.items():
        own = tiling.by_key.get(key) if has_own_structs and key is not None else None
        by_struct.setdefault(own or tiling.default, {})[key] = call
    if None in by_struct and "GET_TILING_DATA" in survey.words:
        raise BuildError(
            "the kernel has GET_TILING_DATA, but neither REGISTER_TILING_DEFAULT there nor "
            "REGISTER_TILING_DATA_CLASS in op_host/ names its struct"
        )
    return [_Unit(group, struct) for struct, group in by_struct.items()]


def _macros(unit: _Unit, entry: Entry, index: int) -> str:
    macros = {"ASCSIM_TILING_DATA": unit.struct} if unit.struct else {}
    if unit.constant_key is not None:
        macros["TILING_KEY_VAR"] = f"{unit.constant_key}UL"
    if index > 0:
        macros[f"{entry.name}(...)"] = f"{entry.name}_{index}(__VA_ARGS__)"
    lines = (f"#undef {name.split('(')[0]}\n#define {name} {text}\n" for name, text in macros.items())
    return "".join(lines)


def _dispatcher(unit: _Unit, entry: Entry, index: int) -> str:
    """A function that runs the instance for the launch's key, if this unit has it."""
    passed = ", ".join(f"a[{i}]" for i in range(entry.parameters))
    cases = "".join(
        f"    {'default' if key is None else f'case {key}UL'}: "
        f"return {entry.name}{call}({passed}), true;\n"
        for key, call in unit.calls.items()
    )
    return (
        f"bool ascsim_unit{index}(GM_ADDR* a) {{\n"
        f"  switch (::ascsim::detail::tiling_key()) {{\n{cases}  }}\n  return false;\n}}\n"
    )


def _export(entry: Entry, units: int) -> str:
    names = [f"a{i}" for i in range(entry.parameters)]
    return (
        "".join(f"bool ascsim_unit{i}(GM_ADDR*);\n" for i in range(units))
        + f'extern "C" ASCSIM_API void ascsim_kernel({", ".join(f"GM_ADDR {n}" for n in names)}) {{\n'
        + f"  ::ascsim::detail::start_operator({{{', '.join(names)}}}, "
        + f"{{{', '.join(f'ascsim_unit{i}' for i in range(units))}}});\n}}\n"
    )
