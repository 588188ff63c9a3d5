"""Reads the repository's own templates, static files and pages."""

import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from evidence_site.model import limits
from evidence_site.model.errors import Problems, Refused
from evidence_site.model.site_data import OwnPage, ThemeFiles
from evidence_site.model.site_marks import CONTENT, STATIC, TEMPLATES
from evidence_site.model.text import decode
from evidence_site.project.files import read_bytes
from evidence_site.project.yaml_loading import LocatedMapping, read_yaml

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\r?\n((?:#.*?\n)?\w[\w-]* *[:=].*?\n)\1[ \t]*(?:\r?\n|\Z)", re.DOTALL)


def theme_files(root: Path) -> ThemeFiles:
    """Read the templates, static files and Markdown pages with which a repository customises its site."""

    def text(shown: str, path: Path) -> str:
        return decode(read_bytes(path, limits.TYPED_FILE_BYTES, shown), shown)

    pages = {name: path for name, path in _by_name(root, CONTENT).items() if name.lower().endswith(".md")}
    return ThemeFiles(
        templates={name: text(f"{TEMPLATES}/{name}", path) for name, path in _by_name(root, TEMPLATES).items()},
        static={
            name: read_bytes(path, limits.STORED_FILE_BYTES, f"{STATIC}/{name}")
            for name, path in _by_name(root, STATIC).items()
        },
        content={name: _page(text(f"{CONTENT}/{name}", path), f"{CONTENT}/{name}") for name, path in pages.items()},
    )


def _page(text: str, shown: str) -> OwnPage:
    """Split a Markdown page into its text and the title that its front matter gives."""
    if not (front_matter := _FRONT_MATTER.match(text)):
        return OwnPage(text=text)
    # Empty lines in its place keep the line numbers.
    text = re.sub(r"[^\n]", "", front_matter[0]) + text[front_matter.end() :]
    try:
        return OwnPage(text=text, title=_title_in(front_matter, shown))
    except Refused as error:
        return OwnPage(text=text, problem=f"{error} Its title is not used.")


def _title_in(front_matter: re.Match[str], shown: str) -> str:
    if front_matter[1] == "---":
        file = read_yaml(f"\n{front_matter[2]}", shown)
        if file.problems:
            raise Problems(file.problems)
        return str(file.value.get("title", "")) if isinstance(file.value, LocatedMapping) else ""
    try:
        return str(tomllib.loads(f"\n{front_matter[2]}").get("title", ""))
    except tomllib.TOMLDecodeError as error:
        raise Refused(f"{shown}: the front matter is not TOML: {error}.") from None


def files_in(folder: Path, root: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the files below `folder` in order, without hidden ones.

    A symbolic link that leads out of the repository at `root`, or round in a circle, is refused.
    """
    real = Path(os.path.realpath(folder))
    if not real.is_relative_to(root) or ".git" in real.relative_to(root).parts or real in above:
        raise Refused(
            f"{folder.relative_to(root).as_posix()}: this link leads out of the repository's files, or round in a "
            "circle, so it is not published. Put a copy in its place."
        )
    if real.is_dir():
        for entry in sorted(folder.iterdir()):
            if not entry.name.startswith("."):
                yield from files_in(entry, root, (*above, real))
    elif above:
        yield folder


def _by_name(root: Path, folder: str) -> dict[str, Path]:
    if not (root / folder).exists():
        return {}
    found = files_in(root / folder, root)
    return {path.relative_to(root / folder).as_posix(): path for path in found}
