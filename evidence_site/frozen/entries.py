"""Writes and reads the archive's entries. An entry is a small file with the verdicts of one CI run."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from evidence_site.ci.artifact import Artifact
from evidence_site.model import limits
from evidence_site.model.archive import Entry, FrozenClaim, Roster
from evidence_site.model.artifact import Evidence
from evidence_site.model.base import short_digest
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.comparing import ClaimSummary, Summaries
from evidence_site.model.errors import Refused
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.project.archive_branch import Branch
from evidence_site.project.change_detection import wording_digest
from evidence_site.project.files import parse_stored

ENTRY_BYTES = 16 * limits.MIB
ENTRIES = "entries/"

_PATH = re.compile(r"entries/../([0-9a-f]+)-[0-9a-f]+\.json")


@dataclass(frozen=True)
class StoredEntry:
    """One archived run: its path on the archive's branch, its verdicts, and the list of claims that they are for."""

    path: str
    entry: Entry
    roster: Roster


def roster_of(sentences: Mapping[str, str]) -> Roster:
    """Return the list of claim ids and wording digests that the archive stores, given each claim's sentence by id.
    Moving a claim in its file changes nothing.
    """
    ids = sorted(sentences)
    as_typed = [short_digest(" ".join(sentences[claim].split()).encode(errors="replace")) for claim in ids]
    return Roster(ids=ids, wordings=as_typed, prose=[wording_digest(sentences[claim]) for claim in ids])


def summaries_of(claims: Sequence[ClaimVerdict | FrozenClaim]) -> Summaries:
    """Return what `compare` needs to know of each claim of an assessment or a release, in the order of their ids."""
    wordings = roster_of({claim.id: claim.claim for claim in claims}).wordings_by_id()
    found = {
        c.id: ClaimSummary(wordings[c.id], c.status == GUARANTEED, c.state, bool(c.withheld), c.status) for c in claims
    }
    return {claim: found[claim] for claim in wordings}


def record_of(evidence: Evidence, artifact: Artifact) -> StoredEntry:
    """Return what the archive stores of a CI run, chiefly each claim's verdict. `evidence` must have been judged at the
    artifact's own commit.
    """
    manifest, claims = artifact.manifest, evidence.report.claims
    summaries = summaries_of(claims)
    roster = roster_of({claim.id: claim.claim for claim in claims})
    entry = Entry(
        commit=manifest.commit,
        run=manifest.run,
        produced_at=manifest.produced_at,
        state=evidence.state,
        roster=hashlib.sha256(_roster_bytes(roster)).hexdigest(),
        states="".join(summary.letter for summary in summaries.values()),
        withheld=[c.id for c in claims if c.withheld and c.state is not State.PROVEN] or None,
        flaky=[claim.id for claim in claims if claim.flaky],
    )
    return StoredEntry(f"{_prefix(manifest.commit)}{_run_name(artifact)}.json", entry, roster)


def _prefix(commit: str) -> str:
    return f"{ENTRIES}{commit[:2]}/{commit}-"


def _run_name(artifact: Artifact) -> str:
    """Return a digest that identifies a CI run, and differs for a rerun.

    It uses the metadata of the run's jobs, because GitLab's run id does not tell a rerun from a second `collect` of the
    same results.
    """
    run, stamps = artifact.manifest.run, artifact.record.provenance if artifact.record else []
    measured = sorted(
        f"{stamp.producer} {stamp.job} {stamp.measured_at} {[report.digest for report in stamp.all_reports]}"
        for stamp in stamps
    )
    facts = [f"{run.provider} {run.id} {run.attempt}" if run else "", *(measured or [artifact.manifest.produced_at])]
    return hashlib.sha256("\n".join(facts).encode(errors="replace")).hexdigest()[:16]


def _roster_bytes(roster: Roster) -> bytes:
    return roster.model_dump_json().encode() + b"\n"


def _roster_path(digest: str) -> str:
    return f"claims/{digest[:2]}/{digest}.json"


def with_place_among(paths: Iterable[str], recorded: StoredEntry) -> StoredEntry:
    """Number an archived CI run by how many runs of its commit are already among `paths`, so that runs of the same
    second have an order.
    """
    prefix = _prefix(recorded.entry.commit)
    sequence = sum(path.startswith(prefix) for path in paths)
    return StoredEntry(recorded.path, recorded.entry.model_copy(update={"sequence": sequence}), recorded.roster)


def files_of(branch: Branch, records: Iterable[StoredEntry]) -> dict[str, bytes]:
    """Return the files to add to the archive's git branch for those of the CI runs `records` that it does not have
    yet.
    """
    files: dict[str, bytes] = {}
    for recorded in (record for record in records if record.path not in branch.files and record.path not in files):
        entry = with_place_among([*branch.files, *files], recorded).entry
        files |= {recorded.path: entry.to_json().encode(), _roster_path(entry.roster): _roster_bytes(recorded.roster)}
    return files


def read_entries(branch: Branch, commits: set[str], unreadable: list[str]) -> Iterator[StoredEntry]:
    """Yield the archived CI runs of these commits.  A message on each that cannot be read is added to `unreadable`."""
    rosters: dict[str, Roster] = {}
    for path in (path for path in branch.files if path.startswith(ENTRIES)):
        named = _PATH.fullmatch(path)
        try:
            if not named:
                raise Refused("no entry is named so.")
            if named[1] not in commits:
                continue
            entry = parse_stored(Entry, branch.read(path, ENTRY_BYTES), "it")
            if entry.roster not in rosters:
                rosters[entry.roster] = _read_roster(branch, entry.roster)
            if entry.commit != named[1] or len(entry.states) != len(rosters[entry.roster].ids):
                raise Refused("it does not fit its name, or its list of claims.")
            yield StoredEntry(path, entry, rosters[entry.roster])
        except Refused as error:
            unreadable.append(f"The entry {path} of {branch.name} is unreadable: {str(error).removeprefix('it: ')}")


def _read_roster(branch: Branch, digest: str) -> Roster:
    path = _roster_path(digest)
    data = branch.read(path, ENTRY_BYTES)
    if hashlib.sha256(data).hexdigest() != digest:
        raise Refused(f"{path}: it does not have the digest in its name.")
    return parse_stored(Roster, data, path)
