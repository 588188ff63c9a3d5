"""The gate, under the settings that the generated workflow gives it."""

import shutil
from pathlib import Path

import pytest

from tests.archive.runs import artifact
from tests.challenge.support import guarantee
from tests.support import LOCKOUT, claim, junit

RESET = "tests/test_login.py::test_reset"
BOTH = "def test_lockout():\n    assert 1\n\n\ndef test_reset():\n    assert 1\n"


def test_a_green_run_does_not_pass_for_a_newer_one_that_cannot_be_read(project):
    both = project.outside / "both"
    both.mkdir()
    shutil.move(artifact(project), both / "green")
    project.cli("check", "--strict", "--from", both)
    project.commit({"README.md": ""})
    red = shutil.move(artifact(project, "fail"), both / "red")
    (red / "record.json").write_bytes((red / "record.json").read_bytes()[:40])
    gate = project.ask("check", "--strict", "--from", both, expect=10)
    assert (gate["unsupported"], len(gate["doubts"])) == ([], 1)


def test_the_doubts_of_a_fetch_fail_the_gate(project):
    folder = artifact(project)
    shutil.copy(Path(__file__).parents[1] / "samples/archive/1/doubts.json", folder)
    assert project.ask("check", "--strict", "--from", folder, expect=10)["doubts"]


@pytest.mark.parametrize("has_baseline", [True, False])
@pytest.mark.parametrize("outcome", ["skip", "fail", None])
def test_a_guarantee_that_no_baseline_lists_is_still_guarded(proven, has_baseline, outcome):
    if has_baseline:
        proven.cli("check", "--baseline")
    proven.claims(claim(), claim("reset", test=RESET), claim("untested", test=None))
    proven.commit({"tests/test_login.py": BOTH})
    folder = proven.artifact({LOCKOUT: "pass"} | ({RESET: outcome} if outcome else {}))
    gate = proven.ask("check", "--if-baseline", "--from", folder, expect=10)
    assert (gate["broken"], gate["new_debt"]) == (["reset"], ["untested"])


def test_a_hollow_guarantee_fails_until_it_is_accepted_and_its_state_stays_guarded(project, temporary):
    project.claims(guarantee("lockout", "src/auth.py", LOCKOUT))
    test = "from auth import is_locked\n\n\ndef test_lockout():\n    assert is_locked(5) or True\n"
    project.commit({"src/auth.py": "def is_locked(n):\n    return n > 4\n", "tests/test_login.py": test})
    project.cli("run")
    project.cli("check", "--baseline")
    project.cli("challenge", expect=10)
    assert project.ask("check", expect=10)["lost"] == ["lockout"]
    project.cli("check", "--baseline")
    assert "~lockout" in project.read(".evidence/baseline.txt").split()
    project.cli("check")
    project.record_junit({LOCKOUT: "fail"})
    assert project.ask("check", expect=10)["lost"] == ["lockout"]


def test_skipping_the_failing_test_of_a_named_file_proves_nothing(project):
    project.claims(claim(test="tests/test_login.py"))
    project.commit({"tests/test_login.py": BOTH})
    project.cli("record", *project.stamped(junit({LOCKOUT: "skip", RESET: "pass"})))
    assert project.state() == "not_run"


def test_the_index_is_kept_where_git_does_not_ignore_it(project):
    project.commit({".gitignore": "/site\n"})
    project.cli("generate", "site")
    refused = project.cli("generate", "site", "--check", expect=10)
    assert ".gitignore:1" in refused.out + refused.err
    project.cli("init")
    project.commit()
    project.clone("fresh").cli("generate", "site", "--check")
