"""Runs an operator's code in a process of its own."""

import json
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any

from ascsim._errors import Crashed
from ascsim._toolchain import PACKAGE, RUNNER

MOST_PRINTED_BYTES = 1 << 20


def ask(
    request: Mapping[str, Any],
    folder: Path,
    who: str,
    timeout: float,
    progress: Callable[[int], object] = lambda blocks: None,
) -> tuple[dict[str, Any], str]:
    """The reply, and what the code printed. `progress` is told how many blocks have ended."""
    (folder / "request").write_text(json.dumps(request))
    (folder / "progress").write_bytes(b"")
    (folder / "reply").unlink(missing_ok=True)
    output = bytearray()
    with subprocess.Popen(
        [RUNNER],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as process:
        reader = threading.Thread(target=_read, args=(process.stdout, output))
        reader.start()
        try:
            deadline = time.monotonic() + timeout
            while reader.is_alive() and time.monotonic() < deadline:
                reader.join(0.1)
                progress((folder / "progress").stat().st_size)
            if is_late := reader.is_alive():
                process.terminate()  # It then says where it is.
                reader.join(1)
        finally:
            if reader.is_alive():
                process.kill()
            reader.join()
    # Control characters would reach the terminal of whoever prints this.
    printed = re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", output.decode(errors="replace"))
    printed += "\n(the rest is left out)\n" if len(output) == MOST_PRINTED_BYTES else ""
    if is_late:
        raise Crashed(
            f"{who} was still running after {timeout:g} s{_place(folder)}; "
            "if it is only slow, raise the timeout",
            printed,
        )
    if process.returncode < 0:
        raise Crashed(
            f"{who} crashed{_place(folder)}: {signal.strsignal(-process.returncode)}", printed
        )
    if not (folder / "reply").exists() or process.returncode != 0:
        raise Crashed(f"{who} exited with status {process.returncode}", printed)
    reply = json.loads((folder / "reply").read_bytes())
    if "error" in reply:
        raise Crashed(f"{who} stopped: {reply['error']}", printed)
    return reply, printed


def _read(pipe: IO[bytes], output: bytearray) -> None:
    while more := pipe.read(1 << 16):
        output += more[: MOST_PRINTED_BYTES - len(output)]


def _place(folder: Path) -> str:
    """The innermost line of the operator's own code, on the stack that the runner has left."""
    stack = (folder / "stack").read_text(errors="surrogateescape")
    frames = re.findall(r"^(.*/(?:kernel|host)\.so)\(\+(0x[\da-f]+)\)", stack, re.MULTILINE)
    if not frames or not shutil.which("addr2line"):
        return ""
    addresses = [hex(int(address, 16) - 1) for _, address in frames]  # Within the call.
    command = ["addr2line", "-ie", frames[0][0], *addresses]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    for place in re.findall(r"^/.*:[1-9]\d*", lines, re.MULTILINE):
        if not place.startswith(str(PACKAGE)) and not re.search(
            r"/include/c\+\+/|<generated>", place
        ):
            return f" at {place}"
    return ""
