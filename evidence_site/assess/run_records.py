"""Which rows the verdicts rest on, once there is an artifact."""

from collections.abc import Iterator, Mapping, Set
from dataclasses import replace

from evidence_site.assess.judge import Judge
from evidence_site.assess.records import tracked_records
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.model.artifact import Basis
from evidence_site.model.deciding import Reason, Withheld
from evidence_site.model.ledger import Execution, Ledger, TestKey
from evidence_site.model.paths import split_test
from evidence_site.model.states import Tree
from evidence_site.model.words import short
from evidence_site.project.git import Git


def judge_with_run(
    workspace: Workspace, artifact: Artifact, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN
) -> Judge:
    record, run_commit = artifact.record, artifact.manifest.commit
    if record and workspace.checkout.untracked:
        # It brings every report format with it, which a clean checkout has no use for.
        from evidence_site.record.results_folder import result_files_in_checkout

        workspace = workspace.disregarding(result_files_in_checkout(record.provenance, workspace.checkout))
    tracked = tracked_records(workspace.checkout, workspace.config.ledger, presented or "HEAD", tree_at_best)
    ledger = tracked.ledger or Ledger.empty()
    committed = ledger.by_key()
    later = _recorded_after(workspace.git, committed, run_commit)

    absent = dict(absences(artifact))
    withheld = _of_absent_jobs(workspace.named_tests.keys() - later, absent, workspace.by_hand)
    challenges = [artifact.challenges] if artifact.challenges else []
    tracked = replace(tracked, absent=list(absent.values()), withheld=withheld, challenges=challenges)
    if Basis(workspace.config.site.verdicts) is Basis.TRACKED:
        return Judge(workspace, replace(tracked, outside=[*tracked.outside, *artifact.rows]))

    left_out = {key: why for key, why in not_run_whole(workspace, artifact).items() if key not in later}
    placed = [row for row in artifact.rows if row.key not in later]
    giving_way = {*left_out, *(row.key for row in placed)}
    outside = [row for row in artifact.rows if row.key in later] + [
        committed[key] for key in committed.keys() & giving_way
    ]
    records = replace(
        tracked,
        ledger=ledger.without(giving_way).with_rows(placed, record.recordings if record else None),
        outside=[*tracked.outside, *outside],
        withheld={key: Withheld(Reason.LEFT_OUT, why) for key, why in left_out.items()} | withheld,
    )
    return Judge(workspace, records)


def _recorded_after(git: Git, committed: Mapping[TestKey, Execution], run_commit: str) -> set[TestKey]:
    """Return the tests whose committed row is of a descendant of the run's commit, and so is newer than the run."""
    commits = {row.commit for row in committed.values()} - {run_commit}
    later = {commit for commit in commits if git.contains(commit, run_commit)}
    return {key for key, row in committed.items() if row.commit in later}


def _of_absent_jobs(tests: Set[TestKey], absent: Mapping[str, str], by_hand: Set[str]) -> dict[TestKey, Withheld]:
    runners = absent.keys() - by_hand
    return {key: Withheld(Reason.JOB_ABSENT, absent[key.runner]) for key in tests if key.runner in runners}


def absences(artifact: Artifact) -> Iterator[tuple[str, str]]:
    """Each producer whose results are not all there, with a sentence."""
    reasons = {absent.producer: f": {absent.reason}" for absent in (artifact.record.absent if artifact.record else ())}
    for producer in artifact.manifest.absent:
        yield producer, f"Results of {producer} are absent{reasons.get(producer, '')}."


def not_run_whole(workspace: Workspace, artifact: Artifact) -> dict[TestKey, str]:
    """The named tests of expected runners that have no whole result, less those that were current and so not needed."""
    record = artifact.record
    accounted = {row.key for row in artifact.rows if not row.partial}
    for stamp in record.provenance if record else ():
        accounted.update(TestKey(stamp.producer or "", *split_test(test)) for test in stamp.left_out or ())
    partial = {test.test: f" whole ({test.reason})" for test in (record.partial if record else ())}
    run = f"The run at {short(artifact.manifest.commit)} did not run this test"
    return {
        key: f"{run}{partial.get(workspace.runners.identity(key), '')}."
        for key in workspace.named_tests
        if key.runner in workspace.expected_producers and key not in accounted
    }
