"""Find a source file's comments, and the test that each one stands above."""

import codecs
import re
from itertools import groupby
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
    # It is above or inside a test or other definition that was commented out.
    is_disabled: bool = False
    # The line of its test's title, and those of all definitions of that test if a condition chooses among them.
    title_line: int = 0
    alternatives: frozenset[int] = frozenset()
    # The other names under which its test runs, as subclasses inherit it.
    inherited_as: tuple[str, ...] = ()


def attach(file: Source, outline: Outline, line: int, test: Declared | None) -> Comment:
    """Describe a line of a file as one that is about this test or group, or about none."""
    if test is None or not test.literal:
        return Comment(line, "", None, above_unnamed=test is not None)
    name = outline.name_of(test)
    namesakes = outline.by_name.get(name, [])
    is_chosen = len(namesakes) > 1 and any(not one.cases for one in namesakes)
    alternatives = frozenset(one.lines.title for one in namesakes) if is_chosen else frozenset()
    inherited = tuple(file.inherited_names(name))
    return Comment(line, "", name, title_line=test.lines.title, alternatives=alternatives, inherited_as=inherited)


def attached_comments(file: Source, *, or_around: bool = False) -> list[Comment] | None:
    """Return every comment line of a file with the test below it, or None if the file does not parse.

    With `or_around`, a comment that is above no test is attached to the test that it is in.
    """
    outline = file.outline()
    if not outline.parsed:
        return None
    layout = _Layout(file, outline)
    comments: list[Comment] = []
    for span in layout.spans:
        test = layout.test_below(span)
        heads_the_file = layout.heads_the_file(span)
        if or_around and not test:
            test = layout.test_around(span)
        attached = Comment(0, "", WHOLE_FILE) if heads_the_file else attach(file, outline, 0, test)
        lines = strip_markers(file.source[span.start : span.end].decode(errors="replace"))
        for number, text in enumerate(lines, span.first_line):
            if number in layout.disabled:
                comments.append(Comment(number, text, None, is_disabled=True))
            else:
                comments.append(attached._replace(line=number, text=text))
    return comments


class _Layout:
    """Works out where each comment of a file stands in relation to its tests."""

    def __init__(self, file: Source, outline: Outline) -> None:
        # Imported here, as its patterns are slow to compile and most commands read no comments.
        from evidence_site.project.outlines.disabled_code import disabled_lines

        self.spans = file.comments()
        self._outline, self._indents_blocks = outline, file.indents_blocks
        self._lines = ["", *file.source.decode("utf-8-sig", "replace").split("\n")]
        self._has_code = _lines_with_code(file.source, self.spans)
        self._opening = tests_by_opening_line(outline)
        self._first_statement = file.first_statement_line() or len(self._has_code)
        commented = {number for span in self.spans for number in range(span.first_line, span.last_line + 1)}

        # For each line that holds only a comment, the last line with code before it, or 0.
        self._code_above: dict[int, int] = {}
        last_code = 0
        for number, has_code in enumerate(self._has_code):
            if has_code:
                last_code = number
            elif number in commented:
                self._code_above[number] = last_code
        # For each of them too, the first line after it that is blank or has code.
        self._below: dict[int, int] = {}
        for number in reversed(self._code_above):
            self._below[number] = self._below.get(number + 1, number + 1)

        self.disabled: set[int] = set()
        for _, numbers in groupby(self._code_above, self._code_above.get):
            self.disabled |= disabled_lines((number, self._lines[number]) for number in numbers)

    def heads_the_file(self, comment: Span) -> bool:
        """Return whether a comment is before the file's first statement, with a blank line after it."""
        below = self._below.get(comment.last_line)
        is_early = comment.last_line < self._first_statement
        return below is not None and is_early and not any(self._has_code[below : below + 1])

    def test_below(self, comment: Span) -> Declared | None:
        """Return the test or group that a comment stands directly above, or among whose decorators it is."""
        test = self._opening.get(self._below.get(comment.last_line, -1))
        if test is None or comment.first_line > test.lines.first:
            return test
        # A comment that is indented further than the test ends the code above it.
        return None if self._is_indented_further(comment.first_line, test.lines.first) else test

    def test_around(self, comment: Span) -> Declared | None:
        """Return the test that a comment is in. Where indentation ends a body, comments may be its last lines."""
        test = self._outline.test_around(comment.first_line)
        if test or not self._indents_blocks:
            return test
        test = self._outline.test_around(self._code_above.get(comment.first_line, -1))
        return test if test and self._is_indented_further(comment.first_line, test.lines.first) else None

    def _is_indented_further(self, line: int, other: int) -> bool:
        """Return whether a line is indented further than another, whether tabs are narrow or wide."""

        def indent(number: int, tab_width: int) -> int:
            text = self._lines[number].expandtabs(tab_width)
            return len(text) - len(text.lstrip())

        return all(indent(line, width) > indent(other, width) for width in (1, 8))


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
