"""Small helpers for wording messages: plurals, short lists and truncation."""

from collections.abc import Sequence

# Opens a list of real names that are like a mistyped one.
NEAREST = "Nearest:"


def count(number: int, noun: str, plural: str = "") -> str:
    """Return a number with its noun in the singular or plural, such as "1 claim" or "2 claims"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def few(names: Sequence[str], shown: int = 3, total: int | None = None) -> str:
    """Join the first `shown` names with commas, and add "and N more" for the rest, or for the rest of `total`."""
    rest = (len(names) if total is None else total) - shown
    return ", ".join(names[:shown]) + (f" and {rest:,} more" if rest > 0 else "")


def changed_and_used(changed: Sequence[str], observed: Sequence[str]) -> str:
    """Describe a list of changed files in words, setting apart the `observed` ones, which a test was traced to use
    though no claim names them.
    """
    named = few([path for path in changed if path not in observed])
    if not observed:
        return named
    used = f"{few(observed)}, which its test loads or is compiled with"
    return f"{named}; and {used}" if named else used


def short(commit: str) -> str:
    """Abbreviate a commit's hash to 12 characters."""
    return commit[:12]


def cut(text: str, length: int) -> str:
    """Truncate text to at most `length` characters, ending with an ellipsis if it was longer."""
    return text if len(text) <= length else text[: length - 1] + "…"
