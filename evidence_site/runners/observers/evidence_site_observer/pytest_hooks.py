"""A pytest plugin that tells the dependency tracer which file, shared fixture or test is running."""

from __future__ import annotations

import sys
from collections.abc import Generator
from typing import Any

import pytest

from . import enter_file, enter_fixture, enter_test, leave, start_collection, untraced

# The key of each shared fixture that is set up, and the name by which tests ask for it.
_active: dict[Any, tuple[str, str]] = {}
_ending: set[Any] = set()
_names: dict[Any, str] = {}
_asked: set[str] = set()


def _spare_assertion_rewriting() -> None:
    """Let pytest rewrite the assertions of test files without being traced.

    That only transforms a syntax tree, but in so many small calls that tracing them takes longer than a small suite.
    """
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    if hasattr(rewrite, "rewrite_asserts"):
        rewrite.rewrite_asserts = untraced(rewrite.rewrite_asserts)


# On import, as pytest loads the first conftest.py before it calls any hook here.
_spare_assertion_rewriting()


def _file_of(node: Any) -> str:
    return str(getattr(node, "path", None) or node.fspath)


def pytest_configure() -> None:
    start_collection()


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    is_in_file = collector.getparent(pytest.File) is not None and type(collector).__name__ != "Package"
    if is_in_file:
        enter_file(_file_of(collector))
    yield
    if is_in_file:
        leave()


def pytest_itemcollected(item: Any) -> None:
    # Taken now, because xdist's `loadgroup` renames tests later.
    _names[item] = item.nodeid.partition("::")[2]


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_protocol(item: Any) -> Generator[None, Any, None]:
    _asked.clear()
    enter_test(_file_of(item), _names.get(item) or item.nodeid.partition("::")[2])
    yield
    leave(*_asked)


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_teardown(item: Any) -> Generator[None, Any, None]:
    # The request also knows the fixtures that were asked for while the test ran.
    names = set(getattr(getattr(item, "_request", None) or item, "fixturenames", ()))
    _asked.update(key for key, name in _active.values() if name in names)
    yield


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_fixture_setup(fixturedef: Any) -> Generator[None, Any, None]:
    if fixturedef.scope == "function":
        yield
        return
    key = f"{fixturedef.argname} {hash(fixturedef)}"
    _active[fixturedef] = key, fixturedef.argname
    enter_fixture(key)
    yield
    leave()

    def begin_teardown() -> None:
        _ending.add(fixturedef)
        enter_fixture(key)

    # The last finalizer to be added is the first to run.
    fixturedef.addfinalizer(begin_teardown)


def pytest_fixture_post_finalizer(fixturedef: Any) -> None:
    if fixturedef in _ending:
        _ending.remove(fixturedef)
        del _active[fixturedef]
        leave()
