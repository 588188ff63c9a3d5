"""Works out each claim's history from the archived CI runs. History is only shown, and never changes a verdict."""

from collections import defaultdict
from functools import cached_property
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from pydantic import Field

from evidence_site.model.archive import (
    LETTERS,
    QUALIFIED,
    Changes,
    ClaimHistory,
    CommitRange,
    Entry,
    HistoryAnswer,
    Point,
    Roster,
)
from evidence_site.model.base import Document
from evidence_site.model.comparing import compare, summaries_in
from evidence_site.model.errors import UnknownId
from evidence_site.model.states import State, Word, totals_by_word

RECENT_COMMITS = 20

_ABSENT = "-"
_FAILING = LETTERS[State.FAILING]
# Not in an entry: `inputs_unchanged`, with a remark that withholds it.
_UNCHANGED_WITHHELD = "j"
_STATES = {letter: state for state, letter in LETTERS.items()}
_STATES |= {QUALIFIED: State.PROVEN, _UNCHANGED_WITHHELD: State.INPUTS_UNCHANGED}
_WITHHELD = QUALIFIED + _UNCHANGED_WITHHELD
_WORDS = {letter: Word.of(state, withheld=letter in _WITHHELD) for letter, state in _STATES.items()}
_SUPPORTED = "".join(letter for state, letter in LETTERS.items() if state.supports)
# Only these say that the test ran at that very commit.
_PASSED = LETTERS[State.PROVEN] + QUALIFIED


class ArchivedRuns(Document):
    """The archived CI runs of HEAD and its first-parent ancestors, as they were read from the archive's branch."""

    branch: str
    commits: list[str] = Field(description="HEAD and its first parents.")
    entries: list[Entry]
    rosters: dict[str, Roster]
    today: Roster = Field(description="The claims as they are worded now.")
    warnings: list[str] = Field(description="On each unreadable entry, and on a shallow clone.")


class _Row(NamedTuple):
    entry: Entry
    roster: Roster


class CommitMark(NamedTuple):
    """One commit in the row of marks that shows a claim's recent history."""

    commit: str
    # Of the commit's newest run. None where nothing is known.
    verdict: Word | None
    flaky: bool = False
    reworded: bool = False
    # A run was kept, and had no such claim.
    unclaimed: bool = False


def _guarantees(entry: Entry, roster: Roster) -> dict[str, object]:
    """Return the fields of a `Point` in the history that count the guaranteed claims of one archived CI run."""
    letters, qualified = entry.states, entry.states.count(QUALIFIED.upper())
    totals = {state: letters.count(letter.upper()) for state, letter in LETTERS.items()}
    verdicts = totals_by_word(()) | {Word(state): number for state, number in totals.items()}
    unchanged = sum(letters[roster.ids.index(claim)].isupper() for claim in entry.withheld or () if claim in roster.ids)
    verdicts[Word.INPUTS_UNCHANGED] -= unchanged
    verdicts[Word.UNCONFIRMED] = qualified + unchanged
    totals[State.PROVEN] += qualified
    return {"guarantees": totals, "qualified_guarantees": qualified, "verdicts": verdicts}


class History:
    """Answers questions about past CI runs, such as since when a claim has held.

    Each claim's past is one string with a letter for each run, so that thousands of claims cost little.
    """

    def __init__(self, runs: ArchivedRuns) -> None:
        """Order the archived CI runs from the newest to the oldest."""
        self.branch, self.warnings, self._commits = runs.branch, runs.warnings, runs.commits
        self._claims = runs.today.wordings_by_id()
        self._depths = {commit: depth for depth, commit in enumerate(runs.commits)}
        rows = (_Row(entry, runs.rosters[entry.roster]) for entry in runs.entries)
        self._records = sorted(rows, key=self._age, reverse=True)
        self._at: dict[str, list[int]] = defaultdict(list)
        for index, record in enumerate(self._records):
            self._at[record.entry.commit].append(index)
        self._strips: dict[tuple[object, ...], tuple[CommitMark, ...]] = {}

    def _age(self, record: _Row) -> tuple[object, ...]:
        entry = record.entry
        return -self._depths[entry.commit], entry.produced_at, entry.run.attempt if entry.run else 1, entry.sequence

    # All claims

    @cached_property
    def trend(self) -> list[Point]:
        """Every archived run, newest first, with the number of guarantees that had each verdict."""
        return [
            point.model_copy(update=_guarantees(*record))
            for point, record in zip(self._points, self._records, strict=True)
        ]

    @cached_property
    def changes(self) -> Changes | None:
        """How the claims changed between the two newest commits that have an archived CI run."""
        newest = [self._records[indexes[0]] for indexes in list(self._at.values())[:2]]
        if len(newest) < 2:
            return None
        later, earlier = (summaries_in(*record) for record in newest)
        return compare(CommitRange(after=newest[1].entry.commit, until=newest[0].entry.commit), earlier, later)

    def answer(self, claim_id: str | None = None) -> HistoryAnswer:
        """Return the history of one claim, or that of all guarantees if no claim is given."""
        if claim_id is None:
            return HistoryAnswer(branch=self.branch, entries=self.trend, changes=self.changes, warnings=self.warnings)
        summary, letters = self.claim(claim_id), self._letters(claim_id)
        flaky, reworded = self._flaky_commits(claim_id, letters), self._rewordings.get(claim_id, ())
        entries = [
            point.model_copy(
                update={
                    "state": state,
                    "verdict": _WORDS[letters[index]],
                    "qualified": letters[index] in _WITHHELD,
                    "flaky": point.commit in flaky,
                    "reworded": index in reworded,
                }
            )
            for index, point in enumerate(self._points)
            if (state := _STATES.get(letters[index]))
        ]
        return HistoryAnswer(branch=self.branch, claim=summary, entries=entries, warnings=self.warnings)

    # One claim

    def claim(self, claim_id: str) -> ClaimHistory:
        """Sum up one claim's verdicts in past CI runs. This also works for a claim that has since been removed."""
        letters, points = self._letters(claim_id), self._points
        reworded = self._rewordings.get(claim_id, [])
        held = len(letters) - len(letters.lstrip(_SUPPORTED)) if claim_id in self._worded_as_last_run else 0
        held = min(held, reworded[0] + 1) if reworded else held
        since = points[held - 1] if held else None
        failed = letters.find(_FAILING)
        return ClaimHistory(
            id=claim_id,
            runs=len(letters) - letters.count(_ABSENT),
            holds_since=since,
            gaps_since=self._gaps_since[since.commit] if since else 0,
            last_failed=points[failed] if failed >= 0 else None,
            broke=self._last_break(letters, failed) if failed >= 0 else None,
            last_reworded=points[reworded[0]] if reworded else None,
            flaky=len(self._flaky_commits(claim_id, letters)),
        )

    def _last_break(self, letters: str, last_failure: int) -> CommitRange | None:
        """Return the commits from a claim's last good verdict to the first failure after it.

        `last_failure` is the index of its newest failure. A commit at which it both passed and failed broke nothing.
        """
        first_failed = self._points[last_failure].commit
        for letter, point in zip(letters[last_failure:], self._points[last_failure:], strict=True):
            if letter == _FAILING:
                first_failed = point.commit
            elif point.commit == first_failed:
                # With `inputs_unchanged` the test did not run at this commit, so the failure there outweighs it.
                if letter in _PASSED:
                    return None
            elif letter in _SUPPORTED + _WITHHELD:
                return CommitRange(after=point.commit, until=first_failed)
        return None

    def strip(self, claim_id: str) -> tuple[CommitMark, ...]:
        """Return a claim's verdict at each recent commit, newest first.

        Claims with the same past share one tuple, so that it is rendered once.
        """
        letters, (commits, entries) = self._letters(claim_id), self._recent
        flaky = frozenset(self._flaky_commits(claim_id, letters).intersection(commits))
        reworded = frozenset(self._points[i].commit for i in self._rewordings.get(claim_id, ()) if i < entries)
        key = (letters[:entries], flaky, reworded)
        if key not in self._strips:
            newest = ((commit, letters[self._at[commit][0]] if commit in self._at else _ABSENT) for commit in commits)
            self._strips[key] = tuple(
                CommitMark(
                    commit,
                    _WORDS.get(letter),
                    commit in flaky,
                    commit in reworded,
                    letter == _ABSENT and commit in self._at,
                )
                for commit, letter in newest
            )
        return self._strips[key]

    def _letters(self, claim_id: str) -> str:
        """Return a claim's verdicts as a string with one letter for each run, newest first."""
        if claim_id not in self._columns:
            raise UnknownId("claim", claim_id, self._columns)
        return self._matrix[self._columns[claim_id] :: len(self._columns) + 1]

    def _flaky_commits(self, claim_id: str, letters: str) -> set[str]:
        """Find the commits at which a claim both failed and passed, or passed only on a retry."""
        flaky = set(self._retried.get(claim_id, ()))
        if _FAILING not in letters:
            return flaky
        for commit, indexes in self._rerun.items():
            runs = letters[indexes[0] : indexes[-1] + 1]
            if _FAILING in runs and any(letter in runs for letter in _PASSED + _SUPPORTED):
                flaky.add(commit)
        return flaky

    # Worked out once

    @cached_property
    def _points(self) -> list[Point]:
        depths = [-1, *(self._depths[record.entry.commit] for record in self._records)]
        return [
            Point(
                commit=e.commit, produced_at=e.produced_at, run=e.run, publication=e.state, gap=max(at - newer - 1, 0)
            )
            for e, (newer, at) in zip((record.entry for record in self._records), pairwise(depths), strict=True)
        ]

    @cached_property
    def _gaps_since(self) -> dict[str, int]:
        return {commit: self._depths[commit] - newer for newer, commit in enumerate(self._at)}

    @cached_property
    def _recent(self) -> tuple[list[str], int]:
        """The recent commits that a claim's page shows, and how many archived CI runs those commits have."""
        oldest = self._depths[self._records[-1].entry.commit] if self._records else -1
        commits = self._commits[: min(RECENT_COMMITS, oldest + 1)]
        return commits, sum(len(self._at.get(commit, ())) for commit in commits)

    @cached_property
    def _columns(self) -> dict[str, int]:
        rosters = {record.entry.roster: record.roster.ids for record in self._records}
        return {claim: column for column, claim in enumerate(sorted(set(self._claims).union(*rosters.values())))}

    @cached_property
    def _matrix(self) -> str:
        """All archived verdicts as one string of letters: a row for each CI run, a column for each claim, and a filler
        at each row's end.
        """
        every, rows, ids = list(self._columns), list[str](), None
        for record in self._records:
            if record.roster.ids != ids:
                ids = record.roster.ids
                places = dict(zip(ids, range(len(ids)), strict=True))
                pick = None if ids == every else itemgetter(*(places.get(claim, -1) for claim in every), -1)
            letters = record.entry.states.lower() + _ABSENT
            for place in (places[claim] for claim in record.entry.withheld or () if claim in places):
                letters = letters[:place] + _UNCHANGED_WITHHELD + letters[place + 1 :]
            rows.append("".join(pick(letters)) if pick else letters)
        return "".join(rows)

    @cached_property
    def _rewordings(self) -> dict[str, list[int]]:
        """For each claim, the indexes of the runs in which its wording had just changed, newest first."""
        found = defaultdict(list)
        for index, (later, earlier) in enumerate(pairwise(record.roster for record in self._records)):
            if later is not earlier:
                before = earlier.wordings_by_id()
                for claim, wording in later.wordings_by_id().items():
                    if before.get(claim, wording).isdisjoint(wording):
                        found[claim].append(index)
        return found

    @cached_property
    def _worded_as_last_run(self) -> set[str]:
        last = self._records[0].roster.wordings_by_id() if self._records else {}
        return {claim for claim, wording in self._claims.items() if wording & last.get(claim, set())}

    @cached_property
    def _retried(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for record in self._records:
            for claim in record.entry.flaky:
                found[claim].append(record.entry.commit)
        return found

    @cached_property
    def _rerun(self) -> dict[str, list[int]]:
        return {commit: indexes for commit, indexes in self._at.items() if len(indexes) > 1}
