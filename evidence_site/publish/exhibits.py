"""Chooses the passages, tests, code and diffs to show on each claim's page, where the site publishes source."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from itertools import islice

from evidence_site.assess.review_diffs import ReviewDiffs
from evidence_site.assess.reviews import Reviews
from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import source_inputs
from evidence_site.catalog.promises import ATTRIBUTES, statements_of
from evidence_site.model.assessment import Assessment
from evidence_site.model.paths import PathSet, join_test, split_test
from evidence_site.model.reach import Use
from evidence_site.model.remarks import NEEDS_REVIEW
from evidence_site.model.site_data import Excerpt, Excerpts, Exhibit, FileDiff
from evidence_site.model.states import State, Tree
from evidence_site.model.verdicts import ClaimVerdict, RouteVerdict
from evidence_site.project.checkout import Checkout
from evidence_site.project.outlines.definitions import Definition
from evidence_site.publish.excerpts import ExcerptReader

_EXCERPTS = 8
# Helpers and constants are mostly short, and any of them may decide what a test means.
_DEFINITIONS = 32
_DIFFS = 3


def _first(excerpts: Iterable[Excerpt], more: int = 0, most: int = 2 * _EXCERPTS) -> Excerpts:
    """Keep the first few distinct excerpts, and count the rest. `more` were left out already."""
    found = list(dict.fromkeys(excerpts))
    return Excerpts(shown=found[:most], more=more + len(found[most:]))


def _outside(excerpts: Iterable[Excerpt], shown: Sequence[Excerpt]) -> list[Excerpt]:
    """Keep the excerpts whose lines are not already in one of `shown`, or in a longer one among themselves."""
    found = list(dict.fromkeys(excerpts))
    return [
        one
        for one in found
        if not any(other.holds(one.path, one.line or 1) for other in shown)
        and not any((other.line or 1) < (one.line or 1) and other.holds(one.path, one.line or 1) for other in found)
    ]


def _lines_in(excerpt: Excerpt) -> tuple[str, int, int]:
    """Return an excerpt's file, and its first and last line."""
    first = excerpt.line or 1
    return excerpt.path, first, first + (excerpt.text or "").count("\n")


class ExcerptPicker:
    """Picks the pieces of source that let a reader judge whether a claim's tests mean what the claim says."""

    def __init__(self, assessment: Assessment, declarations: Declarations, checkout: Checkout, inputs: Inputs) -> None:
        self._assessment, self._declarations, self._inputs = assessment, declarations, inputs
        self._changed_since = {commit: set(paths) for commit, paths in assessment.changed_since.items()}
        self._sources = ExcerptReader(checkout, inputs)
        self.may_show, self._checkout = self._sources.may_show, checkout
        runners, claims = [*declarations.runners], declarations.claims.by_id.values()
        code_files = [CodeFiles(checkout, runner, claims) for runner in runners]
        self._is_test_side = cache(
            lambda path: (
                any(runner.is_test_side(path) for runner in runners)
                or any(files.is_helper(path) for files in code_files)
            )
        )

    def exhibit(self, claim: ClaimVerdict) -> Exhibit:
        """Return all the excerpts and diffs for one claim's page."""
        routes = [route for route in claim.routes if route.path]
        texts = [*map(self._test, routes[:_EXCERPTS])]
        tests, used = ([excerpt for text in texts for excerpt in text[side]] for side in (0, 1))
        sources = source_inputs(self._declarations.claims.by_id[claim.id])
        passages = (excerpt for typed in sources[:_EXCERPTS] for excerpt in self._sources.named(typed))
        (code, of_code), changed = self._code(claim, routes, tests), self._changed(claim)
        diffs = filter(None, (self._sources.change(*pair) for pair in changed[: 10 * _DIFFS]))
        shown = list(islice(diffs, _DIFFS))
        own_files = {test.path for test in tests}
        helpers = [one for one in used if one.path in own_files or self._is_test_side(one.path)]
        constants = [*of_code, *(one for one in used if one not in helpers)]
        return Exhibit(
            passages=_first(passages, len(sources[_EXCERPTS:])),
            tests=_first(tests, len(routes[_EXCERPTS:])),
            helpers=_first(_outside(helpers, tests), most=_DEFINITIONS),
            code=code,
            constants=_first(_outside(constants, [*code.shown, *helpers]), most=_DEFINITIONS),
            since_accepted=self._since_accepted(claim),
            diffs=shown,
            more_diffs=len(changed) - len(shown) if shown else 0,
            newer_than_run=self._edited_since_failure(claim, {one.path for one in (*tests, *code.shown)}),
        )

    def _edited_since_failure(self, claim: ClaimVerdict, paths: set[str]) -> list[str]:
        """Return those of the `paths` that changed after the run in which the claim's test failed, if it did fail."""
        run = claim.execution
        changed = self._changed_since.get(run.commit) if run and run.outcome.failed else None
        return sorted(path for path in paths if path in changed) if changed else []

    def _test(self, route: RouteVerdict) -> tuple[list[Excerpt], list[Excerpt]]:
        """Return the source of one test, and that of the helpers, fixtures and constants that it uses."""
        path, case = route.path or "", route.case or ""
        found, in_own_file = self._test_and_neighbours(route)
        class_name = case.partition("[")[0].rpartition("::")[0].replace("::", ".")
        definitions = [
            definition
            for test in found
            if test.text
            for definition in self._sources.definitions.used_by_test(
                *_lines_in(test), (path, class_name), self._is_test_side
            )
        ]
        if path.endswith(".py"):
            # Only the definitions know which class's fixture a test gets.
            return found, [self._excerpt_of(one, class_name) for one in definitions]
        for helper in in_own_file:
            definitions += self._sources.definitions.used_by_test(*_lines_in(helper), (path, ""), self._is_test_side)
        return found, [*in_own_file, *(self._excerpt_of(one) for one in definitions if one.path != path)]

    def _excerpt_of(self, definition: Definition, test_class: str = "") -> Excerpt:
        """Return a definition's source, labelled with how it comes to be used by a test of the class `test_class`."""
        excerpt = self._sources.span(definition.path, definition.first, definition.last, definition.name)
        labels = {
            "fixture": definition.fixture,
            "inherited": (definition.fixture or definition.is_set_up) and definition.owner not in ("", test_class),
            "applies automatically": definition.is_set_up,
        }
        role = ", ".join(label for label, applies in labels.items() if applies)
        return excerpt.model_copy(update={"role": role}) if role else excerpt

    def _constants_of(self, code: Iterable[Excerpt]) -> list[Excerpt]:
        """Return the constants that these pieces of code use, in their own files or by an import."""
        used = (self._sources.definitions.constants_used_by(*_lines_in(excerpt)) for excerpt in code if excerpt.text)
        return [self._sources.span(one.path, one.first, one.last, one.name) for found in used for one in found]

    def _since_accepted(self, claim: ClaimVerdict) -> list[FileDiff]:
        """Return diffs of what changed since a claim was last approved, in what it states and in its tests and their
        helpers, if it needs a review.
        """
        if not any(remark.kind == NEEDS_REVIEW and not remark.parts for remark in claim.remarks):
            return []
        sections = self._review_diffs.of_promise(self._declarations.claims.by_id[claim.id])
        # A claim's own keys are private unless `site.fields` lists them. The remark says that they changed.
        sections = [section for section in sections if not section[0].startswith(f"@@ {ATTRIBUTES}")]
        sections += self._review_diffs.of_test_side(claim)
        return [FileDiff(path=title.removeprefix("@@ "), lines=lines) for title, *lines in sections]

    @cached_property
    def _review_diffs(self) -> ReviewDiffs:
        of_components = statements_of(self._assessment.report.components or ())
        reviews = Reviews(self._declarations, self._checkout, self._inputs, of_components)
        return ReviewDiffs(self._checkout, self._inputs, reviews, self._sources.may_show_change_of)

    def _test_and_neighbours(self, route: RouteVerdict) -> tuple[list[Excerpt], list[Excerpt]]:
        """Return the source of one test and of the helpers in its file, looking in a base class if it is inherited."""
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

    def _code(
        self, claim: ClaimVerdict, routes: Sequence[RouteVerdict], tests: Sequence[Excerpt]
    ) -> tuple[Excerpts, list[Excerpt]]:
        """Return the implementation to show for a claim, preferring the functions that its tests executed.

        The constants that it uses come second, also those of the functions that there is no room for.
        """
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
        pieces = (excerpt for name in chosen[:_DEFINITIONS] for excerpt in self._sources.named(name))
        return _first(shown, len(chosen[_EXCERPTS:])), self._constants_of(pieces)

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
        """List what put a claim's evidence out of date, as pairs of a test run's commit and a file, function or section
        that has changed since.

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
