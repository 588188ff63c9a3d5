"""What `generate site` writes beside the site, and what it leaves alone."""

import re
import resource

import pytest

from evidence_site.project import folders
from tests.support import LEDGER, LOCKOUT

DATA, INDEX = "site/data/evidence.json", "site/data/registry/evidence-subjects.json"


@pytest.mark.parametrize("name", ["docs/CLAIMS.yaml", "notes.html", "../repo-outside/notes.html", LEDGER])
def test_the_export_replaces_no_file_of_the_users(proven, name):
    file = proven.root / name
    if not file.exists():
        file.write_text("<p>Mine</p>")
    before = file.read_bytes()
    done = proven.cli("generate", "site", "--single-file", name, expect=10)
    assert "Name another file" in done.err
    assert file.read_bytes() == before
    assert not (proven.root / "site").exists()


@pytest.mark.parametrize("name", [".evidence/baseline.txt", "site/public/evidence/index.html", "src", "pytest.ini/a"])
def test_the_export_takes_no_place_that_is_meant_for_something_else(project, name):
    project.cli("generate", "site", "--single-file", name, expect=10)
    assert project.git("status", "--porcelain") == ""


@pytest.mark.parametrize("name", [DATA, INDEX])
def test_another_generators_data_file_is_left_alone(project, name):
    project.write(name, '{"mine": true}')
    assert f"{name} was not written by evidence-site" in project.cli("generate", "site", expect=10).err
    assert project.read(name) == '{"mine": true}'


def test_an_export_and_a_site_inside_the_checkout_are_no_change_to_any_later_command(project):
    artifact = project.artifact()
    project.write("evidence.html", "")
    for _ in range(2):
        project.cli("generate", "site", "--from", artifact, "--out", "public", "--single-file", "evidence.html")
    project.cli("release", "v1", "--from", artifact, "--out", "v1.zip")
    assert project.ask("generate", "site", "--from", artifact)["state"] == "current"
    project.cli("check", "--strict", "--current", "--from", artifact)
    project.write("notes.html", "<p>Mine</p>")
    assert project.ask("generate", "site", "--from", artifact)["state"] == "unknown"


def test_a_stop_just_after_the_swap_leaves_no_greener_copy(proven, monkeypatch):
    words = ("generate", "site", "--single-file", "evidence.html")
    proven.cli(*words)
    proven.record_junit({LOCKOUT: "fail"})
    swap = folders._swap_in

    def swap_then_stop(*places):
        swap(*places)
        raise KeyboardInterrupt

    monkeypatch.setattr(folders, "_swap_in", swap_then_stop)
    proven.cli(*words, expect=130)
    assert '"state":"failing"' in proven.read("site/public/evidence/evidence.json")
    assert not (proven.root / DATA).exists()
    assert not (proven.root / "evidence.html").exists()


def test_a_failed_write_names_its_file(project):
    process = project.spawn(
        "generate", "site", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (900, 900))
    )
    assert re.match(rf"error: {project.root}/site/public/evidence/\S+: File too large", process.communicate()[1])


def test_check_says_which_flags_it_ignores(project):
    project.cli("generate", "site")
    assert project.cli("generate", "site", "--check").err == ""
    done = project.cli("generate", "site", "--check", "--from", "artifact", "--out", "public")
    assert "ignores --from, --out" in done.err
    assert not (project.root / "public").exists()
