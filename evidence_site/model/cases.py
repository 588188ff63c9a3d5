"""The types in which every test report is represented, whatever its format, and helpers for test names."""

import fnmatch
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from evidence_site.model.states import Declined, Outcome

WHOLE_FILE = ""

_PIECES = re.compile(r""""(?:[^"\\]|\\.)*"|'\\?.'|\w+|.""", re.DOTALL)

Spellings = Callable[[str], Iterable[str]]


@dataclass(slots=True)
class Case:
    """The result of one test case in a runner's report.

    The format's parser fills it in as the report spells it. The test runner's adapter then sets `path` and `name`.
    """

    # In the end, what a claim writes after "::". WHOLE_FILE is a script, or a file that did not load.
    name: str
    outcome: Outcome
    seconds: float = 0.0
    message: str = ""
    # The product's own words on why this is an error. Unlike a message, they may go into the ledger.
    reason: str = ""
    flaky: bool = False
    reused: bool = False
    file: str = ""
    classname: str = ""
    suites: tuple[str, ...] = ()
    # Whatever else the format says, for the preset that knows what it means.
    details: dict[str, str] | None = None
    # The repository's files that it may be in, where the preset knows better than its `file` and its name say.
    fits: list[str] | None = None
    path: str = ""
    # False for a test that the runner found and did not run to its end. Its outcome then says nothing.
    ran: bool = True
    # What kind of skip it is. Its `message` is the reason that the test gave.
    declined: Declined = Declined.SKIPPED
    # Of a failure: the error's own line, without its trace. Of a chain, the one that was raised last.
    error: str = ""
    # Of a failure: true if one of the test's own checks failed, false for a crash, and None if that is not known.
    check_failed: bool | None = None
    # The runner counted its checks, and there were none.
    no_checks: bool = False

    def decline(self, how: Declined, why: str = "") -> None:
        """Mark this case as skipped, with the kind of skip and its reason."""
        self.outcome, self.declined, self.message = Outcome.SKIP, how, why


@dataclass
class ParsedReport:
    """A test report as its format's parser read it, before its cases are matched to the repository's files."""

    format: str
    cases: list[Case] = field(default_factory=list)
    # Results that the format gives a group of cases, beside those of the cases in it.
    parents: list[Case] = field(default_factory=list)
    # It names every test of the files in it, even those that a filter left out.
    lists_all: bool = False
    # The run failed in a way that none of its cases accounts for.
    failure: str | None = None
    # The runner says that it gave up early.
    stopped: str | None = None
    # For each file, from the runner's root, all that the runner found in it before any filter.
    collected: dict[str, list[str]] = field(default_factory=dict)
    # Left by the preset, by repository path: what a whole run of the file has results for, or why that is unknown.
    expected: dict[str, list["Expected"]] = field(default_factory=dict)
    doubts: dict[str, str] = field(default_factory=dict)

    def note_failed_run(self, words: str = "its totals count a failure that none of its tests shows") -> None:
        """Record that the run as a whole failed, unless a failed case already explains that."""
        if not any(case.outcome.failed for case in (*self.cases, *self.parents)):
            self.failure = words


class Expected(NamedTuple):
    """A test that must have a result in a report for its file to count as run completely."""

    name: str
    # How many cases it covers, where that is known. With WHOLE_FILE for a name, the file's count.
    at_least: int = 1
    # For a name that the runner fills in or renames: a regular expression for the whole of it.
    spelled: str | None = None


class Stray(NamedTuple):
    """A result in a test report that is not stored as evidence. If it has no `reason`, its test is not in the
    checkout.
    """

    what: str
    outcome: Outcome
    reason: str | None = None


@dataclass
class Reading:
    """A test report after its cases were matched to files. Paths are relative to the repository's root."""

    cases: list[Case] = field(default_factory=list)
    strays: list[Stray] = field(default_factory=list)
    # The runner's own account of what a file holds. For such a file the source is not consulted.
    expected: dict[str, list[Expected]] = field(default_factory=dict)
    # Why this report cannot show that a file ran whole. It then proves single cases only.
    doubts: dict[str, str] = field(default_factory=dict)
    # A failure of the run as a whole, which turns its passes into errors.
    run_failure: str | None = None

    @property
    def has_failure(self) -> bool:
        return any(c.outcome.failed for c in self.cases) or any(s.outcome.failed for s in self.strays)


def covering_names(name: str, separators: Sequence[str]) -> Iterator[str]:
    """Yield every name that selects this test case: "" for its file, its own name, and each group around it."""
    yield WHOLE_FILE
    if name:
        yield name
    for separator in separators:
        end = name.find(separator, 1)
        while end != -1:
            yield name[:end]
            end = name.find(separator, end + 1)


def matches_glob(glob: str, name: str) -> bool:
    """Return whether a case's name matches a glob, in which `*` stands for any text and `?` for one character.

    A backslash before either makes it an ordinary character, which a bracket always is.
    """
    return _compiled(glob).match(name) is not None


def may_start_match(glob: str, start: str) -> bool:
    """Return whether some name that begins with `start` could match a glob."""
    for piece, character in zip([*re.findall(r"\\[*?]|.", glob, re.DOTALL), ""], start, strict=False):
        if piece == "*":
            return True
        if piece != "?" and piece[-1:] != character:
            return False
    return True


@lru_cache(maxsize=1024)
def _compiled(glob: str) -> re.Pattern[str]:
    return re.compile(fnmatch.translate(re.sub(r"\\([*?])|(\[)", r"[\1\2]", glob)))


def fitting(typed: Iterable[str], real: Collection[str], spellings: Spellings) -> dict[str, list[str]]:
    """Map each `typed` test name that is not among the `real` ones to the real names that can be spelled that way."""
    fits: dict[str, list[str]] = {name: [] for name in typed if name and name not in real}
    if not fits:
        return fits
    for name in sorted(real):
        for spelling in fits.keys() & spellings(name):
            fits[spelling].append(name)
    return fits


def resolve(typed: Iterable[str], real: Collection[str], spellings: Spellings) -> dict[str, str]:
    """Map each typed test name to the real name that it means. One that fits none, or several, maps to itself."""
    meant = {name: name for name in typed}
    return meant | {name: fits[0] for name, fits in fitting(meant, real, spellings).items() if len(fits) == 1}


def without_parameters(name: str) -> str:
    """Remove the bracketed parameters from a test's name.

    `Shop.Cart("a.b",1)+Empty[2]` becomes `Shop.Cart+Empty`. Parameters may hold the characters that separate a name's
    parts.
    """
    kept, depth = [], 0
    for piece in _PIECES.findall(name):
        if piece in "([<":
            depth += 1
        if not depth:
            kept.append(piece)
        elif piece in ")]>":
            depth -= 1
    return "".join(kept)
