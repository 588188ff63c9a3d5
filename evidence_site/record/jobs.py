"""Pairs test reports with their stamps, the files that say which commit they ran on, and refuses a mismatch."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from evidence_site.model import limits
from evidence_site.model.base import digest_of
from evidence_site.model.claims import ID
from evidence_site.model.config import COVERAGE
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.observed import Observed
from evidence_site.model.runs import Crash, Stamp
from evidence_site.model.states import Origin, Outcome, Tree
from evidence_site.model.words import short
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import read_json, validate_stored
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.reading import read
from evidence_site.runners.registry import Runners

UNKNOWN_PRODUCER = "unknown"
_TREE_FILE_SUFFIX = "-tree.json"

# Told of each input that cannot be used. `record` raises the error; `collect` notes it and goes on.
OnRefusal = Callable[[str, EvidenceError], None]


@dataclass
class Job:
    """The test reports from one execution of a runner, such as a shard, a matrix leg or a local run, with its stamp,
    the record of which commit it tested.
    """

    producer: str
    stamp: Stamp | None
    reports: list[ReportFile] = field(default_factory=list)
    observed: Observed | None = None
    # How long its processes took, if `run` started them.
    seconds: float | None = None

    @property
    def label(self) -> str | None:
        return self.stamp.job if self.stamp else None

    @property
    def tree(self) -> Tree:
        """Whether the git working tree was clean during the test run. That is unknown if no stamp file recorded it."""
        return self.stamp.working_tree if self.stamp else Tree.UNKNOWN


def count_distinct(jobs: Sequence[Job]) -> int:
    """Count how many different shards or matrix legs these jobs stand for, by their labels.

    A job without a label counts only if it brings a report that no other has.
    """
    arrived = len({job.label for job in jobs if job.label})
    seen = {digest_of(report.data) for job in jobs if job.label for report in job.reports}
    for job in sorted((job for job in jobs if job.stamp and not job.label), key=lambda job: -len(job.reports)):
        digests = {digest_of(report.data) for report in job.reports} or {""}
        if not digests <= seen:
            arrived += 1
        seen |= digests
    # Unstamped reports may all come from one job, so together they count once.
    if any(job.stamp is None for job in jobs):
        arrived += 1
    return arrived


class Argument(NamedTuple):
    """A `[RUNNER=]FILE` argument from the command line, split into its two parts."""

    producer: str | None
    path: Path

    @classmethod
    def parse(cls, word: str) -> "Argument":
        producer, mark, path = word.partition("=")
        named = mark and ID.fullmatch(producer) and not Path(word).exists()
        return cls(producer, Path(path)) if named else cls(None, Path(word))


class GivenReport(NamedTuple):
    """A test report, with the name of the runner that the user said wrote it, if any."""

    producer: str | None
    file: ReportFile


class GivenStamp(NamedTuple):
    """A parsed stamp file, which records the commit and environment of a test run, with the file's name."""

    name: str
    stamp: Stamp


def read_stamp(argument: Argument) -> GivenStamp:
    """Load the stamp file (a test run's commit and environment) that a command-line argument names. Raises Refused if
    it is of another runner.
    """
    name = str(argument.path)
    stamp = validate_stored(Stamp, read_json(argument.path, limits.STAMP_BYTES), name)
    if argument.producer and stamp.producer not in (None, argument.producer):
        raise Refused(f"{name}: this is a stamp of {stamp.producer}, not of {argument.producer}. Give the right one.")
    stamp.producer = stamp.producer or argument.producer
    if stamp.producer is None and name.endswith(_TREE_FILE_SUFFIX):
        stamp.producer = argument.path.name.removesuffix(_TREE_FILE_SUFFIX)
    return GivenStamp(name, stamp)


def pair_with_stamps(
    checkout: Checkout,
    runners: Runners,
    reports: Sequence[GivenReport],
    stamps: Sequence[GivenStamp],
    origin: Origin,
    on_refusal: OnRefusal,
) -> list[Job]:
    """Match test reports, by their digests, to the stamp files that record which commit each run tested, and return the
    resulting jobs.

    Each report or stamp that cannot be used is passed to `on_refusal`. Outside CI, a report without a stamp is a job.
    """
    by_digest: dict[str, list[GivenReport]] = {}
    for report in reports:
        by_digest.setdefault(digest_of(report.file.data), []).append(report)
    stamped = {report.digest for _, stamp in stamps for report in stamp.all_reports}
    unstamped = []
    for report in (found[0] for digest, found in by_digest.items() if digest not in stamped):
        try:
            unstamped.append(GivenReport(_producer_of(checkout, runners, report), report.file))
        except EvidenceError as error:
            on_refusal(report.producer or UNKNOWN_PRODUCER, error)

    jobs = []
    for name, stamp in stamps:
        try:
            jobs.append(_stamped_job(checkout, runners, GivenStamp(name, stamp), by_digest, unstamped, origin))
        except EvidenceError as error:
            on_refusal(stamp.producer or UNKNOWN_PRODUCER, error)
            jobs += _failed_job_without_report(checkout, runners, stamp)
    taken = {report.name for job in jobs for report in job.reports}
    for producer, file in (report for report in unstamped if report.file.name not in taken):
        if origin is Origin.CI:
            message = (
                f"{file.name}: a CI report needs a stamp, which says what code was tested. Make one with "
                "`evidence-site stamp` right after the tests, and give it as --provenance."
            )
            on_refusal(str(producer), Refused(message))
        else:
            jobs.append(Job(str(producer), None, [file]))
    return jobs


def _failed_job_without_report(checkout: Checkout, runners: Runners, stamp: Stamp) -> list[Job]:
    """Return a crashed job if a run's metadata `stamp` shows that it failed and its test report is lost, and otherwise
    no job.

    Without it, another job's pass would hide that failure.
    """
    usable = stamp.commit == checkout.head and stamp.producer in runners.by_name
    if not (usable and stamp.exit_code and stamp.planned):
        return []
    reason = f"{stamp.producer} exited with status {stamp.exit_code}, and its report was lost or damaged"
    return [Job(str(stamp.producer), stamp.model_copy(update={"crash": Crash(outcome=Outcome.ERROR, reason=reason)}))]


def _stamped_job(
    checkout: Checkout,
    runners: Runners,
    given: GivenStamp,
    by_digest: dict[str, list[GivenReport]],
    unstamped: list[GivenReport],
    origin: Origin,
) -> Job:
    """Make a job from a stamp file (a test run's commit and environment) and the reports that it names. Raises Refused
    if the commit, a report or the runner does not match.
    """
    name, stamp = given
    head = checkout.require_head()
    if stamp.commit != head:
        raise Refused(
            f"{name}: this stamp is of commit {short(stamp.commit)}, but {short(head)} is checked out. "
            "Check out that commit, or run the tests again."
        )
    reports = []
    for stamped in stamp.all_reports:
        if stamped.digest not in by_digest:
            raise Refused(
                f"{name}: this stamp is for another report: {stamped.path} was not given, or has changed "
                "since it was stamped. Give the report that was stamped."
            )
        found = by_digest[stamped.digest]
        reports.append(next((report for report in found if report.producer == stamp.producer), found[0]))
    if not reports and not stamp.crash and not stamp.left_out:
        if origin is not Origin.CI:
            raise Refused(f"{name}: a {origin} stamp must name its report. Stamp again with `--report FILE`.")
        reports = [report for report in unstamped if stamp.producer in (None, report.producer)]
        if not reports:
            raise Refused(f"{name}: this stamp is for a report that was not given. Give the report too.")

    producer = stamp.producer or (_producer_of(checkout, runners, reports[0]) if reports else UNKNOWN_PRODUCER)
    _check_known(runners, producer)
    if other := next((report for report in reports if report.producer not in (None, producer)), None):
        raise Refused(f"{name}: this is a stamp of {producer}, but {other.file.name} is given as {other.producer}'s.")
    return Job(producer, stamp, [replace(report.file, unfiltered=bool(stamp.unfiltered)) for report in reports])


def _check_known(runners: Runners, producer: str) -> str:
    """Return the name if it is a configured runner or `coverage`, and otherwise raise an error."""
    return producer if producer == COVERAGE else runners.named(producer).name


def _producer_of(checkout: Checkout, runners: Runners, report: GivenReport) -> str:
    """Work out which runner wrote a report. Raises Refused if that is ambiguous."""
    if report.producer:
        return _check_known(runners, report.producer)
    with_tests = [runner for runner in runners if runners.files_of(runner)]
    if len(with_tests) == 1:
        return with_tests[0].name
    fitting = runners_that_read(checkout, runners, report.file)
    if len(fitting) == 1:
        return fitting[0]
    if not fitting:
        # A malformed report fits no runner. Reading it raises the error that says where it is malformed.
        for runner in with_tests:
            if report.file.name.endswith(runner.preset.report_suffix):
                read(runner, report.file, checkout)
    raise Refused(
        f"{report.file.name}: cannot tell which runner wrote this report. Give it as RUNNER={report.file.name}, "
        f"with one of: {', '.join(fitting or runners.by_name)}."
    )


def runners_that_read(checkout: Checkout, runners: Runners, report: ReportFile) -> list[str]:
    """Return the names of the runners that can parse this report and own a test in it."""
    fitting = []
    for runner in filter(runners.files_of, runners):
        with suppress(Refused):
            if any(runner.owns(case.path) for case in read(runner, report, checkout).cases):
                fitting.append(runner.name)
    return fitting
