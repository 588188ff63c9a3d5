"""`release` and `verify`."""

import hashlib
import io
import json
import shutil
import subprocess
import time
import zipfile

import pytest

from evidence_site.archive import verifying
from evidence_site.frozen.releases import read_releases
from evidence_site.project.git import Git
from tests.archive.runs import BRANCH, artifact, rewrite
from tests.support import Repo, claim, lockout_project
from tests.test_offered_commands import follow

pytestmark = pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="ssh-keygen is not installed")


def new_key(folder, name):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True)
    (folder / f"{name}.signers").write_text(f"{name}@example.invalid {(folder / f'{name}.pub').read_text()}")
    return folder / name


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A red commit, frozen as `signed` and as `plain`. Its artifact is gone, and main has moved on."""
    repo = lockout_project(Repo.create(tmp_path_factory.mktemp("released") / "repo"))
    folder = artifact(repo, "fail")
    new_key(repo.outside, "other")
    repo.cli("release", "plain", "--from", folder, "--out", repo.outside / "plain.zip")
    signing = ("--sign", new_key(repo.outside, "maker"))
    repo.cli("release", "signed", "--from", folder, "--out", repo.outside / "signed.zip", *signing)
    shutil.rmtree(folder)
    repo.claims(claim("other"))
    repo.commit({"src/auth.py": "LIMIT = 6\n"})
    return repo


def files_of(repo, name):
    with zipfile.ZipFile(repo.outside / f"{name}.zip") as packed:
        return {path: packed.read(path) for path in packed.namelist()}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as packed:
        for name, content in files.items():
            packed.writestr(name, content)
    return data.getvalue()


def with_digests_redone(files):
    listed = sorted(name for name in files if not name.startswith("SHA256SUMS"))
    sums = "".join(f"{hashlib.sha256(files[name]).hexdigest()}  {name}\n" for name in listed)
    return files | {"SHA256SUMS": sums.encode()}


def verified(repo, files, *options, expect=10):
    (repo.outside / "given.zip").write_bytes(zipped(files))
    return repo.ask("verify", repo.outside / "given.zip", *options, expect=expect)


def mismatches(repo, files, *options):
    return "\n".join(verified(repo, files, *options)["mismatches"])


def greener(files, *names):
    return with_digests_redone(
        files | {name: files[name].replace(b'"state": "failing"', b'"state": "proven"') for name in names}
    )


def greener_throughout(files, **changes):
    """With every file agreeing, so that only the commit can tell."""
    files = greener(files, "evidence.json", "release.json")
    summary = json.loads(files["release.json"]) | changes
    summary["guarantees"] |= {"failing": 0, "proven": 1}
    summary["claims"][0]["verdict"] = "proven"
    matrix = files["claims.csv"].replace(b'"failing"', b'"proven"')
    return with_digests_redone(files | {"release.json": json.dumps(summary).encode(), "claims.csv": matrix})


def test_an_untouched_release_passes_and_is_red(released):
    found = released.ask("verify", "signed", "--signers", released.outside / "maker.signers")
    assert found["signer"] == "maker@example.invalid"
    assert found["guarantees"]["failing"] == 1
    assert found["not_checked"] == []
    assert any("Derived again" in line for line in found["checked"])
    files = files_of(released, "signed")
    assert {"artifact/record.json", "evidence.json", "evidence.html", "claims.csv"} <= files.keys()
    assert b"id: lockout" in files["repository/docs/CLAIMS.yaml"]


def test_without_signers_it_never_says_who_made_it(released):
    text = released.cli("verify", "signed").out
    assert "maker" not in text
    assert "Not checked:\n  Who made it" in text


def test_away_from_its_repository_it_says_what_it_left_out(released, repo):
    for folder in (repo.root, repo.outside):
        found = released.ask("verify", released.outside / "plain.zip", "--repo", folder)
        assert any("not derived again" in line for line in found["not_checked"])


def test_the_commands_in_the_zip_check_it_without_evidence_site(released, tmp_path):
    clone, outside = released.clone("cosigner"), released.outside
    clone.cli("release", "signed", "--sign", outside / "other")
    clone.cli("release", "signed", "--out", tmp_path / "twice.zip")
    shutil.unpack_archive(tmp_path / "twice.zip", tmp_path)
    (tmp_path / "allowed_signers").write_text("".join(path.read_text() for path in outside.glob("*.signers")))
    [later] = (tmp_path / "signatures").glob("*.txt")
    blocks = [block for block in (tmp_path / "README.txt").read_text().split("\n\n") if block.startswith("    ")]

    def run(block, signer):
        script = block.replace("SIGNER", f"{signer}@example.invalid").replace("NAME", later.stem)
        return subprocess.run(["sh", "-ec", script], cwd=tmp_path, check=False, capture_output=True, text=True)

    assert "evidence.json: OK" in run(blocks[0], "").stdout
    assert [run(block, "maker").returncode == 0 for block in blocks[:3]] == [True, True, False]
    assert 'SHA256SUMS: OK\nGood "file" signature for other@example.invalid' in run(blocks[2], "other").stdout
    (tmp_path / "SHA256SUMS").write_text("of another release\n")
    assert run(blocks[2], "other").returncode


def test_a_changed_byte_in_any_file_is_caught(released):
    files = files_of(released, "signed")
    for name, data in files.items():
        changed = bytearray(data)
        changed[len(data) // 2] ^= 1
        said = mismatches(released, files | {name: bytes(changed)})
        assert name == "SHA256SUMS" or name in said


def test_any_removed_file_is_caught(released):
    files = files_of(released, "signed")
    for name in files:
        assert f"{name} is missing" in mismatches(released, {key: files[key] for key in files.keys() - {name}})


@pytest.mark.parametrize(
    ("name", "said"),
    [("notes.txt", "notes.txt was added"), ("SHA256SUMS.sig", "was added"), ("../out", "'../out' leaves its folder")],
)
def test_an_added_file_is_caught(released, name, said):
    assert said in mismatches(released, files_of(released, "plain") | {name: b"x"})


def test_a_wrong_signer_and_a_stripped_signature_are_caught(released):
    files = files_of(released, "signed")
    assert "does not allow" in mismatches(released, files, "--signers", released.outside / "other.signers")
    del files["SHA256SUMS.sig"]
    files["release.json"] = files["release.json"].replace(b'"signed": true', b'"signed": false')
    assert "not signed" in mismatches(
        released, with_digests_redone(files), "--signers", released.outside / "maker.signers"
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_signers_are_read_however_the_file_was_saved(released, tmp_path, encoding):
    text = "# Who releases\n\n" + (released.outside / "maker.signers").read_text()
    (tmp_path / "signers").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert released.ask("verify", "signed", "--signers", tmp_path / "signers")["signature"] == "allowed"


def test_a_bare_public_key_is_no_file_of_signers(released):
    assert (
        "names no signer"
        in released.cli("verify", "signed", "--signers", released.outside / "maker.pub", expect=10).err
    )


def test_verdicts_made_greener_with_their_digests_redone_are_caught(released):
    files = files_of(released, "plain")
    assert "give different verdicts" in mismatches(released, greener(files, "evidence.json"))
    said = "`state` of lockout is proven in evidence.json, and failing derived again"
    assert said in mismatches(released, greener_throughout(files))
    assert said in mismatches(released, greener_throughout(files, rules=999))
    assert "rules" in mismatches(released, greener_throughout(files, rules=0))
    assert "is not a signature" in mismatches(released, greener_throughout(files_of(released, "signed")))


def test_claims_that_are_not_the_commits_are_caught(released):
    files = with_digests_redone(files_of(released, "plain") | {"repository/docs/CLAIMS.yaml": b"claims: []\n"})
    assert "CLAIMS.yaml is not as it is in the commit" in mismatches(released, files)


def test_an_export_that_cannot_be_made_again_is_not_vouched_for(released):
    files = with_digests_redone(files_of(released, "plain") | {"evidence.html": b"All is well"})
    assert "evidence.html" in verified(released, files, expect=0)["not_checked"][-1]


def test_under_later_rules_a_difference_is_rejudged(released, monkeypatch):
    monkeypatch.setattr(verifying, "RULES_VERSION", verifying.RULES_VERSION + 1)
    found = verified(released, greener_throughout(files_of(released, "plain")), expect=0)
    assert any("`state` of lockout" in line for line in found["rejudged"])


def test_an_unknown_version_and_an_unknown_name_are_named(released):
    assert "version 2 is unknown" in mismatches(released, greener_throughout(files_of(released, "plain"), version=2))
    assert "Nearest: signed" in released.cli("verify", "singed", expect=12).err


def test_a_release_is_verified_as_of_its_day_after_its_sign_off_has_expired(project):
    project.claims(claim(), claim("drill", test="checks/drill.md"))
    project.commit({"checks/drill.md": "---\nvalid_for: 90d\n---\nRestore a backup.\n"})
    project.cli("sign-off", "checks/drill.md", "--outcome", "pass")
    project.commit()
    frozen = project.ask("release", "v1", "--from", artifact(project), "--out", project.outside / "v1.zip")
    assert frozen["guarantees"]["proven"] == 2
    assert any(name.startswith("repository/.evidence/sign-offs/") for name in files_of(project, "v1"))
    a_year_on = {"SOURCE_DATE_EPOCH": str(int(time.time()) + 365 * 86400)}
    assert project.ask("claim", "drill", env=a_year_on)["state"] == "stale"
    assert project.ask("verify", "v1", env=a_year_on)["passed"]


def test_a_release_that_rests_on_a_squashed_commit_passes_in_a_clone_that_lacks_it(project, origin):
    project.claims(claim(), claim("drill", test="checks/drill.md"))
    project.commit({"checks/drill.md": "Restore a backup.\n"})
    project.git("switch", "--create", "topic")
    project.commit({"notes.md": ""})
    project.cli("sign-off", "checks/drill.md", "--outcome", "pass")
    project.commit()
    project.git("switch", "main")
    project.commit({"other.md": ""})
    project.git("merge", "--squash", "topic")
    project.commit()
    project.git("push", "--quiet", "origin", "main")
    folder, shallow = artifact(project), origin.clone("shallow", "--depth=1")
    follow(shallow, shallow.cli("release", "v1", "--from", folder, expect=12).err)
    shallow.cli("release", "v1", "--from", folder)
    project.cli("release", "v1", "--from", folder, "--push")
    assert any("Derived again" in line for line in origin.clone("clone").ask("verify", "v1")["checked"])


def test_what_release_refuses(project):
    folder = artifact(project)
    project.cli("release", "v1/a", "--from", folder)
    tip, taken = project.git("rev-parse", BRANCH), project.outside / "taken.zip"
    taken.write_text("mine")

    def refusal(name, *options):
        return project.cli("release", name, "--from", folder, *options, expect=10).err

    assert "has a release v1-a already" in refusal("V1/A")
    assert "cannot be the name" in refusal("../v2")
    assert "exists already" in refusal("v2", "--out", taken)
    assert "could not sign" in refusal("v2", "--sign", taken)
    project.write("notes.txt", "")
    assert "uncommitted changes (notes.txt)" in refusal("v2")
    project.commit()
    assert "is checked out" in refusal("v2")
    assert project.git("rev-parse", BRANCH) == tip
    assert taken.read_text() == "mine"


def test_a_name_that_another_clone_has_pushed_stays_as_it_is_and_is_taken_for_other_commits(project, origin):
    clone, folder = origin.clone("clone"), artifact(project)
    project.cli("release", "v1", "--from", folder, "--push", "--out", project.outside / "first.zip")
    out = clone.outside / "v1.zip"
    assert "frozen already" in clone.cli("release", "v1", "--from", folder, "--push", "--out", out).out
    assert out.read_bytes() == (project.outside / "first.zip").read_bytes()
    clone.cli("verify", "v1")
    clone.commit({"other.txt": ""})
    assert "already" in clone.cli("release", "v1", "--from", artifact(clone), expect=10).err


def test_a_local_release_of_a_name_that_was_pushed_meanwhile_is_kept_aside(project, origin):
    clone, folder = origin.clone("clone"), artifact(project)
    clone.cli("release", "v1", "--from", artifact(project, "fail"))
    project.cli("release", "v1", "--from", folder, "--push")
    follow(clone, clone.cli("archive", "--from", folder, "--push", expect=10).err)
    clone.cli("archive", "--from", folder, "--push")
    assert clone.ask("verify", "v1")["guarantees"]["proven"] == 1


def test_verify_says_how_to_get_a_release_and_its_commit(project, origin):
    project.cli("release", "v1", "--from", artifact(project), "--push")
    clone = origin.clone("clone", "--single-branch")
    follow(clone, clone.cli("verify", "v1", expect=12).err.splitlines()[0])
    project.commit()
    project.git("push", "--quiet", "origin", "main")
    project.cli("release", "v2", "--from", artifact(project), "--push")
    follow(clone, clone.cli("verify", "v2", expect=12).err)
    follow(clone, clone.ask("verify", "v2")["not_checked"][-1])
    assert any("Derived again" in line for line in clone.ask("verify", "v2")["checked"])


def test_the_list_of_releases_has_what_changed_and_names_a_damaged_one(project):
    project.cli("release", "v9", "--from", artifact(project))
    project.claims(claim(), claim("new"))
    project.commit()
    project.cli("release", "v10", "--from", artifact(project, "fail"))
    rewrite(project, lambda folder: (folder / "releases/cut.zip").write_bytes(b"PK"))
    found = read_releases(Git(project.root), "evidence-archive")
    assert [stored.release.name for stored in found.newest_first] == ["v10", "v9"]
    assert found.newest_first[0].since.changes.added == ["new"]
    assert found.newest_first[0].since.changes.lost == ["lockout"]
    assert "releases/cut.zip" in found.warnings[0]
