"""Freezes a release: judges a CI run in a clean checkout of its commit, and packs the evidence into a zip."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import NamedTuple

from evidence_site.assess.assessing import assessment_of, components_of, judge_for
from evidence_site.assess.components import Component
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Choice
from evidence_site.frozen import releases, signing
from evidence_site.model.archive import Release, ShippedFile
from evidence_site.model.assessment import Assessment
from evidence_site.model.config import (
    CONFIG_PATH,
    DEFAULT_SUBJECTS_PATH,
    REVIEWS_FOLDER,
    SIGN_OFFS_FOLDER,
    ComponentConfig,
)
from evidence_site.model.deciding import RULES_VERSION
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.text import folder_name
from evidence_site.project.checkout import Checkout
from evidence_site.project.clock import now
from evidence_site.project.git import Git
from evidence_site.project.git_scratch import checked_out

_LATER_STATEMENT = f"{releases.SIGNATURES_FOLDER}NAME.txt"
_ABOUT = f"""\
The evidence of release {{name}}, at commit {{commit}}. Open {releases.EXPORT} to read it.
If there is a {releases.REDLINE}, it shows what changed since the release before.

To check that no listed file was changed:

    sha256sum --check {releases.SUMS}

If there is a {releases.SIGNATURE}, to check who signed that list:

    ssh-keygen -Y verify -f allowed_signers -I SIGNER -n {signing.NAMESPACE} -s {releases.SIGNATURE} < {releases.SUMS}

If there is a folder {releases.SIGNATURES_FOLDER}, it has the signatures that were added later. Each is a pair of files.
NAME.txt has the digest of {releases.SUMS} and the time that the signer gave, and NAME.txt.sig signs it.
To check that it is about this release, and then who signed it:

    head -n 1 {_LATER_STATEMENT} | sha256sum --check
    ssh-keygen -Y verify -f allowed_signers -I SIGNER -n {signing.NAMESPACE} \\
        -s {_LATER_STATEMENT}.sig < {_LATER_STATEMENT}

You write allowed_signers yourself. Each line has a signer's name, which is SIGNER above, and their public key.

If there is a folder {releases.PRIVATE_FOLDER}, to check the attachments in it:

    sha256sum --check {releases.PRIVATE_SUMS}

In a clone of the repository, `evidence-site verify` does all this, and derives the verdicts again.
"""
_SIGN_OFFS = f"{releases.REPOSITORY_FOLDER}{SIGN_OFFS_FOLDER}/"
_SIGN_OFF_RECORD = re.compile(rf"(?:{releases.COMPONENTS_FOLDER}[^/]+/)*{re.escape(_SIGN_OFFS)}[^/]+\.json")


class RedRuns(NamedTuple):
    """The other CI runs in which a test failed, of a release's commit or of the commit at which an included repository
    is pinned.
    """

    descriptions: list[str]
    # By the time of each that came after the frozen run: the claims that failed in it.
    later: dict[str, list[str]]


class JudgedCommit(NamedTuple):
    """The result of judging a CI artifact in a clean, temporary checkout of the commit that it tested."""

    workspace: Workspace
    artifact: Artifact
    assessment: Assessment
    components: Mapping[str, Component]


class ComponentFiles(NamedTuple):
    """The committed files that the verdicts of included repositories (components) rest on, by their names in a release.

    `public` may be stored with this repository. `private` has the attachments of private components' sign-offs.
    """

    public: dict[str, bytes]
    private: dict[str, bytes]


class AuditorsPack(NamedTuple):
    """A release's HTML comparison with the previous release, and the spreadsheets that claims were imported from.

    `files` has them by their names in the zip. The other fields go into the release's summary.
    """

    files: dict[str, bytes]
    redline_against: str | None
    sheets: dict[str, bool]


# The export and the matrix, by their names in a release.
Render = Callable[[JudgedCommit, Release], dict[str, bytes]]


@contextmanager
def judge_at_its_commit(
    git: Git, artifact: Artifact, day: date, *, lasting: bool, failed_later: Mapping[str, Sequence[str]] | None = None
) -> Iterator[JudgedCommit]:
    """Check out the commit that a CI artifact tested in a temporary folder, and work out the claims' verdicts there as
    of `day`.

    With `lasting`, only that commit's own history counts, so that any clone comes to the same verdicts.
    """
    with checked_out(git, artifact.manifest.commit, own_history_only=lasting) as scratch:
        choice = Choice(artifact, doubts=artifact.doubts, failed_later=failed_later or {})
        judge = judge_for(Workspace(Checkout(scratch)).as_of(day), choice)
        components = components_of(judge, choice)
        yield JudgedCommit(judge.workspace, artifact, assessment_of(judge, choice, components), components)


def with_its_components(workspace: Workspace, choice: Choice) -> Artifact:
    """Return the chosen CI artifact with the artifacts of the repository's components (other repositories that it
    includes) packed inside it.
    """
    assert choice.artifact is not None
    found = components_of(judge_for(workspace, choice), choice) if workspace.config.components else {}
    artifact = choice.artifact.carrying({name: one.artifact for name, one in found.items() if one.artifact})
    return replace(artifact, doubts=choice.doubts)


def shipped_file(file: Path) -> tuple[ShippedFile, bytes | None]:
    """Describe a file that is attached to a release, and return its content too if it is small enough to keep."""
    if not file.is_file():
        raise Missing(f"{file}: no such file to attach.")
    if not file.name.isprintable() or "\\" in file.name:
        raise Refused(f"{file.name!r} cannot be a name in a list of digests. Rename it.")
    with file.open("rb") as stream:
        digest, size = hashlib.file_digest(stream, "sha256").hexdigest(), file.stat().st_size
    data = file.read_bytes() if size <= releases.SHIPPED_BYTES else None
    return ShippedFile(name=file.name, sha256=digest, bytes=size, included=data is not None), data


def needs_more_history(judged: JudgedCommit) -> bool:
    """Tell whether a verdict rests on a commit that is missing from this clone, which is shallow."""
    git, claims = judged.workspace.git, judged.assessment.evidence.report.claims
    commits = {route.execution.commit for claim in claims for route in claim.routes if route.execution}
    return git.is_shallow and git.known_commits(commits) != commits


def committed_files(workspace: Workspace) -> dict[str, bytes]:
    """Return the committed files that a release keeps a copy of, by their names in it: claims, settings, features and
    rules, the CI gate's baseline, sign-offs and reviews.
    """
    committed = workspace.checkout.committed
    named = {CONFIG_PATH, workspace.config.baseline, *committed.files.within(SIGN_OFFS_FOLDER)}
    named.update(committed.files.within(REVIEWS_FOLDER))
    named.update(place.file for place in workspace.claims.places.values())
    for pattern in workspace.config.subjects or [DEFAULT_SUBJECTS_PATH]:
        named.update(committed.files.matching(pattern))
    return {releases.REPOSITORY_FOLDER + path: data for path in named if (data := committed.read(path)) is not None}


def component_files(workspace: Workspace) -> ComponentFiles:
    """Collect what a release keeps of the repositories that this one includes (its components).

    Of a component whose source is private, that is only its sign-offs, and the digests of their attachments.
    """
    found = ComponentFiles({}, {})
    for name, table in workspace.config.components.items():
        for path, data in _files_of_component(workspace, table).items():
            in_release = f"{releases.COMPONENTS_FOLDER}{name}/{path}"
            if (table.source and path.startswith(releases.REPOSITORY_FOLDER)) or _SIGN_OFF_RECORD.fullmatch(path):
                found.public[in_release] = data
            elif _SIGN_OFFS in path:
                found.private[releases.PRIVATE_FOLDER + in_release] = data
    if found.private:
        found.public[releases.PRIVATE_SUMS] = releases.sums_of(found.private)
    return found


def _files_of_component(workspace: Workspace, table: ComponentConfig) -> dict[str, bytes]:
    """Return a component's committed files and those of its own components, named as in a release of that component."""
    files: dict[str, bytes] = {}
    # A component that cannot be read has no verdict to rest on anything, and the release says so.
    with suppress(EvidenceError):
        if table.path:
            inner = workspace.component(table.path)
            nested = component_files(inner)
            files = committed_files(inner) | nested.public | nested.private
        elif packed := workspace.checkout.committed.read(table.release or "", releases.RELEASE_BYTES):
            files = releases.unzipped(packed)
    return {path.removeprefix(releases.PRIVATE_FOLDER): data for path, data in files.items()}


def with_private_files(git: Git, commit: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Add to the files of a release of `commit` those of its private attachments that this clone can read."""
    if releases.PRIVATE_SUMS not in files or not git.known_commits([commit]):
        return dict(files)
    with checked_out(git, commit, own_history_only=True) as scratch:
        private = component_files(Workspace(Checkout(scratch))).private
    return {**files, **releases.intact_private_files({**files, **private})}


def freeze(
    name: str,
    judged: JudgedCommit,
    render: Render,
    pack: AuditorsPack,
    *,
    key: Path | None,
    red_runs: RedRuns,
    attached: Sequence[Path],
) -> tuple[Release, bytes]:
    """Build a release, a permanent copy of the evidence for one commit, and return its summary and the bytes of its
    zip.

    `key` signs it, `red_runs` describe other runs of the commit that failed, and `attached` are the files that were
    shipped.
    """
    workspace, shipped = judged.workspace, [*map(shipped_file, attached)]
    if len({folder_name(file.name) for file in attached}) < len(attached):
        raise Refused("Two attached files have one name. Rename one.")
    release = Release(
        name=name,
        frozen_at=now(),
        as_of=workspace.today,
        rules=RULES_VERSION,
        signed=key is not None,
        red_runs=red_runs.descriptions,
        failed_later=red_runs.later or None,
        shipped=[file for file, _ in shipped],
        redline_against=pack.redline_against,
        sheets=pack.sheets,
        **releases.summary_of(judged.assessment.evidence),
    )
    files = {
        releases.ABOUT: _ABOUT.format(name=name, commit=release.commit).encode(),
        releases.SUMMARY: release.to_json().encode(),
        releases.EVIDENCE: judged.assessment.evidence.to_json().encode(),
        **render(judged, release),
        **{releases.SHIPPED_FOLDER + file.name: data for file, data in shipped if data is not None},
        **{releases.ARTIFACT_FOLDER + file: data for file, data in judged.artifact.folder_files.items()},
        **committed_files(workspace),
        **component_files(workspace).public,
        **pack.files,
    }
    files[releases.SUMS] = releases.sums_of(files)
    if key:
        files[releases.SIGNATURE] = signing.sign(files[releases.SUMS], key)
    if len(files) > releases.RELEASE_FILES:
        raise Refused(f"The release would have more than the limit of {releases.RELEASE_FILES:,} files.")
    return release, releases.zipped(files)
