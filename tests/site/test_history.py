"""The pages that read the archive: each claim's past, the trend, and the releases."""

import io
import json
import re
import shutil
import zipfile

import pytest

from evidence_site.frozen import releases
from evidence_site.project.archive_branch import append
from evidence_site.project.git import Git
from tests.site.pages import Site
from tests.site.sample import REMOTE
from tests.site.test_offered_commands import run_all
from tests.support import claim

BRANCH = "evidence-archive"


def marks(page):
    return re.findall('<li class="mark (.*?)" title="(.*?)"', page.source)


def test_a_claims_strip_says_each_commits_state_in_words_and_a_gap_is_no_pass(story):
    commit = {name: value[:12] for name, value in story.commits.items()}
    assert marks(story["claims/lockout"]) == [
        ("proven", f"{commit['first']}: proven"),
        ("failing", f"{commit['broken']}: failing"),
        ("gap", f"{commit['unrun']}: no run kept"),
        ("proven flaky", f"{commit['mended']}: proven, flaky"),
        ("proven", f"{commit['last']}: proven"),
    ]


def test_a_claims_page_says_since_when_it_holds_and_links_the_commits_that_broke_it(story):
    page, commits = story["claims/lockout"], story.commits
    assert f"Holds since {commits['mended'][:12]}" in page.text
    assert f"Last failed {commits['mended'][:12]}" in page.text
    assert "Flaky At 1 commit, in 5 runs kept" in page.text
    assert f"{REMOTE}/compare/{commits['first']}...{commits['broken']}" in page.links


def test_the_overview_has_the_trend_with_its_own_run_and_what_changed(story):
    page = story["index.html"]
    columns = re.findall('<li title="(?:[0-9a-f]{12}: )?(.*?)"><svg', page.source)
    assert columns == ["3 proven", "3 failing", "A commit with no run kept", "3 proven", "3 proven"]
    assert "Withdrawn dropped" in page.text
    assert "Added newer Reworded reworded" in page.text
    assert len(page.click("Every run kept").values("href", tag="a")) > 5


def test_the_releases_page_has_totals_changes_and_files_that_verify(story, tmp_path):
    page = story["releases"]
    assert re.search("v2 .* 3 guarantees: proven 3 Since v1, .* Withdrawn dropped .* v1 .* 3 guarantees", page.text)
    for name in ("v1", "v2"):
        with zipfile.ZipFile(page.target(f"files/{name}.zip")) as frozen:
            assert frozen.read("evidence.html") == page.target(f"files/{name}.html").read_bytes()
    clone = story.repo.clone("auditor")
    for name in ("v1.zip", "v2.zip"):
        shutil.copy(page.target(f"files/{name}"), clone.root)
    run_all(clone, page.commands)


def test_a_site_without_an_archive_says_so_and_its_commands_start_one(project):
    page = Site(project)["index.html"].click("no history")
    run_all(project, page.commands)
    assert [state for state, _ in marks(Site(project)["claims/lockout"])] == ["proven"]

    project.commit({"src/auth.py": "LIMIT = 6\n"})
    assert "Holds since" not in Site(project)["claims/lockout"].text


def test_an_unreadable_entry_or_release_is_named_and_stops_nothing(project):
    project.cli("archive", "--from", project.artifact())
    entry = next(path for path in project.git("ls-tree", "-r", "--name-only", BRANCH).split() if "entries/" in path)
    damaged = {entry.replace(".json", "0.json"): b"{", "releases/v9.zip": b"PK"}
    append(Git(project.root), BRANCH, lambda _: damaged, "Damage", push=False)
    site = Site(project)
    for path, page in zip(damaged, ("index.html", "releases"), strict=True):
        assert path in site[page].text
        assert path in site.warnings


def test_a_stored_export_that_could_run_a_script_is_not_served(project):
    project.cli("release", "v1", "--from", project.artifact(), "--out", project.outside / "v1.zip")
    files = releases.unzipped((project.outside / "v1.zip").read_bytes())
    del files[releases.SUMS]
    files["evidence.html"] = b"<script>alert(1)</script>" + files["evidence.html"]
    files["release.json"] = json.dumps(json.loads(files["release.json"]) | {"name": "v2"}).encode()
    altered = releases.zipped(files | {releases.SUMS: releases.sums_of(files)})
    append(Git(project.root), BRANCH, lambda _: {"releases/v2.zip": altered}, "Alter", push=False)
    offered = {path.name for path in (Site(project, "--source").folder / "releases/files").iterdir()}
    assert offered == {"v1.html", "v1.zip", "v2.zip"}


@pytest.mark.parametrize(
    "private", [{"x-customer": "LIMIT"}, {"breaks": [{"file": "src/auth.py", "replace": "LIMIT", "with": "OTHER"}]}]
)
def test_a_release_that_quotes_code_or_private_fields_is_offered_only_with_source(project, private):
    project.claims(claim(**private))
    project.commit()
    project.cli("release", "v1", "--from", project.artifact())
    site = Site(project)
    assert not (site.folder / "releases/files/v1.zip").exists()
    assert not [path for path, content in site.files().items() if b"LIMIT" in content]
    run_all(project, site["releases"].commands)
    with zipfile.ZipFile(
        io.BytesIO((Site(project, "--source").folder / "releases/files/v1.zip").read_bytes())
    ) as frozen:
        assert b"LIMIT" in frozen.read("repository/docs/CLAIMS.yaml")
