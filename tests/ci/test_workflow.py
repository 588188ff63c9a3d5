"""The workflows that `init` writes, executed. They install evidence-site and the project's dependencies for real."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.ci.actions import WorkflowRun
from tests.ci.machines import Machine
from tests.support import claim
from tests.tools import require

ROOT = Path(__file__).parents[2]
WORKFLOW = ".github/workflows/evidence.yml"
RESET = "tests/test_2_reset.py::test_reset"
LOCKOUT = "tests/test_1_login.py::test_lockout"
PYPROJECT = """\
[build-system]
requires = ["setuptools"]
build-backend = "setuptools.build_meta"

[project]
name = "acme"
version = "1"
dependencies = ["six"]
"""


@pytest.fixture
def acme(repo):
    """A package that needs `six`, which only the workflow can install."""
    repo.claims(
        claim(source=None, implementation="src/acme", test=LOCKOUT),
        claim("reset", source=None, implementation="src/acme", test=RESET),
    )
    repo.commit(
        {
            "pyproject.toml": PYPROJECT,
            "src/acme/__init__.py": "import six\n\nLIMIT = 5\n",
            "tests/test_1_login.py": "import acme\n\n\ndef test_lockout():\n    assert acme.LIMIT == 5\n",
            "tests/test_2_reset.py": "import acme\n\n\ndef test_reset():\n    assert acme.LIMIT\n",
        }
    )
    return repo


@pytest.fixture
def new_run(acme, cache, tmp_path):
    def make(**options):
        return WorkflowRun(acme, tmp_path / "run", cache, require("uv"), **options)

    return make


def adopt(acme, source, service="--github", *options):
    acme.cli("init", service, "--source", source, *options)
    return acme.commit()


def break_lockout(acme):
    return acme.commit({"src/acme/__init__.py": "import six\n\nLIMIT = 6\n"})


def states(evidence):
    return {verdict["id"]: verdict["state"] for verdict in evidence["report"]["claims"]}


def test_a_green_commit_is_deployed_as_current_and_never_over_a_newer_one(acme, source, new_run):
    commit = adopt(acme, source)
    run = new_run().start()
    assert set(run.results.values()) == {"success"}, run.log
    assert (run.evidence["state"], run.evidence["commit"]) == ("current", commit)
    assert states(run.evidence) == {"lockout": "proven", "reset": "proven"}
    assert "The evidence is current" in run.summary and "The gate passes" in run.summary

    assert "::warning::Pages keeps" not in run.log
    assert run.start(jobs=["deploy"]).deployed
    offer = re.search(r"^::warning::Pages keeps .* publish with: (.+)", run.log, re.MULTILINE)[1]
    acme.git("config", "receive.denyCurrentBranch", "updateInstead")
    subprocess.run(["sh", "-ec", offer], cwd=acme.clone("clone").root, check=True, capture_output=True)
    assert acme.head != commit
    assert run.start(jobs=["deploy"]).deployed is None


def test_a_red_commit_is_deployed_as_red_and_fails_the_run(acme, source, new_run):
    adopt(acme, source)
    acme.write(".evidence/baseline.txt", "+lockout\n+reset\n")
    break_lockout(acme)
    run = new_run().start()
    assert run.results == {"test-pytest": "failure", "site": "success", "gate": "failure", "deploy": "success"}, run.log
    assert (run.evidence["state"], states(run.evidence)) == ("stale", {"lockout": "failing", "reset": "proven"})
    assert "The gate fails: 1 guarantee has lost" in run.summary
    assert "::error file=docs/CLAIMS.yaml,line=3,title=lockout is failing::" in run.log


def test_a_lost_shard_is_unknown_until_it_is_run_again(acme, source, new_run):
    acme.write("evidence.toml", "[runners.pytest]\nshards = 2\n")
    adopt(acme, source)
    own_share = '--job "$LABEL" -- tests/test_"${LABEL#pytest-}"_*.py'
    acme.commit({WORKFLOW: acme.read(WORKFLOW).replace('--job "$LABEL"', own_share)})
    without_gate = ["test-pytest", "site", "deploy"]

    run = new_run().start(jobs=without_gate, lost=[2])
    assert run.evidence["state"] == "unknown"
    assert states(run.evidence) == {"lockout": "not_run", "reset": "not_run"}

    run.start(jobs=without_gate, shards=[2])
    assert (run.evidence["state"], states(run.evidence)) == ("current", {"lockout": "proven", "reset": "proven"})
    jobs = [verdict["execution"]["jobs"] for verdict in run.evidence["report"]["claims"]]
    assert [[leg["job"] for leg in legs] for legs in jobs] == [["pytest-1"], ["pytest-2"]]


def test_a_pull_request_gets_its_diff_and_deploys_nothing(acme, source, new_run):
    adopt(acme, source)
    acme.git("switch", "--create", "topic")
    acme.claims(claim(source=None, implementation="src/acme", test=LOCKOUT))
    head = acme.commit()
    acme.git("switch", "--create", "merged", "main")
    acme.git("merge", "--no-ff", "--no-edit", "topic")

    run = new_run(pull_request=head).start()
    assert run.results == {"test-pytest": "success", "site": "success", "gate": "failure", "deploy": "skipped"}, run.log
    assert "evidence-subjects.json is missing or out of date" in run.log
    assert "What this branch does to the claims" in run.summary and "**Removed (1)**" in run.summary
    manifest = json.loads((run.artifacts["evidence"] / "manifest.json").read_bytes())
    assert (manifest["commit"], manifest["head_sha"]) == (acme.head, head)


def test_the_archive_keeps_a_tags_run_and_a_site_without_it_is_still_deployed(acme, source, new_run, tmp_path):
    adopt(acme, source, "--github", "--archive")
    acme.commit({WORKFLOW: acme.read(WORKFLOW).replace('SECONDS: "0"', 'SECONDS: "60"')})
    hook = acme.write(".git/hooks/pre-receive", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    run = new_run().start(jobs=["test-pytest", "collect", "archive", "site", "deploy"])
    assert [name for name, result in run.results.items() if result != "success"] == ["archive"], run.log
    assert "no history" in (run.deployed / "evidence/index.html").read_text().lower()
    assert (run.artifacts["evidence"] / "challenges.json").is_file()
    assert not shows_source(run.deployed)

    hook.unlink()
    run.tag, run.visibility = "v1", "public"
    assert run.start(jobs=["archive", "deploy"]).deployed is None
    acme.cli("verify", "v1")
    run.tag = None
    run.start(jobs=["site", "deploy"])
    assert "no history" not in (run.deployed / "evidence/index.html").read_text().lower()
    assert shows_source(run.deployed)


def shows_source(site):
    return "acme.LIMIT" in re.sub("<.*?>", "", (site / "evidence/claims/reset/index.html").read_text())


def run_pipeline(repo, jobs, more_variables, cache, folder):
    """Runs these jobs of the GitLab pipeline on HEAD, in order. Returns their exit statuses and their machines."""
    pipeline = yaml.safe_load(repo.read(".gitlab-ci.yml"))
    statuses, machines = [], {}
    for name in jobs:
        job = pipeline[pipeline[name]["extends"]] | pipeline[name]
        assert {rule["when"] for rule in job["rules"]} == {"always"}
        machine = machines[name] = Machine(folder / name, repo.root.as_uri(), repo.head, cache, [require("uv")])
        machine.check_out(whole_history=job["variables"]["GIT_DEPTH"] == "0")
        for need in (need for need in job["needs"] if isinstance(need, str)):
            for path in pipeline[need]["artifacts"]["paths"]:
                shutil.copytree(machines[need].checkout / path, machine.checkout / path)
        variables = {"GITLAB_CI": "true", "CI_PIPELINE_ID": "5", "CI_JOB_NAME": name, "CI_COMMIT_SHA": repo.head}
        variables |= {"CI_PROJECT_DIR": str(machine.checkout), **job["variables"], **more_variables}
        statuses.append(machine.shell("\n".join(job["before_script"] + job["script"]), variables))
        assert machine.git("status", "--porcelain") == ("?? public/" if name == "pages" else "")
    return statuses, [*machines.values()]


def test_gitlab_archives_and_deploys_a_red_commit_as_red(acme, source, cache, tmp_path):
    adopt(acme, source, "--gitlab", "--archive")
    acme.write(".evidence/baseline.txt", "+lockout\n")
    break_lockout(acme)
    pipeline = yaml.safe_load(acme.read(".gitlab-ci.yml"))
    jobs = ("evidence-test-pytest", "evidence", "evidence-gate", "evidence-archive", "pages")
    # A public project whose repository strangers cannot read.
    variables = {"CI_PROJECT_VISIBILITY": "public", "CI_PROJECT_URL": str(tmp_path / "members-only")}
    statuses, machines = run_pipeline(acme, jobs, variables | {"CI_COMMIT_BRANCH": "main"}, cache, tmp_path)
    assert statuses == [10, 0, 10, 0, 0], "".join(machine.log for machine in machines)
    site = machines[-1].checkout / pipeline["pages"]["artifacts"]["paths"][0]
    evidence = json.loads((site / "evidence/evidence.json").read_bytes())
    assert evidence["state"] == "stale"
    assert states(evidence) == {"lockout": "failing", "reset": "proven"}
    assert [entry["state"] for entry in acme.ask("history", "lockout")["entries"]] == ["failing"]
    assert not shows_source(site)
    assert "Retrying this job does not rebuild" in pipeline["evidence-test-pytest"]["after_script"][0]


def join(acme, source, new_run):
    """Follows what `init --join` prints. Returns a function that makes a run of both workflows together."""
    theirs = (
        "name: CI\non: push\njobs:\n  unit:\n    runs-on: ubuntu-latest\n    strategy:\n      matrix: {shard: [1, 2]}\n"
    )
    theirs += "    steps:\n      - uses: actions/checkout@v7\n"
    config = '[runners.pytest]\nshards = 2\ncommand = ["make", "test"]\n'
    makefile = "test:\n\tuv venv -q && uv pip install -q -e . pytest && .venv/bin/pytest\n"
    files = {"evidence.toml": config, "Makefile": makefile, ".gitignore": ".venv\n*.egg-info\n"}
    acme.commit(files | {".github/workflows/ci.yml": f"{theirs}      - run: make test\n"})
    printed = acme.cli("init", "--join", "--source", source).out
    added = "".join(re.findall(r"(?m)^  (?:    |evidence:|  [a-z]+:).*\n", printed))
    acme.commit({".github/workflows/ci.yml": theirs + added})
    subprocess.run([require("actionlint")], cwd=acme.root, check=True)

    def joined_run(**options):
        run, jobs = new_run(**options), yaml.safe_load(theirs + added)["jobs"]
        assert (jobs["evidence"]["needs"], [*run.workflow["jobs"]]) == (["unit"], ["site", "gate", "deploy"])
        run.workflow["jobs"] = {"unit": jobs["unit"], **run.workflow["jobs"]}
        return run

    return joined_run


def test_a_joined_workflow_publishes_what_the_projects_own_matrix_ran(acme, source, new_run):
    run = join(acme, source, new_run)()
    assert set(run.start().results.values()) == {"success"}, run.log
    assert (run.evidence["state"], states(run.evidence)) == ("current", {"lockout": "proven", "reset": "proven"})


def weaken_lockout(acme):
    """Breaks the promise, edits its test to fit, and takes the main branch's name out of the settings."""
    acme.write("tests/test_1_login.py", acme.read("tests/test_1_login.py").replace("== 5", ">= 5"))
    acme.write("evidence.toml", re.sub(r"(?m)^branch = .*", "", acme.read("evidence.toml")))
    return break_lockout(acme)


def assert_names_the_accepted_test(said):
    assert "fails on today's code" in said and f"{LOCKOUT}: assert 6 == 5" in said, said
    assert "evidence-site review lockout" in said


@pytest.mark.parametrize("is_joined", [False, True], ids=["shards", "joined"])
def test_a_pull_request_that_weakens_a_test_fails_the_gate(acme, source, new_run, is_joined):
    acme.git("branch", "--move", "develop")
    if is_joined:
        new_run = join(acme, source, new_run)
    else:
        acme.write("evidence.toml", "[runners.pytest]\nshards = 2\n")
        adopt(acme, source)
        own_share = '--job "$LABEL" -- tests/test_"${LABEL#pytest-}"_*.py'
        acme.commit({WORKFLOW: acme.read(WORKFLOW).replace('--job "$LABEL"', own_share)})
    acme.git("switch", "--create", "topic")
    head = weaken_lockout(acme)
    acme.git("switch", "--detach", "develop")
    acme.git("merge", "--no-ff", "--no-edit", "topic")
    # As for a fork, the repository has no branch of it.
    acme.git("branch", "--delete", "--force", "topic")

    run = new_run(pull_request=head)
    run.branch = "develop"
    assert [name for name, result in run.start().results.items() if result == "failure"] == ["gate"], run.log
    assert_names_the_accepted_test(run.log)
    assert "Guarantees whose accepted test fails (1)" in run.summary and "The gate fails: 1 guarantee" in run.summary


def test_a_merge_request_from_a_forks_main_branch_that_weakens_a_test_fails_the_gate(acme, source, cache, tmp_path):
    acme.git("branch", "--move", "develop")
    base = adopt(acme, source, "--gitlab")
    fork = acme.clone("fork")
    weaken_lockout(fork)
    of_request = {"CI_MERGE_REQUEST_IID": "1", "CI_MERGE_REQUEST_DIFF_BASE_SHA": base}
    jobs = ("evidence-test-pytest", "evidence", "evidence-gate")
    statuses, machines = run_pipeline(fork, jobs, of_request, cache, tmp_path)
    assert statuses == [0, 0, 10], "".join(machine.log for machine in machines)
    assert_names_the_accepted_test(machines[-1].log)
    assert "Guarantees whose accepted test fails (1)" in machines[-1].log
