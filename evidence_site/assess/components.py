"""Other repositories whose claims this one's rest on. Each is assessed like any other, and nothing of it is run."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Candidate, Choice, candidate_of, choose
from evidence_site.ci.unpacking import artifact_of
from evidence_site.frozen import releases
from evidence_site.frozen.checking import check_files
from evidence_site.frozen.signing import signers_in
from evidence_site.model.artifact import Evidence, PublicationState
from evidence_site.model.assessment import Assessment
from evidence_site.model.claims import COMPONENT_MARK, GUARANTEED
from evidence_site.model.config import CONFIG_PATH, ComponentConfig
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.redacting import without_machine_paths
from evidence_site.model.report import ComponentVerdict
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict, Remark
from evidence_site.model.words import few, short
from evidence_site.project.archive_branch import Branch

Assess = Callable[[Workspace, Choice | None], tuple[Judge, Assessment]]


@dataclass
class Component:
    verdict: ComponentVerdict
    assessment: Assessment | None = None
    # Of a submodule.
    judge: Judge | None = None
    artifact: Artifact | None = None
    # Why the product's publication cannot be confirmed, and why a newer run of it may have failed.
    unconfirmed: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)


def assess_components(judge: Judge, choice: Choice | None, assess: Assess) -> dict[str, Component]:
    workspace, found = judge.workspace, {}
    named = {key.removeprefix("claim:") for subject in workspace.subjects.values() for key in subject.members}
    for name, table in workspace.config.components.items():
        try:
            component = (
                _of_release(name, table, judge)
                if table.release
                else _of_submodule(name, table, workspace, choice, assess)
            )
        except (EvidenceError, OSError) as error:
            problem = without_machine_paths(" ".join(str(error).split()))
            component = Component(ComponentVerdict(name=name, evidence="none", problem=problem))
            component.unconfirmed.append(f"Nothing is known of the component {name}. {problem}")
        verdict, claims = component.verdict, component.assessment.report.all_claims if component.assessment else []
        verdict.claims = [_below(name, claim) for claim in claims]
        lacking = sorted(
            {one for one in named if one.startswith(name + COMPONENT_MARK)} - {c.id for c in verdict.claims}
        )
        verdict.claims += (_unknown(claim, verdict) for claim in lacking)
        verdict.lacking = [] if verdict.problem else lacking
        found[name] = component
    return found


def _of_submodule(
    name: str, table: ComponentConfig, product: Workspace, offered: Choice | None, assess: Assess
) -> Component:
    workspace, others = product.component(table.path or ""), [*offered.others] if offered else []
    carried = offered.artifact.of_component(name) if offered and offered.artifact else {}
    candidates = [*others, *_candidate("The fetched artifact", carried)]
    # A run of the pinned commit that cannot be read may be the red one, so nothing older takes its place unremarked.
    has_pinned_run = any(one.commit == workspace.checkout.head for one in candidates)
    released = [] if has_pinned_run else [*_own_releases(workspace)]
    choice, source = choose(workspace.checkout, [*candidates, *released]), "its release" if released else "a CI run"
    if has_pinned_run and choice.artifact is None:
        raise Refused(choice.reason or "")
    judge, assessment = assess(workspace, choice)
    artifact, evidence = choice.artifact and replace(choice.artifact, doubts=choice.doubts), assessment.evidence
    said = f"{source}, at {short(evidence.commit or '')}" if artifact else "its committed ledger"
    component = Component(
        ComponentVerdict(name=name, commit=workspace.checkout.head, evidence=said), assessment, judge, artifact
    )
    component.doubts = [f"In the component {name}: {doubt}" for doubt in assessment.doubts]
    if evidence.state is PublicationState.UNKNOWN or any(one.problem for one in assessment.report.components or ()):
        component.unconfirmed.append(f"The run of the component {name} cannot be confirmed as whole and clean.")
    return component


def _candidate(label: str, files: dict[str, bytes]) -> Sequence[Candidate]:
    artifact = artifact_of(files) if files else None
    return [candidate_of(label, artifact.manifest, lambda: artifact)] if artifact else []


def _own_releases(workspace: Workspace) -> Iterator[Candidate]:
    """Those of the pinned commit. Only their runs are taken, and are judged anew."""
    name = workspace.config.ci.archive
    for stored in releases.read_releases(workspace.git, name).newest_first if Branch(workspace.git, name).tips else ():
        if stored.release.commit == workspace.checkout.head and stored.zip:
            files = releases.below(releases.ARTIFACT_FOLDER, releases.unzipped(stored.zip))
            yield from _candidate(f"The release {stored.release.name}", files)


def _of_release(name: str, table: ComponentConfig, judge: Judge) -> Component:
    def read(path: str) -> bytes:
        if (data := judge.comparer.presented.read(path, releases.RELEASE_BYTES)) is None:
            raise Missing(f"{path} is not a file that git sees.")
        return data

    signers = signers_in(read(table.signers), table.signers) if table.signers else None
    found, frozen = check_files(releases.unzipped(read(table.release or "")), signers)
    if frozen is None or found.mismatches:
        raise Refused(f"{table.release} does not verify: {found.mismatches[0]}")
    release, evidence = frozen.release, frozen.evidence
    signed = f"signed by {few(found.signers)}" if found.signers else "and nobody's signature was checked"
    detail = f"This is the verdict that was frozen on {release.as_of} in release {release.name} of {name}, {signed}."
    remark = Remark(kind="release", text=f"from release {release.name}", detail=detail)
    verdict = ComponentVerdict(name=name, commit=release.commit, evidence=f"its release {release.name}")
    component = Component(verdict, Assessment(title=name, evidence=_as_of(evidence, judge.workspace.today, remark)))
    if release.state is PublicationState.UNKNOWN:
        component.unconfirmed.append(f"The run in the release of the component {name} was not whole and clean.")
    return component


def _as_of(evidence: Evidence, today: date, remark: Remark) -> Evidence:
    """Less what has expired since. The day rose with each remark to all that rests on it."""

    def renewed(claim: ClaimVerdict) -> ClaimVerdict:
        changes: dict[str, Any] = {"remarks": [*claim.remarks, remark]}
        if claim.expires and claim.expires < today:
            detail = f"A sign-off that it rests on expired after {claim.expires}."
            changes |= {"state": State.STALE, "current": False, "meaning": State.STALE.meaning, "detail": detail}
        return ClaimVerdict(**vars(claim) | changes)

    for claims in (evidence.report.claims, *(one.claims for one in evidence.report.components or ())):
        claims[:] = map(renewed, claims)
    return evidence


def _below(name: str, claim: ClaimVerdict) -> ClaimVerdict:
    prefix = name + COMPONENT_MARK
    links = {key: [prefix + other for other in getattr(claim, key)] for key in ("rests_on", "supports")}
    own = {"id": prefix + claim.id, "decided_by": claim.decided_by and prefix + claim.decided_by}
    return claim.model_copy(update=links | own | {"strength": claim.strength.without_source()})


def _unknown(claim_id: str, component: ComponentVerdict) -> ClaimVerdict:
    return ClaimVerdict(
        id=claim_id,
        claim=f"A claim of the component {component.name}",
        status=GUARANTEED,
        state=State.NOT_RUN,
        meaning=State.NOT_RUN.meaning,
        detail=component.problem or f"The component {component.name} has no such claim.",
        changed=[],
        flaky=False,
        tags=[],
        file=CONFIG_PATH,
        line=1,
        routes=[],
    )
