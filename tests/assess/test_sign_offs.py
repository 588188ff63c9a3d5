"""Checks by hand."""

import json
import time
from datetime import date, timedelta

import pytest

from tests.support import claim

RESTORE = "checks/restore.md"
DAY = 86_400


def drill(**keys):
    return claim("drill", claim="A backup restores", source=None, implementation="ops/", test=RESTORE) | keys


@pytest.fixture
def unsigned(project):
    project.claims(claim(), drill())
    project.commit({RESTORE: "---\ntitle: Restore\nvalid_for: 90d\n---\n1. Restore.\n", "ops/backup.sh": "tar c\n"})
    return project


def sign(repo, outcome="pass", *options):
    made = repo.ask("sign-off", RESTORE, "--outcome", outcome, *options)
    repo.commit()
    return made


@pytest.fixture
def signed(unsigned):
    sign(unsigned)
    return unsigned


def later(days):
    return {"SOURCE_DATE_EPOCH": str(int(time.time()) + days * DAY)}


def test_the_remedy_for_an_unsigned_procedure_settles_it(unsigned):
    verdict = unsigned.verdict("drill")
    assert verdict["state"] == "not_run"
    assert "as_of" not in unsigned.ask("show")
    unsigned.cli(*verdict["remedy"].split("`")[1].split()[1:])
    assert unsigned.state("drill") == "proven"


def test_a_sign_off_is_one_new_file_that_says_who_when_and_what(unsigned):
    log = unsigned.write("restore log.txt", "done\n")
    head = unsigned.head
    made = unsigned.ask("sign-off", RESTORE, "--outcome", "pass", "--note", "Took 9 minutes", "--attach", log)
    log.unlink()
    assert made["by"] == "Test"
    assert made["commit"] == head
    assert made["claims"] == {"drill": "A backup restores"}
    assert unsigned.read(made["attachments"][0]["path"]) == "done\n"
    day = date.fromisoformat(made["at"][:10])
    words = f"signed off by hand: Test, {day}, valid until {day + timedelta(90)}"
    for command in (["show"], ["claim", "drill"]):
        assert words in unsigned.cli(*command).out


def test_it_supports_a_ci_build_that_never_ran_it(signed):
    artifact = signed.artifact()
    signed.cli("check", "--strict", "--current", "--from", artifact)
    assert signed.ask("generate", "site", "--from", artifact, "--out", signed.outside / "site")["state"] == "current"


def test_it_survives_a_squash(signed):
    signed.git("checkout", "--quiet", "--orphan", "squashed")
    signed.commit({"README.md": "New\n"})
    assert signed.clone("fresh", "--single-branch").state("drill") == "inputs_unchanged"


@pytest.mark.parametrize("path", [RESTORE, "ops/backup.sh", "ops/new.sh"])
def test_a_change_to_the_procedure_or_the_implementation_makes_it_stale(signed, path):
    signed.commit({path: "other\n"})
    verdict = signed.verdict("drill")
    assert verdict["state"] == "stale"
    assert "sign-off checks/restore.md" in verdict["remedy"]


def test_another_wording_is_stale_and_another_id_is_not(signed):
    signed.claims(drill(claim="A backup restores within a minute"), drill(id="renamed"))
    assert signed.states() == {"drill": "stale", "renamed": "inputs_unchanged"}


@pytest.mark.parametrize(
    ("days", "state", "warned"),
    [(-400, "proven", False), (80, "proven", False), (82, "proven", True), (90, "proven", True), (91, "stale", False)],
)
def test_it_warns_and_then_expires(signed, days, state, warned):
    report = signed.ask("show", env=later(days))
    assert report["claims"][1]["state"] == state
    assert date.fromisoformat(report["as_of"]) >= date.fromisoformat(report["claims"][1]["routes"][0]["sign_off"]["on"])
    assert ("expires soon" in signed.cli("show", env=later(days)).out) == warned


def test_the_latest_counts_and_of_two_unordered_ones_the_failure(signed):
    sign(signed, "fail")
    assert signed.state("drill") == "failing"
    signed.git("checkout", "--quiet", "-b", "topic")
    sign(signed, "fail")
    signed.git("checkout", "--quiet", "main")
    sign(signed)
    assert signed.state("drill") == "proven"
    signed.git("merge", "--quiet", "--no-edit", "topic")
    assert signed.state("drill") == "failing"
    sign(signed)
    assert signed.state("drill") == "proven"


def test_an_uncommitted_sign_off_can_only_withhold_from_a_commit(unsigned):
    unsigned.cli("sign-off", RESTORE, "--outcome", "pass")
    assert unsigned.state("drill", "--presented", "HEAD") == "not_run"
    unsigned.commit()
    unsigned.cli("sign-off", RESTORE, "--outcome", "fail")
    assert unsigned.state("drill", "--presented", "HEAD") == "stale"


def test_nothing_but_a_sign_off_renews_it(signed):
    signed.commit({"ops/backup.sh": "other\n"})
    signed.cli("run")
    assert "Nothing needs a run" in signed.cli("run", "--needed").err
    assert "sign-off" in signed.cli("run", "manual", expect=10).err
    ledger = json.loads(signed.read(".evidence/ledger.json"))
    forged = {"test": f"manual:{RESTORE}", "runner": "manual", "source": RESTORE}
    ledger["executions"].append(ledger["executions"][0] | forged)
    signed.write(".evidence/ledger.json", json.dumps(ledger))
    assert signed.verdict("drill")["changed"] == ["ops/backup.sh"]


@pytest.mark.parametrize(
    ("files", "committed", "message"),
    [
        ({"ops/backup.sh": "edited\n"}, False, "There are uncommitted changes (ops/backup.sh)"),
        ({".gitignore": ".evidence/\n"}, True, "Git ignores .evidence/sign-offs/"),
        ({RESTORE: "---\nvalid_for: soon\n---\n"}, True, "checks/restore.md:2: valid_for: 'soon' is not a period"),
        ({RESTORE: "---\rvalid_for: soon\r---\r"}, True, "'soon' is not a period"),
        ({RESTORE: "# Drill\n\nvalid_for: 90d\n"}, True, "checks/restore.md:3: `valid_for` counts only at the top"),
        ({RESTORE: "---\nvalid-for: 90d\n---\n"}, True, "Did you mean 'valid_for'?"),
    ],
)
def test_refusals_write_nothing(unsigned, files, committed, message):
    for path, content in files.items():
        unsigned.write(path, content)
    if committed:
        unsigned.commit()
    assert message in unsigned.cli("sign-off", RESTORE, "--outcome", "pass", expect=10).err
    assert not list(unsigned.root.glob(".evidence/sign-offs/*"))


def test_an_unreadable_sign_off_is_refused_as_it_may_be_a_failure(signed):
    signed.write(".evidence/sign-offs/later.json", '{"outcome": "fa')
    assert "later.json" in signed.cli("show", expect=10).err
