"""How a branch weakens a guarantee's tests, or changes what its source says. These only alert, so they may guess."""

import difflib
import re
from collections.abc import Iterator, Sequence

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import source_inputs
from evidence_site.catalog.test_text import TestSources
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test
from evidence_site.model.words import count, cut
from evidence_site.project.documents import is_document
from evidence_site.project.documents.parsed import spelling
from evidence_site.project.outlines import outline_of
from evidence_site.runners.registry import Runners

# These are searched among a test's tokens, where a comment or a string cannot be one.
_CHECK = re.compile(rb"\0(?:assert(?!Type)\w*|expect|raises|warns|require|should|(?:Error|Fatal)f?|fail)(?=\0)")
_SKIP = re.compile(
    rb"\0(?:skip(?:[Ii]f|Unless|Test)?|Skip(?:f|Now)?|xfail|expectedFailure|todo|xit|ignore|Disabled)(?=\0)"
)
_TABLE = re.compile(
    rb"(?:\0(?:parametrize|each|in|of|range)|(?i:cases|tests|table|examples)\w*\0:?=)\0.{0,200}?"
    rb"\x01(?:list|tuple|array|literal_value)\0",
    re.DOTALL,
)
_TELLING_WORD = re.compile(r"\w{4,}|\d+")


class Weakening:
    def __init__(self, then: Inputs, now: Inputs, runners: Runners) -> None:
        self._then, self._now = then, now
        self._before, self._after = TestSources(then.snapshot, runners), TestSources(now.snapshot, runners)

    def of_tests(self, keys: Sequence[TestKey]) -> Iterator[str]:
        """Of those that the claim names before and after."""
        for key in keys:
            before, after = (inputs.snapshot.read(key.path) for inputs in (self._then, self._now))
            if before is None or after is None or before == after:
                continue
            name = join_test(key.path, key.case)
            old, new = (b"\0" + sources.of(key).essence + b"\0" for sources in (self._before, self._after))
            if (lost := _cases(key, before, old) - _cases(key, after, new)) > 0:
                yield f"{name} lost {count(lost, 'case')}"
            elif (fewer := len(_CHECK.findall(old)) - len(_CHECK.findall(new))) > 0:
                yield f"{name} has {count(fewer, 'check')} fewer"
            if len(_SKIP.findall(new)) > len(_SKIP.findall(old)):
                yield f"{name} has a new skip"

    def of_source(self, claim: Claim) -> Iterator[str]:
        """In a whole file only what is about the claim counts, and nowhere what was merely added."""
        about = set(_TELLING_WORD.findall(claim.claim.lower()))
        for pattern in source_inputs(claim):
            part, path = self._now.part(pattern), self._now.file_of(pattern)
            if not is_document(path) or self._then.snapshot.read(path) == self._now.snapshot.read(path):
                continue
            if part and part.quote:
                if self._then.text_of(pattern) and not self._now.text_of(pattern):
                    yield f"{path} no longer says “{cut(part.quote, 120)}”"
                continue
            old, new = (_sentences(inputs, path, part.name if part else "") for inputs in (self._then, self._now))
            kept = set(map(spelling, new))
            for gone in (sentence for sentence in old if spelling(sentence) not in kept):
                shared = about.intersection(_TELLING_WORD.findall(gone.lower()))
                if part or 2 * len(shared) >= len(about):
                    now = difflib.get_close_matches(gone, [one for one in new if one not in old], 1, 0.4)
                    says = f"now says “{cut(now[0], 120)}”" if now else f"no longer says “{cut(gone, 120)}”"
                    yield f"its source {pattern} {says}, and its sentence is unchanged"
                    break


def _sentences(inputs: Inputs, path: str, anchor: str) -> list[str]:
    document = inputs.document(path)
    return [one.text for place in document.places_in(anchor) if (one := document.statements[place]).is_prose]


def _cases(key: TestKey, source: bytes, essence: bytes) -> int:
    """The tests that it stands for, and the rows of the tables that they loop over."""
    outline = outline_of(key.path, source)
    names = [outline.name_of(test) for test in outline.tests] if outline else []
    rows = 0
    for table in _TABLE.finditer(essence):
        depth = 0
        for token in essence[table.end() :].split(b"\0"):
            if token == b"\2" and not depth:
                break
            rows += not depth and token not in (b"[", b"]", b"{", b"}")
            depth += token.startswith(b"\1") - (token == b"\2")
    return max(sum(not key.case or name.startswith((f"{key.case}::", f"{key.case} > ")) for name in names), 1) + max(
        rows - 1, 0
    )
