"""The working tree and a commit, each as a set of files that can be read."""

import os
from abc import ABC, abstractmethod
from collections.abc import Collection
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
    """The files that git sees at one revision."""

    @property
    @abstractmethod
    def files(self) -> PathSet: ...

    @property
    @abstractmethod
    def links(self) -> dict[str, str]:
        """Each symbolic link, and the text of its target."""

    @property
    @abstractmethod
    def submodules(self) -> list[str]: ...

    @abstractmethod
    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        """None where there is no such file."""

    def digest(self, path: str) -> str | None:
        data = self.read(path)
        return None if data is None else digest_of(data)


class Commit(Snapshot):
    def __init__(self, checkout: "Checkout", name: str | None) -> None:
        self._checkout = checkout
        self._git = checkout.git
        self.name = name

    @cached_property
    def entries(self) -> dict[str, TreeEntry]:
        return self._git.tree(self.name) if self.name else {}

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
    """The working tree, measured once. Make a new one to measure again."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self.root = git.root

    @cached_property
    def head(self) -> str | None:
        return self.git.resolve("HEAD")

    def require_head(self) -> str:
        if self.head is None:
            raise Refused("The repository has no commit, and evidence is always about one. Commit first.")
        return self.head

    @cached_property
    def committed(self) -> Commit:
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
        """`assume-unchanged` and `skip-worktree` make git stop looking at a file."""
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
        """What git tracks and no test can have seen, each as its outermost folder that is missing."""
        missing = {path for path in self.submodules if path not in self._populated and path not in self.untracked}
        for path in self.outside_sparse:
            folders = reversed(PurePosixPath(path).parents[:-1])
            missing.add(next((str(folder) for folder in folders if not (self.root / folder).exists()), path))
        missing.update(f"{path}/{inside}" for path, inner in self._populated.items() for inside in inner.off_disk)
        return sorted(missing)

    def same_as(self, entries: dict[str, TreeEntry]) -> set[str]:
        """The paths whose working file is what its entry says."""
        blobs = self._working_blobs([path for path, entry in entries.items() if entry.mode.startswith("100")])
        return {path for path, entry in entries.items() if self._is(path, entry, blobs.get(path))}

    def entries_with(self, paths: Collection[str]) -> dict[str, TreeEntry]:
        """HEAD's entries, with these paths as they are on the disk."""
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
        files = {path: self.root / path for path in paths if path not in self._hashed}
        regular = [path for path, file in files.items() if file.is_file() and not file.is_symlink()]
        self._hashed.update(self.git.hash_files(regular))
        return self._hashed

    @cached_property
    def submodules(self) -> list[str]:
        """Git lists a repository that was never added as one path too, and does not look inside."""
        nested = [path for path in self.untracked if os.path.lexists(f"{self.root}/{path}/.git")]
        return [entry.path for entry in self._index if entry.mode == SUBMODULE_MODE] + nested

    @cached_property
    def _populated(self) -> dict[str, "Checkout"]:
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
        """A path from the command line as the repository spells it, or None if it lies outside."""
        resolved = Path(os.path.realpath(path))
        return resolved.relative_to(self.root).as_posix() if resolved.is_relative_to(self.root) else None
