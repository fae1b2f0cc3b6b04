"""Builds an operator's host code into a library that the runner can load."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from pathlib import Path

from ascsim._cache import cached, remembered, watch
from ascsim._errors import BuildError
from ascsim._folder import read_code
from ascsim._project import Project
from ascsim._toolchain import HOST_HEADERS, KERNEL_HEADERS, host_compiler

# Where a repository of operators, or CANN's opbase, keeps the host code that they share.
SHARED_HEADERS = (
    *("common", "common/inc", "common/include", "common/inc/op_host", "common/inc/op_api"),
    *("utils/inc", "include", "include/op_common", "include/op_common/op_host"),
    *("pkg_inc", "pkg_inc/op_common", "."),
)
SHARED_SOURCES = ("common/src", "src/op_common")
MOST_FILES = 100  # A search that has found more has gone astray.
ARCH_FOLDERS = {2201: ("arch22", "arch32"), 3510: ("arch35",)}


def host_library(project: Project, operator: str) -> Path:
    """With the operator's shape inference and tiling."""

    def make() -> Path:
        sources = own_sources(project)
        own = "".join(read_code(source) for source in sources)
        for macro, setter in (("INFERSHAPE", "SetInferShape"), ("OPTILING", "SetTiling")):
            pattern = re.compile(rf"\bIMPL_OP(?:_{macro})?\s*\(\s*{operator}\s*\)")
            if setter not in own and not pattern.search(own):  # Another file may register it.
                others = _sources_in(project.folder.path / "op_graph")
                others += _for_chip(project, _neighbours_sources(project))
                sources += [
                    f
                    for f in others
                    if operator.encode() in f.read_bytes() and pattern.search(read_code(f))
                ][:1]
        return link(project, sources)

    return remembered(["host", *project.identity, operator], make)


def own_sources(project: Project) -> list[Path]:
    project.folder.watch()
    return [*_for_chip(project, _sources_in(project.folder.path / "op_host")), *project.host]


def link(project: Project, sources: Sequence[Path]) -> Path:
    """CANN links all operators into one library. This adds only the files that these need."""
    objects = _compile_all(project, sources)
    others: list[Path] | None = None
    while True:
        try:
            return _link(objects)
        except BuildError as error:
            missing = set(
                re.findall(r"undefined (?:reference to `|symbol: )(.*?)'?$", error.log, re.M)
            )
            others = others or _other_sources(project)
            unused = [file for file in others if file not in sources]
            found = {symbol: _defining(symbol, unused) for symbol in sorted(missing)}
            more = sorted({file for file in found.values() if file})
            if not missing or len(sources) > MOST_FILES:
                raise
            if not more:
                raise BuildError(
                    f"the host code needs {min(missing)}, which no file defines", error.log
                ) from None
            sources = [
                *more,
                *sources,
            ]  # What the operator's own files register comes last, and holds.
            objects = _compile_all(project, more) + objects


def _sources_in(folder: Path) -> list[Path]:
    """Without the aclnn functions, which call the operator and are no part of it."""
    files = (path for path in folder.rglob("*") if path.suffix in (".cpp", ".cc"))
    return sorted(
        file
        for file in files
        if not re.search(r"(^|/)(op_api/|aclnn_|framework/)", str(file.relative_to(folder)))
    )


def _for_chip(project: Project, files: Iterable[Path]) -> list[Path]:
    """The common files, and then those in the architecture's own folder."""
    by_arch = [(re.search(r"/op_host/(?:.*/)?(arch\d+)/", str(file)), file) for file in files]
    own = ARCH_FOLDERS[project.chip.arch]
    return [f for arch, f in by_arch if not arch] + [
        f for arch, f in by_arch if arch and arch[1] in own
    ]


def _neighbours_sources(project: Project) -> Iterator[Path]:
    for parent in project.folder.projects:
        yield from (file for part in parent.glob("*_common/op_host") for file in _sources_in(part))
    for neighbour in project.folder.neighbours.values():
        yield from _sources_in(neighbour / "op_host")


def _other_sources(project: Project) -> list[Path]:
    """The nearest first."""
    roots = [*project.folder.projects, *project.include]
    shared = (
        file for root in roots for part in SHARED_SOURCES for file in _sources_in(root / part)
    )
    return [*_sources_in(project.folder.path / "op_host"), *shared, *_neighbours_sources(project)]


def _defining(symbol: str, files: Sequence[Path]) -> Path | None:
    """The first file that seems to define it."""
    plain = re.sub(r"\[abi:\w+\]|<.*>", "", symbol.partition("(")[0])
    *scopes, name = plain.split(" ")[-1].split("::")
    if symbol.startswith(("vtable", "typeinfo")):
        pattern = rf"\b{name}::~?\w+\s*\("
    elif "(" in symbol:
        pattern = rf"(?<![\w.>]){re.escape(name)}\s*\([^;{{}}]*\)\s*"
        pattern += r"(?:const\s*|noexcept\s*|:[^;{}]*)?\{"
    else:
        pattern = rf"\b{re.escape(name)}\b[^;(){{}}]*[={{]"
    words = [word.encode() for word in (*scopes, name)]
    for file in files:
        text = file.read_bytes()
        if all(word in text for word in words) and re.search(pattern, read_code(file)):
            return file
    return None


def _compile_all(project: Project, sources: Sequence[Path]) -> list[Path]:
    compiler = host_compiler()
    base = [*compiler.flags, f"-I{HOST_HEADERS}", "-idirafter", str(KERNEL_HEADERS)]
    api = compiler.precompiled(HOST_HEADERS / "ascsim_host.h", base)
    roots = [*project.folder.projects, *project.include]
    folders = [
        project.folder.path / "op_host",
        *(root / part for root in roots for part in SHARED_HEADERS),
    ]
    flags = [
        *base,
        *project.define_flags,
        *(f"-I{folder}" for folder in folders if folder.is_dir()),
    ]
    flags += ["-idirafter", str(HOST_HEADERS / "last_resort")]

    def compile_one(source: Path) -> Path:
        def make(folder: Path) -> None:
            compiler.run([*flags, *api, "-c", source, "-o", folder / "code.o"])

        text = compiler.preprocess([*flags, "-include", "ascsim_host.h", source])
        return cached("object", [compiler, base, text], make) / "code.o"

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        jobs = [pool.submit(copy_context().run, compile_one, source) for source in sources]
        return [job.result() for job in jobs]


def _link(objects: Sequence[Path]) -> Path:
    def make(folder: Path) -> None:
        options = "-Wl,--no-undefined,--gc-sections,--allow-multiple-definition"
        host_compiler().run([*objects, "-shared", options, "-o", folder / "host.so"])

    library = cached("host", objects, make) / "host.so"
    watch([library])
    return library
