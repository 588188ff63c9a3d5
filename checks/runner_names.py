"""An import-linter contract: only a runner's own folder may tell it from another by its name."""

import ast
from pathlib import Path

from importlinter import Contract, ContractCheck, output

PACKAGE = Path(__file__).parents[1] / "evidence_site"
RUNNERS = PACKAGE / "runners" / "builtin"


class NoBranchOnName(Contract):
    def check(self, graph, verbose):
        names = {folder.parent.name for folder in RUNNERS.glob("*/__init__.py")}
        files = (file for file in PACKAGE.rglob("*.py") if RUNNERS not in file.parents)
        found = [f"{file}:{line}" for file in files for line in branches(ast.parse(file.read_bytes()), names)]
        return ContractCheck(kept=not found, metadata={"found": found})

    def render_broken_contract(self, check):
        for place in check.metadata["found"]:
            output.print_error(f"{place} branches on a runner's name. Give `Preset` an attribute or a hook for it.")


def branches(tree, names):
    """Comparisons of a runner or preset with a name, and tables that are keyed by several names."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare | ast.Match):
            tested = [node.left, *node.comparators] if isinstance(node, ast.Compare) else [node.subject]
            is_about_one = any(
                word in ast.unparse(side) for side in tested for word in ("runner", "preset", "producer")
            )
            patterns = [case.pattern for case in getattr(node, "cases", ())]
            if is_about_one and names & _texts(part for side in (*tested, *patterns) for part in ast.walk(side)):
                yield node.lineno
        elif isinstance(node, ast.Dict) and len(names & _texts(node.keys)) > 1:
            yield node.lineno


def _texts(nodes):
    return {node.value for node in nodes if isinstance(node, ast.Constant)}
