"""`init`."""

import json
import re
import shutil
import subprocess
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
import yaml

import evidence_site
from tests.support import Repo, claim
from tests.tools import require

ROOT = Path(__file__).parents[2]
WORKFLOW = ".github/workflows/evidence.yml"
COMMIT = "c0ffee" + "0" * 34
SOURCE = f"git+https://code.invalid/acme/evidence-site@{COMMIT}"
PYTEST = {
    "tests/test_login.py": "def test_locks_after_five():\n    'Login locks after five.'\ndef test_unlocks(): pass\n"
}
# The least from which each runner is recognised, each in a folder of its own.
EVERY_RUNNER = {
    **PYTEST,
    "test/cases/01_start.sh": "true\n",
    "test/run.sh": "true\n",
    "shell/login.bats": '@test "locks" {\n  true\n}\n',
    "go/go.mod": "module acme\n",
    "go/login_test.go": 'package acme\n\nimport "testing"\n\nfunc TestLocks(t *testing.T) {}\n',
    "rust/Cargo.toml": '[package]\nname = "acme"\n',
    "rust/tests/login.rs": "#[test]\nfn locks() {}\n",
    "it's web/package.json": '{"devDependencies": {"vitest": "3", "@playwright/test": "1"}}',
    "it's web/pnpm-lock.yaml": "",
    "it's web/playwright.config.ts": "export default {}\n",
    "it's web/src/cart.test.ts": "import { test } from 'vitest'\ntest('adds up', () => {})\n",
    "it's web/e2e/checkout.spec.ts": "import { test } from '@playwright/test'\ntest('pays', () => {})\n",
    "java/pom.xml": "<project/>",
    "java/src/test/java/LoginTest.java": "class LoginTest {}\n",
    "net/Acme.Tests.csproj": '<Project><PackageReference Include="Microsoft.NET.Test.Sdk"/></Project>',
    "net/LoginTests.cs": "class LoginTests {}\n",
    "ruby/Gemfile": 'gem "rspec"\n',
    "ruby/.rspec": "",
    "ruby/spec/login_spec.rb": "",
    "php/composer.json": '{"require-dev": {"phpunit/phpunit": "11"}}',
    "php/phpunit.xml": "<phpunit/>",
    "php/tests/LoginTest.php": "<?php\n",
}


def tree(repo):
    files = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(repo.root).as_posix(): path.read_bytes() for path in files}


def workflow(repo):
    return yaml.safe_load(repo.read(WORKFLOW))


def runners(repo):
    return tomllib.loads(repo.read("evidence.toml")).get("runners", {})


def drafted(repo):
    return yaml.safe_load(repo.read("docs/CLAIMS.yaml"))["claims"]


@pytest.fixture(autouse=True)
def installed_from(monkeypatch, tmp_path):
    """Sets what the installer noted about where this copy came from. At first, that is a folder."""
    folder = tmp_path / "installed/evidence_site-1.dist-info"
    folder.mkdir(parents=True)
    find = metadata.distribution
    ours = metadata.PathDistribution(folder)
    monkeypatch.setattr(metadata, "distribution", lambda name: ours if name == "evidence-site" else find(name))

    def note(url, **details):
        (folder / "direct_url.json").write_text(json.dumps({"url": url, **details}))

    note("file:///somewhere/evidence-site", dir_info={})
    return note


def test_a_new_project_is_proven_and_published_by_the_printed_steps(repo):
    for path, text in PYTEST.items():
        repo.write(path, text)
    steps = repo.cli("init", "--github", "--source", SOURCE)
    assert "  3. " in steps.out and not steps.err
    repo.commit()
    repo.cli("generate", "site", "--check")
    repo.cli("run")
    repo.cli("generate", "site")
    assert repo.states() == {"locks-after-five": "proven"}
    assert [(entry["claim"], entry["status"]) for entry in drafted(repo)] == [("Login locks after five", "planned")]
    assert (repo.root / "site/public/evidence/index.html").is_file()
    assert repo.git("status", "--porcelain", "--untracked-files=all") == "?? .evidence/ledger.json"


@pytest.mark.parametrize("service", ["--github", "--gitlab"])
def test_a_second_init_changes_nothing(repo, service):
    repo.commit(EVERY_RUNNER)
    repo.cli("init", service)
    first = tree(repo)
    assert "wrote" not in repo.cli("init", service, "--source", SOURCE).out
    assert tree(repo) == first


def test_nothing_is_overwritten(project):
    mine = {"evidence.toml": 'title = "Mine"\n', WORKFLOW: "name: Mine\n", ".gitignore": "# mine\r\n__pycache__\r\n*.o"}
    project.commit(mine | {"site/data/registry/evidence-subjects.json": "{}"})
    before = tree(project)
    project.cli("init", "--github")
    after = tree(project)
    added = after.pop(".gitignore").removeprefix(before.pop(".gitignore"))
    assert after == before
    assert added.startswith(b"\r\n\r\n#") and b"/site/public/\r\n" in added and b"__pycache__" not in added


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_ignore_lines_work_however_the_file_was_saved(project, encoding):
    project.commit({".gitignore": "__pycache__/\r\n# größe\r\n".encode(encoding)})
    project.cli("init")
    project.commit()
    project.write("src/__pycache__/auth.pyc", "")
    project.cli("init")
    assert project.git("status", "--porcelain") == ""


def test_an_existing_gitlab_pipeline_gets_a_file_to_include(project):
    project.commit({".gitlab-ci.yml": "build:\n  script: [make]\n"})
    assert "add `include: .gitlab/evidence.yml`" in project.cli("init", "--gitlab", "--source", SOURCE).err
    assert project.read(".gitlab-ci.yml") == "build:\n  script: [make]\n"
    project.write(".gitlab-ci.yml", "include: .gitlab/evidence.yml\n")
    assert not project.cli("init", "--gitlab").err


def test_every_runner_is_detected_and_owns_its_tests(repo):
    repo.commit(EVERY_RUNNER)
    repo.cli("init")
    expected = {"pytest", "suite", "bats", "go", "crate", "vitest", "playwright", "maven", "dotnet", "rspec", "phpunit"}
    assert runners(repo).keys() == expected
    named = [path for path in EVERY_RUNNER if path.startswith("it's web/") and "/" in path[9:]]
    repo.claims(*(claim(f"c{n}", source=None, implementation=None, test=path) for n, path in enumerate(named)))
    owners = {verdict["test_path"]: verdict["routes"][0].get("runner") for verdict in repo.ask("show")["claims"]}
    assert {runner for path, runner in owners.items() if "/e2e/" in path} == {"playwright"}
    assert {runner for path, runner in owners.items() if "/src/" in path} == {"vitest"}
    repo.cli("generate", "site")
    repo.cli("generate", "site", "--check")


def test_runners_that_share_a_folder_each_get_their_own_files(repo):
    repo.commit(
        {
            "package.json": '{"devDependencies": {"mocha": "11", "@playwright/test": "1"}}',
            "src/cart.js": "",
            "test/cart.js": "it('adds up', () => {})\n",
            "e2e/pay.spec.ts": "import { test } from './fixtures'\ntest('pays', () => {})\n",
        }
    )
    repo.cli("init")
    assert runners(repo) == {"playwright": {}, "mocha": {"tests": ["test/**/*.js"]}}


def test_one_preset_in_two_folders_makes_two_runners(repo):
    for crate in ("a", "b"):
        repo.commit({f"{crate}/Cargo.toml": "", f"{crate}/tests/{crate}.rs": ""})
    repo.cli("init", "--github")
    assert runners(repo) == {f"crate-{crate}": {"preset": "crate", "root": crate} for crate in "ab"}
    assert workflow(repo)["jobs"]["site"]["needs"] == ["test-crate-a", "test-crate-b"]


@pytest.mark.parametrize("files", [{}, PYTEST], ids=["no tests", "tests"])
def test_the_printed_steps_work(repo, files):
    repo.commit(files)
    printed = repo.cli("init").out
    assert ("No tests were found" in printed) == (not files)
    steps = re.findall(r"^  \d\. (?:To publish from CI: )?(.+)", printed, re.MULTILINE)
    assert len(steps) == 3
    subprocess.run(["sh", "-ec", "\n".join(f"{step} || exit" for step in steps)], cwd=repo.root, check=True)
    assert (repo.root / "site/public/evidence/index.html").is_file()
    assert (repo.root / WORKFLOW).is_file()
    repo.cli("generate", "site", "--check")


def test_odd_test_names_make_valid_claims(repo):
    test = "def test_{}():\n    'It rejects bad names.'\n".format
    repo.commit(
        {"tests/test_a: #b.py": test("rejects_an_empty_name"), "tests/test_b.py": test("rejects_an_empty_name")}
    )
    repo.commit({"tests/test_broken.py": "def (", "tests/test_c.py": test("größe_rejects_上限_zeichen")})
    assert not repo.cli("init").err
    assert {verdict["test_path"] for verdict in repo.ask("show")["claims"]} == {
        "tests/test_a: #b.py::test_rejects_an_empty_name",
        "tests/test_b.py::test_rejects_an_empty_name",
        "tests/test_c.py::test_größe_rejects_上限_zeichen",
    }
    repo.cli("generate", "site", "--check")


@pytest.mark.parametrize(
    ("flag", "workflow"), [("--github", ".github/workflows/evidence.yml"), ("--gitlab", ".gitlab-ci.yml")]
)
def test_a_rule_for_all_hidden_files_does_not_hide_the_workflow(project, flag, workflow):
    project.write(".gitignore", ".*\n")
    project.git("add", "--force", ".gitignore")
    assert "git ignores" not in project.cli("init", flag).err
    project.commit()
    assert workflow in project.git("ls-files").splitlines()


def test_a_workflow_that_is_ignored_by_name_gets_a_warning(project):
    project.commit({".gitignore": ".github/\n"})
    assert "`git add --force .github/workflows/evidence.yml`" in project.cli("init", "--github").err
    assert "!/.github" not in project.read(".gitignore")


def test_installed_dependencies_are_ignored_and_give_no_claims(repo):
    repo.commit(PYTEST)
    for path in ("env/pyvenv.cfg", "env/lib/site-packages/a/test_a.py", ".idea/misc.xml", "tests/__pycache__/a.pyc"):
        repo.write(path, "def test_theirs():\n    pass\n")
    repo.cli("init")
    repo.commit()
    assert all(entry["test"].startswith("tests/") for entry in drafted(repo))
    assert not [path for path in repo.git("ls-files").splitlines() if path.startswith(("env/", ".idea", "tests/__"))]


def test_the_runners_leftovers_are_ignored_but_no_source_folder(repo):
    repo.commit(EVERY_RUNNER | {"php/vendor/kept.php": ""})
    repo.cli("init")
    repo.commit()
    leftovers = (
        "rust/target/x",
        "rust/Cargo.lock",
        "java/target/x",
        "net/obj/x",
        "it's web/node_modules/x",
        "it's web/test-results/x",
    )
    for path in (*leftovers, "php/vendor/new.php", "rust/src/target/new.rs"):
        repo.write(path, "")
    untracked = repo.git("ls-files", "--others", "--exclude-standard").splitlines()
    assert untracked == ["php/vendor/new.php", "rust/src/target/new.rs"]


def test_a_majordomus_project_gets_the_dialect_and_keeps_its_files(repo):
    claims = "version: 1\nclaims:\n  - id: modes\n    claim: Two modes: fast and safe\n    status: planned\n"
    theirs = {".ai/repo/evidence-baseline.txt": "", "docs/CLAIMS.yaml": claims, ".gitignore": "target/\n"}
    repo.commit(theirs | {"site/data/registry/evidence-subjects.json": "{}", "test/cases/1_a.sh": ""})
    before = tree(repo)
    repo.cli("init")
    assert tomllib.loads(repo.read("evidence.toml"))["dialect"] == "majordomus"
    assert {path: data for path, data in tree(repo).items() if path != "evidence.toml"} == before
    assert repo.verdict("modes")["claim"] == "Two modes: fast and safe"


def test_a_broken_config_stops_it_before_anything_is_written(project):
    project.commit({"evidence.toml": "[runners.pytets]\n"})
    assert "evidence.toml:1" in project.cli("init", "--github", expect=10).err
    assert project.git("status", "--porcelain") == ""


def test_broken_claims_are_named_and_kept(project):
    project.claims(claim(status="sure"))
    assert "docs/CLAIMS.yaml:8" in project.cli("init").err
    project.claims(claim())
    assert "wrote site/data/registry" in project.cli("init").out


def test_nothing_is_written_through_a_link_out_of_the_repository(repo):
    (repo.root / "docs").symlink_to(repo.outside)
    assert "leaves the repository" in repo.cli("init", expect=10).err
    assert not list(repo.outside.iterdir()) and not (repo.root / "evidence.toml").exists()


def test_the_workflow_publishes_the_main_branch_whichever_is_checked_out(project):
    project.git("branch", "--move", "master")
    project.git("switch", "--create", "adopt")
    project.cli("init", "--github")
    assert workflow(project)[True]["push"]["branches"] == ["master"]
    assert "refs/heads/master" in workflow(project)["jobs"]["deploy"]["if"]


@pytest.mark.parametrize("setting", ['branch = "a\'b"', 'artifact = "${{ github.token }}"'])
def test_a_name_that_ci_would_interpret_is_refused(project, setting):
    project.commit({"evidence.toml": f"[ci]\n{setting}\n"})
    project.cli("init", "--github", expect=10)
    assert project.git("status", "--porcelain") == ""


def test_only_the_archives_job_may_write_to_the_repository(project):
    project.cli("init", "--github", "--archive")
    found = workflow(project)
    assert found["permissions"] == {"contents": "read"}
    own = {name: job["permissions"]["contents"] for name, job in found["jobs"].items() if "permissions" in job}
    assert own == {"archive": "write", "deploy": "read"}
    lines = [line for step in found["jobs"]["archive"]["steps"] for line in step.get("run", "").splitlines()]
    assert {" ".join(line.split()[:2]) for line in lines} == {
        "git remote",
        "uv tool",
        "evidence-site archive",
        "evidence-site release",
    }


@pytest.mark.parametrize(("service", "path"), [("--github", WORKFLOW), ("--gitlab", ".gitlab-ci.yml")])
def test_the_archive_is_added_to_a_workflow_that_nobody_has_edited(project, service, path):
    project.cli("init", service, "--source", SOURCE)
    plain = project.read(path)
    project.cli("init", "--archive")
    extended = project.read(path)
    assert "evidence-site archive" in extended
    assert SOURCE in extended

    project.write(path, f"{plain}# Mine\n")
    offered = re.search("run `evidence-site (.+?)`", project.cli("init", "--archive").err)[1]
    assert project.read(path) == f"{plain}# Mine\n"
    (project.root / path).unlink()
    project.cli(*offered.split(), "--source", SOURCE)
    assert project.read(path) == extended


def test_a_test_is_drafted_only_if_a_person_wrote_a_sentence_for_it(repo):
    repo.commit({path: text for path, text in EVERY_RUNNER.items() if path.startswith("go/")} | {"README.md": "# A"})
    tests = "// Door locks at night.\nfunc TestDoorLocksAtNight(t *testing.T) {}\n"
    tests += "func TestDoorLocksByDay(t *testing.T) {}\n"
    repo.commit({"go/door_test.go": f'package login\nimport "testing"\n{tests}'})
    assert "start from the documents: evidence-site link README.md" in repo.cli("init").out
    assert [(entry["claim"], entry["test"]) for entry in drafted(repo)] == [
        ("Door locks at night", "go/door_test.go::TestDoorLocksAtNight")
    ]
    assert 'specs = ["README.md"]' in repo.read("evidence.toml")


def test_setup_node_does_not_look_for_a_lock_file_to_cache(repo):
    repo.commit({path: text for path, text in EVERY_RUNNER.items() if path.startswith("it's web/")})
    repo.cli("init", "--github")
    steps = workflow(repo)["jobs"]["test-vitest"]["steps"]
    assert [step["with"]["package-manager-cache"] for step in steps if "setup-node" in step.get("uses", "")] == [
        "false"
    ]


@pytest.mark.parametrize(
    "url", ["https://user:secret@code.invalid/acme/evidence-site", "ssh://git@code.invalid:22/acme/evidence-site"]
)
def test_the_source_is_where_this_copy_came_from_without_credentials(project, installed_from, url):
    installed_from(url, vcs_info={"vcs": "git", "commit_id": COMMIT, "requested_revision": "main"})
    assert not project.cli("init", "--github").err
    assert workflow(project)["env"]["EVIDENCE_SITE_SOURCE"] == SOURCE


def test_a_wheel_from_an_address_is_pinned_by_its_digest(project, installed_from):
    installed_from("https://user:secret@code.invalid/evidence_site.whl", archive_info={"hashes": {"sha256": "ab"}})
    assert not project.cli("init", "--github").err
    assert workflow(project)["env"]["EVIDENCE_SITE_SOURCE"] == "https://code.invalid/evidence_site.whl#sha256=ab"


def test_a_clone_is_a_source_only_while_its_remote_has_the_code_that_is_installed(project, installed_from, tmp_path):
    clone = Repo.create(tmp_path / "clone")
    for name in ("evidence_site", "templates", "static", "schemas"):
        folder = Path(evidence_site.__file__).parent.with_name(name)
        shutil.copytree(folder, clone.root / name, ignore=shutil.ignore_patterns("__pycache__"))
    clone.git("remote", "add", "origin", "git@code.invalid:acme/evidence-site")
    installed_from(clone.root.as_uri(), dir_info={})

    def source():
        (project.root / WORKFLOW).unlink(missing_ok=True)
        project.cli("init", "--github")
        return workflow(project)["env"]["EVIDENCE_SITE_SOURCE"]

    commit = clone.commit()
    assert source() == ""
    clone.git("update-ref", "refs/remotes/origin/main", commit)
    assert source() == SOURCE.replace(COMMIT, commit)
    clone.git("update-ref", "refs/remotes/origin/main", clone.commit({"evidence_site/errors.py": ""}))
    assert source() == ""


@pytest.mark.parametrize("details", [{"dir_info": {}}, {"vcs_info": {"vcs": "git", "commit_id": COMMIT}}])
def test_a_local_copy_is_no_source_and_the_line_to_fill_in_is_named(project, installed_from, details):
    installed_from("file:///somewhere/evidence-site", **details)
    _, place, step = project.cli("init", "--github").err.split(": ", 2)
    assert step.startswith("fill in") and "somewhere" not in project.read(WORKFLOW)
    line = project.read(WORKFLOW).splitlines()[int(place.removeprefix(f"{WORKFLOW}:")) - 1]
    assert line.strip() == 'EVIDENCE_SITE_SOURCE: ""'


@pytest.mark.parametrize(
    ("given", "written"),
    [
        (f"https://x:secret@code.invalid/acme/evidence-site@{COMMIT}?token=secret", SOURCE),
        (f"git@code.invalid:acme/evidence-site@{COMMIT}", SOURCE),
        ("https://code.invalid/acme/evidence-site.git/", SOURCE),
        ("https://code.invalid/other/fork", "git+https://code.invalid/other/fork"),
        ("git+https://code.invalid/other/fork@main", "git+https://code.invalid/other/fork@main"),
    ],
)
def test_a_given_source_is_pinned_or_the_lack_is_named(project, installed_from, given, written):
    installed_from("https://code.invalid/acme/evidence-site", vcs_info={"vcs": "git", "commit_id": COMMIT})
    done = project.cli("init", "--github", "--source", given)
    assert workflow(project)["env"]["EVIDENCE_SITE_SOURCE"] == written
    assert ("full commit id" in done.err) == (written != SOURCE)


@pytest.mark.parametrize("given", ["evidence-site", "", "evidence-site==1", "https://code.invalid/${{ x }}"])
def test_a_bare_name_is_no_source(project, given):
    assert "git+https://HOST" in project.cli("init", "--github", "--source", given, expect=10).err
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"requirements.txt": "", "requirements/dev.txt": ""}, "install -r requirements.txt -r requirements/dev.txt"),
        ({"pyproject.toml": "[project.optional-dependencies]\ntest = []\n"}, "uv pip install -e '.[test]'"),
        ({"pyproject.toml": "[dependency-groups]\ndev = []\n"}, "uv pip install --group dev"),
        ({"pyproject.toml": "[project]\n", "uv.lock": ""}, "uv sync --active --inexact --frozen"),
        ({"pyproject.toml": "[tool.poetry]\n", "poetry.lock": ""}, "poetry install"),
        ({"Pipfile": "", "Pipfile.lock": ""}, "pipenv sync --dev"),
        ({"setup.py": ""}, "uv pip install -e"),
        ({"back end/requirements.txt": ""}, "(cd './back end' && uv pip install -r requirements.txt)"),
        ({"pyproject.toml": "project = 1\n"}, "uv pip install pytest"),
        ({"pyproject.toml": "not toml"}, "uv pip install pytest"),
    ],
)
def test_the_projects_own_dependencies_are_installed(repo, files, line):
    repo.commit(PYTEST | files)
    repo.cli("init", "--github")
    assert line in "".join(step.get("run", "") for step in workflow(repo)["jobs"]["test-pytest"]["steps"])


def test_this_repository_uses_the_workflow_that_init_writes(repo):
    repo.commit(PYTEST | {"pyproject.toml": (ROOT / "pyproject.toml").read_bytes()})
    repo.cli("init", "--github", "--source", ".")
    assert (ROOT / WORKFLOW).read_text(encoding="utf-8") == repo.read(WORKFLOW)


@pytest.fixture(params=[{}, PYTEST, EVERY_RUNNER], ids=["none", "pytest", "every"])
def adopted(request, repo):
    repo.commit(request.param)
    if request.param == PYTEST:
        repo.write("evidence.toml", "[runners.pytest]\nshards = 3\n")
    for service in ("--github", "--gitlab"):
        repo.cli("init", service, "--source", SOURCE, *(["--archive"] if request.param == PYTEST else []))
    return repo


def check(repo, program, *words):
    return subprocess.run([require(program), *words], cwd=repo.root, capture_output=True, text=True)


def test_actionlint_accepts_the_workflow(adopted):
    done = check(adopted, "actionlint", WORKFLOW)
    assert done.returncode == 0, done.stdout


def test_zizmor_finds_nothing_but_the_tags(adopted):
    done = check(adopted, "zizmor", "--offline", "--format", "json", WORKFLOW)
    assert {finding["ident"] for finding in json.loads(done.stdout)} == {"unpinned-uses"}


def test_the_pipeline_fits_gitlabs_schema(adopted):
    done = check(adopted, "check-jsonschema", "--builtin-schema", "vendor.gitlab-ci", ".gitlab-ci.yml")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(("runner", "installed"), [("virtualenv", "tox\n"), ("uv-venv-lock-runner", "tox tox-uv\n")])
def test_the_workflow_installs_the_plugin_that_tox_is_set_to_use(project, runner, installed):
    project.write("evidence.toml", '[runners.pytest]\ncommand = ["tox", "-e", "py", "--"]\n')
    project.commit({"tox.ini": f"[testenv]\nrunner = {runner}\ncommands = pytest\n"})
    project.cli("init", "--github", "--source", ".")
    assert f"uv pip install {installed}" in project.read(".github/workflows/evidence.yml")


def test_a_procedure_under_checks_needs_no_table(repo):
    repo.commit({"checks/button.md": "1. Press the button.\n", "tests/test_a.py": "def test_a():\n    assert 1\n"})
    repo.cli("init")
    assert "[runners.pytest]" in repo.read("evidence.toml")
    assert "manual" not in repo.read("evidence.toml")
