"""Builds sites, and reads their pages without a browser."""

import csv
import re
from functools import cached_property
from html import unescape
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

_INLINE = {"a", "b", "bdi", "code", "em", "samp", "span", "strong", "var"}


class Html(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.path = Path(path)
        self.source = self.path.read_text(encoding="utf-8")
        self.elements, self._texts = [], []
        # A browser shows nothing of a template until the script uses it.
        self.source = re.sub("<template .*?</template>", "", self.source, flags=re.DOTALL)
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))
        self.handle_endtag(tag)

    def handle_endtag(self, tag):
        self._texts.append("" if tag in _INLINE else " ")

    def handle_data(self, data):
        self._texts.append(data)

    @cached_property
    def text(self):
        return " ".join("".join(self._texts).split())

    def values(self, *names, tag=None):
        found = (attributes for name, attributes in self.elements if tag in (None, name))
        return [attributes[name] for attributes in found for name in names if name in attributes]

    @property
    def links(self):
        return self.values("href", tag="a")

    @property
    def states(self):
        """Each state that the page shows with its word and shape, in order."""
        return [names.split()[1] for names in self.values("class") if names.startswith("state ")]

    def target(self, address):
        """The file that an address leads to, or None if it leaves the site."""
        parts = urlsplit(address)
        if parts.scheme or parts.netloc:
            return None
        return (self.path.parent / unquote(parts.path)).resolve() if parts.path else self.path

    @property
    def headline(self):
        return unescape(re.sub("<.*?>", "", re.search("<h1.*?>(.*?)</h1>", self.source, re.DOTALL)[1]))

    @property
    def listed(self):
        """The claims that it links to, in order."""
        return [unquote(found[1]) for link in self.links if (found := re.search("claims/([^/]+)/index.html", link))]

    @property
    def commands(self):
        """The lines that it offers to copy."""
        offered = re.findall('class="command"><code>(.*?)</code>', self.source, re.DOTALL)
        return [unescape(line) for text in offered for line in text.splitlines() if "<var>" not in line]

    def click(self, words):
        return Html(self.target(re.search(f'<a href="([^"]*)">{re.escape(words)}</a>', self.source)[1]))

    def follow(self, piece):
        return Html(self.target(next(link for link in self.links if piece in link)))


class Site:
    def __init__(self, repo, *options, out=None):
        self.repo = repo
        self.out = out or repo.outside / "public"
        self.folder = self.out / "evidence"
        done = repo.cli("generate", "site", "--out", self.out, *options, "--format", "json")
        self.evidence, self.warnings = done.json, done.err

    def __getitem__(self, path):
        return Html(self.folder / (path if path.endswith(".html") else f"{path}/index.html"))

    def read(self, path):
        return (self.folder / path).read_text(encoding="utf-8")

    @cached_property
    def pages(self):
        return [Html(path) for path in sorted(self.out.rglob("*.html")) if path.is_file()]

    @property
    def matrix(self):
        with (self.folder / "claims.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["id"]: row for row in csv.DictReader(file)}

    def files(self):
        return {path.relative_to(self.out): path.read_bytes() for path in self.out.rglob("*") if path.is_file()}
