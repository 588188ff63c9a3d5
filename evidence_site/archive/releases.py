"""A release's evidence as one zip, which can be checked with `sha256sum` and `ssh-keygen` alone."""

import hashlib
import io
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field

from evidence_site.archive.branch import RELEASES, Branch
from evidence_site.archive.entries import changes_between, parse, roster_of
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.unpacking import read_zip
from evidence_site.model.archive import Changes, CommitRange, Release
from evidence_site.model.errors import Refused
from evidence_site.model.limits import MIB

SUMMARY, EVIDENCE, EXPORT, MATRIX = "release.json", "evidence.json", "evidence.html", "claims.csv"
ABOUT = "README.txt"
SUMS, SIGNATURE = "SHA256SUMS", "SHA256SUMS.sig"
ARTIFACT_FOLDER = "artifact/"
# The claims and sign-offs lie below this as they do in the repository.
REPOSITORY_FOLDER = "repository/"
RELEASE_BYTES = 100 * MIB
RELEASE_FILES = 50_000


@dataclass
class StoredRelease:
    release: Release
    # The zip, and the one-file export in it.
    data: bytes
    export: bytes
    # Since the release before it.
    changes: Changes | None = None

    @property
    def slug(self) -> str:
        return slug_of(self.release.name)


@dataclass
class Releases:
    newest_first: list[StoredRelease] = field(default_factory=list)
    # On each that cannot be read.
    warnings: list[str] = field(default_factory=list)


def slug_of(name: str) -> str:
    """Fit for a file's name."""
    return name.replace("/", "-")


def path_of(name: str) -> str:
    return f"{RELEASES}{slug_of(name)}.zip"


def names_in(branch: Branch) -> list[str]:
    return [path.removeprefix(RELEASES).removesuffix(".zip") for path in branch.files if path.startswith(RELEASES)]


def sums_of(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{hashlib.sha256(data).hexdigest()}  {name}\n" for name, data in sorted(files.items())).encode()


def zipped(files: Mapping[str, bytes]) -> bytes:
    """The same files give the same bytes."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.comment = b"A release's evidence, frozen by evidence-site."
        for name, data in sorted(files.items()):
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unzipped(data: bytes) -> dict[str, bytes]:
    return read_zip(data, RELEASE_FILES, "Get the release again from whoever made it.")


def digest_faults(files: Mapping[str, bytes]) -> list[str]:
    if SUMS not in files:
        return [f"{SUMS} is missing."]
    content = {name: data for name, data in files.items() if name not in (SUMS, SIGNATURE)}
    expected = sums_of(content)
    if files[SUMS] == expected:
        return []
    listed, found = (
        {line[66:]: line[:64] for line in sums.decode(errors="replace").split("\n") if line}
        for sums in (files[SUMS], expected)
    )
    faults = [f"{name} is missing." for name in listed if name not in found]
    faults += (f"{name} was added." for name in found if name not in listed)
    faults += (f"{name} does not have its digest." for name in found if listed.get(name, found[name]) != found[name])
    return faults or [f"{SUMS} was altered."]


def read_releases(workspace: Workspace) -> Releases:
    branch, found = Branch(workspace.git, workspace.config.ci.archive), Releases()
    for path in (path for path in branch.files if path.startswith(RELEASES)):
        try:
            data = branch.read(path, RELEASE_BYTES)
            files = unzipped(data)
            if faults := digest_faults(files) or [f"{n} is missing." for n in (SUMMARY, EXPORT) if n not in files]:
                raise Refused(faults[0])
            release = parse(Release, files[SUMMARY], SUMMARY)
            if path != path_of(release.name):
                raise Refused(f"it calls itself {release.name}.")
            found.newest_first.append(StoredRelease(release, data, files[EXPORT]))
        except Refused as error:
            found.warnings.append(f"The release {path} of {branch.name} is unreadable: {error}")
    # The clock tells only seconds, and of two releases in one the later has the longer history.
    known = workspace.git.known_commits(stored.release.commit for stored in found.newest_first)
    order = {commit: place for place, commit in enumerate(workspace.git.newest_first(known))}
    found.newest_first.sort(key=lambda s: (s.release.frozen_at, -order.get(s.release.commit, 0)), reverse=True)
    for later, earlier in zip(found.newest_first, found.newest_first[1:], strict=False):
        later.changes = release_changes(earlier.release, later.release)
    return found


def release_changes(earlier: Release, later: Release) -> Changes:
    span = CommitRange(after=earlier.commit, until=later.commit)
    return changes_between(span, roster_of(earlier.claims), roster_of(later.claims))
