"""Where a test stands in its file, with the helpers, set-up and constants there that it leans on."""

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

_WORD = re.compile(r"\w+")
_SET_UP = re.compile(
    r"(?i)\bautouse\b|\b(?:set_?up|tear_?down)(?:_?\w+)?\(|\b(?:before|after)_?(?:each|all)?\b\s*[({d]|TestMain"
)
_HOOK = re.compile(r"\s*((?:before|after)(?:Each|All)?|pytestmark)\b")
_ASSIGNMENT = re.compile(r"\s*(?:[\w<>\[\],&]+\s+){0,5}?\$?(\w+)\s*(?::[^=]+)?=(?!=)")


class LineRange(NamedTuple):
    """Lines count from 1, and include the last."""

    name: str
    first: int
    last: int


class TestText(NamedTuple):
    own: list[LineRange]
    helpers: list[LineRange]


class TestFile:
    def __init__(self, path: str, source: bytes) -> None:
        self._path, self.source = path, source
        self.lines = source.decode(errors="replace").split("\n")
        self.outline = outline_of(path, source)

    def text_of(self, case: str, separators: Sequence[str]) -> TestText:
        """Empty where the file does not spell out such a test. A parameter's source is its test's."""
        outline = self.outline
        names = sorted(filter(None, {case, *covering_names(case, separators)}), key=len, reverse=True)
        found = next(filter(None, (outline.find(outline.nested(name)) for name in names)), []) if outline else []
        own = [LineRange(case, declared.lines.first, declared.lines.last) for declared in found if declared.lines.first]
        return TestText(own, self._helpers(own) if own else [])

    def text(self, lines: LineRange) -> str:
        return "\n".join(self.lines[lines.first - 1 : lines.last])

    def _helpers(self, own: list[LineRange]) -> list[LineRange]:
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
        """What the file defines outside its tests, by name, and what runs around every test."""
        symbols = symbols_in(self._path, self.source)
        tests = [test.lines for test in self.outline.tests] if self.outline else []
        taken = {number for lines in tests for number in range(lines.first, lines.last + 1)}
        found, set_up = [], []
        for symbol in symbols.all if symbols else ():
            lines = LineRange(symbol.name, symbol.whole.first_line, symbol.whole.last_line)
            if taken.isdisjoint(range(lines.first, lines.last + 1)):
                found.append(lines)
                head = self.lines[lines.first - 1 : symbol.body.first_line] if symbol.body else ()
                set_up += [lines] if _SET_UP.search("\n".join(head)) else []
        taken.update(number for lines in found for number in range(lines.first, lines.last + 1))
        for number, line in enumerate(self.lines, 1):
            if number not in taken and (named := _HOOK.match(line) or _ASSIGNMENT.match(line[:300])):
                lines = LineRange(named[1], number, self._end_of_statement(number))
                (set_up if named.re is _HOOK else found).append(lines)
                taken.update(range(number, lines.last + 1))
        by_name = defaultdict(list)
        for lines in found:
            by_name[lines.name.rpartition(".")[2]].append(lines)
        return by_name, set_up

    def _end_of_statement(self, first: int) -> int:
        """The statement's last line: those that follow are indented more, or close a bracket."""
        indent, last = len(self.lines[first - 1]) - len(self.lines[first - 1].lstrip()), first
        for number in range(first, len(self.lines)):
            line = self.lines[number]
            depth = len(line) - len(line.lstrip())
            if line.strip():
                if depth < indent or (depth == indent and not line.lstrip().startswith((")", "]", "}", "end", '"""'))):
                    break
                last = number + 1
        return last


class TestSource(NamedTuple):
    """A test with the helpers in its file, or the whole file where that does not spell the test out."""

    text: str
    # Without comments, layout and the test's own name.
    essence: bytes


class TestSources:
    def __init__(self, snapshot: Snapshot, runners: Runners) -> None:
        self._runners, self.of = runners, cache(self._of)
        self._file = lru_cache(64)(lambda path: TestFile(path, (snapshot.read(path) or b"").replace(b"\r\n", b"\n")))

    def _of(self, key: TestKey) -> TestSource:
        file, runner = self._file(key.path), self._runners.by_name.get(key.runner)
        own, helpers = file.text_of(key.case, runner.preset.separators) if key.case and runner else ([], [])
        essence = normalised_tokens_of(key.path, file.source)
        if not own:
            return TestSource("\n".join(file.lines), essence.without())
        name = re.split(r"::| > |/", key.case.partition("[")[0])[-1].encode()
        spelled = (essence.of_lines(lines.first, lines.last).split(b"\0") for lines in own)
        unnamed = (b"\0".join(token for token in tokens if token.strip(b'"') != name) for tokens in spelled)
        of_helpers = sorted(essence.of_lines(lines.first, lines.last) for lines in helpers)
        return TestSource("\n\n".join(map(file.text, (*helpers, *own))), b"\n".join([*unnamed, *of_helpers]))

    def digest(self, keys: Iterable[TestKey | None]) -> str:
        return short_digest(ascii(sorted(self.of(key).essence for key in keys if key)).encode())
