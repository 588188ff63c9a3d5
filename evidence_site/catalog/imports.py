"""Checks imported claims against the record of their last import, and that record against the source's files."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from evidence_site.catalog.declarations import Declarations
from evidence_site.model import limits
from evidence_site.model.base import short_digest
from evidence_site.model.claims import IMPORTED_FROM, REJECTED
from evidence_site.model.config import STATE_FOLDER
from evidence_site.model.errors import Problem, Refused
from evidence_site.model.imports import ImportRecord
from evidence_site.model.platforms import command_line, portable_path
from evidence_site.model.verdicts import Remark
from evidence_site.model.words import few
from evidence_site.project.change_detection import wording_digest
from evidence_site.project.checkout import Checkout, Commit, Snapshot
from evidence_site.project.claims import Claims
from evidence_site.project.files import parse_stored
from evidence_site.project.git import TreeEntry

IMPORTS_FOLDER = f"{STATE_FOLDER}/imports"
OUT_OF_STEP = "out_of_step"
DOORSTOP_SETTINGS = ".doorstop.yml"
# A prefix, and then a number or, after a separator, a name.
DOORSTOP_ITEM = re.compile(r"([\w.-]*\d|[\w.-]+[-_.]\w+)\.(?:ya?ml|md)")


def record_path(source: str) -> str:
    """Return the path of the file that records the last import of the requirements file `source`."""
    name = re.sub(r"[^a-z0-9]+", "-", source.lower())[-60:].strip("-") or "root"
    return portable_path(f"{IMPORTS_FOLDER}/{name}-{short_digest(source.encode(errors='replace'))[:6]}.json")


def read_records(snapshot: Snapshot) -> dict[str, ImportRecord]:
    """Read the record of each requirements file's last import, keyed by that file's path. A damaged record counts as
    missing, so the next import replaces it.
    """
    records = {}
    for path in snapshot.files.within(IMPORTS_FOLDER):
        try:
            record = parse_stored(ImportRecord, snapshot.read(path, limits.TYPED_FILE_BYTES) or b"", path)
        except Refused:
            continue
        if path == record_path(record.source):
            records[record.source] = record
    return records


def source_digest(snapshot: Snapshot, source: str) -> str | None:
    """Return a digest of the file or Doorstop tree at `source`, or None if git sees none there.

    It is made from git's own object names, so neither converted line ends nor Git LFS change it.
    """
    paths = source_files(snapshot, source)
    if not paths:
        return None
    entries: dict[str, TreeEntry] = {}
    if isinstance(snapshot, Commit):
        entries = snapshot.entries
    elif isinstance(snapshot, Checkout):
        entries = snapshot.entries_with(snapshot.changes.intersection(paths))
    lines = []
    for path in paths:
        if path in entries and entries[path].mode.startswith("100"):
            content = entries[path].blob
        else:
            # A symbolic link, or a file inside a submodule.
            content = short_digest((snapshot.read(path) or b"").replace(b"\r\n", b"\n"))
        lines.append(f"{path}\0{content}\0")
    return short_digest("".join(lines).encode(errors="replace"))


def source_files(snapshot: Snapshot, source: str) -> list[str]:
    """List the files that git sees of an imported source of requirements: the file itself, or those of the Doorstop
    tree in that folder.
    """
    if source in snapshot.files and source not in snapshot.submodules:
        return [source]
    return _doorstop_files(snapshot, source)


def _doorstop_files(snapshot: Snapshot, folder: str) -> list[str]:
    """List the files below a folder that can be Doorstop's settings or items."""
    paths = snapshot.files.within(folder)
    names = {path: posixpath.basename(path) for path in paths}
    documents = tuple(path.removesuffix(DOORSTOP_SETTINGS) for path in paths if names[path] == DOORSTOP_SETTINGS)
    return [
        path
        for path, name in names.items()
        if name.startswith(".doorstop.") or (path.startswith(documents) and DOORSTOP_ITEM.fullmatch(name))
    ]


class ImportedSource(NamedTuple):
    """One file or Doorstop tree that requirements were imported from, with the ids of the claims that came from it."""

    path: str
    claims: list[str]
    # Why we cannot tell that these claims are all of its requirements, as it words them today.
    problem: str | None
    # The ids of its requirements whose claims have been deleted.
    unclaimed: list[str]
    # The record of its last import.
    record: ImportRecord | None


def imported_sources(snapshot: Snapshot, claims: Claims) -> list[ImportedSource]:
    """List the files and Doorstop trees that the claims were imported from, or that have the record of an import."""
    by_source: dict[str, list[str]] = defaultdict(list)
    for claim_id, attributes in claims.attributes.items():
        if isinstance(origin := attributes.get(IMPORTED_FROM), str) and origin:
            by_source[origin].append(claim_id)
    records, sources = read_records(snapshot), []
    for source in dict.fromkeys([*by_source, *records]):
        record, digest = records.get(source), source_digest(snapshot, source)
        # A record that has outlived both its source and its claims is about nothing.
        if digest or source in by_source:
            problem = _source_problem(source, record, digest)
            unclaimed = [name for name in record.requirements if name not in claims.by_id] if record else []
            sources.append(ImportedSource(source, by_source.get(source, []), problem, unclaimed, record))
    return sources


class Imports:
    """Finds the imported claims that no longer match the requirements file that they were imported from."""

    def __init__(self, snapshot: Snapshot, declared: Declarations) -> None:
        self._snapshot, self._declared, self._claims = snapshot, declared, declared.claims
        self.sources = imported_sources(snapshot, declared.claims)

    @cached_property
    def faults(self) -> dict[str, str]:
        """Map each imported claim that no longer matches its requirements file to the reason. A review cannot clear
        such a mismatch.
        """
        faults: dict[str, str] = {}
        for source in self.sources:
            record = source.record
            if record and record.followed and not source.problem:
                faults.update(self._moved_references(record))
            if record:
                faults.update(self._differences(record, source.claims))
            if source.problem:
                # Its parents in other sources are affected too, but they rest on these claims.
                affected = [*source.claims, *record.requirements] if record else source.claims
                faults |= dict.fromkeys(affected, source.problem)
        return faults

    @cached_property
    def doubts(self) -> dict[str, list[str]]:
        """Map each imported claim to what its requirements file leaves in doubt about it. A person's review clears such
        a doubt.
        """
        doubts: dict[str, list[str]] = {}
        for source in self.sources:
            if source.record:
                for claim_id, doubt in self._doubts_in(source.record):
                    doubts.setdefault(claim_id, []).append(doubt)
        return doubts

    def remarks_on(self, claim_id: str) -> list[Remark]:
        """Return the caveat that keeps an imported claim from counting as proven while it does not match its
        requirements file, if that is so.
        """
        if claim_id not in self.faults:
            return []
        detail = self.faults[claim_id]
        return [Remark(kind=OUT_OF_STEP, text="out of step with its source", detail=detail, withholds_green=True)]

    def problems(self) -> Iterator[Problem]:
        """Yield each mismatch between imported claims and the requirements files that they came from, for `generate
        site --check`.

        A file that changed since its import is reported once, and not for each of its claims.
        """
        of_sources = {source.problem for source in self.sources}
        for source in self.sources:
            place = self._claims.places[source.claims[0]] if source.claims else (record_path(source.path), 1)
            if source.problem:
                yield Problem(*place, source.problem)
            elif source.unclaimed:
                message = f"{source.path} has {few(source.unclaimed)}, and the claims do not."
                yield Problem(*place, f"{message} {_import_again(source.path)}")
        for claim_id, fault in self.faults.items():
            if fault not in of_sources:
                yield Problem(*self._claims.places[claim_id], f"{claim_id}: {fault}")

    def _moved_references(self, record: ImportRecord) -> Iterator[tuple[str, str]]:
        """Yield each claim whose Doorstop references no longer lead where they did at its import, with a sentence."""
        # Only projects that import Doorstop's references need it.
        from evidence_site.catalog.references import ReferenceFinder

        references = (reference for one in record.followed.values() for reference in one.references)
        items = source_files(self._snapshot, ".")
        finder = ReferenceFinder(self._snapshot, self._declared.config, self._declared.runners, references, items)
        for claim_id, before in record.followed.items():
            if claim_id not in self._claims.by_id:
                continue
            now = finder.targets_of(before.references).as_keys(before.references, before.keys)
            if key := next((key for key, value in now.keys.items() if value != before.keys[key]), None):
                new, old = (few(one.keys[key]) or "nothing" for one in (now, before))
                change = f"For `{key}`, its references in {record.source} led to {old}, and now lead to {new}."
                yield claim_id, f"{change} {_import_again(record.source)}"
            elif now.doubts != before.doubts:
                yield claim_id, f"A keyword that it refers to has moved. {_import_again(record.source)}"

    def _differences(self, record: ImportRecord, claim_ids: list[str]) -> Iterator[tuple[str, str]]:
        """Yield each imported claim that was edited so that it differs from the `record` of its last import, with a
        sentence about it.
        """
        by_id, source = self._claims.by_id, record.source
        for claim_id in claim_ids:
            if claim_id not in record.requirements and by_id[claim_id].status != REJECTED:
                yield claim_id, f"It is no longer in {source}. Delete it, or set its status to rejected."
        for claim_id, wording in record.requirements.items():
            if claim_id in by_id and wording_digest(by_id[claim_id].claim) != wording:
                yield claim_id, f"{source} words it differently. {_import_again(source)}"
        for parent, children in record.links.items():
            if parent in by_id and (lacking := sorted(set(children).difference(by_id[parent].rests_on))):
                yield parent, f"{source} says that it rests on {few(lacking)}, and it does not. {_import_again(source)}"

    def _doubts_in(self, record: ImportRecord) -> Iterator[tuple[str, str]]:
        rests_on = {claim.id: claim.rests_on for claim in self._claims.by_id.values()}
        for claim_id, doubts in doubts_in(record, rests_on).items():
            yield from ((claim_id, doubt) for doubt in doubts)
        for parent, children in record.unexplained_links.items():
            claim = self._claims.by_id.get(parent)
            if claim and (remaining := [child for child in children if child in claim.rests_on]):
                yield parent, unexplained_links_doubt(record.source, remaining)


def doubts_in(record: ImportRecord, rests_on: Mapping[str, Collection[str]]) -> dict[str, list[str]]:
    """Map each claim to what the record of an import leaves in doubt about its children and its tests.

    A child that the import could not link is no doubt once its parent rests on it, which `rests_on` shows.
    """
    doubts = {claim_id: list(sentences) for claim_id, sentences in record.doubts.items()}
    for parent, children in record.unlinked_children.items():
        linked = {*record.links.get(parent, ()), *rests_on.get(parent, ())}
        doubts.setdefault(parent, []).extend(why for child, why in children.items() if child not in linked)
    for claim_id, followed in record.followed.items():
        doubts.setdefault(claim_id, []).extend(followed.doubts)
    return {claim_id: sentences for claim_id, sentences in doubts.items() if sentences}


def unexplained_links_doubt(source: str, children: list[str]) -> str:
    """Return a sentence that questions parent-child links which the imported requirements file does not state. A person
    may have typed them, or an early import left them behind.
    """
    return f"It rests on {', '.join(children)}, which {source} does not say. Remove that link unless a person added it."


def _source_problem(source: str, record: ImportRecord | None, digest: str | None) -> str | None:
    if record is None:
        return f"There is no readable record of what {source} said when it was imported. {_import_again(source)}"
    if digest == record.digest:
        return None
    if digest is None:
        replacing = command_line(["evidence-site", "import", "NEW_PATH", "--replaces", source])
        return f"{source} is no longer in the repository. Put it back, or run `{replacing}`."
    return f"{source} has changed since it was imported. {_import_again(source)}"


def _import_again(source: str) -> str:
    command = command_line(["evidence-site", "import", source])
    return f"Run `{command}` with the options that you use for it, and commit what it writes."
