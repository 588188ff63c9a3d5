"""Escapes users' text for Markdown that GitHub or GitLab will render."""

import re

from evidence_site.render.terminal import plain

_PUNCTUATION = re.compile(r"[\\`*_{}\[\]()<>#+!|~&$]")
# Escapes do not stop a service from linking an address, a mention or an emoji. An invisible joiner does.
_AUTOMATIC = re.compile(r"@|:(?=\S)|www(?=\.)", re.IGNORECASE)


def text(value: object) -> str:
    """Escape a value so that Markdown shows it literally, with no formatting, link, mention or emoji."""
    return _AUTOMATIC.sub("\\g<0>\u2060", _PUNCTUATION.sub(r"\\\g<0>", plain(value)))


def _fence(content: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])


def code(value: object) -> str:
    """Return a value as a Markdown code span, whatever backticks it holds."""
    content = plain(value)
    padding = " " if "`" in content else ""
    return f"{_fence(content, 1)}{padding}{content}{padding}{_fence(content, 1)}"


def code_block(lines: list[str], language: str = "") -> str:
    """Return lines as a fenced Markdown code block, whatever backticks they hold."""
    content = "\n".join(map(plain, lines))
    return f"{_fence(content, 3)}{language}\n{content}\n{_fence(content, 3)}"
