"""The entry point of judging: from a repository, and perhaps a CI run, to the finished `Assessment`."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from evidence_site.assess.claims import ClaimJudge
from evidence_site.assess.judge import Judge
from evidence_site.assess.publication import OfComponents, Publication
from evidence_site.assess.records import tracked_records
from evidence_site.assess.run_records import ExpectedTests, records_with_run
from evidence_site.assess.specs import judge_specs
from evidence_site.assess.subjects import SubjectJudge
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.artifact import Artifact
from evidence_site.ci.choosing import Choice, artifact_files, choose, local_candidates
from evidence_site.model.artifact import Basis
from evidence_site.model.assessment import Assessment, KnownTest
from evidence_site.model.errors import EvidenceError, Missing, Refused
from evidence_site.model.gate import Baseline, Guard
from evidence_site.model.ledger import TestKey
from evidence_site.model.report import WORKING_TREE, Examined, Finding, LedgerSummary, Presented, Report
from evidence_site.model.specs import Level, standings_of
from evidence_site.model.states import State, Tree, totals_by_word, totals_of, weakest_tree
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.project.baseline import read_baseline
from evidence_site.project.checkout import Commit

if TYPE_CHECKING:
    from evidence_site.assess.components import Component


@dataclass(frozen=True)
class Asked:
    """The options with which a command or an API client asks for verdicts. By default the working tree is judged by its
    own recorded test results.
    """

    presented: str | None = None
    # Folders of CI artifacts to choose from.
    artifacts: Sequence[Path] = ()
    tree_at_best: Tree = Tree.CLEAN
    warn: Callable[[str], None] = lambda message: None

    def judge(self, workspace: Workspace) -> tuple[Judge, Choice | None]:
        """Choose among the offered CI artifacts, and return the object that computes verdicts for this request,
        together with that choice.
        """
        choice = choose(workspace.checkout, *local_candidates(self.artifacts)) if self.artifacts else None
        if choice and choice.artifact is None:
            if choice.passed_over or not _speaks_for_a_component(workspace, choice):
                raise Missing(f"{choice.reason} Write one with `evidence-site collect --out DIR`.")
            self.warn("--from gives only a component's artifact, so this repository is judged by its committed ledger.")
        workspace = workspace.disregarding(artifact_files(self.artifacts)) if choice else workspace
        judge = judge_for(workspace, choice, self.presented, self.tree_at_best)
        if choice:
            for remark in (*choice.passed_over, *judge.records.absent):
                self.warn(remark)
        return judge, choice

    def assess(self, workspace: Workspace) -> Assessment:
        """Judge the repository as this request asks, and return all verdicts."""
        return assessment_of(*self.judge(workspace))


def _speaks_for_a_component(workspace: Workspace, choice: Choice) -> bool:
    """Return whether an offered CI artifact is a readable run of an included repository (a component), at its pinned
    commit or an ancestor.
    """
    for table in workspace.config.components.values():
        with suppress(EvidenceError):
            if table.path and choose(workspace.component(table.path).checkout, choice.others).artifact:
                return True
    return False


def assess(
    workspace: Workspace, choice: Choice | None = None, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN
) -> Assessment:
    """Judge every claim of the repository, and return all verdicts. `choice` is the chosen CI run, if any was asked
    for.
    """
    return assessment_of(judge_for(workspace, choice, presented, tree_at_best), choice)


def judge_for(
    workspace: Workspace, choice: Choice | None = None, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN
) -> Judge:
    """Return a `Judge`, which decides each test's state, that uses the chosen CI run's results if there are any, and
    otherwise the results recorded in the repository.
    """
    if choice and choice.artifact:
        return judge_with_run(workspace, choice.artifact, presented, tree_at_best)
    return Judge.of(workspace, presented or ("HEAD" if choice else None), tree_at_best)


def judge_with_run(
    workspace: Workspace, artifact: Artifact, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN
) -> Judge:
    """Return a `Judge`, which decides each test's state, that uses the results in a CI artifact together with those
    committed in the repository.
    """
    if artifact.record and workspace.checkout.untracked:
        # It brings every report format with it, which a clean checkout has no use for.
        from evidence_site.record.results_folder import result_files_in_checkout

        workspace = workspace.disregarding(result_files_in_checkout(artifact.record.provenance, workspace.checkout))
    tracked = tracked_records(workspace.checkout, workspace.config.ledger, presented or "HEAD", tree_at_best)
    basis = Basis(workspace.config.site.verdicts)
    return Judge(workspace, records_with_run(tracked, artifact, _expected_tests(workspace), workspace.git, basis))


def _expected_tests(workspace: Workspace) -> ExpectedTests:
    return ExpectedTests(
        workspace.runners, workspace.named_tests.keys(), workspace.expected_producers, workspace.by_hand
    )


def components_of(judge: Judge, choice: Choice | None) -> dict[str, "Component"]:
    """Judge each other repository that the settings name as a component, and return them by name."""
    if not judge.workspace.config.components:
        return {}
    from evidence_site.assess.components import assess_components

    return assess_components(
        judge, choice, lambda inner, its: (one := judge_for(inner, its, "HEAD"), assessment_of(one, its))
    )


def assessment_of(
    judge: Judge, choice: Choice | None = None, components: Mapping[str, "Component"] | None = None
) -> Assessment:
    """Build the finished assessment: the verdicts on all claims, features, rules and specifications, and the CI gate's
    baseline.

    `components` is the result of `components_of`, for a caller that has it already.
    """
    workspace, parts = judge.workspace, [*(components or components_of(judge, choice)).values()]
    claims = _claim_judge(judge, parts)
    doubts = [doubt for part in parts for doubt in part.doubts]
    specs = judge_specs(workspace.config.specs, workspace.claims, judge.comparer.inputs, claims.verdicts)
    required = [one for spec in specs for one in spec.requirements if one.level is Level.MUST]
    own = _report(judge, claims)
    report = own.model_copy(
        update={
            "requirements": standings_of(required) if required else None,
            "components": [claims.as_part_of_product(part.verdict) for part in parts] or None,
            "unclaimed_failures": [
                *own.unclaimed_failures,
                *(one for part in parts for one in part.unclaimed_failures),
            ],
        }
    )
    publication = Publication(workspace.declarations, workspace.edits, _expected_tests(workspace))
    evidence = publication.evidence(choice, report, _wrong_with(parts), at_head=judge.records.at_head)
    evidence = evidence.model_copy(update={"subjects": SubjectJudge(workspace.subjects, judge, claims).verdicts})
    baseline = problem = None
    try:
        baseline = without_excuses_of_branch(_baseline(judge), judge, report.claims)
    except Missing:
        pass
    except (Refused, OSError) as error:
        problem = f"{workspace.config.baseline}: {error.strerror}." if isinstance(error, OSError) else str(error)
    return Assessment(
        title=workspace.title,
        evidence=evidence,
        specs=specs,
        tests=[*_known_tests(judge)],
        reaches=judge.facts.recordings.packed_reaches(),
        statuses=workspace.claims.statuses,
        fields=workspace.config.site.fields,
        baseline_path=workspace.config.baseline,
        baseline=baseline,
        baseline_problem=problem,
        uncommitted=() if judge.records.at_head else sorted(judge.edits.uncommitted),
        changed_since={commit: [*changes.paths] for commit, changes in judge.comparer.changes.items()},
        absent=[*judge.records.absent],
        doubts=[*(choice.doubts if choice else ()), *doubts],
    )


def tracked_report(judge: Judge) -> Report:
    """Return a report of the claims' verdicts alone, without features, rules or specifications. A CI artifact stores
    this report.
    """
    return _report(judge, _claim_judge(judge, [*components_of(judge, None).values()]))


def _claim_judge(judge: Judge, parts: Sequence["Component"]) -> ClaimJudge:
    return ClaimJudge(judge.workspace.declarations, judge, [part.verdict for part in parts])


def _wrong_with(parts: Sequence["Component"]) -> OfComponents:
    """Collect the doubts about, and the failures in, the CI runs of all included repositories (components)."""
    return OfComponents(
        unconfirmed=[why for part in parts for why in (*part.doubts, *part.unconfirmed)],
        failures=[failure for part in parts for failure in part.failures],
        failed_tests=[failure for part in parts for failure in part.failed_tests],
    )


def _report(judge: Judge, judged: ClaimJudge) -> Report:
    """Assemble the claims' verdicts into a report, with totals, the unsupported guarantees and a summary of the
    recorded test results.
    """
    workspace, records = judge.workspace, judge.records
    claims = [judged.verdicts[claim_id] for claim_id in workspace.claims.by_id]
    head, rows = workspace.checkout.head, [row for row in judge.rows.values() if row.runner not in workspace.by_hand]
    return Report(
        head=head,
        working_tree=workspace.tree,
        presented=Presented(
            revision=head if head and records.at_head else WORKING_TREE,
            tree=weakest_tree([workspace.tree, records.tree_at_best]),
            uncommitted=list(records.uncommitted) or None,
        ),
        ledger=LedgerSummary(
            path=workspace.config.ledger,
            present=bool(rows),
            exists=records.ledger is not None,
            executions=len(rows),
            newest=max((row.at for row in rows), default=None),
            commits=sorted({row.commit for row in rows}),
        ),
        subject=Examined(examined=len(claims)),
        claims=claims,
        totals=totals_of(claim.state for claim in claims),
        verdicts=totals_by_word(claim.verdict for claim in claims),
        withheld=sum(claim.state is State.PROVEN and not claim.green for claim in claims),
        findings=[
            Finding(
                claim=c.id,
                status=c.status,
                state=c.state,
                verdict=c.verdict,
                reason=c.reason,
                reproduce=c.reproduce,
                remedy=c.remedy,
            )
            for c in claims
            if c.guaranteed and not c.supported
        ],
        as_of=workspace.today
        if any(route.sign_off and route.sign_off.expires for c in claims for route in c.routes)
        else None,
        unclaimed_failures=list(judge.unclaimed_failures()),
    )


def _known_tests(judge: Judge) -> Iterator[KnownTest]:
    """Yield every test that a claim, rule or command names, that has a recorded result, or that is a test file of a
    runner.
    """
    workspace, runners = judge.workspace, judge.workspace.runners
    files = (TestKey(runner.name, path) for runner in runners for path in runners.files_of(runner))
    for key in sorted({*workspace.named_tests, *judge.rows, *files}):
        row, is_runnable = judge.rows.get(key), key.runner in runners.by_name
        yield KnownTest(
            key=key,
            identity=runners.identity(key) if is_runnable or row is None else row.test,
            present=key.path in judge.comparer.presented.files,
            reproduce=runners.rerun(key) if is_runnable else None,
            execution=row,
            digest_matches=judge.facts.digest_matches(row) if row else None,
            named=key in workspace.named_tests,
            uncleared=judge.uncleared.get(key),
        )


def without_excuses_of_branch(baseline: Baseline, judge: Judge, claims: Sequence[ClaimVerdict]) -> Baseline:
    """Return the CI gate's baseline with the main branch's entries restored for each claim that needs a review
    because its tests changed, and for the claims that depend on it.

    On a branch only a review may excuse that, so the branch's own edit of the baseline has no say in it.
    """
    affected = [claim.id for claim in claims if claim.test_doubt]
    if not affected or judge.merge_base is None:
        return baseline
    supports = {claim.id: claim.supports for claim in claims}
    for claim_id in affected:
        affected += [above for above in supports[claim_id] if above not in affected]
    on_main: Baseline = {}
    with suppress(EvidenceError):
        on_main = read_baseline(Commit(judge.edits.checkout, judge.merge_base), judge.workspace.config.baseline)
    kept = {claim_id: guard for claim_id, guard in baseline.items() if claim_id not in affected}
    return kept | {claim_id: on_main[claim_id] for claim_id in affected if claim_id in on_main}


def _baseline(judge: Judge) -> Baseline:
    """Read the baseline, the list of guarantees that the CI gate protects.

    When a commit is judged, an uncommitted edit of the list can protect more and never less.
    """
    checkout, path = judge.workspace.checkout, judge.workspace.config.baseline
    if not judge.records.at_head:
        return read_baseline(checkout, path)
    is_committed, is_edited = path in checkout.committed.files, path in checkout.changes and path in checkout.files
    committed = read_baseline(checkout.committed, path) if is_committed else {}
    edited = read_baseline(checkout, path) if is_edited or not is_committed else {}
    return {**committed, **{claim: guard for claim, guard in edited.items() if guard is Guard.SUPPORTED}}
