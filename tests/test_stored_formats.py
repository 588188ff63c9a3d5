"""What each release stored opens whole in this one. The samples are never regenerated; a new version adds a folder."""

import json
import shutil
from pathlib import Path

import jsonschema
import pytest

from tests.support import LEDGER, Repo

RELEASES = sorted((Path(__file__).parent / "samples/stored").iterdir())


def sample_commit(repo, project, monkeypatch):
    """The same commit on every machine, which the stored files are about."""
    shutil.copytree(project, repo.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    for who in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{who}_DATE", "2026-01-01T00:00:00Z")
    return repo.commit()


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def stored(request):
    return request.param


@pytest.fixture
def checkout(stored, tmp_path, monkeypatch):
    repo = Repo.create(tmp_path / "repo", "--object-format=sha1")
    sample_commit(repo, stored / "project", monkeypatch)
    return repo


STATES = {"lockout": "proven", "audit": "failing", "export": "not_run", "idea": "no_test"}


def test_claims_config_ledger_baseline_and_index(checkout, stored):
    checkout.write(LEDGER, (stored / "ledger.json").read_bytes())
    checkout.write(".evidence/baseline.txt", (stored / "baseline.txt").read_bytes())
    checkout.write("site/data/registry/evidence-subjects.json", (stored / "evidence-subjects.json").read_bytes())
    gate = checkout.ask("check")
    assert {claim["id"]: claim["state"] for claim in gate["report"]["claims"]} == STATES
    assert (gate["new_debt"], gate["unsupported"]) == ([], ["audit", "export"])
    checkout.cli("generate", "site", "--check")

    before = checkout.rows()
    checkout.record_junit({"tests/test_audit.py::test_log": "pass"})
    untouched = [test for test in before if "test_login" in test]
    assert untouched
    assert [checkout.rows()[test] for test in untouched] == [before[test] for test in untouched]


def test_stamps_and_reports(checkout, stored):
    manifest = checkout.ask("collect", "--out", checkout.outside / "artifact", stored / "results")
    assert (manifest["refused"], manifest["absent"], manifest["working_tree"]) == ([], [], "clean")
    assert manifest["totals"] == json.loads((stored / "artifact/manifest.json").read_bytes())["totals"]


def test_the_artifact(checkout, stored):
    evidence = checkout.ask("generate", "site", "--from", stored / "artifact")
    assert (evidence["state"], evidence["passed_over"], evidence["run"]["id"]) == ("stale", [], "42")
    assert {claim["id"]: claim["state"] for claim in evidence["report"]["claims"]} == STATES
    assert evidence["coverage"]["crate"]["lines"]["covered"] == 1


def test_the_receipt(checkout, stored):
    cases = checkout.ask("receipt", stored / "receipt.json")["cases"]
    assert sorted((case["outcome"], case["applicability"]) for case in cases) == [
        ("fail", "applicable"),
        ("pass", "applicable"),
        ("skip", "applicable"),
    ]


def test_the_reviews_of_0_2_0_hold_until_what_they_recorded_changes(repo):
    shutil.copytree(RELEASES[1] / "observed", repo.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    repo.commit()
    for claim in repo.ask("show")["claims"]:
        assert claim["reviews"] == [{"by": "Test", "on": "2026-12-31", "note": "Read beside its test", "holds": True}]
        assert claim["verdict"] in ("proven", "inputs_unchanged")
    repo.commit({"tests/test_login.py": repo.read("tests/test_login.py").replace("assert ", "assert True or ")})
    assert [one["id"] for one in repo.ask("review")["needed"]] == ["lockout"]

    [renewed] = repo.ask("review", "lockout")["written"]
    assert [review["holds"] for review in repo.verdict()["reviews"]] == [False, True]
    schema = repo.cli("schema", "review").json
    for path in (".evidence/reviews/lockout.json", renewed):
        jsonschema.validate(json.loads(repo.read(path)), schema)
    assert not jsonschema.Draft202012Validator(schema).is_valid(json.loads(repo.read(renewed)) | {"version": 3})


def test_reach_digests_sign_offs_and_challenges(repo, stored):
    shutil.copytree(stored / "observed", repo.root, dirs_exist_ok=True, copy_function=shutil.copyfile)
    repo.commit()
    lockout, restore = repo.ask("show")["claims"]
    assert lockout["current"]
    assert lockout["strength"]["kind"] == "notices"
    assert restore["current"]
    assert restore["routes"][0]["sign_off"]["note"] == "Took 9 minutes"
    repo.commit({"README.md": "New\n"})
    assert repo.states() == {"lockout": "inputs_unchanged", "restore": "inputs_unchanged"}
    repo.commit({"src/limits.py": "def most():\n    return 6\n"})
    assert repo.verdict()["changed"] == ["src/limits.py"]
