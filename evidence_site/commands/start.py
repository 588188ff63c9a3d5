"""`start`: from a project with tests to a site, in one command."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click

from evidence_site.adopt.drafting import draft_from_run
from evidence_site.adopt.drafts import FEW_DRAFTS, TOO_FEW
from evidence_site.adopt.initializing import IGNORE_FILE, Adoption, Wishes, initialize
from evidence_site.adopt.workflows import forge_in_use, has_ci
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services.current import default_origin
from evidence_site.commands._options import examples, repo_folder, repo_option
from evidence_site.commands._output import note, say, warn
from evidence_site.commands.generate import Generated, SiteRequest, generate_site
from evidence_site.commands.init import done_lines, wishes_of, workflow_options
from evidence_site.commands.run import Voice, run_and_record
from evidence_site.model.drafted import Drafted
from evidence_site.model.errors import EXIT_FINDING, EvidenceError, Missing
from evidence_site.model.runs import RunRecord
from evidence_site.model.words import count
from evidence_site.project.started import remember
from evidence_site.record.jobs import GivenReport, Job, pair
from evidence_site.record.recorder import Destination, Recording, refuse
from evidence_site.record.results_folder import scan
from evidence_site.record.running import RunOptions
from evidence_site.record.stamping import read_report
from evidence_site.render.report_text import claim_line
from evidence_site.render.run_text import record_lines


@dataclass(frozen=True)
class Started:
    adoption: Adoption
    drafted: Drafted | None
    record: RunRecord | None
    site: Generated

    @property
    def has_failed(self) -> bool:
        record = self.record
        return bool(record and (record.failures or any(stamp.exit_code for stamp in record.provenance)))


@click.command(epilog=examples("start", "start --github --archive"))
@workflow_options
@click.option(
    "--timeout", type=click.FloatRange(0, min_open=True), metavar="SECONDS", help="Stop a runner after this long."
)
@repo_option
def start(github: bool, gitlab: bool, join: bool, archive: bool, source: str | None, timeout: float | None) -> None:
    """Go from a project with tests to a site: set up, run the tests once, draft claims, and build.

    It commits nothing. A project that has GitHub's or GitLab's CI gets a workflow for it.
    It exits 10 if tests failed, after building the site.
    """
    folder = repo_folder()
    wishes = wishes_of(
        github=github, gitlab=gitlab, join=join, archive=archive, source=source, usual=forge_in_use(folder)
    )
    voice = Voice(partial(note, err=True), warn)
    started = _start(folder, wishes, RunOptions(timeout=timeout), voice, lambda done: note("\n".join(done_lines(done))))
    record = started.record
    if record:
        say(["", *record_lines(record.model_copy(update={"absent": []}))])
    if started.drafted and started.drafted.claims:
        new = {claim.id for claim in started.drafted.claims}
        note(f"\nDrafted {count(len(new), 'planned claim')} from tests that passed:")
        say(claim_line(claim) for claim in started.site.evidence.report.claims if claim.id in new)
    if started.drafted and len(started.site.evidence.report.claims) < FEW_DRAFTS:
        note("\n" + TOO_FEW.format(started.adoption.document))
    for task in started.adoption.to_do:
        warn(task)
    say(["", started.adoption.joining] if started.adoption.joining else [])
    note("\n".join(["", f"The site is at {started.site.overview}", "", "Next:", *_next_lines(started)]))
    if started.has_failed:
        raise SystemExit(EXIT_FINDING)


def _next_lines(started: Started) -> Iterator[str]:
    adoption = started.adoption
    if not adoption.runners:
        yield "  Once there are tests, give their runner a table in evidence.toml, and run `evidence-site start` again."
        return
    if started.has_failed and not started.site.evidence.report.claims:
        yield "  Tests failed, and no claim was drafted. Mend that, then run `evidence-site start` again."
        return
    steps = [
        f"evidence-site draft {adoption.document}",
        f"In {adoption.claims_path}, give each claim that you promise its `test`, and `status: guaranteed`.",
        'evidence-site generate site && git add -A && git commit -m "Add evidence-site"',
        adoption.publish,
    ]
    yield from (f"  {number}. {step}" for number, step in enumerate(steps, 1))
    yield "To see the verdicts here first, commit, and use `evidence-site run` and then `evidence-site serve`."
    if adoption.ledger_ignored:
        yield "The evidence rests on CI's runs, so git ignores the ledger, the file of your local results."


def _start(
    folder: Path, wishes: Wishes, options: RunOptions, voice: Voice, adopted: Callable[[Adoption], None]
) -> Started:
    """`adopted` is told before the tests start."""
    before = Workspace.open(folder)
    checkout = before.checkout
    checkout.require_head()
    users_own = checkout.changes - before.as_written.keys()

    def written(paths: Iterable[str]) -> Workspace:
        remember(Workspace.open(folder).checkout, (path for path in paths if path not in users_own))
        return Workspace.open(folder)

    rests_on_ci = bool(wishes.forge) or has_ci(checkout)
    adoption = initialize(folder, replace(wishes, starting=True, ignore_ledger=rests_on_ci))
    workspace = written([*adoption.written, *([IGNORE_FILE] if adoption.ignore_lines else [])])
    adopted(adoption)

    drafted = record = None
    if jobs := _run_once(workspace, options, voice):
        drafted = draft_from_run(workspace, jobs)
        workspace = written(drafted.written if drafted else ())
        for stamp in (job.stamp for job in jobs if job.stamp):
            stamp.as_written = workspace.as_written or None
        record = Recording(workspace, jobs, default_origin()).store(Destination())
    site = generate_site(Workspace.open(folder), SiteRequest(source=True), voice.warn)
    return Started(adoption, drafted, record, site)


def _run_once(workspace: Workspace, options: RunOptions, voice: Voice) -> list[Job]:
    """A runner that is not installed does not keep the others from starting."""
    runners = workspace.runners
    names = [runner.name for runner in runners if runners.files_of(runner) and not runner.preset.by_hand]
    origin, faults = default_origin(), list[EvidenceError]()
    with tempfile.TemporaryDirectory(prefix="evidence-site-") as folder:
        for name in names:
            try:
                run_and_record(workspace, [name], options, origin, voice, destination=Destination(), out=Path(folder))
            except Missing as error:
                faults.append(error)
        if faults and len(faults) == len(names):
            raise Missing("\n".join([*map(str, faults), "Then run `evidence-site start` again."]))
        for fault in faults:
            voice.warn(str(fault))
        found = scan([Path(folder)])
        reports = [GivenReport(None, read_report(path)) for path in found.reports]
    return pair(workspace, reports, found.stamps, origin, refuse) if found.stamps else []
