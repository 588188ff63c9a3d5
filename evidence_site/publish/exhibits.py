"""Chooses the passages, tests, code and diffs to show on each claim's page, where the site publishes source."""

from collections.abc import Iterable, Sequence
from itertools import islice

from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import source_inputs
from evidence_site.model.assessment import Assessment
from evidence_site.model.paths import PathSet, join_test, split_test
from evidence_site.model.reach import Use
from evidence_site.model.site_data import Excerpt, Excerpts, Exhibit
from evidence_site.model.states import State, Tree
from evidence_site.model.verdicts import ClaimVerdict, RouteVerdict
from evidence_site.project.checkout import Checkout
from evidence_site.publish.excerpts import ExcerptReader

_EXCERPTS = 8
_DIFFS = 3


def _first(excerpts: Iterable[Excerpt], more: int = 0) -> Excerpts:
    """Keep the first few distinct excerpts, and count the rest. `more` were left out already."""
    found = list(dict.fromkeys(excerpts))
    return Excerpts(shown=found[: 2 * _EXCERPTS], more=more + len(found[2 * _EXCERPTS :]))


class ExcerptPicker:
    """Picks the pieces of source that let a reader judge whether a claim's tests mean what the claim says."""

    def __init__(self, assessment: Assessment, declarations: Declarations, checkout: Checkout, inputs: Inputs) -> None:
        self._assessment, self._declarations, self._inputs = assessment, declarations, inputs
        self._changed_since = {commit: set(paths) for commit, paths in assessment.changed_since.items()}
        self._sources = ExcerptReader(checkout, inputs)
        self.may_show = self._sources.may_show

    def exhibit(self, claim: ClaimVerdict) -> Exhibit:
        """Return all the excerpts and diffs for one claim's page."""
        routes = [route for route in claim.routes if route.path]
        texts = [*map(self._test, routes[:_EXCERPTS])]
        tests, helpers = ([excerpt for text in texts for excerpt in text[side]] for side in (0, 1))
        sources = source_inputs(self._declarations.claims.by_id[claim.id])
        passages = (excerpt for typed in sources[:_EXCERPTS] for excerpt in self._sources.named(typed))
        code, changed = self._code(claim, routes, tests), self._changed(claim)
        diffs = filter(None, (self._sources.change(*pair) for pair in changed[: 10 * _DIFFS]))
        shown = list(islice(diffs, _DIFFS))
        failed = claim.execution and claim.execution.outcome.failed and self._changed_since.get(claim.execution.commit)
        return Exhibit(
            passages=_first(passages, len(sources[_EXCERPTS:])),
            tests=_first(tests, len(routes[_EXCERPTS:])),
            helpers=_first(helpers),
            code=code,
            diffs=shown,
            more_diffs=len(changed) - len(shown) if shown else 0,
            newer_than_run=sorted({one.path for one in (*tests, *code.shown) if failed and one.path in failed}),
        )

    def _test(self, route: RouteVerdict) -> tuple[list[Excerpt], list[Excerpt]]:
        """Return the source of one test and of its helpers, looking in a base class if the test is inherited."""
        separators = self._declarations.runners.by_name[route.runner].preset.separators if route.runner else ()
        case, reach = route.case or "", self._assessment.reach_of(route)
        found, helpers = self._sources.test(route.path or "", case, separators)
        if reach is None or "::" not in case:
            return found, helpers
        # An inherited test's body is among the functions that it ran.
        method = "." + case.partition("[")[0].rpartition("::")[2]
        names = (name for name in reach.names(Use.FUNCTION) if name.endswith(method))
        bodies = (body for name in names for body in self._sources.named(name) if body.line and body.text)
        inherited = [body for body in bodies if not any(one.holds(body.path, body.line or 0) for one in found)]
        return inherited or found, helpers

    def _code(self, claim: ClaimVerdict, routes: Sequence[RouteVerdict], tests: Sequence[Excerpt]) -> Excerpts:
        """Return the implementation to show for a claim, preferring the functions that its tests executed."""
        # Outside its test files. What is particular to this test comes first.
        reaches, own = filter(None, map(self._assessment.reach_of, routes)), {route.path for route in routes}
        names = (name for reach in reaches for name in reach.particular_first(Use.FUNCTION))
        ran = dict.fromkeys(name for name in names if split_test(name)[0] not in own)
        wanted = [join_test(one.file, one.function) for one in claim.strength.survivors if one.function]
        for pattern in claim.implementations:
            wanted += self._within(pattern, [*ran, *wanted]) or self._sources.mentioned(pattern, tests) or [pattern]
        chosen = list(dict.fromkeys(wanted if claim.implementations else ran))
        shown = (
            excerpt.model_copy(update={"ran": True})
            if name in ran and self._is_as_it_ran(claim, excerpt.path)
            else excerpt
            for name in chosen[:_EXCERPTS]
            for excerpt in self._sources.named(name)
        )
        return _first(shown, len(chosen[_EXCERPTS:]))

    def _is_as_it_ran(self, claim: ClaimVerdict, path: str) -> bool:
        """Tell whether this file is unchanged since each traced run of the claim's tests."""
        for run in (route.execution for route in claim.routes if route.reach):
            changed = self._changed_since.get(run.commit) if run and run.working_tree is Tree.CLEAN else None
            if changed is None or path in changed:
                return False
        return True

    def _within(self, pattern: str, functions: Sequence[str]) -> list[str]:
        """Keep those of `functions` that lie in the file, folder or class that `pattern` names."""
        inputs = self._inputs
        if inputs.part(pattern):
            return [name for name in functions if f"{name}.".startswith(f"{pattern}.")]
        files = set(inputs.touched([pattern], PathSet(split_test(name)[0] for name in functions)))
        return [name for name in functions if split_test(name)[0] in files]

    def _changed(self, claim: ClaimVerdict) -> list[tuple[str, str]]:
        """List what made a claim stale, as pairs of a run's commit and an input that has changed since.

        The functions and sections that the claim names come first.
        """
        inputs, found = self._inputs, dict[tuple[str, str], None]()
        parts = [pattern for pattern in (*claim.sources, *claim.implementations) if inputs.part(pattern)]
        for route in claim.routes:
            if route.state is State.STALE and route.execution and route.execution.commit in self._changed_since:
                commit = route.execution.commit
                for path in sorted(route.changed, key=set(route.observed or ()).__contains__):
                    named = [
                        part for part in parts if inputs.file_of(part) == path and self._sources.change(commit, part)
                    ]
                    found |= {(commit, pattern): None for pattern in named or [inputs.file_of(path)]}
        return [*found]
