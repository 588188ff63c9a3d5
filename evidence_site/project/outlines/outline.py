"""The outline of a source file: the tests that it declares. Reports are checked against it for tests that they lack."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from evidence_site.model.cases import Expected, covering_names

NESTING = " > "
_MOST_WILDCARDS = 3
_SPECIAL = re.compile(r"[\\^$.*+?()[\]{}|]")


def escape(text: str) -> str:
    """Escape text for a regular expression in any test runner's dialect.

    `re.escape` also escapes spaces, which JavaScript may refuse.
    """
    return _SPECIAL.sub(r"\\\g<0>", text)


def _normalise_separators(name: str) -> str:
    """Normalise the separators in a test's full name, so that different reporters' forms of it compare equal.

    Reporters put a space or an angle bracket between titles, and RSpec puts nothing before `#method` or `.method`.
    """
    spaced = re.sub(" [>\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}] ", " ", name)
    return re.sub(" (?=[#.:])", "", spaced)


class Mark(IntEnum):
    """How the source marks a test: as skipped, todo, expected to fail, or none of these.

    A group's mark applies to its tests, unless theirs is higher.
    """

    NONE = 0
    MAY_SKIP = 1
    EXPECTED_TO_FAIL = 2
    TODO = 3
    SKIP = 4

    @property
    def never_runs(self) -> bool:
        return self >= Mark.TODO


class Title(NamedTuple):
    """The title of one test or group, which may be partly filled in at run time."""

    text: str
    # For a title that is filled in at run time, a regular expression.
    pattern: str | None = None

    @classmethod
    def with_wildcards(cls, text: str, pieces: Sequence[str]) -> "Title":
        """Build a title from its fixed `pieces`, with unknown text between each two of them."""
        if len(pieces) == 1:
            return cls(pieces[0])
        kept = [pieces[0], *[piece for piece in pieces[1:-1] if piece][: _MOST_WILDCARDS - 1], pieces[-1]]
        return cls(text, ".*".join(map(escape, kept)))

    @property
    def regex(self) -> str:
        return escape(self.text) if self.pattern is None else self.pattern


class Lines(NamedTuple):
    """The line numbers of a test in its file, from 1. Its decorators lie between `first` and `title`."""

    first: int = 0
    title: int = 0
    last: int = 0


@dataclass(frozen=True)
class Declared:
    """A test or group of tests as the source declares it. One with no titles stands for the file itself."""

    titles: tuple[Title, ...] = ()
    is_group: bool = True
    mark: Mark = Mark.NONE
    # How many cases it yields. Where that is not `counted`, the fewest that are likely.
    cases: int = 1
    counted: bool = True
    # It is in a helper function, so groups that the source does not show may stand around it.
    loose: bool = False
    lines: Lines = Lines()  # noqa: RUF009
    # Its docstring or display name. Most tests have only their title.
    docstring: str = ""

    def child(self, title: Title, *, is_group: bool, mark: Mark = Mark.NONE) -> "Declared":
        """Return a test or group nested in this one, which inherits its skip, todo or expected-failure mark and its
        number of cases.
        """
        return replace(self, titles=(*self.titles, title), is_group=is_group, mark=max(mark, self.mark))

    def at(self, lines: Lines, docstring: str = "") -> "Declared":
        """Return a copy of this test declaration with the given position in the file and docstring."""
        return replace(self, lines=lines, docstring=docstring)

    def repeated(self, times: int | None) -> "Declared":
        """Return a copy of this test declaration that runs `times` as often, as in a loop. None means an unknown number
        of times.
        """
        return replace(self, counted=False) if times is None else replace(self, cases=self.cases * times)

    def conditional(self) -> "Declared":
        """Return a copy of this test declaration that may not run at all, because a condition encloses it."""
        return replace(self, cases=0, counted=False)

    @property
    def literal(self) -> bool:
        """Whether the source gives this test's full name, with no part filled in at run time."""
        return not self.loose and all(title.pattern is None for title in self.titles)


@dataclass
class Outline:
    """The tests and groups that one source file declares, with ways to match a report's names to them."""

    declared: list[Declared] = field(default_factory=list)
    # What stands between a group's title and its members'.
    joiner: str = NESTING
    # The same, as a regular expression, in reports that run the titles together.
    flat_joiner: str = " (?:[>\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}] )?"
    # Some test is marked so that only it runs.
    exclusive: bool = False
    # A hook that runs after the tests may fail where some reports do not show it.
    has_closing_hook: bool = False
    # False if the file did not parse. It may then hold any tests besides those declared.
    parsed: bool = True
    # The class that the file is named for, which is left out of its tests' names.
    itself: Declared | None = None
    # The packages or namespaces that the file's classes are in, and the classes that are in no other.
    namespaces: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)

    def name_of(self, declared: Declared) -> str:
        """Return the full name of a test or group: the titles of its groups and its own, joined."""
        return self.joiner.join(title.text for title in declared.titles)

    def _regex(self, declared: Declared, joiner: str) -> str:
        around = f"(?:.*{joiner})?" if declared.loose else ""
        return around + joiner.join(f"({title.regex})" for title in declared.titles)

    @cached_property
    def tests(self) -> list[Declared]:
        return [declared for declared in self.declared if not declared.is_group]

    def test_around(self, line: int) -> Declared | None:
        """Return the innermost test that holds this line of the file. A group does not count."""
        around = (test for test in self.tests if test.lines.first <= line <= test.lines.last)
        return max(around, key=lambda test: test.lines.first, default=None)

    @cached_property
    def by_name(self) -> dict[str, list[Declared]]:
        """Map each full name that the source gives literally to the tests or groups that have it."""
        by_name: dict[str, list[Declared]] = {}
        for declared in self.declared:
            if declared.literal:
                by_name.setdefault(self.name_of(declared), []).append(declared)
        return by_name

    @cached_property
    def _patterns(self) -> list[tuple[re.Pattern[str], Declared]]:
        return self._compiled((d for d in self.declared if not d.literal), escape(self.joiner))

    @cached_property
    def _flat_patterns(self) -> list[tuple[re.Pattern[str], Declared]]:
        return self._compiled((d for d in self.declared if not d.loose and not d.literal), self.flat_joiner)

    def _compiled(self, declarations: Iterable[Declared], joiner: str) -> list[tuple[re.Pattern[str], Declared]]:
        """Compile a regular expression for the name of each declared test, and return the pairs with the most specific
        first.
        """
        ranked = sorted(declarations, key=lambda d: (d.is_group, -len(self._regex(d, joiner))))
        return [(re.compile(self._regex(declared, joiner), re.DOTALL), declared) for declared in ranked]

    def find(self, name: str) -> list[Declared]:
        """Return the tests or groups that a full name matches, literally or else by a pattern."""
        return self.by_name.get(name) or [declared for pattern, declared in self._patterns if pattern.fullmatch(name)]

    @cached_property
    def by_flat_name(self) -> dict[str, str]:
        """Map the names that reporters write, with titles joined by spaces, to full names.

        Some reporters write only a test's own title, which is included where no other test shares it.
        """
        literal = [declared for declared in self.declared if declared.literal]
        titles = Counter(declared.titles[-1].text for declared in self.declared)
        names = {d.titles[-1].text: self.name_of(d) for d in literal if titles[d.titles[-1].text] == 1}
        for declared in sorted(literal, key=lambda declared: not declared.is_group):
            names[" ".join(title.text for title in declared.titles)] = self.name_of(declared)
        return names | {name: name for name in self.by_name}

    @cached_property
    def _by_normalised_name(self) -> dict[str, str]:
        return {_normalise_separators(name): name for name in self.by_name}

    def nested(self, flat: str) -> str:
        """Convert a test's name whose titles a report joined by spaces into the full name by which we know that
        test.
        """
        if known := self.by_flat_name.get(flat) or self._by_normalised_name.get(_normalise_separators(flat)):
            return known
        found = (titles for pattern, _ in self._flat_patterns if (titles := pattern.fullmatch(flat)))
        return next((self.joiner.join(titles.groups()) for titles in found), flat)

    def first_words_of_patterns(self) -> set[str]:
        """Return the first word of each test name that is completed at run time.

        An empty string stands for a name that could start with anything.
        """
        return {
            "" if declared.loose or declared.titles[0].pattern else declared.titles[0].text.partition(" ")[0]
            for declared in self.declared
            if not declared.literal
        }

    def holds(self, name: str, separators: Sequence[str]) -> bool:
        """Return whether `name` is a declared test or group, or a parameter or subtest of a declared test."""
        above = (self.find(parent) for parent in covering_names(name, separators) if parent)
        return bool(self.find(name)) or any(not declared.is_group for found in above for declared in found)

    def expected(self, *, unfiltered: bool) -> list[Expected]:
        """Return the tests that a complete run of the file must report, each with its least number of cases.

        If the run was `unfiltered`, tests in loops of unknown length are left out, since such a loop may be empty.
        """
        counts: Counter[tuple[str, str | None]] = Counter()
        for test in self.tests:
            if not test.mark.never_runs and (test.counted or not unfiltered):
                spelled = None if test.literal else self._regex(test, escape(self.joiner))
                counts[self.name_of(test), spelled] += test.cases
        return [Expected(name, count, spelled) for (name, spelled), count in counts.items() if count]
