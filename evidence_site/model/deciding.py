"""The one function that decides a test's state. docs/states.md shows it as a table of 14 rows."""

from dataclasses import dataclass, replace

from evidence_site.model.ledger import Execution
from evidence_site.model.states import Outcome, State, Tree
from evidence_site.model.words import count, few, short

_FAILURES = {Outcome.FAIL: "failed", Outcome.TIMEOUT: "timed out", Outcome.ERROR: "ended in an error"}
_TREES = {Tree.DIRTY: "dirty", Tree.UNKNOWN: "unknown (not measured clean)"}


@dataclass(frozen=True, slots=True)
class Difference:
    """What differs between an execution's commit and the presented revision, as one route sees it."""

    contained: bool
    total: int
    sample: tuple[str, ...]
    inputs: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Facts:
    """Everything that a state depends on. Each default is the value that proves nothing."""

    test: str | None = None
    owned: bool = False
    execution: Execution | None = None
    difference: Difference | None = None
    shallow: bool = False
    digest_matches: bool = False
    cannot_vouch: str | None = "nothing is known about its inputs"
    presented_tree: Tree = Tree.UNKNOWN
    later_failure: Execution | None = None


@dataclass(frozen=True, slots=True)
class Verdict:
    row: int
    state: State
    detail: str
    changed: tuple[str, ...] = ()
    current: bool = False
    capped_by: Execution | None = None


def decide(facts: Facts) -> Verdict:
    verdict = _first_matching_row(facts)
    failure = facts.later_failure
    if failure and verdict.state.supports:
        # The monotone rule: a record from outside the ledger can withhold a good state, never grant one.
        run = f"{failure.origin} run" + (f" {failure.run.id}" if failure.run else "")
        detail = f"The {run} of {failure.at} {_FAILURES[failure.outcome]} at {short(failure.commit)}."
        return replace(verdict, state=State.STALE, detail=detail, current=False, capped_by=failure)
    return verdict


def _first_matching_row(facts: Facts) -> Verdict:
    run, difference = facts.execution, facts.difference
    if facts.test is None:
        return Verdict(1, State.NO_TEST, "No test is named.")
    if not facts.owned:
        return Verdict(2, State.UNRUNNABLE, f"No runner owns {facts.test}.")
    if run is None:
        return Verdict(3, State.NOT_RUN, "No run of this test is recorded.")

    commit = short(run.commit)
    why = f" ({run.reason.rstrip('.')})." if run.reason else "."
    if run.outcome is Outcome.SKIP:
        what = "did not run whole" if run.partial else "declined to run, and was skipped"
        return Verdict(4, State.NOT_RUN, f"The test {what} at {commit}{why}")
    if run.outcome is not Outcome.PASS:
        return Verdict(5, State.FAILING, f"The test {_FAILURES[run.outcome]} at {commit}{why}")

    if difference is None:
        way_out = (
            "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."
            if facts.shallow
            else "If a squash or rebase dropped it, use `evidence-site run --needed`, then commit."
        )
        return Verdict(6, State.STALE, f"Git cannot compare with the run's commit {commit}. {way_out}")
    if not difference.contained:
        return Verdict(
            7,
            State.STALE,
            f"The run's commit {commit} is not in this history. "
            "After a squash or rebase, use `evidence-site run --needed`, then commit.",
        )
    if not difference.inputs and not facts.digest_matches:
        return Verdict(8, State.STALE, f"{facts.test} is not the text that ran at {commit}.", (facts.test,))
    if difference.inputs:
        detail = f"Changed since the run at {commit}: {few(difference.inputs)}."
        return Verdict(9, State.STALE, detail, difference.inputs)

    doubt = _doubt_about_trees(run.working_tree, facts.presented_tree)
    if not difference.total:
        if not doubt:
            return Verdict(10, State.PROVEN, f"Passed at {commit}; nothing has changed since.", current=True)
        row = 12 if run.working_tree is Tree.CLEAN else 11
        return Verdict(row, State.INPUTS_UNCHANGED, f"Passed at {commit}; nothing has changed since.{doubt}")

    moved = f"{count(difference.total, 'path')} changed since the run at {commit}"
    moved += f" ({few(difference.sample, total=difference.total)})"
    if facts.cannot_vouch is None:
        return Verdict(13, State.INPUTS_UNCHANGED, f"{moved}, but no known input.{doubt}", current=not doubt)
    return Verdict(14, State.STALE, f"{moved}, and the inputs cannot vouch for it: {facts.cannot_vouch}.")


def _doubt_about_trees(run_tree: Tree, presented_tree: Tree) -> str:
    if run_tree is not Tree.CLEAN:
        return f" The run's tree was {_TREES[run_tree]}."
    if presented_tree is not Tree.CLEAN:
        return f" The presented tree is {_TREES[presented_tree]}."
    return ""
