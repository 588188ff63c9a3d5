"""Shows what changed about a claim since it was accepted. The old text comes from git."""

import difflib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from evidence_site.assess.reviews import Acceptance, Reviews
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.promises import SOURCE, Promises
from evidence_site.catalog.quotes import quotes_of
from evidence_site.model.claims import Claim
from evidence_site.model.errors import EvidenceError
from evidence_site.model.reviews import ReviewVersion1
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import cut
from evidence_site.project.checkout import Checkout, Commit, Snapshot
from evidence_site.project.claims import Claims, load_claims
from evidence_site.project.config import load_config

_LINES_OF_A_PART, _FILES_SHOWN, _LINE_WIDTH = 40, 20, 300
# A review of version 1 kept no more lines of a part than this.
_LINES_IN_VERSION_1 = 400

# The lines of a diff of one part of a promise, or of one file. The first is `@@` and its name.
Section = tuple[str, ...]


class ReviewDiffs:
    """Makes diffs of what changed in each claim and its tests since the claim was reviewed. `inputs` has the files of
    the present revision.

    No diff quotes a file for which `may_quote` is false.
    """

    def __init__(
        self, checkout: Checkout, inputs: Inputs, reviews: Reviews, may_quote: Callable[[str], bool] = lambda _: True
    ) -> None:
        self._checkout, self._inputs, self._reviews, self._may_quote = checkout, inputs, reviews, may_quote
        self._commit = cache(lambda name: Commit(checkout, name))
        self._promises_at = cache(self._load_promises)
        self._of_file = cache(lambda name, path: file_diff(path, self._commit(name), inputs.snapshot))

    def of_promise(self, claim: Claim) -> list[Section]:
        """Return a diff for each part of what a claim states, such as its sentence or its quoted source, that changed
        since it was reviewed.
        """
        is_private = not self._may_quote_sources(claim)
        if faulty := [quoted for quoted in quotes_of(claim, self._inputs) if quoted.fault]:
            return [("@@ quote", *lines) for quoted in faulty if not is_private and (lines := quoted.beside_nearest())]
        accepted = self._reviews.of(claim).accepted
        if accepted is None:
            return [text_diff("sentence", [claim.reworded_from], [claim.claim])] if claim.reworded_from else []
        if not accepted.changed:
            return []
        before, now = self._accepted_texts(claim, accepted)
        sections = []
        for part in accepted.changed:
            if part == SOURCE and is_private:
                continue
            if part in before and before[part] != now.get(part):
                sections.append(text_diff(part, before[part], now.get(part, [])))
            elif now.get(part):
                sections.append(text_diff(f"{part}, as it is now; the reviewed text is not at hand", [], now[part]))
        return sections

    def of_test_side(self, claim: ClaimVerdict) -> list[Section]:
        """Return a diff for each test file, helper, data file or runner setting that changed since a claim's tests were
        approved, with its own tests first.
        """
        if claim.replay is None or claim.replay.commit is None:
            return []
        own = {route.path for route in claim.routes}
        paths = sorted(filter(self._may_quote, claim.replay.changed), key=lambda path: path not in own)
        sections = [self._of_file(claim.replay.commit, path) for path in paths[:_FILES_SHOWN]]
        if len(paths) > _FILES_SHOWN:
            sections.append((f"@@ and {len(paths) - _FILES_SHOWN:,} more files",))
        return sections

    def _may_quote_sources(self, claim: Claim) -> bool:
        files = [*map(self._inputs.file_of, claim.source)]
        return all(map(self._may_quote, self._inputs.touched(files, self._inputs.snapshot.files)))

    def _accepted_texts(self, claim: Claim, accepted: Acceptance) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
        """Return the parts of what a claim states, such as its sentence and quoted source, as they were reviewed (where
        that can be found) and as they are now.
        """
        review = accepted.review
        if isinstance(review, ReviewVersion1):
            now = self._reviews.texts_of_version_1(claim)
            now["tests"] = [line for text in self._reviews.test_texts(claim) for line in text.split("\n")]
            whole = {part: lines for part, lines in review.read.texts.items() if len(lines) < _LINES_IN_VERSION_1}
            return whole, now
        before: dict[str, list[str]] = {}
        for commit in filter(None, (review.commit, self._reviews.commit_of(accepted.files[-1]))):
            if (found := self._promises_at(commit)) and (then := found[0].by_id.get(review.claim)):
                texts, digests = found[1].texts(then), found[1].digests(then)
                if not self._may_quote_sources(then):
                    del texts[SOURCE]
                before |= {part: lines for part, lines in texts.items() if digests[part] == review.promise.get(part)}
        return before, self._reviews.promises.texts(claim)

    def _load_promises(self, commit: str) -> tuple[Claims, Promises] | None:
        with suppress(EvidenceError):
            if self._checkout.git.known_commits([commit]):
                then = self._commit(commit)
                claims = load_claims(then, load_config(then).config)
                return claims, Promises(claims, Inputs(then), {})
        return None


def text_diff(name: str, before: Sequence[str], after: Sequence[str]) -> Section:
    """Return the changed lines of one text with a line of context, cut to a length that a person can read."""
    lines = [*_without_headers(difflib.unified_diff(before, after, n=1, lineterm=""))]
    shown = [cut(line, _LINE_WIDTH) for line in lines[:_LINES_OF_A_PART]]
    if len(lines) > len(shown):
        shown.append(f"… and {len(lines) - len(shown):,} more lines")
    return (f"@@ {name}", *shown)


def file_diff(path: str, then: Snapshot, now: Snapshot) -> Section:
    """Return the changed lines of one file between two revisions."""
    before, after = (snapshot.read(path) if path in snapshot.files else None for snapshot in (then, now))
    name = f"{path} (deleted)" if after is None else f"{path} (new)" if before is None else path
    if b"\0" in (before or b"") + (after or b""):
        return (f"@@ {name}, which is not text",)
    return text_diff(name, *((data or b"").decode(errors="replace").splitlines() for data in (before, after)))


def _without_headers(diff: Iterable[str]) -> Iterator[str]:
    for number, line in enumerate(diff):
        if number > 2:
            yield "…" if line.startswith("@@") else line
