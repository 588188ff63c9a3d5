"""A product with components and imported requirements, as version 0.2.0 stored it. The sample is never regenerated."""

import shutil
import zipfile
from pathlib import Path

import pytest

from tests.support import Repo
from tests.test_stored_formats import sample_commit

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = SAMPLES / "product/2"
STATES = {
    "on-submodule": "proven",
    "on-release": "proven",
    "on-failure": "failing",
    "SYS-1": "proven",
    "SW-1": "proven",
}

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")


@pytest.fixture
def product(tmp_path, monkeypatch):
    """One component is a submodule and the other a signed release. Both are the project of the other samples."""
    part, product = (Repo.create(tmp_path / name, "--object-format=sha1") for name in ("part", "product"))
    sample_commit(part, SAMPLES / "stored/2/project", monkeypatch)
    product.git("submodule", "add", "--quiet", "../part", "fw")
    product.write("vendor/v1.0.zip", (SAMPLES / "archive/2/branch/releases/v1.0.zip").read_bytes())
    product.write("vendor/allowed_signers", (SAMPLES / "archive/2/allowed_signers").read_bytes())
    sample_commit(product, SAMPLE / "project", monkeypatch)
    return product


@pytest.fixture
def artifact(product):
    """The CI artifact inside the release, which carries the submodule's own."""
    with zipfile.ZipFile(SAMPLE / "v1.0.zip") as release:
        release.extractall(product.outside)
    return product.outside / "artifact"


def test_the_artifact_speaks_for_the_product_and_its_components(product, artifact):
    assert product.states("--from", artifact) == STATES


def test_the_release_verifies_and_stricter_rules_are_no_mismatch(product):
    found = product.ask("verify", SAMPLE / "v1.0.zip", "--signers", SAMPLE / "allowed_signers")
    assert (found["signer"], found["not_checked"]) == ("sample@example.invalid", [])
    assert any("out_of_step" in difference for difference in found["rejudged"])


def test_importing_again_is_all_that_imported_claims_need(product, artifact):
    assert product.verdict("SW-1", "--from", artifact)["verdict"] == "unconfirmed"
    claims = product.read("docs/CLAIMS.yaml")
    product.cli("import", "requirements.csv", "--status", "guaranteed")
    assert product.read("docs/CLAIMS.yaml") == claims
    product.commit()
    product.cli("run")
    assert product.verdict("SYS-1")["verdict"] == "proven"
    assert [review["holds"] for review in product.verdict("SW-1")["reviews"]] == [True]
