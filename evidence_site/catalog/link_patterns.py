"""Searches test files with the `link_patterns` of the settings, which find the links that another tool's users wrote.

The engine is RE2, which never backtracks. So no pattern can hang a search, and a slow machine finds the same links.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import re2

from evidence_site.model.errors import Problem, Problems
from evidence_site.project.config import ConfigFile

MATCHES_IN_A_FILE = 2_000


class PatternMatch(NamedTuple):
    """One match in a file: the offset of its first visible byte, and the text of its first group."""

    offset: int
    ids: str


class LinkPatterns:
    """The compiled regular expressions of the `link_patterns` setting, which find claim ids in tests. Raises Problems,
    with the line of each pattern that cannot be used.
    """

    def __init__(self, config_file: ConfigFile) -> None:
        self._config_file = config_file
        self._compiled: dict[str, Any] = {}
        options, problems = re2.Options(), []
        options.log_errors = False
        for pattern in config_file.config.link_patterns:
            try:
                compiled = self._compiled[pattern] = re2.compile(f"(?m){pattern}".encode(), options)
            except re2.error as error:
                cause = error.args[0].decode(errors="replace").replace("(?m)", "", 1)
                advice = "Use RE2's syntax, which has no lookaround and no backreferences."
                problems.append(self._problem(pattern, f"cannot be read ({cause}). {advice}"))
                continue
            if not compiled.groups:
                problems.append(self._problem(pattern, "has no group. Put ( and ) around the part with the ids."))
            elif compiled.search(b""):
                problems.append(self._problem(pattern, "matches empty text. Add the words that mark a link."))
        if problems:
            raise Problems(problems)

    def matches(self, path: str, source: bytes) -> Iterator[PatternMatch]:
        """Yield the matches of every pattern in one file. A pattern that matches nearly anything is refused."""
        for pattern, compiled in self._compiled.items():
            for number, found in enumerate(compiled.finditer(source)):
                if number == MATCHES_IN_A_FILE:
                    cause = f"matches more than {MATCHES_IN_A_FILE:,} times in {path}. Make it narrower."
                    raise Problems([self._problem(pattern, cause)])
                text = found.group(0)
                yield PatternMatch(found.end() - len(text.lstrip()), (found.group(1) or b"").decode(errors="replace"))

    def _problem(self, pattern: str, cause: str) -> Problem:
        """Make an error at the line of a regular expression in the settings file, or at the line of `link_patterns` if
        the expression cannot be found there.
        """
        at_key = self._config_file.problem(("link_patterns",), f"the link pattern `{pattern}` {cause}")
        spellings = (f"'{pattern}'", json.dumps(pattern, ensure_ascii=False))
        for number, line in enumerate(self._config_file.text.split("\n"), 1):
            if number >= at_key.line and not re.match(r"\s*#", line) and any(one in line for one in spellings):
                return Problem(at_key.file, number, at_key.message)
        return at_key
