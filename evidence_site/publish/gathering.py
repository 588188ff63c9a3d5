"""Gathers what a site shows beside its assessment. After this, nothing asks the repository anything."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING

from evidence_site.assess.judge import Judge
from evidence_site.catalog.schemas import MODELS, all_schemas
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.services.current import RUN_WORDS
from evidence_site.ci.services.links import website_of
from evidence_site.model.artifact import CASES, LEDGER, MANIFEST, RECORD, CasesFile
from evidence_site.model.assessment import Assessment
from evidence_site.model.errors import Refused
from evidence_site.model.ledger import CiRun, Execution
from evidence_site.model.redacting import (
    may_need_redacting,
    redacted,
    redacted_model,
    without_diffs,
    without_machine_paths,
)
from evidence_site.model.runs import CaseResult
from evidence_site.model.site_data import PublishedRun, SiteData, ThemeFiles, Website
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import parse_json
from evidence_site.project.git import Git
from evidence_site.publish.cases import as_published, cases_by_test
from evidence_site.publish.theme_files import theme_files
from evidence_site.record.last_run import LastRun
from evidence_site.render.site.build import Site
from evidence_site.render.site.theme import COMPILED, compiled_templates
from evidence_site.render.site.views import File

if TYPE_CHECKING:
    from evidence_site.assess.components import Component

# An export comes from a branch and would run on the site's origin, so it has to open by forbidding scripts.
_INERT = re.compile(
    rb'<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n<title>[^<]*</title>\n'
    rb'<meta name="viewport" content="[^"<]*">\n'
    rb"""<meta http-equiv="Content-Security-Policy" content="default-src 'none'; (?![^"]*script)"""
)
_CODE_OR_TRACE = re.compile(rb'<pre class="(?:code|message)')


def gather(
    judge: Judge,
    artifact: Artifact | None,
    assessment: Assessment,
    *,
    source: bool,
    archive: bool = False,
    components: Mapping[str, "Component"] | None = None,
    is_component: bool = False,
) -> SiteData:
    """`source` publishes the text of tests, code and specifications. `archive` adds history and releases."""
    workspace, checkout = judge.workspace, judge.workspace.checkout
    found = artifact.cases if artifact else [] if is_component else LastRun.of(checkout).failures_behind(judge.rows)
    cases = [as_published(case, checkout.files, source=source) for case in found]
    presets = {runner.name: runner.preset for runner in workspace.runners}
    by_test = cases_by_test(cases, assessment.tests_by_key, presets)
    run = assessment.evidence.run or next((row.run for row in judge.rows.values() if row.run), None)
    changed = {path for claim in assessment.report.claims for path in claim.changed}
    data = SiteData(
        assessment=assessment if source else _without_source(assessment),
        source=source,
        website=_website(checkout, workspace.config.site.repo_url, run),
        run_words=RUN_WORDS,
        run=_published_run(artifact, cases, source=source) if artifact else None,
        cases={assessment.tests_by_key[key].identity: listed for key, listed in by_test.items()},
        uncommitted=[] if judge.records.at_head else sorted(workspace.uncommitted),
        changed_since={commit: [*changes.paths] for commit, changes in judge.comparer.changes.items()},
        deleted=sorted(path for path in changed if not judge.comparer.inputs.exists(workspace.inputs.file_of(path))),
        archive_branch=workspace.config.ci.archive,
        theme=ThemeFiles() if is_component else theme_files(workspace.root),
        schemas=[*MODELS],
    )
    if source:
        from evidence_site.publish.exhibits import Exhibitor

        exhibitor = Exhibitor(judge)
        data.exhibits = {claim.id: exhibitor.exhibit(claim) for claim in assessment.report.claims}
        shown = (spec.path for spec in assessment.specs if not spec.imported and exhibitor.may_show(spec.path))
        data.documents = {path: judge.comparer.inputs.document(path).pieces for path in shown}
    for name, part in (components or {}).items():
        if part.assessment and part.judge:
            is_open = source and workspace.config.components[name].source
            data.components[name] = gather(
                part.judge, part.artifact, part.assessment, source=is_open, is_component=True
            )
        elif part.assessment:
            data.components[name] = SiteData(assessment=_without_source(part.assessment))
    if archive:
        _add_archive(data, checkout, artifact)
    return data


def _without_source(assessment: Assessment) -> Assessment:
    evidence = assessment.evidence

    def is_said_by_machine(run: Execution | None) -> bool:
        return bool(run and (run.reason or run.shadowed or run.skips))

    may_name_places = evidence.unconfirmed or evidence.passed_over or evidence.report.components
    if may_name_places or any(is_said_by_machine(test.execution) for test in assessment.tests):
        assessment = redacted_model(assessment)
    evidence = assessment.evidence.model_copy(update={"report": without_diffs(assessment.report)})
    specs = [spec if spec.imported else spec.only_counts() for spec in assessment.specs]
    return Assessment.model_validate(
        {name: getattr(assessment, name) for name in Assessment.model_fields} | {"evidence": evidence, "specs": specs}
    )


def _website(checkout: Checkout, configured: str | None = None, run: CiRun | None = None) -> Website:
    website = website_of(configured or checkout.git.remote_url(), run, configured=bool(configured))
    website.commit, website.files = checkout.head, [*checkout.committed.entries] if website.address else []
    for folder in checkout.committed.submodules:
        inner = Checkout(Git(checkout.root / folder)) if (checkout.root / folder / ".git").exists() else None
        is_pinned = inner and inner.head == checkout.committed.entries[folder].blob
        website.submodules[folder] = _website(inner) if inner and is_pinned else None
    return website


def _published_run(artifact: Artifact, cases: list[CaseResult], *, source: bool) -> PublishedRun:
    failed = [case for case in cases if case.outcome.failed]
    run = PublishedRun(
        manifest=artifact.manifest, record=artifact.record, rows=artifact.rows, failed_cases=failed, files={}
    )
    if source:
        run.files = artifact.files
        return run
    if any(may_need_redacting(artifact.files.get(name, b"")) for name in (MANIFEST, RECORD, LEDGER)):
        run = redacted_model(run)
    run.files = {name: _redacted_file(name, data) for name, data in artifact.files.items() if name != CASES}
    if CASES in artifact.files:
        run.files[CASES] = CasesFile(cases=cases).to_json(compact=True).encode()
    return run


def _redacted_file(name: str, data: bytes) -> bytes:
    if not may_need_redacting(data):
        return data
    text = decode(data, name, errors="replace")
    if not name.endswith(".json"):
        return without_machine_paths(text).encode()
    try:
        return json.dumps(redacted(parse_json(text, name)), ensure_ascii=False).encode(errors="replace") + b"\n"
    except (Refused, RecursionError):
        return b"null\n"


def _add_archive(data: SiteData, checkout: Checkout, artifact: Artifact | None) -> None:
    git, evidence = checkout.git, data.assessment.evidence
    if not git.branch_tips(data.archive_branch):
        return
    from evidence_site.archive.entries import record_of
    from evidence_site.archive.history import read_runs
    from evidence_site.frozen.releases import nearest_release, read_releases, since_release

    data.archived = read_runs(
        git, data.archive_branch, checkout.head, record_of(evidence, artifact) if artifact else None
    )
    data.releases = read_releases(git, data.archive_branch)
    if checkout.head and (last := nearest_release(git, checkout.head, data.releases.newest_first)):
        data.releases.today = since_release(last, checkout.head, evidence.report.claims)
    for stored in data.releases.newest_first:
        export = stored.export or b""
        if not _INERT.match(export) or (not data.source and _CODE_OR_TRACE.search(export)):
            stored.export = None
        # It holds the claims file with its comments, attachments and whole traces.
        stored.zip = stored.zip if data.source else None


def site_of(data: SiteData, prepared: tuple[dict[str, bytes], list[File]] | None = None) -> Site:
    """`prepared` is what `prepare_site` gave in another process."""
    COMPILED.code |= prepared[0] if prepared else {}
    site = Site(data)
    site.parts["schemas"] = lambda: prepared[1] if prepared else _schema_files()
    return site


def prepare_site() -> tuple[dict[str, bytes], list[File]]:
    """The compiled templates and the schemas, which are the same for every repository."""
    return compiled_templates(), _schema_files()


def _schema_files() -> list[File]:
    return [File(f"schemas/{name}.json", json.dumps(schema) + "\n") for name, schema in all_schemas().items()]
