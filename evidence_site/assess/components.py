"""Judges the components: other repositories whose claims this one's rest on. Nothing of a component is ever run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date

from evidence_site.assess.judge import Judge
from evidence_site.assess.later_failures import (
    LaterFailure,
    as_stale,
    failure_in_archive,
    failure_in_artifacts,
    failure_in_release,
    failure_of_component,
)
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Candidate, Choice, candidate_of, choose
from evidence_site.ci.unpacking import artifact_of
from evidence_site.frozen import releases
from evidence_site.frozen.checking import check_files
from evidence_site.frozen.signing import signers_in
from evidence_site.model.artifact import PublicationState
from evidence_site.model.assessment import Assessment
from evidence_site.model.claims import COMPONENT_MARK, GUARANTEED, REJECTED
from evidence_site.model.config import CONFIG_PATH, ComponentConfig
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.redacting import without_machine_paths
from evidence_site.model.remarks import RELEASE, WITHDRAWN
from evidence_site.model.report import ComponentVerdict
from evidence_site.model.states import State
from evidence_site.model.subjects import Kind
from evidence_site.model.verdicts import ClaimVerdict, Remark
from evidence_site.model.words import few, short
from evidence_site.project.archive_branch import Branch
from evidence_site.project.checkout import Checkout, Snapshot

# An earlier release names its commit's failed runs, and does not say which came after its own.
_RULES_THAT_ORDER_RED_RUNS = 3

Assess = Callable[[Workspace, Choice | None], tuple[Judge, Assessment]]


@dataclass
class Component:
    """Another repository that this one includes (a component), after judging: its verdicts, the evidence that they came
    from, and what is wrong with it.
    """

    verdict: ComponentVerdict
    assessment: Assessment | None = None
    # These two are only known of a submodule.
    judge: Judge | None = None
    artifact: Artifact | None = None
    # Why the product's publication cannot be confirmed, and why a newer run of the component may have failed.
    unconfirmed: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    later_failure: LaterFailure | None = None

    @property
    def checkout(self) -> Checkout | None:
        """The files of a submodule, at the pinned commit."""
        return self.judge.workspace.checkout if self.judge else None

    @property
    def declarations(self) -> Declarations | None:
        """The settings and claims of a submodule."""
        return self.judge.workspace.declarations if self.judge else None

    @property
    def state(self) -> PublicationState:
        """The state of the CI run behind this included repository's verdicts: current, stale, unknown or
        unavailable.
        """
        if self.assessment is None:
            return PublicationState.UNAVAILABLE
        if self.later_failure:
            return PublicationState.STALE
        state = self.assessment.evidence.state
        is_doubted = bool(self.unconfirmed or self.doubts)
        return PublicationState.UNKNOWN if is_doubted and state is PublicationState.CURRENT else state

    @property
    def failures(self) -> list[str]:
        """The failures in this included repository's CI run, each prefixed with the repository's name."""
        failed = self.assessment.evidence.failures if self.assessment else ()
        return self._named([*failed, *self._later])

    @property
    def failed_tests(self) -> list[str]:
        """The same failures with each named once, by its test case where the CI run is at hand."""
        if self.artifact is None:
            return self.failures
        inner = tuple(f"{one.name}: " for one in self._inner_components)
        failed = self.assessment.evidence.failures if self.assessment else ()
        return self._named(
            [*self.artifact.failed_tests, *(one for one in failed if one.startswith(inner)), *self._later]
        )

    @property
    def inner_commits(self) -> dict[str, str]:
        """The commit of each component that this one includes, at any depth, by a name such as `lib/codec`."""
        found = {}
        for one in self._inner_components:
            if one.commit:
                found[one.name] = one.commit
            found |= {one.name + COMPONENT_MARK + name: commit for name, commit in (one.inner_commits or {}).items()}
        return found

    @property
    def _inner_components(self) -> Sequence[ComponentVerdict]:
        return (self.assessment and self.assessment.report.components) or ()

    @property
    def unclaimed_failures(self) -> list[str]:
        """The failures in this included repository that none of its claims names, each prefixed with the repository's
        name.
        """
        failed = [*self.assessment.report.unclaimed_failures] if self.assessment else []
        if self.later_failure and not self.later_failure.failing_claims:
            failed += self._later
        return self._named(failed)

    @property
    def _later(self) -> list[str]:
        return [str(self.later_failure)] if self.later_failure else []

    def _named(self, failures: list[str]) -> list[str]:
        return [f"{self.verdict.name}: {failure}" for failure in failures]


def assess_components(judge: Judge, choice: Choice | None, assess: Assess) -> dict[str, Component]:
    """Judge every other repository that the settings include as a component. The claims of one that cannot be read are
    all `not_run`.
    """
    workspace, found = judge.workspace, {}
    named = {key.removeprefix("claim:") for subject in workspace.subjects.values() for key in subject.members}
    for name, table in workspace.config.components.items():
        try:
            if table.release:
                component = _of_release(name, table, judge.comparer.presented, choice, workspace.today)
            else:
                component = _of_submodule(name, workspace.component(table.path or ""), choice, assess)
        except (EvidenceError, OSError) as error:
            problem = without_machine_paths(" ".join(str(error).split()))
            component = Component(ComponentVerdict(name=name, evidence="none", problem=problem))
            component.unconfirmed.append(f"Nothing is known of the component {name}. {problem}")
        if choice and not component.later_failure:
            component.later_failure = failure_of_component(choice.failed_later, component.verdict)
        component.verdict = _with_claims(component, named)
        found[name] = component
    return found


def _with_claims(component: Component, named: set[str]) -> ComponentVerdict:
    """Return an included repository's verdict with its claims filled in, and a placeholder for each of the `named`
    claim ids that it lacks.
    """
    verdict = component.verdict
    claims = component.assessment.report.all_claims if component.assessment else []
    if component.later_failure:
        claims = [component.later_failure.applied_to(claim) for claim in claims]
    claims = [_below(verdict.name, _withheld_if_rejected(claim)) for claim in claims]
    asked = {claim_id for claim_id in named if claim_id.startswith(verdict.name + COMPONENT_MARK)}
    lacking = sorted(asked - {claim.id for claim in claims})
    claims += (_unknown(claim_id, verdict) for claim_id in lacking)
    filled_in = {"claims": claims, "lacking": [] if verdict.problem else lacking}
    return verdict.model_copy(update={**filled_in, "inner_commits": component.inner_commits or None})


def _withheld_if_rejected(claim: ClaimVerdict) -> ClaimVerdict:
    """Return a claim's verdict, changed so that it does not count as proven if the claim's status is `rejected`. A
    release made by an earlier version may have counted it.
    """
    if claim.status != REJECTED or WITHDRAWN in claim.remarks:
        return claim
    return claim.model_copy(update={"remarks": [*claim.remarks, WITHDRAWN]})


def _of_submodule(name: str, workspace: Workspace, offered: Choice | None, assess: Assess) -> Component:
    """Judge a submodule at its pinned commit, by a CI run, by one of its releases, or else by its committed test
    results.
    """
    head, archive = workspace.checkout.require_head(), Branch(workspace.git, workspace.config.ci.archive)
    choice, source = _choose_run(name, workspace.checkout, archive, offered)
    judge, assessment = assess(workspace, choice)
    artifact, evidence = choice.artifact and replace(choice.artifact, doubts=choice.doubts), assessment.evidence
    said = f"{source}, at {short(evidence.commit or '')}" if artifact else "its committed ledger"
    component = Component(ComponentVerdict(name=name, commit=head, evidence=said), assessment, judge, artifact)

    doubts, judged_at = [*assessment.doubts], evidence.produced_at if evidence.commit == head else None
    later = failure_in_archive(archive, head, judged_at or "", doubts)
    is_the_judged_run = later and evidence.failures and later.produced_at == judged_at
    component.later_failure = None if is_the_judged_run else later
    component.doubts = [f"In the component {name}: {doubt}" for doubt in doubts]
    if evidence.state is PublicationState.UNKNOWN or any(one.problem for one in assessment.report.components or ()):
        component.unconfirmed.append(
            f"The run of the component {name} may be incomplete, or may have had uncommitted changes."
        )
    elif artifact and evidence.commit != head:
        component.unconfirmed.append(f"The run of the component {name} is of an earlier commit than the pinned one.")
    return component


def _choose_run(name: str, checkout: Checkout, archive: Branch, offered: Choice | None) -> tuple[Choice, str]:
    """Choose the CI run by which to judge a submodule. Return it with a few words on where it comes from."""
    head = checkout.require_head()
    carried = offered.artifact.of_component(name) if offered and offered.artifact else {}
    candidates = [*(offered.others if offered else ()), *_candidate("The fetched artifact", carried)]
    # A run of the pinned commit that cannot be read may be the red one, so nothing older takes its place unremarked.
    has_pinned_run = any(one.commit == head for one in candidates)
    released = [] if has_pinned_run else [*_own_releases(archive, head)]
    choice, source = choose(checkout, [*candidates, *released]), "its release" if released else "a CI run"
    if has_pinned_run and choice.artifact is None:
        raise Refused(choice.reason or "")
    return choice, source


def _candidate(label: str, files: dict[str, bytes]) -> Sequence[Candidate]:
    artifact = artifact_of(files) if files else None
    return [candidate_of(label, artifact.manifest, lambda: artifact)] if artifact else []


def _own_releases(archive: Branch, commit: str) -> Iterator[Candidate]:
    """Yield the CI runs that an included repository stored in its releases of this commit. Their verdicts are computed
    anew.
    """
    if not archive.tips:
        return
    for stored in releases.read_releases(archive.git, archive.name).newest_first:
        if stored.release.commit == commit and stored.zip:
            files = releases.below(releases.ARTIFACT_FOLDER, releases.unzipped(stored.zip))
            yield from _candidate(f"The release {stored.release.name}", files)


def _of_release(name: str, table: ComponentConfig, files: Snapshot, offered: Choice | None, today: date) -> Component:
    def read(path: str) -> bytes:
        if (data := files.read(path, releases.RELEASE_BYTES)) is None:
            raise Missing(f"{path} is not a file that git sees.")
        return data

    signers = signers_in(read(table.signers), table.signers) if table.signers else None
    found, frozen = check_files(releases.unzipped(read(table.release or "")), signers)
    if frozen is None or found.mismatches:
        raise Refused(f"{table.release} does not verify: {found.mismatches[0]}")
    release, evidence = frozen.release, frozen.evidence
    signed = f"signed by {few(found.signers)}" if found.signers else "and nobody's signature was checked"
    detail = f"This is the verdict that was frozen on {release.as_of} in release {release.name} of {name}, {signed}."
    if release.red_runs:
        detail += f" A test failed in another run of its commit: {few(release.red_runs)}."
    remark = Remark(kind=RELEASE, text=f"from release {release.name}", detail=detail)
    report = evidence.report.with_claims(lambda claim: _as_of(claim, today, remark))
    verdict = ComponentVerdict(name=name, commit=release.commit, evidence=f"its release {release.name}")
    component = Component(verdict, Assessment(title=name, evidence=evidence.model_copy(update={"report": report})))
    if offered and not evidence.failures:
        after = evidence.produced_at or ""
        component.later_failure = failure_in_artifacts(offered.others, release.commit, after, report.all_claims)
    component.later_failure = component.later_failure or failure_in_release(release, report.all_claims)
    if release.red_runs and release.rules < _RULES_THAT_ORDER_RED_RUNS:
        component.unconfirmed.append(f"A test of the component {name} failed, perhaps after the run that it released.")
    if release.state is PublicationState.UNKNOWN:
        component.unconfirmed.append(
            f"The run in the release of the component {name} was incomplete, or had uncommitted changes."
        )
    return component


def _as_of(claim: ClaimVerdict, today: date, remark: Remark) -> ClaimVerdict:
    """Return a verdict that was stored in a release, with `remark` added to name the release. It becomes stale if a
    manual test's sign-off has expired by `today`.
    """
    remarked = claim.model_copy(update={"remarks": [*claim.remarks, remark]})
    if claim.expires and claim.expires < today:
        return as_stale(remarked, f"A sign-off that it rests on expired after {claim.expires}.")
    return remarked


def _below(name: str, claim: ClaimVerdict) -> ClaimVerdict:
    """Return the verdict on a claim of an included repository, with that repository's `name` put before each claim id
    in it.
    """
    prefix, kind = name + COMPONENT_MARK, Kind.CLAIM.key("")
    members = [one.model_copy(update={"key": kind + prefix + one.key.removeprefix(kind)}) for one in claim.members]
    return claim.model_copy(
        update={
            "id": prefix + claim.id,
            "key": kind + prefix + claim.id,
            "members": members,
            "rests_on": [prefix + other for other in claim.rests_on],
            "supports": [prefix + other for other in claim.supports],
            "decided_by": claim.decided_by and prefix + claim.decided_by,
            "strength": claim.strength.without_source(),
            **_with_prefixed_cause(claim, prefix),
        }
    )


def _with_prefixed_cause(claim: ClaimVerdict, prefix: str) -> dict[str, str]:
    """Return those sentences of a verdict that name the claim which decided it, with `prefix`, the name of an included
    repository, put before that claim's id.
    """
    if claim.decided_by is None:
        return {}
    cause = prefix + claim.decided_by
    detail = claim.detail.replace(f"rests on {claim.decided_by}", f"rests on {cause}", 1)
    return {"detail": detail, "remedy": f"settle {cause}"}


def _unknown(claim_id: str, component: ComponentVerdict) -> ClaimVerdict:
    """Return a placeholder verdict for a claim that this repository refers to, and that the included repository
    `component` lacks or cannot show.
    """
    why = f"is not available: {component.problem}" if component.problem else "has no such claim."
    return ClaimVerdict(
        key=Kind.CLAIM.key(claim_id),
        id=claim_id,
        claim=f"A claim of the component {component.name}",
        status=GUARANTEED,
        state=State.NOT_RUN,
        meaning=State.NOT_RUN.meaning,
        detail=f"The component {component.name} {why}",
        changed=[],
        flaky=False,
        tags=[],
        file=CONFIG_PATH,
        line=1,
    )
