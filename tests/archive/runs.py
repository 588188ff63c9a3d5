"""Runs to archive."""

from itertools import count

from tests.support import LOCKOUT, junit

BRANCH = "evidence-archive"
_NUMBERS = count(1)


def artifact(repo, outcome="pass"):
    """Of a run of its own, though the clock cannot tell it from the one before."""
    number = next(_NUMBERS)
    report = f"{junit({LOCKOUT: outcome})}<!-- run {number} -->"
    folder = repo.outside / f"run-{number:04}"
    repo.cli("collect", "--out", folder, *repo.stamped(report))
    return folder


def archived(repo, outcome="pass", *options):
    repo.cli("archive", "--from", artifact(repo, outcome), *options)
    return repo.head


def entries(repo):
    return repo.git("ls-tree", "-r", "--name-only", BRANCH, "entries").split()


def rewrite(repo, change):
    """Edits the archive's files as someone would by hand."""
    folder = repo.outside / "by-hand"
    repo.git("worktree", "add", "--quiet", folder, BRANCH)
    change(folder)
    repo.git("-C", folder, "add", "--all")
    repo.git("-C", folder, "commit", "--quiet", "--message", "By hand")
    repo.git("worktree", "remove", folder)
