"""Makes stamps. A stamp says on which commit a test report was made, and whether the working tree was clean."""

import platform
from collections.abc import Sequence
from pathlib import Path

from evidence_site import __version__
from evidence_site.catalog.edits import Edits
from evidence_site.ci.services import current
from evidence_site.model import limits
from evidence_site.model.base import digest_of
from evidence_site.model.config import COVERAGE, Config
from evidence_site.model.errors import Refused
from evidence_site.model.paths import ROOT, is_glob, is_within
from evidence_site.model.runs import Host, Stamp, StampedReport
from evidence_site.model.states import Tree
from evidence_site.project.checkout import Checkout
from evidence_site.project.clock import now
from evidence_site.project.files import read_bytes
from evidence_site.record.secrets import Secrets
from evidence_site.runners.invocation import ReportFile
from evidence_site.runners.pipeline.launching import toolchain
from evidence_site.runners.registry import Runners
from evidence_site.runners.runner import Launch, Runner


def read_report(path: Path) -> ReportFile:
    return ReportFile(str(path), read_bytes(path, limits.REPORT_BYTES))


def new_stamp(commit: str, producer: str, dirty: Sequence[str], reports: Sequence[ReportFile]) -> Stamp:
    """Make a stamp, the record of which commit and environment produced these test reports, for this machine and
    moment. `dirty` lists the paths that differ from the commit.
    """
    stamped = [StampedReport(path=r.name, digest=digest_of(r.data), bytes=len(r.data)) for r in reports]
    return Stamp(
        producer=producer,
        commit=commit,
        working_tree=Tree.DIRTY if dirty else Tree.CLEAN,
        measured_at=now(),
        recorder=f"evidence-site {__version__}",
        report=stamped[0] if stamped else None,
        reports=stamped or None,
        host=Host(os=platform.system().lower(), arch=platform.machine()),
        run=current.current_run(),
        dirty=list(dirty) or None,
    )


def dirty_test_digests(edits: Edits, runners: Runners) -> dict[str, str]:
    """Return the digest of each test file that has uncommitted changes, by path."""
    tests = [path for path in edits.dirty_paths if any(runner.owns(path) for runner in runners)]
    return {path: digest for path in tests if (digest := edits.checkout.digest(path))}


def measure_packages(checkout: Checkout, runner: Runner) -> str | None:
    """Return a digest of the packages that are installed for a runner, or None if they cannot be listed."""
    listed = runner.preset.packages(_launch_without_tests(checkout, runner))
    return digest_of(b"\0".join(listed)) if listed else None


def _launch_without_tests(checkout: Checkout, runner: Runner) -> Launch:
    """Describe a launch of the runner that starts no test, for asking about its version or packages."""
    return Launch(runner, checkout, checkout.root, checkout.root)


def stamp_checkout(
    edits: Edits, config: Config, runners: Runners, producer: str, report_paths: Sequence[Path], exclude: Sequence[Path]
) -> Stamp:
    """Make a stamp, the record of which commit and environment a test run had, for a run that the user started. It
    describes the checkout as it is now.

    `exclude` names untracked output of that run, which does not count as a change.
    """
    checkout = edits.checkout
    commit = checkout.require_head()
    runner = None if producer == COVERAGE else runners.named(producer)
    reports = [ReportFile(checkout.relative(path) or path.name, read_report(path).data) for path in report_paths]
    excluded = [_excludable(checkout, path) for path in exclude]
    dirty = [path for path in edits.dirty_paths if not any(is_within(path, e) for e in excluded)]

    newer = _newer_than(report_paths, checkout, config) - set(dirty)

    stamp = new_stamp(commit, producer, sorted({*dirty, *newer}), reports)
    stamp.newer_than_report = sorted(newer) or None
    secrets = Secrets(checkout)
    stamp.masks = {digest_of(r.data): masks for r in reports if (masks := secrets.masks_for_report(r, runner))} or None
    stamp.excluded = sorted({*excluded, *edits.own_files.intersection(report.name for report in reports)})
    stamp.off_disk = checkout.off_disk
    stamp.dirty_digests = dirty_test_digests(edits, runners) or None
    if runner:
        stamp.toolchain = toolchain(_launch_without_tests(checkout, runner))
    return stamp


def _newer_than(reports: Sequence[Path], checkout: Checkout, config: Config) -> set[str]:
    """Return the tracked files that were modified after the oldest report was written, and so were not tested."""
    written = min((path.stat().st_mtime_ns for path in reports), default=None)
    tracked = checkout.tracked
    files = {path: checkout.root / path for path in tracked.without(config.bookkeeping_among(tracked))}
    return {path for path, file in files.items() if written and file.is_file() and file.lstat().st_mtime_ns > written}


def _excludable(checkout: Checkout, given: Path) -> str:
    """Check a path given to `--exclude`, and return it relative to the repository. It must hold no tracked file."""
    path = checkout.relative(given)
    if is_glob(str(given)):
        cause = "it is a pattern. Name each file or folder"
    elif path is None or path == ROOT:
        cause = "it is not a path inside the repository. Name the run's own output"
    elif held := checkout.tracked.within(path) or checkout.committed.files.within(path):
        cause = f"git tracks {held[0]}, and a change there would go unseen. Exclude only untracked output"
    else:
        return path
    raise Refused(f"--exclude {given} is refused: {cause}.")
