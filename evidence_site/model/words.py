"""Small pieces of the sentences that explain a state."""

from collections.abc import Sequence


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def few(names: Sequence[str], shown: int = 3, total: int | None = None) -> str:
    rest = (len(names) if total is None else total) - shown
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")


def changed_and_used(changed: Sequence[str], observed: Sequence[str]) -> str:
    """`observed` are those of `changed` that no claim names."""
    named = few([path for path in changed if path not in observed])
    if not observed:
        return named
    used = f"{few(observed)}, which its test was seen to use"
    return f"{named}; and {used}" if named else used


def short(commit: str) -> str:
    return commit[:12]


def cut(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"
