"""Decides a test's state from the facts about it. docs/reference/states.md shows the rules as a table."""

from enum import Enum
from typing import NamedTuple

from evidence_site.model.ledger import Execution
from evidence_site.model.states import Declined, Outcome, State, Tree
from evidence_site.model.words import changed_and_used, count, few, short

# A release keeps it. Raise it when a change can give the same evidence another verdict.
RULES_VERSION = 3

_DEEPEN = " This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
_FAILURES = {Outcome.FAIL: "failed", Outcome.TIMEOUT: "timed out", Outcome.ERROR: "ended in an error"}
_TREES = {Tree.DIRTY: "had", Tree.UNKNOWN: "may have had"}


class Reason(Enum):
    """Why a test has its state. Each reason has a word for JSON, the number of its rule in the manual's table of
    states, and the state that it gives.
    """

    NO_TEST = "no_test", 1, State.NO_TEST
    NO_RUNNER = "no_runner", 2, State.UNRUNNABLE
    NOT_RECORDED = "not_recorded", 3, State.NOT_RUN
    LEFT_OUT = "left_out", 3, State.NOT_RUN
    JOB_ABSENT = "job_absent", 3, State.NOT_RUN
    PARTIAL = "partial", 4, State.NOT_RUN
    SKIPPED = "skipped", 4, State.NOT_RUN
    CASES_SKIPPED = "cases_skipped", 4, State.NOT_RUN
    OFF_DISK = "off_disk", 4, State.NOT_RUN
    MISTYPED = "mistyped", 2, State.UNRUNNABLE
    UNLINKED = "unlinked", 4, State.NOT_RUN
    OTHER_COPY = "other_copy", 4, State.NOT_RUN
    UNSTARTED = "unstarted", 5, State.FAILING
    FAILED = "failed", 5, State.FAILING
    COMMIT_UNKNOWN = "commit_unknown", 6, State.STALE
    OTHER_HISTORY = "other_history", 7, State.STALE
    OTHER_TEXT_RAN = "other_text_ran", 8, State.STALE
    INPUT_CHANGED = "input_changed", 9, State.STALE
    REWORDED = "reworded", 9, State.STALE
    ATTACHMENT_CHANGED = "attachment_changed", 9, State.STALE
    EXPIRED = "expired", 9, State.STALE
    NOTHING_CHANGED = "nothing_changed", 10, State.PROVEN
    RUN_NOT_CLEAN = "run_not_clean", 11, State.INPUTS_UNCHANGED
    PRESENTED_NOT_CLEAN = "presented_not_clean", 12, State.INPUTS_UNCHANGED
    NO_INPUT_CHANGED = "no_input_changed", 13, State.INPUTS_UNCHANGED
    SAME_CONTENT = "same_content", 13, State.INPUTS_UNCHANGED
    CANNOT_VOUCH = "cannot_vouch", 14, State.STALE

    def __init__(self, word: str, row: int, state: State) -> None:
        self.word, self.row, self.state = word, row, state


_NOT_ABOUT_IT = (Reason.OTHER_COPY, Reason.UNLINKED)


class Withheld(NamedTuple):
    """A reason why a test's recorded pass does not count, or why it has no result, with a sentence for the user."""

    reason: Reason
    detail: str


class Difference(NamedTuple):
    """What changed between the commit on which a test ran and the revision that is judged.

    `contained` says that the commit is an ancestor. `total` counts all changed paths, `sample` names a few, and
    `inputs` has those that the test depends on.
    """

    contained: bool
    total: int
    sample: tuple[str, ...]
    inputs: tuple[str, ...]
    # Those of `inputs` that no claim names, and that the test was seen to use.
    observed: tuple[str, ...] = ()


class Content(NamedTuple):
    """How the file digests stored with a test result compare with the judged revision, for when its commit is not in
    the history.
    """

    same_tree: bool
    # Inputs, and files that the test used, whose digests differ or were not kept.
    differing: tuple[str, ...]


class Facts(NamedTuple):
    """Everything that one test's state depends on. The defaults mean no test, no run and no comparison."""

    test: str | None = None
    owned: bool = False
    execution: Execution | None = None
    difference: Difference | None = None
    shallow: bool = False
    digest_matches: bool = False
    cannot_vouch: str | None = "it is not known which files the test depends on"
    presented_tree: Tree = Tree.UNKNOWN
    later_failure: Execution | None = None
    withheld: Withheld | None = None
    # Inputs that had uncommitted edits in the run.
    edited: tuple[str, ...] = ()
    # Changed sources that are no inputs, and that its reach cannot clear.
    uncleared: tuple[str, ...] = ()
    # Where the row's commit is not in this history, and it has digests.
    content: Content | None = None
    by_hand: bool = False


class Decision(NamedTuple):
    """A test's state, with the reason and a sentence on it. `capped_by` is a later failure that overrules a pass."""

    reason: Reason
    detail: str
    changed: tuple[str, ...] = ()
    current: bool = False
    capped_by: Execution | None = None

    @property
    def state(self) -> State:
        return State.STALE if self.capped_by else self.reason.state


def decide(facts: Facts) -> Decision:
    """Return a test's state, given its latest result and what has changed since."""
    verdict = _first_matching_row(facts)
    failure = facts.later_failure
    if failure and verdict.state.supports:
        # The monotone rule: a record from outside the ledger can withhold a good state, never grant one.
        run = f"{failure.origin} run" + (f" {failure.run.id}" if failure.run else "")
        detail = f"The {run} of {failure.at} {_FAILURES[failure.outcome]} at {short(failure.commit)}."
        return verdict._replace(detail=detail, current=False, capped_by=failure)
    return verdict


def _first_matching_row(facts: Facts) -> Decision:
    """Decide a test's state by trying the rules in the order of the manual's table of states, and return the first
    decision that fits.
    """
    run, withheld = facts.execution, facts.withheld
    if facts.test is None:
        return Decision(Reason.NO_TEST, "No test is named.")
    if not facts.owned:
        return Decision(*withheld or (Reason.NO_RUNNER, f"No runner in evidence.toml runs {facts.test}."))
    # A failure stands, unless it is a failure of other code or another test.
    if withheld and (run is None or run.outcome is Outcome.PASS or withheld.reason in _NOT_ABOUT_IT):
        return Decision(*withheld)
    if run is None:
        nothing = "Nobody has signed off this procedure." if facts.by_hand else "No run of this test is recorded."
        return Decision(Reason.NOT_RECORDED, nothing)
    return _after_a_pass(facts, facts.test, run) if run.outcome is Outcome.PASS else _without_a_pass(run)


def _without_a_pass(run: Execution) -> Decision:
    """Decide the state of a test whose latest run failed or was skipped."""
    ending = short(run.commit) + (f" ({run.reason.rstrip('.')})." if run.reason else ".")
    if run.unstarted:
        return Decision(Reason.UNSTARTED, f"The runner could not start at {ending}")
    if run.outcome is not Outcome.SKIP:
        return Decision(Reason.FAILED, f"The test {_FAILURES[run.outcome]} at {ending}")
    if run.partial:
        return Decision(Reason.PARTIAL, f"Only part of the test ran at {ending}")
    marks = {skips.kind for skips in run.skips or ()}
    if len(marks) == 1 and (mark := marks.pop()) is not Declined.SKIPPED:
        return Decision(Reason.SKIPPED, f"The test was marked as {mark} at {ending}")
    return Decision(Reason.SKIPPED, f"The test was skipped at {ending}")


def _after_a_pass(facts: Facts, test: str, run: Execution) -> Decision:
    """Decide the state of a test whose latest run passed, by what has changed since."""
    commit, difference = short(run.commit), facts.difference
    if difference and difference.contained:
        return _compared(facts, test, run, difference)
    if verdict := _by_content(facts, test, run):
        return verdict

    changed: tuple[str, ...] = ()
    if difference:
        changed = difference.inputs
    elif facts.content:
        changed = facts.content.differing
    differs = f" Its content differs too: {few(changed)}." if changed and facts.content else ""
    way_out = "" if facts.by_hand else " After a squash or rebase, use `evidence-site run --needed`, then commit."
    if difference:
        detail = f"The run's commit {commit} is not in this history.{differs}{way_out}"
        return Decision(Reason.OTHER_HISTORY, detail, changed if differs else ())
    if facts.shallow:
        way_out = _DEEPEN
    return Decision(
        Reason.COMMIT_UNKNOWN, f"Git cannot compare with the run's commit {commit}.{differs}{way_out}", changed
    )


def _by_content(facts: Facts, test: str, run: Execution) -> Decision | None:
    """Decide by file content, for a pass whose commit is not in this history. Return None if that shows nothing.

    The result is at best `inputs_unchanged`, never `proven`.
    """
    content, doubt = facts.content, _doubt_about_trees(run.working_tree, facts.presented_tree)
    if content is None or not facts.digest_matches:
        return None
    gone = f"The run's commit {short(run.commit)} is not in this history, but the content"
    if content.same_tree and not content.differing:
        return Decision(Reason.SAME_CONTENT, f"{gone} of every file matches.{doubt}", current=not doubt)
    if facts.difference:
        verdict = _compared(facts, test, run, facts.difference)
        if verdict.reason is Reason.NO_INPUT_CHANGED:
            return verdict._replace(
                reason=Reason.SAME_CONTENT, detail=f"{gone} of the claim's files matches. {verdict.detail}"
            )
    elif facts.cannot_vouch is None and not content.differing:
        detail = f"{gone} of the claim's files matches. What else changed is not known."
        return Decision(Reason.SAME_CONTENT, detail + _DEEPEN if facts.shallow else detail)
    return None


def _compared(facts: Facts, test: str, run: Execution, difference: Difference) -> Decision:
    """Decide the state of a passed test from the paths that git says have changed since its run."""
    commit = short(run.commit)
    if difference.inputs:
        detail = f"Changed since the run at {commit}: {changed_and_used(difference.inputs, difference.observed)}."
        return Decision(Reason.INPUT_CHANGED, detail, difference.inputs)
    differing = set(facts.edited)
    if not facts.digest_matches:
        differing.add(test)
    if other_text := tuple(sorted(differing)):
        detail = f"The run at {commit} used another version of {few(other_text)}."
        return Decision(Reason.OTHER_TEXT_RAN, detail, other_text)

    doubt = _doubt_about_trees(run.working_tree, facts.presented_tree)
    if not difference.total:
        passed = f"Passed at {commit}; nothing has changed since that run."
        if not doubt:
            return Decision(Reason.NOTHING_CHANGED, passed, current=True)
        clean_run = run.working_tree is Tree.CLEAN
        return Decision(Reason.PRESENTED_NOT_CLEAN if clean_run else Reason.RUN_NOT_CLEAN, passed + doubt)

    moved = f"{count(difference.total, 'path')} changed since the run at {commit}"
    moved += f" ({few(difference.sample, total=difference.total)})"
    if facts.cannot_vouch is None:
        if facts.uncleared:
            doubt += f" It needs a run, as the test may depend on {few(facts.uncleared)}."
        return Decision(
            Reason.NO_INPUT_CHANGED,
            f"{moved}, but nothing that the claim names or that its test was seen to use.{doubt}",
            current=not doubt,
        )
    return Decision(Reason.CANNOT_VOUCH, f"{moved}. Any change may matter, because {facts.cannot_vouch}.")


def _doubt_about_trees(run_tree: Tree, presented_tree: Tree) -> str:
    """Return a sentence if the working tree was not clean when the test ran, or is not clean in the revision being
    judged, and otherwise "".
    """
    if run_tree is not Tree.CLEAN:
        return f" The tests ran on a checkout that {_TREES[run_tree]} uncommitted changes."
    if presented_tree is not Tree.CLEAN:
        return f" The checkout that was judged {_TREES[presented_tree]} uncommitted changes."
    return ""
