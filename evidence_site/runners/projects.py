"""Helpers with which presets inspect a project's files, to detect their tool and to set it up in CI."""

import posixpath
import tomllib
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evidence_site.model.paths import ROOT, is_within
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot

PYTHON_IMAGE = "python:3.13"


class Detected(NamedTuple):
    """A folder in which `init` found a test tool in use, with the settings to write for it."""

    root: str
    # Files that are surely written for this runner, though another's globs may fit them too.
    files: Collection[str] = ()
    # For evidence.toml, where the project starts the runner through another program.
    command: Sequence[str] = ()
    # For evidence.toml, where the tests load what another command has to build first.
    build: Sequence[str] = ()


@dataclass
class Setup:
    """The steps with which a CI job installs a test tool and the project's dependencies, leaving the checkout clean."""

    # Shell lines, which start in `folder`.
    commands: list[str] = field(default_factory=list)
    folder: str = ROOT
    # A folder of programs below `folder`, for PATH.
    programs: str | None = None
    # On GitHub, where none means that the hosted machine has it already.
    action: str | None = None
    action_inputs: dict[str, str] = field(default_factory=dict)
    # On GitLab. Each is built on Debian or Ubuntu.
    image: str = PYTHON_IMAGE
    image_packages: list[str] = field(default_factory=list)
    # Debian packages that are needed on both.
    packages: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Folder:
    """A folder in a snapshot of the repository, with methods to find and read the files below it."""

    path: str
    sources: Snapshot

    def join(self, name: str) -> str:
        return posixpath.normpath(posixpath.join(self.path, name))

    def matching(self, pattern: str) -> list[str]:
        """Return the repository paths of the files that match a glob, which is relative to this folder."""
        return self.sources.files.matching(self.join(pattern))

    def has(self, pattern: str) -> bool:
        return bool(self.matching(pattern))

    def text(self, name: str) -> str:
        """Return the text of a file in this folder, or an empty string if there is no such file."""
        return decode(self.sources.read(self.join(name)) or b"", name, errors="replace")

    def table(self, name: str, *keys: str) -> dict[str, Any]:
        """Return the table under `keys` in the TOML file `name`. It is empty if absent or unreadable."""
        found: object = {}
        with suppress(tomllib.TOMLDecodeError, RecursionError):
            found = tomllib.loads(self.text(name))
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    def nearest(self, *names: str) -> "Folder | None":
        """Return this folder, or the nearest one above it, that has one of the named files. None if none has."""
        if any(map(self.has, names)):
            return self
        return None if self.path == ROOT else folder_of(self.path, self.sources).nearest(*names)

    def installing(self, manifest: str, lock: str, command: str) -> Setup:
        """Return a CI set-up that runs an install command beside the nearest `manifest` file.

        If the project commits no `lock` file, the one that the command writes is removed again.
        """
        if project := self.nearest(manifest):
            return Setup([command] if project.has(lock) else [command, f"rm -f {lock}"], project.path)
        return Setup()


def folder_of(path: str, sources: Snapshot) -> Folder:
    return Folder(posixpath.dirname(path) or ROOT, sources)


def project_roots(sources: Snapshot, markers: Sequence[str], tests: Sequence[str]) -> list[str]:
    """Return the outermost folders that hold both a marker file, such as `go.mod`, and test files.

    With no markers, only the repository's root is considered.
    """
    marked = {posixpath.dirname(path) or ROOT for name in markers for path in sources.files.matching(f"**/{name}")}
    outermost = [folder for folder in marked if not any(is_within(folder, other) for other in marked - {folder})]
    return sorted(root for root in (outermost if markers else [ROOT]) if any(map(Folder(root, sources).has, tests)))
