"""Keeps the values of secret-looking variables out of all that is written from a report."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from html import escape
from urllib.parse import quote

from evidence_site.catalog.workspace import Workspace
from evidence_site.model import limits
from evidence_site.model.runs import Mask

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|APIKEY|WEBHOOK|CONNECTION_?STRING"
    r"|(?:^|_)(?:KEYS?|PASS|PAT|AUTH|DSN|JWT|COOKIE|SALT|BEARER)(?:_|$)|_PWD$",
    re.IGNORECASE,
)
# These say where a secret is, or what it is called.
_ABOUT_A_SECRET = re.compile(r"_(?:FILE|PATH|DIR|SOCK|NAME)$|^GIT_CONFIG_KEY_", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"://[^/@:\s]*:([^@/\s]+)@")
# Masking one of these would change what a report says.
_REPORT_WORDS = (
    "testsuites testcase classname assertionResults failureMessages skipped pending collected evidence-cases"
)
# Runners shorten a long value to its ends, around three dots. An end of this length gives it away.
_END = 6


class Secrets:
    """The secrets in this process's environment."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace

    def masks_for(self, data: bytes) -> list[Mask]:
        """Where the secrets stand in a report, in order and without overlap. This tells nothing of their values."""
        found = (
            Mask(start=start, end=end, variable=variable)
            for variable, value in self._values
            for spelling in _spellings(value)
            for start, end in _places(spelling, data)
            if not self._is_public(value)
        )
        masks: list[Mask] = []
        for mask in sorted(found, key=lambda mask: (mask.start, -mask.end, mask.variable)):
            if masks and mask.start < masks[-1].end:
                masks[-1].end = max(mask.end, masks[-1].end)
            else:
                masks.append(mask)
        return masks

    def masked(self, text: str) -> str:
        data = text.encode(errors="surrogatepass")
        return with_masks(data, self.masks_for(data)).decode(errors="surrogatepass")

    @cached_property
    def _values(self) -> list[tuple[str, str]]:
        found: list[tuple[str, str]] = []
        for variable, value in os.environ.items():
            parts = _URL_PASSWORD.findall(value)
            if _SECRET_NAME.search(variable) and not _ABOUT_A_SECRET.search(variable):
                parts += [value.strip(), *map(str.strip, value.splitlines())]
            found += ((variable, part) for part in set(parts) if len(part) >= limits.SECRET_CHARACTERS)
        return found

    def _is_public(self, value: str) -> bool:
        return value in self._public_names

    @cached_property
    def _public_names(self) -> str:
        """A value such as "password" may be part of a test's name. That is in the repository, and claims link by it."""
        workspace = self._workspace
        names = [_REPORT_WORDS, *workspace.checkout.tracked, *(key.case for key in workspace.named_tests)]
        for runner in workspace.runners:
            for path in workspace.runners.files_of(runner):
                source = workspace.checkout.read(path) or b""
                if any(os.fsencode(value) in source for _, value in self._values):
                    names += (test.name for test in runner.preset.declared(runner, path, workspace.checkout) or ())
        return "\0".join(names)


def with_masks(data: bytes, masks: Sequence[Mask]) -> bytes:
    """Each variable has a placeholder of its own, so that cases which differ in a secret stay apart."""
    pieces, done = [], 0
    for mask in masks:
        placeholder = "MASKED_" + re.sub(r"\W", "_", mask.variable, flags=re.ASCII)
        is_wide = b"\0" in data[mask.start : mask.end]
        pieces += [data[done : mask.start], placeholder.encode("utf-16-le" if is_wide else "ascii")]
        done = mask.end
    return b"".join([*pieces, data[done:]])


def _spellings(value: str) -> set[str]:
    """As a language prints it, and then as a report's format escapes that."""
    printed = {
        value,
        repr(value)[1:-1],
        ascii(value)[1:-1],
        json.dumps(value)[1:-1],
        quote(os.fsencode(value), safe=""),
    }
    spellings = set(printed)
    for text in printed:
        in_json, in_xml = json.dumps(text, ensure_ascii=False)[1:-1], escape(text, quote=False)
        as_go_does = re.sub("[<>&]", lambda mark: f"\\u{ord(mark[0]):04x}", in_json)
        quoted = in_xml.replace('"', "&quot;")
        spellings |= {in_json, json.dumps(text)[1:-1], as_go_does, in_xml, quoted}
        spellings |= {quoted.replace("'", entity) for entity in ("&apos;", "&#39;", "&#x27;")}
    return spellings


def _places(spelling: str, data: bytes) -> Iterator[tuple[int, int]]:
    for encoding in ("utf-8", "utf-16-le"):
        needle = spelling.encode(encoding, "replace")
        yield from (found.span() for found in re.finditer(re.escape(needle), data))
    whole = spelling.encode(errors="replace")
    for found in re.finditer(re.escape(whole[:_END]), data):
        head, dots, _ = data[found.start() : found.start() + len(whole) + 3].partition(b"...")
        if dots and whole.startswith(head):
            yield found.start(), found.start() + len(head)
    for found in re.finditer(re.escape(whole[-_END:]), data):
        _, dots, tail = data[max(found.end() - len(whole) - 3, 0) : found.end()].rpartition(b"...")
        if dots and whole.endswith(tail):
            yield found.end() - len(tail), found.end()
