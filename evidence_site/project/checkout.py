"""Presents the working tree and a commit through one interface, as a set of files that can be read."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from functools import cached_property
from pathlib import Path, PurePosixPath

from evidence_site.model import limits
from evidence_site.model.base import digest_of
from evidence_site.model.errors import Missing, Refused
from evidence_site.model.paths import PathSet
from evidence_site.model.platforms import is_windows
from evidence_site.project.files import read_bytes
from evidence_site.project.git import ABSENT_MODE, SUBMODULE_MODE, SYMLINK_MODE, Git, IndexEntry, TreeEntry

PLAIN_MODE = "100644"
_UNTRACKED = "??"
_SPARSE = "S"


class Snapshot(ABC):
    """The files of a repository at one revision: either a commit, or the working tree without its ignored files."""

    @property
    @abstractmethod
    def files(self) -> PathSet: ...

    @property
    @abstractmethod
    def links(self) -> dict[str, str]:
        """Map the path of each symbolic link to the text of its target."""

    @property
    @abstractmethod
    def submodules(self) -> list[str]: ...

    @abstractmethod
    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        """Return a file's content, or None if there is no such file. Raises Refused if it is over `limit` bytes."""

    def versions_of(self, path: str, most: int) -> Iterable[bytes]:
        """Return a file's last committed versions up to this revision, the newest first, where history is at hand."""
        return ()

    def digest(self, path: str) -> str | None:
        """Return the SHA-256 digest of a file's content, or None if there is no such file."""
        data = self.read(path)
        return None if data is None else digest_of(data)


class Commit(Snapshot):
    """The files of one commit, read from git. Files inside submodules are read from the working tree."""

    def __init__(self, checkout: "Checkout", name: str | None, unlike_head: dict[str, TreeEntry] | None = None) -> None:
        """Open the commit `name`. `unlike_head` has its git tree entries that differ from HEAD's, if known, which saves
        asking git for all.
        """
        self._checkout = checkout
        self._unlike_head = unlike_head
        self._git = checkout.git
        self.name = name

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        if self._unlike_head is None:
            return self._git.tree(self.name) if self.name else {}
        entries = self._checkout.committed.entries | self._unlike_head
        # Git gives a file that a commit lacks the mode 000000.
        return {path: entry for path, entry in sorted(entries.items()) if entry.mode != "000000"}

    @cached_property
    def files(self) -> PathSet:
        return PathSet([*self.entries, *self._checkout.submodule_files])

    @cached_property
    def links(self) -> dict[str, str]:
        blobs = {path: entry.blob for path, entry in self.entries.items() if entry.mode == SYMLINK_MODE}
        return {path: os.fsdecode(self._git.read_blob(blob, path)) for path, blob in blobs.items()}

    @cached_property
    def submodules(self) -> list[str]:
        return [path for path, entry in self.entries.items() if entry.mode == SUBMODULE_MODE]

    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        entry = self.entries.get(path)
        if entry is None or entry.mode == SUBMODULE_MODE:
            return self._checkout.read(path, limit) if path in self._checkout.submodule_files else None
        if entry.mode == SYMLINK_MODE:
            target = self._checkout.relative(self._checkout.root / path)
            return self.read(target, limit) if target and target not in self.links else None
        return self._git.read_blob(entry.blob, path, limit)


class Checkout(Snapshot):
    """The working tree of a repository. Its state is read once and cached, so make a new one to see later edits."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.root = git.root

    @cached_property
    def head(self) -> str | None:
        return self.git.resolve("HEAD")

    def versions_of(self, path: str, most: int) -> Iterable[bytes]:
        return self.git.versions_of(path, self.head, most) if self.head else ()

    def require_head(self) -> str:
        """Return the hash of the checked-out commit. Raises Refused if the repository has no commit yet."""
        if self.head is None:
            raise Refused(
                "The repository has no commit yet, and test results are always recorded for a commit. Commit first."
            )
        return self.head

    @cached_property
    def committed(self) -> Commit:
        """The files as they are in HEAD, without uncommitted changes."""
        return Commit(self, self.head)

    @cached_property
    def _index(self) -> list[IndexEntry]:
        return self.git.index()

    @cached_property
    def _status(self) -> dict[str, str]:
        return self.git.status()

    @cached_property
    def tracked(self) -> PathSet:
        return PathSet(entry.path for entry in self._index)

    @cached_property
    def untracked(self) -> frozenset[str]:
        return frozenset(path for path, code in self._status.items() if code == _UNTRACKED)

    @cached_property
    def changes(self) -> frozenset[str]:
        """Every path that differs from HEAD: staged, unstaged, untracked, or hidden from `git status`."""
        in_submodules = [path for path, inner in self._populated.items() if inner.changes]
        return frozenset([*self._status, *self._hidden_edits(), *in_submodules])

    def _hidden_edits(self) -> list[str]:
        """List the edited files that `git status` omits, as they are marked `assume-unchanged` or `skip-worktree`."""
        unwatched = {
            entry.path: TreeEntry(entry.mode, entry.blob)
            for entry in self._index
            if (entry.flag.islower() or entry.flag == _SPARSE) and entry.path not in self.outside_sparse
        }
        unedited = self.same_as(unwatched)
        return [path for path in unwatched if path not in unedited]

    @cached_property
    def outside_sparse(self) -> frozenset[str]:
        """Tracked files that a sparse checkout leaves off the disk."""
        skipped = (entry.path for entry in self._index if entry.flag.upper() == _SPARSE)
        return frozenset(path for path in skipped if self.git.is_sparse and not os.path.lexists(self.root / path))

    @cached_property
    def off_disk(self) -> list[str]:
        """The tracked paths that are missing from the disk, because of a sparse checkout or an empty submodule.

        A wholly missing folder is listed once, in place of its files.
        """
        missing = {path for path in self.submodules if path not in self._populated and path not in self.untracked}
        for path in self.outside_sparse:
            folders = reversed(PurePosixPath(path).parents[:-1])
            missing.add(next((str(folder) for folder in folders if not (self.root / folder).exists()), path))
        missing.update(f"{path}/{inside}" for path, inner in self._populated.items() for inside in inner.off_disk)
        return sorted(missing)

    def same_as(self, entries: dict[str, TreeEntry]) -> set[str]:
        """Return the paths whose file on disk has the content and mode of its given git tree entry."""
        blobs = self._working_blobs([path for path, entry in entries.items() if entry.mode.startswith("100")])
        return {path for path, entry in entries.items() if self._is(path, entry, blobs.get(path))}

    def entries_with(self, paths: Collection[str]) -> dict[str, TreeEntry]:
        """Return HEAD's tree entries, with those of `paths` updated to match the files on disk."""
        entries, blobs = dict(self.committed.entries), self._working_blobs(paths)
        for path in paths:
            file = self.root / path
            if not os.path.lexists(file):
                entries.pop(path, None)
            elif path not in blobs:
                # Such as a link or a submodule. It equals nothing that was recorded.
                entries[path] = TreeEntry(ABSENT_MODE, "")
            else:
                # Windows has no such bit, and git keeps the one that was committed.
                was = self.committed.entries.get(path)
                is_program = bool(was and was.mode == "100755") if is_windows() else file.stat().st_mode & 0o100
                entries[path] = TreeEntry("100755" if is_program else PLAIN_MODE, blobs[path])
        return entries

    def _is(self, path: str, entry: TreeEntry, blob: str | None) -> bool:
        """Whether the file on disk matches a git tree entry. `blob` is the object id of its present content."""
        file = self.root / path
        if entry.mode == ABSENT_MODE:
            return not os.path.lexists(file)
        if entry.mode == SYMLINK_MODE:
            return file.is_symlink() and os.fsencode(file.readlink()) == self.git.read_blob(entry.blob, path)
        if blob != entry.blob:
            return False
        return is_windows() or bool(file.stat().st_mode & 0o100) == entry.mode.endswith("755")

    @cached_property
    def _hashed(self) -> dict[str, str]:
        return {}

    def _working_blobs(self, paths: Collection[str]) -> dict[str, str]:
        """Hash these working files as git would, and return the object ids of all the files hashed so far."""
        files = {path: self.root / path for path in paths if path not in self._hashed}
        regular = [path for path, file in files.items() if file.is_file() and not file.is_symlink()]
        self._hashed.update(self.git.hash_files(regular))
        return self._hashed

    @cached_property
    def submodules(self) -> list[str]:
        """The paths of the submodules, and of untracked nested repositories, which git also lists as one path."""
        nested = [path for path in self.untracked if os.path.lexists(f"{self.root}/{path}/.git")]
        return [entry.path for entry in self._index if entry.mode == SUBMODULE_MODE] + nested

    @cached_property
    def _populated(self) -> dict[str, "Checkout"]:
        """The working tree of each submodule that is checked out, by its path."""
        folders = {path: self.root / path for path in self.submodules if path not in self.untracked}
        return {path: Checkout(Git(folder)) for path, folder in folders.items() if (folder / ".git").exists()}

    @cached_property
    def submodule_files(self) -> frozenset[str]:
        return frozenset(f"{path}/{file}" for path, inner in self._populated.items() for file in inner.files)

    @cached_property
    def files(self) -> PathSet:
        gone = {path for path in self.changes if not os.path.lexists(self.root / path)}
        return PathSet({*(entry.path for entry in self._index), *self.changes, *self.submodule_files} - gone)

    @cached_property
    def links(self) -> dict[str, str]:
        candidates = {entry.path for entry in self._index if entry.mode == SYMLINK_MODE} | self.changes
        files = {path: self.root / path for path in candidates}
        on_disk = {path: file.readlink().as_posix() for path, file in files.items() if file.is_symlink()}
        # Sparse checkouts and `core.symlinks=false` leave a link in git that is none on the disk.
        unseen = candidates - self.changes - on_disk.keys()
        return on_disk | {path: self.committed.links[path] for path in unseen}

    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        try:
            return read_bytes(self.root / path, limit, path) if not (self.root / path).is_dir() else None
        except Missing:
            return self.committed.read(path, limit) if path in self.outside_sparse else None

    def relative(self, path: Path) -> str | None:
        """Convert a file system path to one relative to the repository's root, or return None if it lies outside."""
        resolved = Path(os.path.realpath(path))
        return resolved.relative_to(self.root).as_posix() if resolved.is_relative_to(self.root) else None
