"""Builds the paths of the site's pages, and the links to files, commits and CI runs on GitHub or GitLab."""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from evidence_site.model.ledger import CiRun, TestKey
from evidence_site.model.paths import ROOT, PathSet, fixed_part, is_within, split_test
from evidence_site.model.site_data import Website
from evidence_site.model.words import short

# Links name this file, because a browser that reads from disk does not look for it.
INDEX = "index.html"
EXPORT = "evidence.html"
# In the export every page is an anchor, so this stands for the way up to the site's root.
IN_EXPORT = "#"

_COMMIT = re.compile(r"[0-9a-f]{7,64}")
_NOT_PORTABLE = re.compile(r"[^a-z0-9]+")


class Link(NamedTuple):
    """A text with the address that it links to. Without an `href`, it is shown as plain text."""

    text: str
    href: str | None = None


def page_of(folder: str) -> str:
    """Return the URL of a folder's index.html, relative to the site's root."""
    return f"{quote(folder)}/{INDEX}"


def folder_of_test(key: TestKey) -> str:
    """Return the folder of a test's page: a short, portable form of its name, made unique by a digest."""
    name = f"{key.path.rpartition('/')[2]} {key.case}".lower()
    words = _NOT_PORTABLE.sub("-", name)[:60].strip("-") or "test"
    digest = hashlib.sha256("\0".join(key).encode(errors="replace")).hexdigest()
    return f"tests/{words}-{digest[:16]}"


def folder_of_spec(path: str) -> str:
    """Return the folder of the page for the specification at `path`."""
    words = _NOT_PORTABLE.sub("-", path.lower())[-60:].strip("-")
    return f"specs/{words}-{hashlib.sha256(path.encode(errors='replace')).hexdigest()[:6]}"


def folder_of_component(name: str) -> str:
    """Return the folder of the page of an included repository (a component). It lies one level down, because a
    component may have any name.
    """
    return f"components/of/{name}"


def folder_of_changes(commit: str) -> str:
    """Return the folder of the page that lists the files that changed since `commit`."""
    return f"changes/{short(commit)}"


def web_address(text: str) -> str | None:
    """Return a URL without its user name and password, or None if it is not an http or https address."""
    try:
        parts = urlsplit(text.strip())
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


class Links:
    """Makes links to a repository's files, commits and CI runs. If its host is not known, the links have only text."""

    def __init__(self, website: Website, run_words: Mapping[str, str]) -> None:
        self._website, self._run_words, self.address = website, run_words, website.address
        self._submodules = {path: inner and Links(inner, {}) for path, inner in website.submodules.items()}
        self._tracked = PathSet(website.files)
        self._files: dict[str, Link] = {}
        self._commits: dict[str, Link] = {}

    def _page(self, kind: str, rest: str, *commits: str) -> str | None:
        """Return the URL of a page on the repository's host, or None if any commit that is to go into the URL is not a
        hexadecimal hash.
        """
        is_known = self.address and all(map(_COMMIT.fullmatch, commits))
        return f"{self.address}{self._website.pages_prefix}/{kind}/{rest}" if is_known else None

    def run(self, run: CiRun | None) -> Link | None:
        """Return a link to a CI run, with a text such as "CI pipeline 5, attempt 2"."""
        if run is None:
            return None
        attempt = f", attempt {run.attempt}" if run.attempt > 1 else ""
        return Link(f"CI {self._run_words.get(run.provider, 'run')} {run.id}{attempt}", web_address(run.url))

    def commit(self, name: str) -> Link:
        """Return a link to a commit, with its short name as the text."""
        if name not in self._commits:
            self._commits[name] = Link(short(name), self._page("commit", name, name))
        return self._commits[name]

    def comparison(self, earlier: str, later: str | None = None) -> str | None:
        """Return the URL that compares two commits, if they differ. `later` is the published commit by default."""
        later = later or self._website.commit or ""
        return self._page("compare", f"{earlier}...{later}", earlier, later) if earlier != later else None

    def file(self, pattern: str) -> Link:
        """Return a link to a file, folder or glob as it is at the published commit."""
        if pattern not in self._files:
            self._files[pattern] = Link(pattern, self._pattern_address(pattern))
        return self._files[pattern]

    def _pattern_address(self, pattern: str) -> str | None:
        """Return the URL for a path, which may also name a function as `path::name` or a section as `path#heading`."""
        if address := self._file_address(fixed_part(split_test(pattern)[0])):
            return address
        path, _, heading = pattern.rpartition("#")
        address = self._file_address(path) if path else None
        return address and f"{address}#{quote(heading)}"

    def line(self, path: str, number: int) -> Link:
        """Return a link to one line of a file."""
        href = self.file(path).href
        # Rendered Markdown has no line anchors.
        plain = "?plain=1" if path.endswith(".md") else ""
        return Link(f"{path}:{number}", href and f"{href}{plain}#L{number}")

    def _file_address(self, path: str) -> str | None:
        if folder := next((name for name in self._submodules if is_within(path, name)), None):
            inner = self._submodules[folder]
            return inner._file_address(posixpath.relpath(path, folder)) if inner else None
        head = self._website.commit or ""
        if not self._tracked.within(path):
            return None
        return self._page(
            "blob" if path in self._tracked else "tree", head if path == ROOT else f"{head}/{quote(path)}", head
        )
