"""Carries into a component's verdicts a failed run of its commit that is newer than the evidence in hand.

Inside one repository the newest run of a commit counts. So a component's green release must not hide a later red run.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from evidence_site.ci.choosing import Candidate
from evidence_site.frozen.entries import read_entries
from evidence_site.model.archive import Release
from evidence_site.model.artifact import PublicationState
from evidence_site.model.claims import COMPONENT_MARK
from evidence_site.model.comparing import summaries_in
from evidence_site.model.report import ComponentVerdict
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import short
from evidence_site.project.archive_branch import Branch


@dataclass(frozen=True)
class LaterFailure:
    """A CI run of an included repository that failed, and is later than the run from which that repository's verdicts
    come.
    """

    commit: str
    produced_at: str
    failing_claims: frozenset[str]

    def __str__(self) -> str:
        return f"a later run of {short(self.commit)}, on {self.produced_at}"

    def applied_to(self, claim: ClaimVerdict) -> ClaimVerdict:
        """Return the verdict, made stale if it rests on an earlier pass of a test that failed in this run."""
        if claim.id not in self.failing_claims or not claim.state.supports:
            return claim
        return as_stale(claim, f"Its tests passed once, but failed in {self}.").model_copy(update={"broken": True})


def as_stale(claim: ClaimVerdict, why: str) -> ClaimVerdict:
    """Return a copy of a verdict that is `stale` for the given reason."""
    stale = {"state": State.STALE, "current": False, "meaning": State.STALE.meaning, "detail": why}
    return claim.model_copy(update=stale)


def failure_in_archive(branch: Branch, commit: str, after: str, unreadable: list[str]) -> LaterFailure | None:
    """Return the newest archived CI run of `commit`, if it failed and is not older than the time `after`.

    A sentence on each entry that cannot be read is added to `unreadable`.
    """
    records = read_entries(branch, {commit}, unreadable) if branch.tips else ()
    newest = max(records, key=lambda one: (one.entry.produced_at, one.entry.sequence), default=None)
    if newest is None or newest.entry.produced_at < after:
        return None
    summaries = summaries_in(newest.entry, newest.roster)
    failing = frozenset(claim for claim, summary in summaries.items() if summary.state is State.FAILING)
    # An entry is of its run's own commit, so only a failure makes it stale.
    if failing or newest.entry.state is PublicationState.STALE:
        return LaterFailure(commit, newest.entry.produced_at, failing)
    return None


def failure_in_artifacts(
    candidates: Iterable[Candidate], commit: str, after: str, claims: Sequence[ClaimVerdict]
) -> LaterFailure | None:
    """Return the newest CI artifact of `commit`, if it failed and is not older than the time `after`."""
    newest = max((one for one in candidates if one.commit == commit), key=lambda one: one.age, default=None)
    artifact = newest.load() if newest else None
    if artifact is None or not artifact.failures or artifact.manifest.produced_at < after:
        return None
    failed = {row.key for row in artifact.rows if row.outcome.failed}
    failing = [claim.id for claim in claims if any(route.test_key in failed for route in claim.routes)]
    return LaterFailure(commit, artifact.manifest.produced_at, _with_all_above(failing, claims))


def failure_in_release(release: Release, claims: Sequence[ClaimVerdict]) -> LaterFailure | None:
    """Return the failed CI runs that a release lists and that came after the run whose results it stores, merged into
    one failure.
    """
    if not release.failed_later:
        return None
    failing = [claim_id for failed in release.failed_later.values() for claim_id in failed]
    return LaterFailure(release.commit, max(release.failed_later), _with_all_above(failing, claims))


def failure_of_component(failed_later: Mapping[str, Sequence[str]], verdict: ComponentVerdict) -> LaterFailure | None:
    """Pick from `failed_later`, a release's list of later failed CI runs, the failure of the included repository that
    `verdict` is about.
    """
    prefix = verdict.name + COMPONENT_MARK
    for produced_at, failed in sorted(failed_later.items(), reverse=True):
        if own := {claim_id.removeprefix(prefix) for claim_id in failed if claim_id.startswith(prefix)}:
            return LaterFailure(verdict.commit or "", produced_at, frozenset(own - {""}))
    return None


def _with_all_above(claim_ids: Sequence[str], claims: Sequence[ClaimVerdict]) -> frozenset[str]:
    """Return `claim_ids` together with the ids of all claims that depend on them, directly or indirectly."""
    supports, found = {claim.id: claim.supports for claim in claims}, [*claim_ids]
    for claim_id in found:
        found += [above for above in supports.get(claim_id, ()) if above not in found]
    return frozenset(supports.keys() & found)
