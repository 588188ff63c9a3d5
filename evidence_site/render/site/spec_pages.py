"""Prepares the page of each specification: the document itself, with each requirement marked by its verdict."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from markupsafe import Markup

from evidence_site.model.specs import Piece, Promise, SpecSection, SpecVerdict, Standing, open_levels
from evidence_site.model.states import Word
from evidence_site.render.site.addresses import INDEX, Link, folder_of_spec, page_of
from evidence_site.render.site.chips import Chip, chip_of
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.views import Page

_CONTENTS_DEPTH = 3
# A sentence that is no requirement, and that no guarantee quotes. It is not counted as open.
_ONLY_QUOTED = "quoted"
# The groups that a reader can step through.
_STEPPED = (Standing.OPEN, Word.FAILING)
# In the order in which they are counted out.
_GROUPS = (
    *(Word.FAILING, Standing.OPEN),
    *(Word.NO_TEST, Word.UNRUNNABLE, Word.NOT_RUN, Word.STALE, Word.UNCONFIRMED, Word.INPUTS_UNCHANGED),
    *(Word.PROVEN, Standing.WAIVED, _ONLY_QUOTED),
)
_CAN_EXPIRE = (Word.PROVEN, Word.INPUTS_UNCHANGED)


class MarkedPromise(NamedTuple):
    """A requirement or quoted sentence of a document, with its verdict and links to the claims that cover it."""

    promise: Promise
    look: Chip | None
    claims: list[Link]
    # For an open or a failing one: its number among those, and that of the next.
    number: int = 0
    next: int = 0
    # This is a later sentence of it, which has no label of its own.
    is_continued: bool = False

    @property
    def group(self) -> str:
        """The verdict of the guaranteed claims that cover this sentence, or else whether it is uncovered or waived."""
        if self.look:
            return self.look.verdict
        is_only_quoted = self.promise.standing is Standing.OPEN and not self.promise.level
        return _ONLY_QUOTED if is_only_quoted else self.promise.standing


class Tally(NamedTuple):
    """How many sentences of a document or section have one verdict, or are open or waived."""

    group: str
    number: int
    # The last day on which the count holds.
    expires: str = ""


class ListedSpec(NamedTuple):
    """One specification document as a list shows it, with how many of its requirements have each verdict, are waived or
    are uncovered.
    """

    link: Link
    tallies: list[Tally]
    # The levels of those that are open.
    levels: str


def listed_specs(contents: Contents) -> list[ListedSpec]:
    """Return, for each specification document, a link to its page and how many of its requirements have each verdict,
    are waived or are uncovered.
    """
    return [
        ListedSpec(
            Link(spec.path, page_of(folder_of_spec(spec.path))), _tallies(_marked(contents, spec)), open_levels([spec])
        )
        for spec in contents.assessment.specs
    ]


def index_page(contents: Contents) -> Page:
    """Return the page that lists all specifications."""
    return Page(f"specs/{INDEX}", "specs.html", "specs", {"specs": listed_specs(contents)})


def spec_page(contents: Contents, spec: SpecVerdict) -> Iterator[Page]:
    """Yield the page of one specification."""
    marked = _marked(contents, spec)
    pieces = contents.data.documents.get(spec.path, [])
    shown = {piece.sentence for piece in pieces} - {None}
    context = {
        "spec": spec,
        "file": contents.links.file(spec.path),
        "tallies": _tallies(marked),
        "levels": open_levels([spec]),
        "has_failing": any(one.group == Word.FAILING for one in marked),
        "sections": [*_sections(spec, marked)],
        "pieces": [*_marked_pieces(pieces, marked)],
        "unread": [one for one in marked if one.promise.sentence not in shown],
        "marked": marked,
    }
    yield Page(f"{folder_of_spec(spec.path)}/{INDEX}", "spec.html", "specs", context)


def _marked_pieces(
    pieces: Sequence[Piece], marked: list[MarkedPromise]
) -> Iterator[tuple[Markup, MarkedPromise | None]]:
    """Pair each fragment of a rendered document with the requirement or quoted sentence that it starts or continues, if
    there is one.
    """
    starting: dict[int | None, list[MarkedPromise]] = defaultdict(list)
    continuing: dict[int | None, MarkedPromise] = {}
    for one in marked:
        if (first := one.promise.sentence) is not None:
            starting[first].append(one)
            rest = range(first + 1, (one.promise.last_sentence or first) + 1)
            continuing |= dict.fromkeys(rest, one._replace(is_continued=True))
    for piece in pieces:
        own = starting.get(piece.sentence, [])
        yield Markup(piece.html), own[0] if own else continuing.get(piece.sentence)
        # A claim that quotes only the start of a requirement gets a label of its own there.
        for other in own[1:]:
            yield Markup(), other._replace(promise=other.promise.model_copy(update={"sentence": None}))


def _marked(contents: Contents, spec: SpecVerdict) -> list[MarkedPromise]:
    # In the order of the page, which has the lines that were not understood first.
    promises = sorted([*spec.requirements, *spec.quoted], key=lambda one: (not one.unread, one.sentence or 0))
    found = []
    for promise in promises:
        look = chip_of(verdict)._replace(flags=()) if (verdict := promise.as_verdict) else None
        links = [Link(claim, contents.claim_rows[claim].href) for claim in promise.claims]
        found.append(MarkedPromise(promise, look, links))
    for group in _STEPPED:
        places = [place for place, one in enumerate(found) if one.group == group]
        for number, place in enumerate(places, 1):
            found[place] = found[place]._replace(number=number, next=number % len(places) + 1)
    return found


def _tallies(marked: list[MarkedPromise]) -> list[Tally]:
    counted = Counter(one.group for one in marked)
    expires = min((one.look.expires for one in marked if one.look and one.look.expires), default="")
    return [
        Tally(group, counted[group], expires if group in _CAN_EXPIRE else "") for group in _GROUPS if counted[group]
    ]


def _sections(spec: SpecVerdict, marked: list[MarkedPromise]) -> Iterator[tuple[SpecSection, list[Tally]]]:
    """Return a specification's table of contents, with the number of requirements of each verdict in each section. A
    section too deep to list counts in its parent.
    """
    listed, inside, home = [], defaultdict(list), dict[str | None, str]()
    for section in spec.sections:
        if section.depth <= _CONTENTS_DEPTH:
            listed.append(section)
        home[section.anchor] = listed[-1].anchor
    for one in marked:
        inside[home.get(one.promise.section)].append(one)
    return ((section, _tallies(inside[section.anchor])) for section in listed)
