"""Notes what each test uses: the functions that it executes, the files that it reads, and its child processes.

It runs in the tested project's Python, 3.9 or later, and imports next to nothing, so that no test can tell. `start` is
called as each process begins, and the rest by a reporter. Each does nothing unless the run is to be observed.
"""

from __future__ import annotations

import _thread
import os

from .journal import ESCAPED, FILE, FIXTURE, FOLDER_VARIABLE, SHARED, TEST, Journal
from .watching import Watcher

_watchers: list[Watcher] = []


def start() -> None:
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
    """This process finds or runs the tests, so what it does outside them counts for all, in its workers too."""
    for watcher in _watchers:
        watcher.journal.announce_runner()


def enter_file(path: str) -> None:
    """What follows is done for all the tests of a file, such as collecting them."""
    for watcher in _watchers:
        watcher.enter(FILE + (watcher.places.in_repository(path) or ""))


def enter_fixture(key: str) -> None:
    """What follows is done for each test that will name this key when it ends."""
    for watcher in _watchers:
        watcher.enter(FIXTURE + key)


def enter_test(path: str, name: str) -> None:
    """The name is as a claim writes it after `::`."""
    for watcher in _watchers:
        watcher.enter(f"{TEST}{watcher.places.in_repository(path) or ''}::{name}")


def leave(*fixtures: str) -> None:
    """Ends what was last entered."""
    for watcher in _watchers:
        watcher.leave([FIXTURE + key for key in fixtures])


def ran_no_check() -> bool:
    """Of the test that is running, or else the last one. True only if that is sure."""
    return any(watcher.checks.found_none() for watcher in _watchers)
