"""Which recorded test results are judged, and against which revision."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from evidence_site.model.deciding import Withheld
from evidence_site.model.errors import Refused
from evidence_site.model.ledger import Execution, Ledger, TestKey
from evidence_site.model.runs import Stamp
from evidence_site.model.states import Tree
from evidence_site.model.strength import Challenges
from evidence_site.model.words import short
from evidence_site.project.checkout import Checkout
from evidence_site.project.ledger import read_ledger


@dataclass(frozen=True)
class JudgedRecords:
    """The test results that verdicts are derived from, and whether they are judged for HEAD or the working tree."""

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
    # With an artifact: the stamps of its run, which have the merge base and the messages of failed replays.
    stamps: Sequence[Stamp] = ()


def tracked_records(
    checkout: Checkout, ledger_path: str, presented: str | None = None, tree_at_best: Tree = Tree.CLEAN
) -> JudgedRecords:
    """Read the repository's own recorded test results: the ledger file on disk, or its committed version if `presented`
    names a commit to judge.
    """
    working = read_ledger(checkout, ledger_path)
    if presented is None:
        return JudgedRecords(working, tree_at_best=tree_at_best)
    head = checkout.require_head()
    if presented != "HEAD" and checkout.git.resolve(presented) != head:
        raise Refused(
            f"--presented {presented} is not the checked-out commit, {short(head)}. "
            "Check it out, then use `--presented HEAD`."
        )
    committed = read_ledger(checkout.committed, ledger_path)
    committed_rows = committed.by_key() if committed else {}
    working_rows = working.executions if working else []
    uncommitted = [row for row in working_rows if committed_rows.get(row.key) != row]
    return JudgedRecords(committed, True, tree_at_best, uncommitted, [row.test for row in uncommitted])
