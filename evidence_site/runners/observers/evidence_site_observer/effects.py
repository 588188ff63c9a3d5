"""Trace the files that a test reads, the folders that it lists and the programs that it starts."""

from __future__ import annotations

import os
import sys
from io import open
from os import fsdecode
from os.path import basename
from sys import _getframe

from . import journal as log
from .places import LIBRARY, PROJECT, TOOL

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any, Protocol

    from .calls import CallTracer
    from .places import Places

    class Attributor(Protocol):
        """What `Effects` needs from the object that knows which test or module is at work."""

        places: Places
        journal: log.Journal
        calls: CallTracer

        def has_seen_project_code(self) -> bool: ...
        def owner_of(self, frame: FrameType | None) -> str: ...
        def note(self, frame: FrameType | None, item: str) -> None: ...
        def mark_cached(self, code: CodeType) -> None: ...
        def begin_interval(self) -> None: ...
        def fail(self, error: Exception) -> None: ...


# Parts of the standard library that read sources and list folders to import, to find tests or to show a traceback.
_MACHINERY = {
    *("importlib._bootstrap", "importlib._bootstrap_external", "_frozen_importlib", "_frozen_importlib_external"),
    *("zipimport", "importlib.metadata", "linecache", "inspect", "unittest.loader", "bdb"),
}
# These start programs such as `uname`, which read nothing of a repository.
_ASKING_THE_SYSTEM = {"platform", "ctypes.util", "uuid"}
# Python has no audit event for these. Those of `os.path` call `os.stat`, except on Windows, where they are in C.
_PROBES = ((os, ("stat", "lstat", "access")), (os.path, ("exists", "lexists", "isfile", "isdir", "islink")))
_DEEPEST_WRAPPING = 10


class Probe:
    """A wrapper for a built-in function such as `os.stat`, which logs the path that it is asked about.

    Like the built-in, it does not bind as a method, and it is found in sets such as `os.supports_dir_fd`.
    """

    def __init__(self, function: Callable[..., Any], effects: Effects) -> None:
        self.__wrapped__, self.effects = function, effects
        self.__name__ = self.__qualname__ = function.__name__

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        try:
            # A path from an open folder is unknown here. Opening that folder was noted.
            if options.get("dir_fd") is None:
                self.effects.used(_getframe(1), log.PROBED, arguments[0] if arguments else options.get("path"))
        except Exception as error:
            self.effects.watcher.fail(error)
        return self.__wrapped__(*arguments, **options)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __reduce__(self) -> tuple[Any, ...]:
        return next, (iter([self.__wrapped__]),)


class Effects:
    """Logs file reads, folder listings, imports and child processes, mostly through an audit hook."""

    def __init__(self, watcher: Attributor) -> None:
        self.watcher, self.places, self.journal = watcher, watcher.places, watcher.journal
        # Functions of the standard library that do something for which Python has no audit event.
        self.watched: dict[tuple[str, str], Callable[[FrameType, Any], None]] = {
            **{(module, "_find_and_load"): self.imported for module in ("importlib._bootstrap", "_frozen_importlib")},
            ("linecache", "getlines"): self.source_inspected,
            ("functools", "update_wrapper"): self.wrapped,
            ("multiprocessing.util", "spawnv_passfds"): self.spawned,
            ("threading", "start"): lambda frame, _: watcher.calls.follow_new_threads(frame.f_globals),
            ("unittest.suite", "_tearDownPreviousClass"): lambda frame, _: watcher.begin_interval(),
        }
        self.watched_names = {name for _, name in self.watched}

    def _handler(self, frame: FrameType) -> Callable[[FrameType, Any], None] | None:
        return self.watched.get((str(frame.f_globals.get("__name__")), frame.f_code.co_name))

    def watches(self, frame: FrameType) -> bool:
        """Return whether a frame runs a standard library function whose calls we need to see."""
        return frame.f_code.co_name in self.watched_names and self._handler(frame) is not None

    def on_call(self, frame: FrameType) -> None:
        if handler := self._handler(frame):
            handler(frame, frame.f_locals.get(frame.f_code.co_varnames[0]))

    def audit_hook(self) -> Callable[[str, tuple[Any, ...]], None]:
        """Return the function for `sys.addaudithook`, which passes each relevant event to its handler."""
        handlers: dict[str, Callable[..., None]] = {
            "open": self.opened,
            "sqlite3.connect": lambda frame, path: self.used(frame, log.OPENED, _without_scheme(path)),
            "os.symlink": self.linked,
            "os.link": self.linked,
            "os.listdir": self.listed,
            "os.scandir": self.listed,
            "import": lambda frame, name, path, *_: self.used(frame, log.LOADED, path),
            "ctypes.dlopen": lambda frame, path: self.used(frame, log.LOADED, path),
            "subprocess.Popen": lambda frame, program, words, *_: self.spawned(frame, program or _first_word(words)),
            "os.posix_spawn": self.spawned_directly,
            "os.fork": lambda frame: self.spawned(frame, sys.executable),
            "_winapi.CreateProcess": self.created,
            **dict.fromkeys(("os.system", "os.exec", "os.spawn", "os.forkpty", "os.startfile"), self.escaped),
            "cpython.PyInterpreterState_New": self.escaped,
        }
        if not hasattr(sys, "monitoring"):
            handlers["sys.setprofile"] = self.unhooked
            handlers["_thread.start_new_thread"] = self.unhooked

        def hook(event: str, arguments: tuple[Any, ...]) -> None:
            if event in handlers:
                try:
                    # With no caller, Python itself is opening the script that it was started on.
                    if frame := _getframe().f_back:
                        handlers[event](frame, *arguments)
                except Exception as error:
                    self.watcher.fail(error)

        return hook

    # Files

    def opened(self, frame: FrameType, path: object, mode: object, flags: int) -> None:
        if not flags & os.O_WRONLY:
            self.used(frame, log.OPENED, path)

    def listed(self, frame: FrameType, path: object) -> None:
        self.used(frame, log.LISTED, "." if path is None else path)

    def watch_probes(self) -> None:
        """Replace `os.stat` and similar functions, which have no audit event, by wrappers that log them."""
        for module, names in _PROBES:
            for name in names:
                if isinstance(function := getattr(module, name), type(len)):
                    setattr(module, name, Probe(function, self))

    def linked(self, frame: FrameType, target: object, *_: object) -> None:
        self.used(frame, log.OPENED, target)

    def used(self, frame: FrameType, kind: str, given: object) -> None:
        """Log that the traced code used a path, unless that is outside the repository or only a tool's own lookup."""
        # pytest looks at thousands of paths, and for that only the caller need be known.
        if kind == log.PROBED and self.places.caller(frame)[0] == TOOL:
            return
        text = _as_text(given)
        path = self.places.in_repository(text) if text else None
        if path is None:
            return
        code_kind, passed = self.places.caller(frame)
        is_data = kind == log.OPENED and not path.endswith(".py")
        if (code_kind == TOOL or not _MACHINERY.isdisjoint(passed)) and not is_data and kind != log.LOADED:
            return
        if code_kind == LIBRARY and not path.endswith(".py"):
            # It may keep what it read, as template engines do, and serve it to later tests.
            self.journal.note(log.SHARED, kind + path)
        self.watcher.note(frame, kind + path)

    def source_inspected(self, frame: FrameType, file: object) -> None:
        """Log a source file that the project reads through `inspect.getsource`.

        That function opens a file only once and then answers from memory, so later tests would show no read.
        """
        path = self.places.in_repository(file) if isinstance(file, str) and not file.startswith("<") else None
        if path:
            code_kind, passed = self.places.caller(frame)
            if code_kind == PROJECT and "getsourcelines" in passed:
                self.watcher.note(frame, log.OPENED + path)

    # Imports and caches

    def imported(self, frame: FrameType, name: object) -> None:
        if isinstance(name, str) and self.watcher.has_seen_project_code():
            self.watcher.note(frame, log.IMPORTED + name)

    def wrapped(self, frame: FrameType, wrapper: object) -> None:
        """Mark a function as cached when `functools.lru_cache` wraps it, since a cache hit makes no visible call."""
        if type(wrapper).__name__ != "_lru_cache_wrapper":
            return
        function = frame.f_locals["wrapped"]
        for _ in range(_DEEPEST_WRAPPING):
            is_class = isinstance(function, type)
            for part in (function.__new__, function.__init__) if is_class else (function,):
                code = getattr(getattr(part, "__func__", part), "__code__", None)
                if isinstance(code, type(frame.f_code)):
                    self.watcher.mark_cached(code)
            function = getattr(function, "__wrapped__", None) or getattr(function, "func", None)

    # Processes and threads

    def spawned(self, frame: FrameType, program: object) -> None:
        """Log a child process. A Python child traces itself, and any other makes the dependencies incomplete."""
        if not _ASKING_THE_SYSTEM.isdisjoint(self.places.caller(frame)[1]):
            return
        if _is_python(_as_text(program[0] if isinstance(program, (list, tuple)) and program else program) or ""):
            self.journal.spawned(self.watcher.owner_of(frame))
        else:
            self.escaped(frame)

    def spawned_directly(self, frame: FrameType, program: object, *_: object) -> None:
        """Log a child process started by a low-level call, unless `subprocess` has already reported it."""
        if frame.f_globals.get("__name__") != "subprocess":
            self.spawned(frame, program)

    def created(self, frame: FrameType, *_: object) -> None:
        """Log a child process on Windows, assuming that it is Python, as the event does not name it reliably.

        A child that starts no log of its own is later counted as untraced anyway.
        """
        self.spawned_directly(frame, sys.executable)

    def escaped(self, frame: FrameType, *_: object) -> None:
        """Log that the running code did something that we cannot trace, so its dependencies are incomplete."""
        self.watcher.note(frame, log.ESCAPED)

    def unhooked(self, frame: FrameType, *_: object) -> None:
        """Log the dependencies as incomplete when code replaces our profile hook or starts a thread without it."""
        if frame.f_globals.get("__name__") != "threading" and self.places.kind_of_code(frame) != TOOL:
            self.escaped(frame)


def _as_text(path: object) -> str | None:
    """Convert a string, bytes or standard path object to text. Return None for any other object.

    Calling another object's `__fspath__` would run the project's code.
    """
    if isinstance(path, (str, bytes)):
        return fsdecode(path)
    is_standard = type(path).__module__.startswith(("pathlib", "posix", "nt"))
    return fsdecode(path) if is_standard and isinstance(path, os.PathLike) else None


def _first_word(command: object) -> object:
    """Return the program of a Windows command line, which arrives as one string. Other values pass unchanged."""
    if os.name != "nt" or not isinstance(command, str):
        return command
    return command[1:].partition('"')[0] if command.startswith('"') else command.partition(" ")[0]


def _without_scheme(database: object) -> str:
    """Return the file path in an SQLite database name or `file:` URI. It is empty for one in memory."""
    text = _as_text(database) or ""
    text = text[len("file:") :].partition("?")[0] if text.startswith("file:") else text
    return "" if text == ":memory:" else text


def _is_python(program: str) -> bool:
    """Return whether a program is a Python interpreter, or a script whose `#!` line starts one."""
    if basename(program).lower().startswith(("python", "pypy")):
        return True
    for folder in [""] if os.sep in program else os.environ.get("PATH", "").split(os.pathsep):
        try:
            with open(os.path.join(folder, program), "rb") as script:
                first_line = script.readline(300)
        except (OSError, ValueError):
            continue
        return first_line.startswith(b"#!") and b"python" in first_line
    return False
