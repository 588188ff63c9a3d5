"""What a reviewer reads to judge whether a test means what the sentence says. Only where source is published."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from evidence_site.model.paths import PathSet, join_test, split_test
from evidence_site.model.reach import Use
from evidence_site.model.report import ClaimVerdict
from evidence_site.model.states import State, Tree
from evidence_site.model.subjects import Route
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.excerpts import Excerpt, Sources
from evidence_site.render.site.views import DiffLine, Some, some

_EXCERPTS = 8
_DIFFS = 3


class Shown(NamedTuple):
    excerpt: Excerpt
    # The test was seen to execute this very text.
    ran: bool = False
    # The line of each break that the test did not notice, with what was done to it.
    marks: tuple[tuple[int, str], ...] = ()


@dataclass(frozen=True)
class Exhibit:
    passages: Some[Shown]
    tests: Some[Shown]
    code: Some[Shown]
    diffs: Sequence[tuple[str, Sequence[DiffLine]]]


def exhibit_of(contents: Contents, sources: Sources, claim: ClaimVerdict) -> Exhibit:
    workspace = contents.workspace
    passages = some(workspace.claims.by_id[claim.id].source, _EXCERPTS)
    routes = some([route for route in workspace.routes[claim.id] if route.path], _EXCERPTS)
    tests: list[Excerpt] = []
    for route in routes.shown:
        tests += _test(contents, sources, route)
    return Exhibit(
        passages=Some([Shown(one) for typed in passages.shown for one in sources.named(typed)], passages.more),
        tests=Some([Shown(one) for one in tests], routes.more),
        code=_code(contents, sources, claim, tests),
        diffs=list(islice(_diffs(contents, sources, claim), _DIFFS)),
    )


def _test(contents: Contents, sources: Sources, route: Route) -> list[Excerpt]:
    separators = contents.workspace.runners.by_name[route.runner].preset.separators if route.runner else ()
    found, reach = list(sources.test(route.path or "", route.case, separators)), contents.judge.reach(route)
    # An inherited test's body is among the functions that it ran.
    method = "." + route.case.partition("[")[0].rpartition("::")[2]
    names = (
        name for name in (reach.names(Use.FUNCTION) if reach and "::" in route.case else ()) if name.endswith(method)
    )
    bodies = (body for name in names for body in sources.named(name) if body.lines)
    inherited = [body for body in bodies if not any(one.holds(body.path, body.lines[-1].number) for one in found)]
    return inherited or found


def _code(contents: Contents, sources: Sources, claim: ClaimVerdict, tests: Sequence[Excerpt]) -> Some[Shown]:
    survivors, ran = claim.strength.survivors, _executed(contents, claim)
    named = contents.workspace.claims.by_id[claim.id].implementation
    wanted = [join_test(survivor.file, survivor.function) for survivor in survivors if survivor.function]
    for pattern in named:
        wanted += _within(contents, pattern, [*ran, *wanted]) or sources.mentioned(pattern, tests) or [pattern]
    chosen = some(list(dict.fromkeys(wanted if named else ran)), _EXCERPTS)
    shown = []
    for name in chosen.shown:
        for excerpt in sources.named(name):
            marks = ((one.line, one.change) for one in survivors if excerpt.holds(one.file, one.line))
            shown.append(Shown(excerpt, name in ran and _is_as_it_ran(contents, claim, excerpt.path), tuple(marks)))
    return Some(shown, chosen.more)


def _is_as_it_ran(contents: Contents, claim: ClaimVerdict, path: str) -> bool:
    changes, runs = contents.judge.comparer.changes, [route.execution for route in claim.routes if route.reach]
    return all(
        run and run.working_tree is Tree.CLEAN and run.commit in changes and path not in changes[run.commit].paths
        for run in runs
    )


def _executed(contents: Contents, claim: ClaimVerdict) -> dict[str, None]:
    """Outside its test files. What is particular to this test comes first."""
    routes = contents.workspace.routes[claim.id]
    own = {route.path for route in routes}
    names = (
        name
        for reach in filter(None, map(contents.judge.reach, routes))
        for name in reach.particular_first(Use.FUNCTION)
    )
    return dict.fromkeys(name for name in names if split_test(name)[0] not in own)


def _within(contents: Contents, pattern: str, functions: Sequence[str]) -> list[str]:
    inputs = contents.judge.comparer.inputs
    if inputs.part(pattern):
        return [name for name in functions if f"{name}.".startswith(f"{pattern}.")]
    files = set(inputs.touched([pattern], PathSet(split_test(name)[0] for name in functions)))
    return [name for name in functions if split_test(name)[0] in files]


def _diffs(contents: Contents, sources: Sources, claim: ClaimVerdict) -> Iterator[tuple[str, Sequence[DiffLine]]]:
    """Of the files that the claim names first."""
    comparer, stale = contents.judge.comparer, (route for route in claim.routes if route.state is State.STALE)
    changed = {
        (route.execution.commit, comparer.inputs.file_of(path)): None
        for route in stale
        if route.execution
        for path in sorted(route.changed, key=set(route.observed or ()).__contains__)[: 10 * _DIFFS]
    }
    for commit, path in changed:
        if commit in comparer.changes and (lines := sources.change(commit, path)):
            yield path, lines
