"""Shards, matrix legs, re-runs, the run on each row, and `site.max_not_run`."""

import json
import shutil

import pytest

from tests.support import LOCKOUT, claim, junit

RESET = "tests/test_login.py::test_reset"
GITHUB = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://code.invalid",
    "GITHUB_REPOSITORY": "acme/app",
    "GITHUB_RUN_ID": "42",
    "GITHUB_RUN_ATTEMPT": "1",
    "GITHUB_WORKFLOW": "Evidence",
    "GITHUB_JOB": "test",
    "GITHUB_EVENT_NAME": "push",
}
GITLAB = {
    "GITLAB_CI": "true",
    "CI_PIPELINE_ID": "5",
    "CI_PIPELINE_URL": "https://code.invalid/acme/app/-/pipelines/5",
    "CI_PIPELINE_SOURCE": "merge_request_event",
    "CI_JOB_NAME": "test",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_SHA": "b" * 40,
}


@pytest.fixture
def sharded(project):
    """Two cases of one file, a claim on each and one on the file, and two jobs expected."""
    project.claims(claim(), claim("reset", test=RESET), claim("login", test="tests/test_login.py"))
    tests = project.read("tests/test_login.py") + "\n\ndef test_reset():\n    assert LIMIT\n"
    project.commit({"tests/test_login.py": tests, "evidence.toml": "[runners.pytest]\nshards = 2\n"})
    return project


def job(project, label, outcomes, attempt=1, env=GITHUB):
    name = f"results/{label}-{attempt}/report.xml"
    project.stamped(junit(outcomes), "--job", label, name=name, env=env | {"GITHUB_RUN_ATTEMPT": str(attempt)})


def collected(project, env=GITHUB):
    artifact = project.outside / "artifact"
    project.cli("collect", "--out", artifact, project.outside / "results", env=env | {"GITHUB_JOB": "site"})
    evidence = project.ask("generate", "site", "--from", artifact, "--out", project.outside / "site")
    return evidence, {verdict["id"]: verdict for verdict in evidence["report"]["claims"]}


def states(claims):
    return {claim_id: verdict["state"] for claim_id, verdict in claims.items()}


def legs(verdict):
    return {leg["job"]: leg["outcome"] for leg in verdict["execution"]["jobs"]}


def test_shards_together_prove_what_neither_ran_whole(sharded):
    job(sharded, "one", {LOCKOUT: "pass"})
    job(sharded, "two", {RESET: "pass"})
    evidence, claims = collected(sharded)
    assert evidence["state"] == "current"
    assert set(states(claims).values()) == {"proven"}


def test_a_missing_shard_is_reported_and_withholds_current(sharded):
    job(sharded, "one", {LOCKOUT: "pass"})
    evidence, claims = collected(sharded)
    assert (evidence["state"], evidence["absent"]) == ("unknown", ["pytest"])
    assert "1 of its 2 shards arrived" in evidence["unconfirmed"][0]
    # The shard that is missing may be the one in which it fails.
    assert states(claims) == {"lockout": "not_run", "reset": "not_run", "login": "not_run"}


def test_with_every_job_lost_the_artifact_is_still_written(sharded):
    evidence, claims = collected(sharded)
    assert (evidence["state"], set(states(claims).values())) == ("unknown", {"not_run"})


def test_neither_a_copy_nor_a_rerun_stands_in_for_a_missing_shard(sharded):
    job(sharded, "one", {LOCKOUT: "pass"})
    job(sharded, "one", {LOCKOUT: "pass"}, attempt=2)
    shutil.copytree(sharded.outside / "results/one-2", sharded.outside / "results/copy")
    assert collected(sharded)[0]["absent"] == ["pytest"]


def test_one_red_leg_fails_the_test_and_each_leg_is_shown(sharded):
    job(sharded, "linux", {LOCKOUT: "pass", RESET: "pass"})
    job(sharded, "windows", {LOCKOUT: "fail", RESET: "pass"})
    evidence, claims = collected(sharded)
    assert evidence["state"] == "stale"
    assert states(claims) == {"lockout": "failing", "reset": "proven", "login": "failing"}
    assert legs(claims["lockout"]) == {"linux": "pass", "windows": "fail"}
    page = (sharded.outside / "site/evidence/claims/lockout/index.html").read_text(encoding="utf-8")
    assert "linux" in page and "windows" in page


def test_legs_with_identical_reports_count_separately(sharded):
    for label in ("linux", "windows"):
        job(sharded, label, {LOCKOUT: "pass", RESET: "pass"})
    evidence, claims = collected(sharded)
    assert (evidence["state"], legs(claims["login"])) == ("current", {"linux": "pass", "windows": "pass"})


@pytest.mark.parametrize(("first", "second", "state"), [("fail", "pass", "current"), ("pass", "fail", "stale")])
def test_a_rerun_replaces_that_jobs_earlier_results(sharded, first, second, state):
    job(sharded, "one", {LOCKOUT: first}, attempt=9)
    job(sharded, "one", {LOCKOUT: second}, attempt=10)
    job(sharded, "two", {RESET: "pass"})
    evidence, claims = collected(sharded)
    assert (evidence["state"], legs(claims["lockout"])) == (state, {"one": second})
    assert [claims[name]["execution"]["run"]["attempt"] for name in ("lockout", "reset")] == [10, 1]


def test_a_rerun_of_one_leg_leaves_anothers_identical_failure_standing(sharded):
    for label in ("linux", "windows"):
        job(sharded, label, {LOCKOUT: "fail", RESET: "pass"})
    job(sharded, "linux", {LOCKOUT: "pass", RESET: "pass"}, attempt=2)
    assert legs(collected(sharded)[1]["lockout"]) == {"linux": "pass", "windows": "fail"}


def test_an_earlier_run_left_on_the_machine_does_not_outrank_this_one(sharded):
    job(sharded, "one", {LOCKOUT: "pass"}, attempt=2, env=GITHUB | {"GITHUB_RUN_ID": "41"})
    job(sharded, "one", {LOCKOUT: "fail"})
    job(sharded, "two", {RESET: "pass"})
    assert collected(sharded)[1]["lockout"]["state"] == "failing"


def test_a_rerun_whose_report_is_lost_does_not_bring_back_the_earlier_one(sharded):
    job(sharded, "one", {LOCKOUT: "pass"})
    job(sharded, "one", {LOCKOUT: "fail"}, attempt=2)
    job(sharded, "two", {RESET: "pass"})
    (sharded.outside / "results/one-2/report.xml").unlink()
    evidence, claims = collected(sharded)
    assert (evidence["state"], claims["lockout"]["state"]) == ("unknown", "not_run")


def test_a_red_report_that_lost_its_stamp_withholds_current(sharded):
    for label, outcome in {"a": "pass", "b": "pass", "c": "fail"}.items():
        job(sharded, label, {LOCKOUT: outcome, RESET: "pass"})
    (sharded.outside / "results/c-1/report.xml.stamp.json").unlink()
    evidence, _ = collected(sharded)
    assert evidence["state"] == "unknown" and "needs a stamp" in " ".join(evidence["unconfirmed"])


def test_one_dirty_leg_weakens_the_row(sharded):
    job(sharded, "linux", {LOCKOUT: "pass", RESET: "pass"})
    stray = sharded.write("stray.txt", "x")
    job(sharded, "windows", {LOCKOUT: "pass", RESET: "pass"})
    stray.unlink()
    evidence, claims = collected(sharded)
    assert (evidence["state"], claims["lockout"]["state"]) == ("unknown", "inputs_unchanged")


def test_jobs_may_share_a_folder_inside_the_checkout(sharded):
    for label, test in {"Linux / 3.11": LOCKOUT, "linux-3.11": RESET}.items():
        sharded.cli("run", "--out", "results", "--job", label, "--", test, env=GITHUB)
    sharded.cli("collect", "--out", sharded.outside / "artifact", "results", env=GITHUB)
    manifest = json.loads((sharded.outside / "artifact/manifest.json").read_bytes())
    assert (manifest["absent"], manifest["working_tree"], manifest["report_tree"]) == ([], "clean", "clean")
    assert not sharded.rows()


def test_each_row_names_the_github_job_that_ran_it(project):
    job(project, "one", {LOCKOUT: "pass"})
    execution = collected(project)[1]["lockout"]["execution"]
    assert execution["origin"] == "ci"
    assert execution["run"] == {
        "provider": "github_actions",
        "id": "42",
        "attempt": 1,
        "workflow": "Evidence",
        "job": "test",
        "url": "https://code.invalid/acme/app/actions/runs/42",
        "event": "push",
    }


def test_each_row_names_the_gitlab_pipeline(project):
    job(project, "one", {LOCKOUT: "pass"}, env=GITLAB)
    run = collected(project, GITLAB)[1]["lockout"]["execution"]["run"]
    assert (run["provider"], run["id"], run["url"]) == ("gitlab_ci", "5", GITLAB["CI_PIPELINE_URL"])
    assert run["head_sha"] == "b" * 40


def test_on_a_pull_request_the_merge_commit_ran_and_the_head_is_beside_it(project):
    event = project.outside / "event.json"
    event.write_text(json.dumps({"pull_request": {"head": {"sha": "a" * 40}}}))
    env = GITHUB | {"GITHUB_EVENT_NAME": "pull_request", "GITHUB_EVENT_PATH": str(event)}
    job(project, "one", {LOCKOUT: "pass"}, env=env)
    execution = collected(project, env)[1]["lockout"]["execution"]
    assert (execution["commit"], execution["run"]["head_sha"]) == (project.head, "a" * 40)
    manifest = json.loads((project.outside / "artifact/manifest.json").read_bytes())
    assert (manifest["commit"], manifest["head_sha"], manifest["event"]) == (project.head, "a" * 40, "pull_request")


@pytest.mark.parametrize(("env", "origin"), [({"CI": "true"}, "ci"), (GITHUB, "release")])
def test_only_a_ci_recording_inside_ci_has_a_run(project, env, origin):
    project.cli("record", *project.stamped(junit({LOCKOUT: "pass"}), env=env), "--origin", origin, env=env)
    assert project.rows() and all("run" not in row for row in project.rows().values())


def test_too_many_claims_without_a_run_stop_the_publication(sharded):
    sharded.commit({"evidence.toml": "[site]\nmax_not_run = 2\n"})
    job(sharded, "one", {LOCKOUT: "pass"})
    before, _ = collected(sharded)
    sharded.commit({"evidence.toml": "[site]\nmax_not_run = 1\n"})
    site = sharded.outside / "site"
    done = sharded.cli("generate", "site", "--from", sharded.outside / "artifact", "--out", site, expect=10)
    assert "2 claims are not_run (reset, login), and site.max_not_run allows 1" in done.err
    assert json.loads((site / "evidence/evidence.json").read_bytes()) == before


def test_the_limit_also_holds_when_nothing_could_be_fetched(project, github):
    project.commit({"evidence.toml": "[site]\nmax_not_run = 0\n"})
    message = project.cli("generate", "site", "--fetch", expect=10, env={"GITHUB_TOKEN": "wrong"}).err
    assert "max_not_run" in message and "refused the token" in message
    assert not (project.root / "site").exists()
