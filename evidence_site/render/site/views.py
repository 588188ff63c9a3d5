"""Defines the small values that templates are given, such as list rows, pagers and bars."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from evidence_site.model.coverage import Dimensions
from evidence_site.model.expiry import recounts
from evidence_site.model.paths import join_test
from evidence_site.model.runs import CaseResult
from evidence_site.model.states import Outcome, Word, totals_by_word
from evidence_site.model.strength import TriedBreak
from evidence_site.model.verdicts import Verdict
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
    """A page that is yet to be rendered: its path, its template and the template's variables."""

    path: str
    template: str
    # The entry of the main menu that it belongs to.
    section: str
    context: dict[str, Any]


class File(NamedTuple):
    """A file of the site whose content is ready."""

    path: str
    content: str | bytes


@dataclass(frozen=True, slots=True)
class Row:
    """A claim, feature, rule or the like as one line of a list on a page. `href` is relative to the site's root."""

    id: str
    title: str
    href: str | None
    look: Chip | None
    flags: tuple[str, ...] = ()
    detail: str = ""
    error: str = ""


@dataclass(frozen=True, slots=True)
class Truncated(Generic[Item]):
    """The first items of a list, and how many more were left off."""

    shown: Sequence[Item]
    more: int

    def __bool__(self) -> bool:
        return bool(self.shown)

    @property
    def total(self) -> int:
        return len(self.shown) + self.more


def truncated(items: Sequence[Item], length: int = PREVIEW_LENGTH) -> Truncated[Item]:
    """Keep the first `length` items of a list, and count the rest."""
    return Truncated(items[:length], max(len(items) - length, 0))


@dataclass(frozen=True, slots=True)
class Pager:
    """The links between the pages of a long list, relative to the page. In the field `pages`, a link with no text
    stands for an ellipsis.
    """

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
    """Split a list into pages, and yield each one's file name, items and pager. An empty list still has one page."""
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
    """The part of a bar chart that stands for one verdict. `start` and `width` are in percent."""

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


@dataclass(frozen=True)
class Tally:
    """How many claims have each verdict. `later` has the counts as they will be after each day on which a manual test's
    sign-off expires.
    """

    totals: Mapping[Word, int]
    later: Sequence["Tally"] = ()
    after: str = ""

    @property
    def whole(self) -> int:
        return sum(self.totals.values())

    @property
    def unsupported(self) -> int:
        return self.whole - self.totals[Word.PROVEN] - self.totals[Word.INPUTS_UNCHANGED]

    @property
    def legend(self) -> dict[Word, int]:
        """The number of claims with each verdict, for a chart's legend. `unconfirmed` is left out if no claim has
        it.
        """
        return {word: number for word, number in self.totals.items() if number or word is not Word.UNCONFIRMED}

    @property
    def bar(self) -> list[Segment]:
        return bar_of(self.totals)


def tally_of(verdicts: Sequence[Verdict]) -> Tally:
    """Count these verdicts as they are now, and as they will be when each manual test's sign-off has expired."""
    later = [Tally(totals, after=str(day)) for day, totals in recounts(verdicts)]
    return Tally(totals_by_word(verdict.verdict for verdict in verdicts), later)


class JobOutcome(NamedTuple):
    """How a test ended in one CI job. `doubt` says if that job's checkout was not clean."""

    job: str
    outcome: Outcome
    doubt: str


class RunView(NamedTuple):
    """One run of a test, for display. `remarks` has its numbers of cases and its duration, and `when` its time and
    place.
    """

    outcome: Outcome
    commit: Link
    ci: Link | None
    remarks: str
    when: str
    legs: tuple[JobOutcome, ...]


class CommitSpanView(NamedTuple):
    """A small diagram that joins the tested commit to the published one, and says what changed in between."""

    # Its state, and whether the line is whole, dashed or broken.
    classes: str
    start: Link
    words: str
    comparison: Link | None
    end: Link | None


@dataclass(frozen=True, slots=True)
class CaseView:
    """The result of one test case, with the CI jobs in which it ended that way."""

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
        """The failure's full output, or "" if that adds nothing to its one-line error."""
        message = (self.result.message or "").strip()
        return "" if message == self.error else message


def grouped_cases(cases: Iterable[CaseResult]) -> list[CaseView]:
    """Merge identical results of a case from several CI jobs into one, which lists those jobs."""
    views: dict[tuple[object, ...], CaseView] = {}
    for case in cases:
        view = views.setdefault((case.key, case.outcome, case.flaky, case.error, case.message), CaseView(case, []))
        if case.job and case.job not in view.jobs:
            view.jobs.append(case.job)
    return list(views.values())


class ChangedFile(NamedTuple):
    """A file that has changed since a test ran."""

    file: Link
    uncommitted: bool
    # No claim names it, and the test was seen to use it.
    observed: bool
    deleted: bool


class DiffLine(NamedTuple):
    """One line of a diff. Its `kind` is added, removed, same or gap."""

    kind: str
    text: str


def diff_lines(lines: Sequence[str]) -> tuple[DiffLine, ...]:
    """Classify the lines of a unified diff for display, and drop its header."""
    kinds = {"+": "added", "-": "removed", "@": "gap"}
    start = next((index for index, line in enumerate(lines) if line.startswith("@@")), -1) + 1
    return tuple(
        DiffLine(kinds.get(line[:1], "same"), "…" if line.startswith("@") else visible(line)) for line in lines[start:]
    )


def visible(line: str) -> str:
    """Shorten a long line, and spell out control and text-direction characters, which could disguise code."""
    return _UNSEEN.sub(lambda found: f"<U+{ord(found[0]):04X}>", cut(line, _LINE_CHARACTERS))


class BreakView(NamedTuple):
    """One mutant, which is a deliberate fault in the code, with a link to its line and its diff."""

    tried: TriedBreak
    place: Link
    diff: tuple[DiffLine, ...]


class ReachView(NamedTuple):
    """The files and functions that a test was seen to use. Those that few other tests use come first."""

    files: Truncated[Link]
    functions: Truncated[Link]


@dataclass(frozen=True, slots=True)
class CoveredFile:
    """A file with its code coverage."""

    file: Link
    coverage: Dimensions


@dataclass(frozen=True, slots=True)
class MenuEntry:
    """One link of the site's main menu."""

    section: str
    text: str
    href: str


@dataclass(frozen=True)
class SiteView:
    """The facts about the whole site that every template gets as `site`, such as its title and menu."""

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
