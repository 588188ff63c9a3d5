"""Where a product finds the run of a component's pinned commit."""

import pytest

from tests.archive.runs import artifact
from tests.ci.stand_ins import GitHub
from tests.support import Repo, claim, lockout_project

SERVER = "https://code.invalid/acme"


@pytest.fixture
def part(tmp_path):
    repo = Repo.create(tmp_path / "server/part")
    repo.commit({"only-here.txt": ""})
    return lockout_project(repo)


@pytest.fixture
def product(project, part, tmp_path, monkeypatch):
    """It was cloned before the component had an archive. Git takes a folder for the server."""
    settings = {"COUNT": "1", "KEY_0": f"url.{tmp_path.as_uri()}/server/.insteadOf", "VALUE_0": f"{SERVER}/"}
    for name, value in settings.items():
        monkeypatch.setenv(f"GIT_CONFIG_{name}", value)
    project.git("remote", "add", "origin", f"{SERVER}/app")
    project.git("submodule", "add", "--quiet", f"{SERVER}/part", "fw")
    project.claims(claim(), claim("SYS", source=None, implementation=None, test=None, rests_on=["fw/lockout"]))
    project.commit({"evidence.toml": '[components.fw]\npath = "fw"\n'})
    return project


@pytest.fixture
def service():
    with GitHub("part") as stand_in:
        yield stand_in


def fetch_components(product, service):
    """Returns the product's artifact and the warnings. The archive is forgotten again, as in another job's clone."""
    folder = artifact(product)
    said = product.cli("fetch", "--components", "--out", folder, env=service.environment).err
    product.git("-C", "fw", "update-ref", "-d", "refs/remotes/origin/evidence-archive")
    return folder, said


def test_an_expired_artifact_gives_way_to_the_release_of_the_pinned_commit(product, part, service):
    run = artifact(part)
    service.expire(service.upload(run))
    part.cli("release", "v1", "--from", run)
    folder, said = fetch_components(product, service)
    assert "the run in its release is used" in said
    assert product.verdict("SYS", "--from", folder)["green"]
    product.cli("check", "--strict", "--from", folder)


@pytest.mark.parametrize("later_run", ["failed", "damaged"])
def test_a_release_does_not_hide_a_later_run_of_its_commit(product, part, service, later_run):
    part.cli("release", "v1", "--from", artifact(part))
    if later_run == "failed":
        part.cli("archive", "--from", artifact(part, "fail"))
    else:
        service.add(part.head, b"no zip")
    folder, _ = fetch_components(product, service)
    assert "In the component fw" in product.cli("check", "--if-baseline", "--from", folder, expect=10).out


@pytest.mark.parametrize(
    ("archived", "why", "gate"),
    [(None, "It has no archive", 0), ("pass", "only a release keeps", 0), ("fail", "only a release keeps", 10)],
)
def test_with_neither_artifact_nor_release_fetch_says_what_to_do(product, part, service, archived, why, gate):
    service.expire(service.upload(artifact(part)))
    if archived:
        part.cli("archive", "--from", artifact(part, archived))
    folder, said = fetch_components(product, service)
    assert [words for words in ("expired", why, "`evidence-site release`") if words not in said] == []
    assert product.state("SYS", "--from", folder) == "not_run"
    product.cli("check", "--if-baseline", "--from", folder, expect=gate)


@pytest.mark.parametrize(("outcome", "state", "gate"), [("pass", "proven", 0), ("fail", "failing", 10)])
def test_a_components_artifact_alone_judges_the_component(product, part, outcome, state, gate):
    run = artifact(part, outcome)
    assert product.states("--from", run) == {"lockout": "not_run", "SYS": state}
    assert "committed ledger" in product.cli("check", "--if-baseline", "--from", run, expect=gate).err


def test_a_components_artifact_does_not_excuse_one_that_cannot_be_used(product, part):
    run, own = artifact(part), artifact(product)
    (own / "record.json").write_text("{")
    product.cli("check", "--if-baseline", "--from", run, "--from", own, expect=12)
    part.commit({"later.txt": ""})
    product.git("-C", "fw", "fetch", "--quiet")
    product.cli("check", "--if-baseline", "--from", artifact(part), expect=12)


def test_a_site_with_a_history_is_built_without_its_component(product):
    folder, clone = artifact(product), product.clone("without")
    clone.cli("archive", "--from", folder)
    assert clone.ask("generate", "site", "--from", folder)["state"] == "unknown"
