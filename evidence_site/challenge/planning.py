"""Chooses which mutants to try for a claim and in which order, and works out which files the result depends on."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from evidence_site.assess.sources import sources_among
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.inputs import Inputs
from evidence_site.challenge.breaks import Break, BreakKind
from evidence_site.challenge.generated import Breakable, is_breakable
from evidence_site.challenge.written import break_of
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import CASE_MARK, ROOT, fixed_part, join_test, split_test
from evidence_site.model.reach import Reach, Use
from evidence_site.project.checkout import Checkout
from evidence_site.project.outlines import has_outline
from evidence_site.project.outlines.symbols import Symbol
from evidence_site.runners.runner import Runner, matches_any

MOST_GENERATED = 200


class BreakScope(NamedTuple):
    """What a mutation-testing result depends on. A change in any of it makes the result out of date.

    `paths` has files, globs, folders and functions. `unwatched` names the runners whose tests could not be traced, so
    that all their sources count.
    """

    paths: tuple[str, ...]
    unwatched: tuple[str, ...]


class Planner:
    """Chooses the tests to run and the mutants to try for each claim."""

    def __init__(self, declared: Declarations, checkout: Checkout, inputs: Inputs) -> None:
        self._declared, self._runners, self._checkout, self._inputs = declared, declared.runners, checkout, inputs
        self._breakable = cache(lambda path: Breakable(path, self._checkout.read(path) or b""))
        self._sources_of = cache(self._sources)
        self._words_in = cache(lambda path: set(re.findall(rb"\w+", self._checkout.read(path) or b"")))

    def tests_of(self, claim: Claim) -> list[TestKey]:
        """Return the claim's automated tests, leaving out the procedures that people carry out by hand."""
        keys = self._declared.tests_of(claim.id)
        return [key for key in keys if not self._runners.by_name[key.runner].preset.by_hand]

    def why_not(self, claim: Claim) -> str | None:
        """Return why the claim cannot be mutation-tested, if that shows before any test has run, or else None."""
        if not self.tests_of(claim):
            return "It names no test that a runner can start."
        if claim.breaks:
            return None
        cure = "List `breaks` on the claim."
        if blind := self._runners_blind_to_checks(claim):
            return f"The {blind[0]} runner cannot tell a failed check from a crash, so no break is generated. {cure}"
        if not claim.implementation:
            return "It names no `implementation`, so there is nothing to break."
        if not self._implementation(claim):
            return f"Breaks are generated only in Python, JavaScript, TypeScript and Go, and it names none. {cure}"
        return None

    def _runners_blind_to_checks(self, claim: Claim) -> list[str]:
        """Return the names of the claim's test runners whose reports do not tell a failed assertion from a crash."""
        runners = (self._runners.by_name[test.runner] for test in self.tests_of(claim))
        return [runner.name for runner in runners if not runner.preset.tells_checks or runner.has_own_command]

    def _implementation(self, claim: Claim) -> dict[str, list[str]]:
        """Map each file of the claim's implementation that can be mutated to the symbols named in it.

        The empty name stands for the whole file. Test files and their helpers are left out.
        """
        inputs, found = self._inputs, defaultdict(list)
        for pattern in claim.implementation:
            part = inputs.part(pattern)
            for path in filter(is_breakable, inputs.touched([pattern], self._checkout.files)):
                # A folder may hold its own tests.
                is_test = any(runner.is_test_file(path) for runner in self._runners)
                is_named_itself = bool(part) or path == pattern
                is_helper = not is_named_itself and any(
                    runner.is_test_side(path, code_folder=fixed_part(pattern)) for runner in self._runners
                )
                if not (is_test or is_helper or path in self._checkout.links or path in self._checkout.outside_sparse):
                    found[path].append(part.name if part else "")
        return found

    def breaks_for(self, claim: Claim, reaches: Sequence[Reach | None]) -> list[Break]:
        """Return the mutants to try for a claim: those that it lists, and then the generated ones.

        `reaches` has the traced dependencies of each of its tests.
        """
        written = [break_of(one, self._checkout) for one in claim.breaks]
        generated = [] if self._runners_blind_to_checks(claim) else self._generated(claim, reaches)
        return list(dict.fromkeys([*written, *generated]))

    def _generated(self, claim: Claim, reaches: Sequence[Reach | None]) -> list[Break]:
        """Generate mutants of the code that the claim's tests ran, with the likeliest to be noticed first."""
        named = {p: names for p, names in self._implementation(claim).items() if any(_may_use(r, p) for r in reaches)}
        functions = [(path, f) for path, names in named.items() for f in self._breakable(path).functions(names)]
        executed = [(path, f) for path, f in functions if any(_executed(reach, path, f) for reach in reaches)]
        constants = [one for path, names in named.items() for one in self._breakable(path).breaks_of_constants(names)]
        if not executed and all(reach and reach.complete for reach in reaches):
            return constants[:MOST_GENERATED]
        words = set().union(*(self._words_in(test.path) for test in self.tests_of(claim)))

        def remoteness(found: tuple[str, Symbol]) -> tuple[bool, int]:
            """Sort first the functions that the test files name, and then those that few tests run."""
            item = Use.FUNCTION, join_test(found[0], found[1].name)
            users = sum(reach.table.users[item] for reach in reaches if reach)
            return found[1].name.rpartition(".")[2].encode() not in words, users

        # Each function's first break of a kind comes before any function's second.
        ranked = []
        for place, (path, function) in enumerate(sorted(executed or functions, key=remoteness)):
            earlier: Counter[BreakKind] = Counter()
            for one in self._breakable(path).breaks_in(function):
                kind = one.edit.kind
                ranked.append(((_tier_of(kind), earlier[kind], place, kind), one))
                earlier[kind] += 1
        of_functions = [one for _, one in sorted(ranked, key=lambda pair: pair[0])][:MOST_GENERATED]
        # They come last, as a test of a function need not notice them. Those that a test names come first.
        constants.sort(key=lambda one: words.isdisjoint(re.findall(rb"[A-Z_]{3,}", one.line)))
        return [*of_functions, *constants[:MOST_GENERATED]]

    def scope_of(self, claim: Claim, reaches: Sequence[Reach | None]) -> BreakScope:
        """Return the files and functions whose change makes the claim's mutation-testing result out of date.

        `reaches` has the traced dependencies of each of the claim's tests. It is empty if no test ran.
        """
        tests, used, unwatched = self.tests_of(claim), _UsedFiles(), set()
        used.whole.update(written.file for written in claim.breaks)
        for test, reach in zip(tests, reaches, strict=False):
            runner = self._runners.by_name[test.runner]
            used.whole.update(runner.inputs)
            if reach is None or not reach.table.watched or reach.has(Use.ESCAPED):
                unwatched.add(runner.name)
            if reach is not None:
                # Where one process ran many files, their data cannot be told apart.
                used.add(reach if reach.table.by_function else reach.widened, runner)
        if unwatched or not used.functions:
            used.whole.update(map(self._inputs.file_of, claim.implementation))
            used.whole.update((test.path for test in tests), used.functions)
            used.functions.clear()
        for name in unwatched:
            used.whole -= {path for path in self._sources_of(name) if has_outline(path)}
        parts = (f"{path}{CASE_MARK}{' '.join(sorted(names))}" for path, names in used.functions.items())
        return BreakScope(tuple(sorted([*used.whole, *parts])), tuple(sorted(unwatched)))

    def _sources(self, name: str) -> set[str]:
        runner = self._runners.by_name[name]
        return set(sources_among(self._checkout.files, self._declared.config, runner, self._inputs))


class _UsedFiles:
    """Collects what tests used: paths that count `whole`, and Python files of which only some `functions` ran."""

    def __init__(self) -> None:
        self.whole: set[str] = set()
        self.functions: dict[str, set[str]] = {}

    def add(self, reach: Reach, runner: Runner) -> None:
        """Add the files, folders and functions that one test was traced to use."""
        for path in reach.names(Use.FILE):
            if matches_any(path, runner.environment):
                continue
            if reach.complete and path.endswith(".py") and not reach.has(Use.DATA, path):
                self.functions.setdefault(path, set())
            else:
                self.whole.add(path)
        # Every import looks in vain for a module of the project's, which makes hundreds of such paths.
        self.whole.update(path for path in reach.names(Use.ABSENT) if not path.endswith(".py"))
        self.whole.update(f"{folder}/" for folder in reach.names(Use.LISTED) if folder != ROOT)
        for path, function in map(split_test, reach.names(Use.FUNCTION)):
            self.functions.setdefault(path, set()).add(function)


def _tier_of(kind: BreakKind) -> int:
    """Return the round in which mutants of this kind are tried. Those that tests most often notice are in round 0."""
    if kind is BreakKind.EARLY_RETURN:
        return 0
    if kind < BreakKind.ARITHMETIC:
        return 1
    return 3 if kind.is_long_shot else 2


def _may_use(reach: Reach | None, path: str) -> bool:
    """Return whether a test may have loaded this file: it was traced to, or the trace cannot rule that out."""
    if reach is None or reach.has(Use.FILE, path):
        return True
    return reach.has(Use.ESCAPED) or reach.table.by_function != path.endswith(".py")


def _executed(reach: Reach | None, path: str, function: Symbol) -> bool:
    """Return whether a test may have run this function. Where functions were not traced, any may have run."""
    is_watched = reach and reach.table.by_function and path.endswith(".py")
    return not (reach and is_watched) or reach.has(Use.FUNCTION, join_test(path, function.name))
