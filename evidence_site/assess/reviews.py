"""Matches the stored reviews to the claims, and says whether each promise is still the one that was reviewed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import NamedTuple

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.imports import Imports
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.promises import ALLOWANCES, RESTS_ON, SENTENCE, SOURCE, Promises, Statement, text_digest
from evidence_site.catalog.quotes import quotes_of
from evidence_site.catalog.test_text import TestSources
from evidence_site.model.claims import Claim
from evidence_site.model.config import REVIEWS_FOLDER
from evidence_site.model.errors import EvidenceError
from evidence_site.model.reviews import Review, ReviewVersion1
from evidence_site.model.verdicts import ReviewSummary
from evidence_site.model.words import count, few
from evidence_site.project.change_detection import wording_digest
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.claims import load_claims
from evidence_site.project.config import load_config
from evidence_site.project.reviews import ReviewFile, read_review, review_paths

# The part of a review by which a person accepts what an imported source leaves in doubt.
_DOUBTS = "doubts"
_TESTS = "tests"
_PART_NAMES = {"attributes": "`x-` keys", RESTS_ON: "`rests_on`, or a claim named there,", ALLOWANCES: "`allow_…` keys"}


class Acceptance(NamedTuple):
    """The reviews by which enough people accepted one version of a claim, oldest first."""

    files: Sequence[ReviewFile]
    # The parts of the promise that differ from it today.
    changed: Sequence[str]

    @property
    def review(self) -> Review | ReviewVersion1:
        """The latest of the reviews that approved this version of the claim."""
        return [file.review for file in self.files if file.review][-1]

    @property
    def people(self) -> list[str]:
        """The people who approved this version of the claim."""
        return list(dict.fromkeys(file.review.by for file in self.files if file.review))


class Reviewed(NamedTuple):
    """What the reviews of one claim say: which version of it was approved, and whether what it states has changed
    since.
    """

    summaries: Sequence[ReviewSummary] = ()
    # The version that the claim is held to.
    accepted: Acceptance | None = None
    # Why it needs a review, if it does.
    why: str | None = None
    # Its quote is not in its document, which no review settles.
    is_misquoted: bool = False


class Reviews:
    """Looks up people's reviews of the claims in one revision. `of_components` has the claims of other repositories
    that this one's claims depend on.
    """

    def __init__(
        self, declared: Declarations, checkout: Checkout, inputs: Inputs, of_components: Mapping[str, Statement]
    ) -> None:
        self._declared, self._checkout, self._inputs = declared, checkout, inputs
        self.imports = Imports(inputs.snapshot, declared)
        self.promises = Promises(declared.claims, inputs, of_components)
        self.tests = TestSources(inputs.snapshot, declared.runners)
        self.files = [read_review(inputs.snapshot, path) for path in review_paths(inputs.snapshot)]
        self._known: dict[str, Reviewed] = {}
        self._ids_at = cache(self._claim_ids_at)

    def of(self, claim: Claim) -> Reviewed:
        """Return which version of a claim was approved, and why the claim needs a review if what it states now differs
        from that version.
        """
        if claim.id not in self._known:
            self._known[claim.id] = self._judged(claim)
        return self._known[claim.id]

    def files_of(self, claim_id: str) -> list[ReviewFile]:
        """Return all the reviews of a claim, those under an earlier id too, oldest first."""
        return self._by_claim.get(claim_id, [])

    @property
    def orphans(self) -> list[str]:
        """The paths of the reviews that match no claim any more."""
        matched = {file.path for files in self._by_claim.values() for file in files}
        return [file.path for file in self.files if file.path not in matched]

    def promise_of(self, claim: Claim) -> dict[str, str]:
        """Return a digest of each part of what a claim states, such as its sentence and its quoted source, as a review
        stores them.
        """
        doubts = self.imports.doubts.get(claim.id)
        return self.promises.digests(claim) | ({_DOUBTS: text_digest(*doubts)} if doubts else {})

    def why_unreviewable(self, claim: Claim) -> str | None:
        """Return why no review can be recorded for a claim as it is now, or None if one can."""
        if (reviewed := self.of(claim)).is_misquoted:
            return f"{reviewed.why} Edit the quote first."
        if unknown := self.promises.unknown_children(claim):
            return f"It rests on {few(unknown)}, which cannot be read here. Check out that component first."
        return None

    def test_texts(self, claim: Claim) -> list[str]:
        """Return the source of each of a claim's tests, with the helpers in its own file."""
        return [self.tests.of(key).text for key in self._declared.tests_of(claim.id)]

    def commit_of(self, file: ReviewFile) -> str | None:
        """Return a commit in HEAD's history that has the tests, helpers and settings which a review approved, or None
        if there is none.

        Where those were uncommitted, or a squash lost their commit, the commit that added the review stands in.
        """
        review = file.review
        if isinstance(review, Review) and review.committed and review.commit in self._in_history:
            return review.commit
        return self._adding_commits.get(file.path)

    @cached_property
    def _in_history(self) -> set[str]:
        git = self._checkout.git
        named = {file.review.commit for file in self.files if isinstance(file.review, Review) and file.review.commit}
        return git.contained_in("HEAD", git.known_commits(named)) if self._checkout.head else set()

    @cached_property
    def _adding_commits(self) -> dict[str, str]:
        return self._checkout.git.commits_that_added(REVIEWS_FOLDER) if self._checkout.head else {}

    # Whether the promise is the reviewed one

    def _judged(self, claim: Claim) -> Reviewed:
        files, needed = self.files_of(claim.id), self._declared.config.reviewers
        if not files and not claim.quote:
            return Reviewed(why=self._why_not_accepted(claim, ()))
        versions = self._versions(claim, files)
        complete = [version for version in versions if len(version.people) >= needed]
        holding = [version for version in complete if not version.changed]
        accepted = next(reversed(holding or complete), None)
        summaries = [
            ReviewSummary(by=review.by, on=review.on, note=review.note, holds=version is accepted and bool(holding))
            for version in versions
            for review in (file.review for file in version.files)
            if review
        ]
        if fault := next(filter(None, (quoted.fault for quoted in quotes_of(claim, self._inputs))), None):
            return Reviewed(summaries, accepted, fault, is_misquoted=True)
        if unreadable := _unreadable(files):
            return Reviewed(summaries, accepted, f"Its review, {few(unreadable)}, cannot be read.")
        return Reviewed(summaries, accepted, None if holding else self._why_not_accepted(claim, versions))

    def _why_not_accepted(self, claim: Claim, versions: Sequence[Acceptance]) -> str | None:
        config, last = self._declared.config, versions[-1] if versions else None
        if last and not last.changed:
            lacking = count(config.reviewers - len(last.people), "more person", "more people")
            return f"{few(last.people)} reviewed it, and this project asks for {lacking} on the same version."
        if (doubts := self.imports.doubts.get(claim.id)) and (last is None or _DOUBTS in last.changed):
            return " ".join(doubts)
        if last:
            parts = " and ".join(_PART_NAMES.get(part, part) for part in last.changed)
            return f"Its {parts} changed since {few(last.people)} reviewed it."
        if claim.reworded_from:
            return "An import changed its wording after its evidence was chosen."
        if claim.guaranteed and config.review == "required":
            return "Nobody has reviewed it, and this project requires that."
        return None

    def _versions(self, claim: Claim, files: Sequence[ReviewFile]) -> list[Acceptance]:
        """Group a claim's reviews by the version that they accepted. The one that was reviewed last comes last."""
        groups: dict[str, list[ReviewFile]] = {}
        for file in files:
            if file.review:
                version = _version_of(file.review)
                groups[version] = [*groups.pop(version, []), file]
        if not groups:
            return []
        promise = self.promise_of(claim)
        if self.promises.unknown_children(claim):
            # It is `not_run` for that, which says more than that it needs a review.
            del promise[RESTS_ON]
        return [Acceptance(group, self._changed(claim, group[-1], promise)) for group in groups.values()]

    def _changed(self, claim: Claim, file: ReviewFile, promise: dict[str, str]) -> list[str]:
        if isinstance(file.review, ReviewVersion1):
            stored, today = file.review.read.digests, self._digests_of_version_1(claim)
        else:
            stored, today = file.review.promise if file.review else {}, promise
        return [part for part, digest in today.items() if stored.get(part) != digest]

    def texts_of_version_1(self, claim: Claim) -> dict[str, list[str]]:
        """Return the parts of a claim that version 1 of the review file format recorded, spelled as that format spelled
        them.
        """
        allowances = [f"allow_skips: {claim.allow_skips}"] if claim.allow_skips else []
        if claim.allow_no_checks:
            allowances.append("allow_no_checks: true")
        texts = {
            SENTENCE: [claim.claim],
            SOURCE: [*claim.quote] or [line for pattern in claim.source for line in self.promises.passage(pattern)],
            ALLOWANCES: allowances,
            RESTS_ON: [f"{child}," for child in sorted(claim.rests_on)],
        }
        return texts | ({_DOUBTS: doubts} if (doubts := self.imports.doubts.get(claim.id)) else {})

    def _digests_of_version_1(self, claim: Claim) -> dict[str, str]:
        digests = {part: text_digest(*lines) for part, lines in self.texts_of_version_1(claim).items()}
        return digests | {_TESTS: self.tests.digest(route.key for route in self._declared.routes[claim.id])}

    # Which claim a review is of

    @cached_property
    def _by_claim(self) -> dict[str, list[ReviewFile]]:
        claims, by_id = self._declared.claims.by_id, defaultdict(list)
        for file in self.files:
            by_id[file.claim_id].append(file)
        found = {claim_id: files for claim_id, files in by_id.items() if claim_id in claims}
        strays = {file.path: file for file in self.files if file.claim_id not in claims}
        followed = {claim_id: _followed(files) & strays.keys() for claim_id, files in found.items()}
        for claim_id, paths in followed.items():
            found[claim_id] = [*found[claim_id], *(strays[path] for path in paths)]
        taken = set[str]().union(*followed.values())
        unreviewed = [claim for claim in claims.values() if claim.id not in found]
        for old_id in sorted({file.claim_id for path, file in strays.items() if path not in taken}):
            for claim in self._renamed_to(sorted(by_id[old_id], key=_age)[-1], unreviewed):
                found.setdefault(claim.id, []).extend(by_id[old_id])
        return {claim_id: sorted(files, key=_age) for claim_id, files in found.items()}

    def _renamed_to(self, file: ReviewFile, candidates: Sequence[Claim]) -> list[Claim]:
        """Return the `candidates` that a reviewed claim was renamed to: the claims with its sentence, or else new
        claims that name its tests.
        """
        if isinstance(review := file.review, Review):
            same = [claim for claim in candidates if wording_digest(claim.claim) == review.promise.get(SENTENCE)]
            tests = {test.key for test in review.tests}
            alike = (claim for claim in candidates if tests.intersection(self._declared.tests_of(claim.id)))
        elif review:
            digests = review.read.digests
            same = [claim for claim in candidates if text_digest(claim.claim) == digests.get(SENTENCE)]
            with_tests = ((claim, self._declared.tests_of(claim.id)) for claim in candidates)
            alike = (claim for claim, keys in with_tests if keys and self.tests.digest(keys) == digests.get(_TESTS))
        else:
            return []
        return same or [claim for claim in alike if claim.id not in self._ids_at(self.commit_of(file))]

    def _claim_ids_at(self, commit: str | None) -> set[str]:
        with suppress(EvidenceError):
            then = Commit(self._checkout, commit)
            return set(load_claims(then, load_config(then).config).by_id)
        return set()


def _version_of(review: Review | ReviewVersion1) -> str:
    """Return a key that two reviews share if they approved the same statement of a claim with the same tests."""
    if isinstance(review, ReviewVersion1):
        return ascii(review.read.digests)
    sides = {runner: side.content for runner, side in review.sides.items()}
    return ascii([review.promise, sides, sorted((test.key, test.text) for test in review.tests)])


def _age(file: ReviewFile) -> tuple[int, str]:
    """Return a key that sorts reviews oldest first. It does not go by the clock, which each machine has its own of."""
    return file.review.sequence if isinstance(file.review, Review) else -1, file.path


def _followed(files: Sequence[ReviewFile]) -> set[str]:
    return {path for file in files if isinstance(file.review, Review) for path in file.review.follows}


def _unreadable(files: Sequence[ReviewFile]) -> list[str]:
    """Return the paths of the review files that cannot be read, and that no later review has acknowledged."""
    return [file.path for file in files if file.review is None and file.path not in _followed(files)]
