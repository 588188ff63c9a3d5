# evidence-covers: check
import pytest

from tests.support import LOCKOUT, claim

BASELINE = ".evidence/baseline.txt"
AUDIT = "tests/test_audit.py::test_log"


def gate(repo, *options, expect=0):
    result = repo.cli("check", "--json", *options, expect=expect).json
    assert result["passed"] == (expect == 0)
    return {name: result[name] for name in ("lost", "withdrawn", "new_debt", "paid") if result[name]}


def test_adoption(project):
    audit = claim("audit", implementation="src/audit.py", test=AUDIT)
    project.claims(claim(), audit)
    project.commit({"tests/test_audit.py": "def test_log(): pass\n", "src/audit.py": ""})
    project.record_junit()
    assert "evidence-site check --baseline" in project.cli("check", expect=12).err

    project.cli("check", "--baseline")
    assert [line for line in project.read(BASELINE).splitlines() if line[0] != "#"] == ["+lockout", "audit"]
    assert gate(project) == {}
    assert gate(project, "--strict", expect=10) == {"new_debt": ["audit"]}

    added = claim("added", test=None)
    project.claims(claim(), audit, added)
    project.commit()
    assert gate(project) == {"new_debt": ["added"]}

    project.record_junit({AUDIT: "pass"})
    assert gate(project) == {"new_debt": ["added"], "paid": ["audit"]}

    project.cli("check", "--baseline")
    project.commit({"src/audit.py": "changed = True"})
    assert gate(project, expect=10) == {"lost": ["audit"]}
    text = project.cli("check", expect=10).out
    assert all(said in text for said in ("src/audit.py", f"pytest {AUDIT}", "run --needed", "3 claims:"))

    project.record_junit({AUDIT: "pass"})
    project.claims(claim(status="advisory"), audit)
    assert gate(project, expect=10) == {"withdrawn": ["lockout"]}
    project.claims(audit)
    assert gate(project, expect=10) == {"withdrawn": ["lockout"]}


def test_current_refuses_a_pass_on_a_dirty_tree(project):
    project.write("scratch.txt", "")
    project.record_junit()
    project.write(BASELINE, "+lockout\n")
    assert "The gate allowed 1 guarantee that needs another run" in project.cli("check").out
    assert gate(project, "--current", expect=10) == {"lost": ["lockout"]}


def test_on_an_artifacts_rows(proven):
    proven.cli("check", "--baseline")
    proven.commit()
    assert gate(proven, "--from", proven.artifact({LOCKOUT: "fail"}), expect=10) == {"lost": ["lockout"]}
    assert gate(proven) == {}
    proven.cli("check", "--from", proven.outside / "nothing", expect=12)


@pytest.mark.parametrize(
    "content", ["\ufeff# Saved on Windows\r\n\r\n  +lockout \r\n", "lockout\n+lockout\n", "+lockout\nlockout"]
)
def test_a_baseline_however_it_was_saved_or_merged(project, content):
    project.write(BASELINE, content)
    assert gate(project, expect=10) == {"lost": ["lockout"]}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("<<<<<<< HEAD", "merge conflict"),
        ("+ lockout", "is not a line of a baseline"),
        ("two ids", "is not a line of a baseline"),
    ],
)
def test_a_bad_baseline_is_refused_with_its_line(proven, line, said):
    proven.write(BASELINE, f"+lockout\n{line}\n")
    message = proven.cli("check", expect=10).err
    assert (f"{BASELINE}:2:" in message, said in message) == (True, True)


def test_claims_that_cannot_be_read_whole_never_pass(proven):
    proven.write("docs/CLAIMS.yaml", proven.read("docs/CLAIMS.yaml") + "- id: cut\n")
    for option in ("--strict", "--baseline"):
        proven.cli("check", option, expect=10)
    assert not (proven.root / BASELINE).exists()
