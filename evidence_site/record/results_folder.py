"""Writes and scans folders of test reports and stamps, which `run --out` leaves and `collect` reads."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from evidence_site.ci.services import current
from evidence_site.model import limits
from evidence_site.model.base import digest_of, short_digest
from evidence_site.model.errors import EvidenceError
from evidence_site.model.runs import Stamp
from evidence_site.model.strength import CHALLENGES_NAME
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import SCRATCH_SUFFIX, read_json, write_atomically
from evidence_site.record.jobs import Argument, GivenStamp, Job, read_stamp

_STAMP_SUFFIX = ".stamp.json"
_REPORT_SUFFIXES = (".xml", ".json", ".jsonl", ".tsv", ".txt", ".trx", ".tap")
# Other files of ours also have a commit and a tree.
_NOT_IN_A_STAMP = {"schema", "executions", "claims", "crate", "cases"}


@dataclass
class Results:
    """The files found in folders of saved test results, sorted by kind."""

    stamps: list[GivenStamp] = field(default_factory=list)
    reports: list[Path] = field(default_factory=list)
    # Files that no stamp names, and that may or may not be reports.
    others: list[Path] = field(default_factory=list)
    challenges: list[Path] = field(default_factory=list)
    unreadable: dict[Path, EvidenceError] = field(default_factory=dict)

    @property
    def files(self) -> list[Path]:
        return [*(Path(name) for name, _ in self.stamps), *self.reports, *self.challenges, *self.unreadable]


def _job_stem(producer: str, label: str | None) -> str:
    """Return a file name stem that is unique to a runner, job label and CI attempt, so folders can be merged."""
    parts = [producer]
    if label:
        plain = re.sub(r"[^a-z0-9_-]+", "-", label.lower())[:60]
        parts.append(plain if plain == label else f"{plain}-{hashlib.sha256(label.encode()).hexdigest()[:8]}")
    if (run := current.current_run()) and run.attempt > 1:
        parts.append(f"attempt-{run.attempt}")
    return "+".join(parts)


@dataclass(frozen=True)
class Slot:
    """The file names under which one test run saves its reports, and the stamp file that records which commit it
    tested, in a results folder.

    Only a run of the same runner, with the same label and the same `choice` of filter arguments, overwrites them.
    """

    folder: Path
    producer: str
    label: str | None
    choice: tuple[str, ...]

    @property
    def _stem(self) -> str:
        stem = _job_stem(self.producer, self.label)
        return f"{stem}@{short_digest(json.dumps(self.choice).encode())[:8]}" if self.choice else stem

    def clear(self, commit: str) -> None:
        """Delete the earlier results saved under these file names, so that they cannot pass for those of a run that is
        interrupted.
        """
        job, stems = _job_stem(self.producer, self.label), {self._stem}
        for path in self.folder.glob(f"*{_STAMP_SUFFIX}"):
            stem = path.name.removesuffix(_STAMP_SUFFIX)
            # This job's results for another commit could never be collected with the new ones.
            if stem.partition("@")[0] == job and commit.encode() not in path.read_bytes():
                stems.add(stem)
        earlier = re.compile(rf"(?:{'|'.join(map(re.escape, stems))})(?:{re.escape(_STAMP_SUFFIX)}|\.report-\d+\.?\w*)")
        for path in sorted(self.folder.glob("*"), reverse=True):
            if earlier.fullmatch(path.name):
                path.unlink()

    def fill(self, job: Job) -> None:
        """Write a job's test reports and then its stamp file (the run's commit and environment), so that a stamp is
        never there without its reports.
        """
        assert job.stamp is not None
        for number, (report, stamped) in enumerate(zip(job.reports, job.stamp.all_reports, strict=True), 1):
            stamped.path = f"{self._stem}.report-{number}{Path(report.name).suffix}"
            write_atomically(self.folder / stamped.path, report.data)
        write_atomically(self.folder / f"{self._stem}{_STAMP_SUFFIX}", job.stamp.to_json())


def scan(folders: Iterable[Path]) -> Results:
    """Search folders at any depth for stamp files (a test run's commit and environment), the reports that they name,
    and mutation-testing results.
    """
    results, rest = Results(), []
    for path in dict.fromkeys(path for folder in folders for path in _files_in(folder)):
        try:
            if path.name.endswith(CHALLENGES_NAME):
                results.challenges.append(path)
            elif _is_stamp(path):
                results.stamps.append(read_stamp(Argument(None, path)))
            else:
                rest.append(path)
        except EvidenceError as error:
            results.unreadable[path] = error
    stamped = [report for _, stamp in results.stamps for report in stamp.all_reports]
    sizes, digests = {report.bytes for report in stamped}, {report.digest for report in stamped}
    for path in rest:
        size = path.stat().st_size
        if size in sizes and size <= limits.REPORT_BYTES and digest_of(path.read_bytes()) in digests:
            results.reports.append(path)
        elif path.suffix.lower() in _REPORT_SUFFIXES:
            results.others.append(path)
    return results


def _files_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and ".git" not in path.parts and not path.name.endswith(SCRATCH_SUFFIX):
            yield path


def _is_stamp(path: Path) -> bool:
    """Whether a file is a stamp, the record of which commit a test run tested, going by its name or else by its JSON
    keys.
    """
    if path.name.endswith(_STAMP_SUFFIX):
        return True
    if path.stat().st_size > limits.STAMP_BYTES:
        return False
    text = decode(path.read_bytes(), str(path), errors="replace")
    if not text.lstrip().startswith("{") or '"working_tree"' not in text:
        return False
    document = read_json(path)
    return isinstance(document, dict) and "commit" in document and not _NOT_IN_A_STAMP & document.keys()


def result_files_in_checkout(stamps: list[Stamp], checkout: Checkout) -> list[Path]:
    """Find the untracked files in the checkout that are the given stamp files (a test run's commit and environment) or
    the reports that they name.

    A CI job may keep its results there, and they must not count as changes.
    """
    folders = {(checkout.root / path).parent for path in checkout.untracked if path.endswith(_STAMP_SUFFIX)}
    found = scan(folders - {checkout.root})
    digests = {report.digest for stamp in stamps for report in stamp.all_reports}
    reports = [path for path in found.reports if digest_of(path.read_bytes()) in digests]
    known = [stamp.as_published() for stamp in stamps]
    return [*(Path(name) for name, stamp in found.stamps if stamp.as_published() in known), *reports, *found.challenges]


def without_replaced(stamps: list[GivenStamp]) -> list[GivenStamp]:
    """Filter the metadata files of test jobs, `stamps`: drop duplicates, and those of a job that was run again in a
    later attempt of the same CI run.
    """

    def job_of(stamp: Stamp) -> tuple[str | None, ...]:
        # Each run counts its attempts from 1, so those of another run say nothing about which came later.
        return stamp.producer, stamp.job, stamp.run.id if stamp.run else None

    highest: dict[tuple[str | None, ...], int] = {}
    for _, stamp in stamps:
        highest[job_of(stamp)] = max(stamp.attempt, highest.get(job_of(stamp), 0))
    standing = (given for given in stamps if not given.stamp.job or given.stamp.attempt == highest[job_of(given.stamp)])
    return list({given.stamp.to_json(): given for given in standing}.values())
