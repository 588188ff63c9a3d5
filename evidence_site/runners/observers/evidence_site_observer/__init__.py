"""A tracer that logs what each test uses: the functions that it runs, the files that it reads, and its child processes.

It runs in the tested project's Python, 3.9 or later, and imports almost nothing, so that no test can notice it. `start`
is called as each process begins, and the other functions by a reporter. They all do nothing unless tracing was asked
for.
"""

from __future__ import annotations

import _thread
import os

from .journal import ESCAPED, FILE, FIXTURE, FOLDER_VARIABLE, SHARED, TEST, Journal
from .watching import Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_watchers: list[Watcher] = []


def start() -> None:
    """Start tracing this process, if the environment names a folder for the logs."""
    folder = os.environ.get(FOLDER_VARIABLE)
    if not folder or _watchers or not os.path.isdir(folder):
        return
    if getattr(_thread, "_is_main_interpreter", lambda: True)():
        _watchers.append(Watcher(folder))
        _watchers[0].start()
    else:
        # Nothing tells which test the other interpreter works for.
        Journal(folder).note(SHARED, ESCAPED)


def start_collection() -> None:
    """Mark this process as one that collects or runs tests, so that the files it uses outside any test count as
    dependencies of all tests.
    """
    for watcher in _watchers:
        watcher.journal.announce_runner()


def enter_file(path: str) -> None:
    """Attribute what runs from now until `leave` to all the tests of a file, as while collecting them."""
    for watcher in _watchers:
        watcher.enter(FILE + (watcher.places.in_repository(path) or ""))


def enter_fixture(key: str) -> None:
    """Attribute what runs from now until `leave` to a shared fixture, and so to each test that uses it."""
    for watcher in _watchers:
        watcher.enter(FIXTURE + key)


def enter_test(path: str, name: str) -> None:
    """Attribute what runs from now until `leave` to one test. `name` is what a claim writes after `::`."""
    for watcher in _watchers:
        watcher.enter(f"{TEST}{watcher.places.in_repository(path) or ''}::{name}")


def leave(*fixtures: str) -> None:
    """End the file, fixture or test entered last. `fixtures` are the keys of the shared fixtures it used."""
    for watcher in _watchers:
        watcher.leave([FIXTURE + key for key in fixtures])


def untraced(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a version of a test tool's function that may run faster, as the calls below it need not be traced.

    It is only for a function that runs none of the project's code.
    """
    return _watchers[0].calls.untraced(function) if _watchers else function


def ran_no_check() -> bool:
    """Return True if it is certain that the current or most recent test ran no assertion."""
    return any(watcher.checks.found_none() for watcher in _watchers)
