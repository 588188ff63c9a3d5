"""What a release keeps and says of checks by hand, and how it is signed."""

import json
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from evidence_site.frozen import signing
from tests.archive.runs import artifact
from tests.archive.test_releases import files_of, with_digests_redone, zipped
from tests.support import claim


@pytest.fixture
def checked(project):
    """Of four procedures, one holds, one failed, one has expired and one was edited afterwards. It is frozen as v1."""
    outcomes = {"holds": "pass", "failed": "fail", "expired": "pass", "outdated": "pass"}
    project.claims(claim(), *(claim(name, test=f"checks/{name}.md") for name in outcomes))
    project.commit({f"checks/{name}.md": "---\nvalid_for: 5d\n---\n1. Try.\n" for name in outcomes})
    for name, outcome in outcomes.items():
        project.cli("sign-off", f"checks/{name}.md", "--outcome", outcome)
        project.commit()
    [file] = project.root.glob(".evidence/*/*-expired-*.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"at": str(datetime.now(UTC) - timedelta(9))}))
    project.commit({"checks/outdated.md": "1. Try harder.\n"})
    project.cli("release", "v1", "--from", artifact(project), "--out", project.outside / "v1.zip")
    return project


def test_a_release_lists_as_signed_off_only_what_holds_and_so_does_an_earlier_versions(checked):
    files = files_of(checked, "v1")
    summary = json.loads(files["release.json"])
    assert [*summary["signed_off"]] == ["holds"]
    assert {name: said.partition(":")[0] for name, said in summary["void_sign_offs"].items()} == {
        name: name for name in ("failed", "expired", "outdated")
    }

    summary["signed_off"] |= {name: said.partition(": ")[2] for name, said in summary.pop("void_sign_offs").items()}
    for one in summary["claims"]:
        del one["verdict"]
    earlier = files | {"release.json": json.dumps(summary | {"rules": 2}).encode()}
    (checked.outside / "earlier.zip").write_bytes(zipped(with_digests_redone(earlier)))
    for name in ("v1.zip", "earlier.zip"):
        void, signed_off = checked.ask("verify", checked.outside / name)["remarks"]
        assert void.startswith("Checks by hand that do not hold: failed (failed: ")
        assert signed_off.startswith("Signed off by hand: holds (")
        assert signed_off.count("(") == 1


def test_a_components_sign_off_is_frozen_with_its_attachment_and_verified(checked, tmp_path):
    product = checked.clone("product")
    product.git("rm", "-rq", ".evidence", "checks")
    product.claims(claim(rests_on="fw/holds"))
    product.git("-c", "protocol.file.allow=always", "submodule", "add", "--quiet", checked.root, "fw")
    product.commit({"evidence.toml": '[components.fw]\npath = "fw"\n'})
    product.cli("release", "v2", "--from", artifact(product), "--out", product.outside / "v2.zip")
    files = files_of(product, "v2")
    [frozen] = [name for name in files if name.startswith("components/") and "-holds-" in name]
    del files[frozen]
    (tmp_path / "thinned.zip").write_bytes(zipped(with_digests_redone(files)))
    assert f"{frozen} is not as it is in the commit" in product.cli("verify", tmp_path / "thinned.zip", expect=10).out


def test_signing_leaves_standard_input_for_the_passphrase_and_takes_a_signature_with_crlf(tmp_path, monkeypatch):
    def ssh_keygen_of_windows(command, **options):
        assert options["input"] is None
        assert Path(command[-1]).read_bytes() == b"sums"
        Path(f"{command[-1]}.sig").write_bytes(b"signature\r\n")
        return subprocess.CompletedProcess(command, 0, b"", b"")

    monkeypatch.setattr(signing.shutil, "which", lambda name: name)
    monkeypatch.setattr(signing.subprocess, "run", ssh_keygen_of_windows)
    (tmp_path / "key").touch()
    assert signing.sign(b"sums", tmp_path / "key") == b"signature\n"
