"""What differs on Windows."""

import os.path
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

_DEVICE = re.compile(r"(?<![^/])(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:[./]|$))", re.IGNORECASE)


def is_windows() -> bool:
    return sys.platform == "win32"


def runnable_suffixes(program: str) -> tuple[str, ...]:
    """Beside `gradlew.bat` and `npx.cmd` lies a shell script of the bare name, which Windows cannot start."""
    suffixes = (".exe", ".cmd", ".bat")
    return suffixes if is_windows() and not program.lower().endswith(suffixes) else ("",)


def command_line(words: Sequence[str]) -> str:
    """As the user's shell reads it. It is only ever shown."""
    if not is_windows():
        return shlex.join(words)
    quoted = (subprocess.list2cmdline([word]) for word in words)
    return " ".join(f'"{word}"' if re.search(r"[&|<>^()]", word) and word[0] != '"' else word for word in quoted)


def portable_path(path: str) -> str:
    """No file or folder on Windows can be called `aux` or `con.1`. No id holds a `~`."""
    return _DEVICE.sub("~", path)


def without_length_limit(path: Path) -> Path:
    """Windows opens a path of more than 260 characters only in this form."""
    whole = os.path.abspath(path)  # noqa: PTH100
    return Path(f"\\\\?\\{whole}") if is_windows() and not whole.startswith("\\\\") else path
