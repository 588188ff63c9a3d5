"""The `start` command, which goes from a project with tests to a site in one step."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from evidence_site.adopt.from_tests import STARTING_CLAIMS
from evidence_site.adopt.initializing import IGNORE_FILE, SetupOptions, SetupResult
from evidence_site.adopt.workflows import has_ci, platform_in_use
from evidence_site.catalog.editing import EditedFile, Proposed
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services.current import default_origin
from evidence_site.commands._options import examples, repo_folder, repo_option
from evidence_site.commands._output import note, say, warn
from evidence_site.commands.draft import drafter_for
from evidence_site.commands.generate import Generated, SiteRequest, generate_site
from evidence_site.commands.init import done_lines, set_up, setup_options, workflow_options
from evidence_site.commands.run import Notifier, run_and_record
from evidence_site.model.claims import PLANNED
from evidence_site.model.drafted import Drafted
from evidence_site.model.errors import EXIT_FINDING, EvidenceError, Missing
from evidence_site.model.ledger import TestKey
from evidence_site.model.runs import RunRecord
from evidence_site.model.states import Outcome
from evidence_site.model.words import count
from evidence_site.project.dialects import dialect_of
from evidence_site.project.started import remember
from evidence_site.record.jobs import GivenReport, Job, pair_with_stamps
from evidence_site.record.recorder import Destination, Recording, refuse
from evidence_site.record.results_folder import scan
from evidence_site.record.running import RunOptions
from evidence_site.record.stamping import read_report
from evidence_site.render.report_text import claim_line
from evidence_site.render.run_text import record_lines


@dataclass(frozen=True)
class Started:
    """The result of each step of `start`. Nothing is drafted or recorded if no test ran."""

    setup: SetupResult
    drafted: Drafted | None
    record: RunRecord | None
    site: Generated

    @property
    def has_passes(self) -> bool:
        rows = self.record.executions if self.record else ()
        return any(row.counts and row.counts.passed for row in rows)

    @property
    def has_failed(self) -> bool:
        record = self.record
        return bool(record and (record.failures or any(stamp.exit_code for stamp in record.provenance)))


@click.command(epilog=examples("start", "start --github --archive"))
@workflow_options
@click.option(
    "--timeout",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="Stop the tests after this many seconds.",
)
@repo_option
def start(github: bool, gitlab: bool, join: bool, archive: bool, source: str | None, timeout: float | None) -> None:
    """Set evidence-site up in a project that has tests, and build a first site.

    It writes evidence.toml and a claims file, runs the tests once, and prints what to do next. If the project uses
    GitHub Actions or GitLab CI, it also writes a workflow for that. It commits nothing.

    If tests fail, it still builds the site, and exits with 10.
    """
    folder = repo_folder()
    setup = setup_options(
        github=github, gitlab=gitlab, join=join, archive=archive, source=source, usual=platform_in_use(folder)
    )
    notifier = Notifier(partial(note, err=True), warn)
    started = _start(
        folder, setup, RunOptions(timeout=timeout), notifier, lambda done: note("\n".join(done_lines(done)))
    )
    record = started.record
    if record:
        say(["", *record_lines(record.model_copy(update={"absent": []}))])
    if started.drafted and started.drafted.claims:
        new = {claim.id for claim in started.drafted.claims}
        note(f"\nDrafted {count(len(new), 'planned claim')} from tests that passed:")
        say(claim_line(claim) for claim in started.site.evidence.report.claims if claim.id in new)
    elif started.has_passes and not started.site.evidence.report.claims:
        note(
            f"\n{'Some' if started.has_failed else 'The'} tests passed. No claim was drafted, because that takes a "
            'test whose title or docstring\nreads as a sentence about what your code does, such as "Expired tokens '
            'are refused".'
        )
    for task in started.setup.to_do:
        warn(task)
    if started.setup.joining:
        say(["", started.setup.joining])
    note("\n".join(["", f"The site is at {started.site.overview}", "", "Next:", *_next_lines(started)]))
    if started.has_failed:
        raise SystemExit(EXIT_FINDING)


def _next_lines(started: Started) -> Iterator[str]:
    result = started.setup
    if not result.runners:
        yield (
            "  Once there are tests, add their tool to evidence.toml, as in [runners.pytest], and run "
            "`evidence-site start` again."
        )
        return
    if started.has_failed and not started.has_passes and not started.site.evidence.report.claims:
        yield "  No test passed, and no claim was drafted. Fix the tests, then run `evidence-site start` again."
        return
    # Without a document, `link` goes through all those that `specs` names.
    link = "evidence-site link" if result.has_several_documents else f"evidence-site link {result.document}"
    steps = [
        f"{link}   # shows each promise, for you to choose its test",
        'git add -A && git commit -m "Add evidence-site"',
        result.publish,
    ]
    yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
    yield "To see the verdicts here first, commit, and use `evidence-site run` and then `evidence-site serve`."
    if result.ledger_ignored:
        yield "The published site will use CI's results, so the file that holds your local results is in .gitignore."


def _start(
    folder: Path, setup: SetupOptions, options: RunOptions, notifier: Notifier, on_set_up: Callable[[SetupResult], None]
) -> Started:
    """Set up, run the tests, draft claims, record the run and build the site.

    `on_set_up` is called before the tests start, so that the user need not wait to see what was written.
    """
    before = Workspace.open(folder)
    checkout = before.checkout
    checkout.require_head()
    users_own = checkout.changes - before.as_written.keys()

    def written(paths: Iterable[str]) -> Workspace:
        """Note these files as written by us, so that they do not make the tree dirty, and open the workspace again."""
        remember(Workspace.open(folder).checkout, (path for path in paths if path not in users_own))
        return Workspace.open(folder)

    rests_on_ci = bool(setup.forge) or has_ci(checkout)
    result = set_up(folder, replace(setup, starting=True, ignore_ledger=rests_on_ci))
    workspace = written([*result.written, IGNORE_FILE] if result.ignore_lines else result.written)
    on_set_up(result)

    drafted = record = None
    if jobs := _run_once(workspace, options, notifier):
        drafted = _draft_first_claims(workspace, jobs)
        workspace = written(drafted.written if drafted else ())
        for stamp in (job.stamp for job in jobs if job.stamp):
            stamp.as_written = workspace.as_written or None
        record = Recording(workspace, jobs, default_origin()).store(Destination())
    site = generate_site(Workspace.open(folder), SiteRequest(source=True), notifier.warn)
    return Started(result, drafted, record, site)


def _draft_first_claims(workspace: Workspace, jobs: list[Job]) -> Drafted | None:
    """Add proposed claims for the tests that just passed, unless someone has already written or edited the claims."""
    claims, checkout = workspace.claims.by_id.values(), workspace.checkout
    wanted = STARTING_CLAIMS - len(claims)
    if dialect_of(workspace.config).is_read_only or wanted <= 0 or any(claim.status != PLANNED for claim in claims):
        return None

    def passing(trial: EditedFile) -> set[TestKey]:
        """Return the tests that would be recorded as passed, with no skip or retry, if this file were saved."""
        proposed = Workspace(checkout, Proposed(checkout, {trial.path: trial.content()}))
        rows = (row.execution for row in Recording(proposed, jobs, default_origin()).rows)
        return {row.key for row in rows if row.outcome is Outcome.PASS and not (row.skips or row.flaky)}

    return drafter_for(workspace).draft_from_run(jobs, wanted, passing)


def _run_once(workspace: Workspace, options: RunOptions, notifier: Notifier) -> list[Job]:
    """Run every runner's tests and return their reports. A runner that is not installed does not stop the others."""
    runners = workspace.runners
    names = [runner.name for runner in runners if runners.files_of(runner) and not runner.preset.by_hand]
    origin, faults = default_origin(), list[EvidenceError]()
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        for name in names:
            try:
                run_and_record(
                    workspace,
                    [name],
                    options,
                    origin,
                    notifier,
                    destination=Destination(),
                    out=Path(folder),
                    advise_commit=False,
                )
            except Missing as error:
                faults.append(error)
        if faults and len(faults) == len(names):
            raise Missing("\n".join([*map(str, faults), "Then run `evidence-site start` again."]))
        for fault in faults:
            notifier.warn(str(fault))
        found = scan([Path(folder)])
        reports = [GivenReport(None, read_report(path)) for path in found.reports]
    return (
        pair_with_stamps(workspace.checkout, workspace.runners, reports, found.stamps, origin, refuse)
        if found.stamps
        else []
    )
