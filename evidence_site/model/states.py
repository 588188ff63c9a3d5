"""The basic enumerations, such as a claim's state and a test's outcome, and how several combine into one."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple


class State(StrEnum):
    """How well the recorded test results support a claim. The strongest is first."""

    PROVEN = "proven"
    INPUTS_UNCHANGED = "inputs_unchanged"
    STALE = "stale"
    FAILING = "failing"
    NOT_RUN = "not_run"
    UNRUNNABLE = "unrunnable"
    NO_TEST = "no_test"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]

    @property
    def weakness(self) -> int:
        """The state's rank, from 0 for `proven`. A higher number is weaker."""
        return _WEAKNESS[self]

    @property
    def supports(self) -> bool:
        """Whether this state is good enough for a guaranteed claim: `proven` or `inputs_unchanged`."""
        return self in _SUPPORTING

    @property
    def has_runnable_test(self) -> bool:
        return self not in (State.UNRUNNABLE, State.NO_TEST)


_SUPPORTING = (State.PROVEN, State.INPUTS_UNCHANGED)
_WEAKNESS = {state: rank for rank, state in enumerate(State)}
_MEANINGS = {
    State.PROVEN: "The test passed on a clean checkout of exactly this code.",
    State.INPUTS_UNCHANGED: (
        "The test passed, and nothing that it is known to depend on has changed since. "
        "It was not seen to pass on exactly this code."
    ),
    State.STALE: "The test passed once, but that run may not apply to today's code.",
    State.FAILING: "The latest recorded run of the test failed, timed out or ended in an error.",
    State.NOT_RUN: "No run of the test is recorded, or the test was skipped.",
    State.UNRUNNABLE: "A test is named, but no configured runner can run it.",
    State.NO_TEST: "No test is named.",
}


class Word(StrEnum):
    """The one word that people see for a verdict: its state, or `unconfirmed` for a pass that is in doubt."""

    PROVEN = "proven"
    INPUTS_UNCHANGED = "inputs_unchanged"
    UNCONFIRMED = "unconfirmed"
    STALE = "stale"
    FAILING = "failing"
    NOT_RUN = "not_run"
    UNRUNNABLE = "unrunnable"
    NO_TEST = "no_test"

    @classmethod
    def of(cls, state: State, *, withheld: bool) -> "Word":
        """Return the word that people see for a claim's state. `withheld` says that a caveat puts its pass in doubt,
        which makes it `unconfirmed`.
        """
        return cls.UNCONFIRMED if withheld and state.supports else _WORDS[state]

    @property
    def meaning(self) -> str:
        """One sentence that explains what this verdict means."""
        if self is Word.UNCONFIRMED:
            return (
                "The test passed, but that does not count as proof yet. The words after the verdict say why, such "
                "as “planned” for a claim that is only a draft, or “needs review”."
            )
        return State(self.value).meaning


_WORDS = {state: Word(state.value) for state in State}


class Outcome(StrEnum):
    """How one run of one test ended."""

    PASS = "pass"
    FAIL = "fail"
    SKIP = "skip"
    TIMEOUT = "timeout"
    ERROR = "error"

    @classmethod
    def read(cls, word: str) -> "Outcome":
        """Return the outcome that a word such as "ok" or "failed" stands for. An unknown word is an error outcome."""
        return _OUTCOME_WORDS.get(word.strip().lower(), cls.ERROR)

    @property
    def failed(self) -> bool:
        """Whether the test failed, timed out or ended in an error."""
        return self not in _NOT_FAILED


_NOT_FAILED = (Outcome.PASS, Outcome.SKIP)
_OUTCOME_WORDS = {
    **dict.fromkeys(("ok", "pass", "passed"), Outcome.PASS),
    **dict.fromkeys(("fail", "failed"), Outcome.FAIL),
    **dict.fromkeys(("skip", "skipped"), Outcome.SKIP),
    "timeout": Outcome.TIMEOUT,
}
_DECIDING_FIRST = (Outcome.FAIL, Outcome.TIMEOUT, Outcome.ERROR, Outcome.PASS, Outcome.SKIP)


def combine_outcomes(outcomes: Iterable[Outcome]) -> Outcome:
    """Return the outcome of a group of cases: a failure if any failed, else a pass if any passed, else a skip."""
    return min(outcomes, key=_DECIDING_FIRST.index, default=Outcome.SKIP)


class Declined(StrEnum):
    """The kinds of skipped test case."""

    SKIPPED = "skipped"
    TODO = "todo"
    EXPECTED_TO_FAIL = "expected to fail"


class Tree(StrEnum):
    """Whether a git working tree had uncommitted changes. The least trustworthy value is first."""

    DIRTY = "dirty"
    UNKNOWN = "unknown"
    CLEAN = "clean"


_WEAKEST_TREE_FIRST = tuple(Tree)


def weakest_tree(trees: Iterable[Tree]) -> Tree:
    """Return the least trustworthy of these working-tree states, or `unknown` if there are none."""
    return min(trees, key=_WEAKEST_TREE_FIRST.index, default=Tree.UNKNOWN)


class Origin(StrEnum):
    """Where a test result was produced."""

    LOCAL = "local"
    CI = "ci"
    RELEASE = "release"


class Part(NamedTuple):
    """The state of one test or claim within a group, such as a claim or a feature, and whether it counts towards the
    group's state.
    """

    state: State
    carries_proof: bool


def aggregate(parts: Iterable[Part]) -> State:
    """Return the state of a group of tests or claims: `failing` if any part fails, and otherwise that of the weakest
    part that counts.
    """
    parts = list(parts)
    if any(part.state is State.FAILING for part in parts):
        return State.FAILING
    counted = [part for part in parts if part.carries_proof] or parts
    return max((part.state for part in counted), key=_WEAKNESS.__getitem__, default=State.NO_TEST)


def totals_of(states: Iterable[State]) -> dict[State, int]:
    """Count how often each state occurs. Every state is a key, also one that never occurs."""
    counted = Counter(states)
    return {state: counted[state] for state in State}


def totals_by_word(words: Iterable[Word]) -> dict[Word, int]:
    """Count how often each verdict occurs. Every word is a key, also one that never occurs."""
    counted = Counter(words)
    return {word: counted[word] for word in Word}
