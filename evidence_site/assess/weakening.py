"""Detects how a branch weakens a guaranteed claim's tests, or changes the document that the claim comes from.

The findings are only alerts and decide no state, so they may rest on heuristics.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart, source_inputs
from evidence_site.catalog.test_text import TestSources
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test, matches
from evidence_site.model.subjects import Route
from evidence_site.model.words import count, cut, few
from evidence_site.project.change_detection import normalised_text, same_wording
from evidence_site.project.documents import is_document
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


class ClaimWithTests(NamedTuple):
    """A claim as one revision declares it, with its tests there, those that link to it by a comment included."""

    claim: Claim
    routes: Sequence[Route]


class Weakening:
    """Finds the ways in which a guarantee is weaker `now` than it was `then`."""

    def __init__(self, then: Inputs, now: Inputs, runners: Runners) -> None:
        self._then, self._now = then, now
        self._before, self._after = TestSources(then.snapshot, runners), TestSources(now.snapshot, runners)

    def of(self, old: ClaimWithTests, new: ClaimWithTests) -> Iterator[str]:
        """Yield a phrase for each way in which the guarantee was weakened."""
        yield from _looser_keys(old.claim, new.claim)
        if unwatched := no_longer_watched(old.routes, new.routes):
            yield f"it no longer watches {few(unwatched)}"
        if _allows_more_skips(old.routes, new.routes):
            yield "it allows more of its cases to be skipped"
        if lost := self._lost_links(old.routes, new.routes):
            yield f"it lost its `evidence-proves:` link to {few([join_test(key.path, key.case) for key in lost])}"
        for name, before, after in self._edited_tests(old, new):
            if (fewer := before.cases - after.cases) > 0:
                yield f"{name} lost {count(fewer, 'case')}"
            elif (fewer := before.checks - after.checks) > 0:
                yield f"{name} has {count(fewer, 'check')} fewer"
            if after.skips > before.skips:
                yield f"{name} has a new skip"
        if same_wording(old.claim.claim, new.claim.claim):
            yield from self._of_source(new.claim)

    def says_skips(self, old: ClaimWithTests, new: ClaimWithTests) -> bool:
        """Return whether `of` already reports a new skip, or that more skips are allowed."""
        has_new_skip = any(after.skips > before.skips for _, before, after in self._edited_tests(old, new))
        return has_new_skip or _allows_more_skips(old.routes, new.routes)

    def _lost_links(self, before: Sequence[Route], after: Sequence[Route]) -> list[TestKey]:
        """Return the tests whose comment no longer links to the claim. A link that moved with its test is kept."""
        kept = {route.key for route in after if route.key and not route.unlinked}
        gone = [route.key for route in before if route.linked_at and route.key and route.key not in kept]
        if len(gone) <= len(kept - {route.key for route in before}):
            return [key for key in gone if self._is_still_declared(key)]
        return gone

    def _is_still_declared(self, key: TestKey) -> bool:
        if key.path not in self._now.snapshot.files:
            return False
        outline = outline_of(key.path, self._now.snapshot.read(key.path) or b"")
        return not key.case or bool(outline and key.case in outline.by_name)

    def _edited_tests(self, old: ClaimWithTests, new: ClaimWithTests) -> Iterator[tuple[str, "_Size", "_Size"]]:
        """Yield the name, and the size before and after, of each test in an edited file that both versions name."""
        named_before = {route.key for route in old.routes}
        keys = [route.key for route in new.routes if route.key and route.key in named_before]
        for key in keys:
            before, after = (inputs.snapshot.read(key.path) for inputs in (self._then, self._now))
            if before is None or after is None or before == after:
                continue
            sizes = _size_of(key, before, self._before), _size_of(key, after, self._after)
            yield join_test(key.path, key.case), *sizes

    def _of_source(self, claim: Claim) -> Iterator[str]:
        """Yield a phrase for each source document that changed what it says about the claim.

        In a whole file only sentences that share words with the claim count. Text that was merely added never counts.
        """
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
            kept = set(map(normalised_text, new))
            for gone in (sentence for sentence in old if normalised_text(sentence) not in kept):
                shared = about.intersection(_TELLING_WORD.findall(gone.lower()))
                if part or 2 * len(shared) >= len(about):
                    now = difflib.get_close_matches(gone, [one for one in new if one not in old], 1, 0.4)
                    says = f"now says “{cut(now[0], 120)}”" if now else f"no longer says “{cut(gone, 120)}”"
                    yield f"its source {pattern} {says}, and its sentence is unchanged"
                    break


def _sentences(inputs: Inputs, path: str, anchor: str) -> list[str]:
    document = inputs.document(path)
    return [one.text for place in document.places_in(anchor) if (one := document.statements[place]).is_prose]


def _cases(key: TestKey, source: bytes, tokens: bytes) -> int:
    """Estimate how many cases a test has: the tests in it, plus the rows of the tables that they loop over."""
    outline = outline_of(key.path, source)
    names = [outline.name_of(test) for test in outline.tests] if outline else []
    rows = 0
    for table in _TABLE.finditer(tokens):
        depth = 0
        for token in tokens[table.end() :].split(b"\0"):
            if token == b"\2" and not depth:
                break
            rows += not depth and token not in (b"[", b"]", b"{", b"}")
            depth += token.startswith(b"\1") - (token == b"\2")
    tests = sum(not key.case or name.startswith((f"{key.case}::", f"{key.case} > ")) for name in names)
    return max(tests, 1) + max(rows - 1, 0)


class _Size(NamedTuple):
    """How many cases, assertions and skips the source of a test has."""

    cases: int
    checks: int
    skips: int


def _size_of(key: TestKey, source: bytes, sources: TestSources) -> _Size:
    tokens = b"\0" + sources.of(key)[1] + b"\0"
    return _Size(_cases(key, source, tokens), len(_CHECK.findall(tokens)), len(_SKIP.findall(tokens)))


def _looser_keys(old: Claim, new: Claim) -> Iterator[str]:
    """Yield a phrase for each of the claim's own keys that now demands less than it did."""
    if not new.guaranteed:
        yield f"it was guaranteed, and is now {new.status}"
    if set(new.test) < set(old.test):
        yield "it names fewer tests"
    if new.allow_no_checks and not old.allow_no_checks:
        yield "it now allows a test with no checks"
    if lost := [child for child in old.rests_on if child not in new.rests_on]:
        yield f"it no longer rests on {few(lost)}"
    if len(new.breaks) < len(old.breaks) or (old.challenge and not new.challenge):
        yield "it is challenged with fewer breaks"


def _allows_more_skips(before: Sequence[Route], after: Sequence[Route]) -> bool:
    allowed = {route.identity: route.allowed_skips for route in before}
    for route in after:
        then, now = allowed.get(route.identity, True), route.allowed_skips
        if then is not True and (now is True or not set(now or ()) <= set(then or ())):
            return True
    return False


def no_longer_watched(before: Sequence[Route], after: Sequence[Route]) -> list[str]:
    """Return the inputs that a claim had and has no longer, other than its tests, which are reported by themselves."""
    tests = {route.path for route in before}
    # A quote that was edited is a rewording, and one that takes a section's place is more exact.
    quoted = {part.path for path in after[0].inputs if (part := FilePart.of(path)) and part.quote}
    had = [path for path in before[0].inputs if path not in tests and _with_its_file(path)[-1] not in quoted]
    had = [part.path if (part := FilePart.of(path)) and part.quote else path for path in had]
    return [
        path for path in had if not any(matches(kept, one) for kept in after[0].inputs for one in _with_its_file(path))
    ]


def _with_its_file(pattern: str) -> tuple[str, ...]:
    return (pattern, part.path) if (part := FilePart.of(pattern)) else (pattern,)
