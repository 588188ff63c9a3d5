"""`init` in a project that has CI, or a Pages site, of its own."""

import re
import subprocess

import pytest
import yaml

from tests.ci.runs import green
from tests.tools import require

WORKFLOW = ".github/workflows/evidence.yml"
INCLUDED = ".gitlab/evidence.yml"
BUILD = "build:\n  script: [make]\n"


def offered(message):
    return re.search(r"run this.*:\n +(.+)", message)[1]


def included_jobs(project):
    found = yaml.safe_load(project.read(INCLUDED))
    return {name: found[job["extends"]] | job for name, job in found.items() if "extends" in job}


@pytest.mark.parametrize(
    "files",
    [
        {".github/workflows/docs.yaml": "steps:\n  - uses: actions/deploy-pages@v4\n"},
        {".github/workflows/docs.yml": "steps:\n  - run: mkdocs gh-deploy --force\n"},
        {"docs/_config.yml": "theme: minima\n"},
        {},
    ],
)
def test_a_pages_site_on_github_is_not_replaced(project, files):
    project.commit(files)
    if not files:
        project.git("branch", "gh-pages")
    done = project.cli("init", "--github", "--source", ".")
    assert f"{next(iter(files), 'The branch gh-pages')} shows" in done.err
    assert list(yaml.safe_load(project.read(WORKFLOW))["jobs"]) == ["test-pytest", "site", "gate"]
    assert "Settings > Pages" not in done.out


def test_a_comment_is_no_pages_site(project):
    project.commit({".github/workflows/ci.yml": "name: CI # no gh-pages here\n"})
    assert not project.cli("init", "--github", "--source", ".").err


def test_the_offered_step_adds_the_evidence_to_a_site_on_github(project, github):
    project.commit({".github/workflows/docs.yml": "steps:\n  - uses: actions/deploy-pages@v4\n"})
    message = project.cli("init", "--github", "--source", ".").err
    trigger = yaml.safe_load(re.search(r"`on: (.+)`", message)[1])["workflow_run"]
    assert trigger["workflows"] == [yaml.safe_load(project.read(WORKFLOW))["name"]]
    subprocess.run([require("actionlint"), WORKFLOW], cwd=project.root, check=True)
    project.commit()
    github.upload(green(project))
    (project.outside / "index.html").write_text("Docs")
    words = offered(message).replace("SITE_FOLDER", str(project.outside)).split()
    assert project.ask(*words[1:])["state"] == "current"
    assert (project.outside / "index.html").read_text() == "Docs"
    assert (project.outside / "evidence/index.html").is_file()


@pytest.mark.parametrize(
    "files",
    [
        {".gitlab-ci.yml": "pages:\n  script: [make]\n"},
        {".gitlab-ci.yml": "docs:\n  script: [make]\n  pages: true\n"},
        {".gitlab-ci.yml": "include: /ci/*.yml\n", "ci/docs.yml": "pages:\n  script: [make]\n"},
    ],
)
def test_a_pages_site_on_gitlab_is_not_replaced_and_the_offered_step_adds_to_it(project, files):
    project.commit(files)
    message = project.cli("init", "--gitlab", "--source", ".").err
    jobs = included_jobs(project)
    assert not [name for name, job in jobs.items() if name == "pages" or "pages" in job]
    project.commit()
    green(project).rename(project.write(".evidence/ci/kept", "").with_name("artifact"))
    project.write("public/index.html", "Docs")
    script = "\n".join([*jobs["evidence-pages"]["script"], offered(message)])
    subprocess.run(["sh", "-ec", script], cwd=project.root, check=True, capture_output=True)
    assert project.read("public/index.html") == "Docs"
    assert "lockout" in project.read("public/evidence/index.html")


@pytest.mark.parametrize(
    ("files", "stage"),
    [
        ({".gitlab-ci.yml": BUILD}, "test"),
        ({".gitlab-ci.yml": "stages: [build, test, ship]\n"}, "test"),
        ({".gitlab-ci.yml": "stages: [build, ship]\na:\n  script: !reference [.b, script]\n"}, "ship"),
        ({".gitlab-ci.yml": "include: ci/stages.yml\n", "ci/stages.yml": "stages:\n  - verify\n"}, "verify"),
        ({".gitlab-ci.yml": "include:\n  - project: acme/ci\n    file: all.yml\n"}, ".post"),
    ],
)
def test_the_included_jobs_are_in_a_stage_that_the_pipeline_has(project, files, stage):
    project.commit(files)
    project.cli("init", "--gitlab")
    assert {job["stage"] for job in included_jobs(project).values()} == {stage}


@pytest.mark.parametrize("for_all_jobs", [False, True])
def test_no_merge_request_gets_a_pipeline_without_the_projects_own_jobs(project, for_all_jobs):
    rules = 'workflow:\n  rules:\n    - if: $CI_PIPELINE_SOURCE == "merge_request_event"\n'
    project.commit({".gitlab-ci.yml": rules + BUILD if for_all_jobs else BUILD})
    project.cli("init", "--gitlab")
    conditions = [rule["if"] for job in included_jobs(project).values() for rule in job["rules"]]
    assert any("merge_request_event" in condition for condition in conditions) == for_all_jobs
    assert "$CI_COMMIT_BRANCH" in conditions
