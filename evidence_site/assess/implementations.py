"""What a test's reach says about a claim's implementation: that it is missed, or what it might be."""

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
    """Only where it is certain that no test ran or opened any of it."""
    seen = [reach for reach in reaches if reach and reach.complete and not reach.has(Use.BUILT)]
    if not seen or len(seen) < len(reaches) or not implementation:
        return None
    if any(_may_check(inputs, pattern, reach) for reach in seen for pattern in implementation):
        return None
    if not all(map(inputs.exists, implementation)):
        return None
    return Strength(kind=StrengthKind.MISSES, why=f"No test of it ran or opened anything in {few(implementation)}.")


def _may_check(inputs: Inputs, pattern: str, reach: Reach) -> bool:
    part, table = inputs.part(pattern), reach.table
    symbol = part.name.replace("::", ".").replace("#", ".") if part else ""
    used = [path for path in inputs.touched([pattern], table.paths[Use.FILE]) if reach.has(Use.FILE, path)]
    for path in used:
        functions = (name for name in table.functions.get(path, ()) if f"{name}.".startswith(symbol and f"{symbol}."))
        if reach.has(Use.DATA, path) or any(reach.has(Use.FUNCTION, join_test(path, name)) for name in functions):
            return True
    if any(reach.has(use, path) for use in _ABOUT_FOLDERS for path in inputs.touched([pattern], table.paths[use])):
        return True
    # Importing a module is not executing it, but a test may be checking its constants or declarations.
    for path in used:
        symbols = symbols_in(path, inputs.snapshot.read(path))
        is_function = symbols and symbol and all(named.body for named in symbols.named(symbol))
        if symbols is None or (symbols.has_declarations and not is_function):
            return True
    return False


def suggest_implementation(runners: Runners, test: str, reach: Reach) -> list[str]:
    """The code that is most particular to this test, as a claim would name it."""
    use = Use.FUNCTION if reach.table.by_function else Use.FILE

    def is_code(name: str) -> bool:
        path = split_test(name)[0]
        return path.endswith(".py") and not any(runner.is_test_side(path) for runner in runners)

    ranked = [*filter(is_code, reach.particular_first(use))]
    if not ranked and use is Use.FUNCTION:
        use, ranked = Use.FILE, [*filter(is_code, reach.particular_first(Use.FILE))]
    if not ranked:
        return []
    users = reach.table.users
    rarest = [name for name in ranked if users[use, name] == users[use, ranked[0]]]
    path, case = split_test(test)
    *groups, title = _GROUP_MARK.split(case)
    if use is Use.FILE:
        files = _namesakes([PurePosixPath(path).name, case], ranked) or rarest
        folder = posixpath.commonpath(files) if len(files) > _SUGGESTED else ""
        return [folder] if folder else files[:_SUGGESTED]
    # A constructor is often only that of an exception which the code raised.
    doing = [name for name in ranked if not name.endswith((".__init__", ".__new__"))] or ranked
    rarest = [name for name in doing if users[use, name] == users[use, doing[0]]]
    # What ran at import counts for every test, so only its name can tie it to this one.
    particular = rarest if users[use, rarest[0]] < len(reach.table.tests) else []
    public = _public_names(doing)
    classes = (join_test(file, symbol.partition(".")[0]) for file, symbol in map(split_test, public))
    namesake = _namesakes([title, *reversed(groups)], list(dict.fromkeys([*public, *classes])))[:1]
    beside = [name for name in _public_names(particular) if not namesake or name.startswith(split_test(namesake[0])[0])]
    chosen = list(dict.fromkeys([*namesake, *beside])) or _public_names(rarest)
    by_file: dict[str, list[str]] = {split_test(name)[0]: [] for name in chosen or rarest}
    for name in (name for name in chosen if not any(name.startswith(f"{other}.") for other in chosen)):
        by_file[split_test(name)[0]].append(name)
    named = (symbols if 0 < len(symbols) <= _SUGGESTED else [file] for file, symbols in by_file.items())
    return [name for names in named for name in names][:_SUGGESTED]


def _public_names(functions: list[str]) -> list[str]:
    """A private function may be renamed any day, which would break the claim. For a method, its class stands in."""
    names = []
    for path, name in map(split_test, functions):
        if parts := list(takewhile(lambda part: not part.startswith(("_", "<")), name.split("."))):
            names.append(join_test(path, ".".join(parts)))
    return list(dict.fromkeys(names))


def _namesakes(titles: Sequence[str], candidates: list[str]) -> list[str]:
    """Those that the first of these titles to name any is named for."""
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
    return f" {' '.join(re.findall(r'[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])', name)).lower()} "
