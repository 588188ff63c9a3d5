"""Attribute each function call to an owner: the module being imported, a caching function, or else the running test."""

from __future__ import annotations

import atexit
import os
import sys
from _thread import get_ident
from sys import _current_frames, _getframe

from . import bytecode
from . import journal as log
from .calls import CallTracer, MonitoringTracer, ProfileHookTracer, address
from .checks import CheckDetector
from .effects import Effects
from .places import LIBRARY, PROJECT, STANDARD, Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

# Past so many calls of one caching function in one test, it is given all the rest of that test.
_MOST_CACHING_CALLS = 200


class Code:
    """A function or module of the repository that the tracer has seen, with its entry for the log."""

    def __init__(self, code: CodeType, number: int, path: str, module: str) -> None:
        # Holding it keeps its address from being used again.
        self.code, self.number, self.path = code, number, path
        self.item = f"{log.EXECUTED}{number}"
        self.description = " ".join([str(number), str(code.co_firstlineno), code.co_name.replace(" ", "")])
        self.description += f" {module.replace(' ', '')} {','.join(bytecode.words_of(code))} {path}"
        self.is_described = False
        # Set if what runs beneath it is its own. A script does its work as it loads, so it is no such module.
        self.owner = ""
        # A kept result is returned without any call that can be seen.
        self.hides_hits = False
        if code.co_name == "<module>":
            self.owner = "" if module in ("__main__", "__mp_main__") else log.MODULE + path
        elif bytecode.may_cache_results(code):
            self.owner = f"{log.CACHING}{number}"

    def cache(self) -> None:
        """Mark this function as wrapped in a cache, which returns results without any call that we can see."""
        self.owner, self.hides_hits = f"{log.CACHING}{self.number}", True


class Watcher:
    """The tracer of one process. It receives calls and file events, and logs each under the test, fixture or module
    that caused it.
    """

    def __init__(self, folder: str) -> None:
        self.journal = log.Journal(folder)
        self.journal.begin()
        self.places = Places(folder)
        self.calls: CallTracer = (MonitoringTracer if hasattr(sys, "monitoring") else ProfileHookTracer)(
            self.is_wanted, self.on_call
        )
        self.effects = Effects(self)
        self.checks = CheckDetector(self.places, self.calls)
        self.contexts = [log.SHARED]
        self.known: dict[int, Code] = {}
        self.cached: dict[int, CodeType] = {}
        # The threads on whose stacks an owner may be.
        self.beneath_owner: set[int] = set()
        # The namespaces in which owners ran. Reading a frame's code sets off the audit hook, so these are asked first.
        self.owners_globals: set[int] = set()
        self.caching_calls: dict[str, int] = {}
        self.overflowing: list[str] = []
        self.last_file = ""
        self.import_folders: list[str] = []

    def start(self) -> None:
        try:
            self.calls.start()
        except ValueError as error:
            self.fail(error)
            return
        sys.addaudithook(self.effects.audit_hook())
        self.effects.watch_probes()
        atexit.register(self.flush_context)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self.forked)

    def fail(self, error: Exception) -> None:
        """Log an error inside the tracer, so that incomplete dependencies are never taken for complete ones."""
        if isinstance(error, (RecursionError, MemoryError)):
            self.journal.waiting.append((self.contexts[-1], log.ESCAPED))
        else:
            self.journal.note(log.BROKEN, repr(error))

    def forked(self) -> None:
        """Start a fresh log in a child process that was just forked."""
        # `subprocess` runs this too, if it is given a `preexec_fn`. The program that follows begins its own log.
        if "subprocess" in self.places.caller(_getframe().f_back)[1]:
            return
        self.journal.begin()
        self.contexts, self.import_folders = [log.SHARED], []
        for known in self.known.values():
            known.is_described = False
        self.calls.report_again()

    # Tests, files and fixtures

    def enter(self, context: str) -> None:
        """Attribute the calls and file reads that follow to `context`, which is a test, a test file or a fixture."""
        self.journal.announce_runner()
        self.flush_context()
        if context.startswith(log.TEST):
            self.last_file = log.FILE + context[len(log.TEST) :].partition("::")[0]
            self._end_interval()
            self.checks.begin(*context[len(log.TEST) :].split("::", 1))
        self.contexts.append(context)
        # A thread that was started earlier may serve this test from within one long call.
        for thread, frame in _current_frames().items():
            above: FrameType | None = None if thread == get_ident() else frame
            while above is not None:
                if known := self.known.get(address(above.f_code)):
                    self._note(context, known)
                above = above.f_back

    def leave(self, used: list[str]) -> None:
        """End the current test, file or fixture, and log the shared fixtures in `used` as its dependencies."""
        for owner in used:
            self.journal.note(self.contexts[-1], log.USES + owner)
        if self.contexts[-1].startswith(log.TEST):
            self.checks.end()
        self.flush_context(log.ENDED)
        del self.contexts[max(len(self.contexts) - 1, 1) :]

    def begin_interval(self) -> None:
        """Attribute what unittest runs between two tests, such as `setUpClass`, to the files of both those tests."""
        if len(self.contexts) == 1 and self.journal.is_runner:
            before = self.last_file
            self.enter(f"{log.FIXTURE}after {before} {len(self.known)}")
            if before:
                self.journal.note(before, log.USES + self.contexts[-1])

    def _end_interval(self) -> None:
        if self.contexts[-1].startswith(f"{log.FIXTURE}after "):
            self.journal.note(self.last_file, log.USES + self.contexts.pop())

    def flush_context(self, *items: str) -> None:
        """Log `items` and any child processes as used by the current test, file or fixture, write the log out, and
        reset the call tracer.
        """
        context = self.contexts[-1]
        try:
            self.journal.claim_children(context)
            if self.calls.has_lost_hook():
                items = (*items, log.ESCAPED)
            for item in items:
                self.journal.note(context, item)
            if sys.path != self.import_folders:
                self.import_folders = list(sys.path)
                for folder in filter(None, (self.places.in_repository(str(entry)) for entry in sys.path)):
                    self.journal.note(log.IMPORT_FOLDERS, folder)
        except Exception as error:
            self.fail(error)
        self.journal.flush()
        self.caching_calls.clear()
        self.overflowing.clear()
        self.calls.report_again()

    # Calls

    def is_wanted(self, frame: FrameType) -> bool | None:
        """Return whether calls of a frame's code should be traced, and register it if it is the project's.

        Return None if that could not be determined, as when the stack is about to overflow.
        """
        code = frame.f_code
        try:
            if address(code) in self.known or self.effects.watches(frame) or self.checks.is_library_check(frame):
                return True
            if code.co_filename.startswith("<") and not code.co_filename.startswith("<frozen"):
                if bytecode.imports_anything(code):
                    self.note(frame, log.NAMED + ",".join(bytecode.words_of(code)))
                return False
            path = self.places.source_of(frame) if self.places.kind_of_code(frame) == PROJECT else None
            if path:
                self.known[address(code)] = self._register(frame, path)
            return bool(path)
        except Exception as error:
            self.fail(error)
            return None

    def _register(self, frame: FrameType, path: str) -> Code:
        """Build the record of a function or module of the repository when it first runs."""
        code, caller = frame.f_code, frame.f_back
        known = Code(code, len(self.known), path, str(frame.f_globals.get("__name__")))
        if code.co_name == "<module>":
            if self.places.differs_from_original(code.co_filename, path):
                self.journal.note(log.MODULE + path, log.ESCAPED)
            # A library that imports a module will not say so again when it next uses it.
            if self.places.caller(caller)[0] == LIBRARY:
                self.journal.note(log.SHARED, log.LOADED + path)
        elif address(code) in self.cached:
            known.cache()
        elif caller and bytecode.is_caching_wrapper(caller.f_code):
            is_descriptor = caller.f_code.co_name == "__get__"
            if is_descriptor or self.places.kind_of_code(caller) in (LIBRARY, STANDARD):
                known.cache()
        return known

    def has_seen_project_code(self) -> bool:
        return bool(self.known)

    def mark_cached(self, code: CodeType) -> None:
        """Record that a function is wrapped in a cache, so that later tests may get its results without a call."""
        self.cached[address(code)] = code
        if known := self.known.get(address(code)):
            known.cache()
            known.is_described = False
            self.calls.report_again()

    def on_call(self, code: CodeType, frame: FrameType | None) -> None:
        """Log one function call under the test, fixture or module that caused it, and pass it on to the detection of
        assertions.
        """
        try:
            key = address(code)
            known = self.known.get(key)
            if self.checks.waiting:
                self.checks.entered(frame or _getframe(2), known.path if known else "")
            if known is None:
                self.effects.on_call(frame or _getframe(2))
                return
            beneath = self.beneath_owner and get_ident() in self.beneath_owner
            self._note(self.owner_of((frame or _getframe(2)).f_back) if beneath else self.contexts[-1], known)
            for owner in self.overflowing:
                self._note(owner, known)
            if known.owner:
                self.beneath_owner.add(get_ident())
                self.owners_globals.add(address((frame or _getframe(2)).f_globals))
                calls = self.caching_calls[known.owner] = self.caching_calls.get(known.owner, 0) + 1
                if calls <= _MOST_CACHING_CALLS:
                    if calls == _MOST_CACHING_CALLS:
                        self.overflowing.append(known.owner)
                    # What was heard so far went to other owners.
                    self.calls.report_again()
                    return
            self.calls.reported[key] = 1
        except Exception as error:
            self.fail(error)

    def _note(self, owner: str, known: Code) -> None:
        if not known.is_described:
            known.is_described = True
            self.journal.note(log.CODE, known.description)
            if known.hides_hits:
                self.journal.note(log.MODULE + known.path, log.USES + known.owner)
        self.journal.note(owner, known.item)

    def owner_of(self, frame: FrameType | None) -> str:
        """Return what a stack frame's work is attributed to: the nearest module being imported, or caching function, on
        the stack.

        If there is none, it is the current test, file or fixture.
        """
        if get_ident() in self.beneath_owner:
            namespaces = self.owners_globals
            while frame is not None:
                if address(frame.f_globals) in namespaces:
                    known = self.known.get(address(frame.f_code))
                    if known and known.owner:
                        return known.owner
                frame = frame.f_back
            self.beneath_owner.discard(get_ident())
        return self.contexts[-1]

    def note(self, frame: FrameType | None, item: str) -> None:
        """Log an item, such as a file that was read, under the test, fixture or module to which the given frame's work
        is attributed.
        """
        for owner in (self.owner_of(frame), *self.overflowing):
            self.journal.note(owner, item)
