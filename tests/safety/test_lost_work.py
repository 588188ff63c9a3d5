"""No command deletes or overwrites what it was not asked to."""

import contextlib
import signal
import stat
import time

import psutil
import pytest

from evidence_site.model.errors import Refused
from evidence_site.project.files import write_atomically
from tests.archive.runs import BRANCH, artifact
from tests.challenge.support import guarantee
from tests.support import claim

CLAIMS = "docs/CLAIMS.yaml"
PURGE = """import os, shutil


def purge(root, really):
    if really:
        shutil.rmtree(os.path.join(root, "data"))
        return "purged"
    return "kept"
"""


@pytest.mark.parametrize("root", ['os.environ["PWD"]', 'os.environ["GITHUB_WORKSPACE"]', "REAL"])
def test_broken_code_does_not_reach_the_real_checkout(project, temporary, root):
    test = f"import os\nfrom clean import purge\nREAL = {str(project.root)!r}\n\n\n"
    test += f'def test_dry():\n    assert purge({root}, False) == "kept"\n'
    project.claims(guarantee("dry", "src/clean.py", "tests/test_clean.py"))
    project.commit({"src/clean.py": PURGE, "tests/test_clean.py": test, "data/keep.txt": "mine"})
    project.cli("challenge", env=dict.fromkeys(("PWD", "GITHUB_WORKSPACE"), str(project.root)))
    assert project.read("data/keep.txt") == "mine"


def test_a_challenge_stops_when_the_real_checkout_changes_all_the_same(project, temporary):
    test = "import subprocess\nfrom auth import LIMIT\n\n\ndef test_lockout():\n"
    test += f"    subprocess.run(['rm', '-f', {str(project.root / 'data.txt')!r}])\n    assert LIMIT == 5\n"
    project.commit({"tests/test_login.py": test, "data.txt": "mine"})
    assert "data.txt" in project.cli("challenge", expect=10).err


def test_imports_at_once_lose_no_claim_and_keep_the_files_mode(project):
    (project.root / CLAIMS).chmod(0o640)
    for name in "ABC":
        project.write(f"{name}.csv", f"ID,Requirement\n{name}1,One of {name}\n{name}2,Two of {name}\n")
    imports = [project.spawn("import", f"{name}.csv") for name in "ABC"]
    assert [process.communicate()[1] for process in imports] == ["", "", ""]
    assert sorted(project.states()) == ["A1", "A2", "B1", "B2", "C1", "C2", "lockout"]
    assert stat.S_IMODE((project.root / CLAIMS).stat().st_mode) == 0o640


def test_a_file_that_was_saved_since_it_was_read_is_left_alone(tmp_path):
    (tmp_path / "claims.yaml").write_text("saved by an editor")
    with pytest.raises(Refused, match="changed while this command ran"):
        write_atomically(tmp_path / "claims.yaml", "ours", as_read=b"older")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["saved by an editor"]


def test_another_sheet_with_the_same_numbers_rewords_nothing_unless_it_replaces_the_first(project):
    for name, text in (("security", "Five tries lock"), ("payments", "Refunds take a day")):
        (project.outside / f"{name}.csv").write_text(f"ID,Requirement\n1,{text}\n")
    project.cli("import", project.outside / "security.csv")
    assert "--replaces security.csv" in project.cli("import", project.outside / "payments.csv", expect=10).err
    assert project.verdict("1")["claim"] == "Five tries lock"
    project.cli("import", project.outside / "payments.csv", "--replaces", "security.csv")
    assert project.verdict("1")["claim"] == "Refunds take a day"


def test_a_clone_without_old_files_archives_and_verifies_as_a_whole_one_does(project):
    project.git("config", "uploadpack.allowFilter", "true")
    project.git("config", "uploadpack.allowAnySHA1InWant", "true")
    commit, folder = project.head, artifact(project)
    project.cli("release", "v1", "--from", folder, "--out", project.outside / "v1.zip")
    project.claims(claim(claim="In other words"))
    project.commit({"src/auth.py": "LIMIT = 6\n", "tests/test_login.py": ""})
    project.git("branch", "--delete", "--force", BRANCH)
    partial = project.clone("partial", "--filter=blob:none")
    partial.cli("archive", "--from", folder)
    [run] = partial.ask("history", "lockout")["entries"]
    assert (run["commit"], run["state"]) == (commit, "proven")
    project.clone("another", "--filter=blob:none").cli("verify", project.outside / "v1.zip")


def test_a_clone_without_old_files_adds_to_an_archive_that_has_entries(project):
    project.git("config", "uploadpack.allowFilter", "true")
    project.cli("archive", "--from", artifact(project))
    project.commit({"README.md": "Later\n"})
    folder, partial = artifact(project), project.clone("partial", "--filter=blob:none")
    partial.cli("archive", "--from", folder, "--push")
    assert [run["state"] for run in project.ask("history", "lockout")["entries"]] == ["proven", "proven"]
    project.git("fsck", "--strict")


def test_a_clone_without_old_files_fetches_them_with_the_settings_of_an_included_file(project):
    """That is where actions/checkout keeps its credentials."""
    project.git("config", "uploadpack.allowFilter", "true")
    folder = artifact(project)
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    partial, included = project.clone("partial", "--filter=blob:none"), project.outside / "credentials"
    nowhere = (project.outside / "nowhere").as_uri()
    included.write_text(f'[url "{project.root.as_uri()}"]\ninsteadOf = {nowhere}\ninsteadOf = {nowhere}-else\n')
    partial.git("config", f"includeIf.gitdir:{partial.root.resolve().as_posix()}/.git.path", str(included))
    partial.git("remote", "set-url", "origin", nowhere)
    assert partial.ask("archive", "--from", folder)["added"] == 1


def test_a_terminated_archive_leaves_no_checkout_behind(project, temporary):
    folder, hold = artifact(project), project.outside / "hold"
    hold.mkdir()
    real = project.git("--exec-path") + "/git"
    (hold / "git").write_text(
        f'#!/bin/sh\ncase "$*" in *checkout*) touch {hold}/there; sleep 5;; esac\nexec {real} "$@"\n'
    )
    (hold / "git").chmod(0o755)
    process = project.spawn("archive", "--from", folder, env={"GIT_PYTHON_GIT_EXECUTABLE": str(hold / "git")})
    while not (hold / "there").exists():
        assert process.poll() is None
        time.sleep(0.01)
    assert any(path.is_dir() for path in temporary.iterdir())
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(signal.SIGTERM)
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    process.communicate()
    assert [path for path in temporary.iterdir() if path.suffix != ".lock"] == []
