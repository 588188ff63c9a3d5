"""A product that rests on other repositories, and what its release says."""

import json
import subprocess
import zipfile

import pytest

from evidence_site.ci import fetching
from evidence_site.ci.artifact import read_artifact
from evidence_site.ci.choosing import Choice
from evidence_site.ci.services.remote import Remote
from tests.archive.runs import artifact
from tests.site.pages import Site
from tests.support import Repo, claim, lockout_project
from tests.tools import require

ALLOW_FILE = ("-c", "protocol.file.allow=always")


def resting(name, *children):
    return claim(name, source=None, implementation=None, test=None, rests_on=[*children])


@pytest.fixture
def part(tmp_path):
    repo = Repo.create(tmp_path / "inner" / "part")
    lockout_project(repo)
    return repo


@pytest.fixture
def product(project, part):
    project.git(*ALLOW_FILE, "submodule", "add", "--quiet", part.root, "fw")
    project.claims(
        claim(), resting("SYS-1", "SW-1", "lockout"), resting("SW-1", "fw/lockout"), resting("SYS-2", "lockout")
    )
    project.commit({"evidence.toml": '[components.fw]\npath = "fw"\n'})
    return project


def key_of(repo, name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", repo.outside / name], check=True)
    return repo.outside / name, (repo.outside / f"{name}.pub").read_text()


def test_a_failing_component_turns_only_what_rests_on_it_red_and_leads_to_its_test(product, part):
    runs = ("--from", artifact(product), "--from", artifact(part, "fail"))
    assert product.states(*runs) == {"lockout": "proven", "SYS-1": "failing", "SW-1": "failing", "SYS-2": "proven"}
    done = product.cli("check", "--if-baseline", *runs, expect=10)
    assert "not in this history" not in done.err
    site = Site(product, *runs, "--source")
    assert site.matrix["fw/lockout"]["supports"] == "SW-1"
    page = site["claims/SYS-1"].follow("fw/lockout")
    assert "What failed" in page.text
    assert "def test_lockout" not in page.text


def test_run_starts_no_test_of_a_component(product, part):
    part.commit({"tests/test_part.py": f"open({str(part.outside / 'ran')!r}, 'w')\n"})
    product.git("-C", "fw", "pull", "--quiet")
    product.commit()
    product.cli("run")
    assert product.state() == "proven"
    assert not (part.outside / "ran").exists()


def test_a_component_is_judged_at_its_pin_by_the_usual_rules(product, part):
    old = artifact(part)
    assert product.state("SW-1") == "not_run"
    assert product.verdict("SYS-1", "--from", artifact(product), "--from", old)["green"]
    part.commit({"src/auth.py": "LIMIT = 6\n"})
    product.git("-C", "fw", "pull", "--quiet")
    assert product.state("SW-1", "--from", artifact(product), "--from", old) == "proven"
    product.commit()
    assert product.state("SW-1", "--from", artifact(product), "--from", old) == "stale"


def test_a_component_that_is_not_there_stops_no_build_and_proves_nothing(product):
    folder, clone = artifact(product), product.clone("without")
    site = Site(clone, "--from", folder)
    assert site.evidence["state"] == "unknown"
    assert "git submodule update" in site["claims/SYS-1"].text
    assert site.matrix["fw/lockout"]["state"] == "not_run"


def test_a_name_that_a_component_lacks_is_a_mistake(product):
    product.claims(resting("SYS-1", "fw/lokout"))
    product.cli("generate", "site")
    assert "fw has no such claim" in product.cli("generate", "site", "--check", expect=10).err


def test_a_submodules_own_release_is_evidence_and_is_frozen_with_the_products(product, part):
    part.cli("release", "v1", "--from", artifact(part))
    product.git("-C", "fw", "fetch", "--quiet")
    assert product.state("SW-1") == "proven"
    frozen = product.ask("release", "p1", "--from", artifact(product))
    assert (frozen["components"], frozen["guarantees"]["proven"]) == ({"fw": part.head}, 4)
    clone = product.clone("fresh")
    assert "git submodule update" in " ".join(clone.ask("verify", "p1")["not_checked"])
    clone.git(*ALLOW_FILE, "submodule", "update", "--init", "--quiet")
    assert "the verdicts are the same" in " ".join(clone.ask("verify", "p1")["checked"])


def test_a_release_is_a_component_only_while_it_verifies(project, part):
    key, public = key_of(part, "key")
    zipped = project.root / "fw.zip"
    part.cli("release", "v1", "--from", artifact(part), "--sign", key, "--out", zipped)
    project.claims(resting("SYS-1", "fw/lockout"))
    project.commit(
        {"evidence.toml": '[components.fw]\nrelease = "fw.zip"\nsigners = "signers"\n', "signers": f"maker {public}"}
    )
    assert project.verdict("SYS-1")["green"]
    assert "from release v1" in project.cli("claim", "fw/lockout").out
    assert "signed by maker" in Site(project)["claims/fw/lockout"].text
    project.commit({"signers": f"other {key_of(part, 'other')[1]}"})
    assert project.state("SYS-1") == "not_run"
    assert "does not verify" in project.verdict("SYS-1")["detail"]


def test_a_chain_of_a_thousand_claims_has_the_state_of_its_end(project):
    project.claims(claim("c1000"), *(resting(f"c{n}", f"c{n + 1}") for n in range(1000)))
    project.commit()
    project.record_junit({"tests/test_login.py::test_lockout": "fail"})
    assert project.verdict("c0")["decided_by"] == "c1000"


def test_a_release_is_refused_under_another_commits_tag_or_over_a_failed_sign_off(project):
    project.git("tag", "v1")
    project.claims(claim(), claim("drill", test="checks/drill.md"))
    project.commit({"checks/drill.md": "1. Try.\n"})
    folder = artifact(project)
    assert "Check the tag out" in project.cli("release", "v1", "--from", folder, expect=10).err
    project.cli("sign-off", "checks/drill.md", "--outcome", "fail", expect=None)
    assert "failed sign-off" in project.cli("release", "v2", "--from", folder, expect=10).err


def test_a_release_names_itself_a_red_run_of_its_commit_and_what_was_shipped(project):
    project.cli("review", "lockout")
    project.commit()
    project.cli("archive", "--from", artifact(project, "fail"))
    (project.outside / "sbom.json").write_text("{}")
    out, folder = project.outside / "v1.zip", artifact(project)
    words = ("release", "v1", "--from", folder, "--attach", project.outside / "sbom.json", "--out", out)
    project.cli(*words)
    with zipfile.ZipFile(out) as packed:
        export, summary = packed.read("evidence.html").decode(), json.loads(packed.read("release.json"))
        assert packed.read("shipped/sbom.json") == b"{}"
    assert summary["reviewed"].keys() == {"lockout"}
    for said in (export, project.cli("verify", out).out):
        assert [text for text in ("Release v1", "also had a red run", "Shipped: sbom.json") if text not in said] == []
    tip = project.git("rev-parse", "evidence-archive")
    assert "frozen already" in project.cli(*words).out
    assert project.git("rev-parse", "evidence-archive") == tip


def test_several_people_sign_later_and_a_key_counts_as_of_its_signing(project):
    project.cli("release", "v1", "--from", artifact(project))
    (first, public), (second, other) = key_of(project, "a"), key_of(project, "b")
    for key in (first, second, first):
        project.cli("release", "v1", "--sign", key, "--out", project.outside / "v1.zip")
    signers = project.outside / "signers"
    signers.write_text(f'sk-team,qa valid-before="29990101" {public}lead {other}')
    for release in ("v1", project.outside / "v1.zip"):
        assert sorted(project.ask("verify", release, "--signers", signers)["signers"]) == ["lead", "sk-team"]
    signers.write_text(f'qa valid-before="20010101" {public}')
    project.cli("verify", "v1", "--signers", signers, expect=10)


def test_retiring_a_key_leaves_its_earlier_releases_good(project, monkeypatch):
    key, public = key_of(project, "a")
    monkeypatch.setattr("evidence_site.archive.freezing.now", lambda: "2020-01-01T00:00:00Z")
    project.cli("release", "v1", "--from", artifact(project), "--sign", key)
    (project.outside / "signers").write_text(f'qa valid-before="20210101" {public}')
    assert "signer's own word" in project.cli("verify", "v1", "--signers", project.outside / "signers").out


def test_a_components_evidence_is_fetched_with_a_token_that_goes_to_its_own_service_only(product, part, monkeypatch):
    asked, run = [], read_artifact(artifact(part))

    def fetch(checkout, settings, warn, progress, of):
        asked.append(fetching._forge_of_component(Remote.parse(checkout.git.remote_url()), of).name)
        return Choice(run)

    monkeypatch.setattr(fetching, "fetch", fetch)
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "file")
    product.git("remote", "add", "origin", "https://github.com/acme/product")
    folder = artifact(product)
    product.git("-C", "fw", "remote", "set-url", "origin", "https://github.elsewhere.invalid/acme/fw")
    assert "no token" in product.cli("fetch", "--components", "--out", folder).err
    product.git("-C", "fw", "remote", "set-url", "origin", "https://github.com/acme/fw")
    product.cli("fetch", "--components", "--out", folder)
    assert (asked, product.state("SYS-1", "--from", folder)) == (["github"], "proven")
    product.cli("init", "--github", "--source", ".")
    assert "fetch --components" in product.read(".github/workflows/evidence.yml")
    subprocess.run([require("actionlint")], cwd=product.root, check=True)


def test_a_product_with_no_tests_of_its_own_needs_no_test_job(product, part):
    product.git("rm", "--quiet", "-r", "tests")
    product.claims(resting("SYS-1", "fw/lockout"))
    product.cli("init", "--github", "--source", ".")
    product.cli("generate", "site")
    product.commit()
    assert "evidence-site run" not in product.read(".github/workflows/evidence.yml")
    subprocess.run([require("actionlint")], cwd=product.root, check=True)
    (results := product.outside / "results").mkdir()
    product.cli("collect", "--out", product.outside / "run", results)
    site = Site(product, "--from", product.outside / "run", "--from", artifact(part))
    assert (site.evidence["state"], site.matrix["SYS-1"]["green"]) == ("current", "true")


def test_a_components_green_release_does_not_stand_in_for_a_run_that_cannot_be_read(product, part):
    # So that the pinned commit is in the component's history alone.
    part.commit({"only-here.txt": ""})
    part.cli("release", "v1", "--from", artifact(part))
    product.git("-C", "fw", "pull", "--quiet")
    product.commit()
    own, red = artifact(product), artifact(part, "fail")
    assert product.state("SW-1", "--from", own) == "proven"
    (red / "record.json").write_text("{")
    assert product.state("SW-1", "--from", own, "--from", red) == "not_run"
