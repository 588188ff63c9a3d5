"""`archive`: what it writes, and what it leaves alone."""

import os
import shutil
import signal

import pytest

from tests.archive.runs import BRANCH, archived, artifact, entries
from tests.support import LOCKOUT, Repo, claim, junit, lockout_project
from tests.test_offered_commands import follow


def users_state(repo):
    files = {path: path.read_bytes() for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts}
    return files, repo.head, [(repo.root / ".git" / name).read_bytes() for name in ("index", "HEAD", "config")]


def states(repo):
    return [entry["state"] for entry in repo.ask("history", "lockout")["entries"]]


def test_the_same_run_twice_is_one_entry_and_a_rerun_is_another(project):
    report = project.stamped(junit({LOCKOUT: "pass"}))
    added = []
    for attempt in "112":
        ci = {"GITHUB_ACTIONS": "true", "GITHUB_RUN_ID": "7", "GITHUB_RUN_ATTEMPT": attempt}
        project.cli("collect", "--out", project.outside / "artifact", *report, env=ci)
        added.append(project.ask("archive", "--from", project.outside / "artifact")["added"])
    assert added == [1, 0, 1]
    assert project.git("rev-list", "--count", BRANCH) == "2"
    assert project.git("rev-list", "--max-parents=0", BRANCH) != project.git("rev-list", "--max-parents=0", "main")


def test_an_entry_is_of_its_commit_whatever_is_checked_out_and_nothing_of_the_users_moves(project, origin):
    old = artifact(project)
    project.commit({"src/auth.py": "LIMIT = 6\n"})
    project.claims(claim("other"))
    project.git("add", "--all")
    project.write("untracked", "")
    before = users_state(project)
    project.cli("archive", "--from", old, "--push")
    assert users_state(project) == before
    assert states(project) == ["proven"]
    assert entries(origin) == entries(project)


def test_a_test_inside_a_submodule_is_judged_as_in_the_checkout(project, tmp_path):
    inner = Repo.create(tmp_path / "inner")
    inner.commit({"test_login.py": "def test_lockout():\n    pass\n"})
    project.git("rm", "-r", "--quiet", "tests")
    project.git("submodule", "add", "--quiet", inner.root.as_uri(), "tests")
    project.commit()
    archived(project)
    assert states(project) == ["proven"]


def test_a_repository_with_sha256_names(tmp_path):
    repo = lockout_project(Repo.create(tmp_path / "repo", "--object-format=sha256"))
    archived(repo)
    assert states(repo) == ["proven"]


def test_eight_pushes_at_once_lose_no_entry(project, origin):
    runs = [(origin.clone(f"clone-{number}"), artifact(project)) for number in range(6)]
    runs += [(runs[0][0], artifact(project)) for _ in range(2)]
    processes = [clone.spawn("archive", "--from", folder, "--push") for clone, folder in runs]
    said = [process.communicate() for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, said
    assert len(entries(origin)) == 8
    origin.git("fsck", "--strict")


# Each is a step of the writing, before and after which the command is killed.
@pytest.mark.parametrize("step", ["hash-object", "mktree", "commit-tree", "push", "update-ref"])
def test_a_kill_leaves_the_branch_valid(project, origin, step):
    archived(project, "pass", "--push")
    folder, before = artifact(project, "fail"), users_state(project)
    git = project.outside / "bin/git"
    git.parent.mkdir()
    git.write_text(
        f'#!/bin/sh\n{shutil.which("git")} "$@"\ns=$?\ncase " $* " in *" {step} "*) kill -9 0;; esac\nexit $s\n'
    )
    git.chmod(0o755)
    env = {"PATH": f"{git.parent}{os.pathsep}{os.environ['PATH']}", "TMPDIR": str(project.outside)}
    process = project.spawn("archive", "--from", folder, "--push", env=env, start_new_session=True)
    process.communicate()
    assert process.returncode == -signal.SIGKILL
    assert users_state(project) == before
    for repo in (project, origin):
        repo.git("fsck", "--strict")
    assert project.ask("history")["warnings"] == []
    project.cli("archive", "--from", folder, "--push")
    assert len(entries(origin)) == 2
    assert states(project) == ["failing", "proven"]


@pytest.mark.parametrize("option", ["--depth=1", "--single-branch"])
def test_a_narrow_clone_says_what_to_fetch_and_pushes(project, origin, option):
    archived(project, "fail", "--push")
    project.commit()
    project.git("push", "--quiet", "origin", "main")
    clone = origin.clone("clone", option)
    follow(clone, clone.cli("history", expect=12).err.splitlines()[0])
    clone.cli("history")
    archived(clone, "pass", "--push")
    assert len(entries(origin)) == 2
    if option == "--depth=1":
        follow(clone, clone.cli("history").err)
    assert states(clone) == ["proven", "failing"]


def test_a_clone_that_lacks_the_runs_commit_says_what_to_fetch(project, origin):
    folder = artifact(project)
    project.commit()
    project.git("push", "--quiet", "origin", "main")
    clone = origin.clone("clone", "--depth=1")
    follow(clone, clone.cli("archive", "--from", folder, expect=12).err)
    assert clone.ask("archive", "--from", folder)["added"] == 1


def test_what_could_not_be_pushed_is_sent_later_with_what_others_added(project, origin):
    hook = origin.write("hooks/pre-receive", "#!/bin/sh\necho no right to push\nexit 1\n")
    hook.chmod(0o755)
    folder = artifact(project)
    message = project.cli("archive", "--from", folder, "--push", expect=12).err
    assert "no right to push" in message
    hook.unlink()
    archived(origin.clone("clone"), "pass", "--push")
    follow(project, message, ARTIFACT=folder)
    assert len(entries(origin)) == 2


def test_without_an_archive_history_says_how_to_start_one(project):
    follow(project, project.cli("history", expect=12).err, ARTIFACT=artifact(project))
    assert states(project) == ["proven"]


def test_a_branch_that_is_no_archive_is_left_alone(project):
    project.git("branch", BRANCH)
    assert (
        "is not an archive that evidence-site wrote"
        in project.cli("archive", "--from", artifact(project), expect=10).err
    )
    assert project.git("rev-parse", BRANCH) == project.head


def test_an_artifact_that_cannot_be_used_adds_nothing(project):
    assert "holds no artifact" in project.cli("archive", "--from", project.outside / "none", expect=12).err
    good, changed = artifact(project), artifact(project, "fail")
    record = changed / "record.json"
    record.write_text(record.read_text().replace('"fail"', '"pass"'))
    message = project.cli("archive", "--from", good, "--from", changed, expect=10).err
    assert "record.json: it does not have the digest" in message
    assert BRANCH not in project.git("branch")
