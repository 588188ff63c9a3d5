"""Copies the checkout to a scratch folder, so that tests can run on changed code without touching the real files."""

import glob
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import accumulate, chain, takewhile
from pathlib import Path, PurePosixPath

from evidence_site.challenge.watchdog import COPY_VARIABLE
from evidence_site.model import limits
from evidence_site.project.checkout import Checkout
from evidence_site.project.outlines import has_outline

# An ignored file or folder that is larger is left out.
MOST_IGNORED_BYTES = 256 * limits.MIB
# pytest's own bytecode names the place where it was compiled.
_LEFT_OUT = re.compile(r"\.git|\.tox|\.nox|\.gradle|.*-pytest-.*\.pyc")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# A cache or a build folder may name the checkout, and a build would then write there.
_CACHE_MARKS = ("CACHEDIR.TAG", "CMakeCache.txt", "meson-private")
PACKAGE_CACHES = (".cache", ".vite", ".vite-temp", ".vitest")


class CheckoutCopy:
    """A scratch copy of the checkout, made at construction below `parent`. Its top folder is `root`.

    Installed packages are linked, and caches are left out. `too_large` lists the git-ignored paths that were left out
    for their size.
    """

    def __init__(self, checkout: Checkout, parent: Path) -> None:
        self._source, self.root = checkout.root, parent / "files" / (checkout.root.name or "root")
        self._files = {*checkout.files}
        self._folders = {str(folder) for path in self._files for folder in PurePosixPath(path).parents}
        self.too_large: list[str] = []
        # The real `node_modules` folders whose packages the copy links to.
        self.linked_packages: list[Path] = []
        # It holds source files that git ignores, which may have been built from other code.
        self.has_ignored_code = False
        self._fill(self._source, self.root, is_ignored=False)
        # Node also looks for packages in the folders above a project.
        above = (folder / "node_modules" for folder in self._source.parents)
        if packages := next((folder for folder in above if folder.is_dir()), None):
            self._link_packages(packages, self.root.with_name("node_modules"))
        self._as_copied = self._list_entries()
        self._original = {path: _mtime_and_size(self._source / path) for path in self._files}
        self._entries = set(self._as_copied)

    @cached_property
    def environment(self) -> dict[str, str]:
        """The environment variables to set so that a test process uses the scratch copy, not the real checkout."""
        moved = {name: self._redirected(value) for name, value in os.environ.items()}
        return {
            **{name: value for name, value in moved.items() if value != os.environ[name]},
            COPY_VARIABLE: str(self.root),
            "EVIDENCE_SITE_ORIGINAL": str(self._source),
            # uv would point the project's own environment at the copy, and cargo leave broken code in a shared folder.
            "UV_NO_SYNC": "1",
            "CARGO_TARGET_DIR": str(self.root.parent.with_name("cargo")),
        }

    def _redirected(self, value: str) -> str:
        """Return an environment variable's value with each path into the checkout pointed at the copy.

        A path may stand alone, or inside a list, an option or a URL.
        """

        def moved(found: re.Match[str]) -> str:
            path = self._source / found[1].lstrip("/\\")
            # An environment is used where it is, as its programs know their own place.
            is_installed = any(
                (folder / mark).exists()
                for folder in (path, *path.parents)
                for mark in _ENVIRONMENT_MARKS
                if folder != self._source and folder.is_relative_to(self._source)
            )
            return found[0] if is_installed else f"{self.root}{found[1]}"

        return self._into_checkout.sub(moved, value)

    @cached_property
    def _into_checkout(self) -> re.Pattern[str]:
        """A regular expression that matches a path into the checkout, and captures the part below it.

        It also matches spellings through a symbolic link, which a shell's `PWD` may have.
        """
        given = (
            Path(part) for value in os.environ.values() for part in value.split(os.pathsep) if Path(part).is_absolute()
        )
        folders = {folder for path in given for folder in (path, *path.parents)}
        spellings = {str(self._source), *(str(one) for one in folders if os.path.realpath(one) == str(self._source))}
        either = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
        return re.compile(rf"""(?<![\w.-])(?:{either})((?:[/\\][^\s:;,"']*)?)(?![\w.-])""")

    def changed_in_checkout(self) -> list[str]:
        """Return the files of the real checkout that were modified since the copy was made.

        A test may have found its way out of the copy and written there.
        """
        return sorted(path for path, before in self._original.items() if _mtime_and_size(self._source / path) != before)

    def _counterpart(self, path: Path) -> Path:
        """Return the target that a link to `path` should have in the copy.

        That is the copy's own file if `path` is one of the checkout's, and otherwise the real file.
        """
        real = Path(os.path.realpath(path))
        is_own = real.is_relative_to(self._source) and "node_modules" not in real.relative_to(self._source).parts
        return self.root / real.relative_to(self._source) if is_own else real

    def _fill(self, folder: Path, copy: Path, *, is_ignored: bool) -> None:
        """Create the folder `copy`, and recursively copy or link the entries of `folder` into it."""
        copy.mkdir(parents=True)
        for entry in folder.iterdir():
            path, target = entry.relative_to(self._source).as_posix(), copy / entry.name
            if entry.is_symlink():
                _link(target, self._counterpart(entry), entry)
            elif entry.name == "node_modules" and entry.is_dir() and path not in self._folders:
                self._link_packages(entry, target)
            elif path in self._folders:
                self._fill(entry, target, is_ignored=False)
            elif path in self._files and entry.is_file():
                shutil.copy2(entry, target)
            elif not _LEFT_OUT.fullmatch(entry.name) and os.access(entry, os.R_OK) and entry != self.root.parents[2]:
                self._take_ignored(entry, target, is_measured=is_ignored)

    def _take_ignored(self, entry: Path, target: Path, *, is_measured: bool) -> None:
        """Copy a git-ignored entry. A virtual environment is linked, and a cache or huge entry skipped."""
        if any((entry / mark).exists() for mark in _ENVIRONMENT_MARKS):
            _link(target, entry, entry)
        elif any((entry / mark).exists() for mark in _CACHE_MARKS):
            return
        elif not is_measured and _is_too_large(entry):
            self.too_large.append(entry.relative_to(self._source).as_posix())
        elif entry.is_dir():
            self._fill(entry, target, is_ignored=True)
        elif entry.is_file():
            self.has_ignored_code |= has_outline(entry.name)
            shutil.copy2(entry, target)

    def _link_packages(self, folder: Path, copy: Path) -> None:
        """Fill the folder `copy` with a link to each package of a `node_modules` folder.

        They are linked one by one, because a package of the same monorepo is a link back into the checkout.
        """
        copy.mkdir()
        if folder.name == "node_modules":
            self.linked_packages.append(folder)
        for entry in folder.iterdir():
            if entry.name.startswith("@") and entry.is_dir() and not entry.is_symlink():
                self._link_packages(entry, copy / entry.name)
            elif entry.name not in PACKAGE_CACHES:
                _link(copy / entry.name, self._counterpart(entry), entry)

    def _list_entries(self) -> dict[str, tuple[int, int] | None]:
        """Map each entry in the copy's source folders to its modification time and size.

        An entry that is not one of the repository's own files maps to None.
        """
        found: dict[str, tuple[int, int] | None] = {}
        for folder in self._folders:
            if not (self.root / folder).is_dir():
                continue
            for entry in os.scandir(self.root / folder):
                path = entry.name if folder == "." else f"{folder}/{entry.name}"
                is_own = path in self._files and entry.is_file(follow_symlinks=False)
                found[path] = (entry.stat().st_mtime_ns, entry.stat().st_size) if is_own else None
        return found

    def keep_outputs(self) -> set[str]:
        """Exempt all that is now in the scratch copy of the checkout from later clean-ups, and return the exempt paths.

        Call it after a run of unmutated code, so that what that run left, such as a build, stays.
        """
        self._entries |= self._list_entries().keys()
        return self._entries

    def keep(self, entries: set[str]) -> None:
        """Exempt these paths in the checkout's scratch copy from the clean-up that follows each mutant."""
        self._entries = self._entries | entries

    @contextmanager
    def with_file(self, path: str, content: bytes | None) -> Iterator[None]:
        """Give a file of the copy this content for the length of a `with` block. None removes the file.

        Afterwards the file is restored, and whatever else the tests changed or created in the copy is undone too.
        """
        self._replace(path, content)
        try:
            yield
        finally:
            self._undo_changes({path: None})

    @contextmanager
    def with_files(self, paths: Sequence[str], write: Callable[[str, Path], None]) -> Iterator[None]:
        """Take these files out of the scratch copy of the checkout for the length of a `with` block, and let `write`
        put others in their place.

        Afterwards they are put back, and whatever the tests changed or created in the copy is undone too.
        """
        aside = Path(tempfile.mkdtemp(dir=self.root.parents[1]))
        present = [path for path in paths if os.path.lexists(self.root / path) and self._is_inside(self.root / path)]
        for number, path in enumerate(present):
            if os.path.lexists(self.root / path):
                (self.root / path).rename(aside / str(number))
            self._remove_empty_parents(self.root / path)
        try:
            for path in paths:
                self._replace(path, None)
            for path in paths:
                write(path, self.root / path)
            yield
        finally:
            # A link is taken out before any path that leads through it, which would remove the link's target.
            for path in sorted(paths):
                self._replace(path, None)
            for path in paths:
                self._remove_empty_parents(self.root / path)
            for number, path in enumerate(present):
                self._put_back(aside / str(number), path)
            self._undo_changes({})

    def _put_back(self, kept: Path, path: str) -> None:
        file = self.root / path
        if not os.path.lexists(kept):
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        kept.rename(file)
        if self._as_copied.get(path):
            # A build tool goes by the time, and must not keep what it made from the other version.
            file.touch()
            self._as_copied[path] = _mtime_and_size(file)

    def _is_inside(self, file: Path) -> bool:
        """Return whether no symbolic link stands between the root of the checkout's scratch copy and this file."""
        return file.parent.resolve() == file.parent

    def _remove_empty_parents(self, file: Path) -> None:
        with suppress(OSError):
            for folder in takewhile(lambda folder: folder != self.root, file.parents):
                folder.rmdir()

    def _undo_changes(self, also: dict[str, None]) -> None:
        now = self._list_entries() | also
        for new in now.keys() - self._entries:
            _remove(self.root / new)
        for own, measured in self._as_copied.items():
            if measured and now.get(own) != measured:
                self._replace(own, (self._source / own).read_bytes())
                self._as_copied[own] = _mtime_and_size(self.root / own)

    def _replace(self, path: str, content: bytes | None) -> None:
        """Write a file in the checkout's scratch copy, or delete it if `content` is None, and remove its compiled
        bytecode.
        """
        file = self.root / path
        if not file.parent.resolve().is_relative_to(self.root):
            raise OSError(0, "a test replaced its folder with a link out of the scratch copy", path)
        _remove(file)
        # Python would take a compiled file for fresh if the size and the second are the same.
        for compiled in file.parent.glob(f"__pycache__/{glob.escape(file.stem)}.*"):
            _remove(compiled)
        if content is not None:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            shutil.copymode(self._source / path, file)


def _mtime_and_size(path: Path) -> tuple[int, int] | None:
    """Return a file's modification time and size, or None if it is missing or is a folder."""
    try:
        status = path.lstat()
    except OSError:
        return None
    return None if stat.S_ISDIR(status.st_mode) else (status.st_mtime_ns, status.st_size)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    elif os.path.lexists(path):
        path.unlink(missing_ok=True)


def _is_too_large(entry: Path) -> bool:
    sizes = (path.lstat().st_size for path in chain([entry], entry.rglob("*")))
    return any(total > MOST_IGNORED_BYTES for total in accumulate(sizes))


def _link(link: Path, target: Path, original: Path) -> None:
    """Make `link` a symbolic link to `target`, or, where that is not allowed, a junction or a copy of `original`.

    Windows lets few users make symbolic links.
    """
    try:
        link.symlink_to(target, target_is_directory=original.is_dir())
    except OSError:
        if not original.is_dir():
            shutil.copy2(original, link)
        elif sys.platform == "win32" and (link.parent / target).exists():
            import _winapi

            _winapi.CreateJunction(str(link.parent / target), str(link))
        else:
            shutil.copytree(original, link)
