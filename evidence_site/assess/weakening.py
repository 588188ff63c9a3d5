"""Detects how a branch weakens a guarantee's declaration, the document that it comes from, or the project's settings.

The findings are only alerts and decide no state, so they may rest on heuristics. Whether an edited test is weaker is
not guessed here: running its accepted version decides that.
"""

import difflib
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart, source_inputs
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test, matches
from evidence_site.model.subjects import Route
from evidence_site.model.words import cut, few
from evidence_site.project.change_detection import normalised_text, same_wording
from evidence_site.project.documents import is_document
from evidence_site.project.outlines import outline_of
from evidence_site.runners.runner import Runner, matches_any

_TELLING_WORD = re.compile(r"\w{4,}|\d+")


class ClaimWithTests(NamedTuple):
    """A claim as one revision declares it, with its tests there, those that link to it by a comment included."""

    claim: Claim
    routes: Sequence[Route]


class Weakening:
    """Finds the ways in which a guarantee is weaker `now` than it was `then`."""

    def __init__(self, then: Inputs, now: Inputs) -> None:
        self._then, self._now = then, now

    def of(self, old: ClaimWithTests, new: ClaimWithTests) -> Iterator[str]:
        """Yield a phrase for each way in which the `new` version of a guaranteed claim is weaker than the `old` one."""
        yield from _looser_keys(old.claim, new.claim)
        if unwatched := no_longer_watched(old.routes, new.routes):
            yield f"a change to {few(unwatched)} no longer makes it stale"
        if allows_more_skips(old.routes, new.routes):
            yield "it allows more of its cases to be skipped"
        if lost := self._lost_links(old.routes, new.routes):
            yield f"it lost its `evidence-proves:` link to {few([join_test(key.path, key.case) for key in lost])}"
        if same_wording(old.claim.claim, new.claim.claim):
            yield from self._of_source(new.claim)

    def _lost_links(self, before: Sequence[Route], after: Sequence[Route]) -> list[TestKey]:
        """Return the tests whose `evidence-proves:` comment named the claim `before` and no longer does. A comment that
        moved with its test is not lost.
        """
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


def weaker_settings(then: Declarations, now: Declarations) -> Iterator[str]:
    """Yield a phrase for each setting of `evidence.toml` that demands less evidence for guaranteed claims `now` than it
    did `then`.
    """
    old, new = then.config, now.config
    if old.review == "required" and new.review != "required":
        yield "a review is no longer required of each guarantee"
    if new.reviewers < old.reviewers:
        yield f"`reviewers` fell from {old.reviewers} to {new.reviewers}"
    if old.ci.branch and new.ci.branch != old.ci.branch:
        yield f"`ci.branch`, whose tests count as accepted, was {old.ci.branch} and is {new.ci.branch or 'not set'}"
    for before in then.runners:
        for after in now.runners:
            # A runner that was renamed still owns the same files.
            if after.name == before.name or any(map(after.owns, then.runners.files_of(before))):
                yield from _weaker_runner(before, after)


def _weaker_runner(before: Runner, after: Runner) -> Iterator[str]:
    if before.replay and not after.replay:
        yield f"the {after.name} runner now has `replay = false`, so its accepted tests will not be run"
    lost = [one for one in before.support if one not in after.support and not matches_any(one, after.support)]
    if lost:
        yield f"the `support` of the {after.name} runner no longer has {few(lost)}"


def _looser_keys(old: Claim, new: Claim) -> Iterator[str]:
    """Yield a phrase for each key of a claim, such as `allow_skips`, that demands less in the `new` version than in the
    `old` one.
    """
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


def allows_more_skips(before: Sequence[Route], after: Sequence[Route]) -> bool:
    """Return whether any test of a claim may now skip a case that it could not skip before."""
    allowed = {route.identity: route.allowed_skips for route in before}
    for route in after:
        then, now = allowed.get(route.identity, True), route.allowed_skips
        if then is not True and (now is True or not set(now or ()) <= set(then or ())):
            return True
    return False


def no_longer_watched(before: Sequence[Route], after: Sequence[Route]) -> list[str]:
    """Return the files and globs, other than its tests, that a claim depended on `before` and no longer does
    `after`.
    """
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
