"""Collects all the data that a site shows beside its verdicts, so that rendering needs no access to the repository."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.inputs import Inputs
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.services.current import RUN_WORDS
from evidence_site.ci.services.links import website_of
from evidence_site.model.assessment import Assessment
from evidence_site.model.config import ComponentConfig
from evidence_site.model.ledger import CiRun
from evidence_site.model.redacting import without_machine_paths
from evidence_site.model.report import WORKING_TREE
from evidence_site.model.runs import CaseResult
from evidence_site.model.site_data import ComponentFacts, SiteData, Website
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git
from evidence_site.publish.cases import cases_by_test
from evidence_site.publish.disclosure import Disclosure
from evidence_site.publish.theme_files import theme_files
from evidence_site.record.last_run import LastRun

if TYPE_CHECKING:
    from evidence_site.assess.components import Component


class Repository(NamedTuple):
    """A repository that has been assessed, with the checkout in which its files can be read."""

    assessment: Assessment
    checkout: Checkout
    declarations: Declarations
    # The CI run that was judged, if any.
    artifact: Artifact | None = None


def gather(
    repository: Repository, *, source: bool, archive: bool = False, components: Mapping[str, "Component"] | None = None
) -> SiteData:
    """Collect all that a site shows. `source` adds tests, code and documents, and `archive` history and releases."""
    assessment, checkout, declarations, artifact = repository
    disclosure = Disclosure.of(declarations.config, checkout, source=source)
    rows = {test.key: test.execution for test in assessment.tests if test.execution}
    cases = artifact.cases if artifact else LastRun.of(checkout).failures_behind(rows)
    data = _gather_one(repository, cases, disclosure)
    data.theme = theme_files(checkout.root)
    for name, part in (components or {}).items():
        data.component_facts[name] = _facts_of(part, declarations.config.components[name], checkout)
        if part.assessment and part.checkout and part.declarations:
            inner = Repository(part.assessment, part.checkout, part.declarations, part.artifact)
            allowed = disclosure.of_component(name, part.checkout.files)
            data.components[name] = _gather_one(inner, part.artifact.cases if part.artifact else [], allowed)
        elif part.assessment:
            data.components[name] = SiteData(assessment=Disclosure(source=False).assessment(part.assessment))
    if archive:
        _add_archive(data, checkout, artifact, disclosure)
    return data


def _facts_of(component: "Component", table: ComponentConfig, checkout: Checkout) -> ComponentFacts:
    """Collect what the site says about one included repository (component). The commit at which it is pinned is known
    even where it is not checked out.
    """
    pin, verdict = checkout.committed.entries.get(table.path or ""), component.verdict
    doubts = [] if verdict.problem else [*component.unconfirmed, *component.doubts]
    return ComponentFacts(
        path=table.path,
        release=table.release,
        commit=pin.blob if pin and table.path in checkout.committed.submodules else verdict.commit,
        state=component.state,
        failures=[failure.removeprefix(f"{verdict.name}: ") for failure in component.failures],
        doubts=[*map(without_machine_paths, doubts)],
    )


def _gather_one(repository: Repository, all_cases: Sequence[CaseResult], disclosure: Disclosure) -> SiteData:
    """Collect what the pages show of one repository, which may be the main one or one that it includes."""
    assessment, checkout, declarations, artifact = repository
    cases = [*map(disclosure.case, all_cases)]
    presets = {runner.name: runner.preset for runner in declarations.runners}
    by_test = cases_by_test(cases, assessment.tests_by_key, presets)
    recorded_runs = (test.execution.run for test in assessment.tests if test.execution and test.execution.run)
    run = assessment.evidence.run or next(recorded_runs, None)
    inputs = Inputs(checkout if assessment.report.presented.revision == WORKING_TREE else checkout.committed)
    changed = {path for claim in assessment.report.claims for path in claim.changed}
    changed |= set[str]().union(*assessment.changed_since.values()).difference(inputs.snapshot.files)
    data = SiteData(
        assessment=disclosure.assessment(assessment),
        source=disclosure.source,
        website=_website(checkout, declarations.config.site.repo_url, run),
        run_words=RUN_WORDS,
        run=disclosure.run(artifact, cases) if artifact else None,
        cases={assessment.tests_by_key[key].identity: listed for key, listed in by_test.items()},
        deleted=sorted(path for path in changed if not inputs.exists(inputs.file_of(path))),
        archive_branch=declarations.config.ci.archive,
    )
    if disclosure.source:
        _add_source(data, repository, inputs)
    return data


def _add_source(data: SiteData, repository: Repository, inputs: Inputs) -> None:
    """Add the excerpts of tests and code for each claim, and the text of the specifications."""
    from evidence_site.publish.exhibits import ExcerptPicker

    assessment, checkout, declarations, _ = repository
    picker = ExcerptPicker(assessment, declarations, checkout, inputs)
    data.exhibits = {claim.id: picker.exhibit(claim) for claim in assessment.report.claims}
    readable = (spec for spec in assessment.specs if not spec.imported and not spec.problem)
    shown = (spec.path for spec in readable if picker.may_show(spec.path))
    data.documents = {path: inputs.document(path).pieces for path in shown}


def _website(checkout: Checkout, configured: str | None = None, run: CiRun | None = None) -> Website:
    """Find where the repository and its submodules are hosted, so that the pages can link to their files."""
    website = website_of(configured or checkout.git.remote_url(), run, configured=bool(configured))
    website.commit, website.files = checkout.head, [*checkout.committed.entries] if website.address else []
    for folder in checkout.committed.submodules:
        inner = Checkout(Git(checkout.root / folder)) if (checkout.root / folder / ".git").exists() else None
        is_pinned = inner and inner.head == checkout.committed.entries[folder].blob
        website.submodules[folder] = _website(inner) if inner and is_pinned else None
    return website


def _add_archive(data: SiteData, checkout: Checkout, artifact: Artifact | None, disclosure: Disclosure) -> None:
    """Add the earlier runs and the releases from the archive's git branch, if this clone has it."""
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
