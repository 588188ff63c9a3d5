"""Writes the CI artifact. It changes nothing in the checkout, and a red or missing run does not stop it."""

from collections.abc import Sequence
from pathlib import Path

import click

from evidence_site.catalog.workspace import Workspace
from evidence_site.errors import EvidenceError
from evidence_site.model import limits
from evidence_site.model.artifact import CasesFile, Manifest, Panel, RecordFile, Refusal
from evidence_site.model.base import digest_of
from evidence_site.model.ledger import Ledger
from evidence_site.model.runs import Absent, RunRecord
from evidence_site.model.states import Origin
from evidence_site.model.strength import CHALLENGES_NAME, Challenges
from evidence_site.presentation.report_text import report_lines
from evidence_site.publication import artifact
from evidence_site.recording import results_folder
from evidence_site.recording.jobs import (
    UNKNOWN_PRODUCER,
    Argument,
    GivenReport,
    Job,
    pair,
    read_stamp,
    runners_that_read,
)
from evidence_site.recording.recorder import Recording
from evidence_site.recording.stamping import read_report
from evidence_site.repository.challenges import parse_challenges
from evidence_site.repository.files import read_bytes
from evidence_site.repository.ledger import ledger_json
from evidence_site.verdicts.judge import Judge


class _Gathering:
    def __init__(self, workspace: Workspace, origin: Origin) -> None:
        self.workspace = workspace
        self.origin = origin
        self.refused: list[Refusal] = []
        self.challenges: list[Challenges] = []

    def refuse(self, producer: str, error: EvidenceError) -> None:
        reason = str(error).replace(f"{self.workspace.root}/", "")
        self.refused.append(Refusal(runner=producer, reason=reason))

    def jobs(self, folders: Sequence[Path], reports: Sequence[Argument], stamps: Sequence[Argument]) -> list[Job]:
        workspace, found = self.workspace, results_folder.scan(folders)
        for error in found.unreadable.values():
            self.refuse(UNKNOWN_PRODUCER, error)
        for path in found.challenges:
            try:
                self.challenges.append(parse_challenges(read_bytes(path, limits.STORED_FILE_BYTES), str(path)))
            except EvidenceError as error:
                self.refuse(UNKNOWN_PRODUCER, error)
        given_reports = []
        for argument in (*reports, *stamps):
            try:
                if argument in stamps:
                    found.stamps.append(read_stamp(argument))
                else:
                    given_reports.append(GivenReport(argument.producer, read_report(argument.path)))
            except EvidenceError as error:
                self.refuse(argument.producer or UNKNOWN_PRODUCER, error)

        standing = results_folder.without_replaced(found.stamps)
        current = {report.digest for _, stamp in standing for report in stamp.all_reports}
        replaced = {report.digest for _, stamp in found.stamps for report in stamp.all_reports} - current
        given_reports += (GivenReport(None, read_report(path)) for path in found.reports)
        # A report that lost its stamp may be the red one, so it is not passed over as a stray file.
        unstamped = [file for file in map(read_report, found.others) if runners_that_read(workspace, file)]
        given_reports += (GivenReport(None, file) for file in unstamped)

        named = [*(argument.path for argument in (*reports, *stamps)), *(Path(file.name) for file in unstamped)]
        outputs = (path for _, stamp in found.stamps for path in (*(stamp.outputs or ()), *stamp.excluded))
        self.workspace = workspace.disregarding([*found.files, *named, *(workspace.root / path for path in outputs)])
        wanted = [report for report in given_reports if digest_of(report.file.data) not in replaced]
        return pair(workspace, wanted, standing, self.origin, self.refuse)


def collect(
    workspace: Workspace,
    out: Path,
    folders: Sequence[Path],
    reports: Sequence[Argument],
    stamps: Sequence[Argument],
    origin: Origin,
) -> tuple[Manifest, RunRecord]:
    workspace.checkout.require_head()
    gathering = _Gathering(workspace.disregarding(out / name for name in artifact.FILE_NAMES), origin)
    jobs = gathering.jobs(folders, reports, stamps)
    workspace = gathering.workspace

    judge = Judge.of(workspace, "HEAD")
    recording = Recording(workspace, jobs, origin, gathering.refuse)
    ledger, record = recording.into(judge.grounds.ledger or Ledger.empty())
    refused = {refusal.runner for refusal in gathering.refused} - {UNKNOWN_PRODUCER}
    unlisted = sorted(refused - {absent.producer for absent in record.absent})
    record.absent += (Absent(producer=producer, reason="a report was refused") for producer in unlisted)
    manifest = _manifest(workspace, record, gathering.refused)

    files = {
        artifact.REPORT: judge.report.without_source().to_json(),
        artifact.REPORT_TEXT: click.unstyle("\n".join(report_lines(judge.report))) + "\n",
        artifact.RECORD: RecordFile(run_record=record).to_json(),
        artifact.LEDGER: ledger_json(ledger),
        artifact.CASES: CasesFile(cases=list(recording.case_results())).to_json(),
    }
    if gathering.challenges:
        files[CHALLENGES_NAME] = Challenges.merged(gathering.challenges).to_json()
    if record.coverage:
        files[artifact.COVERAGE_FILE] = record.coverage.to_json()
    artifact.write_artifact(out, manifest, files)
    return manifest, record


def _manifest(workspace: Workspace, record: RunRecord, refused: list[Refusal]) -> Manifest:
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
                file=artifact.REPORT_TEXT,
                what="The tracked ledger, judged before this run was recorded.",
            )
        ],
    )
