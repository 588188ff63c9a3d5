"""Appends drafted claims to a claims file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import or_
from pathlib import Path

from evidence_site.adopt.drafts import Draft, best_spread, draft_of, unnamed_tests
from evidence_site.assess.implementations import suggest_implementation
from evidence_site.catalog.editing import EditedFile, Proposed, Value, claims_file_for, save
from evidence_site.catalog.workspace import Workspace
from evidence_site.ci.services.current import default_origin
from evidence_site.model.claims import PLANNED
from evidence_site.model.drafted import Drafted, DraftedClaim
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import split_test
from evidence_site.model.reach import Reach, ReachTable, Unusable
from evidence_site.model.states import Outcome
from evidence_site.project.ledger import read_ledger
from evidence_site.record.jobs import Job
from evidence_site.record.last_run import LastRun
from evidence_site.record.recorder import Recording

STARTING_CLAIMS = 12


# Of the best worded, this many for each claim are looked up in the run.
_CANDIDATES = 10


Tables = Mapping[str, ReachTable | None]


def draft_from_tests(workspace: Workspace, places: Sequence[str], limit: int, into: Path | None = None) -> Drafted:
    last_run = LastRun.of(workspace.checkout)
    tables = {runner.name: last_run.table(runner.name) for runner in workspace.runners}
    ledger = read_ledger(workspace.checkout, workspace.config.ledger)
    failed = {
        row.key._replace(case=case) for row in (ledger.executions if ledger else ()) for case in row.failed_cases or ()
    }
    keys = unnamed_tests(workspace, places)
    drafts = (draft_of(key, workspace.checkout) for key in keys)
    # One that was asked for by name is drafted whatever it is called.
    named = {split_test(place)[1] for place in places} - {""}
    drafts = (
        draft for draft in drafts if draft.wording.is_sentence or draft.key.case in named or len(keys) == len(places)
    )
    drafts = (draft.less_fit() if draft.key in failed else draft for draft in drafts)
    return _append(
        workspace, claims_file_for(workspace, into), list(islice(best_spread(drafts), limit)), tables, len(keys)
    )


def _implementation(workspace: Workspace, draft: Draft, tables: Tables) -> list[str]:
    table = tables.get(draft.key.runner)
    reach = _reach(table, draft, workspace.runners.by_name[draft.key.runner].preset.separators) if table else None
    # The run may be older than a rename.
    return (
        list(filter(workspace.inputs.exists, suggest_implementation(workspace.runners, draft.test, reach)))
        if reach
        else []
    )


def _reach(table: ReachTable, draft: Draft, separators: Sequence[str]) -> Reach | None:
    """The table has each parameter and subtest on its own."""
    below = tuple(draft.test + separator for separator in separators)
    parts = [bits for test, bits in table.tests.items() if test == draft.test or test.startswith(below)]
    return Reach(table, reduce(or_, parts)) if parts else table.of_case(draft.key.path, draft.key.case)


def _with_drafts(
    workspace: Workspace, path: str, drafts: Iterable[Draft], tables: Tables
) -> tuple[EditedFile, list[DraftedClaim]]:
    file, added = EditedFile(workspace.checkout, path), []
    taken = {claim.casefold() for claim in workspace.claims.by_id}
    for draft in sorted(drafts, key=lambda draft: draft.key[:2]):
        named = _implementation(workspace, draft, tables)
        added.append(
            DraftedClaim(
                id=draft.id_besides(taken), claim=draft.wording.sentence, test=draft.test, implementation=named
            )
        )
        taken.add(added[-1].id)
        code: dict[str, Value] = {"implementation": named[0] if len(named) == 1 else named} if named else {}
        file.append(
            "claims", {"id": added[-1].id, "claim": added[-1].claim, **code, "test": draft.test, "status": PLANNED}
        )
    return file, added


def _append(workspace: Workspace, path: str, drafts: list[Draft], tables: Tables, unnamed: int) -> Drafted:
    file, added = _with_drafts(workspace, path, drafts, tables)
    return Drafted(claims=added, unnamed=unnamed - len(added), written=save(workspace.checkout, [file]))


def draft_from_run(workspace: Workspace, jobs: list[Job]) -> Drafted | None:
    """Only until someone has made the claims their own."""
    claims = workspace.claims.by_id.values()
    wanted = STARTING_CLAIMS - len(claims)
    if workspace.config.dialect or wanted <= 0 or any(claim.status != PLANNED for claim in claims):
        return None
    tables: dict[str, ReachTable] = {}
    for job in jobs:
        with suppress(Unusable):
            tables[job.producer] = ReachTable.unpacked(job.stamp and job.stamp.reach)
    path, keys = claims_file_for(workspace, None), unnamed_tests(workspace, ())
    ran = (key for key in keys if any(job.producer == key.runner for job in jobs))
    ranked = best_spread(draft for key in ran if (draft := draft_of(key, workspace.checkout)).wording.is_sentence)
    passed: list[Draft] = []
    while len(passed) < wanted and (candidates := list(islice(ranked, wanted * _CANDIDATES))):
        passed += _passed(workspace, path, candidates, jobs)
    # Where the runner sees what tests use, one that uses none of the project's code says little about it.
    fitted = (d for d in passed if d.key.runner not in tables or _implementation(workspace, d, tables))
    return _append(workspace, path, list(islice(best_spread(fitted), wanted)), tables, len(keys))


def _passed(workspace: Workspace, path: str, drafts: list[Draft], jobs: list[Job]) -> Iterator[Draft]:
    """Those that would get a row with a whole pass, were they claims."""
    file, _ = _with_drafts(workspace, path, drafts, {})
    proposed = Workspace(workspace.checkout, Proposed(workspace.checkout, {path: file.content()}))
    rows = (row.execution for row in Recording(proposed, jobs, default_origin()).rows)
    whole: set[TestKey] = {row.key for row in rows if row.outcome is Outcome.PASS and not (row.skips or row.flaky)}
    return (draft for draft in drafts if draft.key in whole)
