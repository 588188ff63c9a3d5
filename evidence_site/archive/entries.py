"""One run's verdicts as an entry of the archive, and the way back."""

import hashlib
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from pydantic import ValidationError

from evidence_site.archive.branch import Branch
from evidence_site.assess.publishing import Publication
from evidence_site.ci.artifact import Artifact
from evidence_site.model import limits
from evidence_site.model.archive import (
    LETTERS,
    QUALIFIED,
    Changes,
    CommitRange,
    Entry,
    FrozenClaim,
    Roster,
    wording_digest,
)
from evidence_site.model.claims import GUARANTEED
from evidence_site.model.errors import Refused
from evidence_site.model.report import ClaimVerdict
from evidence_site.model.states import State
from evidence_site.model.text import decode
from evidence_site.project.files import Model, parse_json, validate_stored

ENTRY_BYTES = 16 * limits.MIB
ENTRIES = "entries/"
SUPPORTED = "".join(letter for state, letter in LETTERS.items() if state.supports) + QUALIFIED

_PATH = re.compile(r"entries/../([0-9a-f]+)-[0-9a-f]+\.json")


@dataclass(frozen=True)
class Recorded:
    path: str
    entry: Entry
    roster: Roster


def roster_of(claims: Iterable[ClaimVerdict | FrozenClaim]) -> tuple[Roster, str]:
    """And the letters of their states. By id, so that moving a claim in its file changes neither."""
    ordered = sorted(claims, key=lambda claim: claim.id)
    letters = (_letter(claim).upper() if claim.status == GUARANTEED else _letter(claim) for claim in ordered)
    return Roster(ids=[c.id for c in ordered], wordings=[wording_digest(c.claim) for c in ordered]), "".join(letters)


def _letter(claim: ClaimVerdict | FrozenClaim) -> str:
    qualified = isinstance(claim, ClaimVerdict) and claim.state is State.PROVEN and not claim.looks_green
    return QUALIFIED if qualified else LETTERS[claim.state]


def record_of(publication: Publication, artifact: Artifact) -> Recorded:
    """For a publication of the artifact's own commit."""
    manifest, claims = artifact.manifest, publication.evidence.report.claims
    roster, states = roster_of(claims)
    entry = Entry(
        commit=manifest.commit,
        run=manifest.run,
        produced_at=manifest.produced_at,
        state=publication.evidence.state,
        roster=hashlib.sha256(_roster_bytes(roster)).hexdigest(),
        states=states,
        flaky=[claim.id for claim in claims if claim.flaky],
    )
    return Recorded(f"{_prefix(manifest.commit)}{_run_name(artifact)}.json", entry, roster)


def _prefix(commit: str) -> str:
    return f"{ENTRIES}{commit[:2]}/{commit}-"


def _run_name(artifact: Artifact) -> str:
    """Its stamps tell a rerun from a second `collect` of the same results, which the run's id does not on GitLab."""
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


def with_place_among(paths: Iterable[str], recorded: Recorded) -> Recorded:
    """The clock tells only seconds, so an entry also says how many of its commit came before it."""
    prefix = _prefix(recorded.entry.commit)
    sequence = sum(path.startswith(prefix) for path in paths)
    return Recorded(recorded.path, recorded.entry.model_copy(update={"sequence": sequence}), recorded.roster)


def files_of(branch: Branch, records: Iterable[Recorded]) -> dict[str, bytes]:
    """Those that the branch lacks."""
    files: dict[str, bytes] = {}
    for recorded in (record for record in records if record.path not in branch.files and record.path not in files):
        entry = with_place_among([*branch.files, *files], recorded).entry
        files |= {recorded.path: entry.to_json().encode(), _roster_path(entry.roster): _roster_bytes(recorded.roster)}
    return files


def parse(model: type[Model], data: bytes, name: str) -> Model:
    with suppress(ValidationError):
        return model.model_validate_json(data, strict=True)
    # The slower way says what is wrong.
    return validate_stored(model, parse_json(decode(data, name), name), name)


def read_entries(branch: Branch, commits: set[str], unreadable: list[str]) -> Iterator[Recorded]:
    """Those of these commits. A sentence on each that cannot be read is added to `unreadable`."""
    rosters: dict[str, Roster] = {}
    for path in (path for path in branch.files if path.startswith(ENTRIES)):
        named = _PATH.fullmatch(path)
        try:
            if not named:
                raise Refused("no entry is named so.")
            if named[1] not in commits:
                continue
            entry = parse(Entry, branch.read(path, ENTRY_BYTES), "it")
            if entry.roster not in rosters:
                rosters[entry.roster] = _read_roster(branch, entry.roster)
            if entry.commit != named[1] or len(entry.states) != len(rosters[entry.roster].ids):
                raise Refused("it does not fit its name, or its list of claims.")
            yield Recorded(path, entry, rosters[entry.roster])
        except Refused as error:
            unreadable.append(f"The entry {path} of {branch.name} is unreadable: {str(error).removeprefix('it: ')}")


def _read_roster(branch: Branch, digest: str) -> Roster:
    path = _roster_path(digest)
    data = branch.read(path, ENTRY_BYTES)
    if hashlib.sha256(data).hexdigest() != digest:
        raise Refused(f"{path}: it does not have the digest in its name.")
    return parse(Roster, data, path)


def changes_between(span: CommitRange, earlier: tuple[Roster, str], later: tuple[Roster, str]) -> Changes:
    before, after = (
        {claim: pair for claim, *pair in zip(roster.ids, roster.wordings, letters, strict=True)}
        for roster, letters in (earlier, later)
    )
    guarantees = {claim: letter for claim, (_, letter) in after.items() if letter.isupper()}
    held = {claim for claim, (_, letter) in before.items() if letter in SUPPORTED.upper()}
    lost = [claim for claim, letter in guarantees.items() if claim in held and letter not in SUPPORTED.upper()]
    return Changes(
        span=span,
        added=[claim for claim in after if claim not in before],
        removed=[claim for claim in before if claim not in after],
        reworded=[claim for claim in after if claim in before and before[claim][0] != after[claim][0]],
        withdrawn=[claim for claim, (_, letter) in before.items() if letter.isupper() and claim not in guarantees],
        lost=lost,
        broken=[claim for claim in lost if guarantees[claim] == "F"],
        gained=[claim for claim, letter in guarantees.items() if claim not in held and letter in SUPPORTED.upper()],
    )
