"""A pass counts only for the code that was there when it ran."""

import errno
import json

import pytest

from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.record.last_run import LastRun
from tests.support import LOCKOUT, Repo, claim, junit


@pytest.mark.parametrize("fix", ["src/auth.py", "src/new.py"])
def test_a_fix_that_was_run_and_then_discarded(project, fix):
    project.claims(claim(implementation="src/"))
    project.commit()
    project.write(fix, "LIMIT = 5  # fixed\n")
    project.record_junit()
    project.git("checkout", "--", "src")
    project.git("clean", "--force", "--quiet", "src")
    route = project.verdict()["routes"][0]
    assert route["state"] == "stale"
    assert route["row"] == 8
    assert route["changed"] == [fix]


def test_dirt_that_is_no_input_does_not_make_it_stale(project):
    scratch = project.write("scratch.txt", "")
    project.record_junit()
    scratch.unlink()
    assert project.state() == "inputs_unchanged"
    project.edit_rows(recording="lost")
    assert project.state() == "stale"


@pytest.mark.parametrize("implementation", ["lib/limits.py", "lib/", "**/limits.py"])
def test_an_implementation_outside_a_sparse_checkout(project, implementation):
    project.claims(claim(implementation=implementation))
    project.commit({"lib/limits.py": ""})
    project.git("sparse-checkout", "set", "docs", "src", "tests", ".evidence")
    project.record_junit()
    verdict = project.verdict()
    assert verdict["state"] == "not_run"
    assert "lib was outside a sparse checkout" in verdict["detail"]

    project.git("sparse-checkout", "disable")
    assert project.state() == "not_run"
    project.cli("run", "--needed")
    assert project.state() == "proven"


def test_a_claim_written_after_a_sparse_run(project):
    project.commit({"lib/limits.py": ""})
    project.git("sparse-checkout", "set", "docs", "src", "tests", ".evidence")
    project.record_junit()
    assert project.state() == "proven"
    project.claims(claim(implementation="lib/limits.py"))
    assert project.state() == "not_run"


def test_an_implementation_in_an_empty_submodule(project, tmp_path):
    library = Repo.create(tmp_path / "library")
    library.commit({"limits.py": ""})
    project.git("submodule", "--quiet", "add", library.root.as_uri(), "vendor")
    project.claims(claim(implementation="vendor/limits.py"))
    project.commit()
    clone = project.clone("clone")
    clone.record_junit()
    assert clone.state() == "not_run"
    project.record_junit()
    assert project.state() == "proven"


def test_a_package_imported_from_another_copy(project):
    project.claims(claim(), claim("elsewhere", implementation="lib/other.py"), claim("bare", implementation=None))
    project.commit({"lib/other.py": ""})
    arguments = project.stamped(junit({LOCKOUT: "pass"}))
    stamp = json.loads(arguments[-1].read_text())
    arguments[-1].write_text(json.dumps(stamp | {"shadowed": {"src/auth.py": "Install this checkout."}}))
    project.cli("record", *arguments)
    assert project.states() == {"lockout": "not_run", "elsewhere": "proven", "bare": "not_run"}
    assert "Install this checkout." in project.verdict()["detail"]

    project.cli("collect", "--out", project.outside / "artifact", *arguments)
    assert project.ask("generate", "site", "--from", project.outside / "artifact")["state"] == "unknown"


def test_failing_tests_that_no_claim_names_get_a_line(project):
    project.commit({"tests/test_other.py": "def test_x(): pass\n"})
    project.record_junit({LOCKOUT: "fail", "tests/test_other.py::test_x": "pass"})
    assert project.ask("show")["unclaimed_failures"] == []
    project.record_junit(
        {LOCKOUT: "pass", "tests/test_login.py::test_b": "fail", "tests/test_other.py::test_x": "fail"}
    )
    line = (
        "2 tests failed outside any claim, which does not fail the gate: pytest:tests/test_login.py::test_b, "
        "pytest:tests/test_other.py::test_x."
    )
    assert line in project.cli("show").out
    assert line in project.cli("check", "--strict").out


def test_an_attestation_of_a_receipt_that_lacks_a_named_test(project):
    project.claims(claim(), claim("audit", test="tests/test_audit.py"))
    project.commit({"tests/test_audit.py": "def test_log(): pass\n"})
    receipt = project.outside / "receipt.json"
    project.record_junit(None, "--receipt", receipt)
    for folder in (project.root, project.outside):
        predicate = project.cli("receipt", receipt, "--format", "in-toto", "--repo", folder).json["predicate"]
        assert predicate["result"] == "WARNED"
        assert predicate["warnedTests"] == ["pytest:tests/test_audit.py"]


def test_a_failed_ledger_write_leaves_no_receipt_in_the_way_of_the_next_try(project, monkeypatch):
    arguments = [*project.stamped(junit({LOCKOUT: "pass"})), "--receipt", project.outside / "receipt.json"]

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("evidence_site.record.recorder.write_ledger", full_disk)
        assert "try again" in project.cli("record", *arguments, expect=10).err
    project.cli("record", *arguments)
    assert project.state() == "proven"


def test_decided_by_names_only_members_that_count(project):
    project.claims(claim(test=None), claim("idea", test=None, status="planned"))
    project.write("docs/SUBJECTS.yaml", "features: [{id: sign-in, claims: [lockout, idea]}]\n")
    assert project.ask("subject", "feature:sign-in")["detail"] == "Decided by claim:lockout."


def test_the_last_local_failure_is_kept_outside_git_until_its_file_runs_again(project):
    def kept():
        judge = Judge.of(Workspace.open(project.root))
        return [case.error for case in LastRun.of(judge.workspace.checkout).failures_behind(judge.rows)]

    project.record_junit({LOCKOUT: "fail"})
    assert kept() == ["boom"]
    assert "boom" not in project.read(".evidence/ledger.json")
    project.record_junit()
    assert kept() == []
