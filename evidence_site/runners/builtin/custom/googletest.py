"""Read GoogleTest's own JUnit report, where one `TEST_P` or `TYPED_TEST` has a result for each value or type.

Each instance is named like a pytest parameter, as `Suite.Test[instance]`, so that `Suite.Test` covers them all.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from evidence_site.model.text import decode
from evidence_site.runners.api import Case, Expected, Snapshot, outline_at

SOURCE_SUFFIXES = (".cc", ".cpp", ".cxx", ".c++", ".h", ".hh", ".hpp", ".hxx", ".inl", ".cu", ".mm")
_SUITE = re.compile(r"\w+(?:/\w+){0,2}")
_TEST = re.compile(r"\w+(?:/\w+)?")
_INSTANCE_NAME = re.compile(r"(\w+)\.(\w+)\[(\w+/)?(\w+)\]")
_COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
_CONDITIONAL_CODE = re.compile(r'^\s*#\s*(?:if|define)|\bR"', re.MULTILINE)
_INSTANTIATION = re.compile(r"\bINSTANTIATE_(?:TYPED_)?TEST_(?:SUITE|CASE)_P\s*\(\s*\w*\s*,\s*(\w+)\s*,\s*")
_TYPED_SUITE = re.compile(r"\bTYPED_TEST_(?:SUITE|CASE)\s*\(\s*(\w+)\s*,\s*")
_LIST_START = r"(?:::)?(?:testing::)?(?:Values\s*\(|Types\s*<)"


class ReportedTest(NamedTuple):
    """The parts of a test's name in a GoogleTest report."""

    suite: str
    test: str
    # The value or type, after the instantiation's prefix if it has one. Empty for a plain `TEST`.
    instance: str


def parse_name(case: Case) -> ReportedTest | None:
    """Split a JUnit case's class and name as GoogleTest joins them. Return None if it could not have written them."""
    if case.classname == case.name or not (_SUITE.fullmatch(case.classname) and _TEST.fullmatch(case.name)):
        return None
    suite_parts = case.classname.split("/")
    test, *instance = case.name.split("/")
    if not instance and len(suite_parts) > 1:
        # A value follows the test's name, but a type follows the suite's.
        instance = [suite_parts.pop()]
    *prefix, suite = suite_parts
    return ReportedTest(suite, test, "/".join([*prefix, *instance]))


def printed_names(name: str) -> Iterator[str]:
    """Yield the ways in which GoogleTest may print the instance that we call `Suite.Test[instance]`."""
    if parts := _INSTANCE_NAME.fullmatch(name):
        suite, test, prefix, instance = parts.groups("")
        yield from (f"{prefix}{suite}.{test}/{instance}", f"{prefix}{suite}/{instance}.{test}", f"{test}/{instance}")


def declared_tests(path: str, sources: Snapshot) -> list[Expected]:
    """Return the tests that a C++ file surely runs, each with its least number of instances.

    The list is empty for a file that cannot be parsed.
    """
    outline = outline_at(path, sources)
    if outline is None or not outline.parsed:
        return []
    instances = _count_instances(decode(sources.read(path) or b"", path, errors="replace"))
    declared = []
    for test in outline.expected(unfiltered=False):
        suite = test.name.partition(".")[0]
        declared.append(Expected(test.name, instances[suite] or 1))
    return declared


def _count_instances(source: str) -> Counter[str]:
    """Count the values or types that the source lists for each parameterized suite."""
    instances: Counter[str] = Counter()
    # The preprocessor may leave some out, and a raw string may hold anything.
    if _CONDITIONAL_CODE.search(source):
        return instances
    code = _COMMENT_OR_LITERAL.sub(" ", source)
    for use in (*_INSTANTIATION.finditer(code), *_TYPED_SUITE.finditer(code)):
        instances[use[1]] += _list_length(code, use.end())
    return instances


def _list_length(code: str, start: int) -> int:
    """Count the items of the `Values(...)` or `Types<...>` at `start`, or behind an alias there. Others count as 1."""
    opening = re.compile(_LIST_START).match(code, start)
    if opening is None and (alias := re.compile(r"(\w+)\s*[,)]").match(code, start)):
        definition = rf"\busing\s+{alias[1]}\s*=\s*{_LIST_START}|\btypedef\s+{_LIST_START}(?=[^;]*>\s*{alias[1]}\s*;)"
        definitions = list(re.finditer(definition, code))
        opening = definitions[0] if len(definitions) == 1 else None
    if opening is None:
        return 1
    depth, items = 1, 1
    for sign in re.compile(r"[][(){}<>,;]").finditer(code, opening.end()):
        if sign[0] == ";":
            break
        if sign[0] in "([{<":
            depth += 1
        elif sign[0] != ",":
            depth -= 1
        elif depth == 1:
            items += 1
        if depth == 0:
            return items
    return 1
