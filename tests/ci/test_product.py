"""A product over two private components, through the workflow that `init` writes for it."""

import csv
import subprocess

import pytest
import yaml

from tests.ci.actions import WorkflowRun
from tests.ci.stand_ins import TOKEN, GitHub
from tests.support import Repo, claim, lockout_project
from tests.tools import require

SERVER = "https://code.invalid/acme"
REQUIREMENTS = """\
ID,Requirement,Parent
SYS-1,Only its owner opens the door,
SYS-2,The door closes by itself,
SW-1,Guessing is stopped,SYS-1
SW-2,A timer runs,SYS-2
U-1,Attempts are counted,SW-1
U-2,The delay is short,SW-2
"""
PARTS = {
    "lock": {
        "lock.py": "LIMIT = 5\n",
        "test_lock.py": "import lock\n\n\ndef test_limit():\n    assert lock.LIMIT == 5\n",
        "evidence.toml": "[runners.pytest]\n",
        ".gitignore": "__pycache__/\n.pytest_cache/\n",
    },
    "timer": {
        "timer.js": "exports.DELAY = 3;\n",
        "timer.test.js": "require('node:test')('delay', () => require('assert').ok(require('./timer').DELAY < 9));\n",
        "evidence.toml": "[runners.node]\n",
    },
}


@pytest.fixture
def services():
    with GitHub("lock") as lock, GitHub("timer") as timer, GitHub("app", [lock, timer]) as app:
        yield {"lock": lock, "timer": timer, "app": app}


@pytest.fixture
def server(tmp_path, monkeypatch):
    """The folder that git takes for the server."""
    settings = {f"url.{tmp_path.as_uri()}/server/.insteadOf": f"{SERVER}/", "protocol.file.allow": "always"}
    monkeypatch.setenv("GIT_CONFIG_COUNT", str(len(settings)))
    for number, (key, value) in enumerate(settings.items()):
        monkeypatch.setenv(f"GIT_CONFIG_KEY_{number}", key)
        monkeypatch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
    return tmp_path / "server"


def run_and_upload(part, service, expect=0):
    results, artifact = (part.outside / f"{name}-{part.head}" for name in ("results", "artifact"))
    part.cli("run", "--out", results, expect=expect)
    part.cli("collect", "--out", artifact, results)
    service.upload(artifact)


def product_over(folder, links, source):
    """`links` gives each of the lowest requirements the component's claim that it rests on."""
    product, names = Repo.create(folder / "app"), [link.partition("/")[0] for link in links.values()]
    for name in names:
        product.git("submodule", "add", "--quiet", f"{SERVER}/{name}", name)
    tables = "".join(f'[components.{name}]\npath = "{name}"\n' for name in names)
    product.commit({"evidence.toml": tables, "requirements.csv": REQUIREMENTS})
    product.cli("import", product.root / "requirements.csv", "--status", "guaranteed")
    text = product.read("docs/CLAIMS.yaml")
    for requirement, link in links.items():
        text = text.replace(f"- id: {requirement}\n", f"- id: {requirement}\n    rests_on: {link}\n")
    product.write("docs/CLAIMS.yaml", text)
    product.cli("init", "--github", "--archive", "--source", source)
    product.commit()
    return product


def through_workflow(product, service, cache, token=TOKEN, **options):
    run = WorkflowRun(product, product.outside / f"run-{product.head}-{len(options)}", cache, require("uv"), **options)
    run.address, run.secrets = f"{SERVER}/app", {"EVIDENCE_COMPONENTS_TOKEN": token} if token else {}
    run.environment = {"GITHUB_API_URL": service.environment["GITHUB_API_URL"]}
    return run.start()


def states_in_matrix(run):
    with (run.deployed / "evidence/claims.csv").open(encoding="utf-8-sig") as matrix:
        return {row["id"]: row["state"] for row in csv.DictReader(matrix)}


def signers_seen_in_a_fresh_clone(product, name):
    key, signer = product.outside / "key", product.clone("signer")
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    signer.cli("release", name, "--sign", key, "--push")
    (signers := product.outside / "signers").write_text(f"qa {key.with_suffix('.pub').read_text()}")
    return product.clone("fresh", "--recurse-submodules").ask("verify", name, "--signers", signers)["signers"]


def test_three_repositories_give_one_site_one_matrix_and_one_signed_release(server, services, source, cache):
    require("node")
    parts = {name: Repo.create(server / name) for name in PARTS}
    for name, part in parts.items():
        code, test = [*PARTS[name]][:2]
        part.claims(claim("works", source=None, implementation=code, test=test))
        part.commit(PARTS[name])
        run_and_upload(part, services[name])
    product = product_over(server, {"U-1": "lock/works", "U-2": "timer/works"}, source)

    product.git("tag", "v1")
    run = through_workflow(product, services["app"], cache, tag="v1")
    assert run.results == dict.fromkeys(["collect", "archive", "site", "gate"], "success") | {"deploy": "skipped"}, (
        run.log
    )
    assert "6 guarantees are supported" in run.log
    assert signers_seen_in_a_fresh_clone(product, "v1") == ["qa"]

    parts["lock"].commit({"lock.py": "LIMIT = 6\n"})
    run_and_upload(parts["lock"], services["lock"], expect=10)
    product.git("-C", "lock", "pull", "--quiet")
    product.commit()
    run = through_workflow(product, services["app"], cache)
    assert (run.results["gate"], run.results["deploy"]) == ("failure", "success"), run.log
    assert states_in_matrix(run) == {
        **dict.fromkeys(["SYS-1", "SW-1", "U-1", "lock/works"], "failing"),
        **dict.fromkeys(["SYS-2", "SW-2", "U-2", "timer/works"], "proven"),
    }
    pages = run.deployed / "evidence/claims"
    assert "claims/lock/works/index.html" in (pages / "SYS-1/index.html").read_text(encoding="utf-8")
    assert "test_limit" in (pages / "lock/works/index.html").read_text(encoding="utf-8")


def test_without_the_secret_a_private_component_is_unavailable_and_a_public_one_counts(server, services, source, cache):
    """A pull request from a fork or from Dependabot gets no secret."""
    for name in PARTS:
        part = Repo.create(server / name)
        part.commit({"name.txt": name})
        lockout_project(part).record_junit()
        part.commit()
    product = product_over(server, {"U-1": "lock/lockout", "U-2": "timer/lockout"}, source)
    subprocess.run([require("actionlint")], cwd=product.root, check=True)
    (server / "lock").rename(server / "out-of-reach")
    run = through_workflow(product, services["app"], cache, token=None)
    assert [run.results[job] for job in ("collect", "site", "deploy")] == ["success"] * 3, run.log
    states = states_in_matrix(run)
    assert (run.evidence["state"], states["SYS-1"], states["SYS-2"]) == ("unknown", "not_run", "proven")


def test_gitlab_clones_submodules_over_https(project, server):
    Repo.create(server / "lock").commit()
    project.git("submodule", "add", "--quiet", f"{SERVER}/lock", "lock")
    project.cli("init", "--gitlab", "--source", ".")
    variables = yaml.safe_load(project.read(".gitlab-ci.yml"))[".evidence-site"]["variables"]
    assert (variables["GIT_SUBMODULE_STRATEGY"], variables["GIT_SUBMODULE_FORCE_HTTPS"]) == ("recursive", "true")


@pytest.mark.parametrize("options", [(), ("--archive",)])
def test_a_joined_workflow_that_freezes_releases_asks_to_be_called_on_tags(project, options):
    printed = project.cli("init", "--join", "--source", ".", *options).out
    assert ('    tags: ["**"]\n' in printed) == bool(options)
