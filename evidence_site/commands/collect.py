"""The `collect` command: writes the CI artifact from test reports and stamps.

It changes nothing in the checkout, and a failed or missing test run does not stop it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from evidence_site.assess.assessing import tracked_report
from evidence_site.assess.judge import Judge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci import artifact
from evidence_site.commands._help import Command
from evidence_site.commands._options import FILE, examples, format_option, open_workspace, repo_option
from evidence_site.commands._output import answer, warn
from evidence_site.commands._reports import report_arguments, report_options
from evidence_site.model import limits
from evidence_site.model.artifact import (
    CASES,
    COVERAGE_FILE,
    LEDGER,
    RECORD,
    REPORT,
    REPORT_TEXT,
    CasesFile,
    Manifest,
    Panel,
    RecordFile,
    Refusal,
)
from evidence_site.model.base import digest_of
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import Ledger
from evidence_site.model.redacting import without_diffs
from evidence_site.model.runs import Absent, RunRecord
from evidence_site.model.states import Origin
from evidence_site.model.strength import CHALLENGES_NAME, Challenges
from evidence_site.project.challenges import parse_challenges
from evidence_site.project.files import read_bytes
from evidence_site.project.ledger import ledger_json
from evidence_site.record import results_folder
from evidence_site.record.jobs import (
    UNKNOWN_PRODUCER,
    Argument,
    GivenReport,
    GivenStamp,
    Job,
    pair_with_stamps,
    read_stamp,
    runners_that_read,
)
from evidence_site.record.recorder import Recording
from evidence_site.record.stamping import read_report
from evidence_site.render.report_text import report_lines
from evidence_site.render.run_text import record_lines


@click.command(
    cls=Command,
    epilog=examples(
        "collect --out artifact results", "collect --out artifact pytest=junit.xml --provenance stamp.json"
    ),
)
@click.argument("sources", nargs=-1, metavar="[RESULTS_DIR | [RUNNER=]REPORT]...")
@click.option("--out", required=True, type=FILE, metavar="DIR", help="The folder to write the artifact to.")
@report_options
@format_option()
@repo_option
def collect(sources: tuple[str, ...], out: Path, output: str, **options: Any) -> None:
    """Gather the results of a CI run's test jobs into one folder, the artifact.

    Give it the folders that `evidence-site run --out` wrote, or reports of your own with their --provenance. `check
    --from` and `generate site --from` read the artifact.

    A report that is missing or cannot be read is noted in the artifact, and does not fail this command.
    """
    # When every job was lost, their folder was never made. That is an absence, not a refused report.
    folders = [Path(word) for word in sources if Path(word).is_dir()]
    lost = [word for word in sources if not Path(word).exists() and not Path(word).suffix and "=" not in word]
    words = [word for word in sources if Path(word) not in folders and word not in lost]
    manifest, record = _collect(open_workspace(), out, folders, *report_arguments(words, options))
    for word in lost:
        warn(f"{word}: no such folder.")
    for refusal in manifest.refused:
        warn(f"refused for {refusal.runner}: {refusal.reason}")
    answer(output, manifest, record_lines(record, f"Wrote {out} with"))


class _Gathering:
    """Reads the test reports and other files given to the `collect` command. It notes each one that cannot be used, and
    goes on.
    """

    def __init__(self, workspace: Workspace, origin: Origin) -> None:
        self.workspace = workspace
        self.origin = origin
        self.refused: list[Refusal] = []
        self.challenges: list[Challenges] = []

    def refuse(self, producer: str, error: EvidenceError) -> None:
        """Note that a report or other file of the runner `producer` was refused. The path of this machine's checkout is
        left out of the reason.
        """
        reason = str(error).replace(f"{self.workspace.root}/", "")
        self.refused.append(Refusal(runner=producer, reason=reason))

    def jobs(self, folders: Sequence[Path], reports: Sequence[Argument], stamps: Sequence[Argument]) -> list[Job]:
        """Read the test reports, and the stamp files that record which commit each run tested, from the folders and
        arguments, and pair them into jobs.

        Afterwards `self.workspace` no longer counts those files as changes.
        """
        workspace, found = self.workspace, results_folder.scan(folders)
        checkout, runners = workspace.checkout, workspace.runners
        for error in found.unreadable.values():
            self.refuse(UNKNOWN_PRODUCER, error)
        self._read_challenges(found.challenges)
        given_reports, given_stamps = self._read_arguments(reports, stamps)
        found.stamps += given_stamps

        standing = results_folder.without_replaced(found.stamps)
        replaced = _report_digests(found.stamps) - _report_digests(standing)
        given_reports += (GivenReport(None, read_report(path)) for path in found.reports)
        # A report that lost its stamp may be the red one, so it is not passed over as a stray file.
        unstamped = [file for file in map(read_report, found.others) if runners_that_read(checkout, runners, file)]
        given_reports += (GivenReport(None, file) for file in unstamped)

        named = [*(argument.path for argument in (*reports, *stamps)), *(Path(file.name) for file in unstamped)]
        outputs = (path for _, stamp in found.stamps for path in (*(stamp.outputs or ()), *stamp.excluded))
        self.workspace = workspace.disregarding([*found.files, *named, *(workspace.root / path for path in outputs)])
        wanted = [report for report in given_reports if digest_of(report.file.data) not in replaced]
        return pair_with_stamps(checkout, runners, wanted, standing, self.origin, self.refuse)

    def _read_challenges(self, paths: Sequence[Path]) -> None:
        """Add the mutation-testing results in these files to `challenges`, and note each unreadable one as refused."""
        for path in paths:
            try:
                self.challenges.append(parse_challenges(read_bytes(path, limits.STORED_FILE_BYTES), str(path)))
            except EvidenceError as error:
                self.refuse(UNKNOWN_PRODUCER, error)

    def _read_arguments(
        self, reports: Sequence[Argument], stamps: Sequence[Argument]
    ) -> tuple[list[GivenReport], list[GivenStamp]]:
        """Read the test reports and stamp files (a run's commit and environment) that the command line names, and note
        each unreadable one as refused.
        """
        given_reports, given_stamps = [], []
        for argument in (*reports, *stamps):
            try:
                if argument in stamps:
                    given_stamps.append(read_stamp(argument))
                else:
                    given_reports.append(GivenReport(argument.producer, read_report(argument.path)))
            except EvidenceError as error:
                self.refuse(argument.producer or UNKNOWN_PRODUCER, error)
        return given_reports, given_stamps


def _report_digests(stamps: Sequence[GivenStamp]) -> set[str]:
    return {report.digest for _, stamp in stamps for report in stamp.all_reports}


def _collect(
    workspace: Workspace,
    out: Path,
    folders: Sequence[Path],
    reports: Sequence[Argument],
    stamps: Sequence[Argument],
    origin: Origin,
) -> tuple[Manifest, RunRecord]:
    """Write a CI artifact with the given test results to `out`, and return its manifest and the record of the run."""
    workspace.checkout.require_head()
    gathering = _Gathering(workspace.disregarding(out / name for name in artifact.FILE_NAMES), origin)
    jobs = gathering.jobs(folders, reports, stamps)
    workspace = gathering.workspace

    judge = Judge.of(workspace, "HEAD")
    recording = Recording(workspace, jobs, origin, gathering.refuse)
    files = _report_files(judge)
    ledger, record = recording.into(judge.records.ledger or Ledger.empty())
    refused = {refusal.runner for refusal in gathering.refused} - {UNKNOWN_PRODUCER}
    unlisted = sorted(refused - {absent.producer for absent in record.absent})
    record.absent += (Absent(producer=producer, reason="a report was refused") for producer in unlisted)
    manifest = _manifest(workspace, record, gathering.refused)

    files |= {
        RECORD: RecordFile(run_record=record).to_json(compact=True),
        LEDGER: ledger_json(ledger),
        CASES: CasesFile(cases=list(recording.case_results())).to_json(compact=True),
    }
    if gathering.challenges:
        files[CHALLENGES_NAME] = Challenges.merged(gathering.challenges).to_json()
    if record.coverage:
        files[COVERAGE_FILE] = record.coverage.to_json()
    artifact.write_artifact(out, manifest, files)
    return manifest, record


def _report_files(judge: Judge) -> dict[str, str]:
    """Return, by file name, a CI artifact's JSON and text reports of the verdicts that the committed test results alone
    give.
    """
    report = without_diffs(tracked_report(judge))
    return {REPORT: report.to_json(compact=True), REPORT_TEXT: click.unstyle("\n".join(report_lines(report))) + "\n"}


def _manifest(workspace: Workspace, record: RunRecord, refused: list[Refusal]) -> Manifest:
    """Build the artifact's manifest, which summarises the run and lists what was absent or refused."""
    run, trees = record.run, {row.working_tree for row in record.executions}
    producers = {absent.producer: None for absent in record.absent}
    return Manifest(
        schema=1,
        commit=record.commit,
        head_sha=(run and run.head_sha) or record.commit,
        event=run.event if run else None,
        produced_at=record.recorded_at,
        run=run,
        producers=producers | {stamp.producer: stamp for stamp in record.provenance if stamp.producer},
        working_tree=record.working_tree,
        rows_working_tree="mixed" if len(trees) > 1 else next(iter(trees), None),
        report_tree=workspace.tree,
        absent=[absent.producer for absent in record.absent],
        refused=refused,
        totals=record.totals,
        panels=[
            Panel(
                label="evidence",
                command="evidence-site show --presented HEAD",
                exit=0,
                file=REPORT_TEXT,
                what="The verdicts from the committed results alone, before this run was added.",
            )
        ],
    )
