"""Gathers what a site shows beside its assessment. After this, nothing asks the repository anything."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING

from evidence_site.assess.judge import Judge
from evidence_site.catalog.schemas import MODELS, all_schemas
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.services.current import RUN_WORDS
from evidence_site.ci.services.links import website_of
from evidence_site.model.assessment import Assessment
from evidence_site.model.ledger import CiRun
from evidence_site.model.site_data import SiteData, ThemeFiles, Website
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git
from evidence_site.publish.cases import cases_by_test
from evidence_site.publish.disclosure import Disclosure
from evidence_site.publish.theme_files import theme_files
from evidence_site.record.last_run import LastRun
from evidence_site.render.site.build import Site
from evidence_site.render.site.theme import COMPILED, compiled_templates
from evidence_site.render.site.views import File

if TYPE_CHECKING:
    from evidence_site.assess.components import Component


def gather(
    judge: Judge,
    artifact: Artifact | None,
    assessment: Assessment,
    disclosure: Disclosure,
    *,
    archive: bool = False,
    components: Mapping[str, "Component"] | None = None,
    is_component: bool = False,
) -> SiteData:
    """Collect all that a site shows, as far as `disclosure` allows. `archive` adds history and releases."""
    source = disclosure.source
    workspace, checkout = judge.workspace, judge.workspace.checkout
    found = artifact.cases if artifact else [] if is_component else LastRun.of(checkout).failures_behind(judge.rows)
    cases = [*map(disclosure.case, found)]
    presets = {runner.name: runner.preset for runner in workspace.runners}
    by_test = cases_by_test(cases, assessment.tests_by_key, presets)
    run = assessment.evidence.run or next((row.run for row in judge.rows.values() if row.run), None)
    changed = {path for claim in assessment.report.claims for path in claim.changed}
    data = SiteData(
        assessment=disclosure.assessment(assessment),
        source=source,
        website=_website(checkout, workspace.config.site.repo_url, run),
        run_words=RUN_WORDS,
        run=disclosure.run(artifact, cases) if artifact else None,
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
            inner = disclosure.of_component(name, part.judge.workspace.config, part.judge.workspace.checkout.files)
            data.components[name] = gather(part.judge, part.artifact, part.assessment, inner, is_component=True)
        elif part.assessment:
            data.components[name] = SiteData(assessment=Disclosure(source=False).assessment(part.assessment))
    if archive:
        _add_archive(data, checkout, artifact, disclosure)
    return data


def _website(checkout: Checkout, configured: str | None = None, run: CiRun | None = None) -> Website:
    website = website_of(configured or checkout.git.remote_url(), run, configured=bool(configured))
    website.commit, website.files = checkout.head, [*checkout.committed.entries] if website.address else []
    for folder in checkout.committed.submodules:
        inner = Checkout(Git(checkout.root / folder)) if (checkout.root / folder / ".git").exists() else None
        is_pinned = inner and inner.head == checkout.committed.entries[folder].blob
        website.submodules[folder] = _website(inner) if inner and is_pinned else None
    return website


def _add_archive(data: SiteData, checkout: Checkout, artifact: Artifact | None, disclosure: Disclosure) -> None:
    git, evidence = checkout.git, data.assessment.evidence
    if not git.branch_tips(data.archive_branch):
        return
    from evidence_site.archive.history import read_runs
    from evidence_site.frozen.entries import record_of
    from evidence_site.frozen.releases import nearest_release, read_releases, since_release

    sentences = {claim.id: claim.claim for claim in evidence.report.claims}
    data.archived = read_runs(
        git, data.archive_branch, checkout.head, sentences, record_of(evidence, artifact) if artifact else None
    )
    data.releases = read_releases(git, data.archive_branch)
    if checkout.head and (last := nearest_release(git, checkout.head, data.releases.newest_first)):
        data.releases.today = since_release(last, checkout.head, evidence.report.claims)
    data.releases.newest_first = [*map(disclosure.release, data.releases.newest_first)]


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
