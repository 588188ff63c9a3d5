"""Names the subtests of unittest and pytest, and turns their results into cases of our report.

A subtest is named like a parameter: `test_a[message]`, `test_a[n=1]`, or `test_a[outer][inner]` if it is nested.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import os
import reprlib
import threading
from collections.abc import Mapping
from typing import Any

_LONGEST_NAME = 200
# Past these numbers for one test, a report leaves out passed subtests, and the traces of failed ones.
_MOST_PASSED, _MOST_TRACES = 10_000, 100
_thread = threading.local()


class _StableRepr(reprlib.Repr):
    """Writes plain values as Python does, and other objects as their class alone.

    An object's own `repr` may hold its address, or have effects such as a database query.
    """

    def __init__(self) -> None:
        super().__init__()
        self.maxstring = _LONGEST_NAME

    def repr_instance(self, value: Any, level: int) -> str:
        if issubclass(type(value), (bool, float, bytes, enum.Enum, os.PathLike, type(None))):
            return repr(value)
        return value.__name__ if issubclass(type(value), type) else f"<{type(value).__name__}>"


_stable_repr = _StableRepr().repr


def label_of(message: Any, parameters: Mapping[str, Any]) -> str:
    """Return what a subtest adds to its test's name, such as `[message, n=1]`."""
    words = [f"{name}={_stable_repr(value)}" for name, value in parameters.items()]
    if message is not None:
        words.insert(0, str(message) if issubclass(type(message), (str, os.PathLike)) else _stable_repr(message))
    text = ", ".join(filter(None, words)) or "subtest"
    if len(text) > _LONGEST_NAME:
        # The dots tell the recorder that a glob may match the part that is cut off.
        text = text[:_LONGEST_NAME] + "..."
    return f"[{text if text.isprintable() else repr(text)[1:-1]}]"


def current_label() -> str:
    """Return the labels of the subtests that this thread is inside, the outermost first."""
    return getattr(_thread, "label", "")


class _LabelledSubtest(contextlib.ContextDecorator):
    """Wraps a subtest's context manager, so that `current_label` knows of it until its result is reported."""

    def __init__(self, owner: Any, manager: Any, label: str) -> None:
        self.owner, self.manager, self.label = owner, manager, label

    def __enter__(self) -> Any:
        entered = self.manager.__enter__()
        self.outer = current_label()
        _thread.label = self.outer + self.label
        if getattr(self.owner, "_subtest", None) is not None:
            # unittest may report it later, or from another process.
            self.owner._subtest.evidence_label = _thread.label
        return entered

    def __exit__(self, *error: Any) -> Any:
        try:
            return self.manager.__exit__(*error)
        finally:
            _thread.label = self.outer


def follow_subtests(kind: type, method: str) -> None:
    """Patch the method that starts a subtest, because neither pytest nor unittest reports which subtest is inside
    which.
    """
    original = getattr(kind, method)

    @functools.wraps(original)
    def start(*arguments: Any, **options: Any) -> _LabelledSubtest:
        parameters = dict(options)
        message = arguments[1] if arguments[1:] else parameters.pop("msg", None)
        return _LabelledSubtest(arguments[0], original(*arguments, **options), label_of(message, parameters))

    setattr(kind, method, start)


def cases_of(test: dict[str, Any], subtests: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return the report's cases for one test, given its own result and those of its subtests.

    The subtests stand for a test that passed by itself, as parameters do. Any other result of its own is kept too.
    """
    passed = [one for one in subtests if one["outcome"] == "pass"]
    others = [one for one in subtests if one["outcome"] != "pass"]
    for one in others[_MOST_TRACES:]:
        one["message"] = one.get("message", "").rstrip().rpartition("\n")[2]
    kept = others if test["outcome"] == "skip" else passed[:_MOST_PASSED] + others
    if test["outcome"] != "pass" or not kept:
        return [*kept, test]
    shared: dict[str, Any] = {key: test[key] for key in ("flaky", "no_checks") if key in test}
    return [{**one, **shared, "seconds": test.get("seconds", 0) / len(kept)} for one in kept]
