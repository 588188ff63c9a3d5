"""Shows a progress bar for long work, on a terminal only."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

import click

Item = TypeVar("Item")

_REDRAWS = 100


def with_progress(items: Iterable[Item], label: str, length: int, *, long_from: int = 500) -> Iterator[Item]:
    """Yield the items while showing a progress bar, unless there are fewer than `long_from` or stderr is redirected."""
    hidden = length < long_from or not sys.stderr.isatty()
    step = max(length // _REDRAWS, 1)
    with click.progressbar(items, length, label, hidden, file=sys.stderr, update_min_steps=step) as bar:
        yield from bar
