"""What a test's reach says about a claim's implementation: that it is missed, or what it might be."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import symbols_in
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.reach import Reach, Use
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.words import few
from evidence_site.runners.registry import Runners

_SUGGESTED = 3
_ABOUT_FOLDERS = (Use.LISTED, Use.FOLDER)
_TEST_SUPPORT = re.compile(r"(?:^|/)(?:(?:__)?(?:tests?|testing|testdata|specs?|fixtures|mocks)(?:__)?/|conftest\.py$)")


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
        is_test = _TEST_SUPPORT.search(path) or any(runner.is_test_file(path) for runner in runners)
        return path.endswith(reach.table.suffixes) and not is_test

    ranked = [*filter(is_code, reach.particular_first(use))]
    if not ranked and use is Use.FUNCTION:
        use, ranked = Use.FILE, [*filter(is_code, reach.particular_first(Use.FILE))]
    if not ranked:
        return []
    users = reach.table.users
    rarest = [name for name in ranked if users[use, name] == users[use, ranked[0]]]
    namesakes = _namesakes(test, ranked)
    if use is Use.FILE:
        files = namesakes or rarest
        folder = posixpath.commonpath(files) if len(files) > _SUGGESTED else ""
        return [folder] if folder else files[:_SUGGESTED]
    by_file = defaultdict(list)
    for path, function in map(split_test, dict.fromkeys([*namesakes[:2], *rarest])):
        by_file[path].append(join_test(path, function))
    named = (functions if len(functions) <= _SUGGESTED else [path] for path, functions in by_file.items())
    return [name for names in named for name in names][:_SUGGESTED]


def _namesakes(test: str, candidates: list[str]) -> list[str]:
    """Those that the test, or else its file, is named for."""
    path, case = split_test(test)
    by_word = defaultdict(list)
    for candidate in candidates:
        file, function = split_test(candidate)
        by_word[_words(function.rpartition(".")[2] if function else PurePosixPath(file).stem)].append(candidate)
    by_word.pop("  ", None)
    is_file = not split_test(candidates[0])[1]
    for title in (PurePosixPath(path).name, case) if is_file else (case,):
        if fitting := [word for word in by_word if word in _words(title)]:
            return by_word[max(fitting, key=len)]
    return []


def _words(name: str) -> str:
    return f" {' '.join(re.findall(r'[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])', name)).lower()} "
