"""Find a source file's comments, and the test that each one stands above."""

import codecs
import re
from typing import NamedTuple

from evidence_site.model.cases import WHOLE_FILE
from evidence_site.project.outlines.outline import Declared, Outline
from evidence_site.project.outlines.source import Source
from evidence_site.project.outlines.symbols import Span


class Comment(NamedTuple):
    """One line of a source comment, with the test that it is attached to."""

    line: int
    # Without the marks that make it a comment.
    text: str
    # The test or group directly below it, as a claim writes it after `::`. Empty where it heads the file, or stands
    # above the class that the file is named for. None where it is attached to nothing that a claim could name.
    case: str | None
    # A test is below it, whose title is only known when it runs.
    above_unnamed: bool = False


def attached_comments(file: Source) -> list[Comment] | None:
    """Return every comment line of a file with the test below it, or None if the file does not parse."""
    outline = file.outline()
    if not outline.parsed:
        return None
    spans = file.comments()
    has_code = _lines_with_code(file.source, spans)
    only_comment = {n for span in spans for n in range(span.first_line, span.last_line + 1) if not has_code[n]}

    starting = tests_by_opening_line(outline)
    first_statement = file.first_statement_line() or len(has_code)

    comments: list[Comment] = []
    below = 0
    for span in spans:
        below = max(below, span.last_line + 1)
        while below in only_comment:
            below += 1
        stands_alone = span.last_line in only_comment
        test = starting.get(below) if stands_alone else None
        case = outline.name_of(test) if test and test.literal else None
        if stands_alone and span.last_line < first_statement and not any(has_code[below : below + 1]):
            case = WHOLE_FILE
        lines = strip_markers(file.source[span.start : span.end].decode(errors="replace"))
        comments += (
            Comment(number, text, case, above_unnamed=test is not None and not test.literal)
            for number, text in enumerate(lines, span.first_line)
        )
    return comments


def _lines_with_code(source: bytes, comments: list[Span]) -> list[bool]:
    """Return, indexed by line number from 1, whether each line holds anything besides comments."""
    code = bytearray(source)
    for span in comments:
        code[span.start : span.end] = re.sub(rb"[^\n]", b" ", source[span.start : span.end])
    return [False, *(bool(line.strip()) for line in code.removeprefix(codecs.BOM_UTF8).split(b"\n"))]


def tests_by_opening_line(outline: Outline) -> dict[int, Declared]:
    """Map each line from a test's first decorator down to its title to that test, or to the outermost of several."""
    tests: dict[int, Declared] = {}
    for declared in filter(None, (outline.itself, *outline.declared)):
        for line in range(declared.lines.first, declared.lines.title + 1):
            tests.setdefault(line, declared)
    return tests


def strip_markers(comment: str) -> list[str]:
    """Split a comment into lines, and strip the comment markers such as `//`, `#` and `*` from each."""
    return [line.strip().lstrip("/*#!").strip() for line in comment.rstrip().removesuffix("*/").split("\n")]
