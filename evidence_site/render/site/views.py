"""What templates are given. They present these and calculate nothing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from evidence_site.model.coverage import Dimensions
from evidence_site.model.paths import join_test
from evidence_site.model.runs import CaseResult
from evidence_site.model.states import Outcome, Word
from evidence_site.model.strength import TriedBreak
from evidence_site.model.words import cut
from evidence_site.render.site.addresses import INDEX, Link
from evidence_site.render.site.chips import Chip
from evidence_site.render.site.wording import OUTCOMES

Item = TypeVar("Item")

# No page grows with the whole matrix: a list is split at PAGE_LENGTH, or previewed and continued elsewhere.
PAGE_LENGTH = 100
PREVIEW_LENGTH = 10
_NEARBY_PAGES = 2
_THINNEST_SEGMENT = 1.0
_LINE_CHARACTERS = 400
# A page would obey these, and show other code than the one that runs.
_UNSEEN = re.compile("[\0-\x08\x0b-\x1f\x7f\u202a-\u202e\u2066-\u2069]")


class Page(NamedTuple):
    path: str
    template: str
    # The entry of the main menu that it belongs to.
    section: str
    context: dict[str, Any]


class File(NamedTuple):
    path: str
    content: str | bytes


@dataclass(frozen=True, slots=True)
class Row:
    """A claim or another subject, as one line of a list. `href` starts at the site's root."""

    id: str
    title: str
    href: str | None
    look: Chip | None
    flags: tuple[str, ...] = ()
    detail: str = ""
    error: str = ""


@dataclass(frozen=True, slots=True)
class Some(Generic[Item]):
    """The start of a list, and how many items were left off."""

    shown: Sequence[Item]
    more: int

    def __bool__(self) -> bool:
        return bool(self.shown)

    @property
    def total(self) -> int:
        return len(self.shown) + self.more


def some(items: Sequence[Item], length: int = PREVIEW_LENGTH) -> Some[Item]:
    return Some(items[:length], max(len(items) - length, 0))


@dataclass(frozen=True, slots=True)
class Pager:
    """The pager's addresses are beside the page. In `pages`, a gap has no text."""

    first: int
    last: int
    total: int
    number: int
    pages: list[Link]
    previous: str | None
    next: str | None


def paginate(
    items: Sequence[Item], first_page: str = INDEX, length: int = PAGE_LENGTH
) -> Iterator[tuple[str, Sequence[Item], Pager | None]]:
    """Each page's file name, items and pager. An empty list still has one page."""
    if len(items) <= length:
        yield first_page, items, None
        return
    last = -(-len(items) // length)

    def name(number: int) -> str:
        return first_page if number == 1 else first_page.replace(".html", f"-{number}.html")

    for number in range(1, last + 1):
        start, pages = (number - 1) * length, []
        near = {1, last, *range(max(number - _NEARBY_PAGES, 1), min(number + _NEARBY_PAGES, last) + 1)}
        for other in sorted(near):
            if other > 1 and other - 1 not in near:
                pages.append(Link(""))
            pages.append(Link(str(other), None if other == number else name(other)))
        shown = items[start : start + length]
        previous, following = name(number - 1) if number > 1 else None, name(number + 1) if number < last else None
        yield name(number), shown, Pager(start + 1, start + len(shown), len(items), number, pages, previous, following)


@dataclass(frozen=True, slots=True)
class Segment:
    """One state's part of a bar, in percent."""

    look: Chip
    count: int
    start: float
    width: float


def bar_of(totals: Mapping[Word, int]) -> list[Segment]:
    """Return the segments of a bar chart of verdicts. Each has a least width, so one failure in thousands is seen."""
    whole, counts = sum(totals.values()), {Chip(word): number for word, number in totals.items()}
    shares = {look: max(100 * number / whole, _THINNEST_SEGMENT) for look, number in counts.items() if number}
    segments, start = [], 0.0
    for look, share in shares.items():
        width = 100 * share / sum(shares.values())
        segments.append(Segment(look, counts[look], round(start, 2), round(width, 2)))
        start += width
    return segments


class Leg(NamedTuple):
    job: str
    outcome: Outcome
    doubt: str


class RunView(NamedTuple):
    """One execution. `remarks` are its counts, duration and flags; `when` is when and where it ran."""

    outcome: Outcome
    commit: Link
    ci: Link | None
    remarks: str
    when: str
    legs: tuple[Leg, ...]


class CommitSpanView(NamedTuple):
    """What lies between a run's commit and the published one."""

    # Its state, and whether the line is whole, dashed or broken.
    classes: str
    start: Link
    words: str
    comparison: Link | None
    end: Link | None


@dataclass(frozen=True, slots=True)
class CaseView:
    """A case, and the jobs in which it ended this way."""

    result: CaseResult
    jobs: list[str]

    @property
    def identity(self) -> str:
        return f"{self.result.runner}:{join_test(self.result.path, self.result.name)}"

    @property
    def word(self) -> str:
        return self.result.declined or OUTCOMES[self.result.outcome]

    @property
    def error(self) -> str:
        return self.result.error or ""

    @property
    def place(self) -> str | None:
        return self.result.place

    @property
    def trace(self) -> str:
        """Empty where the error's own line says it all."""
        message = (self.result.message or "").strip()
        return "" if message == self.error else message


def alike_together(cases: Iterable[CaseResult]) -> list[CaseView]:
    """A matrix repeats each case, and its message, once for every leg."""
    views: dict[tuple[object, ...], CaseView] = {}
    for case in cases:
        view = views.setdefault((case.key, case.outcome, case.flaky, case.error, case.message), CaseView(case, []))
        if case.job and case.job not in view.jobs:
            view.jobs.append(case.job)
    return list(views.values())


class ChangedFile(NamedTuple):
    file: Link
    uncommitted: bool
    # No claim names it, and the test was seen to use it.
    observed: bool
    deleted: bool


class DiffLine(NamedTuple):
    kind: str
    text: str


def diff_lines(lines: Sequence[str]) -> tuple[DiffLine, ...]:
    """Of a unified diff, without any header."""
    kinds = {"+": "added", "-": "removed", "@": "gap"}
    start = next((index for index, line in enumerate(lines) if line.startswith("@@")), -1) + 1
    return tuple(
        DiffLine(kinds.get(line[:1], "same"), "…" if line.startswith("@") else visible(line)) for line in lines[start:]
    )


def visible(line: str) -> str:
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", cut(line, _LINE_CHARACTERS))


class BreakView(NamedTuple):
    tried: TriedBreak
    place: Link
    diff: tuple[DiffLine, ...]


class ReachView(NamedTuple):
    """What a test was seen to use, the most particular to it first."""

    files: Some[Link]
    functions: Some[Link]


@dataclass(frozen=True, slots=True)
class CoveredFile:
    file: Link
    coverage: Dimensions


@dataclass(frozen=True, slots=True)
class MenuEntry:
    section: str
    text: str
    href: str


@dataclass(frozen=True)
class SiteView:
    """`site` in every template."""

    title: str
    repository: str | None
    published: Link | None
    # What the verdicts were judged for.
    presented: str
    basis: str
    # The CI run, in a few words.
    tested: str
    source: bool
    menu: list[MenuEntry] = field(default_factory=list)
    prose: list[Link] = field(default_factory=list)
