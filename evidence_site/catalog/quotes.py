"""Finds the documents that `specs` names, and the passages that claims quote from a document."""

import difflib
import posixpath
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart, source_inputs
from evidence_site.model.claims import Claim
from evidence_site.model.config import SpecConfig
from evidence_site.model.errors import Refused
from evidence_site.model.specs import Level
from evidence_site.project.checkout import Snapshot
from evidence_site.project.documents import document_of, is_document
from evidence_site.project.documents.parsed import ParsedDocument, Statement
from evidence_site.project.documents.requirements import Requirement, Requirements, raw_line, requirements_of

# A folder or glob may also hold images and settings, but a file like these is a specification that we cannot read.
_OTHER_DOCUMENTS = (".adoc", ".asciidoc", ".doc", ".docx", ".odt", ".org", ".pdf", ".rtf", ".sdoc", ".tex")
_VERSIONS_SEARCHED, _SENTENCES_COMPARED = 10, 20
# A new sentence with less of a lost quote's words than this did not take its place.
_LEAST_LIKENESS = 0.3


class Quoted(NamedTuple):
    """One quote of a claim, with each range of statements in its document that it matches."""

    part: FilePart
    document: ParsedDocument
    found: list[range]
    snapshot: Snapshot

    @property
    def places(self) -> range:
        """The indexes, among the document's sentences, of those that the claim quotes. It is empty unless the quote is
        in the document exactly once.
        """
        return self.found[0] if len(self.found) == 1 else range(0)

    @property
    def fault(self) -> str | None:
        """A sentence that says why the quote cannot be found exactly once, or None if it can."""
        if self.document.problem:
            return self.document.problem
        if len(self.found) > 1:
            return f"Its quote stands {len(self.found)} times in {self._where}. Name the section, or quote more."
        if self.found:
            return None
        within = (self.document.statements[place].text for place in self.document.places_in(self.part.name))
        if " ".join(self.part.quote.split()) in " ".join(within):
            return (
                f"Its quote is only a part of a passage in {self._where}. A quote must be a whole sentence, list item, "
                "table cell or code block. Quote all of it, as on the `+` line if one is shown."
            )
        return f"Its quote is not in {self._where}."

    def beside_nearest(self) -> list[str]:
        """Return a diff from a quotation that is no longer in its document to the sentence that took its place, or to
        none if it was deleted.

        Only sentences that are new since the quote was last in the document can have taken its place. If history has no
        such version, as for a quote with a typing mistake, any sentence can.
        """
        if self.found:
            return []
        document, typed, earlier = self.document, " ".join(self.part.quote.split()), self._last_version_with_it()
        places, unchanged = document.places_in(self.part.name) or document.places_in(), set[str]()
        if earlier:
            # The quoted sentence itself stays a candidate, as it may only have moved to another section.
            quoted = {place for found in self.part.places(earlier) for place in found}
            unchanged = {one.text for place, one in enumerate(earlier.statements) if place not in quoted}
            places = document.places_in()
        statements = [one for place in places if (one := document.statements[place]).text not in unchanged]
        if nearest := _most_alike(typed, statements, _LEAST_LIKENESS if earlier else 0):
            return [f"- {typed}", f"+ {nearest.text}  ({self.part.path}:{nearest.line})"]
        return [f"- {typed}"] if earlier else []

    def _last_version_with_it(self) -> ParsedDocument | None:
        # An old version may be too large, or missing from a partial clone.
        with suppress(Refused):
            for content in self.snapshot.versions_of(self.part.path, _VERSIONS_SEARCHED):
                if self.part.places(version := document_of(self.part.path, content)):
                    return version
        return None

    @property
    def _where(self) -> str:
        return f"{self.part.path}#{self.part.name}" if self.part.name else self.part.path


def _most_alike(text: str, statements: Iterable[Statement], least: float) -> Statement | None:
    """Return the statement that keeps most of a text's words in their order, if it keeps at least this share."""
    words = text.lower().split()
    vocabulary = set(words)

    def likeness(statement: Statement) -> tuple[float, float]:
        matcher = difflib.SequenceMatcher(None, words, statement.text.lower().split())
        kept = sum(block.size for block in matcher.get_matching_blocks()) / max(len(words), 1)
        return kept, difflib.SequenceMatcher(None, text, statement.text).quick_ratio()

    sharing = sorted(statements, key=lambda one: -len(vocabulary.intersection(one.text.lower().split())))
    best = max(sharing[:_SENTENCES_COMPARED], key=likeness, default=None)
    if best is None:
        return None
    # Text without spaces has no words in common, so its characters are compared.
    kept, characters = likeness(best)
    return best if (kept if words[1:] else characters) >= least else None


def quotes_of(claim: Claim, inputs: Inputs) -> Iterator[Quoted]:
    """Look up each of a claim's quotes in its source document."""
    for part in filter(None, map(FilePart.of, source_inputs(claim) if claim.quote else ())):
        document = inputs.document(part.path)
        yield Quoted(part, document, part.places(document), inputs.snapshot)


def specifications(entries: Iterable[SpecConfig], inputs: Inputs) -> dict[str, str | None]:
    """Map each document that the `specs` setting names to why it cannot be read, or to None if it can.

    A pattern that matches no document stands in the result itself, so that a renamed file does not vanish.
    """
    problems: dict[str, str | None] = {}
    for pattern in (entry.path for entry in entries):
        matched = sorted(inputs.snapshot.files.matching(pattern))
        paths = [path for path in matched if is_document(path) or path.lower().endswith(_OTHER_DOCUMENTS)]
        if not paths:
            problems[pattern] = (
                f"`specs` names {pattern}, which matches no .md, .rst or .txt file that git sees. Correct it."
            )
        for path in paths:
            is_lost = path in inputs.snapshot.links and inputs.snapshot.read(path) is None
            problems[path] = f"{path} is a link that leads to no file." if is_lost else inputs.document(path).problem
    return problems


class Specifications:
    """Finds the documents that the `specs` setting lists as specifications, and extracts a document's requirements by
    the rules of that setting.
    """

    def __init__(self, entries: Sequence[SpecConfig], inputs: Inputs) -> None:
        self._inputs = inputs
        self.problems = specifications(entries, inputs)
        # Where several entries give a file keywords, it has them all.
        self._keywords: dict[str, list[str]] = {}
        for entry in entries:
            if entry.keywords is not None:
                for path in inputs.snapshot.files.matching(entry.path):
                    self._keywords.setdefault(path, []).extend(entry.keywords)

    def requirements_of(self, path: str) -> Requirements:
        """Return a document's requirements, plus a placeholder requirement for each file that it includes and that is
        not itself listed as a specification.
        """
        document = self._inputs.document(path)
        found, left_out = requirements_of(document, self._keywords.get(path))
        unread: list[Requirement] = []
        for target, line in document.includes:
            if _included_file(path, target, self._inputs.snapshot.files) not in self.problems:
                text = f"It includes {target}, which is not among `specs`, so its requirements are not known."
                unread.append(raw_line(document, line, Level.MUST)._replace(text=text, is_include=True))
        return Requirements(sorted([*found, *unread], key=lambda one: one.line), left_out)


def _included_file(path: str, target: str, files: Collection[str]) -> str | None:
    """Return the file that the document at `path` includes as `target`, if the repository has it.

    Tools differ in where they start from, so each folder is tried, from the document's own up to the repository's.
    """
    # MkDocs and mdBook name a part of the file after a colon.
    target, folder = target.partition(":")[0].removeprefix("@site").lstrip("/"), path
    while folder:
        folder = posixpath.dirname(folder)
        if (candidate := posixpath.normpath(posixpath.join(folder, target))) in files:
            return candidate
    return None
