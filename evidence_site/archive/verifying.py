"""Checks a release: its digests, its signature, its files against each other, and its verdicts against the commit."""

import csv
import io
from collections.abc import Callable, Iterator, Mapping

from evidence_site.archive import releases, signing
from evidence_site.archive.entries import parse
from evidence_site.archive.freezing import AtItsCommit, at_its_commit, needs_more_history, summary_of, terms_of
from evidence_site.ci.choosing import DEEPEN
from evidence_site.ci.unpacking import artifact_of
from evidence_site.model.archive import Release, Signature, Verification
from evidence_site.model.artifact import Evidence
from evidence_site.model.deciding import RULES_VERSION
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.ledger import Execution
from evidence_site.model.text import decode
from evidence_site.model.words import count, cut, short
from evidence_site.project.git import Git

Files = Mapping[str, bytes]
# The export and the matrix, by their names in a release.
Render = Callable[[AtItsCommit], dict[str, bytes]]

_REQUIRED = (releases.SUMMARY, releases.EVIDENCE, releases.EXPORT, releases.MATRIX)
# What a verdict is, as against the sentences that explain it, which any version may word anew.
_OF_THE_RUN = ("state", "current", "available", "commit", "absent", "failures", "totals", "coverage", "basis")
_OF_A_CLAIM = ("claim", "status", "state", "current", "flaky", "source", "implementation", "test", "fields")
_OF_AN_EXECUTION = {"outcome", "commit", "working_tree", "at", "origin", "counts"}


def verify(files: Files, signers: str | None, git: Git | None, render: Render) -> Verification:
    found = Verification(mismatches=releases.digest_faults(files))
    if not found.mismatches:
        found.checked.append(
            f"All {count(len(files.keys() - {releases.SUMS, releases.SIGNATURE}), 'file')} "
            f"have their digests in {releases.SUMS}, and none is missing or added."
        )
    found.mismatches += [f"{name} is missing." for name in _REQUIRED if name not in files and not found.mismatches]
    if not found.mismatches:
        try:
            _check_contents(found, files, signers, git, render)
        except EvidenceError as error:
            found.mismatches.append(str(error))
    found.passed = not found.mismatches
    return found


def _check_contents(found: Verification, files: Files, signers: str | None, git: Git | None, render: Render) -> None:
    release = parse(Release, files[releases.SUMMARY], releases.SUMMARY)
    found.name, found.commit = release.name, release.commit
    found.state, found.guarantees = release.state, release.guarantees
    found.qualified_guarantees = release.qualified_guarantees
    _check_signature(found, release, files, signers)

    evidence = parse(Evidence, files[releases.EVIDENCE], releases.EVIDENCE)
    artifact = artifact_of(_below(releases.ARTIFACT_FOLDER, files))
    if {artifact.manifest.commit, evidence.published_commit} != {release.commit}:
        raise Refused(f"The artifact, {releases.EVIDENCE} and {releases.SUMMARY} are not all of one commit.")
    found.mismatches += _disagreements(release, evidence, files[releases.MATRIX])

    if git is None:
        found.not_checked.append("The verdicts were not derived again. For that, run this in the repository.")
    elif not git.known_commits([release.commit]):
        found.not_checked.append(
            f"The verdicts were not derived again: this clone lacks the commit {short(release.commit)}. "
            f"Get it with `git fetch {git.remote} {release.commit}`."
        )
    else:
        with at_its_commit(git, artifact, release.as_of, lasting=True) as judged:
            if needs_more_history(judged):
                found.not_checked.append(f"The verdicts were not derived again. {DEEPEN}")
            else:
                _check_against_commit(found, release, evidence, files, judged, render)


def _check_signature(found: Verification, release: Release, files: Files, signers: str | None) -> None:
    sums, signature = files[releases.SUMS], files.get(releases.SIGNATURE)
    if signature is None:
        if release.signed:
            found.mismatches.append(f"{releases.SIGNATURE} is missing: the release was signed.")
        elif signers is not None:
            found.mismatches.append("It is not signed, and --signers asks for a signature.")
        else:
            found.not_checked.append("Who made it: it is not signed, and whoever alters it can redo its digests.")
        return
    found.signature = Signature.BAD
    if not release.signed:
        found.mismatches.append(f"{releases.SIGNATURE} was added: the release was not signed.")
    elif not signing.fits(sums, signature):
        found.mismatches.append(f"{releases.SIGNATURE} is no signature of this {releases.SUMS}.")
    elif signers is None:
        found.signature = Signature.UNATTRIBUTED
        found.not_checked.append("Who made it: it is signed, but any key can sign. Give `--signers FILE`.")
    elif signer := signing.signer_of(sums, signature, signers):
        found.signature, found.signer = Signature.ALLOWED, signer
        found.checked.append(f"It is signed by {signer}.")
    else:
        found.signature = Signature.UNATTRIBUTED
        found.mismatches.append("It is signed with a key that the file of signers does not allow.")


def _disagreements(release: Release, evidence: Evidence, matrix: bytes) -> Iterator[str]:
    summary = summary_of(evidence)
    for claim in summary["claims"] if release.rules == 1 else ():
        claim.withheld = None
    if any(getattr(release, key) != value for key, value in summary.items()):
        yield f"{releases.SUMMARY} and {releases.EVIDENCE} give different verdicts."
    # No cell is longer than its file.
    csv.field_size_limit(max(len(matrix), csv.field_size_limit()))
    rows = csv.DictReader(io.StringIO(decode(matrix, "", errors="replace"), newline=""))
    listed = [(row.get("id"), row.get("state"), row.get("current")) for row in rows]
    if listed != [(claim.id, claim.state, str(claim.current).lower()) for claim in evidence.report.claims]:
        yield f"{releases.MATRIX} and {releases.EVIDENCE} give different verdicts."


def _check_against_commit(
    found: Verification, release: Release, evidence: Evidence, files: Files, judged: AtItsCommit, render: Render
) -> None:
    commit, terms = short(release.commit), terms_of(judged.judge.workspace)
    kept = {name: data for name, data in files.items() if name.startswith(releases.REPOSITORY_FOLDER)}
    altered = [name for name in sorted({*kept, *terms}) if kept.get(name) != terms.get(name)]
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
        others = [name for name, data in render(judged).items() if files[name] != data]
        others += (
            [releases.EVIDENCE] if files[releases.EVIDENCE] != judged.assessment.evidence.to_json().encode() else []
        )
        if others and found.signature is not Signature.ALLOWED:
            found.not_checked.append(
                f"The wording of {', '.join(others)}: this version and clone would write other bytes. "
                "Only a signature can show that nobody changed those."
            )


def _verdicts(evidence: Evidence) -> dict[str, object]:
    """Each fact by a name that a sentence can start with."""
    report = evidence.report
    facts: dict[str, object] = {f"The run's {key}": getattr(evidence, key) for key in _OF_THE_RUN}
    facts["The number of doubts about the run"] = len(evidence.unconfirmed)
    facts["The count of claims by state"] = {str(state): number for state, number in report.totals.items() if number}
    facts["The list of unsupported guarantees"] = [finding.claim for finding in report.findings]
    facts["The list of failing tests that no claim names"] = report.unclaimed_failures
    facts["The list of claims"] = [claim.id for claim in report.claims]
    facts |= {f"The state of {key}": subject.state for key, subject in evidence.subjects.items()}
    for claim in report.claims:
        facts |= {f"`{key}` of {claim.id}": getattr(claim, key) for key in _OF_A_CLAIM}
        facts[f"What stands beside {claim.id}"] = [(remark.kind, remark.withholds_green) for remark in claim.remarks]
        facts[f"The strength of {claim.id}"] = claim.strength and claim.strength.kind
        facts[f"The run behind {claim.id}"] = _run(claim.execution)
        facts[f"What the tests of {claim.id} say"] = [(r.test, str(r.state), _run(r.execution)) for r in claim.routes]
    return facts


def _run(execution: Execution | None) -> object:
    return execution and execution.model_dump(include=_OF_AN_EXECUTION, mode="json", exclude_none=True)


def _below(folder: str, files: Files) -> dict[str, bytes]:
    return {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}


def _shown(value: object) -> str:
    return "absent" if value is None else cut(str(value), 100)
