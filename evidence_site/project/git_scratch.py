"""Checks a commit out in a temporary folder, so that it can be judged without the user's uncommitted changes."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from evidence_site.model.errors import Refused
from evidence_site.model.words import short
from evidence_site.project.git import SUBMODULE_MODE, Git

# Neither a hook nor a download of large files is started.
_QUIET = {"core.hooksPath": "/dev/null", "filter.lfs.smudge": "", "filter.lfs.process": "", "filter.lfs.required": "no"}


@contextmanager
def checked_out(git: Git, commit: str, *, own_history_only: bool) -> Iterator[Git]:
    """Check a commit out in a temporary repository, which shares the clone's objects and is deleted afterwards.

    With `own_history_only`, that repository knows only the commit and its ancestors. `git worktree` is not used, as it
    would leave an entry in the user's clone if this process were killed.
    """
    with tempfile.TemporaryDirectory(prefix="evidence-site-", ignore_cleanup_errors=True) as folder:
        # Without a remote, the folder's name is the site's title.
        root = Path(folder).resolve() / git.root.name
        _Copier(git.root).copy(commit, root, with_submodule_branches=not own_history_only)
        yield _OwnHistory(root) if own_history_only else Git(root)


def export_files(git: Git, commit: str, paths: Iterable[str], folder: Path) -> None:
    """Write some files of a commit into a new folder, exactly as a checkout of that commit would have them.

    Git applies that commit's own attributes, so line endings are converted and large files are filled in.
    """
    _Exporter(git.root).export(commit, paths, folder)


class _Exporter(Git):
    """A repository that can write files of a commit elsewhere, without touching its own index or working tree."""

    def export(self, commit: str, paths: Iterable[str], folder: Path) -> None:
        folder.mkdir(parents=True)
        places = {"GIT_DIR": self.folder, "GIT_INDEX_FILE": f"{folder}.index", "GIT_WORK_TREE": folder}
        self._git.update_environment(**{name: str(place) for name, place in places.items()})
        settings = ("core.hooksPath=/dev/null", "core.sparseCheckout=false", "core.splitIndex=false")
        options = [word for setting in settings for word in ("-c", setting)]
        listed = b"".join(os.fsencode(path) + b"\0" for path in paths)
        for words, data in ((("read-tree", commit), b""), (("checkout-index", "-z", "--stdin"), listed)):
            status, _, error = self._try("-C", str(folder), *options, *words, data=data)
            if status:
                raise Refused(f"git could not check out files of {short(commit)}: {error}")


class _OwnHistory(Git):
    """A repository that treats every commit outside HEAD's history as unknown, so all clones give the same answers."""

    def known_commits(self, names: Iterable[str]) -> set[str]:
        return self.contained_in("HEAD", super().known_commits(names))


class _Copier(Git):
    """A repository that can check one of its commits out into another folder."""

    def copy(self, commit: str, root: Path, *, with_submodule_branches: bool) -> None:
        """Check `commit` and its submodules out in a new repository at `root`, which borrows this one's objects."""
        root.mkdir(exist_ok=True)
        copy = _Copier(root)
        copy._run("init", "--quiet", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
        (root / ".git/objects/info/alternates").write_bytes(os.fsencode(self._git_path("objects")) + b"\n")
        if self.is_shallow:
            shutil.copyfile(self._git_path("shallow"), root / ".git/shallow")
        for key, value in [*self.partial_clone_settings, *_QUIET.items()]:
            # A key such as `http.extraHeader` may have several values.
            copy._run("config", "--add", "--", key, value)
        if remote := self.remote_url():
            copy._run("config", "--replace-all", "--", "remote.origin.url", remote)
        status, _, error = copy._try("checkout", "--quiet", "--detach", "--no-recurse-submodules", commit)
        # Git may leave out a file that it cannot read, and still exit with 0.
        if status or " D" in copy.status().values():
            raise Refused(f"git could not check out {short(commit)} whole, nor fetch what this clone lacks: {error}")
        for path, entry in self.tree(commit).items():
            if entry.mode == SUBMODULE_MODE and (self.root / path / ".git").exists():
                inner = _Copier(self.root / path)
                if inner.known_commits([entry.blob]):
                    inner.copy(entry.blob, root / path, with_submodule_branches=with_submodule_branches)
                    if with_submodule_branches:
                        inner._copy_branches(root / path)

    def _copy_branches(self, root: Path) -> None:
        """Give a copy of the repository the original's branches. An included repository keeps its releases and its
        archived CI runs on a branch.
        """
        updates = self._run("for-each-ref", "--format=update %(refname) %(objectname)", "refs/heads", "refs/remotes")
        _Copier(root)._run("update-ref", "--stdin", data=updates)

    def _git_path(self, name: str) -> Path:
        return self.root / os.fsdecode(self._run("rev-parse", "--git-path", name)).rstrip("\r\n")
