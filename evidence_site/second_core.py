"""Lets a second process do a piece of work meanwhile. benchmarks/peers.py measures what that is worth."""

import multiprocessing
import os
import pickle
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

Answer = TypeVar("Answer")


def has_second_core() -> bool:
    """Elsewhere than on Linux, or beside other threads, a fork can deadlock."""
    return sys.platform == "linux" and threading.active_count() == 1 and len(os.sched_getaffinity(0)) > 1


@contextmanager
def meanwhile(work: Callable[[], Answer]) -> Iterator[Callable[[], Answer | None]]:
    """Yields a function that waits for the answer. That is None if there is no second core, or the work failed."""
    if not has_second_core():
        yield lambda: None
        return
    with tempfile.TemporaryFile() as file:

        def in_the_fork() -> None:
            try:
                pickle.dump(work(), file)
                file.flush()
            except (Exception, KeyboardInterrupt):
                sys.exit(1)

        def answer() -> Answer | None:
            fork.join()
            file.seek(0)
            return None if fork.exitcode else cast(Answer, pickle.load(file))

        fork = cast(Any, multiprocessing.get_context("fork")).Process(target=in_the_fork)
        fork.start()
        try:
            yield answer
        finally:
            fork.kill()
            fork.join()
