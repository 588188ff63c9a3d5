"""Decides whether a CI run is a complete, clean run of the commit that the site is published for."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from evidence_site.assess.run_records import ExpectedTests, absences, not_run_whole
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.edits import Edits
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Choice
from evidence_site.model import limits
from evidence_site.model.artifact import NO_RUN_ASKED_FOR, REPORT, Basis, Evidence, PublicationState
from evidence_site.model.config import Config
from evidence_site.model.errors import Refused
from evidence_site.model.report import Report
from evidence_site.model.runs import Stamp
from evidence_site.model.states import State, Tree, weakest_tree
from evidence_site.model.text import decode
from evidence_site.model.words import count, few, short
from evidence_site.project.checkout import Checkout, Commit
from evidence_site.project.dialects import dialect_of
from evidence_site.project.files import parse_json


class OfComponents(NamedTuple):
    """The failures and doubts in the CI runs of included repositories, which the including repository's site reports as
    its own.
    """

    unconfirmed: Sequence[str]
    failures: Sequence[str]
    failed_tests: Sequence[str]


class Publication(NamedTuple):
    """The repository that is to be published, with which a CI run is compared to see whether it is complete and up to
    date.
    """

    declared: Declarations
    edits: Edits
    expected: ExpectedTests

    def evidence(self, choice: Choice | None, report: Report, components: OfComponents, *, at_head: bool) -> Evidence:
        """Return the report together with the state of the CI run behind it: current, stale, unknown or unavailable."""
        if choice and choice.artifact:
            return _available(self, choice.artifact, choice, report, components)
        return _unavailable(choice, report, at_head=at_head)


def _unavailable(choice: Choice | None, report: Report, *, at_head: bool) -> Evidence:
    """Return the data for `evidence.json` when there is no CI run, so that the report rests only on the results
    recorded in the repository.
    """
    basis = Basis.TRACKED if at_head else Basis.WORKING_TREE
    ledger = "the committed ledger" if at_head else "the working tree's ledger"
    origin = "No CI run stands behind this page" if choice else "This site was built from this checkout, with no CI run"
    return Evidence(
        schema=1,
        state=PublicationState.UNAVAILABLE,
        available=False,
        current=False,
        summary=f"{origin}, so its verdicts come from {ledger} alone.",
        published_commit=report.head,
        reason=choice.reason if choice else NO_RUN_ASKED_FOR,
        passed_over=choice.passed_over if choice else [],
        basis=basis,
        report=report,
    )


def _available(
    published: Publication, artifact: Artifact, choice: Choice, report: Report, components: OfComponents
) -> Evidence:
    """Return the data for `evidence.json` when there is a CI run. Its state is stale if the run is of an older commit
    or failed, unknown if in doubt, and otherwise current.
    """
    manifest, failures = artifact.manifest, [*artifact.failures, *components.failures]
    checkout = published.edits.checkout
    head, commit = checkout.require_head(), manifest.commit
    behind = checkout.git.commits_between(commit, head)
    changed = sum(len(paths) for _, paths in checkout.git.differences([commit], head))
    unconfirmed = [*choice.doubts, *_unconfirmed(published, artifact), *components.unconfirmed]
    failed_tests = [*artifact.failed_tests, *components.failed_tests]
    failed = "recorded failures" if len(failed_tests) > 1 else "recorded a failure"
    # A file's result names only its first failed cases, so a long list may be incomplete.
    named = f"Failed{', among others' if len(failed_tests) >= limits.FAILED_CASES else ''}: {few(failed_tests)}."
    if commit != head:
        state = PublicationState.STALE
        summary = (
            f"The latest evidence is from {short(commit)}, {count(behind, 'commit')} and "
            f"{count(changed, 'changed file')} before the published commit {short(head)}"
        ) + (f", and that run {failed}." if failures else ".")
    elif failures:
        state, summary = PublicationState.STALE, f"The run of the published commit {short(head)} {failed}."
    elif unconfirmed:
        state = PublicationState.UNKNOWN
        summary = (
            f"A run of the published commit {short(head)} exists, but it may be incomplete or may have had "
            "uncommitted changes."
        )
    else:
        state = PublicationState.CURRENT
        summary = f"This evidence comes from a complete, clean run of the published commit {short(head)}."
    coverage = artifact.record.coverage if artifact.record else None
    return Evidence(
        schema=1,
        state=state,
        available=True,
        current=state is PublicationState.CURRENT,
        summary=summary,
        published_commit=head,
        commit=commit,
        behind=behind,
        changed=changed,
        unconfirmed=[*unconfirmed, named] if failures else unconfirmed,
        reason=None if state is PublicationState.CURRENT else summary,
        failures=failures,
        passed_over=choice.passed_over,
        produced_at=manifest.produced_at,
        run=manifest.run,
        absent=manifest.absent,
        totals=manifest.totals,
        coverage=coverage,
        coverage_current=coverage is not None
        and coverage.commit == head
        and weakest_tree([coverage.working_tree, published.edits.tree]) is Tree.CLEAN,
        basis=Basis(published.declared.config.site.verdicts),
        report=report,
    )


def _unconfirmed(published: Publication, artifact: Artifact) -> Iterator[str]:
    """Yield a sentence for each reason to doubt that a CI run was complete and made on a clean checkout."""
    manifest, record = artifact.manifest, artifact.record
    stamps = record.provenance if record else []
    # A product may rest on its components alone.
    has_no_tests = bool(published.declared.config.components) and not (published.expected.producers or artifact.rows)
    if not has_no_tests:
        yield from _doubts_about_tested_tree(artifact, stamps)
    if manifest.report_tree is not Tree.CLEAN:
        yield (
            "The checkout in which `collect` ran was not known to be free of uncommitted changes "
            f"({manifest.report_tree})."
        )
    if published.edits.dirty_paths:
        yield f"The published checkout has uncommitted changes: {few(list(published.edits.dirty_paths))}."
    if not _carries_report(artifact):
        yield "`collect` could not work out the verdicts when it wrote the artifact."
    nothing_needed = has_no_tests or any(stamp.left_out for stamp in stamps)
    if len(artifact.rows) < max(manifest.totals.executions, 0 if nothing_needed else 1):
        yield "The artifact does not carry the run's results."
    yield from (sentence for _, sentence in absences(artifact))
    yield from _doubts_about_tested_code(stamps)
    if (artifact.rows or nothing_needed) and (lacking := _guaranteed_and_not_run(published, artifact)):
        yield f"The run left out all or part of what guarantees rest on: {few(lacking)}."
    yield from (f"A report of {refusal.runner} was refused: {refusal.reason}" for refusal in manifest.refused)


def _doubts_about_tested_code(stamps: Sequence[Stamp]) -> list[str]:
    """Return a warning for each package that the tests imported from another copy than the checkout's, going by the
    metadata of the test jobs.
    """
    cures = {cure for stamp in stamps for cure in (stamp.shadowed or {}).values()}
    return [f"The run was not of this code. {cure}" for cure in sorted(cures)]


def _doubts_about_tested_tree(artifact: Artifact, stamps: Sequence[Stamp]) -> Iterator[str]:
    trees = [*(row.working_tree for row in artifact.rows), *(stamp.working_tree for stamp in stamps)]
    tree = weakest_tree([artifact.manifest.working_tree, *trees])
    if tree is not Tree.CLEAN:
        dirty = sorted({path for stamp in stamps for path in stamp.dirty or ()})
        yield f"The tests ran on a checkout that was not known to be free of uncommitted changes ({tree})" + (
            f": {few(dirty)}." if dirty else "."
        )


def _guaranteed_and_not_run(published: Publication, artifact: Artifact) -> list[str]:
    """Return the tests of guaranteed claims that a CI run left out, wholly or in part."""
    guarantees = (claim.id for claim in published.declared.claims.by_id.values() if claim.guaranteed)
    promised = {route.key for claim in guarantees for route in published.declared.routes[claim]}
    lacking = (key for key in not_run_whole(published.expected, artifact) if key.runner not in artifact.manifest.absent)
    return [published.declared.runners.identity(key) for key in lacking if key in promised]


def _carries_report(artifact: Artifact) -> bool:
    """Return whether the artifact holds a claims report that was generated without an error."""
    panel = next((panel for panel in artifact.manifest.panels if panel.label == "evidence"), None)
    if panel and panel.exit == 0 and artifact.files.get(panel.file, b"").strip():
        if artifact.manifest.digests:
            # Its digest has been checked, so it is as `collect` wrote it.
            return REPORT in artifact.files
        with suppress(Refused):
            report = parse_json(decode(artifact.files.get(REPORT, b""), REPORT), REPORT)
            return isinstance(report, dict) and isinstance(report.get("claims"), list)
    return False


def check_not_run_limit(config: Config, checkout: Checkout, report: Report) -> None:
    """Raise Refused if more claims are `not_run` than the setting `site.max_not_run` allows.

    This is the only verdict that can stop a site from being published.
    """
    limit = config.site.max_not_run
    not_run = [claim for claim in report.claims if claim.state is State.NOT_RUN]
    if limit is None or len(not_run) <= limit:
        return
    counts_new_tests = dialect_of(config).counts_new_tests_as_not_run
    if not counts_new_tests and (commits := checkout.git.known_commits(report.ledger.commits)):
        recorded = {path for commit in commits for path in Commit(checkout, commit).entries}
        not_run = [claim for claim in not_run if any(route.path in recorded for route in claim.routes)]
    if len(not_run) > limit:
        raise Refused(
            f"{count(len(not_run), 'claim is', 'claims are')} not_run ({few([claim.id for claim in not_run])}), "
            f"and site.max_not_run allows {limit}. Nothing was published. Run their tests, or raise the limit."
        )
