"""Detect function calls at low cost, with `sys.monitoring` on Python 3.12 and later, and a profile hook before that."""

from __future__ import annotations

import sys
from _thread import get_ident
from sys import _getframe, getprofile, gettrace, setprofile, settrace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

# `id` would set off the audit hook, and hashing a code object reads all of it.
address = object.__hash__

# Debuggers, coverage.py, profilers and Hypothesis take the lower numbers.
_FINDER, _COUNTER = 4, 5
# After so many calls, switching a function's events off and later on again costs less than hearing them.
_HOT = 50
# `inspect.CO_NESTED`
_NESTED = 0x10


class CallTracer:
    """The interface of a call tracer, which reports calls of the code that its user is interested in.

    `is_wanted` is asked about each new code object. `on_call` gets each call of wanted code that is not yet in
    `reported`.
    """

    def __init__(
        self, is_wanted: Callable[[FrameType], bool | None], on_call: Callable[[CodeType, FrameType | None], None]
    ) -> None:
        self.is_wanted, self.on_call = is_wanted, on_call
        self.reported: dict[int, int] = {}
        self.lines: dict[int, set[int]] = {}
        self.tracer: Any = None

    def start(self) -> None:
        raise NotImplementedError

    def report_again(self) -> None:
        """Forget which functions were reported, so that the next call of each is reported again."""
        self.reported.clear()

    def has_lost_hook(self) -> bool:
        """Return whether something else has removed our hook, so that calls may have been missed."""
        return False

    def follow_new_threads(self, threading: Any) -> None:
        """Arrange for new threads to be traced too, given the globals of the `threading` module."""

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return a version of the function during which calls are not traced, if that saves any time."""
        return function

    def follow_lines(self, frame: FrameType, lines: set[int], on_line: Callable[[], None]) -> bool:
        """Call `on_line` whenever the frame's code runs one of `lines`. Return False if that is impossible."""
        raise NotImplementedError

    def leave_lines(self) -> bool:
        """Stop following lines. Return False if another tracer took over, so that lines may have been missed."""
        return True


class MonitoringTracer(CallTracer):
    """A call tracer built on `sys.monitoring`.

    One monitoring tool sees only the first call of every function. A second listens to all calls of the wanted ones.
    """

    def start(self) -> None:
        self.monitoring = monitoring = vars(sys)["monitoring"]
        self.events = monitoring.events.PY_START | monitoring.events.PY_RESUME
        self.hot: dict[int, CodeType] = {}
        reported, hot, on_call, disable = self.reported, self.hot, self.on_call, monitoring.DISABLE

        def find(code: CodeType, offset: int) -> object:
            wanted = self.is_wanted(frame := _getframe(1))
            if wanted and not monitoring.get_local_events(_COUNTER, code):
                monitoring.set_local_events(_COUNTER, code, self.events)
                on_call(code, frame)
            return None if wanted is None else disable

        def count(code: CodeType, offset: int) -> object:
            key = address(code)
            calls = reported.get(key)
            if calls is None:
                on_call(code, None)
            elif calls < _HOT:
                reported[key] = calls + 1
            else:
                hot[key] = code
                return disable
            return None

        monitoring.use_tool_id(_FINDER, "evidence-site")
        monitoring.use_tool_id(_COUNTER, "evidence-site")
        monitoring.register_callback(_FINDER, monitoring.events.PY_START, find)
        monitoring.register_callback(_COUNTER, monitoring.events.PY_START, count)
        monitoring.register_callback(_COUNTER, monitoring.events.PY_RESUME, count)
        monitoring.set_events(_FINDER, monitoring.events.PY_START)

    def report_again(self) -> None:
        # `restart_events` would do this for every function in the process, and for other tools too.
        self.reported.clear()
        while self.hot:
            _, code = self.hot.popitem()
            self.monitoring.set_local_events(_COUNTER, code, 0)
            self.monitoring.set_local_events(_COUNTER, code, self.events)

    def has_lost_hook(self) -> bool:
        return not self.monitoring.get_events(_FINDER)

    def follow_lines(self, frame: FrameType, lines: set[int], on_line: Callable[[], None]) -> bool:
        def hear(code: CodeType, line: int) -> object:
            if line not in self.lines.get(address(code), ()):
                return self.monitoring.DISABLE
            on_line()
            return None

        if address(frame.f_code) not in self.lines:
            self.lines[address(frame.f_code)] = lines
            self.monitoring.register_callback(_FINDER, self.monitoring.events.LINE, hear)
            self.monitoring.set_local_events(_FINDER, frame.f_code, self.monitoring.events.LINE)
        return True


class ProfileHookTracer(CallTracer):
    """A call tracer built on `sys.setprofile`, which leaves the trace hook to coverage.py and debuggers.

    Reading `f_code` triggers the audit hook, so code that can be ignored is recognised by its file and line.
    """

    def start(self) -> None:
        quiet: dict[str, set[int]] = {}
        self.quiet, listen = quiet, self.listen
        # Holding them keeps their addresses from being used again.
        self.unwanted: dict[int, CodeType] = {}
        self.hot: list[tuple[set[int], int]] = []

        def hook(frame: FrameType, event: str, argument: object) -> None:
            if event == "call":
                try:
                    if frame.f_lineno in quiet[frame.f_globals["__file__"]]:
                        return
                except (KeyError, TypeError):
                    pass
                listen(frame)

        self.hook, self.thread = hook, get_ident()
        self.has_lost_hook()

    def listen(self, frame: FrameType) -> None:
        """Handle one call: report it if it is wanted and new, and otherwise mute it if it is frequent or unwanted."""
        code = frame.f_code
        key = address(code)
        calls = self.reported.get(key)
        if calls is not None:
            self.reported[key] = calls + 1
            # Whatever else starts on such a line is part of the same function.
            if calls >= _HOT and (code.co_name[0] != "<" or code.co_flags & _NESTED) and "__file__" in frame.f_globals:
                self.hot.append((self.silence(frame), frame.f_lineno))
        elif wanted := key not in self.unwanted and self.is_wanted(frame):
            self.on_call(code, frame)
        elif wanted is not None:
            self.unwanted[key] = code
            # Generated code borrows a module, whose lines are not its own.
            if code.co_filename == frame.f_globals.get("__file__") or code.co_filename.startswith("<frozen"):
                self.silence(frame)

    def silence(self, frame: FrameType) -> set[int]:
        """Ignore further calls that start on the frame's line, and return the set of ignored lines of its file."""
        file = frame.f_globals.get("__file__")
        lines = self.quiet.setdefault(file, set()) if isinstance(file, str) else set()
        lines.add(frame.f_lineno)
        return lines

    def report_again(self) -> None:
        self.reported.clear()
        while self.hot:
            lines, line = self.hot.pop()
            lines.discard(line)

    def has_lost_hook(self) -> bool:
        """Return whether our profile hook was lost, and install it again if no other has taken its place.

        Python drops the hook when the stack overflows, and a profiler replaces it.
        """
        found = getprofile()
        if found is None:
            setprofile(self.hook)
        return found is not self.hook

    def follow_new_threads(self, threading: Any) -> None:
        if threading["_profile_hook"] is None:
            threading["_profile_hook"] = self.hook

    def untraced(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def without_hook(*arguments: Any, **keywords: Any) -> Any:
            # A hook that was lost or replaced must stay so, for `has_lost_hook` to notice.
            if getprofile() is not self.hook:
                return function(*arguments, **keywords)
            setprofile(None)
            try:
                return function(*arguments, **keywords)
            finally:
                setprofile(self.hook)

        return without_hook

    def follow_lines(self, frame: FrameType, lines: set[int], on_line: Callable[[], None]) -> bool:
        """Trace lines with `sys.settrace`. Return False if that hook is in use, or in another thread."""

        def trace(frame: FrameType, event: str, argument: object) -> Any:
            wanted = self.lines.get(address(frame.f_code))
            if wanted and event == "line" and frame.f_lineno in wanted:
                on_line()
            return trace if wanted else None

        if get_ident() != self.thread or gettrace() is not self.tracer:
            return False
        self.lines[address(frame.f_code)] = lines
        frame.f_trace = self.tracer = trace
        settrace(trace)
        return True

    def leave_lines(self) -> bool:
        if self.tracer is None or get_ident() != self.thread:
            return True
        is_ours, self.tracer = gettrace() is self.tracer, None
        if is_ours:
            settrace(None)
        return is_ours
