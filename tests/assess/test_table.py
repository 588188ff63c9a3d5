"""The table of states as a pure function: each row, and every combination of facts."""

import itertools

import pytest

from evidence_site.model.deciding import Difference, Facts, decide
from evidence_site.model.ledger import Execution
from evidence_site.model.states import Outcome, Part, State, Tree, aggregate, combine_outcomes, weakest_tree


def execution(outcome="pass", tree="clean", **keys):
    row = {"test": "pytest:t.py", "runner": "pytest", "source": "t.py", "commit": "ab" * 20, "digest": "sha256:0"}
    return Execution(**row, outcome=outcome, working_tree=tree, at="2026-01-01T00:00:00Z", origin="local", **keys)


SAME = Difference(contained=True, total=0, sample=(), inputs=())
UNRELATED = Difference(contained=True, total=5, sample=("a", "b", "c"), inputs=())
RELATED = Difference(contained=True, total=1, sample=("src/a.py",), inputs=("src/a.py",))
PROOF = Facts("t.py", True, execution(), SAME, digest_matches=True, cannot_vouch=None, presented_tree=Tree.CLEAN)

ROWS = [
    (1, {"test": None}, "no_test", "No test"),
    (2, {"owned": False}, "unrunnable", "t.py"),
    (3, {"execution": None}, "not_run", "No run"),
    (4, {"execution": execution("skip", reason="needs a GPU")}, "not_run", "needs a GPU"),
    (4, {"execution": execution("skip")}, "not_run", "was skipped"),
    (4, {"execution": execution("skip", partial=True)}, "not_run", "Only part of the test ran"),
    (5, {"execution": execution("fail")}, "failing", "failed"),
    (5, {"execution": execution("timeout")}, "failing", "timed out"),
    (5, {"execution": execution("error")}, "failing", "error"),
    (6, {"difference": None}, "stale", "run --needed"),
    (6, {"difference": None, "shallow": True}, "stale", "git fetch --unshallow"),
    (7, {"difference": SAME._replace(contained=False)}, "stale", "abababab"),
    (8, {"digest_matches": False}, "stale", "t.py"),
    (9, {"difference": RELATED, "digest_matches": False}, "stale", "src/a.py"),
    (10, {"cannot_vouch": "it has no inputs"}, "proven", "nothing has changed"),
    (11, {"execution": execution(tree="dirty")}, "inputs_unchanged", "ran on a checkout that had uncommitted changes"),
    (
        11,
        {"execution": execution(tree="unknown")},
        "inputs_unchanged",
        "ran on a checkout that may have had uncommitted changes",
    ),
    (12, {"presented_tree": Tree.DIRTY}, "inputs_unchanged", "checkout that was judged had uncommitted changes"),
    (13, {"difference": UNRELATED}, "inputs_unchanged", "a, b, c and 2 more"),
    (14, {"difference": UNRELATED, "cannot_vouch": "it has no inputs"}, "stale", "it has no inputs"),
]


@pytest.mark.parametrize(("row", "facts", "state", "said"), ROWS, ids=[f"row{row[0]}" for row in ROWS])
def test_each_row(row, facts, state, said):
    verdict = decide(PROOF._replace(**facts))
    assert verdict.reason.row == row
    assert verdict.state == state
    assert said in verdict.detail
    assert verdict.changed == {8: ("t.py",), 9: ("src/a.py",)}.get(row, ())


def test_only_complete_knowledge_is_proof():
    choices = {
        "test": [None, "t.py"],
        "owned": [False, True],
        "execution": [None, *(execution(outcome, tree) for outcome in Outcome for tree in Tree)],
        "difference": [None, SAME, UNRELATED, RELATED, SAME._replace(contained=False)],
        "digest_matches": [False, True],
        "cannot_vouch": [None, "no inputs"],
        "presented_tree": list(Tree),
        "later_failure": [None, execution("fail")],
    }
    for values in itertools.product(*choices.values()):
        facts = Facts(**dict(zip(choices, values, strict=True)))
        verdict, run = decide(facts), facts.execution
        stands = bool(
            facts.test and facts.owned and run and run.outcome == "pass" and facts.digest_matches
        ) and not facts.later_failure  # fmt: skip
        supported = stands and (facts.difference == SAME or (facts.difference == UNRELATED and not facts.cannot_vouch))
        clean = supported and run.working_tree == "clean" and facts.presented_tree == "clean"
        assert verdict.state.supports == supported, facts
        assert verdict.current == clean, facts
        assert (verdict.state == "proven") == (clean and facts.difference == SAME), facts


def test_facts_that_were_never_gathered_prove_nothing():
    for name in ("owned", "difference", "digest_matches", "presented_tree"):
        assert decide(PROOF._replace(**{name: getattr(Facts(), name)})).state != "proven"
    assert decide(PROOF._replace(difference=UNRELATED, cannot_vouch=Facts().cannot_vouch)).state == "stale"


def test_a_later_failure_withholds_a_good_state_and_changes_no_other():
    failure = execution("fail", run={"provider": "github_actions", "id": "4242"})
    capped = decide(PROOF._replace(later_failure=failure))
    assert (capped.state, "4242" in capped.detail) == ("stale", True)
    assert decide(PROOF._replace(execution=failure, later_failure=failure)).state == "failing"
    assert decide(PROOF._replace(execution=None, later_failure=failure)).state == "not_run"


@pytest.mark.parametrize(
    ("parts", "whole"),
    [
        ([], "no_test"),
        ([("proven", True), ("inputs_unchanged", True)], "inputs_unchanged"),
        ([("stale", True), ("proven", True)], "stale"),
        ([("not_run", True), ("failing", True)], "failing"),
        ([("proven", True), ("failing", False)], "failing"),
        ([("proven", True), ("no_test", False)], "proven"),
        ([("proven", True), ("no_test", True)], "no_test"),
        ([("unrunnable", False)], "unrunnable"),
        ([("unrunnable", False), ("no_test", False)], "no_test"),
    ],
)
def test_aggregation(parts, whole):
    assert aggregate(Part(State(state), carries) for state, carries in parts) == whole


def test_outcome_words():
    words = {"OK": "pass", "Pass": "pass", " passed ": "pass", "FAILED": "fail", "fail": "fail", "Skipped": "skip"}
    words |= {"skip": "skip", "TimeOut": "timeout", "": "error", "success": "error", "passing": "error"}
    assert {word: Outcome.read(word) for word in words} == words


def test_outcomes_and_trees_combine_to_the_weaker():
    for failure in (Outcome.FAIL, Outcome.TIMEOUT, Outcome.ERROR):
        assert combine_outcomes([Outcome.PASS, failure, Outcome.SKIP]) is failure
    assert [outcome for outcome in Outcome if not outcome.failed] == ["pass", "skip"]
    assert combine_outcomes([Outcome.SKIP, Outcome.PASS]) is Outcome.PASS
    assert combine_outcomes([]) is Outcome.SKIP
    assert weakest_tree([Tree.CLEAN, Tree.UNKNOWN]) is Tree.UNKNOWN
    assert weakest_tree([Tree.UNKNOWN, Tree.DIRTY]) is Tree.DIRTY
    assert weakest_tree([]) is Tree.UNKNOWN


def test_each_state_has_a_meaning_of_its_own():
    assert len({state.meaning for state in State}) == len(State)
    assert [state for state in State if not state.has_runnable_test] == ["unrunnable", "no_test"]
