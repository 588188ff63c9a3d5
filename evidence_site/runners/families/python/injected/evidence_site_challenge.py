"""The part of mutation testing (`challenge`) that runs inside the tested Python.

It redirects imports from the checkout to the scratch copy, and forks the process for each break, or mutant.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

COPY, ORIGINAL = os.environ.get("EVIDENCE_SITE_COPY", ""), os.environ.get("EVIDENCE_SITE_ORIGINAL", "")
FORKS = "EVIDENCE_SITE_FORKS"
# The answers to a request.
RAN, TIMED_OUT, REFUSED = b"r", b"t", b"c"

# Of each audited call that changes files, the arguments that name them.
_WRITTEN = {
    **dict.fromkeys(("os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod", "shutil.rmtree"), slice(1)),
    **dict.fromkeys(("os.link", "os.symlink"), slice(1, 2)),
    "os.rename": slice(2),
}

# The file, first line and name of each function that ran before the tests began.
_called: set[tuple[str, int, str]] = set()


def start() -> None:
    """Make this process import from the scratch copy, and forbid it to write to the real checkout."""
    # Some editable installs are a finder that knows where the checkout is.
    finders = [finder for finder in sys.meta_path if "editable" in str(finder.__module__)]
    packages = (path for one in finders for path in getattr(sys.modules.get(one.__module__), "MAPPING", {}).values())
    moved = [_in_copy(path) for path in (*sys.path, *map(os.path.dirname, packages)) if _in_copy(path) != path]
    sys.path[:] = map(_in_copy, sys.path)
    sys.meta_path[:] = [Redirected(finder) if finder in finders else finder for finder in sys.meta_path]
    if moved and hasattr(sys, "addaudithook"):
        sys.addaudithook(
            lambda event, values: _point_child_at_copy(moved, values[3]) if event == "subprocess.Popen" else None
        )
    if hasattr(sys, "addaudithook"):
        sys.addaudithook(_refuse_writes)
    if FORKS in os.environ:
        sys.setprofile(_note_call)


def _refuse_writes(event: str, values: Any) -> None:
    """An audit hook that raises `PermissionError` when a test tries to change a file in the real checkout.

    Mutated code may act on any path that it can find, and a constant may lead it there.
    """
    if event == "open":
        paths = values[:1] if values[2] & (os.O_WRONLY | os.O_RDWR) else ()
    else:
        paths = values[_WRITTEN[event]] if event in _WRITTEN else ()
    for path in paths:
        if isinstance(path, (str, bytes, os.PathLike)) and os.path.isabs(path):
            folder, name = os.path.split(os.fsdecode(path).rstrip(os.sep))
            place = os.path.join(os.path.realpath(folder), name)
            # Installed packages are not copied, and keep their caches where they are.
            if place == ORIGINAL or (_in_copy(folder) != folder and "evidence-site-challenge-" not in folder):
                raise PermissionError(13, "evidence-site challenge keeps tests out of the real checkout", place)


def _point_child_at_copy(folders: list[str], given: Any) -> None:
    """Add the scratch copy's folders to a child process's PYTHONPATH, if a test has replaced that variable.

    Such a child does not load this module, and would import the real checkout.
    """
    entries = [*filter(None, str((os.environ if given is None else given).get("PYTHONPATH", "")).split(os.pathsep))]
    if os.path.dirname(__file__) not in entries:
        value = os.pathsep.join(dict.fromkeys([*map(_in_copy, entries), *folders]))
        if given is None:
            os.putenv("PYTHONPATH", value)
        elif hasattr(given, "__setitem__"):
            given["PYTHONPATH"] = value


def _in_copy(path: str) -> str:
    """Map a path in the real checkout to the same path in the scratch copy. Others are returned unchanged."""
    real = os.path.join(os.path.realpath(path), "")
    installed = tuple(os.path.join(os.path.realpath(prefix), "") for prefix in (sys.prefix, sys.base_prefix))
    is_installed = any(real.startswith(prefix) and prefix.startswith(ORIGINAL + os.sep) for prefix in installed)
    if not path or not real.startswith(ORIGINAL + os.sep) or is_installed or "-packages" in real[len(ORIGINAL) :]:
        return path
    return path if real.startswith(COPY + os.sep) else os.path.normpath(COPY + real[len(ORIGINAL) :])


class Redirected:
    """Wraps the import finder of an editable install, so that it finds modules in the scratch copy."""

    def __init__(self, finder: Any) -> None:
        self.finder = finder

    def __getattr__(self, name: str) -> Any:
        return getattr(self.finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        from importlib.util import spec_from_file_location

        spec = self.finder.find_spec(name, path, target)
        is_moved = spec and spec.has_location and _in_copy(spec.origin) != spec.origin
        return spec_from_file_location(name, _in_copy(spec.origin)) if is_moved else spec


def _note_call(frame: FrameType, event: str, argument: object) -> None:
    """A profile hook that records each function that is called before the tests begin."""
    if event == "call":
        code = frame.f_code
        _called.add((code.co_filename, code.co_firstlineno, code.co_name))


def fork_for_each_break(address: str) -> dict[str, list[str]]:
    """Serve requests on a Unix socket, forking for each one a child that has one function mutated.

    It returns only in a child, with the tests that the child is to run. The parent exits when the socket closes.
    """
    if sys.platform == "win32":
        raise NotImplementedError
    import functools
    import gc
    import json
    import socket
    import threading

    # A fork has no other threads. Plug-ins keep idle daemons, and a test that needs one fails its run without a break.
    is_threaded = any(not one.daemon for one in threading.enumerate() if one is not threading.current_thread())
    # A function that ran unseen may have left its results behind.
    if is_threaded or sys.getprofile() is not _note_call:
        os._exit(0)
    sys.setprofile(None)
    real = functools.lru_cache(None)(os.path.realpath)
    called = {(real(file), line, name) for file, line, name in _called}
    functions: dict[tuple[str, int, str], list[Any]] = {}
    for one in gc.get_objects():
        if type(one) is type(start):
            code = one.__code__
            functions.setdefault((real(code.co_filename), code.co_firstlineno, code.co_name), []).append(one)
    # Or each fork would copy, and then search, all of this process's memory.
    gc.freeze()

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        connection = listener.accept()[0]
    with connection, connection.makefile("rb") as requests:
        for line in requests:
            request = json.loads(line)
            place: Any = tuple(request.get("broken", ("", 0, "")))
            changes = None if place in called else _new_code(place, functions.get(place, []))
            if changes is None:
                connection.sendall(REFUSED)
            elif child := os.fork():
                connection.sendall(_wait(child, request["seconds"]))
            else:
                os.setsid()
                os.environ["EVIDENCE_SITE_BROKEN"] = place[0]
                for function, code in changes:
                    function.__code__ = code
                return dict(request["needed"])
    os._exit(0)


def _new_code(place: tuple[str, int, str], functions: list[Any]) -> list[tuple[Any, CodeType]] | None:
    """Compile a mutated function from its file, and pair the new code with each loaded function that it replaces.

    Return None if it cannot be swapped in place. A module that is not loaded yet needs nothing, as it will be read from
    the disk.
    """
    if not functions:
        return []
    try:
        with open(place[0], "rb") as file:
            module = compile(file.read(), functions[0].__code__.co_filename, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return None
    code = next((code for code in _inside(module) if (code.co_firstlineno, code.co_name) == place[1:]), None)
    # Another loader may have rewritten the module.
    loaders = {type(function.__globals__.get("__loader__")).__name__ for function in functions}
    if code is None or loaders != {"SourceFileLoader"} or code.co_freevars != functions[0].__code__.co_freevars:
        return None
    return [(function, code) for function in functions]


def _inside(code: CodeType) -> Iterator[CodeType]:
    """Yield all the code objects that are nested in a code object."""
    for constant in code.co_consts:
        if isinstance(constant, type(code)):
            yield constant
            yield from _inside(constant)


def _wait(child: int, seconds: float) -> bytes:
    """Wait for a forked child until its time is up, kill its process group, and return `RAN` or `TIMED_OUT`."""
    if sys.platform == "win32":
        raise NotImplementedError
    import contextlib
    import signal
    import time

    deadline = time.monotonic() + seconds
    while not (ended := os.waitpid(child, os.WNOHANG)[0]) and time.monotonic() < deadline:
        time.sleep(0.005)
    with contextlib.suppress(OSError):
        os.killpg(child, signal.SIGKILL)
    if not ended:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
    return RAN if ended else TIMED_OUT
