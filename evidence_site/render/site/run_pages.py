"""Prepares the pages about the published CI run: its failures, jobs, coverage and files."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from evidence_site.model.artifact import Evidence
from evidence_site.model.coverage import Coverage, Dimensions, Ratio
from evidence_site.model.ledger import Execution
from evidence_site.model.paths import split_test
from evidence_site.model.runs import Stamp
from evidence_site.model.site_data import PublishedRun
from evidence_site.model.states import Outcome
from evidence_site.render.site.addresses import INDEX, Link
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import (
    PAGE_LENGTH,
    CaseView,
    CoveredFile,
    File,
    Page,
    grouped_cases,
    paginate,
    truncated,
)
from evidence_site.render.site.wording import ARTIFACT_FILES

_FAILURES_PER_PAGE = 25


@dataclass(frozen=True)
class Failure:
    """One failed test or case of the CI run, with its message if the run kept one."""

    test: Link
    jobs: list[str]
    outcome: Outcome
    error: str = ""
    trace: str = ""
    place: str | None = None


def reasons_of(evidence: Evidence) -> list[str]:
    """List the reasons why the published CI run does not count as complete and up to date, without those that its
    summary gives already.
    """
    passed_over = (remark for remark in evidence.passed_over if remark not in (evidence.reason or ""))
    return list(dict.fromkeys([*evidence.unconfirmed, *passed_over]))


def failures_of(contents: Contents) -> list[Failure]:
    """List the CI run's failures: first each failed case with its message, then each test that failed without one."""
    if contents.data.run is None:
        return []
    cases = contents.data.run.failed_cases
    failures = [_failed_case(contents, view) for view in grouped_cases(cases)]
    explained = {(case.runner, case.path) for case in cases}
    rows = [row for row in contents.data.run.rows if row.outcome.failed]
    failures += (
        Failure(Link(row.test, contents.test_page(row.key)), [], row.outcome, row.reason or "")
        for row in rows
        if (row.runner, row.source) not in explained
    )
    with_row = {row.test for row in rows}
    others = (name for name in contents.evidence.failures if name not in with_row)
    return failures + [Failure(Link(name), [], Outcome.FAIL) for name in others]


def _failed_case(contents: Contents, view: CaseView) -> Failure:
    case = view.result
    page = contents.test_page(case.key) or contents.test_page(case.key._replace(case=""))
    return Failure(Link(view.identity, page), view.jobs, case.outcome, view.error, view.trace, case.place)


def run_context(contents: Contents) -> dict[str, Any]:
    """Return the template variables of the CI run that both its page and the single-file report use."""
    evidence, artifact = contents.evidence, contents.data.run
    stamps, gaps = (_stamps(artifact), [*_gaps(artifact)]) if artifact else ([], [])
    return {
        "ci": contents.links.run(evidence.run),
        "commit": contents.links.commit(evidence.commit) if evidence.commit else None,
        "comparison": contents.links.comparison(evidence.commit) if evidence.commit else None,
        "reasons": truncated(reasons_of(evidence), PAGE_LENGTH),
        "manifest": artifact and artifact.manifest,
        "jobs": truncated([(stamp, contents.links.run(stamp.run)) for stamp in stamps], 3 * PAGE_LENGTH),
        "gaps": truncated(list(dict.fromkeys(gaps)), PAGE_LENGTH),
        "coverage": list(_coverage_totals(evidence.coverage)) if evidence.coverage else [],
    }


def _stamps(run: PublishedRun) -> Sequence[Stamp]:
    """Return the metadata (stamp) of each job of a CI run, such as its commit and tools. If the artifact has no record
    of the run, there is one for each runner.
    """
    return run.record.provenance if run.record else [*filter(None, run.manifest.producers.values())]


def _gaps(run: PublishedRun) -> Iterator[tuple[str, str, str]]:
    """Yield each result that is missing from a CI run: the kind of gap, what is missing, and why."""
    record = run.record
    reasons = {absent.producer: absent.reason for absent in record.absent} if record else {}
    yield from (("absent", producer, reasons.get(producer, "")) for producer in run.manifest.absent)
    yield from (("refused", refusal.runner, refusal.reason) for refusal in run.manifest.refused)
    if record:
        yield from (("partial", partial.test, partial.reason) for partial in record.partial)
        yield from (("unknown", name, "the checkout has no such test") for name in record.unknown)
        yield from (("dropped", f"{dropped.producer}:{dropped.what}", dropped.reason) for dropped in record.dropped)


def _coverage_totals(coverage: Coverage) -> Iterator[tuple[str, Ratio]]:
    for scope, dimensions in (("", coverage.crate), ("domain ", coverage.domain)):
        for name in Dimensions.model_fields:
            if ratio := getattr(dimensions, name, None):
                yield f"{scope}{name}".capitalize(), ratio


def _outcomes(rows: Sequence[Execution]) -> Counter[Outcome]:
    """Count a CI run's test results by outcome. A test file's own result is left out where one of its cases has the
    same outcome.
    """
    by_case = {(row.runner, row.source, row.outcome) for row in rows if split_test(row.test)[1]}
    return Counter(r.outcome for r in rows if split_test(r.test)[1] or (r.runner, r.source, r.outcome) not in by_case)


def pages(contents: Contents) -> Iterator[Page | File]:
    """Yield the CI run's page, the artifact's files, and further pages for long lists of failures or coverage."""
    files, coverage = contents.data.run.files if contents.data.run else {}, contents.evidence.coverage
    failures = failures_of(contents)
    measured = sorted(coverage.files.items(), key=lambda item: (item[1].lines.percent, item[0])) if coverage else []
    covered = [CoveredFile(contents.links.file(path), dimensions) for path, dimensions in measured]
    context: dict[str, Any] = {
        "run": run_context(contents),
        "failures": truncated(failures, _FAILURES_PER_PAGE),
        "covered": truncated(covered),
        "outcomes_counted": _outcomes(contents.data.run.rows if contents.data.run else []),
        "files": [
            (name, len(content), ARTIFACT_FILES.get(name, "As the run left it.")) for name, content in files.items()
        ],
    }
    yield Page(f"run/{INDEX}", "run.html", "run", context)
    yield from (File(f"run/files/{name}", content) for name, content in files.items())
    if context["failures"].more:
        for name, shown, pager in paginate(failures, "failures.html", _FAILURES_PER_PAGE):
            on_page: dict[str, Any] = {"title": "Failures", "failures": shown, "covered": (), "pager": pager}
            yield Page(f"run/{name}", "run-list.html", "run", on_page)
    if context["covered"].more:
        for name, least_covered, pager in paginate(covered, "coverage.html"):
            on_page = {"title": "Coverage by file", "failures": (), "covered": least_covered, "pager": pager}
            yield Page(f"run/{name}", "run-list.html", "run", on_page)
