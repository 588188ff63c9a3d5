"""A runner, which is a preset with the user's settings, and what passes between it and `run`."""

import os
import posixpath
import re
import shutil
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from evidence_site.model.errors import Missing
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import ROOT, compile_glob, is_glob, is_within
from evidence_site.model.platforms import runnable_suffixes
from evidence_site.project.checkout import Snapshot

if TYPE_CHECKING:
    from evidence_site.runners.api import Preset

# Some runners choose the format by the name of the file.
SUFFIXES = {
    "junit": ".xml",
    "trx": ".trx",
    "go-json": ".jsonl",
    "tap": ".tap",
    **dict.fromkeys(("ctrf", "jest-json", "vitest-json", "cases"), ".json"),
    "tsv": ".tsv",
    "cargo": ".txt",
}
_PLACEHOLDER = re.compile(r"\{(report|reporter|reporter_url|scratch|path|stem|case)\}")
_ANSWER_SECONDS = 60


class CannotStart(Exception):
    """Gives the cause and the cure. Unlike a runner that is `Missing`, it is recorded, so no older pass stands."""


@dataclass(frozen=True)
class Runner:
    """A configured runner, whose globs are relative to the repository's root."""

    name: str
    preset: "Preset"
    tests: tuple[str, ...]
    root: str = ROOT
    inputs: tuple[str, ...] = ()
    shards: int = 1
    command: tuple[str, ...] | None = None
    format: str | None = None
    reproduce: tuple[str, ...] | None = None
    timeout: float | None = None
    build: tuple[str, ...] | None = None
    generated: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    # The folders of components, whose tests are their own.
    foreign: tuple[str, ...] = ()
    environment: tuple[str, ...] = ()
    loaded_unasked: tuple[str, ...] = ()
    reach: bool = True
    # Whether a file outside `tests` holds tests of this runner beside its other contents.
    hosts: Callable[[str], bool] = field(default=lambda path: False, compare=False)

    def is_test_file(self, path: str) -> bool:
        return _is_test_file(path, self.root, self.tests)

    def owns(self, path: str) -> bool:
        return (self.is_test_file(path) or self.hosts(path)) and not self.is_foreign(path)

    def is_foreign(self, path: str) -> bool:
        return bool(self.foreign) and any(is_within(path, folder) for folder in self.foreign)

    def files(self, sources: Snapshot) -> list[str]:
        hosts = map(self.from_root, self.preset.hosts if self.preset.finds_hosted else ())
        near = {path for pattern in (*self.tests, *hosts) for path in sources.files.matching(pattern)}
        return sorted(filter(self.owns, near))

    @property
    def has_own_command(self) -> bool:
        """A `command` that sees to its report is run as it is. Any other only says how to start the program."""
        filled = any(mark in word for word in self.command or () for mark in ("{report}", "{path}", "{stem}"))
        return bool(self.command and (filled or self.format or not self.preset.extends_command))

    def local(self, path: str) -> str:
        """A repository path as the runner sees it from its root."""
        return path if self.root == ROOT else path.removeprefix(f"{self.root}/")

    def from_root(self, path: str) -> str:
        return posixpath.normpath(posixpath.join(self.root, path.replace("\\", "/")))

    def argument(self, path: str) -> str:
        """A file called "-x.py" must not read as an option."""
        local = self.local(path)
        return f"./{local}" if local.startswith("-") else local

    def placeholders(self, path: str, case: str = "") -> dict[str, str]:
        return {"path": self.argument(path), "stem": stem_of(path), "case": case}


@dataclass(frozen=True)
class ReportFile:
    name: str
    data: bytes
    # `run` started the runner and gave it no extra arguments, so nothing of ours filtered it.
    unfiltered: bool = False
    # `run` started the runner with an option that is known to filter.
    filtered: bool = False
    # `run` saw the runner end, so a report with no cases is not one that was cut short.
    from_run: bool = False
    exit_code: int | None = None
    # Where the repository is on this machine, for the absolute paths of a run made here.
    checkout: str = ""


@dataclass(frozen=True)
class Invocation:
    """One process to start. It never goes through a shell."""

    words: Sequence[str]
    # Where its report will be: a file, or a folder whose files are all reports.
    report: Path
    environment: dict[str, str] = field(default_factory=dict)
    # What it prints is saved as the report: "stdout", "stderr", or "both" merged.
    capture: str | None = None
    # Globs, from the runner's root, of reports that go where the runner likes. Only fresh ones count.
    leaves: Sequence[str] = ()
    # The test file that it was started on, for a report that does not say.
    path: str = ""
    # What to show in place of a captured line that is not meant for people.
    shown: Callable[[bytes], bytes] | None = None
    # Where what is captured goes, if it is not the report.
    log: Path | None = None
    # Its report goes through `Preset.annotate`, as does that of one with a `path`.
    annotated: bool = False
    # Put above its report, to say what only this run knows.
    heading: bytes = b""


@dataclass(frozen=True)
class Launch:
    """What `run` asks of a preset."""

    runner: Runner
    sources: Snapshot
    # Where the repository is on disk.
    checkout: Path
    # A temporary folder outside the checkout, for reports, reporters and caches.
    scratch: Path
    arguments: tuple[str, ...] = ()
    # With `--needed`, the tests to run; a preset may run the rest of their files too. None is all.
    tests: tuple[TestKey, ...] | None = None
    # The runner's tests that something names.
    named: tuple[TestKey, ...] = ()
    observing: bool = False
    # Another test's crash must not keep `tests` from running, so a preset that can leave the others out does.
    exactly: bool = False

    @property
    def folder(self) -> Path:
        """The runner's root on disk, where its commands start."""
        return self.checkout / self.runner.root

    @property
    def folders(self) -> list[Path]:
        """That, and each above it up to the repository's root."""
        return [self.folder, *self.folder.parents[: len(PurePosixPath(self.runner.root).parts)]]

    @property
    def paths(self) -> list[str]:
        return sorted({test.path for test in self.tests or ()})

    @property
    def words(self) -> tuple[str, ...]:
        """All that the user put on the runner's command line."""
        return (*(self.runner.command or ()), *self.arguments)

    @property
    def narrowed_to(self) -> list[str] | None:
        """The files and folders to which the extra arguments surely limit the run. None if in doubt."""
        named = []
        for before, word in zip(("", *self.arguments), self.arguments, strict=False):
            path = self.runner.from_root(word.partition("::")[0])
            if not word.startswith("-") and self.sources.files.matching(path):
                # It may be the value of something like `--ignore` or `-k`, which means something else.
                if before.startswith("-") and "=" not in before and not re.fullmatch("-[qvx]+", before):
                    return None
                named.append(path)
        return named or None

    def files_to_run(self) -> list[str]:
        """As arguments, for a runner that finds no files by itself. Empty if the extra arguments name some."""
        paths = self.paths or ([] if self.narrowed_to else self.runner.files(self.sources))
        return [*map(self.runner.argument, paths)]

    def tracked_as(self, file: Path) -> str:
        """A file or folder on disk as the repository spells it. Empty for one that lies outside."""
        real, root = file.resolve(), self.checkout.resolve()
        return real.relative_to(root).as_posix() if real.is_relative_to(root) else ""

    def find(self, program: str) -> str:
        """The project's own copy comes before one on PATH."""
        preset = self.runner.preset
        own = os.pathsep.join(str(folder / preset.program_folder) for folder in self.folders if preset.program_folder)
        names = [program + suffix for suffix in runnable_suffixes(program)]
        places = [*((name, own) for name in names), *((str(self.folder / n) if "/" in n else n, None) for n in names)]
        found = next(filter(None, (shutil.which(name, path=path) for name, path in places)), None)
        if found is None:
            raise Missing(
                f"The {self.runner.name} runner needs `{program}`, which is not installed or not on PATH. "
                f"{preset.install_advice}, or set the runner's `command` in evidence.toml. Nothing was recorded."
            )
        return Path(found).absolute().as_posix()

    def ask(self, *words: str) -> "subprocess.CompletedProcess[str]":
        """Runs a short command in the runner's root. One that cannot start, or hangs, has status 1."""
        try:
            return subprocess.run(
                [shutil.which(words[0]) or words[0], *words[1:]],
                cwd=self.folder,
                input="",
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_ANSWER_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(words, 1, "", str(error))


@lru_cache(maxsize=4096)
def _is_test_file(path: str, root: str, tests: tuple[str, ...]) -> bool:
    """A file is asked about again for each case that a claim names."""
    return is_within(path, root) and matches_any(path, tests)


def matches_any(path: str, patterns: Sequence[str]) -> bool:
    return any(
        compile_glob(pattern, with_contents=False).match(path) if is_glob(pattern) else is_within(path, pattern)
        for pattern in patterns
    )


def stem_of(path: str) -> str:
    return PurePosixPath(path).stem


def fill(template: Sequence[str], values: dict[str, str]) -> list[str]:
    """One pass, so a value that looks like a placeholder stays text."""
    return [_PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in template]
