"""Each command that a message offers, taken from the message and run where it was offered."""

import re
import shlex

import pytest

from tests.support import LEDGER, LOCKOUT, claim, junit

TEST = "tests/test_login.py"
PASSING = "def test_lockout():\n    pass\n"
SKIPPED = "import pytest\n\n\n@pytest.mark.skip\ndef test_lockout():\n    pass\n"


def offered(text):
    quoted = re.findall(r"`((?:evidence-site|git) [^`]+)`|: (evidence-site .+)", text)
    assert quoted, text
    return [shlex.split(in_quotes or after_colon) for in_quotes, after_colon in quoted]


def follow(repo, text, **filled):
    """`filled` are the words that stand for its placeholders."""
    for program, *words in offered(text):
        (repo.git if program == "git" else repo.cli)(*(filled.get(word, word) for word in words))


def recorded(files=None, outcome="pass", **keys):
    def arrange(repo):
        repo.claims(claim(**keys))
        repo.commit(files)
        repo.record_junit({LOCKOUT: outcome})

    return arrange


def write(files):
    return lambda repo: [repo.write(path, content) for path, content in files.items()]


def commit(files):
    return lambda repo: repo.commit(files)


def unstartable(repo):
    repo.commit({"pytest.ini": "[pytest]\naddopts = --no-such-option\n"})
    repo.cli("run", expect=10)


def sparse(repo):
    repo.git("sparse-checkout", "set", "docs", "tests", ".evidence")
    repo.record_junit()


def squashed(repo):
    repo.git("checkout", "--quiet", "--orphan", "other")
    repo.commit({"src/auth.py": "LIMIT = 5  # tries\n"})


def nothing(repo):
    pass


# Each is the steps to the situation, and then what its remedy leaves to the reader.
SITUATIONS = {
    "not_recorded": (nothing, nothing),
    "no_test": (lambda repo: repo.claims(claim(test=None)), lambda repo: repo.claims(claim())),
    "skipped": (recorded({TEST: SKIPPED}, "skip"), write({TEST: PASSING})),
    "failed": (recorded({"src/auth.py": "LIMIT = 6\n"}, "fail"), write({"src/auth.py": "LIMIT = 5\n"})),
    "unstarted": (unstartable, commit({"pytest.ini": "[pytest]\npythonpath = src\n"})),
    "misnamed": (recorded(test=f"{TEST}::test_lockuot"), lambda repo: repo.claims(claim())),
    "off_disk": (sparse, lambda repo: repo.git("sparse-checkout", "disable")),
    "input_changed": (recorded(), commit({"docs/security.md": "Other\n"}), nothing),
    "input_uncommitted": (recorded(), write({"docs/security.md": "Other\n"}), nothing),
    "current": (recorded(), commit({"README.md": "Other\n"}), nothing),
    "source_changed": (recorded(), commit({"src/other.py": ""}), nothing),
    "other_history": (recorded(), squashed, nothing),
}


@pytest.mark.parametrize("situation", SITUATIONS)
def test_a_remedy_proves_its_claim(project, situation):
    *steps, by_hand = SITUATIONS[situation]
    for step in steps:
        step(project)
    remedy = project.verdict()["remedy"]
    by_hand(project)
    if "commit" in remedy:
        project.commit()
    follow(project, remedy)
    assert project.state() == "proven"


def test_the_commands_of_diff_prove_what_it_lists(proven):
    proven.commit({"docs/security.md": "Other\n"})
    follow(proven, proven.cli("diff", "HEAD~").out)
    assert proven.state() == "proven"


def test_the_gate_is_turned_on_and_kept_as_it_says(project):
    project.record_junit()
    follow(project, project.cli("check", expect=12).err)
    assert "The gate passes" in project.cli("check").out
    project.claims(claim(status="advisory"))
    follow(project, project.cli("check", expect=10).out)
    project.cli("check")
    for text, status in ((None, 12), ("+lockout now\n", 10)):
        baseline = project.root / ".evidence/baseline.txt"
        baseline.write_text(text) if text else baseline.unlink()
        follow(project, project.cli("check", expect=status).err)
        project.cli("check")


def test_a_paid_debt_is_guarded_as_it_says(project):
    project.cli("check", "--baseline")
    project.record_junit()
    follow(project, project.cli("check").out)
    assert project.ask("check")["guarded"] == 1


def test_a_conflict_in_the_ledger_is_settled_as_it_says(proven):
    proven.git("branch", "topic")
    for branch, path in (("topic", "docs/security.md"), ("main", "src/other.py")):
        proven.git("checkout", "--quiet", branch)
        proven.commit({path: "# Other\n"})
        proven.record_junit()
        proven.commit()
    with pytest.raises(Exception, match="merge"):
        proven.git("merge", "topic")
    take_a_side, run = offered(proven.cli("show", expect=10).err)
    proven.git(*take_a_side[1:])
    proven.commit()
    proven.cli(*run[1:])
    assert "<<<<<<<" not in proven.read(LEDGER)
    assert proven.verdict()["current"]


def test_a_shallow_clone_is_deepened_as_it_says(proven):
    clone = proven.clone("shallow", "--depth", "1")
    clone.drop_digests()
    follow(clone, clone.verdict()["detail"])
    assert clone.state() == "proven"


def test_a_sparse_checkout_gains_the_ledger_as_it_says(proven):
    proven.git("sparse-checkout", "set", "src", "docs", "tests")
    follow(proven, proven.cli("run", expect=10).err)
    proven.cli("run")


def test_what_is_missing_is_made_as_it_says(project):
    project.git("rm", "--quiet", "docs/CLAIMS.yaml")
    follow(project, project.cli("show", expect=12).err)
    project.claims(claim(test=None))
    project.commit()
    follow(project, project.cli("run", expect=12).err)
    assert project.outcomes() == {f"pytest:{TEST}": "pass"}
    follow(project, project.cli("generate", "site", "--check", expect=10).err)
    project.cli("generate", "site", "--check")
    artifact = project.outside / "artifact"
    follow(project, project.cli("check", "--strict", "--from", artifact, expect=12).err, DIR=artifact)
    assert project.ask("check", "--strict", "--from", artifact, expect=10)["unsupported"] == ["lockout"]


def test_a_report_is_recorded_and_then_proven_as_it_says(project):
    project.write(".git/info/exclude", "junit.xml\n")
    project.write("junit.xml", junit({LOCKOUT: "pass"}))
    [[_, *record]] = offered(project.cli("record", expect=12).err)
    follow(project, project.cli(*record).out)
    assert project.state() == "proven"


def test_a_procedure_is_signed_off_as_it_says(project):
    project.claims(claim(test="checks/drill.md"))
    project.commit({"checks/drill.md": "1. Try.\n"})
    follow(project, project.cli("run", "manual", expect=10).err, PROCEDURE="checks/drill.md")
    assert project.state() == "proven"
