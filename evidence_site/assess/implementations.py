"""Uses what tests were traced to run to find claims whose code no test touches, and to suggest a claim's code."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePosixPath

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import symbols_in
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.reach import Reach, Use
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.words import few
from evidence_site.runners.registry import Runners

_SUGGESTED = 3
_GROUP_MARK = re.compile("::| > ")
_ABOUT_FOLDERS = (Use.LISTED, Use.FOLDER)


def misses(inputs: Inputs, implementation: Sequence[str], reaches: Sequence[Reach | None]) -> Strength | None:
    """Return the rating `misses` if the tests' traces (`reaches`) make it certain that none ran or opened any of a
    claim's `implementation`, and otherwise None.
    """
    seen = [reach for reach in reaches if reach and reach.complete and not reach.has(Use.BUILT)]
    if not seen or len(seen) < len(reaches) or not implementation:
        return None
    if any(_may_check(inputs, pattern, reach) for reach in seen for pattern in implementation):
        return None
    if not all(map(inputs.exists, implementation)):
        return None
    return Strength(kind=StrengthKind.MISSES, why=f"No test of it ran or opened anything in {few(implementation)}.")


def _may_check(inputs: Inputs, pattern: str, reach: Reach) -> bool:
    """Return whether a test with the traced dependencies `reach` may have run, read or listed the code that `pattern`
    names.
    """
    part, table = inputs.part(pattern), reach.table
    symbol = part.name.replace("::", ".").replace("#", ".") if part else ""
    used = [path for path in inputs.touched([pattern], table.paths[Use.FILE]) if reach.has(Use.FILE, path)]
    for path in used:
        functions = (name for name in table.functions.get(path, ()) if f"{name}.".startswith(symbol and f"{symbol}."))
        if reach.has(Use.DATA, path) or any(reach.has(Use.FUNCTION, join_test(path, name)) for name in functions):
            return True
    if any(reach.has(use, path) for use in _ABOUT_FOLDERS for path in inputs.touched([pattern], table.paths[use])):
        return True
    return any(_may_check_by_import(inputs, path, symbol) for path in used)


def _may_check_by_import(inputs: Inputs, path: str, symbol: str) -> bool:
    """Return whether a test that only imports this file may still check it, by reading its declarations."""
    symbols = symbols_in(path, inputs.snapshot.read(path))
    if symbols is None:
        return True
    is_function = symbol and all(named.body for named in symbols.named(symbol))
    return bool(symbols.has_declarations and not is_function)


def suggest_implementation(runners: Runners, test: str, reach: Reach) -> list[str]:
    """Return up to three files or functions that are most specific to a test, for a claim to name."""
    use = Use.FUNCTION if reach.table.by_function else Use.FILE

    def is_code(name: str) -> bool:
        path = split_test(name)[0]
        return path.endswith(".py") and not any(runner.is_test_side(path) for runner in runners)

    ranked = [*filter(is_code, reach.particular_first(use))]
    if not ranked and use is Use.FUNCTION:
        use, ranked = Use.FILE, [*filter(is_code, reach.particular_first(Use.FILE))]
    if not ranked:
        return []
    if use is Use.FILE:
        return _suggest_files(test, ranked, reach)
    return _suggest_functions(test, ranked, reach)


def _rarest(use: Use, ranked: list[str], reach: Reach) -> list[str]:
    """Return the files or functions of `ranked` that the fewest tests use. `ranked` starts with the least used."""
    users = reach.table.users
    return [name for name in ranked if users[use, name] == users[use, ranked[0]]]


def _suggest_files(test: str, ranked: list[str], reach: Reach) -> list[str]:
    """Suggest the files that a test is about: those that it is named after, or else those that the fewest tests use. If
    there are many, suggest their folder.
    """
    path, case = split_test(test)
    files = _namesakes([PurePosixPath(path).name, case], ranked) or _rarest(Use.FILE, ranked, reach)
    folder = posixpath.commonpath(files) if len(files) > _SUGGESTED else ""
    return [folder] if folder else files[:_SUGGESTED]


def _suggest_functions(test: str, ranked: list[str], reach: Reach) -> list[str]:
    """Return the function or class that the test is named after, and the functions that fewest other tests run."""
    *groups, title = _GROUP_MARK.split(split_test(test)[1])
    # A constructor is often only that of an exception which the code raised.
    doing = [name for name in ranked if not name.endswith((".__init__", ".__new__"))] or ranked
    rarest = _rarest(Use.FUNCTION, doing, reach)
    # What ran at import counts for every test, so only its name can tie it to this one.
    particular = rarest if reach.table.users[Use.FUNCTION, rarest[0]] < len(reach.table.tests) else []
    public = _public_names(doing)
    classes = (join_test(file, symbol.partition(".")[0]) for file, symbol in map(split_test, public))
    namesake = _namesakes([title, *reversed(groups)], list(dict.fromkeys([*public, *classes])))[:1]
    beside = [name for name in _public_names(particular) if not namesake or name.startswith(split_test(namesake[0])[0])]
    chosen = list(dict.fromkeys([*namesake, *beside])) or _public_names(rarest)
    return _shortlist(chosen, [split_test(name)[0] for name in chosen or rarest])


def _shortlist(chosen: list[str], files: list[str]) -> list[str]:
    """Cut the `chosen` functions and classes down to a few to suggest. A file with none or too many of them chosen is
    suggested whole.
    """
    by_file: dict[str, list[str]] = {file: [] for file in files}
    for name in chosen:
        if not any(name.startswith(f"{other}.") for other in chosen):
            by_file[split_test(name)[0]].append(name)
    named = (symbols if 0 < len(symbols) <= _SUGGESTED else [file] for file, symbols in by_file.items())
    return [name for names in named for name in names][:_SUGGESTED]


def _public_names(functions: list[str]) -> list[str]:
    """Return these functions' names without their private parts, so a private method becomes its class.

    A private function may be renamed any day, which would break a claim that names it.
    """
    names = []
    for path, name in map(split_test, functions):
        if parts := list(takewhile(lambda part: not part.startswith(("_", "<")), name.split("."))):
            names.append(join_test(path, ".".join(parts)))
    return list(dict.fromkeys(names))


def _namesakes(titles: Sequence[str], candidates: list[str]) -> list[str]:
    """Return the `candidates` whose name occurs in one of a test's `titles`. The first title that contains any name
    decides.
    """
    by_word = defaultdict(list)
    for candidate in candidates:
        file, symbol = split_test(candidate)
        by_word[_words(symbol.rpartition(".")[2] if symbol else PurePosixPath(file).stem)].append(candidate)
    by_word.pop("  ", None)
    for title in titles:
        if fitting := [word for word in by_word if word in _words(title)]:
            return by_word[max(fitting, key=len)]
    return []


def _words(name: str) -> str:
    """Split an identifier into lower-case words, and return them with a space between and around them."""
    return f" {' '.join(re.findall(r'[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])', name)).lower()} "
