"""The requirements of a specification, each with how the claims cover it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Literal, NamedTuple

from pydantic import Field

from evidence_site.model.claims import REJECTED
from evidence_site.model.errors import UnknownId
from evidence_site.model.immutable import Immutable, Items, Table
from evidence_site.model.states import State, Word
from evidence_site.model.verdicts import Remark, Verdict


class Standing(StrEnum):
    """Whether a requirement is covered by a guaranteed claim, is waived by a claim that gives a reason, or has neither
    and so is open.
    """

    COVERED = "covered"
    WAIVED = "waived"
    OPEN = "open"


class Level(StrEnum):
    """How binding a requirement is, in the words of RFC 2119."""

    MUST = "must"
    SHOULD = "should"
    MAY = "may"


class LeftOutReason(StrEnum):
    """Why a requirement keyword, such as MUST, in a document's raw text is not counted as part of any requirement."""

    CODE = "code"
    COMMENT = "comment"
    STRUCK_OUT = "struck_out"
    DEFINITION = "definition"
    LICENCE = "licence"
    ADVICE = "advice"
    LOWER_CASE = "lower_case"

    @property
    def meaning(self) -> str:
        """A phrase that explains why a requirement keyword, such as MUST, was not counted. It completes "This keyword
        is".
        """
        return {
            self.CODE: "in code or a figure",
            self.COMMENT: "in a comment",
            self.STRUCK_OUT: "struck out or hidden",
            self.DEFINITION: "in the keywords' own definition",
            self.LICENCE: "in a licence's text",
            self.ADVICE: 'advice to the reader, as in "you must"',
            self.LOWER_CASE: 'a lower-case "must" in a document that has keywords in capitals',
        }[self]


class LeftOut(Immutable):
    """A requirement keyword, such as MUST, in a document's raw text that is not counted as part of any requirement."""

    keyword: str
    line: int
    reason: LeftOutReason


class Piece(NamedTuple):
    """A fragment of a rendered document: the HTML of one sentence with its index, or the tags between two sentences."""

    html: str
    sentence: int | None = None


class Promise(Immutable):
    """A sentence of a document that is a requirement, or that a claim quotes.

    `state`, `verdict` and `green` are those of the guarantees that cover it, taken together.
    """

    id: str | None = Field(default=None, description="The id that its document gives it, such as FR-001.")
    text: str
    quote: str | None = Field(default=None, description="What a claim quotes to cover it, if that is not its `text`.")
    unread: bool | None = Field(default=None, description="It is a raw line, of a part that was not understood.")
    level: Level | None = None
    section: str | None = None
    line: int | None = None
    sentence: int | None = Field(default=None, description="Its place among the sentences of its document.")
    last_sentence: int | None = Field(default=None, description="The place of its last sentence, if it has several.")
    standing: Standing
    state: State | None = None
    verdict: Word | None = None
    green: bool = False
    remarks: Items[Remark] = ()
    claims: Items[str] = Field(default=(), description="The claims on it. The first is the one that decides it.")
    candidates: Items[str] | None = Field(default=None, description="Tests that share words with it. They are guesses.")

    def model_post_init(self, _: object) -> None:
        """Derive the displayed word, `verdict`, and whether it counts as proven, `green`, from the state and its
        caveats.
        """
        if whole := self.as_verdict:
            self.__dict__.update(verdict=whole.verdict, green=whole.green)

    @property
    def as_verdict(self) -> Verdict | None:
        """The combined verdict of the guarantees that cover this sentence, or None if none does."""
        return Verdict(state=self.state, remarks=self.remarks) if self.state else None


class SpecSection(Immutable):
    """A heading of a specification, with the claims that are about its section."""

    anchor: str
    title: str
    depth: int = 1
    claims: Items[str] = Field(default=(), description="Those that quote from it, or name it.")


class SpecVerdict(Immutable):
    """The requirements of one specification or imported requirements file, and how many are covered, waived and
    open.
    """

    path: str
    imported: bool = Field(default=False, description="Its requirements are the claims that `import` made of it.")
    problem: str | None = Field(
        default=None, description="Why its requirements are not known. That counts as one open `must`."
    )
    totals: Table[Standing, int]
    requirements: Items[Promise]
    quoted: Items[Promise] = Field(default=(), description="Quoted sentences that are no requirement.")
    left_out: Items[LeftOut] = Field(default=(), description="The keywords that are in no requirement.")
    sections: Items[SpecSection] = ()

    def left_out_lines(self) -> dict[LeftOutReason, list[int]]:
        """Map each reason for which requirement keywords, such as MUST, were not counted to the lines that they are
        on.
        """
        lines = {reason: {one.line for one in self.left_out if one.reason is reason} for reason in LeftOutReason}
        return {reason: sorted(found) for reason, found in lines.items() if found}

    def only_counts(self) -> "SpecVerdict":
        """Return a copy without the document's sentences and headings, for a site that publishes no source."""

        def blanked(promises: Iterable[Promise]) -> list[Promise]:
            return [
                promise.model_copy(update={"id": None, "text": "", "quote": None, "section": None})
                for promise in promises
            ]

        return self.model_copy(
            update={
                "requirements": blanked(self.requirements),
                "quoted": blanked(self.quoted),
                "left_out": (),
                "sections": (),
            }
        )

    def only_open(self) -> "SpecVerdict":
        """Return a copy with only the requirements that no claim covers or waives, and the sections that no claim
        names. The totals stay.
        """
        requirements = [one for one in self.requirements if one.standing is Standing.OPEN]
        sections = [section for section in self.sections if not section.claims]
        return self.model_copy(update={"requirements": requirements, "quoted": (), "sections": sections})


class SpecAnswer(Immutable):
    """The requirements of the specifications and how claims cover them, as the `spec` command, the HTTP API and MCP
    report them.
    """

    version: Literal[1] = 1
    specs: Items[SpecVerdict]
    page: int | None = Field(default=None, description="Over MCP, which page of the answer this is, counted from 1.")
    pages: int | None = Field(default=None, description="Over MCP, how many pages the answer has.")

    @classmethod
    def of(cls, specs: Sequence[SpecVerdict], path: str | None = None, *, only_open: bool = False) -> "SpecAnswer":
        """Build the report on requirement coverage for the specification at `path`, which must be among `specs`, or
        else for all of them.
        """
        if path and not any(spec.path == path for spec in specs):
            raise UnknownId("specification", path, [spec.path for spec in specs])
        return cls(specs=[spec.only_open() if only_open else spec for spec in specs if not path or spec.path == path])


def is_waiver(status: str, note: str | None) -> bool:
    """Whether a claim with this status and note declines a requirement, and says why."""
    return status in (REJECTED, "advisory") and bool((note or "").strip())


def open_levels(specs: Iterable[SpecVerdict]) -> str:
    """Count by level the requirements that no claim covers or waives, as in "2 MUST, 1 MAY". It is empty if there are
    none.
    """
    counted = Counter(one.level for spec in specs for one in spec.requirements if one.standing is Standing.OPEN)
    return ", ".join(f"{counted[level]:,} {level.upper()}" for level in Level if counted[level])


def standings_of(promises: Iterable[Promise]) -> dict[Standing, int]:
    """Count how many of the requirements are covered, waived and open. Each of the three is a key, even if its count is
    zero.
    """
    counted = Counter(promise.standing for promise in promises)
    return {standing: counted[standing] for standing in Standing}
