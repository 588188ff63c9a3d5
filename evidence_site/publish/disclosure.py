"""The one place that decides what may be published. Pages, downloads, artifacts and releases all pass through it.

Source is the text of code, tests and documents, and all that quotes it: traces, diffs and attachments. So are the
sheets that claims were imported from. A repository's source is published only on request, and a component's only where
its own table asks for that too.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from evidence_site.ci.artifact import COMPONENTS, Artifact
from evidence_site.ci.unpacking import artifact_of
from evidence_site.frozen import releases
from evidence_site.model.artifact import CASES, LEDGER, MANIFEST, RECORD, CasesFile
from evidence_site.model.assessment import Assessment
from evidence_site.model.base import digest_of
from evidence_site.model.config import ComponentConfig, Config
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.paths import PathSet
from evidence_site.model.redacting import (
    may_need_redacting,
    redacted,
    redacted_model,
    without_diffs,
    without_machine_paths,
)
from evidence_site.model.redline import Redline
from evidence_site.model.runs import CaseResult
from evidence_site.model.site_data import PublishedRun, StoredRelease
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.config import load_config
from evidence_site.project.files import parse_json, parse_stored
from evidence_site.project.git import Git
from evidence_site.publish.traces import place_in, whole_message
from evidence_site.runners.pipeline.explaining import error_line

# An export comes from a branch and would run on the site's origin, so it has to open by forbidding scripts.
_INERT = re.compile(
    rb'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>[^<]*</title>\n'
    rb'<meta name="viewport" content="[^"<]*">\n'
    rb"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; (?![^"]*script)"""
)
_CODE_OR_TRACE = re.compile(rb'<pre class="(?:code|message)')


@dataclass(frozen=True)
class Disclosure:
    """Filters data before publication, so that no private source code of a repository or of the repositories that it
    includes leaks.

    Each method returns the part of its argument that may be published.
    """

    source: bool
    components: Mapping[str, ComponentConfig] = field(default_factory=dict)
    # The repository's files, among which a failure's place is looked for.
    files: PathSet = field(default_factory=lambda: PathSet(()))
    # For each component whose source is published: its own components, whose source never is.
    nested: Mapping[str, Mapping[str, ComponentConfig]] = field(default_factory=dict)

    @classmethod
    def of(cls, config: Config, checkout: Checkout, *, source: bool) -> "Disclosure":
        """Make the filter for a repository from its settings. `source` says whether its own source is published.

        A submodule whose settings cannot be read stays private, because its private parts are then not known.
        """
        tables, nested = dict(config.components), {}
        for name, table in config.components.items():
            if source and table.source and table.path:
                try:
                    inner = _pinned_settings(checkout, table.path).components
                    nested[name] = {key: _as_private(one) for key, one in inner.items()}
                except (EvidenceError, OSError):
                    tables[name] = _as_private(table)
        return cls(source, tables, checkout.files, nested)

    def shows_source_of(self, component: str) -> bool:
        """Tell whether the source code of this included repository (component) may be published."""
        return self.source and component in self.components and self.components[component].source

    def of_component(self, name: str, files: PathSet | None = None) -> "Disclosure":
        """Return the filter for what may be published of the included repository `name`. The repositories that it
        includes in turn are always private.
        """
        return Disclosure(self.shows_source_of(name), self.nested.get(name, {}), files or PathSet(()))

    @cached_property
    def _private_folder(self) -> re.Pattern[str] | None:
        """A regular expression that matches a path into a private submodule, such as a stack trace through its code
        contains.
        """
        folders = [table.path for name, table in self.components.items() if table.path and not table.source]
        for name, inner in self.nested.items():
            folders += (f"{self.components[name].path}/{table.path}" for table in inner.values() if table.path)
        spelled = "|".join(re.escape(folder).replace("/", r"[\\/]+") for folder in folders)
        return re.compile(rf"(?<![\w-])(?:{spelled})[\\/]") if folders else None

    def case(self, case: CaseResult) -> CaseResult:
        """Return a test case's result as it may be published. If source code is private, a failure keeps its message
        and location, and loses its stack trace.
        """
        trace = case.message or ""
        if not case.outcome.failed:
            is_shown = self.source or not trace
            return case if is_shown else case.model_copy(update={"message": without_machine_paths(trace)})
        error = case.error or error_line(trace)
        if self.source and not self._quotes_private_code(case):
            return case.model_copy(update={"error": error or None})
        message = without_machine_paths(whole_message(error, trace))
        place = case.place or place_in(trace, case.path, self.files)
        return case.model_copy(update={"error": message or None, "message": None, "place": place})

    def _quotes_private_code(self, case: CaseResult) -> bool:
        return bool(case.outcome.failed and self._private_folder and self._private_folder.search(case.message or ""))

    def assessment(self, assessment: Assessment) -> Assessment:
        """Return the verdicts as they may be published. If source code is private, they lose diffs, absolute paths and
        the specifications' text.
        """
        if self.source:
            is_private = any(not self.shows_source_of(name) for name in self.components)
            return self._with_components_redacted(assessment) if is_private else assessment
        evidence = assessment.evidence
        runs = filter(None, (test.execution for test in assessment.tests))
        may_name_places = evidence.unconfirmed or evidence.passed_over or evidence.report.components
        has_replay_messages = any(claim.replay and claim.replay.cases for claim in evidence.report.claims)
        if may_name_places or has_replay_messages or any(run.reason or run.shadowed or run.skips for run in runs):
            assessment = redacted_model(assessment)
        evidence = assessment.evidence.model_copy(update={"report": without_diffs(assessment.report)})
        specs = [spec if spec.imported else spec.only_counts() for spec in assessment.specs]
        return assessment.model_copy(update={"evidence": evidence, "specs": specs})

    def _with_components_redacted(self, assessment: Assessment) -> Assessment:
        report = assessment.report
        parts = [part if self.shows_source_of(part.name) else redacted_model(part) for part in report.components or ()]
        report = report.model_copy(update={"components": parts or None})
        return assessment.model_copy(update={"evidence": assessment.evidence.model_copy(update={"report": report})})

    def run(self, artifact: Artifact, cases: list[CaseResult]) -> PublishedRun:
        """Return a CI run as it may be published on its page. `cases` are its test results, already filtered by the
        method `case`.
        """
        failed = [case for case in cases if case.outcome.failed]
        run = PublishedRun(
            manifest=artifact.manifest, record=artifact.record, rows=artifact.rows, failed_cases=failed, files={}
        )
        names_places = (may_need_redacting(artifact.files.get(name, b"")) for name in (MANIFEST, RECORD, LEDGER))
        if not self.source and any(names_places):
            run = redacted_model(run)
        return run.model_copy(update={"files": self._run_files(artifact.files, artifact.cases)})

    def artifact(self, artifact: Artifact) -> Artifact:
        """Return a CI artifact that may be stored with this repository: one that holds no code of an included
        repository that is private.
        """
        if not self.components and not artifact.component_files:
            return artifact
        files = self._artifact_files(artifact.folder_files)
        return artifact if files == artifact.folder_files else artifact_of(files)

    def _artifact_files(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """Remove private source code from the files of a CI artifact, including the artifacts of included repositories
        below `components/NAME/`.
        """
        own = {name: data for name, data in files.items() if "/" not in name}
        cases = parse_stored(CasesFile, own[CASES], CASES).cases if CASES in own else []
        kept = self._run_files(own, cases)
        for name in {path.split("/")[1] for path in files.keys() - own.keys()}:
            folder, inner = f"{COMPONENTS}/{name}/", self.of_component(name)
            below = inner._artifact_files(releases.below(folder, files))
            kept |= {folder + path: data for path, data in below.items()}
        return kept

    def _run_files(self, files: Mapping[str, bytes], cases: list[CaseResult]) -> dict[str, bytes]:
        """Remove private source code from the files of one CI artifact, whose test results are `cases`."""
        kept = dict(files)
        if not self.source:
            kept |= {name: _redacted_file(name, data) for name, data in files.items() if name != CASES}
        if CASES in files and (not self.source or any(map(self._quotes_private_code, cases))):
            shown = [*map(self.case, cases)]
            if shown != cases:
                kept[CASES] = CasesFile(cases=shown).to_json(compact=True).encode()
        return kept if kept == files else _with_new_digests(kept)

    def sheets(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        """Return those of the spreadsheets that claims were imported from that a release's zip may hold."""
        return {name: data for name, data in files.items() if self.source and not self._is_private_file(name)}

    def redline(self, redline: Redline) -> Redline:
        """Return a comparison of two releases. Without source, it loses the text of specifications and quotes."""
        if self.source:
            return redline
        before, after = (side.model_copy(update={"passages": None}) for side in (redline.before, redline.after))
        return Redline(before=before, after=after)

    def release(self, stored: StoredRelease) -> StoredRelease:
        """Return a release with the files that the site may offer. A release's files cannot be altered, so each is
        offered whole or not at all.
        """
        files = releases.unzipped(stored.zip) if self.source and stored.zip else {}
        shows_traces = self.source and self._is_public_artifact(releases.below(releases.ARTIFACT_FOLDER, files))
        export = stored.export or b""
        offers_export = _INERT.match(export) and (shows_traces or not _CODE_OR_TRACE.search(export))
        offers_zip = shows_traces and not any(map(self._is_private_file, files))
        offered = {"export": export if offers_export else None, "zip": stored.zip if offers_zip else None}
        return stored.model_copy(update=offered)

    def _is_public_artifact(self, files: Mapping[str, bytes]) -> bool:
        """Tell whether an artifact's files may be published just as they are."""
        try:
            return self._artifact_files(files) == files
        except Refused:
            return False

    def _is_private_file(self, name: str) -> bool:
        """Tell whether a file of a release comes from an included repository whose source is private."""
        if not name.startswith(releases.COMPONENTS_FOLDER):
            return False
        component, _, inside = name.removeprefix(releases.COMPONENTS_FOLDER).partition("/")
        return not self.shows_source_of(component) or inside.startswith(releases.COMPONENTS_FOLDER)


def _pinned_settings(checkout: Checkout, folder: str) -> Config:
    """Read the settings of the submodule in `folder`, at the commit that HEAD pins."""
    pin = checkout.committed.entries.get(folder)
    if pin is None or not (checkout.root / folder / ".git").exists():
        raise Refused(f"{folder} is not checked out.")
    return load_config(Commit(Checkout(Git(checkout.root / folder)), pin.blob)).config


def _as_private(table: ComponentConfig) -> ComponentConfig:
    return table.model_copy(update={"source": False})


def _redacted_file(name: str, data: bytes) -> bytes:
    if not may_need_redacting(data):
        return data
    text = decode(data, name, errors="replace")
    if not name.endswith(".json"):
        return without_machine_paths(text).encode()
    try:
        document = parse_json(text, name)
        public = redacted(document)
    except (Refused, RecursionError):
        return b"null\n"
    return data if public == document else _json_bytes(public)


def _with_new_digests(files: dict[str, bytes]) -> dict[str, bytes]:
    """Update the digests in a CI artifact's manifest to match its redacted files, so that the artifact can still be
    read.
    """
    manifest = parse_json(decode(files.get(MANIFEST, b"null"), MANIFEST), MANIFEST)
    if not isinstance(manifest, dict) or not isinstance(digests := manifest.get("digests"), dict):
        return files
    manifest["digests"] = {name: digest_of(files[name]) if name in files else old for name, old in digests.items()}
    return files | {MANIFEST: _json_bytes(manifest)}


def _json_bytes(document: object) -> bytes:
    return json.dumps(document, ensure_ascii=False).encode(errors="replace") + b"\n"
