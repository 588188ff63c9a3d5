"""Today's files with some of them put back as an earlier commit has them."""

import shutil
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from evidence_site.assess.test_side import SideChanges, shared_keys
from evidence_site.model import limits
from evidence_site.model.paths import PathSet
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.git import SUBMODULE_MODE, Git
from evidence_site.project.git_scratch import checked_out, export_files
from evidence_site.project.manifests import with_settings_of


class EarlierFiles(Snapshot):
    """A view of the checkout in which the `restored` paths, such as tests and their helpers, are those of an earlier,
    approved commit.

    The files in `changes.settings` that are not restored whole get only the runner's own settings back. `scratch` is a
    folder that does not exist yet, in which the restored files are kept.
    """

    def __init__(self, checkout: Checkout, changes: SideChanges, restored: Iterable[str], scratch: Path) -> None:
        self._scratch = scratch
        self._checkout, self._then, self._restored = checkout, changes.then, set(restored)
        self._merged = {
            path: with_settings_of(path, checkout.read(path), changes.then.read(path), keys)
            for path in changes.settings
            if path not in self._restored and (keys := shared_keys(changes.runner, path))
        }
        self.replaced = sorted({*self._restored, *self._merged})

    @cached_property
    def files(self) -> PathSet:
        added = self._restored - self._then.entries.keys()
        return PathSet({*self._checkout.files, *self.replaced} - added)

    @cached_property
    def links(self) -> dict[str, str]:
        kept = {path: target for path, target in self._checkout.links.items() if path not in self._restored}
        return kept | {path: target for path, target in self._then.links.items() if path in self._restored}

    @property
    def submodules(self) -> list[str]:
        return self._checkout.submodules

    def read(self, path: str, limit: int = limits.STORED_FILE_BYTES) -> bytes | None:
        if path in self._merged:
            return self._merged[path]
        return (self._then if path in self._restored else self._checkout).read(path, limit)

    def write(self, path: str, file: Path) -> None:
        """Write the earlier version of the repository's file `path` to `file`, unless the approved commit has no such
        file.
        """
        entry = self._then.entries.get(path)
        if entry is None and path in self._restored:
            return
        file.parent.mkdir(parents=True, exist_ok=True)
        if path in self._merged:
            file.write_bytes(self._merged[path] or b"")
        elif entry and entry.mode == SUBMODULE_MODE:
            if not (self._checkout.root / path / ".git").exists():
                raise OSError(0, "this submodule is not checked out", path)
            with checked_out(Git(self._checkout.root / path), entry.blob, own_history_only=False) as submodule:
                shutil.copytree(submodule.root, file, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        else:
            shutil.copy(self._exported / path, file, follow_symlinks=False)

    @cached_property
    def _exported(self) -> Path:
        """The folder that has the files restored from the earlier commit. They may differ from what git stores, as in
        their line endings.
        """
        paths = sorted(self._restored & self._then.entries.keys())
        export_files(self._checkout.git, self._then.name or "", paths, self._scratch)
        return self._scratch
