"""Verifies a release: checks its files, and then judges its commit again to see that the verdicts are the same."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from evidence_site.archive.freezing import (
    JudgedCommit,
    Render,
    committed_files,
    component_files,
    judge_at_its_commit,
    needs_more_history,
)
from evidence_site.ci.choosing import DEEPEN
from evidence_site.frozen import releases
from evidence_site.frozen.checking import Files, FrozenEvidence, check_files
from evidence_site.model.archive import Release, Signature, Verification
from evidence_site.model.artifact import Evidence
from evidence_site.model.deciding import RULES_VERSION
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import Execution
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import cut, short
from evidence_site.project.git import Git

# What a verdict is, as against the sentences that explain it, which any version may word anew.
_OF_THE_RUN = ("state", "current", "available", "commit", "absent", "failures", "totals", "coverage", "basis")
_OF_A_CLAIM = ("claim", "status", "state", "current", "flaky", "source", "implementation", "test", "fields")
_OF_A_REPLAY = {"commit", "outcome", "failed"}
_OF_AN_EXECUTION = {"outcome", "commit", "working_tree", "at", "origin", "counts"}

# Adds what it finds of a release's redline and sheets. It gets the release's commit if that could be judged again.
CheckPack = Callable[[Verification, FrozenEvidence, Files, Git | None, JudgedCommit | None], None]


def verify(files: Files, signers: str | None, git: Git | None, render: Render, check_pack: CheckPack) -> Verification:
    """Verify a release's unpacked files. With `git`, also derive its verdicts again from the repository."""
    found, frozen = check_files(files, signers)
    try:
        if frozen:
            with _judged_again(found, frozen, git) as judged:
                if judged:
                    _check_against_commit(found, frozen.release, frozen.evidence, files, judged, render)
                check_pack(found, frozen, files, git, judged)
    except EvidenceError as error:
        found.mismatches.append(str(error))
    found.passed = not found.mismatches
    return found


@contextmanager
def _judged_again(found: Verification, frozen: FrozenEvidence, git: Git | None) -> Iterator[JudgedCommit | None]:
    """Recompute a release's verdicts from its commit. If this clone cannot, add the reason to `found` and give None."""
    release, evidence, artifact = frozen
    if git is None:
        found.not_checked.append("The verdicts were not derived again. For that, run this in the repository.")
    elif not git.known_commits([release.commit]):
        found.not_checked.append(
            f"The verdicts were not derived again: this clone lacks the commit {short(release.commit)}. "
            f"Get it with `git fetch {git.remote} {release.commit}`."
        )
    else:
        with judge_at_its_commit(
            git, artifact, release.as_of, lasting=True, failed_later=release.failed_later
        ) as judged:
            known = {one.name for one in evidence.report.components or () if not one.problem}
            if absent := [c.verdict for name, c in judged.components.items() if c.verdict.problem and name in known]:
                found.not_checked.append(f"The verdicts were not derived again. {absent[0].problem}")
            elif needs_more_history(judged):
                found.not_checked.append(f"The verdicts were not derived again. {DEEPEN}")
            else:
                yield judged
                return
    yield None


def _check_against_commit(
    found: Verification, release: Release, evidence: Evidence, files: Files, judged: JudgedCommit, render: Render
) -> None:
    """Add to `found` each file and verdict of the release that differs from what is recomputed from the release's
    commit.
    """
    commit, altered = short(release.commit), _altered_files(release, files, judged)
    found.mismatches += (f"{name} is not as it is in the commit {commit}." for name in altered)

    frozen, derived = _verdicts(evidence), _verdicts(judged.assessment.evidence)
    differences = [
        f"{what} is {_shown(frozen.get(what))} in {releases.EVIDENCE}, and {_shown(derived.get(what))} derived again."
        for what in frozen | derived
        if frozen.get(what) != derived.get(what)
    ]
    if release.rules < RULES_VERSION:
        found.rejudged = differences
    else:
        found.mismatches += differences
    if differences and release.rules > RULES_VERSION:
        found.not_checked.append("It says that later rules than this version's judged it. Upgrade evidence-site.")
    if not differences and not altered:
        day = release.as_of
        found.checked.append(f"Derived again from the artifact at {commit}, as of {day}, the verdicts are the same.")
    if not found.mismatches:
        others = [name for name, data in render(judged, release).items() if files[name] != data]
        others += (
            [releases.EVIDENCE] if files[releases.EVIDENCE] != judged.assessment.evidence.to_json().encode() else []
        )
        if others and found.signature is not Signature.ALLOWED:
            found.not_checked.append(
                f"The wording of {', '.join(others)}: this version and clone would write other bytes. "
                "Only a signature can show that nobody changed those."
            )


def _altered_files(release: Release, files: Files, judged: JudgedCommit) -> list[str]:
    """List the release's copies of claims, settings, sign-offs and reviews that are not as its commit has them."""
    committed = committed_files(judged.workspace)
    if release.rules >= releases.RULES_WITH_COMPONENT_FILES:
        committed |= component_files(judged.workspace).public
    folders = (releases.REPOSITORY_FOLDER, releases.COMPONENTS_FOLDER)
    kept = {name: data for name, data in files.items() if name.startswith(folders) and not releases.is_sheet(name)}
    return [name for name in sorted({*kept, *committed}) if kept.get(name) != committed.get(name)]


def _verdicts(evidence: Evidence) -> dict[str, object]:
    """Flatten a release's evidence into the facts that must match when its verdicts are recomputed, each under a label
    that can start an error message.
    """
    report = evidence.report
    facts: dict[str, object] = {f"The run's {key}": getattr(evidence, key) for key in _OF_THE_RUN}
    facts["The number of doubts about the run"] = len(evidence.unconfirmed)
    facts["The count of claims by state"] = {str(state): number for state, number in report.totals.items() if number}
    facts["The list of unsupported guarantees"] = [finding.claim for finding in report.findings]
    facts["The list of failing tests that no claim names"] = report.unclaimed_failures
    facts["The list of claims"] = [claim.id for claim in report.claims]
    facts |= {f"The state of {key}": subject.state for key, subject in evidence.subjects.items()}
    facts |= {f"The commit of the component {one.name}": one.commit for one in report.components or ()}
    facts["The number of open requirements"] = report.open_requirements
    for claim in report.all_claims:
        facts |= {f"`{key}` of {claim.id}": getattr(claim, key) for key in _OF_A_CLAIM}
        facts[f"What stands beside {claim.id}"] = [(remark.kind, remark.withholds_green) for remark in claim.remarks]
        facts[f"The strength of {claim.id}"] = claim.strength and claim.strength.kind
        facts[f"The replay of {claim.id}"] = claim.replay and claim.replay.model_dump(include=_OF_A_REPLAY, mode="json")
        facts[f"Who reviewed {claim.id}"] = _reviews(claim)
        facts[f"The run behind {claim.id}"] = _run(claim.execution)
        facts[f"What the tests of {claim.id} say"] = [(r.test, str(r.state), _run(r.execution)) for r in claim.routes]
    return facts


def _reviews(claim: ClaimVerdict) -> list[tuple[str, str, bool]]:
    # A release of 0.2.0 has only `review`.
    return [(one.by, str(one.on), one.holds) for one in claim.reviews or filter(None, [claim.review])]


def _run(execution: Execution | None) -> object:
    return execution and execution.model_dump(include=_OF_AN_EXECUTION, mode="json", exclude_none=True)


def _shown(value: object) -> str:
    return "absent" if value is None else cut(str(value), 100)
