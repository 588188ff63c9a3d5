"""Detect whether a Python test runs any assertion. In doubt it counts as asserting, so a sound test is not flagged."""

from __future__ import annotations

from io import FileIO

from .calls import CallTracer, address
from .places import LIBRARY, Places

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

# A call checks something if a word of its name starts with one of these.
_CHECKING = (
    *("assert", "check", "verif", "validate", "ensure", "expect", "should", "raise", "warns", "deprecated"),
    *("snapshot", "approv", "fnmatch", "simplefilter", "filterwarnings"),
)
_BREAKS = str.maketrans("/_.-", "    ")
_SIGNS = str.maketrans(dict.fromkeys("[]{},:=+-*/<>!@)\"'", " ") | {"(": "( "})


class FunctionChecks:
    """The assertions of one function, found by scanning the text of its source."""

    def __init__(self, code: CodeType, source: list[str], is_traced: Callable[[str], bool]) -> None:
        # The lines on which one runs. `on_entry` says that the function checks whichever way it goes.
        self.lines: set[int] = set()
        self.on_entry = self.asserts = self.returns = self.always_checks = False
        # The indents of the function's `def`, of its body, and of the checking statement that is being read.
        header: int | None = None
        self._body: int | None = None
        self._statement: int | None = None
        last = _last_line(code)
        for number, line in enumerate(source[code.co_firstlineno - 1 :], code.co_firstlineno):
            text, depth = line.strip(), len(line) - len(line.lstrip())
            if not text or text[0] == "#":
                continue
            if header is None:
                # A decorator, such as `raises`, checks the whole call.
                is_header = text.startswith(("def ", "async def ")) or code.co_name[0] == "<"
                header = depth if is_header else None
                self.on_entry |= _line_checks(
                    text.partition(":")[2] if text.startswith(("def ", "async ")) else text, is_traced
                )
                continue
            if number > last and depth <= header:
                break
            if self._body is None or header < depth < self._body:
                self._body = depth
            self._read_body_line(number, text, depth, is_traced)

    def _read_body_line(self, number: int, text: str, depth: int, is_traced: Callable[[str], bool]) -> None:
        """Note whether one line of the function's body is part of a check, asserts or returns."""
        if self._statement is not None and (depth > self._statement or text[0] in ")]}"):
            self.lines.add(number)
            return
        self._statement = None
        if not text.startswith("def ") and _line_checks(text, is_traced):
            self._statement = depth
            self.lines.add(number)
        self.always_checks |= self._statement == self._body and not self.returns
        self.asserts |= text.startswith(("assert ", "assert(")) or "AssertionError" in text
        self.returns |= text.startswith(("return", "yield"))
        # Such a line is reached only when its check fails.
        is_failing = text.startswith(("assert False", "assert 0")) or "fail(" in text
        self.on_entry |= is_failing or (text.startswith("raise") and depth != self._body)


class CheckDetector:
    """Watches the calls and lines of the running test until it sees an assertion."""

    def __init__(self, places: Places, calls: CallTracer) -> None:
        self.places, self.calls = places, calls
        self.waiting = self.has_begun = False
        self.path = self.name = ""
        self.sources: dict[str, list[str]] = {}
        self.functions: dict[int, tuple[CodeType, FunctionChecks]] = {}
        self.library_checks: dict[int, CodeType] = {}

    def begin(self, path: str, case: str) -> None:
        """Start watching a new test for assertions."""
        self.path, self.name = path, case.partition("[")[0].rpartition("::")[2]
        self.waiting, self.has_begun = True, False

    def end(self) -> None:
        # A test that took the trace hook over may have run anything.
        self.waiting &= self.calls.leave_lines()

    def found_none(self) -> bool:
        """Return whether the test's own function ran and no assertion was seen.

        A doctest, or a case in a data file, has no function of its name. Its plugin checks it, so the answer is False.
        """
        self.end()
        return self.waiting and self.has_begun

    def is_library_check(self, frame: FrameType) -> bool:
        """Return whether a frame runs a library function that asserts and that test code has called.

        Such a function is remembered, and each later call of it counts as an assertion.
        """
        is_called = self.places.kind_of_code(frame) == LIBRARY and self._is_test_code(frame.f_back)
        if is_called and frame.f_code.co_name[0] not in "_<" and self._checks_of(frame).asserts:
            self.library_checks[address(frame.f_code)] = frame.f_code
        return address(frame.f_code) in self.library_checks

    def entered(self, frame: FrameType, path: str) -> None:
        """Examine a function that the test has just called, to see whether it asserts or needs its lines traced."""
        code = frame.f_code
        if address(code) in self.library_checks:
            self.found()
        elif not path or code.co_name == "<module>":
            return
        elif self._holds_test_code(path):
            self.has_begun |= code.co_name == self.name
            checking = self._checks_of(frame)
            if (
                checking.on_entry
                or checking.always_checks
                or (checking.lines and not self.calls.follow_lines(frame, checking.lines, self.found))
            ):
                self.found()
        elif code.co_varnames[:1] not in (("self",), ("cls",)) and self._is_test_code(frame.f_back):
            # A helper, wherever it is kept. What asserts and returns a value is the code under test.
            checking = self._checks_of(frame)
            if (checking.asserts or _is_named_like_a_check(code.co_name)) and not checking.returns:
                self.found()

    def found(self) -> None:
        """Record that the current test ran an assertion, and stop tracing its lines."""
        self.waiting = False
        self.calls.leave_lines()

    def _is_test_code(self, frame: FrameType | None) -> bool:
        path = self.places.source_of(frame) if frame and not frame.f_code.co_filename.startswith("<") else None
        return path is not None and self._holds_test_code(path)

    def _holds_test_code(self, path: str) -> bool:
        return path == self.path or path in self.places.test_side

    def _is_traced(self, name: str, frame: FrameType) -> bool:
        """Return whether a name in a frame refers to a function of the repository, whose calls are traced."""
        found = frame.f_globals.get(name)
        inner = (one for one in frame.f_code.co_consts if isinstance(one, type(frame.f_code)) and one.co_name == name)
        code = next(inner, found.__code__ if isinstance(found, type(_line_checks)) else None)
        return code is not None and self.places.in_repository(code.co_filename) is not None

    def _checks_of(self, frame: FrameType) -> FunctionChecks:
        """Return the assertions in the source of a frame's function. The result is cached."""
        code, file = frame.f_code, frame.f_code.co_filename
        if address(code) not in self.functions:
            if file not in self.sources:
                path = self.places.source_of(frame)
                self.sources[file] = _lines(self.places.root + path if path else file)
            checking = FunctionChecks(code, self.sources[file], lambda name: self._is_traced(name, frame))
            checking.on_entry |= not self.sources[file]
            self.functions[address(code)] = code, checking
        return self.functions[address(code)][1]


def _lines(file: str) -> list[str]:
    try:
        with FileIO(file) as source:
            return [line.decode("latin-1") for line in source.readall().splitlines()]
    except OSError:
        return []


def _last_line(code: CodeType) -> int:
    """Return the last source line of a code object.

    Indentation cannot tell where a function ends, since a string in it may have lines of any depth.
    """
    if not hasattr(code, "co_lines"):
        return code.co_firstlineno + sum(step - 256 * (step > 127) for step in code.co_lnotab[1::2])
    return max((line or 0 for _, _, line in code.co_lines()), default=0)


def _line_checks(line: str, is_traced: Callable[[str], bool]) -> bool:
    """Return whether a source line asserts, or calls a function that is named like an assertion.

    The name of a traced function does not count, because its body is examined when it is called.
    """
    words = line.translate(_SIGNS).split()
    called = (word[:-1] for word in words if word.endswith("("))
    return (
        "assert" in words or "check=True" in line or any(_is_named_like_a_check(n) and not is_traced(n) for n in called)
    )


def _is_named_like_a_check(name: str) -> bool:
    """Return whether a function's name has a word such as `assert`, `check` or `verify`."""
    return any(word.startswith(_CHECKING) for word in name.lower().translate(_BREAKS).split())
