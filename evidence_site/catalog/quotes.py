"""Finds the documents that `specs` names, and the passages that claims quote from a document."""

import difflib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from evidence_site.catalog.inputs import Inputs
from evidence_site.catalog.parts import FilePart, source_inputs
from evidence_site.model.claims import Claim
from evidence_site.project.change_detection import normalised_text
from evidence_site.project.documents import is_document
from evidence_site.project.documents.parsed import ParsedDocument

# A folder or glob may also hold images and settings, but a file like these is a specification that we cannot read.
_OTHER_DOCUMENTS = (".adoc", ".asciidoc", ".doc", ".docx", ".odt", ".org", ".pdf", ".rtf", ".sdoc", ".tex")


class Quoted(NamedTuple):
    """One quote of a claim, with each range of statements in its document that it matches."""

    part: FilePart
    document: ParsedDocument
    found: list[range]

    @property
    def places(self) -> range:
        """The indexes of the quoted statements. It is empty unless the quote is in the document exactly once."""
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
        is_part = normalised_text(self.part.quote) in normalised_text("".join(within))
        return f"Its quote is {'only a part of a sentence' if is_part else 'not'} in {self._where}."

    def beside_nearest(self) -> list[str]:
        """Return a two-line diff from a missing quote to the document's sentence that is most like it."""
        words, document = set(self.part.quote.lower().split()), self.document
        statements = [
            document.statements[place] for place in document.places_in(self.part.name) or document.places_in()
        ]
        sharing = sorted(statements, key=lambda one: -len(words.intersection(one.text.lower().split())))[:20]
        typed = " ".join(self.part.quote.split())
        likeness = {one: difflib.SequenceMatcher(None, typed.split(), one.text.split()).ratio() for one in sharing}
        nearest = max(likeness, key=likeness.__getitem__, default=None)
        if self.found or nearest is None:
            return []
        return [f"- {typed}", f"+ {nearest.text}  ({self.part.path}:{nearest.line})"]

    @property
    def _where(self) -> str:
        return f"{self.part.path}#{self.part.name}" if self.part.name else self.part.path


def quotes_of(claim: Claim, inputs: Inputs) -> Iterator[Quoted]:
    """Look up each of a claim's quotes in its source document."""
    for part in filter(None, map(FilePart.of, source_inputs(claim) if claim.quote else ())):
        document = inputs.document(part.path)
        yield Quoted(part, document, part.places(document))


def specifications(patterns: Iterable[str], inputs: Inputs) -> dict[str, str | None]:
    """Map each document that the `specs` setting names to why it cannot be read, or to None if it can.

    A pattern that matches no document stands in the result itself, so that a renamed file does not vanish.
    """
    problems: dict[str, str | None] = {}
    for pattern in patterns:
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
