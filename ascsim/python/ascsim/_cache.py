"""What has been built is kept by its content, and found again by the files that it came from."""

import hashlib
import os
import pickle
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Stamp = tuple[int, int, int] | None

_watched: ContextVar[set[Path]] = ContextVar("watched")


def cached(kind: str, inputs: Sequence[object], make: Callable[[Path], object]) -> Path:
    """The folder that `make` has filled for these inputs. It appears whole, or not at all."""
    folder = _place(kind, inputs)
    if not folder.exists():
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            draft = Path(scratch, "draft")
            draft.mkdir()
            make(draft)
            try:
                draft.rename(folder)
            except OSError:
                if not folder.exists():  # Otherwise another build has made it meanwhile.
                    raise
    return folder


def watch(paths: Iterable[Path]) -> None:
    """What is being remembered holds only while these stay as they are, or stay absent."""
    _watched.get(set()).update(paths)


def remembered(inputs: Sequence[object], make: Callable[[], T]) -> T:
    file = _place("known", [*inputs, _stamp(Path(__file__))])
    value: T
    if file.exists():
        stamps, pickled = pickle.loads(file.read_bytes())
        if all(_stamp(path) == stamp for path, stamp in stamps.items()):
            watch(stamps)
            value = pickle.loads(pickled)
            return value

    start, paths = time.time_ns(), set[Path]()
    token = _watched.set(paths)
    try:
        value = make()
    finally:
        _watched.reset(token)
    watch(paths)
    stamps = {path: _stamp(path) for path in paths}
    # A source that was saved during the build may have been read before that.
    sources = (stamp for path, stamp in stamps.items() if _home() not in path.parents)
    if all(stamp is None or stamp[0] < start for stamp in sources):
        with tempfile.NamedTemporaryFile(dir=file.parent, delete=False) as draft:
            pickle.dump((stamps, pickle.dumps(value)), draft)
        Path(draft.name).replace(file)
    return value


def _home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "ascsim").absolute()


def _place(kind: str, inputs: Sequence[object]) -> Path:
    (_home() / kind).mkdir(parents=True, exist_ok=True)
    return _home() / kind / hashlib.sha256(ascii(inputs).encode()).hexdigest()[:24]


def _stamp(path: Path) -> Stamp:
    try:
        facts = path.stat()
    except OSError:
        return None
    return facts.st_ctime_ns, facts.st_mtime_ns, facts.st_size
