"""Cache the results of functions that read a snapshot of the repository, for as long as that snapshot lives."""

from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def per_snapshot(most: int | None = None) -> Callable[[_Function], _Function]:
    """Return a decorator that caches up to `most` results of a function on the snapshot (one revision of the
    repository's files) that it is given.

    The snapshot must be the last argument. A global cache would keep the snapshot's git process alive.
    """

    def decorate(function: _Function) -> _Function:
        @wraps(function)
        def remembering(*arguments: Any) -> Any:
            memos = vars(arguments[-1]).setdefault("_memos", {})
            if function not in memos:
                memos[function] = lru_cache(most)(function)
            return memos[function](*arguments)

        return cast(_Function, remembering)

    return decorate
