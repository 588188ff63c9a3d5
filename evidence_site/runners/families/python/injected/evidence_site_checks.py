"""Decide whether a test failed through its own assertion or through a crash. An `assert` in the code is a crash."""

from __future__ import annotations

import ast
import functools
import linecache
import os
import traceback

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep


def is_check(error: BaseException, test_side: set[str], test_file: os.PathLike[str]) -> bool:
    """Return whether an exception comes from a test's own check, and not from a crash of the code under test.

    A check is an assertion, a missing expected exception, or any error inside the test's own assert statement.
    `test_side` holds the real paths of the tests and their helpers.
    """
    try:
        return _is_check(error, test_side, test_file)
    except Exception:  # The source may be gone, or the test may have replaced something that is used here.
        return False


def _is_check(error: BaseException, test_side: set[str], test_file: os.PathLike[str]) -> bool:
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if kinds & {"BaseExceptionGroup", "MultipleDoctestFailures"}:
        parts = getattr(error, "exceptions", None) or getattr(error, "failures", ())
        return any(is_check(part, test_side, test_file) for part in parts)
    if "DocTestFailure" in kinds:
        return True
    # pytest-timeout stops a test with the exception that `pytest.fail` raises.
    is_assertion = "AssertionError" in kinds or ("Failed" in kinds and not str(error).startswith("Timeout"))
    places = ((frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__))
    own = [(os.path.realpath(file), line) for file, line in places if not _is_library(file)]
    if not own:
        return is_assertion
    if any(file == os.path.realpath(test_file) and _expects_an_error(file, line) for file, line in own):
        return True
    file, line = own[-1]
    is_helper = file in test_side and file != os.environ.get("EVIDENCE_SITE_BROKEN")
    return (is_helper or file == os.path.realpath(test_file)) and (is_assertion or _is_asserting(file, line))


def _is_library(file: str) -> bool:
    return file.startswith(("<", _STANDARD_LIBRARY)) or "-packages" + os.sep in file


def _expects_an_error(file: str, line: int) -> bool:
    """Return whether a line lies inside a block such as `with pytest.raises(...)`.

    An exception of the wrong type fails that check just as a missing one does.
    """
    blocks = (node for node in ast.walk(_tree(file)) if isinstance(node, ast.With))
    around = (node for node in blocks if node.body[0].lineno <= line <= (node.end_lineno or 0))
    called = (getattr(item.context_expr, "func", None) for node in around for item in node.items)
    return any("raises" in getattr(one, "attr", getattr(one, "id", "")).lower() for one in called)


@functools.lru_cache(None)
def _tree(file: str) -> ast.Module:
    return ast.parse("".join(linecache.getlines(file)))


def _is_asserting(file: str, line: int) -> bool:
    """Return whether every statement on a line is an assertion. With a mix, it is unknown which one failed."""
    found = [asserts for first, last, asserts in _statements(file) if first <= line <= last]
    return bool(found) and all(found)


@functools.lru_cache(None)
def _statements(file: str) -> list[tuple[int, int, bool]]:
    """List each simple statement of a file as its first line, its last line, and whether it is an assertion."""
    found = []
    for node in ast.walk(_tree(file)):
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            called = getattr(getattr(node, "value", None), "func", None)
            name = getattr(called, "attr", getattr(called, "id", ""))
            found.append((node.lineno, node.end_lineno or 0, isinstance(node, ast.Assert) or name.startswith("assert")))
    return found
