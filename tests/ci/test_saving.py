"""What `fetch` accepts in an archive, and what it leaves on the disk."""

import errno
import json
import os
import signal
import stat
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from evidence_site.ci import unpacking
from evidence_site.ci.services import transport
from evidence_site.model.limits import MIB
from tests.ci.runs import fetched, green, red, refusal
from tests.ci.stand_ins import files_in, zipped
from tests.support import LEDGER, LOCKOUT


def upload_with(project, service, *extra, **options):
    service.add(project.head, zipped([*files_in(green(project)).items(), *extra], **options))


def link(name):
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFLNK | 0o777) << 16
    return entry


def test_the_fetched_folder_is_the_artifact_and_builds_the_site(project, service):
    artifact = green(project)
    service.upload(artifact)
    assert "which is HEAD" in project.cli("fetch", "--out", "artifact").out
    assert files_in(project.root / "artifact") == files_in(artifact)
    assert project.ask("generate", "site", "--from", "artifact")["state"] == "current"


def test_only_an_artifacts_own_files_are_written(project, service):
    upload_with(project, service, ("index.html", "<script>"), ("deep/manifest.json", "{}"))
    fetched(project)
    assert files_in(project.outside / "fetched").keys() == files_in(project.outside / "green").keys()


@pytest.mark.parametrize("name", ["../outside.txt", "a/../../outside.txt", "..\\outside.txt", "/outside.txt", "C:/x"])
def test_an_entry_that_leaves_its_folder_is_refused(project, service, name):
    upload_with(project, service, (name, "x"))
    assert "leaves its folder" in refusal(project)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ([(link("coverage.json"), "manifest.json")], "is a link"),
        ([("manifest.json", "{}")], "is there twice"),
        ([(f"file-{number}", "") for number in range(1000)], "limit of 1,000 entries"),
        ([("coverage.txt", bytes(11 * MIB))], "limit of 200 to 1"),
    ],
    ids=["link", "twice", "entries", "ratio"],
)
def test_a_bad_archive_is_refused(project, service, extra, cause):
    upload_with(project, service, *extra)
    assert cause in refusal(project)


def test_an_unusual_compression_is_refused(project, github):
    upload_with(project, github, method=zipfile.ZIP_BZIP2)
    assert "unusual way" in refusal(project)


def test_an_archive_without_a_manifest_is_refused(project, service):
    service.add(project.head, zipped([("junit.xml", "<testsuites/>")]))
    assert "no manifest.json" in refusal(project)


def test_an_archive_listed_as_too_large_is_not_downloaded(project, github):
    github.upload(green(project), size_in_bytes=101 * MIB)
    assert "limit of 100 MiB" in refusal(project)
    assert not github.storage.requests


def test_the_size_limits_hold_where_no_size_is_listed(project, gitlab, monkeypatch):
    upload_with(project, gitlab, ("padding", os.urandom(2 * MIB)))
    monkeypatch.setattr(unpacking, "UNPACKED_BYTES", MIB)
    assert "unpacks to more than the limit of 1 MiB" in refusal(project)
    monkeypatch.setattr(transport, "ARCHIVE_BYTES", MIB)
    assert "larger than the limit of 1 MiB" in refusal(project)


def test_someone_elses_folder_is_left_alone(project, github):
    github.upload(green(project))
    assert "did not write" in project.cli("fetch", "--out", "src", expect=10).err
    assert files_in(project.root / "src") == {"auth.py": b"LIMIT = 5\n"}


@pytest.fixture
def earlier(project, github):
    """The files of a green fetch, with a red artifact waiting to replace them."""
    github.upload(green(project))
    fetched(project)
    github.upload(red(project))
    return files_in(project.outside / "fetched")


def test_a_failed_fetch_leaves_the_old_folder(project, earlier):
    fetched(project, expect=12, env={"GITHUB_TOKEN": "wrong"})
    assert files_in(project.outside / "fetched") == earlier


@pytest.mark.parametrize(("number", "step"), [(errno.ENOSPC, "Free some space"), (errno.EROFS, "can be written")])
def test_a_disk_that_refuses_leaves_the_old_folder(project, earlier, monkeypatch, number, step):
    write = Path.write_bytes

    def failing(path, data):
        if path.name == "ledger.json" and path.is_relative_to(project.outside):
            raise OSError(number, os.strerror(number), str(path))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", failing)
    assert step in fetched(project, expect=10).err
    assert files_in(project.outside / "fetched") == earlier
    assert not list(project.outside.glob(".*"))


def test_a_kill_leaves_the_old_folder_and_the_next_fetch_tidies_up(project, earlier):
    dies_while_writing = (
        "import os, signal, sys\n"
        "from evidence_site.cli import main\n"
        "def hook(event, arguments):\n"
        "    if event == 'open' and str(arguments[0]).endswith('evidence-tmp/ledger.json'):\n"
        "        os.kill(os.getpid(), signal.SIGKILL)\n"
        "sys.addaudithook(hook)\n"
        "main()\n"
    )
    out = project.outside / "fetched"
    done = subprocess.run([sys.executable, "-c", dies_while_writing, "fetch", "--out", out], cwd=project.root)
    assert done.returncode == -signal.SIGKILL
    assert files_in(out) == earlier
    fetched(project)
    assert files_in(out) == files_in(project.outside / "red")
    assert not list(project.outside.glob(".*"))


def test_ledger_out_writes_a_ledger_that_proves_the_claim(project, service):
    service.upload(green(project))
    fetched(project, "--ledger-out", LEDGER)
    assert project.read(LEDGER) == (project.outside / "green/ledger.json").read_text()
    assert project.state() == "proven"


def test_ledger_out_replaces_an_earlier_row(proven, github):
    github.upload(red(proven))
    fetched(proven, "--ledger-out", LEDGER)
    assert proven.state() == "failing"


@pytest.mark.parametrize("later_commit", [True, False])
def test_ledger_out_never_puts_an_older_pass_over_a_failure(project, github, later_commit):
    github.upload(green(project))
    if later_commit:
        project.commit({"a.txt": "a"})
    project.record_junit({LOCKOUT: "fail"})
    fetched(project, "--ledger-out", LEDGER)
    assert project.state() == "failing"


def test_ledger_out_overwrites_nothing_but_a_ledger(project, github):
    github.upload(green(project))
    project.write("notes.json", json.dumps({"mine": True}))
    assert "notes.json" in fetched(project, "--ledger-out", "notes.json", expect=10).err
    assert project.read("notes.json") == '{"mine": true}'
    assert not github.api.requests
    fetched(project, "--ledger-out", project.outside / "fetched/rows.json", expect=2)
