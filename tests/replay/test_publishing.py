"""What a site and a release say of reviews and replays."""

import json
import zipfile

from tests.archive.test_releases import mismatches, with_digests_redone
from tests.replay.support import BROKEN, TEST, WEAK, change, on_a_branch, shop


def artifact_of(repo):
    repo.cli("run", "--out", repo.outside / "results")
    repo.cli("collect", "--out", repo.outside / "artifact", repo.outside / "results")
    return repo.outside / "artifact"


def test_a_release_lists_every_review_and_verify_derives_the_replay_again(repo):
    shop(repo)
    for name in ("Ann", "Bob"):
        repo.git("config", "user.name", name)
        repo.cli("review", "free", "--note", f"{name} read it")
    repo.commit()
    change(repo, {"tests/test_shop.py": WEAK})
    repo.cli("release", "v1", "--from", artifact_of(repo), "--out", repo.outside / "v1.zip")
    with zipfile.ZipFile(repo.outside / "v1.zip") as packed:
        files = {name: packed.read(name) for name in packed.namelist()}
    reviewed = json.loads(files["release.json"])["reviewed"]["free"]
    assert [one.partition(",")[0] for one in reviewed.split("; ")] == ["Ann", "Bob"]
    [export] = (data.decode() for name, data in files.items() if name.endswith(".html"))
    assert all(words in export for words in ("Ann read it", "Bob read it", "passed too"))
    assert repo.ask("verify", "v1")["passed"]

    evidence = json.loads(files["evidence.json"])
    evidence["report"]["claims"][0]["replay"]["commit"] = repo.head
    forged = with_digests_redone(files | {"evidence.json": json.dumps(evidence).encode()})
    assert "The replay of free" in mismatches(repo, forged)


def test_a_site_without_source_shows_no_machine_path_from_a_failed_replay(repo):
    shop(repo, {"tests/test_shop.py": TEST.replace("== 0", '== 0, "see /home/" + "ann/private/rates.py"')})
    on_a_branch(repo, {"shop.py": BROKEN, "tests/test_shop.py": WEAK})
    site = repo.outside / "site"
    repo.cli("generate", "site", "--from", artifact_of(repo), "--out", site)
    page = (site / "evidence/claims/free/index.html").read_text(encoding="utf-8")
    assert "rates.py" in page and "The version that was accepted fails" in page
    assert [file.name for file in site.rglob("*") if file.is_file() and b"/home/ann" in file.read_bytes()] == []
