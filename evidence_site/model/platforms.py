"""Helpers for what differs on Windows: program names, command quoting and file paths."""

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
    """Return the file extensions to try when looking for a program: `.exe` and so on on Windows, else "".

    Beside `gradlew.bat` and `npx.cmd` lies a shell script with the bare name, which Windows cannot start.
    """
    suffixes = (".exe", ".cmd", ".bat")
    return suffixes if is_windows() and not program.lower().endswith(suffixes) else ("",)


def command_line(words: Sequence[str]) -> str:
    """Join a command's words with the quoting of the user's shell. The result is only shown, never run."""
    if not is_windows():
        return shlex.join(words)
    quoted = (subprocess.list2cmdline([word]) for word in words)
    return " ".join(f'"{word}"' if re.search(r"[&|<>^()]", word) and word[0] != '"' else word for word in quoted)


def portable_path(path: str) -> str:
    """Put `~` before each part of a path that Windows reserves as a device name, such as `aux` or `con.1`.

    No id holds a `~`, so the result cannot collide with another id's path.
    """
    return _DEVICE.sub("~", path)


def without_length_limit(path: Path) -> Path:
    """Return a path in the extended form that Windows needs past 260 characters. Elsewhere it is unchanged."""
    whole = os.path.abspath(path)  # noqa: PTH100
    return Path(f"\\\\?\\{whole}") if is_windows() and not whole.startswith("\\\\") else path
