"""Renders the Markdown pages that the user wrote in site/content, and resolves their links."""

import base64
import mimetypes
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from markupsafe import Markup

from evidence_site.model.errors import Refused, nearest
from evidence_site.model.site_data import OwnPage
from evidence_site.model.site_marks import CONTENT, SITE_FOLDER, STATIC
from evidence_site.model.text import folder_name
from evidence_site.render.site.addresses import IN_EXPORT, INDEX, Link, Links, page_of, web_address
from evidence_site.render.site.markdown import addresses_in, heading_ids, parse, plain_text, render
from evidence_site.render.site.theme import Theme
from evidence_site.render.site.views import Page

if TYPE_CHECKING:
    from markdown_it.token import Token

_INTRODUCTION = "index.md"
_WAY_TO_THE_ROOT = re.compile(rf"^(?:\.{{0,2}}/)*(?:{SITE_FOLDER}(?:/|$))?")
_WITHOUT_A_PAGE = ("lists", "static", "schemas", "pages", "changes")
_NOT_IN_THE_EXPORT = ("tests/", "lists/", "downloads/", "history/", "releases/")


@dataclass(frozen=True)
class _Document:
    name: str
    title: str
    page: str
    tokens: list["Token"]
    # Those of its headings, in order. The first is its title's, where that was one.
    anchors: list[str]
    title_anchor: str | None


class Prose:
    """The user's own Markdown pages. `site/content/index.md` goes on the front page; each other gets its own."""

    def __init__(self, content: Mapping[str, OwnPage], theme: Theme, links: Links, parts: Collection[str]) -> None:
        """Parse the user's own Markdown pages. `parts` are the files and folders of the site that they may link to."""
        self._theme = theme
        self._links = links
        self._parts = parts
        self._unread = [page.problem for page in content.values() if page.problem]
        self._documents = {name: self._read(name, page) for name, page in content.items()}
        self._pages = [document for name, document in self._documents.items() if name != _INTRODUCTION]
        taken: dict[str, str] = {}
        for document in self._pages:
            other = taken.setdefault(folder_name(unquote(document.page)), document.name)
            if other != document.name:
                raise Refused(f"{CONTENT}/{document.name} would share a page with {other}. Rename one of them.")

    def _read(self, name: str, own: OwnPage) -> _Document:
        stem, title, text = name[: -len(".md")], own.title, own.text
        tokens = parse(text)
        anchors, title_anchor = heading_ids(tokens), None
        if tokens and tokens[0].tag == "h1" and title in ("", plain_text(tokens[1])):
            title, title_anchor, tokens = plain_text(tokens[1]), anchors.pop(0), tokens[3:]
        if name == _INTRODUCTION:
            return _Document(name, title or "About", INDEX, tokens, anchors, title_anchor)
        page = page_of("pages/" + re.sub(r"\W", "-", stem))
        return _Document(name, title or posixpath.basename(stem), page, tokens, anchors, title_anchor)

    def _target(self, document: _Document, typed: str) -> str | None:
        """Resolve a link as the user typed it to a URL or a path from the site's root, if it leads anywhere."""
        if typed.lower().startswith("mailto:"):
            return typed
        if re.match(r"[\w+.-]+:|//", typed):
            return web_address(typed)
        parts = urlsplit(typed)
        relative, fragment = unquote(parts.path), f"#{parts.fragment}" if parts.fragment else ""
        path = posixpath.normpath(posixpath.join(CONTENT, posixpath.dirname(document.name), relative))
        if other := self._documents.get(posixpath.relpath(path, CONTENT)) if relative else document:
            known = not fragment or unquote(parts.fragment) in (*other.anchors, other.title_anchor)
            return other.page + fragment if known else None
        if (name := posixpath.relpath(path, STATIC)) in self._theme.static:
            return f"static/{quote(name)}{fragment}"
        if page := self._site_page(_WAY_TO_THE_ROOT.sub("", relative)):
            return page + (f"?{parts.query}" if parts.query else "") + fragment
        address = self._links.file(path).href
        return address and address + fragment

    def _site_page(self, path: str) -> str | None:
        """Return the URL of the generated page that `path` names, or None if there is no such page."""
        folder = path.removesuffix(f"/{INDEX}").rstrip("/")
        if path in ("", INDEX):
            return INDEX
        if path in self._parts and "." in path and ("/" not in path or path.startswith("lists/")):
            return quote(path)
        own_page = any(document.page == page_of(folder) for document in self._pages)
        return page_of(folder) if own_page or (folder in self._parts and folder not in _WITHOUT_A_PAGE) else None

    def _address(self, document: _Document, typed: str, root: str) -> str | None:
        """Return the `href` for a link as the user typed it, on a page from which `root` leads to the site's root."""
        target = self._target(document, typed)
        if target is None or urlsplit(target).scheme:
            return target
        if root != IN_EXPORT:
            return root + target
        page = urlsplit(target).path
        if (name := unquote(page).removeprefix("static/")) in self._theme.static:
            kind = mimetypes.guess_type(name)[0] or ""
            data = base64.b64encode(self._theme.static[name]).decode()
            return f"data:{kind};base64,{data}" if kind.startswith("image/") else None
        return root + page if page.endswith(INDEX) and not page.startswith(_NOT_IN_THE_EXPORT) else None

    def _body(self, document: _Document, root: str, top_level: int) -> Markup:
        # The export holds every page, and their anchors would collide.
        anchors = [] if root == IN_EXPORT else document.anchors
        return render(document.tokens, lambda typed: self._address(document, typed, root), top_level, anchors)

    def mistakes(self) -> Iterator[str]:
        """Yield a warning for each front matter that cannot be read and for each link that leads nowhere."""
        yield from self._unread
        for document in self._documents.values():
            for line, typed in addresses_in(document.tokens):
                if self._target(document, typed) is None:
                    yield f"{CONTENT}/{document.name}:{line}: {unquote(typed)} {self._why_not(document, typed)}"

    def _why_not(self, document: _Document, typed: str) -> str:
        wanted = _WAY_TO_THE_ROOT.sub("", unquote(typed))
        anchors = [f"#{anchor}" for anchor in document.anchors]
        anchors += (f"{name}#{anchor}" for name, other in self._documents.items() for anchor in other.anchors)
        alike = nearest(wanted, [*self._parts, *self._documents, *anchors])
        cure = f"The nearest is {alike[0]}." if alike else "Correct it; a file of the repository needs site.repo_url."
        return f"leads to no page, heading or linked file, so it stays text. {cure}"

    @property
    def menu(self) -> list[Link]:
        """A link to each of the user's pages."""
        return [Link(document.title, document.page) for document in self._pages]

    def introduction(self, root: str = "") -> dict[str, object] | None:
        """Return the title and HTML of site/content/index.md, or None if there is no such file."""
        document = self._documents.get(_INTRODUCTION)
        return self._context(document, root, 3) if document else None

    def in_export(self) -> list[dict[str, object]]:
        """Return the title and HTML of each of the user's pages, for the single-file report."""
        return [self._context(document, IN_EXPORT, 3) | {"page": document.page} for document in self._pages]

    def pages(self) -> Iterator[Page]:
        for document in self._pages:
            yield Page(unquote(document.page), "prose.html", document.page, self._context(document, "../../", 2))

    def _context(self, document: _Document, root: str, top_level: int) -> dict[str, object]:
        return {"title": document.title, "anchor": document.title_anchor, "body": self._body(document, root, top_level)}
