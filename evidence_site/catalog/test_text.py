"""Extracts a test's source code from its file, with the helpers, set-up code and constants there that it uses."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from evidence_site.catalog.parts import symbols_in
from evidence_site.model.base import short_digest
from evidence_site.model.cases import covering_names
from evidence_site.model.ledger import TestKey
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines import normalised_tokens_of, outline_of
from evidence_site.runners.registry import Runners

_ONLY_IN_TESTS = "#[cfg(test)]"
_WORD = re.compile(r"\w+")
_SET_UP = re.compile(
    r"(?i)\bautouse\b|\b(?:set_?up|tear_?down)(?:_?\w+)?\(|\b(?:before|after)_?(?:each|all)?\b\s*[({d]|TestMain"
)
_HOOK = re.compile(r"\s*((?:before|after)(?:Each|All)?|pytestmark)\b")
_ASSIGNMENT = re.compile(r"\s*(?:[\w<>\[\],&]+\s+){0,5}?\$?(\w+)\s*(?::[^=]+)?=(?!=)")


class LineRange(NamedTuple):
    """A named range of lines in a file. Lines count from 1, and the last is included."""

    name: str
    first: int
    last: int


class TestText(NamedTuple):
    """The lines of a test itself, and those of the helpers in its file that it uses."""

    own: list[LineRange]
    helpers: list[LineRange]


class TestFile:
    """A parsed test file, in which single tests and their helpers can be located."""

    def __init__(self, path: str, source: bytes) -> None:
        self._path, self.source = path, source
        self.lines = source.decode(errors="replace").split("\n")
        self.outline = outline_of(path, source)

    @cached_property
    def first_line_of_tests(self) -> int:
        """The line before which the file holds only code. Rust keeps its unit tests after the code that they test."""
        return next((number for number, line in enumerate(self.lines, 1) if line.strip().startswith(_ONLY_IN_TESTS)), 1)

    def text_of(self, case: str, separators: Sequence[str]) -> TestText:
        """Locate a test case and its helpers. The result is empty if the source does not declare that case.

        A parametrised case is located at its test function.
        """
        own = self.lines_of(case, separators)
        return TestText(own, self._helpers(own) if own else [])

    def own_text(self, case: str, separators: Sequence[str]) -> str:
        """Return the source of a test case without its helpers. For the case "" it is the whole file."""
        return "\n".join(map(self.text, self.lines_of(case, separators)) if case else self.lines)

    def lines_of(self, case: str, separators: Sequence[str]) -> list[LineRange]:
        """Return the lines that declare a test case, or else those of the nearest test or group around it."""
        outline = self.outline
        names = sorted(filter(None, {case, *covering_names(case, separators)}), key=len, reverse=True)
        found = next(filter(None, (outline.find(outline.nested(name)) for name in names)), []) if outline else []
        return [LineRange(case, one.lines.first, one.lines.last) for one in found if one.lines.first]

    def text(self, lines: LineRange) -> str:
        return "\n".join(self.lines[lines.first - 1 : lines.last])

    def _helpers(self, own: list[LineRange]) -> list[LineRange]:
        """Return the set-up code, and the definitions that these lines refer to directly or indirectly."""
        by_name, set_up = self._definitions
        found = dict.fromkeys([*own, *set_up])
        waiting = [*found]
        for lines in waiting:
            for helper in (one for word in set(_WORD.findall(self.text(lines))) for one in by_name.get(word, ())):
                if helper not in found:
                    found[helper] = None
                    waiting.append(helper)
        outside = (one for one in found if not any(test.first <= one.first <= test.last for test in own))
        return sorted(outside, key=lambda one: one.first)

    @cached_property
    def _definitions(self) -> tuple[dict[str, list[LineRange]], list[LineRange]]:
        """The file's definitions outside its tests, by name, and the set-up code that runs for every test."""
        # Imported here, as most commands read no test's text.
        from evidence_site.project.outlines.definitions import end_of_statement

        symbols = symbols_in(self._path, self.source)
        tests = [test.lines for test in self.outline.tests] if self.outline else []
        taken = {number for lines in tests for number in range(lines.first, lines.last + 1)}
        found, set_up = [], []
        defined = symbols.all if symbols else ()
        for symbol in defined:
            lines = LineRange(symbol.name, symbol.whole.first_line, symbol.whole.last_line)
            if taken.isdisjoint(range(lines.first, lines.last + 1)):
                found.append(lines)
                head = self.lines[lines.first - 1 : symbol.body.first_line] if symbol.body else ()
                if _SET_UP.search("\n".join(head)):
                    set_up.append(lines)
        taken.update(number for lines in found for number in range(lines.first, lines.last + 1))
        for number, line in enumerate(self.lines, 1):
            if number not in taken and (named := _HOOK.match(line) or _ASSIGNMENT.match(line[:300])):
                lines = LineRange(named[1], number, end_of_statement(self.lines, number))
                (set_up if named.re is _HOOK else found).append(lines)
                taken.update(range(number, lines.last + 1))
        by_name = defaultdict(list)
        for lines in found:
            by_name[lines.name.rpartition(".")[2]].append(lines)
        return by_name, set_up


class TestSource(NamedTuple):
    """The source of a test and its helpers, or of the whole file if the test cannot be located in it."""

    text: str
    # Without comments, layout and the test's own name.
    tokens: bytes


class TestSources:
    """Gives the source of any test in one revision, through the cached function `of`."""

    def __init__(self, snapshot: Snapshot, runners: Runners) -> None:
        self._runners, self.of = runners, cache(self._of)
        self._file = lru_cache(64)(lambda path: TestFile(path, (snapshot.read(path) or b"").replace(b"\r\n", b"\n")))

    def _of(self, key: TestKey, *, without_code: bool = False) -> TestSource:
        file, runner = self._file(key.path), self._runners.by_name.get(key.runner)
        own, helpers = file.text_of(key.case, runner.preset.separators) if key.case and runner else ([], [])
        tokens = normalised_tokens_of(key.path, file.source)
        if not own:
            return TestSource("\n".join(file.lines), tokens.without())
        if without_code:
            helpers = [lines for lines in helpers if lines.last >= file.first_line_of_tests]
        name = re.split(r"::| > |/", key.case.partition("[")[0])[-1].encode()
        spelled = (tokens.of_lines(lines.first, lines.last).split(b"\0") for lines in own)
        unnamed = (b"\0".join(token for token in line if token.strip(b'"') != name) for line in spelled)
        of_helpers = sorted(tokens.of_lines(lines.first, lines.last) for lines in helpers)
        return TestSource("\n\n".join(map(file.text, (*helpers, *own))), b"\n".join([*unnamed, *of_helpers]))

    def digest(self, keys: Iterable[TestKey | None]) -> str:
        """Return a digest of the code of the tests `keys` that ignores comments, layout and the tests' own names."""
        return short_digest(ascii(sorted(self.of(key).tokens for key in keys if key)).encode())

    def test_side_digest(self, key: TestKey) -> str:
        """Return a digest of one test's code that ignores comments and layout. It leaves out the code under test where
        that is in the test's own file.
        """
        return short_digest(self.of(key, without_code=True).tokens)
