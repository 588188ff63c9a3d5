"""Turns an excerpt of a file into HTML: code with syntax highlighting, and a passage of a document as prose."""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from textwrap import dedent
from typing import NamedTuple

from markupsafe import Markup
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import TextLexer, get_lexer_for_filename
from pygments.util import ClassNotFound

from evidence_site.model.site_data import Excerpt
from evidence_site.model.strength import TriedBreak
from evidence_site.render.site.addresses import Link, Links
from evidence_site.render.site.views import visible

_REMEMBERED = 256
# An excerpt that is longer than the first shows as many lines as the second, and folds the rest.
_UNFOLDED_LINES, _LINES_BEFORE_FOLD = 32, 24
_FORMATTER = HtmlFormatter(nowrap=True)


class ExcerptView(NamedTuple):
    """An excerpt of code or prose, ready for its template."""

    place: Link
    name: str
    # Each with its number.
    lines: tuple[tuple[int, Markup], ...]
    folded: tuple[tuple[int, Markup], ...]
    prose: Markup
    remark: str
    ran: bool
    role: str
    # The line of each break that the test did not notice, with what was done to it.
    marks: tuple[tuple[int, str], ...]


def excerpt_view(excerpt: Excerpt, links: Links, survivors: Iterable[TriedBreak] = ()) -> ExcerptView:
    """Highlight an excerpt, and mark the lines of `survivors`, the mutants that no test noticed."""
    place = links.line(excerpt.path, excerpt.line) if excerpt.line else links.file(excerpt.path)
    marks = tuple((one.line, one.change) for one in survivors if excerpt.holds(one.file, one.line))
    lines, prose = _body(excerpt)
    fold = _LINES_BEFORE_FOLD if len(lines) > _UNFOLDED_LINES and not marks else len(lines)
    return ExcerptView(
        place, excerpt.name, lines[:fold], lines[fold:], prose, excerpt.remark, excerpt.ran, excerpt.role, marks
    )


@lru_cache(_REMEMBERED)
def _body(excerpt: Excerpt) -> tuple[tuple[tuple[int, Markup], ...], Markup]:
    if excerpt.html is not None or excerpt.text is None:
        return (), Markup(excerpt.html or "")
    lines, file = [*map(visible, excerpt.text.split("\n"))], PurePosixPath(excerpt.path)
    text = dedent("\n".join(lines))
    html = highlight(text + "\n", _lexer(f"_{file.suffix}" if file.suffix else file.name), _FORMATTER).split("\n")
    return tuple(enumerate(map(Markup, html[: len(lines)]), excerpt.line or 1)), Markup()


@lru_cache(_REMEMBERED)
def _lexer(file_name: str) -> Lexer:
    try:
        lexer: Lexer = get_lexer_for_filename(file_name, stripnl=False, startinline=True)
    except ClassNotFound:
        lexer = TextLexer(stripnl=False)
    return lexer
