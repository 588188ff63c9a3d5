"""Compute what each Python test depends on, from the tracer's logs of all the tests.

A test depends on the code that it ran, on each module that this code names, and on what ran while those modules were
imported. It also depends on what any test computed inside a caching function whose results it could receive.
"""

import posixpath
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from functools import cache
from pathlib import Path

from evidence_site.model.observed import Observed, Used
from evidence_site.project.outlines import symbols_of
from evidence_site.runners.observers.evidence_site_observer import journal
from evidence_site.runners.observers.evidence_site_observer.bytecode import EVERY_MODULE, PATH_MARK, SETS_GLOBAL
from evidence_site.runners.observers.logs import LoggedCode, Logs, ObserverFailed, Process, process_id

Item = str | LoggedCode
_MODULE_CODE = "<module>"


class DependencyGraph:
    """The dependency graph of one test run, from which each test's transitive dependencies are computed."""

    def __init__(self, logs: Logs, root: Path, tracked: Iterable[str]) -> None:
        self.logs, self.root = logs, root
        self.data_by_name: dict[str, list[str]] = defaultdict(list)
        for path in tracked:
            if not path.endswith(".py"):
                self.data_by_name[posixpath.basename(path)].append(path)
        self.children: dict[str, list[str]] = defaultdict(list)
        # Modules, caching functions and test files are pooled over all processes. Fixtures' keys are unique.
        self.records: dict[Item, set[Item]] = defaultdict(set)
        self._merge_processes()
        names = [owner for owner in self.records if isinstance(owner, str)]
        self.tests = [name for name in names if name.startswith(journal.TEST) and journal.ENDED in self.records[name]]
        self.test_files = {_place(test)[0] for test in self.tests}
        self.test_files |= {name.removeprefix(journal.FILE) for name in names if name.startswith(journal.FILE)}

        self.by_name: dict[str, set[str]] = defaultdict(set)
        self.by_last_word: dict[str, list[tuple[set[str], str]]] = defaultdict(list)
        self._index_modules()
        self.setters: dict[str, list[LoggedCode]] = defaultdict(list)
        self.module_code: dict[str, list[LoggedCode]] = defaultdict(list)
        self._index_code()
        self.registered = self._registrations()
        self.direct_dependencies = cache(self._direct_dependencies)
        self.functions_of = cache(self._functions_of)
        self.real = cache(self._real)

    def _merge_processes(self) -> None:
        """Pool what all traced processes logged, by the test, fixture or module that caused it, and mark those that
        started a child process which left no log.
        """
        for number, process in self.logs.processes.items():
            self.children[process.parent].append(number)
            for owner, items in process.records.items():
                if process.unanswered[owner] > 0 and (process.is_runner or owner != journal.SHARED):
                    items.add(journal.ESCAPED)
                if owner != journal.SHARED:
                    self.records[owner] |= items

    def _index_modules(self) -> None:
        """Index the imported files by their dotted names, and by the last part of those."""
        for path, module_names in self.logs.module_names.items():
            for name in module_names - {"__main__", "None"}:
                self.by_name[name].add(path)
                self.by_last_word[name.rpartition(".")[2]].append((set(name.split(".")), path))

    def _index_code(self) -> None:
        """Index each module's top-level code by its file, and the functions that set a global by their names."""
        for code, words in self.logs.words.items():
            if code.name == _MODULE_CODE:
                self.module_code[code.path].append(code)
            elif SETS_GLOBAL in words:
                self.setters[code.name].append(code)

    def observed(self) -> Observed:
        """Return the dependencies of each test, of each test file, and those that all tests share."""
        if not any(process.is_runner for process in self.logs.processes.values()):
            raise ObserverFailed("it was not loaded in the process that ran the tests")
        shared = self._closure(self._shared(), set())
        found = Observed(by_function=True, watched=True, shared=self._used(shared))
        of_files: dict[str, set[Item]] = {}
        for test in self.tests:
            path, name = _place(test)
            if path not in of_files:
                own = self._closure([journal.LOADED + path, journal.USES + journal.FILE + path], shared)
                found.files[path], of_files[path] = self._used(own), own | shared
                found.files[path].ran = self._ran([journal.MODULE + path, journal.FILE + path])
            used = self._used(self._closure(self.records[test], of_files[path]))
            found.cases.setdefault(path, {})[name], used.ran = used, self._ran([test])
            found.order.append((path, name))
        return found

    def _ran(self, owners: list[Item]) -> set[Hashable]:
        """Return the functions that really ran for `owners`, such as tests or test files, and for their fixtures and
        the caching functions that they used.
        """
        seen = set(owners)
        for owner in owners:
            for item in self.records.get(owner, ()):
                below: Item
                if isinstance(item, LoggedCode) and item.name != _MODULE_CODE:
                    below = item
                elif isinstance(item, str) and item[0] == journal.USES:
                    below = item[1:]
                else:
                    continue
                if below not in seen:
                    seen.add(below)
                    owners.append(below)
        return {item for item in seen if isinstance(item, LoggedCode)}

    def _shared(self) -> Iterator[Item]:
        """Yield what all tests depend on: what the test processes did outside any test.

        That includes the repository's code that ran in their parent processes, such as a launcher script.
        """
        for process in self.logs.processes.values():
            if not process.is_runner:
                continue
            for item in process.records[journal.SHARED]:
                if isinstance(item, str) and item[0] == journal.CHILD:
                    yield from self._used_by_process(process_id(item[1:]), with_runners=False)
                elif not self._loads_test_file(item):
                    yield item
            for above in self._ancestors(process):
                if not above.is_runner:
                    yield from (item for item in above.records[journal.SHARED] if isinstance(item, LoggedCode))

    def _loads_test_file(self, item: Item) -> bool:
        if isinstance(item, LoggedCode):
            return item.name == _MODULE_CODE and item.path in self.test_files
        paths = self.by_name.get(item[1:], ()) if item[0] == journal.IMPORTED else [item[1:]]
        return item[0] in (journal.LOADED, journal.IMPORTED) and not self.test_files.isdisjoint(paths)

    def _ancestors(self, process: Process) -> list[Process]:
        found: dict[str, Process] = {}
        while process.parent in self.logs.processes and process.parent not in found:
            process = found.setdefault(process.parent, self.logs.processes[process.parent])
        return list(found.values())

    def _used_by_process(self, number: str, *, with_runners: bool) -> Iterator[Item]:
        """Yield everything that the process with this id used, and everything that its descendants used."""
        waiting, seen = [number], set()
        while waiting:
            process = self.logs.processes[number := waiting.pop()]
            if number in seen or (process.is_runner and not with_runners):
                continue
            seen.add(number)
            waiting += self.children[number]
            if process.spawned > len(self.children[number]):
                yield journal.ESCAPED
            for items in process.records.values():
                yield from items

    def _registrations(self) -> dict[str, set[str]]:
        """Map each file to the modules that call into it while they are imported.

        Such a module may register something there, as a plugin does, so the file's users depend on it.
        """
        found: dict[str, set[str]] = defaultdict(set)
        for path in self.logs.module_names.keys() - self.test_files:
            for item in self.records.get(journal.MODULE + path, ()):
                if isinstance(item, LoggedCode) and item.name != _MODULE_CODE:
                    found[item.path].add(path)
        return found

    def _closure(self, start: Iterable[Item], known: set[Item]) -> set[Item]:
        """Return the functions, modules and files in `start` and all that they transitively depend on, except those in
        `known`.
        """
        found = waiting = set(start) - known
        while waiting:
            waiting = set().union(*map(self.direct_dependencies, waiting)) - found - known
            found |= waiting
        return found

    def _direct_dependencies(self, item: Item) -> set[Item]:
        """Return the direct dependencies of one node of the graph of what tests used, such as a function, a module or a
        child process.
        """
        if isinstance(item, LoggedCode):
            context = {part for name in self.logs.module_names[item.path] for part in name.split(".")}
            context.update(*(self.logs.words[code] for code in self.module_code[item.path]))
            named = self._named(self.logs.words[item], context, may_call=item.name != _MODULE_CODE)
            return {journal.LOADED + item.path, *self.records.get(item, ()), *named}
        kind, text = item[0], item[1:]
        if kind == journal.LOADED:
            packages = (name.rpartition(".")[0] for name in self.logs.module_names.get(text, ()))
            others = self.registered.get(text, set()).union(*(self.by_name.get(name, ()) for name in packages))
            own = self.module_code.get(text, ())
            return {*own, *self.records.get(journal.MODULE + text, ()), *(journal.LOADED + path for path in others)}
        if kind == journal.IMPORTED:
            return {journal.LOADED + path for path in self.by_name.get(text, ())} or set(self._paths_searched_for(text))
        if kind == journal.NAMED:
            return set(self._named(set(text.split(",")), set(), may_call=True))
        if kind == journal.CHILD:
            return set(self._used_by_process(process_id(text), with_runners=True))
        return self.records.get(text, set()) if kind == journal.USES else set()

    def _named(self, words: set[str], context: set[str], *, may_call: bool) -> Iterator[Item]:
        """Yield the modules, data files and global-setting functions that the identifiers in some code may refer to."""
        if EVERY_MODULE in words:
            yield from (journal.LOADED + path for path in self.logs.module_names.keys() - self.test_files)
        for word in words:
            if word.startswith(PATH_MARK):
                yield from self._files_named_by(word.removeprefix(PATH_MARK))
            for parts, path in self.by_last_word.get(word, ()):
                if all(part in words or part in context for part in parts):
                    yield journal.LOADED + path
            if may_call:
                # As in `if _table is None: _fill_table()`, where only the first test makes the call.
                yield from self.setters.get(word, ())

    def _files_named_by(self, text: str) -> Iterator[str]:
        """Yield a read of each data file whose path ends like a string constant in the code.

        A C extension such as lxml reads files without an audit event, so naming a file counts as reading it.
        """
        ending = "/" + posixpath.normpath(text).rpartition("../")[2].lstrip("/")
        fitting = self.data_by_name.get(posixpath.basename(ending), ())
        return (journal.OPENED + path for path in fitting if f"/{path}".endswith(ending))

    def _paths_searched_for(self, name: str) -> Iterator[str]:
        """Yield a read of each path at which a new file would satisfy or shadow the import of an outside module."""
        package, _, last = name.rpartition(".")
        inside = (path for path in self.by_name.get(package, ()) if path.endswith("__init__.py"))
        for folder in map(posixpath.dirname, inside) if package else self.logs.import_folders:
            stem = posixpath.normpath(posixpath.join(folder, last))
            yield from (f"{journal.OPENED}{stem}.py", f"{journal.OPENED}{stem}/__init__.py")

    def _used(self, items: set[Item]) -> Used:
        """Convert a set of items from the tracer's log into a `Used`, which lists functions, loaded files, read files
        and folders.
        """
        used = Used(escaped=journal.ESCAPED in items)
        for item in items:
            if isinstance(item, LoggedCode):
                self._add_function(item, used)
            elif item[0] == journal.LISTED:
                used.listed.update(self.real(item[1:]))
            elif item[0] == journal.LOADED:
                used.loaded.update(self.real(item[1:]))
            elif item[0] in (journal.OPENED, journal.PROBED):
                path = item[1:]
                # Of a module that was only looked for, all that matters is that it is there.
                is_module = item[0] == journal.PROBED and path.endswith(".py") and (self.root / path).exists()
                (used.loaded if is_module else used.opened).update(self.real(path))
        return used

    def _add_function(self, code: LoggedCode, used: Used) -> None:
        """Add the top-level function or method that contains some code to `used`, or else its whole file."""
        functions = self.functions_of(code.path)
        if functions is None:
            used.opened.update(self.real(code.path))
        elif code.name != _MODULE_CODE:
            index = bisect_right(functions, code.line, key=lambda function: function[0]) - 1
            if index >= 0 and code.line <= functions[index][1]:
                used.functions.update(f"{path}::{functions[index][2]}" for path in self.real(code.path))

    def _functions_of(self, path: str) -> list[tuple[int, int, str]] | None:
        """Return the first line, last line and name of each function in a file. None if it cannot be parsed."""
        try:
            symbols = symbols_of(path, (self.root / path).read_bytes()) if path.endswith(".py") else None
        except OSError:
            return None
        return [(f.whole.first_line, f.whole.last_line, f.name) for f in symbols.functions] if symbols else None

    def _real(self, path: str) -> set[str]:
        """Return a repository path, along with its target if it goes through a symbolic link."""
        try:
            return {path, (self.root / path).resolve().relative_to(self.root).as_posix()}
        except (ValueError, OSError, RuntimeError):
            return {path}


def _place(test: str) -> tuple[str, str]:
    """Split the name under which the tracer's log knows a test into its file and its case name."""
    path, _, name = test.removeprefix(journal.TEST).partition("::")
    return path, name
