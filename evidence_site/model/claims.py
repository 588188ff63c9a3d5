"""The format of the claims file, in which a project lists what it promises and which tests show that."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from evidence_site.model import limits
from evidence_site.model.base import Names, RepoPath, RepoPaths, TestPaths, UserWritten, as_list
from evidence_site.model.paths import is_glob

GUARANTEED = "guaranteed"
PLANNED = "planned"
REJECTED = "rejected"
STATUS_MEANINGS = {
    GUARANTEED: "Promised, and held to its evidence.",
    "advisory": "Intended, and not held to its evidence.",
    PLANNED: "Not promised yet.",
    REJECTED: "Considered and turned down.",
}
_SWITCHES = {"true": True, "yes": True, "false": False, "no": False}
# Between a component's name and the id of a claim in it.
COMPONENT_MARK = "/"
IMPORTED_FROM = "x-imported-from"
ID = re.compile(r"\w[\w.-]*")

# The kind of document that each suffix stands for.
DOCUMENT_KINDS = {"md": "markdown", "markdown": "markdown", "mdx": "markdown", "rst": "rst", "txt": "rfc"}
DOCUMENT = rf".+?\.(?:{'|'.join(DOCUMENT_KINDS)})"


def within_id_limit(text: str) -> str:
    """Return the id unchanged, or raise ValueError if it is too long to be a folder's name."""
    if len(text.encode()) > limits.ID_BYTES:
        raise ValueError(f"an id names a folder, so it is limited to {limits.ID_BYTES} bytes. Shorten it")
    return text


def _valid_id(text: str) -> str:
    if not ID.fullmatch(within_id_limit(text)):
        raise ValueError(
            f"{text!r} is not an id. Use letters, digits, '_', '.' and '-', starting with a letter or digit"
        )
    return text


Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Keyword = Annotated[Sentence, BeforeValidator(lambda word: word.lower() if isinstance(word, str) else word)]


def _as_switch(value: Any) -> Any:
    """Convert the text "yes", "no", "true" or "false" to a boolean, and leave any other value as it is."""
    return _SWITCHES.get(value.strip().lower(), value) if isinstance(value, str) else value


def _as_allowed_skips(value: Any) -> bool | tuple[str, ...]:
    switch = _as_switch(value)
    return switch if isinstance(switch, bool) else tuple(as_list(value))


class WrittenBreak(UserWritten):
    """A deliberate fault that the claim's tests must notice: in `file`, the text `replace` becomes `with`."""

    file: RepoPath
    replace: Annotated[str, StringConstraints(min_length=1)]
    with_: str = Field(alias="with")


def _claim_or_quote(schema: dict[str, Any]) -> None:
    """Edit the claim's JSON schema so that it requires either `claim` or `quote`."""
    schema["required"].remove("claim")
    schema["anyOf"] = [{"required": ["claim"]}, {"required": ["quote"]}]


class Claim(UserWritten):
    """One statement that a project makes about itself, with its source, the code behind it and its tests."""

    model_config = ConfigDict(json_schema_extra=_claim_or_quote)

    id: Annotated[str, AfterValidator(_valid_id)]
    claim: Sentence
    quote: Names = ()
    reworded_from: str = Field(default="", description="`import` changed the wording, so the claim needs a review.")
    status: Keyword
    source: RepoPaths = ()
    implementation: RepoPaths = ()
    test: TestPaths = ()
    rests_on: Names = ()
    note: str = ""
    responsibility: str = ""
    tags: Names = ()
    # None leaves it to `skips` in the config.
    allow_skips: Annotated[bool | tuple[str, ...] | None, BeforeValidator(_as_allowed_skips)] = None
    allow_no_checks: Annotated[bool, BeforeValidator(_as_switch)] = False
    breaks: Annotated[tuple[WrittenBreak, ...], BeforeValidator(lambda typed: typed or ())] = ()
    challenge: Annotated[bool, BeforeValidator(_as_switch)] = True

    @model_validator(mode="before")
    @classmethod
    def _says_its_quote(cls, typed: Any) -> Any:
        """Use the quoted text as the claim's sentence, if it has a `quote` and no `claim`."""
        if isinstance(typed, dict) and typed.get("quote") and not typed.get("claim"):
            return {**typed, "claim": " ".join(word for one in as_list(typed["quote"]) for word in one.split())}
        return typed

    @model_validator(mode="after")
    def _quotes_one_document(self) -> Self:
        if self.quote and not (len(self.source) == 1 and re.fullmatch(rf"{DOCUMENT}(?:#.+)?", self.source[0], re.I)):
            raise ValueError("a `quote` needs one `source`: a .md, .rst or .txt file, or a section of one")
        if self.quote and is_glob(self.source[0].partition("#")[0]):
            raise ValueError("a `quote` is from one file, so its `source` cannot be a glob")
        return self

    @property
    def guaranteed(self) -> bool:
        return self.status == GUARANTEED


class Status(UserWritten):
    """A status that claims may have, with its meaning."""

    id: Keyword
    meaning: str = ""


class ClaimsFile(UserWritten):
    """A file that lists claims."""

    version: Literal["1"] = "1"
    statuses: tuple[Status, ...] = ()
    claims: list[Claim]


def as_claim_id(foreign_id: str) -> str:
    """Turn another tool's id into a claim's, with `-` for what an id cannot hold: `req~a~1` becomes `req-a-1`."""
    return re.sub(r"[^\w.-]+", "-", foreign_id).strip("-.")
