"""How the working tree differs from the checked-out commit, leaving aside the files that evidence-site writes."""

from dataclasses import dataclass

from evidence_site.model.paths import PathSet
from evidence_site.model.states import Tree
from evidence_site.project.checkout import Checkout


@dataclass(frozen=True)
class Edits:
    """The uncommitted changes of one checkout, measured at one moment."""

    checkout: Checkout
    # Untracked files that evidence-site wrote, such as the site. A claim's input is never one of them.
    own_files: frozenset[str]
    # Uncommitted files that are still as `start` wrote them, each with git's name for its content.
    as_written: dict[str, str]
    # All other paths that differ from HEAD.
    uncommitted: frozenset[str]
    # The same without the bookkeeping, such as the ledger.
    dirty_paths: PathSet

    @property
    def tree(self) -> Tree:
        """Whether the working tree counts as clean or as dirty."""
        return Tree.DIRTY if self.dirty_paths else Tree.CLEAN
