"""Sums up all the guarantees of a repository: in one sentence, and in the few words and the colour of a badge."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from pydantic import Field

from evidence_site.model.artifact import Basis, Evidence
from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.immutable import Immutable
from evidence_site.model.remarks import FLAKY, NEEDS_REVIEW, NO_CHECKS, SIGN_OFF, SKIPS, STRENGTH
from evidence_site.model.states import State, Tree, Word
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import count

_ON_THE_BADGE = {FLAKY: "flaky", SKIPS: "with skips", SIGN_OFF: "partly signed off by hand"}


class SiteBadge(Immutable):
    """What the badge of the whole site says."""

    message: str = ""
    looks_like: Word = Field(default=Word.NOT_RUN, description="The verdict whose colour it has.")


def ran_at_published_commit(claim: ClaimVerdict, evidence: Evidence) -> bool:
    """Tell whether the run that decided this claim was of the published commit, with no edits then or now.

    For a claim of an included repository, that is the commit that the published one pins.
    """
    run, is_clean = claim.execution, evidence.report.presented.tree is Tree.CLEAN
    return bool(run and is_clean and run.commit == _commit_of(claim.id, evidence) and run.working_tree is Tree.CLEAN)


def _commit_of(claim_id: str, evidence: Evidence) -> str | None:
    """Return the published commit of the repository that holds a claim, however deeply that repository is included."""
    name, _, inner_id = claim_id.partition(COMPONENT_MARK)
    for component in evidence.report.components or ():
        if inner_id and component.name == name:
            pins = component.inner_commits or {}
            holders = [holder for holder in pins if inner_id.startswith(holder + COMPONENT_MARK)]
            return pins[max(holders, key=len)] if holders else component.commit
    return evidence.published_commit


def _place(evidence: Evidence) -> str:
    is_edited = evidence.basis is Basis.WORKING_TREE and evidence.report.presented.tree is not Tree.CLEAN
    return "in this working copy" if is_edited or not evidence.published_commit else "at this commit"


def headline_after_expiry(evidence: Evidence, totals: Mapping[Word, int]) -> str:
    """Return the site's one-sentence summary as it should read once a manual test's sign-off has expired. `totals`
    counts the guarantees by their verdicts then.
    """
    if totals[Word.FAILING]:
        return headline_of(evidence)
    passing = totals[Word.PROVEN] + totals[Word.INPUTS_UNCHANGED] + totals[Word.UNCONFIRMED]
    return _lacking_headline(sum(totals.values()) - passing, _place(evidence))


def _lacking_headline(lacking: int, place: str) -> str:
    return f"{count(lacking, 'guarantee lacks', 'guarantees lack')} evidence {place}"


def headline_of(evidence: Evidence) -> str:
    """Say in one sentence whether the guarantees hold. The worst news comes first."""
    guarantees = [claim for claim in evidence.report.claims if claim.guaranteed]
    place = _place(evidence)
    if not guarantees:
        return "No claim is a guarantee yet"
    if failing := [claim for claim in guarantees if claim.state is State.FAILING]:
        return _failing_headline(failing, evidence, place)
    if lacking := sum(not claim.state.supports for claim in guarantees):
        return _lacking_headline(lacking, place)
    if unconfirmed := [claim for claim in guarantees if claim.withheld]:
        return _unconfirmed_headline(unconfirmed)
    if gaps := evidence.report.open_requirements:
        return f"{count(gaps, 'MUST requirement is', 'MUST requirements are')} still open"
    total = len(guarantees)
    every = {1: "The one guarantee", 2: "Both guarantees"}.get(total, f"All {total:,} guarantees")
    if all(claim.green for claim in guarantees):
        return f"{every} {'is' if total == 1 else 'are'} proven {place}"
    return f"{every} passed when last tested"


def _failing_headline(failing: Sequence[ClaimVerdict], evidence: Evidence, place: str) -> str:
    # A guarantee that fails through `rests_on` has no failed run of its own.
    by_id = {claim.id: claim for claim in evidence.report.all_claims}
    causes = [by_id.get(claim.decided_by or "", claim) for claim in failing]
    if all(claim.execution and claim.execution.unstarted for claim in causes):
        return f"The runner could not start for {count(len(failing), 'guarantee')}"
    if all(ran_at_published_commit(claim, evidence) for claim in causes):
        return f"{count(len(failing), 'guarantee fails', 'guarantees fail')} {place}"
    return f"{count(len(failing), 'guarantee')} failed when last tested"


def _unconfirmed_headline(unconfirmed: Sequence[ClaimVerdict]) -> str:
    number = len(unconfirmed)
    kinds = {remark.kind for claim in unconfirmed for remark in claim.remarks if remark.withholds_green}
    if kinds <= {STRENGTH, NO_CHECKS}:
        return f"{count(number, 'guarantee rests on a test that shows', 'guarantees rest on tests that show')} nothing"
    if kinds == {NEEDS_REVIEW}:
        return f"{count(number, 'guarantee needs', 'guarantees need')} a review"
    return f"{count(number, 'guarantee is', 'guarantees are')} unconfirmed"


def badge_of(evidence: Evidence) -> SiteBadge:
    """Return the site's badge. It is green only if the CI run is current, nothing fails and all is proven."""
    guarantees = [claim for claim in evidence.report.claims if claim.guaranteed]
    return SiteBadge(
        message=", ".join(_badge_phrases(guarantees, evidence)), looks_like=_badge_colour(guarantees, evidence)
    )


def _badge_colour(guarantees: Sequence[ClaimVerdict], evidence: Evidence) -> Word:
    if evidence.report.totals.get(State.FAILING) or evidence.failures:
        return Word.FAILING
    if evidence.report.open_requirements or not all(claim.supported for claim in guarantees):
        return Word.STALE
    if not guarantees or not evidence.current:
        return Word.NOT_RUN
    return Word.PROVEN if all(claim.green for claim in guarantees) else Word.INPUTS_UNCHANGED


def _badge_phrases(guarantees: Sequence[ClaimVerdict], evidence: Evidence) -> Iterator[str]:
    """Yield the parts of the badge's message: how many guarantees are proven, then all that qualifies that."""
    report, words = evidence.report, Counter(claim.verdict for claim in guarantees)
    yield f"{words[Word.PROVEN]}/{len(guarantees)} proven" if guarantees else "no guarantees"
    if words[Word.FAILING]:
        yield f"{words[Word.FAILING]} failing"
    if words[Word.UNCONFIRMED]:
        yield f"{words[Word.UNCONFIRMED]} unconfirmed ({', '.join(_reasons_unconfirmed(guarantees))})"
    if others := report.totals.get(State.FAILING, 0) - words[Word.FAILING]:
        yield f"{count(others, 'unguaranteed claim')} failing"
    if report.open_requirements:
        yield f"{count(report.open_requirements, 'MUST requirement')} open"
    yield from _caveats(guarantees)
    if evidence.fails_at_published_commit:
        yield "tests fail now"
    elif evidence.is_local_build:
        yield "no CI run"
    elif not evidence.current:
        yield f"run {evidence.state}"


def _reasons_unconfirmed(guarantees: Sequence[ClaimVerdict]) -> list[str]:
    """Return, in a word or two, each reason for which a guaranteed claim does not count as proven although its tests
    passed.
    """
    doubts = (remark for claim in guarantees if claim.withheld for remark in claim.remarks if remark.withholds_green)
    return sorted({(remark.cause or remark.kind).replace("_", " ") for remark in doubts})


def _caveats(guarantees: Sequence[ClaimVerdict]) -> Iterator[str]:
    """Yield what a reader should know even of proven guarantees, such as skips or the day on which one expires."""
    remarked = {remark.kind for claim in guarantees for remark in claim.remarks}
    yield from (phrase for kind, phrase in _ON_THE_BADGE.items() if kind in remarked)
    if last_days := [claim.expires for claim in guarantees if claim.expires and claim.supported]:
        yield f"until {min(last_days)}"
