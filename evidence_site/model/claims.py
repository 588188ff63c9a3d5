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

    file: RepoPath = Field(description="The file to put the fault into.")
    replace: Annotated[str, StringConstraints(min_length=1)] = Field(
        description="The text to replace. It must occur exactly once in the file."
    )
    with_: str = Field(alias="with", description="The text to put in its place.")


def _claim_or_quote(schema: dict[str, Any]) -> None:
    """Edit the claim's JSON schema so that it requires either `claim` or `quote`."""
    schema["required"].remove("claim")
    schema["anyOf"] = [{"required": ["claim"]}, {"required": ["quote"]}]


class Claim(UserWritten):
    """One statement that a project makes about itself, with its source, the code behind it and its tests."""

    model_config = ConfigDict(json_schema_extra=_claim_or_quote)

    id: Annotated[str, AfterValidator(_valid_id)] = Field(
        description="The claim's name in commands and in the address of its page. Use letters, digits, `_`, `.` and "
        "`-`."
    )
    claim: Sentence = Field(
        description="What is promised, in one sentence. You can leave it out if the claim has a `quote`."
    )
    quote: Names = Field(
        default=(),
        description="The promise as it stands in the `source`: whole sentences, list items or table cells. Each "
        "passage must occur there exactly once.",
    )
    reworded_from: str = Field(
        default="",
        description="The claim's earlier sentence. `import` writes this when it changes the wording, and the claim "
        "then needs a review.",
    )
    status: Keyword = Field(
        description="`guaranteed`, `advisory`, `planned`, `rejected`, or one that you list under `statuses`. Only a "
        "guaranteed claim is held to its tests by the gate."
    )
    source: RepoPaths = Field(
        default=(), description="Where the promise is written down: files, folders, globs or `FILE#section`."
    )
    implementation: RepoPaths = Field(
        default=(),
        description="The code that keeps the promise: files, folders, globs or `FILE::SYMBOL`. Without it, any change "
        "in the repository makes the claim `stale`.",
    )
    test: TestPaths = Field(
        default=(), description="The tests that check the claim, each as `FILE` or `FILE::CASE`. All of them must pass."
    )
    rests_on: Names = Field(
        default=(),
        description="The ids of other claims that must hold for this one to hold. A component's claim is "
        "`COMPONENT/ID`.",
    )
    note: str = Field(default="", description="A note in Markdown, which the claim's page shows.")
    responsibility: str = Field(
        default="", description="Who answers for the claim, as free text. It is published in the JSON answers."
    )
    tags: Names = Field(default=(), description="Words to search and filter by on the site.")
    # None leaves it to `skips` in the config.
    allow_skips: Annotated[bool | tuple[str, ...] | None, BeforeValidator(_as_allowed_skips)] = Field(
        default=None,
        description="The test cases that may be skipped without making the claim `not_run`. Write `true` to allow "
        "any, or `false` to allow none.",
    )
    allow_no_checks: Annotated[bool, BeforeValidator(_as_switch)] = Field(
        default=False,
        description="Set this to `true` if the test's pass means something although it runs no assertion.",
    )
    breaks: Annotated[tuple[WrittenBreak, ...], BeforeValidator(lambda typed: typed or ())] = Field(
        default=(),
        description="Faults that would make the claim false. `evidence-site challenge` puts each into the code, and "
        "the tests must notice it.",
    )
    challenge: Annotated[bool, BeforeValidator(_as_switch)] = Field(
        default=True,
        description="Set this to `false` to keep `evidence-site challenge` away from the claim, for example if its "
        "tests act on anything real.",
    )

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

    id: Keyword = Field(description="The word to write as a claim's `status`.")
    meaning: str = Field(default="", description="What the status means, in one sentence.")


class ClaimsFile(UserWritten):
    """A file that lists claims."""

    version: Literal["1"] = Field(default="1", description="The version of the file's format.")
    statuses: tuple[Status, ...] = Field(
        default=(), description="Statuses of your own, besides the four that are built in."
    )
    claims: list[Claim] = Field(description="The claims.")


def as_claim_id(foreign_id: str) -> str:
    """Turn another tool's id into a claim's, with `-` for what an id cannot hold: `req~a~1` becomes `req-a-1`."""
    return re.sub(r"[^\w.-]+", "-", foreign_id).strip("-.")
