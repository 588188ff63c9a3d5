"""Chooses the .gitignore lines that keep what a test run leaves behind from counting as a change.

They belong in the project's own .gitignore, because a user's global one is disregarded when a tree is measured.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator

from evidence_site.adopt.detecting import ProjectFiles
from evidence_site.model.config import SITE_DATA_PATH, Config
from evidence_site.model.paths import compile_glob
from evidence_site.project.git import Git
from evidence_site.runners.runner import Runner

# Only where they lie about already, since most people ignore them globally.
_PERSONAL = (".DS_Store", ".idea/", ".vscode/", ".tox/", ".mypy_cache/", ".ruff_cache/")
_SPECIAL = re.compile(r"[\[\]*?\\]")


def missing_lines(
    existing: str, config: Config, runners: Iterable[Runner], sources: ProjectFiles, *, ledger: bool
) -> list[str]:
    """Return the lines to add to a .gitignore whose text is `existing`. With `ledger`, they also ignore the file of
    recorded test results.

    No line hides a folder in which git tracks files, since a new file there has to count as a change.
    """
    checkout = sources.checkout
    own = [_anchored(f"{config.site.out}/"), _anchored(SITE_DATA_PATH), "/.evidence/local/", "/.evidence/ci/"]
    if ledger:
        own.append(_anchored(config.ledger))
    leftovers = (line for runner in runners for line in _lines_for(runner, sources))
    personal = (line for line in _PERSONAL if _hides(line, checkout.untracked))
    # A line that starts with "!" is the user's decision about that name too.
    decided = {line.rstrip().removeprefix("!").rstrip("/") for line in existing.splitlines()}
    lines = dict.fromkeys([*own, *leftovers, *personal])
    new = (line for line in lines if decided.isdisjoint([line.rstrip("/"), line.strip("/")]))
    # A rule such as `.*` would hide the reviews and sign-offs, which have to be committed.
    is_hidden = decided.isdisjoint([".evidence", "/.evidence"]) and checkout.git.rule_that_ignores(".evidence/")
    kept = ["!/.evidence/"] if is_hidden else []
    return [*kept, *(line for line in new if not _hides(line, checkout.tracked))]


def lines_to_keep(path: str, existing: str, git: Git) -> list[str]:
    """Return the .gitignore line that brings back a hidden file which a broad rule, such as `.*`, makes git ignore.

    There is none if the .gitignore, whose text is `existing`, names the file or its top folder: that is a decision.
    """
    top, slash, _ = path.partition("/")
    named = {line.strip().removeprefix("!").strip("/").partition("/")[0] for line in existing.splitlines()}
    if top.startswith(".") and top not in named and git.rule_that_ignores(path):
        return [f"!/{top}{slash}"]
    return []


def _lines_for(runner: Runner, sources: ProjectFiles) -> Iterator[str]:
    """Yield the .gitignore lines for the caches and build output that a runner leaves behind."""
    yield from runner.preset.leftovers
    lock = runner.preset.lock_file
    if lock and runner.from_root(lock) not in sources.files:
        yield _anchored(runner.from_root(lock))
    for marker, leftover in runner.preset.leftovers_beside:
        for folder in map(posixpath.dirname, sources.files.matching(f"**/{marker}")):
            path = posixpath.join(folder, leftover)
            if path and path not in runner.preset.leftovers:
                yield _anchored(path)


def _anchored(path: str) -> str:
    """Escape a path as a .gitignore line that matches only from the repository's root."""
    return "/" + _SPECIAL.sub(r"\\\g<0>", path)


def _hides(line: str, paths: Iterable[str]) -> bool:
    """Whether a .gitignore line matches any of these paths."""
    pattern = line.replace("\\", "").strip("/")
    glob = compile_glob(pattern if line.startswith("/") else f"**/{pattern}", with_contents=True)
    last_part = pattern.rpartition("/")[2].lstrip("*")
    return any(last_part in path and glob.match(path) for path in paths)
