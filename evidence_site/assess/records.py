"""Which rows are judged, and for which revision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evidence_site.catalog.workspace import Workspace
from evidence_site.model.deciding import Withheld
from evidence_site.model.errors import Refused
from evidence_site.model.ledger import Execution, Ledger, TestKey
from evidence_site.model.states import Tree
from evidence_site.model.strength import Challenges
from evidence_site.model.words import short
from evidence_site.project.ledger import read_ledger


@dataclass(frozen=True)
class JudgedRecords:
    ledger: Ledger | None
    at_head: bool = False
    tree_at_best: Tree = Tree.CLEAN
    # Records from outside the judged ledger. They can withhold a good state, and never grant one.
    outside: Sequence[Execution] = ()
    uncommitted: Sequence[str] = ()
    # With an artifact: the tests that its run does not speak for, and a sentence on each job that is missing.
    withheld: Mapping[TestKey, Withheld] = field(default_factory=dict)
    absent: Sequence[str] = ()
    challenges: Sequence[Challenges] = ()


def tracked_records(
    workspace: Workspace, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN
) -> JudgedRecords:
    checkout, path = workspace.checkout, workspace.config.ledger
    working = read_ledger(checkout, path)
    if presented is None:
        return JudgedRecords(working, tree_at_best=tree_at_best)
    head = checkout.require_head()
    if presented != "HEAD" and workspace.git.resolve(presented) != head:
        raise Refused(
            f"--presented {presented} is not the checked-out commit, {short(head)}. "
            "Check it out, then use `--presented HEAD`."
        )
    committed = read_ledger(checkout.committed, path)
    committed_rows = committed.by_key() if committed else {}
    rows = [row for row in (working.executions if working else ()) if committed_rows.get(row.key) != row]
    return JudgedRecords(committed, True, tree_at_best, rows, [row.test for row in rows])
