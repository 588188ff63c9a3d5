"""Reads excerpts of tracked files for the pages. Nothing here is called unless the site publishes source."""

import difflib
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart, symbols_in
from evidence_site.catalog.test_text import TestFile
from evidence_site.model import limits
from evidence_site.model.errors import Refused
from evidence_site.model.paths import join_test
from evidence_site.model.site_data import Excerpt, FileDiff
from evidence_site.model.text import decode
from evidence_site.model.words import count
from evidence_site.project.checkout import Checkout, Commit, Snapshot
from evidence_site.project.documents import is_document
from evidence_site.publish.definitions import Definitions

FILE_BYTES = limits.MIB
EXCERPT_LINES = 120
_SHORT_FILE_LINES = 40
_PASSAGE_SENTENCES = 60
_CHANGE_LINES = 60
_REMEMBERED = 256
# Python's signatures for type checkers, which never run.
_OVERLOAD = re.compile(rb"\s*@(?:\w+\.)?overload\b")


def _lines_of(snapshot: Snapshot, path: str) -> list[str] | None:
    """Return a file's lines, or None if it is a symbolic link, is too large or is not text."""
    try:
        data = None if path in snapshot.links else snapshot.read(path, FILE_BYTES)
        text = decode(data, path) if data is not None else "\0"
    except Refused:
        return None
    return None if "\0" in text else re.split(r"\r\n?|\n", text.rstrip("\r\n"))


class ExcerptReader:
    """Cuts tests, functions, passages and diffs out of the repository's files, and caches the latest."""

    def __init__(self, checkout: Checkout, inputs: Inputs) -> None:
        self._checkout, self._inputs, self._presented = checkout, inputs, inputs.snapshot
        # Neighbouring claims share their files, and a large site cannot keep them all.
        remembered = lru_cache(_REMEMBERED)
        self._lines, self.span, self.named = remembered(self._read), remembered(self._span), remembered(self._named)
        self._test_file = remembered(lambda path: TestFile(path, self._bytes(path)))
        self._commit, self.change = remembered(lambda name: Commit(checkout, name)), remembered(self._change)
        self.definitions = Definitions(self._presented.files, self._lines)

    def is_tracked(self, path: str) -> bool:
        """Tell whether git tracks this file in the repository itself. A submodule's files do not count, as they may be
        private.
        """
        tracked = self._presented.entries if isinstance(self._presented, Commit) else self._checkout.tracked
        return path in tracked and path not in self._presented.submodules

    def _read(self, path: str) -> list[str] | None:
        return _lines_of(self._presented, path) if self.is_tracked(path) else None

    def _bytes(self, path: str) -> bytes:
        return "\n".join(self._lines(path) or ()).encode()

    def _span(self, path: str, first: int | None = None, last: int | None = None, name: str = "") -> Excerpt:
        """Return the lines `first` to `last` of a file, counting from 1. By default, return the whole file."""
        lines = self._lines(path)
        if lines is None:
            remark = "It is not shown, as it is not a text file of at most 1 MiB." if self.is_tracked(path) else ""
            return Excerpt(path=path, name=name, remark=remark)
        wanted = lines[(first or 1) - 1 : last]
        left_out = len(wanted) - EXCERPT_LINES
        remark = f"Cut here: {left_out:,} more lines follow." if left_out > 0 else ""
        return Excerpt(path=path, name=name, line=first, text="\n".join(wanted[:EXCERPT_LINES]), remark=remark)

    def test(self, path: str, case: str, separators: Sequence[str]) -> tuple[list[Excerpt], list[Excerpt]]:
        """Return the source of a test, and that of the helpers in the same file that it uses."""
        file = self._test_file(path) if case and self._lines(path) else None
        if file is None or file.outline is None:
            return self.named(path), []
        own, helpers = (
            [self.span(path, *lines[1:], lines.name) for lines in found] for found in file.text_of(case, separators)
        )
        remark = "This file does not spell out such a test. It may be inherited, generated or misnamed."
        return own or [Excerpt(path=path, name=case, remark=remark)], helpers

    def _named(self, pattern: str) -> list[Excerpt]:
        """Return the text of a file, of `FILE::SYMBOL` or of `FILE#section`. A folder or glob has no text."""
        part = self._inputs.part(pattern)
        if (
            (path := self._inputs.file_of(pattern))
            and is_document(path)
            and (self.may_show(path) if part else self._lines(path))
        ):
            return [self._passage(part or FilePart(path, "", is_section=True))]
        if part is None:
            return [self.span(pattern)]
        if self._lines(part.path) is None:
            return [self.span(part.path)]
        name, found = part.name, part.excerpts(self._bytes(part.path))
        with_bodies = [one for one in found if not _OVERLOAD.match(one.text)] or found
        shown = [self.span(part.path, one.first_line, one.last_line, name) for one in with_bodies]
        return shown or [Excerpt(path=pattern, remark="The file has no such part now.")]

    def may_show(self, path: str) -> bool:
        """Tell whether a file's text may be shown: it is tracked, and is no symbolic link."""
        return self.is_tracked(path) and path not in self._presented.links

    def may_show_change_of(self, path: str) -> bool:
        """Tell whether a diff of this file may be published, which it may if the file's text may, or if the file is
        deleted.
        """
        return path not in self._presented.files or self._lines(path) is not None

    def _passage(self, part: FilePart) -> Excerpt:
        """Return a section or quotation of a document as HTML, rendered as it reads in the whole document."""
        document = self._inputs.document(part.path)
        if document.problem:
            return Excerpt(path=part.path, remark=document.problem)
        found = part.places(document)
        if len(found) != 1 or not found[0]:
            return Excerpt(
                path=part.path, remark="The file has no such passage now." if part.name or part.quote else ""
            )
        shown, left_out = found[0][:_PASSAGE_SENTENCES], len(found[0][_PASSAGE_SENTENCES:])
        return Excerpt(
            path=part.path,
            line=document.statements[shown[0]].line if part.name or part.quote else None,
            html=document.passage(shown, shown if part.quote else ()),
            remark=f"Cut here: {count(left_out, 'more sentence')} may follow." if left_out else "",
        )

    def mentioned(self, path: str, tests: Iterable[Excerpt]) -> list[str]:
        """List the functions of a long file that these tests call by name, to show in place of the whole file."""
        symbols = symbols_in(path, self._bytes(path)) if len(self._lines(path) or ()) > _SHORT_FILE_LINES else None
        if symbols is None:
            return []
        words = {word for excerpt in tests for word in re.findall(r"\w+", excerpt.text or "")}
        return [join_test(path, one.name) for one in symbols.functions if one.name.rpartition(".")[2] in words]

    def _change(self, commit: str, pattern: str) -> FileDiff | None:
        """Return the diff of a file, function or section from `commit` to the published revision, if any."""
        earlier, part, path = self._commit(commit), self._inputs.part(pattern), self._inputs.file_of(pattern)
        is_deleted = path in earlier.entries and path not in self._presented.files
        before = _lines_of(earlier, path) if path in earlier.entries else []
        after = [] if is_deleted else self._lines(path)
        if before is None or after is None:
            return None
        if part:
            before, after = (part.text("\n".join(lines).encode()).decode().splitlines() for lines in (before, after))
        lines = list(islice(difflib.unified_diff(before, after, n=2, lineterm=""), _CHANGE_LINES + 4))
        is_cut = len(lines) > _CHANGE_LINES + 3
        return (
            FileDiff(path=pattern, lines=lines[: _CHANGE_LINES + 3], cut=is_cut, deleted=is_deleted) if lines else None
        )
