"""Which breaks to try for a claim, in which order, and which files its result depends on."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from evidence_site.assess.sources import sources_among
from evidence_site.catalog.workspace import Workspace
from evidence_site.challenge.breaks import Break, Change
from evidence_site.challenge.generated import Breakable, is_breakable
from evidence_site.challenge.written import break_of
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import CASE_MARK, ROOT, fixed_part, join_test, split_test
from evidence_site.model.reach import Reach, Use
from evidence_site.project.outlines import has_outline
from evidence_site.project.outlines.symbols import Symbol
from evidence_site.runners.runner import matches_any

MOST_GENERATED = 200


class BreakScope(NamedTuple):
    """A result lapses with a change in these paths and globs, or in the sources of these runners."""

    paths: tuple[str, ...]
    unwatched: tuple[str, ...]


class Planner:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._checkout = workspace, workspace.checkout
        self._breakable = cache(lambda path: Breakable(path, self._checkout.read(path) or b""))
        self._sources_of = cache(self._sources)
        self._words_in = cache(lambda path: set(re.findall(rb"\w+", self._checkout.read(path) or b"")))

    def tests_of(self, claim: Claim) -> list[TestKey]:
        keys = dict.fromkeys(route.key for route in self._workspace.routes[claim.id])
        return [key for key in keys if key and not self._workspace.runners.by_name[key.runner].preset.by_hand]

    def why_not(self, claim: Claim) -> str | None:
        """What shows, before any test has run, that there is nothing to try."""
        if not self.tests_of(claim):
            return "It names no test that a runner can start."
        if claim.breaks:
            return None
        cure = "List `breaks` on the claim."
        if silent := self._silent_runners(claim):
            return f"The {silent[0]} runner cannot tell a failed check from a crash, so no break is generated. {cure}"
        if not claim.implementation:
            return "It names no `implementation`, so there is nothing to break."
        if not self._implementation(claim):
            return f"Breaks are generated only in Python, JavaScript, TypeScript and Go, and it names none. {cure}"
        return None

    def _silent_runners(self, claim: Claim) -> list[str]:
        runners = (self._workspace.runners.by_name[test.runner] for test in self.tests_of(claim))
        return [runner.name for runner in runners if not runner.preset.tells_checks or runner.has_own_command]

    def _implementation(self, claim: Claim) -> dict[str, list[str]]:
        """The symbols that it names in each file that can be broken. The empty name is the whole file."""
        inputs, found = self._workspace.inputs, defaultdict(list)
        for pattern in claim.implementation:
            part = inputs.part(pattern)
            for path in filter(is_breakable, inputs.touched([pattern], self._checkout.files)):
                # A folder may hold its own tests.
                is_test = any(runner.is_test_file(path) for runner in self._workspace.runners)
                is_named_itself = bool(part) or path == pattern
                is_helper = not is_named_itself and any(
                    runner.is_test_side(path, code_folder=fixed_part(pattern)) for runner in self._workspace.runners
                )
                if not (is_test or is_helper or path in self._checkout.links or path in self._checkout.outside_sparse):
                    found[path].append(part.name if part else "")
        return found

    def breaks_for(self, claim: Claim, reaches: Sequence[Reach | None]) -> list[Break]:
        written = [break_of(one, self._workspace) for one in claim.breaks]
        generated = [] if self._silent_runners(claim) else self._generated(claim, reaches)
        return list(dict.fromkeys([*written, *generated]))

    def _generated(self, claim: Claim, reaches: Sequence[Reach | None]) -> list[Break]:
        named = {p: names for p, names in self._implementation(claim).items() if any(_may_use(r, p) for r in reaches)}
        functions = [(path, f) for path, names in named.items() for f in self._breakable(path).functions(names)]
        executed = [(path, f) for path, f in functions if any(_executed(reach, path, f) for reach in reaches)]
        constants = [one for path, names in named.items() for one in self._breakable(path).breaks_of_constants(names)]
        if not executed and all(reach and reach.complete for reach in reaches):
            return constants[:MOST_GENERATED]
        words = set().union(*(self._words_in(test.path) for test in self.tests_of(claim)))

        def remoteness(found: tuple[str, Symbol]) -> tuple[bool, int]:
            item = Use.FUNCTION, join_test(found[0], found[1].name)
            users = sum(reach.table.users[item] for reach in reaches if reach)
            return found[1].name.rpartition(".")[2].encode() not in words, users

        # Each function's first break of a kind comes before any function's second.
        ranked = []
        for place, (path, function) in enumerate(sorted(executed or functions, key=remoteness)):
            earlier: Counter[Change] = Counter()
            for one in self._breakable(path).breaks_in(function):
                change = one.edit.change
                tier = (change is not Change.EMPTIED) + (change >= Change.ARITHMETIC) + change.is_long_shot
                ranked.append(((tier, earlier[change], place, change), one))
                earlier[change] += 1
        of_functions = [one for _, one in sorted(ranked, key=lambda pair: pair[0])][:MOST_GENERATED]
        # They come last, as a test of a function need not notice them. Those that a test names come first.
        constants.sort(key=lambda one: words.isdisjoint(re.findall(rb"[A-Z_]{3,}", one.line)))
        return [*of_functions, *constants[:MOST_GENERATED]]

    def scope_of(self, claim: Claim, reaches: Sequence[Reach | None]) -> BreakScope:
        """There are no `reaches` if nothing ran."""
        workspace, tests, unwatched = self._workspace, self.tests_of(claim), set()
        named = {*map(workspace.inputs.file_of, claim.implementation), *(test.path for test in tests)}
        whole, ran = {written.file for written in claim.breaks}, dict[str, set[str]]()
        for test, seen in zip(tests, reaches, strict=False):
            runner = workspace.runners.by_name[test.runner]
            whole.update(runner.inputs)
            if seen is None or not seen.table.watched or seen.has(Use.ESCAPED):
                unwatched.add(runner.name)
            # Where one process ran many files, their data cannot be told apart.
            if reach := seen if seen is None or seen.table.by_function else seen.widened:
                files = [path for path in reach.names(Use.FILE) if not matches_any(path, runner.environment)]
                code = {
                    path for path in files if reach.complete and path.endswith(".py") and not reach.has(Use.DATA, path)
                }
                # Every import looks in vain for a module of the project's, which makes hundreds of such paths.
                whole.update({*files} - code, (path for path in reach.names(Use.ABSENT) if not path.endswith(".py")))
                whole.update(f"{folder}/" for folder in reach.names(Use.LISTED) if folder != ROOT)
                ran |= {path: set() for path in code - ran.keys()}
                for path, function in map(split_test, reach.names(Use.FUNCTION)):
                    ran.setdefault(path, set()).add(function)
        whole |= named | ran.keys() if unwatched or not ran else set()
        for name in unwatched:
            whole -= {path for path in self._sources_of(name) if has_outline(path)}
        parts = (f"{path}{CASE_MARK}{' '.join(sorted(names))}" for path, names in ran.items() if not unwatched)
        return BreakScope(tuple(sorted([*whole, *parts])), tuple(sorted(unwatched)))

    def _sources(self, name: str) -> set[str]:
        workspace = self._workspace
        return {
            *sources_among(self._checkout.files, workspace.config, workspace.runners.by_name[name], workspace.inputs)
        }


def _may_use(reach: Reach | None, path: str) -> bool:
    if reach is None or reach.has(Use.FILE, path):
        return True
    return reach.has(Use.ESCAPED) or reach.table.by_function != path.endswith(".py")


def _executed(reach: Reach | None, path: str, function: Symbol) -> bool:
    """Where functions were not watched, any may have been."""
    is_watched = reach and reach.table.by_function and path.endswith(".py")
    return not (reach and is_watched) or reach.has(Use.FUNCTION, join_test(path, function.name))
