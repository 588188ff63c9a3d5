"""Packs and reads a release: one zip with a commit's evidence, which `sha256sum` and `ssh-keygen` alone can check."""

import hashlib
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from evidence_site.ci.unpacking import read_zip
from evidence_site.frozen.entries import summaries_of
from evidence_site.model.archive import CommitRange, FrozenClaim, Release, slug_of
from evidence_site.model.artifact import Evidence
from evidence_site.model.comparing import compare
from evidence_site.model.errors import Refused
from evidence_site.model.limits import MIB
from evidence_site.model.site_data import Releases, SinceRelease, StoredRelease
from evidence_site.model.states import State, totals_of
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.project.archive_branch import RELEASES, Branch
from evidence_site.project.files import parse_stored
from evidence_site.project.git import Git

SUMMARY, EVIDENCE, EXPORT, MATRIX = "release.json", "evidence.json", "evidence.html", "claims.csv"
ABOUT = "README.txt"
REDLINE, REDLINE_DATA = "redline.html", "redline.json"
# The files that claims were imported from lie below this as they do in the repository.
SHEETS_FOLDER = "sheets/"
SUMS, SIGNATURE = "SHA256SUMS", "SHA256SUMS.sig"
ARTIFACT_FOLDER = "artifact/"
# The claims and sign-offs lie below this as they do in the repository.
REPOSITORY_FOLDER = "repository/"
# Below this, each component has a folder that is laid out in the same way.
COMPONENTS_FOLDER = "components/"
# Releases of earlier rules have no such folder, and do not tell a sign-off that holds from one that does not.
RULES_WITH_COMPONENT_FILES = 3
# The attachments of private components' sign-offs. They are only in a zip that is written out for someone, never on
# the archive's branch. So SHA256SUMS lists the file that has their digests, and not the attachments themselves.
PRIVATE_FOLDER, PRIVATE_SUMS = "private/", f"{COMPONENTS_FOLDER}private.sha256"
SHIPPED_FOLDER = "shipped/"
SHIPPED_BYTES = 5 * MIB
# Those that were added after the freezing, in the zip and on the archive's branch. No digest covers them.
SIGNATURES_FOLDER = "signatures/"
RELEASE_BYTES = 100 * MIB
RELEASE_FILES = 50_000

_LATER = re.compile(rf"{SIGNATURES_FOLDER}[0-9a-f]{{16}}\.txt(?:\.sig)?")


def path_of(name: str) -> str:
    """Return the path of a release's zip on the archive's branch."""
    return f"{RELEASES}{slug_of(name)}.zip"


def names_in(branch: Branch) -> list[str]:
    """List the releases on the archive's branch, by the names of their files."""
    return [path.removeprefix(RELEASES).removesuffix(".zip") for path in branch.files if path.startswith(RELEASES)]


def is_sheet(name: str) -> bool:
    """Tell whether a file of a release is one that its claims, or those of a component, were imported from."""
    return bool(re.match(f"(?:{COMPONENTS_FOLDER}[^/]+/)?{SHEETS_FOLDER}", name))


def sums_of(files: Mapping[str, bytes]) -> bytes:
    """Return the content of a SHA256SUMS file for these files."""
    return "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in sorted(files.items())).encode()


def zipped(files: Mapping[str, bytes]) -> bytes:
    """Pack files into a reproducible zip: the same files always give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = b"A release's evidence, frozen by evidence-site."
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unzipped(data: bytes) -> dict[str, bytes]:
    """Return the files of a release's zip by name. A damaged or oversized zip is refused."""
    return read_zip(data, RELEASE_FILES, "Get the release again from whoever made it.")


def below(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files inside `folder`, with that folder taken off their names."""
    return {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}


def _digests_in(sums: bytes) -> dict[str, str]:
    """Parse a file in the format of `sha256sum`, and return the digests by file name."""
    return {line[66:]: line[:64] for line in sums.decode(errors="replace").split("\n") if line}


def private_digests(files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the digest of each private attachment of a release by its name, whether this copy has the file or not."""
    return _digests_in(files.get(PRIVATE_SUMS, b""))


def intact_private_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the private attachments among a release's files that have the digests which the release recorded."""
    return {
        name: files[name]
        for name, digest in private_digests(files).items()
        if name.startswith(PRIVATE_FOLDER) and name in files and hashlib.sha256(files[name]).hexdigest() == digest
    }


def listed_files(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Return the files that SHA256SUMS must list: all but itself, the signatures and intact private attachments."""
    unlisted = {SUMS, SIGNATURE, *intact_private_files(files)}
    return {name: data for name, data in files.items() if name not in unlisted and not _LATER.fullmatch(name)}


def signatures_folder(name: str) -> str:
    """Return the folder on the archive's branch for signatures that were added to a release later."""
    return f"{SIGNATURES_FOLDER}{slug_of(name)}/"


def stored_zip(branch: Branch, path: str) -> bytes:
    """Read a release's zip from the archive's branch, and put into it the signatures that were added later."""
    data, folder = branch.read(path, RELEASE_BYTES), signatures_folder(path.removeprefix(RELEASES).removesuffix(".zip"))
    later = {
        SIGNATURES_FOLDER + p.removeprefix(folder): branch.read(p, MIB) for p in branch.files if p.startswith(folder)
    }
    return zipped(unzipped(data) | later) if later else data


def digest_faults(files: Mapping[str, bytes]) -> list[str]:
    """Compare a release's files with its SHA256SUMS, and describe each that is missing, added or altered."""
    if SUMS not in files:
        return [f"{SUMS} is missing."]
    content = listed_files(files)
    expected = sums_of(content)
    if files[SUMS] == expected:
        return []
    listed, found = _digests_in(files[SUMS]), _digests_in(expected)
    listed |= {name: digest for name, digest in private_digests(files).items() if name in found}
    faults = [f"{name} is missing." for name in listed if name not in found]
    faults += (f"{name} was added." for name in found if name not in listed)
    faults += (f"{name} does not have its digest." for name in found if listed.get(name, found[name]) != found[name])
    return faults or [f"{SUMS} was altered."]


def read_releases(git: Git, name: str) -> Releases:
    """Read all releases on the branch `name`, newest first, each with what changed since the one before."""
    branch, found = Branch(git, name), Releases()
    for path in (path for path in branch.files if path.startswith(RELEASES)):
        try:
            data = stored_zip(branch, path)
            files = unzipped(data)
            if faults := digest_faults(files) or [f"{n} is missing." for n in (SUMMARY, EXPORT) if n not in files]:
                raise Refused(faults[0])
            release = parse_stored(Release, files[SUMMARY], SUMMARY)
            if path != path_of(release.name):
                raise Refused(f"it calls itself {release.name}.")
            if release.rules < RULES_WITH_COMPONENT_FILES and EVIDENCE in files:
                release = completed(release, parse_stored(Evidence, files[EVIDENCE], EVIDENCE))
            is_signed = SIGNATURE in files or any(_LATER.fullmatch(file) and file.endswith(".sig") for file in files)
            found.newest_first.append(StoredRelease(release=release, zip=data, export=files[EXPORT], signed=is_signed))
        except Refused as error:
            found.warnings.append(f"The release {path} of {branch.name} is unreadable: {error}")
    # The clock tells only seconds, and of two releases in one the later has the longer history.
    known = git.known_commits(stored.release.commit for stored in found.newest_first)
    order = {commit: place for place, commit in enumerate(git.newest_first(known))}
    found.newest_first.sort(key=lambda s: (s.release.frozen_at, -order.get(s.release.commit, 0)), reverse=True)
    for place, later in enumerate(found.newest_first):
        if earlier := nearest_release(git, later.release.commit, found.newest_first, before=place):
            later.since = since_release(earlier, later.release.commit, later.release.claims)
    return found


def nearest_release(git: Git, commit: str, stored: Sequence[StoredRelease], before: int = -1) -> Release | None:
    """Find the release of `commit` or of its nearest ancestor.

    Of the releases of `commit` itself, only those after the index `before` in `stored` count.
    """
    by_commit = {
        one.release.commit: one.release
        for place, one in reversed([*enumerate(stored)])
        if one.release.commit != commit or place > before
    }
    if not git.known_commits([commit]):
        return None
    ancestors = git.contained_in(commit, git.known_commits(by_commit))
    return next((by_commit[ancestor] for ancestor in git.newest_first(ancestors)), None)


def since_release(earlier: Release, commit: str, claims: Sequence[ClaimVerdict | FrozenClaim]) -> SinceRelease:
    """Compare the claims at `commit` with those of an earlier release."""
    span = CommitRange(after=earlier.commit, until=commit)
    return SinceRelease(name=earlier.name, changes=compare(span, summaries_of(earlier.claims), summaries_of(claims)))


def frozen_claims(claims: Iterable[ClaimVerdict]) -> list[FrozenClaim]:
    """Reduce claims to what a release's summary keeps of them: id, wording, status and verdict."""
    return [
        FrozenClaim(
            id=c.id, claim=c.claim, status=c.status, state=c.state, withheld=c.withheld or None, verdict=c.verdict
        )
        for c in claims
    ]


def completed(release: Release, evidence: Evidence) -> Release:
    """Return the summary of a release that an earlier version wrote, with the fields that it lacks filled in from the
    release's evidence.
    """
    report = evidence.report
    return release.model_copy(update={"claims": frozen_claims(report.claims), **_sign_offs(report.all_claims)})


def _sign_offs(claims: Iterable[ClaimVerdict]) -> dict[str, dict[str, str]]:
    """Split the manually tested claims into those whose sign-offs are all still valid, and the others."""
    holding, void = {}, {}
    for claim in claims:
        for route in claim.routes:
            if not route.sign_off:
                continue
            who = f"{route.sign_off.by}, {route.sign_off.on}"
            if route.state is State.FAILING:
                void[claim.id] = f"failed: {who}"
            elif route.state.supports:
                holding[claim.id] = who
            else:
                void.setdefault(claim.id, f"{'expired' if route.sign_off.expired else 'outdated'}: {who}")
    return {"signed_off": {claim: who for claim, who in holding.items() if claim not in void}, "void_sign_offs": void}


def _reviewers(claim: ClaimVerdict) -> str:
    """Name everyone whose review of a claim holds, each with its day. A release made by version 0.2.0 names only one
    reviewer, in the field `review`.
    """
    reviews = claim.reviews or filter(None, [claim.review])
    return "; ".join(f"{review.by}, {review.on}" for review in reviews if review.holds)


def summary_of(evidence: Evidence) -> dict[str, Any]:
    """Return the fields of a release's summary, `release.json`, that are copied from its full report, so that listing
    releases need not read that.
    """
    report = evidence.report
    guarantees = [claim for claim in report.claims if claim.guaranteed]
    return {
        "commit": evidence.published_commit,
        "state": evidence.state,
        "guarantees": totals_of(claim.state for claim in guarantees),
        "qualified_guarantees": sum(claim.state is State.PROVEN and not claim.green for claim in guarantees),
        "claims": frozen_claims(report.claims),
        **_sign_offs(report.all_claims),
        "reviewed": {claim.id: who for claim in report.claims if (who := _reviewers(claim))},
        "open_requirements": report.open_requirements,
        "components": {one.name: one.commit or "" for one in report.components or ()},
    }
