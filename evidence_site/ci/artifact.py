"""Reads and writes a CI artifact, the folder that holds one run's results. Each file is checked before use."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

from pydantic import ValidationError

from evidence_site.model import limits
from evidence_site.model.artifact import (
    CASES,
    COVERAGE_FILE,
    LEDGER,
    MANIFEST,
    RECORD,
    REPORT,
    REPORT_TEXT,
    CasesFile,
    Manifest,
    RecordFile,
)
from evidence_site.model.base import digest_of
from evidence_site.model.doubts import DoubtsFile
from evidence_site.model.errors import Refused
from evidence_site.model.ledger import Execution, Ledger
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.runs import CaseResult, RunRecord
from evidence_site.model.states import Outcome
from evidence_site.model.strength import CHALLENGES_NAME, Challenges
from evidence_site.model.text import decode
from evidence_site.model.words import count
from evidence_site.project.files import Model, parse_json, read_bytes, validate_stored
from evidence_site.project.folders import replacing_folder

# Only these are ever read or republished, so an artifact cannot put a page of its own on the site.
FILE_NAMES = (
    *(MANIFEST, REPORT, REPORT_TEXT, RECORD, LEDGER, CASES, COVERAGE_FILE, CHALLENGES_NAME),
    *("coverage.txt", "run-report.json"),
)
# `fetch` adds this, so that a build from its folder knows what a build with `--fetch` would.
DOUBTS = "doubts.json"
FOLDER_NAMES = (*FILE_NAMES, DOUBTS)


COMPONENTS = "components"
_IN_COMPONENTS = re.compile(rf"^(?:{COMPONENTS}/\w[\w.-]*/)+")


@dataclass(frozen=True)
class Artifact:
    """The results of one CI run, loaded from an artifact's folder and checked, with the bytes of its files."""

    manifest: Manifest
    record: RunRecord | None
    # The run's own rows, without the tracked ones that its ledger also holds.
    rows: list[Execution]
    cases: list[CaseResult]
    files: dict[str, bytes]
    doubts: list[str] = field(default_factory=list)
    challenges: Challenges | None = None
    # The artifacts of its components, as the files below components/NAME/.
    component_files: dict[str, bytes] = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        """Whether the results of every expected test runner arrived."""
        return not self.manifest.absent

    @property
    def day(self) -> date | None:
        """The date on which the artifact was made, or None if its manifest has no valid one."""
        with suppress(ValueError):
            return date.fromisoformat(self.manifest.produced_at[:10])
        return None

    @property
    def folder_files(self) -> dict[str, bytes]:
        """Every file to write when the artifact is saved, by its path in the folder."""
        doubts = {DOUBTS: DoubtsFile(doubts=self.doubts).to_json().encode()} if self.doubts else {}
        return self.files | doubts | self.component_files

    def of_component(self, name: str) -> dict[str, bytes]:
        """Return the files of the CI artifact of the included repository `name`, which is packed inside this artifact.
        Empty if there is none.
        """
        folder = f"{COMPONENTS}/{name}/"
        return {
            path.removeprefix(folder): data for path, data in self.component_files.items() if path.startswith(folder)
        }

    def carrying(self, components: Mapping[str, "Artifact"]) -> "Artifact":
        """Return a copy of this artifact with the artifacts of these included repositories packed inside, in place of
        earlier ones of the same names.
        """
        kept = {path: data for path, data in self.component_files.items() if path.split("/")[1] not in components}
        added = {
            f"{COMPONENTS}/{name}/{path}": data
            for name, one in components.items()
            for path, data in one.folder_files.items()
        }
        return replace(self, component_files=kept | added)

    @property
    def failures(self) -> list[str]:
        """The names of the tests that failed in the run, or only their number if the artifact has no names."""
        named = [row.test for row in self.rows if row.outcome.failed]
        if self.record:
            named += self.record.failures
        if named:
            return list(dict.fromkeys(named))
        counted = sum(n for word, n in self.manifest.totals.outcomes.items() if Outcome.read(word).failed)
        return [f"{count(counted, 'test')} that it does not name"] if counted else []

    @property
    def failed_tests(self) -> list[str]:
        """The run's failures with each named once: by its test case where that is known, and else by its file."""
        by_file = {row.test: row.failed_cases for row in self.rows if row.failed_cases and row.outcome.failed}
        found = []
        for failure in self.failures:
            file = split_test(failure)[0]
            found += [join_test(file, case) for case in by_file.get(file, ())] or [failure]
        with_case = {file for file, case in map(split_test, found) if case}
        return [failure for failure in dict.fromkeys(found) if failure not in with_case]


def is_artifact_file(path: str) -> bool:
    """Whether a path inside an artifact's folder is one of the files that an artifact may hold."""
    return _IN_COMPONENTS.sub("", path) in FOLDER_NAMES


def component_paths(folder: Path) -> list[str]:
    """List the files that belong to included repositories' artifacts inside a CI artifact's folder, relative to that
    folder.
    """
    paths = (file.relative_to(folder).as_posix() for file in (folder / COMPONENTS).rglob("*.*"))
    return sorted(filter(is_artifact_file, paths))


def is_artifact_folder(folder: Path) -> bool:
    """Whether the folder holds an artifact and nothing else, so that replacing it loses no file of the user's."""
    manifest = folder / MANIFEST
    ours = manifest.is_file() and b'"produced_at"' in manifest.read_bytes()
    return ours and all(
        is_artifact_file(path.relative_to(folder).as_posix()) for path in folder.rglob("*") if not path.is_dir()
    )


def write_artifact(out: Path, manifest: Manifest, texts: Mapping[str, str]) -> None:
    """Write a new artifact to `out`: the files in `texts`, by name, and a manifest that gains their digests."""
    files = {name: text.encode() for name, text in sorted(texts.items())}
    manifest.digests = {name: digest_of(data) for name, data in files.items()}
    save_files(out, {**files, MANIFEST: manifest.to_json().encode()})


def save_files(out: Path, files: Mapping[str, bytes]) -> None:
    """Replace the folder `out` with these files, whole or not at all. A folder with other content is refused."""
    with replacing_folder(out, is_artifact_folder) as folder:
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)


def _check_digests(digests: Mapping[str, str], files: Mapping[str, bytes]) -> None:
    """Raise Refused if a file does not match its digest in the manifest, or a needed file is missing."""
    step = "Download the artifact again, or run CI again."
    for name in (name for name in FILE_NAMES if name != MANIFEST):
        if name in files and digests.get(name) != digest_of(files[name]):
            fault = "does not have the digest in" if name in digests else "is not listed in"
            raise Refused(f"{name}: it {fault} {MANIFEST}, so it was changed after the run. {step}")
        # No verdict rests on the report, and a publication without it is unconfirmed.
        if name in digests and name not in files and name not in (REPORT, REPORT_TEXT):
            raise Refused(f"{name}: it is missing, though {MANIFEST} lists it. {step}")


def _read_file(folder: Path, name: str) -> bytes:
    if (folder / name).is_symlink():
        raise Refused(f"{name}: a link, which an artifact may not hold.")
    return read_bytes(folder / name, limits.STORED_FILE_BYTES, name)


def _parse(model: type[Model], data: bytes, name: str) -> Model:
    """Parse JSON strictly into `model`, so that "1" is not taken for 1.

    If that fails, slower checks are run to give a precise error.
    """
    with suppress(ValidationError):
        return model.model_validate_json(data, strict=True)
    from evidence_site.catalog.schemas import check_against_schema

    document = parse_json(decode(data, name), name)
    parsed = validate_stored(model, document, name)
    check_against_schema(model, document, name)
    return parsed


def read_manifest(folder: Path) -> Manifest:
    return _parse(Manifest, _read_file(folder, MANIFEST), MANIFEST)


def read_artifact(folder: Path) -> Artifact:
    """Load and check the artifact in a folder. Raises Refused or Missing, with the file and the cause."""
    manifest = read_manifest(folder)
    files = {name: _read_file(folder, name) for name in FILE_NAMES if (folder / name).exists()}
    record = _parse(RecordFile, files[RECORD], RECORD).run_record if RECORD in files else None
    ledger = _parse(Ledger, files[LEDGER], LEDGER) if LEDGER in files else Ledger.empty()
    rows = record.executions if record else [row for row in ledger.executions if row.commit == manifest.commit]
    if any(row.commit != manifest.commit for row in rows) or (record and record.commit != manifest.commit):
        raise Refused(f"{RECORD}: it is about another commit than {MANIFEST}.")
    cases = _parse(CasesFile, files[CASES], CASES).cases if CASES in files else []
    challenges = _parse(Challenges, files[CHALLENGES_NAME], CHALLENGES_NAME) if CHALLENGES_NAME in files else None
    # After the parsing, which says better what is wrong with a file that is cut short.
    if manifest.digests is not None:
        _check_digests(manifest.digests, files)
    doubts = _parse(DoubtsFile, _read_file(folder, DOUBTS), DOUBTS).doubts if (folder / DOUBTS).exists() else []
    of_components = {path: _read_file(folder, path) for path in component_paths(folder)}
    return Artifact(manifest, record, rows, cases, files, doubts, challenges, of_components)
