"""Replaces secrets in test reports and sign-offs with placeholders, before anything is written from them."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from html import escape
from urllib.parse import quote

from evidence_site.model.errors import EvidenceError
from evidence_site.model.runs import Mask
from evidence_site.project.checkout import Checkout
from evidence_site.record.secret_values import is_dotenv_file, secrets_by_shape, secrets_in_variables, variables_of
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.reading import read
from evidence_site.runners.runner import Runner

# Masking one of these would change what a report says.
_REPORT_WORDS = (
    "testsuites testcase classname assertionResults failureMessages skipped pending collected evidence-cases"
)
# Runners shorten a long value to its ends, around three dots. An end of this length gives it away.
_END = 6
# The characters that common URL encoders leave as they are.
_KEPT_IN_URLS = ("", "/", "!'()*", "!'()*;/?:@&=+$,#")
_ENDS_IN_A_WORD = re.compile(rb"(?<!\\)(?<!%\w)\w\Z")
_CONTINUES_A_WORD = re.compile(rb"\w|://")


class Secrets:
    """Finds the secrets of this process's environment and the checkout's `.env` files, and text shaped like one."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        # Values that are part of a test's name as the repository spells it. Claims link by that name.
        self._in_test_names: set[str] = set()
        self._numbers_of_shaped: dict[str, int] = {}

    def masks_for(self, data: bytes) -> list[Mask]:
        """Return where secrets stand in `data`, in order and without overlap. This tells nothing of their values."""
        return self._merged(self._occurrences(data))

    def masks_for_report(self, report: ReportFile, runner: Runner | None) -> list[Mask]:
        """Return where secrets stand in a report, leaving out any value that a test is named after."""
        found = self._occurrences(report.data)
        if found and runner:
            names = self._test_names(report, runner)
            for value in {value for value, _ in found} - self._in_test_names:
                named = [name for name in names if value.encode(errors="replace") in name]
                named = [name for name in named if any(_whole_places(value, name))]
                if named and self._is_in_repository(value, named, runner):
                    self._in_test_names.add(value)
        return self._merged(found)

    def masked(self, text: str) -> str:
        """Return `text` with a placeholder in place of each secret."""
        data = text.encode(errors="surrogatepass")
        return with_masks(data, self.masks_for(data)).decode(errors="surrogatepass")

    def _occurrences(self, data: bytes) -> list[tuple[str, Mask]]:
        """Return the value of each secret that occurs in `data`, with a position at which it occurs. Occurrences may
        overlap.
        """
        found = [
            (value, Mask(start=start, end=end, variable=variable))
            for variable, value in self._values
            for spelling in _spellings(value)
            for start, end in _places(spelling, data)
        ]
        known = {(mask.start, mask.end) for _, mask in found}
        for start, end in secrets_by_shape(data):
            if (start, end) not in known:
                value = data[start:end].decode(errors="replace")
                number = self._numbers_of_shaped.setdefault(value, len(self._numbers_of_shaped) + 1)
                found.append((value, Mask(start=start, end=end, variable=f"SECRET_{number}")))
        return found

    def _merged(self, found: list[tuple[str, Mask]]) -> list[Mask]:
        wanted = (mask for value, mask in found if value not in self._in_test_names)
        masks: list[Mask] = []
        for mask in sorted(wanted, key=lambda mask: (mask.start, -mask.end, mask.variable)):
            if masks and mask.start < masks[-1].end:
                masks[-1].end = max(mask.end, masks[-1].end)
            else:
                masks.append(mask)
        return masks

    @cached_property
    def _values(self) -> list[tuple[str, str]]:
        """Each secret with its variable's name. A value that is part of a tracked path is public already."""
        found = secrets_in_variables([*os.environ.items(), *variables_of(self._checkout)])
        if not found:
            return []
        public = "\n".join([_REPORT_WORDS, *self._checkout.tracked]).encode(errors="replace")
        return [(variable, value) for variable, value in found if not any(_whole_places(value, public))]

    def _test_names(self, report: ReportFile, runner: Runner) -> list[bytes]:
        with suppress(EvidenceError):
            return [case.name.encode(errors="replace") for case in read(runner, report, self._checkout).cases]
        return []

    def _is_in_repository(self, value: str, names: list[bytes], runner: Runner) -> bool:
        """Return whether a secret-looking value is only a test parameter that the tests or the claims spell out, and
        not one that a test took from the environment.
        """
        for path in self._checkout.tracked:
            wanted = [value.encode(errors="replace")] if _is_word(value) or runner.owns(path) else names
            with suppress(EvidenceError, OSError):
                content = b"" if is_dotenv_file(path) else self._checkout.read(path) or b""
                if any(text in content for text in wanted):
                    return True
        return False


def with_masks(data: bytes, masks: Sequence[Mask]) -> bytes:
    """Replace each masked range by a placeholder that names its variable, so that two secrets never look equal."""
    pieces, done = [], 0
    for mask in masks:
        placeholder = "MASKED_" + re.sub(r"\W", "_", mask.variable, flags=re.ASCII)
        is_wide = b"\0" in data[mask.start : mask.end]
        pieces += [data[done : mask.start], placeholder.encode("utf-16-le" if is_wide else "ascii")]
        done = mask.end
    return b"".join([*pieces, data[done:]])


@cache
def _spellings(value: str) -> set[str]:
    """Return the ways in which a program may print the secret `value`, each also as JSON and XML escape it."""
    in_urls = {quote(os.fsencode(value), safe=kept) for kept in _KEPT_IN_URLS}
    in_urls |= {text.replace("%20", "+") for text in in_urls}
    in_urls |= {re.sub("%..", lambda code: code[0].lower(), text) for text in in_urls}
    printed = {value, repr(value)[1:-1], ascii(value)[1:-1], json.dumps(value)[1:-1], *in_urls}
    printed.add(json.dumps(value)[1:-1].replace("/", "\\/"))
    spellings = set(printed)
    for text in printed:
        in_json, in_xml = json.dumps(text, ensure_ascii=False)[1:-1], escape(text, quote=False)
        as_go_does = re.sub("[<>&]", lambda mark: f"\\u{ord(mark[0]):04x}", in_json)
        quoted = in_xml.replace('"', "&quot;")
        spellings |= {in_json, json.dumps(text)[1:-1], as_go_does, in_xml, quoted}
        spellings |= {quoted.replace("'", entity) for entity in ("&apos;", "&#39;", "&#x27;")}
    return spellings


def _places(spelling: str, data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the ranges of `data` that hold `spelling`, a printed form of a secret, or its start or end beside an
    ellipsis.
    """
    yield from _whole_places(spelling, data)
    whole = spelling.encode(errors="replace")
    for found in re.finditer(re.escape(whole[:_END]), data):
        head, dots, _ = data[found.start() : found.start() + len(whole) + 3].partition(b"...")
        if dots and whole.startswith(head):
            yield found.start(), found.start() + len(head)
    for found in re.finditer(re.escape(whole[-_END:]), data):
        _, dots, tail = data[max(found.end() - len(whole) - 3, 0) : found.end()].rpartition(b"...")
        if dots and whole.endswith(tail):
            yield found.end() - len(tail), found.end()


def _whole_places(spelling: str, data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the ranges of `data` that hold all of `spelling`, a printed form of a secret. An ordinary word counts only
    alone: "postgres", but not "postgresql".
    """
    for encoding in ("utf-8", "utf-16-le"):
        for found in re.finditer(re.escape(spelling.encode(encoding, "replace")), data):
            start, end = found.span()
            before, after = data[max(start - 6, 0) : start], data[end : end + 6]
            is_inside_word = _ENDS_IN_A_WORD.search(before.replace(b"\0", b"")) or _CONTINUES_A_WORD.match(
                after.replace(b"\0", b"")
            )
            if not (is_inside_word and _is_word(spelling)):
                yield start, end


def _is_word(value: str) -> bool:
    return value.isalpha() and (value.islower() or value.istitle())
