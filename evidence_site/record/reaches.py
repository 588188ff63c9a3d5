"""Builds and merges reach tables, which say what files and functions each test was traced to use."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cache, reduce
from operator import and_, or_
from pathlib import PurePosixPath

from evidence_site.model.observed import Observed, Used
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.reach import Item, Reach, ReachTable, Use
from evidence_site.project.checkout import Checkout

_PYTHON = (".py",)


def table_of(observed: Observed, checkout: Checkout) -> ReachTable:
    """Build the table of each test's dependencies from a tracer's raw observations.

    `checkout` must be the working tree as it was before the run.
    """
    table = ReachTable(by_function=observed.by_function, watched=observed.watched)
    classifier = _PathClassifier(checkout, by_function=observed.by_function)
    shared = table.bits_of(classifier.items(observed.shared))
    beneath: dict[Hashable, int] = defaultdict(int)
    for path, used in sorted(observed.files.items()):
        of_file = shared | table.bits_of([*classifier.loaded(path), *classifier.items(used)])
        if not observed.by_function:
            table.tests[path] = of_file
            table.served[path] = table.bits_of(classifier.items(observed.served.get(path, Used())))
        for case, own in sorted(observed.cases.get(path, {}).items()):
            table.tests[join_test(path, case)] = of_file | table.bits_of(classifier.items(own))
        for function in used.ran:
            beneath[function] |= of_file
    # All that a test used counts as beneath each function that it ran. That is more than was, and never less.
    for path, case in observed.order:
        test, ran = join_test(path, case), observed.cases[path][case].ran
        served = reduce(or_, (beneath[function] for function in (*ran, *observed.files[path].ran)), 0)
        table.served[test] = served & ~table.tests[test]
        beneath.update(dict.fromkeys(ran, served | table.tests[test]))
    return table


class _PathClassifier:
    """Classifies each path that a test touched, for example as a tracked file, a folder or ignored build output."""

    def __init__(self, checkout: Checkout, *, by_function: bool) -> None:
        self._checkout, self._files, self._by_function = checkout, set(checkout.files), by_function
        self._code_names = {PurePosixPath(path).name for path in self._files if path.endswith(_PYTHON)}
        self._by_folded = {path.casefold(): path for path in self._files}
        self.loaded, self.opened = cache(self._loaded), cache(self._opened)

    def items(self, used: Used) -> Iterator[Item]:
        """Yield an item for the table of traced dependencies for each file, folder and function that the tracer saw a
        test use.
        """
        for path in sorted(used.loaded):
            yield from self.loaded(path)
        for path in sorted(used.opened):
            yield from self.opened(path)
        yield from ((Use.FUNCTION, name) for name in sorted(used.functions) if split_test(name)[0] in self._files)
        yield from ((Use.LISTED, folder) for folder in sorted(used.listed))
        if used.escaped:
            yield Use.ESCAPED, ""

    def _loaded(self, path: str) -> list[Item]:
        """Return the dependencies to record for a path that a test loaded as code, as items for the table of traced
        dependencies.
        """
        if path in self._files:
            return [(Use.FILE, path)]
        if self._checkout.files.within(path):
            return self._opened(path)
        # It may be built from any file. A Python module that copies none, such as _version.py, is not from code.
        is_generated = self._by_function and path.endswith(_PYTHON) and PurePosixPath(path).name not in self._code_names
        return [(Use.BUILT if is_generated else Use.ESCAPED, "")]

    def _opened(self, path: str) -> list[Item]:
        """Return the dependencies to record for a path that a test opened, or tried to open, as data, as items for the
        table of traced dependencies.
        """
        if path in self._files:
            return [(Use.FILE, path), (Use.DATA, path)]
        # Where the disk ignores letter case, the test may have spelled it otherwise.
        if (tracked := self._by_folded.get(path.casefold())) and (self._checkout.root / path).exists():
            return self._opened(tracked)
        inside = self._checkout.files.within(path)
        if not inside:
            return [] if (self._checkout.root / path).exists() else [(Use.ABSENT, path)]
        if self._by_function:
            return [(Use.FOLDER, path)]
        folders = sorted({path, *(str(PurePosixPath(file).parent) for file in inside)})
        return [*(item for file in inside for item in self._opened(file)), *((Use.LISTED, f) for f in folders)]


class ReachMerger:
    """Merges the traced dependencies of test cases, which may come from several jobs' tables, into one new table."""

    def __init__(self, tables: Sequence[ReachTable]) -> None:
        self._first = tables[0]
        self.table = ReachTable(by_function=all(t.by_function for t in tables), watched=all(t.watched for t in tables))
        self.table.places = dict(self._first.places)
        # What all the tests of a job share is most of each one's reach, and is carried over once.
        self._common = {table: reduce(and_, table.tests.values(), -1) for table in tables}
        self._carried = cache(lambda table, bits: self.table.bits_of(table.items_of(bits)))

    def add(self, test: str, parts: Iterable[Reach | None]) -> None:
        """Add a test whose dependencies are the union of `parts`. A part that is None may have used anything."""
        parts = list(parts)
        if any(parts):
            unseen = 0 if all(parts) else self.table.bits_of([(Use.ESCAPED, "")])
            self.table.tests[test] = reduce(or_, (self._bits(part) for part in parts if part), unseen)
            self.table.served[test] = reduce(or_, (self._bits(part.widened) for part in parts if part))
            self.table.served[test] &= ~self.table.tests[test]

    def _bits(self, reach: Reach) -> int:
        """Translate the bit mask of one test's traced dependencies from the numbering of its own job's table to that of
        the merged table.
        """
        if reach.table is self._first:
            return reach.bits
        common = self._common[reach.table]
        return self._carried(reach.table, common) | self._carried(reach.table, reach.bits & ~common)
