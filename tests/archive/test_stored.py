"""An archive that an earlier version wrote opens whole. The samples are never regenerated."""

import shutil
from pathlib import Path

import pytest

from tests.archive.runs import BRANCH
from tests.support import Repo
from tests.test_stored_formats import STATES, sample_commit

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(params=sorted((SAMPLES / "archive").iterdir()), ids=lambda folder: folder.name)
def sample(request):
    return request.param


@pytest.fixture
def checkout(sample, tmp_path, monkeypatch):
    repo, archive = (Repo.create(tmp_path / name, "--object-format=sha1") for name in ("repo", "archive"))
    sample_commit(repo, SAMPLES / "stored" / sample.name / "project", monkeypatch)
    sample_commit(archive, sample / "branch", monkeypatch)
    repo.git("fetch", "--quiet", archive.root, f"main:{BRANCH}")
    return repo


def test_the_entry(checkout):
    assert {claim: checkout.ask("history", claim)["entries"][0]["state"] for claim in STATES} == STATES


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")
def test_the_release(checkout, sample):
    found = checkout.ask("verify", "v1.0", "--signers", sample / "allowed_signers")
    assert found["signer"] == "sample@example.invalid"
    assert found["not_checked"] == []
    if sample.name != "1":
        assert not found.get("rejudged")


def test_the_release_serves_as_the_one_before(checkout, sample):
    checkout.cli("release", "v2", "--from", SAMPLES / "stored" / sample.name / "artifact")
    checked = checkout.ask("verify", "v2")["checked"]
    assert "The redline agrees with this release's claims, and with those of v1.0." in checked


def test_the_doubts(checkout, sample):
    folder = shutil.copytree(SAMPLES / "stored" / sample.name / "artifact", checkout.outside / "artifact")
    shutil.copyfile(sample / "doubts.json", folder / "doubts.json")
    assert "has expired" in checkout.ask("generate", "site", "--from", folder)["unconfirmed"][0]
