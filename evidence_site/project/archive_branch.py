"""Reads and appends to the git branch that archives past results. The user's index, HEAD and files stay untouched."""

import random
import time
from collections.abc import Callable, Mapping
from functools import cached_property

from evidence_site.model.errors import Missing, Refused
from evidence_site.project import git as plumbing
from evidence_site.project.git import Git
from evidence_site.project.git_writing import BranchWriter

MARKER = "EVIDENCE-ARCHIVE.md"
RELEASES = "releases/"
PUSHES = 50

_ABOUT = b"""\
# Evidence archive

evidence-site appends to this branch. Do not merge, rewrite or delete it.

- `entries/`: what each CI run said about its commit. Read them with `evidence-site history`.
- `claims/`: the lists of claims to which the entries refer.
- `releases/`: each release's evidence. Check one with `evidence-site verify NAME`.
"""
# Another push may hold the remote's lock without having moved the branch yet.
_PUSHES_WITHOUT_A_RIVAL = 3
_LONGEST_PAUSE_SECONDS = 0.4

# The files to add, given those that the branch has. It is asked again after each lost race.
Addition = Callable[["Branch"], Mapping[str, bytes]]


class Branch:
    """A read-only view of the git branch that archives CI runs and releases. It merges the local branch with the last
    fetched state of the remote's.
    """

    def __init__(self, git: Git, name: str) -> None:
        self.git, self.name = git, name
        self.tips = git.branch_tips(name)

    @cached_property
    def _trees(self) -> list[dict[str, plumbing.TreeEntry]]:
        return [self.git.tree(tip) for tip in self.tips]

    @cached_property
    def files(self) -> dict[str, plumbing.TreeEntry]:
        """Every file on the git branch that archives results, by path. Where the local and the remote branch both have
        a path, the remote's version is used.
        """
        return {path: entry for tree in reversed(self._trees) for path, entry in tree.items()}

    def read(self, path: str, limit: int) -> bytes:
        """Return the content of a file on the git branch that archives results. Raises Refused if it is missing or over
        `limit` bytes.
        """
        entry = self.files.get(path)
        if entry is None or not entry.mode.startswith("100"):
            raise Refused(f"{path}: {'not a regular file' if entry else 'no such file'}.")
        return self.git.read_blob(entry.blob, path, limit)

    @property
    def fetch_command(self) -> str:
        remote = self.git.remote
        return f"git fetch {remote} {self.name}:refs/remotes/{remote}/{self.name}"

    def missing(self) -> Missing:
        """Build the error for a clone that has no archive branch, which says how to fetch or start one."""
        fetch = f"If the remote has it, run `{self.fetch_command}`.\n" if self.git.remote_url() else ""
        return Missing(
            f"This clone has no branch {self.name}. {fetch}"
            "To start one, run `evidence-site archive --from ARTIFACT`, or add the CI job with `init --archive`."
        )

    def commit(self, addition: Addition, message: str) -> tuple[str, list[str]]:
        """Write a git commit that merges the local and the remote version of the archive branch and adds new files.
        Return the commit and the added paths.

        No branch is moved, and no existing file is replaced.
        """
        if any(MARKER not in tree for tree in self._trees):
            raise Refused(
                f"The branch {self.name} is not an archive that evidence-site wrote. Set `ci.archive` to an unused "
                "name."
            )
        local_files = self._trees[-1] if self._trees else {}
        for path, entry in local_files.items():
            if path.startswith(RELEASES) and self.files[path] != entry:
                raise Refused(
                    f"{path} differs between the local branch {self.name} and the remote's. Keep yours aside with "
                    f"`git branch --move {self.name} {self.name}-local`, then try again."
                )
        new = {path: data for path, data in {MARKER: _ABOUT, **addition(self)}.items() if path not in self.files}
        writer = BranchWriter(self.git.root)
        parents = writer.independent(self.tips)
        if len(parents) == 1 and not new:
            return parents[0], []
        base = self._trees[self.tips.index(parents[0])] if parents else {}
        blobs = {path: entry.blob for path, entry in self.files.items() if path not in base}
        blobs |= {path: writer.write_blob(data) for path, data in new.items()}
        tree = writer.tree_with(parents[0] if parents else None, blobs)
        return writer.write_commit(tree, parents, f"{message}\n\n[skip ci]"), list(new)


def append(git: Git, name: str, addition: Addition, message: str, *, push: bool) -> list[str]:
    """Commit new files to the git branch that archives results, push it if asked, and return the paths that were added.

    If another push comes first, it fetches and tries again. What cannot be pushed stays in the local branch.
    """
    from filelock import FileLock

    writer = BranchWriter(git.root)
    writer.require_idle_branch(name)
    if push and not git.remote_url():
        raise Missing("The repository has no remote to push to. Add one, or leave out --push.")
    with FileLock(git.folder / "evidence-site-archive.lock"):
        fault = writer.fetch_branch(name) if push else None
        unrivalled = 0
        for _ in range(PUSHES):
            before = git.resolve(f"refs/heads/{name}")
            branch = Branch(git, name)
            commit, new = branch.commit(addition, message)
            if not push or fault or not (refusal := writer.push(commit, name)):
                break
            time.sleep(random.uniform(0, _LONGEST_PAUSE_SECONDS))
            fault = writer.fetch_branch(name)
            unrivalled = unrivalled + 1 if git.branch_tips(name) == branch.tips else 0
            if unrivalled == _PUSHES_WITHOUT_A_RIVAL:
                fault = refusal
        else:
            raise Missing(f"Others pushed to {name} first, {PUSHES} times, so nothing was added. Try again.")
        writer.move_branch(name, commit, before)
    if fault:
        raise Missing(
            f"It is in the local branch {name}, which could not be pushed: {fault}\n"
            f"With the right to push, `evidence-site archive --from ARTIFACT --push` sends all that is waiting there."
        )
    return new
