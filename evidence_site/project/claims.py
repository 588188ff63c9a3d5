"""Loads and validates the claims files, and reports all their mistakes together."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Any

from evidence_site.model.claims import COMPONENT_MARK, STATUS_MEANINGS, Claim, ClaimsFile
from evidence_site.model.config import CONFIG_PATH, Config
from evidence_site.model.errors import Problem, Problems, nearest, suggest
from evidence_site.model.text import folder_name
from evidence_site.model.words import few
from evidence_site.project.checkout import Snapshot
from evidence_site.project.dialects import dialect_of
from evidence_site.project.yaml_loading import LocatedMapping, ParsedFile, Place, named_files

# Each hint compares an id with all the others.
_MOST_HINTS = 20


@dataclass
class Claims:
    """All of a repository's claims, by id, with where each is declared and the statuses that they may have."""

    by_id: dict[str, Claim] = field(default_factory=dict)
    places: dict[str, Place] = field(default_factory=dict)
    # Each claim's `x-` keys, as typed.
    attributes: dict[str, dict[str, Any]] = field(default_factory=dict)
    statuses: dict[str, str] = field(default_factory=lambda: dict(STATUS_MEANINGS))
    warnings: list[Problem] = field(default_factory=list)
    # The ids, each after those that it rests on.
    parts_first: list[str] = field(default_factory=list)


def load_claims(snapshot: Snapshot, config: Config) -> Claims:
    """Read all the configured claims files. Raises Problems, with the file and line of every mistake."""
    read = dialect_of(config).parse_claims
    claims = Claims()
    problems: list[Problem] = []
    files = []
    for name, text in named_files(snapshot, config.claims, "claims").items():
        try:
            files.append(read(text, name))
        except Problems as error:
            problems += error.problems

    for file in files:
        _add_file(claims, file)
    _check_across(files, claims)
    problems += (problem for file in files for problem in file.problems)
    if not problems:
        problems += _order(claims, files, config)
    if problems:
        raise Problems(problems)
    return claims


def _order(claims: Claims, files: list[ParsedFile], config: Config) -> Iterator[Problem]:
    """Sort the claims into `claims.parts_first`, so that each comes after those that it depends on by `rests_on`, and
    yield a problem for each bad link.
    """
    below = {claim.id: claim.rests_on for claim in claims.by_id.values() if claim.rests_on}
    if not below:
        claims.parts_first = list(claims.by_id)
        return
    entries = (entry for file in files for entry in _entries(file, "claims"))
    lines = {entry["id"].strip(): entry.lines.get("rests_on", entry.line) for entry in entries}

    def problem(claim: str, message: str) -> Problem:
        return Problem(claims.places[claim].file, lines.get(claim, claims.places[claim].line), message)

    unknown = ((claim, child) for claim in below for child in below[claim] if child not in claims.by_id)
    for number, (claim, child) in enumerate(unknown):
        component, is_foreign, _ = child.partition(COMPONENT_MARK)
        if not is_foreign:
            hint = ""
            if number < _MOST_HINTS and (similar := nearest(child, claims.by_id)):
                hint = f" Did you mean {similar[0]}?"
            yield problem(claim, f"{claim} rests on {child!r}, but no claim has that id.{hint}")
        elif component not in config.components:
            yield problem(claim, f"{claim} rests on {child!r}, but {CONFIG_PATH} has no [components.{component}].")
    try:
        ordered = dict.fromkeys([*TopologicalSorter(below).static_order(), *claims.by_id])
        claims.parts_first = [claim for claim in ordered if claim in claims.by_id]
    except CycleError as error:
        cycle = error.args[1][::-1]
        yield problem(
            cycle[0], f"{cycle[0]} rests on itself, by way of {few(cycle[1:], 10)}. Remove one of these links."
        )


def _add_file(claims: Claims, file: ParsedFile) -> None:
    """Validate one parsed claims file, and add its claims and statuses to `claims`."""
    if file.value == "":
        file.add(1, "the file is empty. Start it with `version: 1` and `claims: []`.")
        return
    if isinstance(file.value, LocatedMapping):
        file.value.update({key: [] for key in ("claims", "statuses") if file.value.get(key) == ""})
    claims.warnings += file.warnings
    if parsed := file.validate(ClaimsFile):
        claims.statuses |= {s.id: s.meaning or STATUS_MEANINGS.get(s.id, "") for s in parsed.statuses}
        for claim, typed in zip(parsed.claims, file.value["claims"], strict=True):
            claims.by_id[claim.id] = claim
            claims.places[claim.id] = Place(file.name, typed.line)
            claims.attributes[claim.id] = typed.own


def _entries(file: ParsedFile, section: str) -> list[LocatedMapping]:
    """Return the mappings in a top-level list of a parsed file, even if the file is not valid."""
    listed = file.value.get(section) if isinstance(file.value, LocatedMapping) else None
    return [entry for entry in listed if isinstance(entry, LocatedMapping)] if isinstance(listed, list) else []


def _check_across(files: list[ParsedFile], claims: Claims) -> None:
    """Check the claims files against each other, and note a problem for each unknown status and for each id that
    clashes with one in any file.

    It reads the unvalidated entries, so these mistakes are reported together with any others.
    """
    declared = (entry.get("id") for file in files for entry in _entries(file, "statuses"))
    statuses = {*claims.statuses, *(status.strip().lower() for status in declared if isinstance(status, str))}
    seen: dict[str, tuple[str, str]] = {}
    for file in files:
        for entry in _entries(file, "claims"):
            status, claim_id = entry.get("status"), entry.get("id")
            if isinstance(status, str) and status.strip() and status.strip().lower() not in statuses:
                step = f"{suggest(status, statuses)} More can be declared under `statuses`."
                file.add(entry.lines.get("status", entry.line), f"unknown status {status!r}. {step}")
            if not isinstance(claim_id, str):
                continue
            line, folder = entry.lines.get("id", entry.line), folder_name(claim_id)
            if folder in seen:
                other, place = seen[folder]
                clash = "is repeated from" if other == claim_id else f"would share a page with {other!r} at"
                file.add(line, f"the id {claim_id!r} {clash} {place}. Give each claim its own id.")
            seen.setdefault(folder, (claim_id, f"{file.name}:{line}"))
