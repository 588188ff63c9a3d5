"""Adds commits to a branch that is not checked out, and fetches and pushes that branch."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping

from evidence_site.model.errors import Refused
from evidence_site.project.git import Git

_NO_SUCH_REF = 2
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]*@")
# CI has no name of its own. Git's variables for one still come first.
_IDENTITY = ("-c", "user.name=evidence-site", "-c", "user.email=evidence-site@invalid")


class BranchWriter(Git):
    """A repository with git's plumbing commands for writing a branch without touching the index or the files."""

    def _name(self, *arguments: str, data: bytes = b"") -> str:
        """Run git and return the object ids that it prints, as text."""
        return self._run(*arguments, data=data).decode().strip()

    def require_idle_branch(self, name: str) -> None:
        """Raise Refused if the name is not valid for a branch, or if some worktree has that branch checked out."""
        if name.startswith("-") or name == "HEAD" or self._answer("check-ref-format", f"refs/heads/{name}") is None:
            raise Refused(f"{name!r} cannot be the name of a branch. Set `ci.archive` to another.")
        if f"branch refs/heads/{name}" in os.fsdecode(self._run("worktree", "list", "--porcelain")).splitlines():
            raise Refused(f"The branch {name} is checked out, so it is left alone. Switch to another first.")

    def independent(self, commits: list[str]) -> list[str]:
        """Return those of the commits that are not an ancestor of another one, in their given order."""
        kept = self._name("merge-base", "--independent", *commits).split() if len(commits) > 1 else commits
        return [commit for commit in commits if commit in kept]

    def write_blob(self, data: bytes) -> str:
        return self._name("hash-object", "-w", "--stdin", "--no-filters", data=data)

    def tree_with(self, base: str | None, blobs: Mapping[str, str]) -> str:
        """Write a git tree that is `base` plus these files, given as object ids by path, and return its id.

        Only the folders on those paths are read and written.
        """
        listing = self._run("ls-tree", "-z", base).split(b"\0")[:-1] if base else []
        lines = {line.partition(b"\t")[2]: line for line in listing}
        inner: dict[str, dict[str, str]] = defaultdict(dict)
        for path, blob in blobs.items():
            name, _, rest = path.partition("/")
            if rest:
                inner[name][rest] = blob
            else:
                lines[name.encode()] = f"100644 blob {blob}\t{name}".encode()
        for name, files in inner.items():
            before = lines.get(name.encode())
            tree = self.tree_with(before.split()[2].decode() if before else None, files)
            lines[name.encode()] = f"040000 tree {tree}\t{name}".encode()
        # A partial clone has not downloaded the files of earlier entries, and does not need them.
        return self._name("mktree", "-z", "--missing", data=b"".join(line + b"\0" for line in lines.values()))

    def write_commit(self, tree: str, parents: list[str], message: str) -> str:
        options = (word for parent in parents for word in ("-p", parent))
        return self._name(*_IDENTITY, "commit-tree", "--no-gpg-sign", *options, tree, data=message.encode())

    def move_branch(self, name: str, commit: str, before: str | None) -> None:
        """Point a local branch at `commit`. Raises Refused if it no longer points at `before`."""
        self._run("update-ref", f"refs/heads/{name}", commit, before or "")

    def fetch_branch(self, name: str) -> str | None:
        """Fetch one branch, and return git's error message if that fails. A remote without the branch is no error."""
        status, _, error = self._try("ls-remote", "--exit-code", "--", self.remote, f"refs/heads/{name}")
        if status == 0:
            options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc")
            status, _, error = self._try("fetch", *options, "--", self.remote, f"+refs/heads/{name}:{self._seen(name)}")
        return None if status in (0, _NO_SUCH_REF) else _one_line_error(error)

    def push(self, commit: str, name: str) -> str | None:
        """Push a commit to the remote's branch, never by force, and return git's error message if that fails."""
        options = ("--quiet", "--no-follow-tags", "--recurse-submodules=no")
        status, _, error = self._try("push", *options, "--", self.remote, f"{commit}:refs/heads/{name}")
        if status != 0:
            return _one_line_error(error)
        # Git leaves this out in a single-branch clone.
        self._try("update-ref", self._seen(name), commit)
        return None

    def _seen(self, name: str) -> str:
        """Return the full name of the remote-tracking ref for a branch."""
        return f"refs/remotes/{self.remote}/{name}"


def _one_line_error(error: str) -> str:
    """Put git's error output on one line, and remove any credentials from the URLs in it."""
    return _CREDENTIALS.sub("", " ".join(error.split())) or "git gave no reason."
