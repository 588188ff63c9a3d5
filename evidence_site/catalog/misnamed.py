"""Finds the files, sections, functions and tests that claims name and that the repository does not have."""

from collections.abc import Iterator
from itertools import count

from evidence_site.catalog.imports import Imports
from evidence_site.catalog.quotes import quotes_of, specifications
from evidence_site.catalog.workspace import Workspace
from evidence_site.model.claims import Claim
from evidence_site.model.errors import Problem, nearest
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import is_glob, split_test
from evidence_site.model.words import few

# Finding the nearest name costs a pass over all the files.
_HINTED_PATHS = 20


def misnamings(workspace: Workspace) -> list[Problem]:
    """Return a problem for each path, test name or quotation in the claims that matches nothing in the repository."""
    problems, hints = list(workspace.links.problems), count()
    for claim in workspace.claims.by_id.values():
        place = workspace.claims.places[claim.id]
        causes = _causes(workspace, claim, hints)
        problems += (Problem(place.file, place.line, f"{claim.id} names {what}, {cause}.") for what, cause in causes)
        for quoted in quotes_of(claim, workspace.inputs):
            if quoted.fault and workspace.inputs.exists(quoted.part.path):
                nearest_lines = quoted.beside_nearest() if next(hints) < _HINTED_PATHS else []
                message = "\n  ".join([f"{claim.id}: {quoted.fault} Edit the quote.", *nearest_lines])
                problems.append(Problem(place.file, place.line, message))
    for problem in filter(None, specifications(workspace.config.specs, workspace.inputs).values()):
        problems.append(workspace.config_file.problem(("specs",), problem))
    return [*problems, *Imports(workspace.snapshot, workspace.declarations).problems()]


def _causes(workspace: Workspace, claim: Claim, hints: Iterator[int]) -> Iterator[tuple[str, str]]:
    """Yield each path, test name or quotation in a claim that matches nothing in the repository, with a phrase on why
    and what to do.
    """
    inputs, tests = workspace.inputs, [split_test(test)[0] for test in claim.test]
    for pattern in dict.fromkeys([*claim.source, *claim.implementation, *tests]):
        path, part = inputs.file_of(pattern), inputs.part(pattern)
        if pattern in tests and is_glob(pattern):
            yield pattern, "but a test is one file. List the files"
        elif not inputs.exists(path):
            step = _next_step(workspace, path) if next(hints) < _HINTED_PATHS else "Correct it"
            yield path, f"which matches no file that git sees. {step}"
        elif part and part.is_section and (problem := inputs.document(path).problem):
            yield pattern, f"which cannot be read: {problem.rstrip('.')}"
        elif part and not inputs.exists(pattern):
            what = "section" if part.is_section else "function or class that can be read"
            alike = nearest(part.name, part.siblings(workspace.snapshot.read(path)), 0.3)
            yield pattern, f"but {path} has no such {what}. {_nearest(alike)}"
    for route in workspace.routes[claim.id]:
        if route.key and route.linked_at is None and (alike_cases := lacked_case(workspace, route.key)) is not None:
            yield f"{route.path}::{route.case}", f"but that file has no such test. {_nearest(alike_cases)}"


def _nearest(names: list[str]) -> str:
    return f"Correct it; the nearest {'are' if names[1:] else 'is'} {few(names)}" if names else "Correct it"


def _next_step(workspace: Workspace, path: str) -> str:
    """Return advice on a missing path: what git says it was renamed to, or the most similar path."""
    renamed = workspace.git.renamed_to(path)
    if renamed and renamed in workspace.checkout.files:
        return f"Git says that it became {renamed}"
    alike = nearest(path, workspace.checkout.files, 0.8)[:1]
    return _nearest(alike) if alike else "Correct it, or add the file"


def lacked_case(workspace: Workspace, key: TestKey) -> list[str] | None:
    """Return similar test names if the file's source certainly lacks this test, and None if it may have it."""
    runner = workspace.runners.by_name[key.runner]
    is_askable = key.case and key.path in workspace.snapshot.files
    names = runner.preset.certain_names(runner, key.path, workspace.snapshot) if is_askable else None
    if names is None:
        return None
    asked = set(runner.preset.names_for(key.path, key.case)) - {""}
    for name in names:
        if name in asked or key.case in runner.preset.names_for(key.path, name):
            return None
    return nearest(key.case, names, 0.4)
