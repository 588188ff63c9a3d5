"""Checks a release without its repository: its digests, its signatures, and that its files agree with each other."""

import csv
import hashlib
import io
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from evidence_site.ci.artifact import Artifact
from evidence_site.ci.unpacking import artifact_of
from evidence_site.frozen import releases, signing
from evidence_site.model.archive import Release, Signature, Verification
from evidence_site.model.artifact import Evidence
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.text import decode
from evidence_site.model.words import count
from evidence_site.project.files import parse_stored

Files = Mapping[str, bytes]
_REQUIRED = (releases.SUMMARY, releases.EVIDENCE, releases.EXPORT, releases.MATRIX)
_SINCE_RULES_2 = ("reviewed", "open_requirements", "components")


class FrozenEvidence(NamedTuple):
    """The parsed contents of a release's zip: its summary, its verdicts and its CI artifact."""

    release: Release
    evidence: Evidence
    artifact: Artifact


def statement(sums: bytes, time: str) -> bytes:
    """Return the text that a later signature of a release signs: the digest of its checksums, and the time."""
    return f"{hashlib.sha256(sums).hexdigest()}  {releases.SUMS}\nsigned at {time}\n".encode()


def check_files(files: Files, signers: str | None) -> tuple[Verification, FrozenEvidence | None]:
    """Check a release's unpacked files, and return the findings with the contents, if those can be read.

    `signers` is the text of an `allowed_signers` file.
    """
    found = Verification(mismatches=releases.digest_faults(files))
    found.mismatches += [f"{name} is missing." for name in _REQUIRED if name not in files and not found.mismatches]
    if found.mismatches:
        return found, None
    listed = count(len(releases.listed_files(files)), "file")
    found.checked.append(f"All {listed} have their digests in {releases.SUMS}, and none is missing or added.")
    _check_private_files(found, files)
    try:
        return found, _check_contents(found, files, signers)
    except EvidenceError as error:
        found.mismatches.append(str(error))
        return found, None


def _check_private_files(found: Verification, files: Files) -> None:
    """Add to `found` how many attachments of private components this copy of a release has, and how many it lacks."""
    intact = releases.intact_private_files(files)
    if intact:
        found.checked.append(f"{releases.PRIVATE_SUMS} has the digests of {count(len(intact), 'private attachment')}.")
    if absent := releases.private_digests(files).keys() - intact.keys():
        found.not_checked.append(
            f"{count(len(absent), 'attachment')} of private components' sign-offs: this copy has only the digests. "
            "`evidence-site release NAME --out FILE.zip` writes a copy with the files."
        )


def _check_contents(found: Verification, files: Files, signers: str | None) -> FrozenEvidence:
    release = parse_stored(Release, files[releases.SUMMARY], releases.SUMMARY)
    found.name, found.commit, found.remarks = release.name, release.commit, release.remarks
    found.state, found.guarantees = release.state, release.guarantees
    found.qualified_guarantees = release.qualified_guarantees
    _check_signatures(found, release, files, signers)
    evidence = parse_stored(Evidence, files[releases.EVIDENCE], releases.EVIDENCE)
    artifact = artifact_of(releases.below(releases.ARTIFACT_FOLDER, files))
    if {artifact.manifest.commit, evidence.published_commit} != {release.commit}:
        raise Refused(f"The artifact, {releases.EVIDENCE} and {releases.SUMMARY} are not all of one commit.")
    found.mismatches += _disagreements(release, evidence, files)
    if release.rules < releases.RULES_WITH_COMPONENT_FILES:
        release = releases.completed(release, evidence)
    found.remarks, found.verdicts = release.remarks, release.verdicts
    return FrozenEvidence(release, evidence, artifact)


def _signatures(release: Release, files: Files) -> Iterator[tuple[str, bytes, str]]:
    """Yield each signature's file name, the data that it must sign, and the time that its signer gave."""
    if releases.SIGNATURE in files:
        yield releases.SIGNATURE, files[releases.SUMS], release.frozen_at
    later = {name.removesuffix(".sig") for name in files if name.startswith(releases.SIGNATURES_FOLDER)}
    for name in sorted(later):
        said = re.search(rb"signed at (\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)", files.get(name, b""))
        time = said[1].decode() if said else ""
        is_as_signed = files.get(name) == statement(files[releases.SUMS], time)
        yield f"{name}.sig", files[name] if is_as_signed else b"", time


def _check_signatures(found: Verification, release: Release, files: Files, signers: str | None) -> None:
    """Check that each signature is valid, and add to `found` who made it, if `signers` says so."""
    signatures, strangers = [*_signatures(release, files)], 0
    faults = [
        f"{name} is not a signature of this {releases.SUMS}."
        for name, data, _ in signatures
        if not (data and signing.is_valid(data, files.get(name, b"")))
    ]
    if release.signed != (releases.SIGNATURE in files):
        how = "is missing: the release was signed" if release.signed else "was added: the release was not signed"
        faults = [f"{releases.SIGNATURE} {how}."]
    found.mismatches += faults
    if faults:
        found.signature = Signature.BAD if signatures else Signature.NONE
        return
    for name, data, time in signatures:
        if signers is not None and (signer := signing.signer_of(data, files[name], signers, time)):
            found.signers.append(signer)
            found.checked.append(
                f"It is signed by {signer}. The key was allowed at {time}, by the signer's own word for the time."
            )
        else:
            strangers += 1
    found.signer = next(iter(found.signers), None)
    found.signature = Signature.ALLOWED if found.signer else Signature.UNATTRIBUTED if signatures else Signature.NONE
    if signers is None and signatures:
        found.not_checked.append("Who made it: it is signed, but any key can sign. Give `--signers FILE`.")
    elif signers is None:
        found.not_checked.append("Who made it: it is not signed, and whoever alters it can redo its digests.")
    elif not signatures:
        found.mismatches.append("It is not signed, and a file of signers asks for a signature.")
    elif not found.signer:
        found.mismatches.append("It is signed with a key that the file of signers does not allow.")
    elif strangers:
        found.not_checked.append(f"Who made {count(strangers, 'other signature')}: the file of signers does not say.")


def _disagreements(release: Release, evidence: Evidence, files: Files) -> Iterator[str]:
    """Yield a sentence for each way in which a release's summary, CSV or attached files contradict the rest of it."""
    summary, matrix = releases.summary_of(evidence), files[releases.MATRIX]
    if release.rules < releases.RULES_WITH_COMPONENT_FILES:
        del summary["signed_off"], summary["void_sign_offs"]
        for claim in summary["claims"]:
            claim.verdict = None
    if release.rules == 1:
        summary = {key: value for key, value in summary.items() if key not in _SINCE_RULES_2}
        for claim in summary["claims"]:
            claim.withheld = None
    if any(getattr(release, key) != value for key, value in summary.items()):
        yield f"{releases.SUMMARY} and {releases.EVIDENCE} give different verdicts."
    included = {
        name: hashlib.sha256(data).hexdigest() for name, data in releases.below(releases.SHIPPED_FOLDER, files).items()
    }
    if included != {file.name: file.sha256 for file in release.shipped if file.included}:
        yield f"The files in {releases.SHIPPED_FOLDER} are not those that {releases.SUMMARY} lists."
    if not _matrix_agrees(matrix, evidence):
        yield f"{releases.MATRIX} and {releases.EVIDENCE} give different verdicts."


def _matrix_agrees(matrix: bytes, evidence: Evidence) -> bool:
    # No cell is longer than its file.
    csv.field_size_limit(max(len(matrix), csv.field_size_limit()))
    rows = [*csv.DictReader(io.StringIO(decode(matrix, "", errors="replace"), newline=""))]
    claims = evidence.report.all_claims
    # An earlier version's matrix has no column for the verdict.
    return len(rows) == len(claims) and all(
        (row.get("id"), row.get("state"), row.get("current"), row.get("verdict", claim.verdict))
        == (claim.id, claim.state, str(claim.current).lower(), claim.verdict)
        for row, claim in zip(rows, claims, strict=True)
    )
