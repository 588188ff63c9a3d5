"""Chooses which CI artifact to use for the checked-out commit: by git history, never by upload time."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evidence_site.ci.artifact import FOLDER_NAMES, Artifact, component_paths, read_artifact, read_manifest
from evidence_site.ci.services.remote import Expired, ServiceError
from evidence_site.model.artifact import CASES, MANIFEST, RECORD, Manifest
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.words import short
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git

NEAREST_COMMITS = 5
DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."


@dataclass(frozen=True)
class Candidate:
    """A CI artifact that could be chosen as the evidence for a commit. Its commit is known, and its content is loaded
    only on demand.
    """

    label: str
    commit: str
    # Compared among the candidates of one commit only. The greatest is the newest.
    age: tuple[str, int]
    # Raises EvidenceError if it cannot be read.
    load: Callable[[], Artifact]


@dataclass
class Choice:
    """The result of choosing a CI artifact: the chosen one or why there is none, and what was passed over."""

    artifact: Artifact | None = None
    # Why there is none.
    reason: str | None = None
    passed_over: list[str] = field(default_factory=list)
    # Why a newer result than the chosen one may exist unseen. With any, the publication is at best `unknown`.
    doubts: list[str] = field(default_factory=list)
    # All that were offered, as some may be a component's.
    others: list[Candidate] = field(default_factory=list)
    # For a release: by the time of each later run that failed, the claims that failed in it.
    failed_later: Mapping[str, Sequence[str]] = field(default_factory=dict)
    # Those that were tried and could not be read.
    unread: list["Unread"] = field(default_factory=list)


class Unread(NamedTuple):
    """A CI artifact that could not be loaded, with the error. As text, it is a sentence that says so."""

    candidate: Candidate
    error: EvidenceError

    @property
    def expired(self) -> bool:
        return isinstance(self.error, Expired)

    def __str__(self) -> str:
        return f"{self.candidate.label} is unreadable: {self.error}"


def choose(checkout: Checkout, candidates: Iterable[Candidate], unreadable: Sequence[str] = ()) -> Choice:
    """Choose the artifact of HEAD, or of its nearest ancestor, from candidates of any commit.

    `unreadable` has a sentence on each artifact whose commit and age are not known. Any of those may be the newest.
    """
    git, head = checkout.git, checkout.require_head()
    by_commit = defaultdict(list)
    for candidate in candidates:
        by_commit[candidate.commit].append(candidate)
    ancestors = git.contained_in(head, git.known_commits(by_commit))
    foreign = by_commit.keys() - ancestors
    if foreign:
        foreign -= _commits_of_submodules(checkout, foreign)
    unrelated = (
        f"{by_commit[commit][0].label} is of {short(commit)}, which is not in this history."
        for commit in sorted(foreign)
    )
    groups = (by_commit[commit] for commit in git.nearest_first(head, ancestors))
    choice = choose_in_order(checkout, groups, unreadable, unrelated)
    choice.others = [candidate for group in by_commit.values() for candidate in group]
    return choice


def _commits_of_submodules(checkout: Checkout, commits: set[str]) -> set[str]:
    """Return those of the commits that one of the checked-out submodules has."""
    folders = (checkout.root / path for path in checkout.submodules)
    return {commit for folder in folders if (folder / ".git").exists() for commit in Git(folder).known_commits(commits)}


def choose_in_order(
    checkout: Checkout, groups: Iterable[list[Candidate]], unreadable: Sequence[str] = (), unrelated: Iterable[str] = ()
) -> Choice:
    """Choose a CI artifact from groups of candidates, one group for each commit, with the nearest commit first.

    A group is not read before it is needed. `unrelated` has a sentence on each artifact from outside this history.
    """
    choice = Choice()
    readable = ((group, found) for group in groups if (found := _newest_readable(group, choice.unread)))
    nearer_reruns: list[Candidate] = []
    for group, artifact in islice(readable, NEAREST_COMMITS):
        # A complete run beats a nearer incomplete one, but never hides a nearer failure.
        if choice.artifact is None or (artifact.complete and not any(map(_recorded_a_failure, nearer_reruns))):
            choice.artifact = artifact
            choice.doubts = [*map(doubt_from, unreadable), *map(doubt_from, choice.unread), *artifact.doubts]
        if artifact.complete or artifact.failures:
            break
        if len(group) > 1:
            nearer_reruns += group
    choice.passed_over = [*unreadable, *map(str, choice.unread), *unrelated]
    if choice.artifact is None:
        causes = choice.passed_over[:NEAREST_COMMITS]
        if checkout.git.is_shallow:
            causes.append(DEEPEN)
        choice.reason = " ".join(["No readable artifact is of this commit or its ancestors.", *causes])
    return choice


def doubt_from(cause: Unread | str) -> str:
    """Return the warning that a CI run whose artifact could not be read may have failed."""
    return f"A newer result may be a failure. {cause}"


def _newest_readable(candidates: list[Candidate], unread: list[Unread]) -> Artifact | None:
    """Load the newest readable one of a commit's CI artifacts. Those that fail to load are added to `unread`."""
    newest_first = sorted(candidates, key=lambda candidate: candidate.age, reverse=True)
    readable: list[tuple[Candidate, Artifact]] = []
    for candidate in newest_first:
        if readable and candidate.age != readable[0][0].age:
            break
        try:
            artifact = candidate.load()
            if artifact.manifest.commit != candidate.commit:
                raise Refused(f"{MANIFEST}: it is of {short(artifact.manifest.commit)}, not of its run's commit.")
            readable.append((candidate, artifact))
        except ServiceError:
            raise
        except EvidenceError as error:
            unread.append(Unread(candidate, error))
    # Where the clock cannot tell which is newer, the weaker one stands.
    return min((artifact for _, artifact in readable), key=lambda a: (not a.failures, a.complete), default=None)


def _recorded_a_failure(candidate: Candidate) -> bool:
    artifact = _newest_readable([candidate], [])
    return artifact is not None and bool(artifact.failures)


def artifact_folders(folder: Path) -> list[Path]:
    """List the artifacts under `folder`: the folder itself, or subfolders that were downloaded side by side."""
    if (folder / MANIFEST).exists():
        return [folder]
    # One that has lost its manifest is still named.
    return sorted({path.parent for name in (MANIFEST, RECORD, CASES) for path in folder.glob(f"*/{name}")}) or [folder]


def artifact_files(folders: Iterable[Path]) -> list[Path]:
    """List the path of every file that the artifacts in these folders may hold, whether it exists or not."""
    found = (one for folder in folders for one in artifact_folders(folder))
    return [folder / name for folder in found for name in (*FOLDER_NAMES, *component_paths(folder))]


def local_candidates(folders: Iterable[Path]) -> tuple[list[Candidate], list[str]]:
    """Return the artifacts in these folders as candidates, and a sentence on each with an unreadable manifest."""
    candidates, passed_over = [], []
    for folder in (found for given in folders for found in artifact_folders(given)):
        # The site shows this, so it leaves out where the folder is on this machine.
        label = f"The artifact in the folder {folder.resolve().name}"
        try:
            manifest = read_manifest(folder)
        except EvidenceError as error:
            passed_over.append(f"{label} is unreadable: {error}")
            continue
        candidates.append(candidate_of(label, manifest, partial(read_artifact, folder)))
    return candidates, passed_over


def candidate_of(label: str, manifest: Manifest, load: Callable[[], Artifact]) -> Candidate:
    """Describe a CI artifact that could be chosen, with the commit and age that its manifest gives. `load` reads the
    whole artifact.
    """
    return Candidate(label, manifest.commit, (manifest.produced_at, manifest.run.attempt if manifest.run else 1), load)
