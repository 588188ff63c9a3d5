"""Skips inside a pass."""

import pytest

from tests.support import LEDGER, LOCKOUT, claim, junit

FILE = "tests/test_login.py"
SOURCE = """import pytest

open("src/auth.py").close()


@pytest.mark.parametrize("tries", [1, 2, {marked}])
def test_lockout(tries):
    assert tries < 3


def test_reset():
    pass
"""
XFAILS = ", ".join(f"pytest.param({n}, marks=pytest.mark.xfail(reason='expiry is off'))" for n in (3, 4))
PARAMETERS = {f"{LOCKOUT}[1]": "pass", f"{LOCKOUT}[2]": "pass", f"{FILE}::test_reset": "pass"}
WITH_A_SKIP = PARAMETERS | {f"{LOCKOUT}[3]": "skip"}


@pytest.fixture
def parametrized(project):
    project.commit({FILE: SOURCE.format(marked="3")})
    return project


def test_expected_failures_among_the_parameters_are_no_proof(project):
    project.commit({FILE: SOURCE.format(marked=XFAILS)})
    project.cli("run")
    verdict = project.verdict()
    assert verdict["state"] == "not_run"
    assert "test_lockout[3], test_lockout[4] (expected to fail: expiry is off)" in verdict["detail"]
    assert verdict["execution"]["counts"] == {"passed": 2, "failed": 0, "skipped": 2, "expected_to_fail": 2}
    project.cli("check", "--strict", "--current", expect=10)

    assert "`allow_skips`; commit, then run `evidence-site run --needed`" in verdict["remedy"]
    project.claims(claim(allow_skips=["test_lockout[3]", "test_lockout[4]"]))
    project.commit()
    project.cli("run", "--needed")
    assert "2 of 4 ran" in project.cli("check", "--strict", "--current").out + project.cli("show").out


@pytest.mark.parametrize(
    ("test", "setting", "allowed", "state"),
    [
        (LOCKOUT, "allow", None, "not_run"),
        (LOCKOUT, "refuse", True, "proven"),
        (LOCKOUT, "refuse", ["test_lockout[3]"], "proven"),
        (LOCKOUT, "refuse", f"{LOCKOUT}[3]", "proven"),
        (LOCKOUT, "refuse", ["test_lockout[2]", "test_lock"], "not_run"),
        (f"{LOCKOUT}[3]", "allow", True, "not_run"),
        (FILE, "allow", None, "proven"),
        (FILE, "allow", False, "not_run"),
        (FILE, "allow", ["test_reset"], "not_run"),
        (FILE, "refuse", None, "not_run"),
        (FILE, "refuse", ["test_lockout"], "proven"),
    ],
)
def test_which_skips_a_claim_allows(parametrized, test, setting, allowed, state):
    parametrized.claims(claim(test=test, allow_skips=allowed))
    parametrized.commit({"evidence.toml": f'skips = "{setting}"\n'})
    parametrized.record_junit(WITH_A_SKIP)
    assert parametrized.state() == state


def test_allowed_skips_stand_beside_the_state(parametrized):
    parametrized.claims(claim(test=FILE))
    parametrized.commit()
    parametrized.record_junit(WITH_A_SKIP)
    assert [remark["text"] for remark in parametrized.verdict()["remarks"]] == ["3 of 4 ran"]
    assert "[3 of 4 ran]" in parametrized.cli("show").out
    assert "test_lockout[3] (skipped: later)" in parametrized.cli("claim", "lockout").out


@pytest.mark.parametrize("skipped", [WITH_A_SKIP, {LOCKOUT: "skip", f"{FILE}::test_reset": "pass"}])
def test_what_one_job_skipped_and_another_passed_is_not_skipped(parametrized, skipped):
    linux = parametrized.stamped(junit(skipped), "--job", "linux", name="linux.xml")
    windows = parametrized.stamped(junit(WITH_A_SKIP | {f"{LOCKOUT}[3]": "pass"}), "--job", "windows")
    parametrized.cli("record", *linux, *windows)
    assert parametrized.state() == "proven"
    assert parametrized.verdict()["remarks"] == []


def test_a_row_that_kept_only_the_number_of_its_skips_cannot_meet_a_list(parametrized):
    parametrized.claims(claim(allow_skips=["test_lockout[3]"]))
    parametrized.commit()
    parametrized.record_junit(WITH_A_SKIP)
    parametrized.edit_rows(skips=None)
    assert parametrized.state() == "not_run"


@pytest.mark.parametrize("base_has_rows", [True, False])
def test_diff_names_new_skips(parametrized, base_has_rows):
    parametrized.claims(claim(test=FILE))
    parametrized.commit()
    parametrized.record_junit(WITH_A_SKIP)
    if not base_has_rows:
        (parametrized.root / LEDGER).unlink()
    base = parametrized.commit()
    assert parametrized.ask("diff", base, "--from", parametrized.artifact(WITH_A_SKIP))["newly_skipped"] == []

    parametrized.commit({"src/auth.py": ""})
    artifact = parametrized.artifact(WITH_A_SKIP | {f"{LOCKOUT}[1]": "skip"})
    new_skips = parametrized.ask("diff", base, "--from", artifact)["claims"]["lockout"]["new_skips"]
    assert "test_lockout[1] (skipped: later)" in new_skips
    assert ("test_lockout[3] (skipped: later)" in new_skips) is not base_has_rows
    assert "New skips" in parametrized.cli("diff", base, "--from", artifact).out


def test_allowing_skips_weakens_a_guarantee(project):
    base = project.head
    project.claims(claim(allow_skips=True))
    assert project.ask("diff", base)["weakened"] == ["lockout"]


def test_a_skips_reason_is_cut_in_the_artifact_too(project):
    report = junit({LOCKOUT: "skip"}).replace("later", "x" * 631)
    project.cli("collect", "--out", project.outside / "artifact", *project.stamped(report))
    assert "x" * 199 + "…" in (project.outside / "artifact/cases.json").read_text(encoding="utf-8")
