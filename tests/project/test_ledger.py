import json

import pytest

from tests.support import LEDGER, LOCKOUT, claim, junit


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"version": 1, "executions": [', "malformed or truncated JSON"),
        ('{"version": 7, "executions": []}', "version 7"),
        ('{"version": "one", "executions": []}', "'one'"),
        ('{"version": 1, "executions": [{"test": "x"}]}', "executions.0.runner"),
        ("[]", "the top level"),
        ('{\n<<<<<<< HEAD\n"version": 1\n=======\n', "and commit. Then use `evidence-site run --needed`"),
    ],
)
def test_an_unreadable_ledger_is_refused_and_left_untouched(project, content, said):
    arguments = project.stamped(junit({LOCKOUT: "pass"}))
    project.write(LEDGER, content)
    for words in (("show",), ("record", *arguments), ("run",), ("generate", "site"), ("check", "--strict")):
        message = project.cli(*words, expect=10).err
        assert LEDGER in message
        assert said in message
    assert (project.read(LEDGER), (project.root / "site").exists()) == (content, False)


def test_recording_keeps_other_rows_and_unknown_keys(proven):
    ledger = json.loads(proven.read(LEDGER))
    other = ledger["executions"][0] | {
        "test": "future:x",
        "runner": "future",
        "source": "x",
        "later": {"a": None},
        "b": None,
    }
    proven.write(LEDGER, json.dumps(ledger | {"signature": None, "executions": [*ledger["executions"], other]}))
    proven.record_junit({LOCKOUT: "fail"})
    assert proven.rows()["future:x"] == other
    assert "signature" in json.loads(proven.read(LEDGER))
    assert list(proven.outcomes().values()) == ["pass", "fail", "fail"]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("other", "state"), [("fail", "failing"), ("skip", "not_run")])
def test_of_two_rows_for_one_test_the_pass_does_not_win(proven, order, other, state):
    ledger = json.loads(proven.read(LEDGER))
    rows = ledger["executions"] + [row | {"outcome": other} for row in ledger["executions"]]
    proven.write(LEDGER, json.dumps(ledger | {"executions": rows[::order]}))
    assert proven.state() == state


def test_sixteen_recordings_at_once_lose_no_row(project):
    tests = [f"tests/test_{number}.py" for number in range(16)]
    project.claims(*(claim(f"c{number}", test=test) for number, test in enumerate(tests)))
    project.commit(dict.fromkeys(tests, "def test_a(): pass\n"))
    arguments = [project.stamped(junit({f"{test}::test_a": "pass"}), name=f"{test}.xml") for test in tests]
    for process in [project.spawn("record", *words) for words in arguments]:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    assert list(project.states().values()) == ["proven"] * 16
