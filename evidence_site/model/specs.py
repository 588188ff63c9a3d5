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
    """Whether a guarantee covers a requirement, a claim declines it with a reason, or it is still open."""

    COVERED = "covered"
    WAIVED = "waived"
    OPEN = "open"


class Level(StrEnum):
    """How binding a requirement is, in the words of RFC 2119."""

    MUST = "must"
    SHOULD = "should"
    MAY = "may"


class Piece(NamedTuple):
    """A fragment of a rendered document: the HTML of one sentence with its index, or the tags between two sentences."""

    html: str
    sentence: int | None = None


class Promise(Immutable):
    """A sentence that is a requirement, or that a claim quotes.

    `state`, `verdict` and `green` are those of the guarantees that cover it, taken together.
    """

    text: str
    level: Level | None = None
    section: str | None = None
    line: int | None = None
    sentence: int | None = Field(default=None, description="Its place among the sentences of its document.")
    standing: Standing
    state: State | None = None
    verdict: Word | None = None
    green: bool = False
    remarks: Items[Remark] = ()
    claims: Items[str] = ()
    candidates: Items[str] | None = Field(default=None, description="Tests that share words with it. They are guesses.")

    def model_post_init(self, _: object) -> None:
        """Derive `verdict` and `green` from the state and the remarks."""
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
    """The requirements of one specification or imported source, and how many are covered, waived and open."""

    path: str
    imported: bool = Field(default=False, description="Its requirements are the claims that `import` made of it.")
    problem: str | None = Field(
        default=None, description="Why its requirements are not known. That counts as one open `must`."
    )
    totals: Table[Standing, int]
    requirements: Items[Promise]
    quoted: Items[Promise] = Field(default=(), description="Quoted sentences that are no requirement.")
    sections: Items[SpecSection] = ()

    def only_counts(self) -> "SpecVerdict":
        """Return a copy without the document's sentences and headings, for a site that publishes no source."""

        def blanked(promises: Iterable[Promise]) -> list[Promise]:
            return [promise.model_copy(update={"text": "", "section": None}) for promise in promises]

        return self.model_copy(
            update={"requirements": blanked(self.requirements), "quoted": blanked(self.quoted), "sections": ()}
        )

    def only_open(self) -> "SpecVerdict":
        """Return a copy with only the open requirements, and the sections that no claim names. The totals stay."""
        requirements = [one for one in self.requirements if one.standing is Standing.OPEN]
        sections = [section for section in self.sections if not section.claims]
        return self.model_copy(update={"requirements": requirements, "quoted": (), "sections": sections})


class SpecAnswer(Immutable):
    """The answer of the `spec` command, and of the same question over HTTP or MCP."""

    version: Literal[1] = 1
    specs: Items[SpecVerdict]

    @classmethod
    def of(cls, specs: Sequence[SpecVerdict], path: str | None = None, *, only_open: bool = False) -> "SpecAnswer":
        """Make the answer for the specification at `path`, which must be among `specs`, or else for all of them."""
        if path and not any(spec.path == path for spec in specs):
            raise UnknownId("specification", path, [spec.path for spec in specs])
        return cls(specs=[spec.only_open() if only_open else spec for spec in specs if not path or spec.path == path])


def is_waiver(status: str, note: str | None) -> bool:
    """Whether a claim with this status and note declines a requirement, and says why."""
    return status in (REJECTED, "advisory") and bool((note or "").strip())


def standings_of(promises: Iterable[Promise]) -> dict[Standing, int]:
    """Count these requirements by standing, with a zero for a standing that none has."""
    counted = Counter(promise.standing for promise in promises)
    return {standing: counted[standing] for standing in Standing}
