"""The errors that users can cause. The command line prints each as a message, never as a traceback."""

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

EXIT_FINDING = 10
EXIT_MISSING = 12


class EvidenceError(Exception):
    """The base of the errors that are shown to the user as a message, with an exit code."""

    exit_code = EXIT_FINDING


class Refused(EvidenceError):
    """Raised for input that cannot be read or trusted."""


class Missing(EvidenceError):
    """Raised when something that a command needs does not exist."""

    exit_code = EXIT_MISSING


class BrokenInstall(Exception):
    """A parser that evidence-site depends on cannot be loaded.

    It is no `EvidenceError`, because code that passes over one bad input must not pass over this: the same repository
    would then get other verdicts than on a sound machine.
    """

    exit_code = EXIT_MISSING

    def __init__(self, package: str, error: Exception) -> None:
        super().__init__(
            f"The parser {package.replace('_', '-')} cannot be loaded ({error}), so this installation of "
            "evidence-site is broken. Install evidence-site again, with its dependencies."
        )


class UnknownId(Missing):
    """Raised when no claim, test, feature, rule or the like has the given id. The message suggests similar ones."""

    def __init__(self, what: str, given: str, known: Iterable[str]) -> None:
        self.nearest = nearest(given, known, cutoff=0.3)
        hint = f"Nearest: {', '.join(self.nearest)}" if self.nearest else "Nothing is named like it."
        super().__init__(f"There is no {what} {given!r}. {hint}")


@dataclass(frozen=True, order=True)
class Problem:
    """A mistake at one line of a hand-written file. `message` gives the cause, and then what to do."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}"


class Problems(Refused):
    """Raised to report several mistakes in hand-written files at once."""

    SHOWN = 100

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        lines = [str(problem) for problem in self.problems[: self.SHOWN]]
        if len(self.problems) > self.SHOWN:
            lines.append(f"... and {len(self.problems) - self.SHOWN} more.")
        super().__init__("\n".join(lines))


def nearest(given: str, known: Iterable[str], cutoff: float = 0.6) -> list[str]:
    """Return up to three of the `known` names that are most like `given`, ignoring case."""
    by_folded = {name.casefold(): name for name in sorted(known)}
    return [by_folded[match] for match in get_close_matches(given.casefold()[:300], by_folded, 3, cutoff)]


def suggest(given: str, known: Iterable[str]) -> str:
    """Return a hint for a mistyped word: "Did you mean ...?", or else the list of all valid words."""
    choices = sorted(known)
    matches = nearest(given, choices)
    return f"Did you mean {matches[0]!r}?" if matches else f"Use one of: {', '.join(choices)}."
