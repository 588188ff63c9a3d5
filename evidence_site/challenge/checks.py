"""Tells a test that failed an assertion from one that failed because the code under test crashed."""

import re
from pathlib import Path
from urllib.parse import unquote

from evidence_site.model.cases import Case
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines.javascript import JavaScript
from evidence_site.project.outlines.syntax import descendants, span_of, text_of
from evidence_site.runners.runner import Runner

_FRAME = re.compile(r"^ +at (?:async )?(?:.* \()?(?:file://)?(.+\.[cm]?[jt]sx?)(?:\?\S*)?:(\d+):\d+\)?$", re.MULTILINE)
_STATEMENTS = ("expression_statement", "lexical_declaration", "variable_declaration", "return_statement")
_ASSERTION = re.compile(r"(?:return )?(?:await )?(?:(?:\w+\.)?(?:assert|expect)\b|.*\.should\b)")


def is_check(case: Case, broken: str, runner: Runner, sources: Snapshot, copy: Path) -> bool:
    """Return whether a case failed on one of the test's own assertions, and not on a crash in other code.

    A JavaScript runner reports only the error's class, so there the first stack frame in the project decides. `broken`
    is the path of the mutated file, and `copy` is the folder in which the tests ran.
    """
    for file, line in _FRAME.findall(case.message):
        place = copy / runner.root / unquote(file)
        path = place.resolve().relative_to(copy).as_posix() if place.resolve().is_relative_to(copy) else ""
        if path in sources.files and "node_modules" not in path:
            is_of_tests = path != broken and runner.is_test_side(path)
            return is_of_tests and (bool(case.check_failed) or _is_assertion(path, int(line), sources))
    return bool(case.check_failed)


def _is_assertion(path: str, line: int, sources: Snapshot) -> bool:
    """Return whether every innermost statement on this line of a JavaScript file is an assertion."""
    root = JavaScript(path, sources.read(path) or b"").root
    statements = descendants(root, *_STATEMENTS)
    around = [node for node in statements if span_of(node).first_line <= line <= span_of(node).last_line]
    # Where several stand on the line, it is not known which failed.
    innermost = [node for node in around if len({*around} & {*descendants(node, *_STATEMENTS)}) == 1]
    return bool(innermost) and all(_ASSERTION.match(text_of(node)) for node in innermost)
