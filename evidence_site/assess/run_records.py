"""Merges the results of a CI run with those of the committed ledger, to give the results that verdicts rest on."""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace
from typing import NamedTuple

from evidence_site.assess.records import JudgedRecords
from evidence_site.ci.artifact import Artifact
from evidence_site.model.artifact import Basis
from evidence_site.model.deciding import Reason, Withheld
from evidence_site.model.ledger import Execution, Ledger, TestKey
from evidence_site.model.paths import split_test
from evidence_site.model.words import short
from evidence_site.project.git import Git
from evidence_site.runners.registry import Runners


class ExpectedTests(NamedTuple):
    """What a complete CI run of a repository has results for."""

    runners: Runners
    # Every test that a claim or another subject names.
    named: Set[TestKey]
    # The runners, and perhaps coverage, that CI is to run.
    producers: Sequence[str]
    # The runners whose tests people carry out.
    by_hand: Set[str]


def records_with_run(
    tracked: JudgedRecords, artifact: Artifact, expected: ExpectedTests, git: Git, basis: Basis
) -> JudgedRecords:
    """Return the results to judge by: the test results committed in the repository, with a CI run's in place of those
    that are not newer.

    With the basis `tracked`, the run replaces nothing. Its failures and missing jobs can still withhold a pass.
    """
    record, run_commit = artifact.record, artifact.manifest.commit
    ledger = tracked.ledger or Ledger.empty()
    committed = ledger.by_key()
    later = _recorded_after(git, committed, run_commit)

    absent = dict(absences(artifact))
    withheld = _of_absent_jobs(expected.named - later, absent, expected.by_hand)
    challenges = [artifact.challenges] if artifact.challenges else []
    tracked = replace(
        tracked,
        absent=list(absent.values()),
        withheld=withheld,
        challenges=challenges,
        stamps=record.provenance if record else (),
    )
    if basis is Basis.TRACKED:
        return replace(tracked, outside=[*tracked.outside, *artifact.rows])

    left_out = {key: why for key, why in not_run_whole(expected, artifact).items() if key not in later}
    placed = [row for row in artifact.rows if row.key not in later]
    giving_way = {*left_out, *(row.key for row in placed)}
    outside = [row for row in artifact.rows if row.key in later] + [
        committed[key] for key in committed.keys() & giving_way
    ]
    return replace(
        tracked,
        ledger=ledger.without(giving_way).with_rows(placed, record.recordings if record else None),
        outside=[*tracked.outside, *outside],
        withheld={key: Withheld(Reason.LEFT_OUT, why) for key, why in left_out.items()} | withheld,
    )


def _recorded_after(git: Git, committed: Mapping[TestKey, Execution], run_commit: str) -> set[TestKey]:
    """Return the tests whose committed result is from a descendant of a CI run's commit, and so is newer than that
    run.
    """
    commits = {row.commit for row in committed.values()} - {run_commit}
    later = {commit for commit in commits if git.contains(commit, run_commit)}
    return {key for key, row in committed.items() if row.commit in later}


def _of_absent_jobs(tests: Set[TestKey], absent: Mapping[str, str], by_hand: Set[str]) -> dict[TestKey, Withheld]:
    """Return why each test whose CI job left no results cannot count as passed."""
    runners = absent.keys() - by_hand
    return {key: Withheld(Reason.JOB_ABSENT, absent[key.runner]) for key in tests if key.runner in runners}


def absences(artifact: Artifact) -> Iterator[tuple[str, str]]:
    """Yield the name of each runner whose results are missing from the artifact, with a sentence that says so."""
    reasons = {absent.producer: f": {absent.reason}" for absent in (artifact.record.absent if artifact.record else ())}
    for producer in artifact.manifest.absent:
        yield producer, f"Results of {producer} are absent{reasons.get(producer, '')}."


def not_run_whole(expected: ExpectedTests, artifact: Artifact) -> dict[TestKey, str]:
    """Map each expected test that lacks a complete result in the artifact to a sentence that says so.

    Tests that the run skipped on purpose, because they needed no run, are not among them.
    """
    record = artifact.record
    accounted = {row.key for row in artifact.rows if not row.partial}
    partial = {}
    if record:
        for stamp in record.provenance:
            accounted.update(TestKey(stamp.producer or "", *split_test(test)) for test in stamp.left_out or ())
        partial = {test.test: f" whole ({test.reason})" for test in record.partial}
    run = f"The run at {short(artifact.manifest.commit)} did not run this test"
    return {
        key: f"{run}{partial.get(expected.runners.identity(key), '')}."
        for key in expected.named
        if key.runner in expected.producers and key not in accounted
    }
