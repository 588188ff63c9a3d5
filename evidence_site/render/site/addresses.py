"""Where each page lives, and which addresses outside the site may become links."""

import hashlib
import posixpath
import re
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from evidence_site.ci.services.links import run_name, website_of
from evidence_site.model.ledger import CiRun, TestKey
from evidence_site.model.paths import fixed_part, is_within, split_test
from evidence_site.model.words import short
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git

# Links name this file, because a browser that reads from disk does not look for it.
INDEX = "index.html"
EXPORT = "evidence.html"
# In the export every page is an anchor, so this stands for the way up to the site's root.
IN_EXPORT = "#"

_NOT_PORTABLE = re.compile(r"[^a-z0-9]+")


class Link(NamedTuple):
    """`href` is None where there is nowhere to go."""

    text: str
    href: str | None = None


def page_of(folder: str) -> str:
    return f"{quote(folder)}/{INDEX}"


def folder_of_test(key: TestKey) -> str:
    """Readable, short and valid on any file system. The digest keeps alike names apart."""
    name = f"{key.path.rpartition('/')[2]} {key.case}".lower()
    words = _NOT_PORTABLE.sub("-", name)[:60].strip("-") or "test"
    digest = hashlib.sha256("\0".join(key).encode(errors="replace")).hexdigest()
    return f"tests/{words}-{digest[:16]}"


def folder_of_changes(commit: str) -> str:
    return f"changes/{short(commit)}"


def web_address(text: str) -> str | None:
    """The address without its credentials, if it is http or https."""
    try:
        parts = urlsplit(text.strip())
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def ci_link(run: CiRun | None) -> Link | None:
    return Link(run_name(run), web_address(run.url)) if run else None


class Links:
    """To the repository's forge. Where that is not known, the same names are shown as plain text."""

    def __init__(self, checkout: Checkout, configured: str | None = None, run: CiRun | None = None) -> None:
        self._website = website_of(configured or checkout.git.remote_url(), run, configured=bool(configured))
        self.address = self._website.address if self._website else None
        self._checkout = checkout
        self._submodules: dict[str, Links | None] = {}
        self._files: dict[str, Link] = {}
        self._commits: dict[str, Link] = {}

    def commit(self, name: str) -> Link:
        if name not in self._commits:
            self._commits[name] = Link(short(name), self._website.commit(name) if self._website else None)
        return self._commits[name]

    def comparison(self, earlier: str, later: str | None = None) -> str | None:
        """By default, with the published commit."""
        return self._website.comparison(earlier, later or self._checkout.head or "") if self._website else None

    def file(self, pattern: str) -> Link:
        """A file, folder or glob, at the published commit."""
        if pattern not in self._files:
            self._files[pattern] = Link(pattern, self._pattern_address(pattern))
        return self._files[pattern]

    def _pattern_address(self, pattern: str) -> str | None:
        """It may also name a function, as `path::name`, or a section, as `path#heading`."""
        if address := self._file_address(fixed_part(split_test(pattern)[0])):
            return address
        path, _, heading = pattern.rpartition("#")
        address = self._file_address(path) if path else None
        return address and f"{address}#{quote(heading)}"

    def line(self, path: str, number: int) -> Link:
        href = self.file(path).href
        # Rendered Markdown has no line anchors.
        plain = "?plain=1" if path.endswith(".md") else ""
        return Link(f"{path}:{number}", href and f"{href}{plain}#L{number}")

    def _file_address(self, path: str) -> str | None:
        files, head = self._checkout.committed.files, self._checkout.head
        if folder := next((name for name in self._checkout.committed.submodules if is_within(path, name)), None):
            inner = self._submodule(folder)
            return inner._file_address(posixpath.relpath(path, folder)) if inner else None
        if self._website is None or head is None:
            return None
        if path in files:
            return self._website.file(head, path)
        return self._website.folder(head, path) if files.within(path) else None

    def _submodule(self, folder: str) -> "Links | None":
        """Its files are in a repository of its own. Only the commit that this one pins is linked."""
        if folder not in self._submodules:
            root = self._checkout.root / folder
            inner = Checkout(Git(root)) if (root / ".git").exists() else None
            pinned = self._checkout.committed.entries[folder].blob
            self._submodules[folder] = Links(inner) if inner and inner.head == pinned else None
        return self._submodules[folder]
