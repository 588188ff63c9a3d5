"""The types for subjects, which are the things that get a verdict: claims, features, rules, commands and so on."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, Field
from pydantic.json_schema import SkipJsonSchema

from evidence_site.model.base import Document, Names, RepoPaths, TestPaths, UserWritten
from evidence_site.model.claims import Keyword, Sentence, within_id_limit
from evidence_site.model.immutable import Immutable
from evidence_site.model.ledger import TestKey
from evidence_site.model.platforms import portable_path
from evidence_site.model.states import Part, State


class Kind(StrEnum):
    """The kinds of thing that get a verdict, such as a claim, a feature, a rule or a command."""

    CLAIM = "claim"
    RULE = "rule"
    COMMAND = "command"
    CAPABILITY = "capability"
    MCP = "mcp"
    USE_CASE = "use_case"
    FEATURE = "feature"

    def key(self, subject_id: str) -> str:
        """Return the key that identifies the claim, feature, rule or the like of this kind with this id, such as
        `feature:login`.
        """
        return f"{self}:{subject_id}"


# The folder of each kind's pages. An MCP tool is an alias, and shares its capability's page.
SECTIONS = {
    Kind.CLAIM: "claims",
    Kind.RULE: "rules",
    Kind.COMMAND: "commands",
    Kind.CAPABILITY: "capabilities",
    Kind.USE_CASE: "use-cases",
    Kind.FEATURE: "features",
}


def page_folder(kind: Kind, subject_id: str) -> str | None:
    """Return the folder of the page of a claim, feature, rule or the like, relative to the site's `evidence/`, or None
    if it has no page.
    """
    if kind not in SECTIONS:
        return None
    slug = subject_id if kind is Kind.CLAIM else re.sub(r"[\W_]", "-", subject_id)
    return f"{SECTIONS[kind]}/{portable_path(slug)}"


class Declaration(UserWritten):
    """The keys that every feature, rule, command, capability and use case has in the file that declares it."""

    id: Annotated[Sentence, AfterValidator(within_id_limit)] = Field(
        description="The subject's name. Commands refer to it as `KIND:ID`, such as `feature:sign-in`."
    )
    title: str = Field(default="", description="The heading of its page.")
    status: str = Field(default="", description="A word of your own, such as `beta`. It has no effect on the verdict.")
    description: str = Field(default="", description="A description in Markdown, which its page shows.")


class Feature(Declaration):
    """A feature of the product. Its verdict comes from the claims, rules, commands and use cases that it lists."""

    claims: Names = Field(default=(), description="The ids of the claims that the feature is made of.")
    rules: Names = Field(default=(), description="The ids of the rules that apply to it.")
    commands: Names = Field(default=(), description="The ids of its commands.")
    use_cases: Names = Field(default=(), description="The ids of its use cases.")


class Rule(Declaration):
    """A rule that the project holds itself to, with the tests, the other files (such as a linter's settings) or the
    review that enforce it.
    """

    rule_class: Annotated[Keyword, Field(alias="class", pattern="^(blocking|advisory)$")] = Field(
        default="blocking",
        description="A `blocking` rule that names nothing to enforce it weakens the verdict of its feature. An "
        "`advisory` one does not.",
    )
    tests: TestPaths = Field(
        default=(), description="The tests that enforce the rule. A folder or glob stands for the test files in it."
    )
    mechanisms: RepoPaths = Field(
        default=(),
        description="Other files that enforce it, such as a CI workflow. They are shown, and never count as proof.",
    )
    reviewed_because: str = Field(default="", description="Why only a person's review can enforce the rule.")


class Command(Declaration):
    """A command of the product, with the tests that serve as its examples."""

    programs: Names = Field(default=(), description="The programs that have this command.")
    example: TestPaths = Field(
        default=(), description="The tests that run its examples. A folder or glob stands for the test files in it."
    )


class Capability(Declaration):
    """Something that the product can do, with the commands, code and MCP tools that provide it."""

    command: Names = Field(default=(), description="The ids of the commands that provide it.")
    implementation: RepoPaths = Field(
        default=(), description="Its code. Every claim that is implemented there becomes a part of the capability."
    )
    mcp_tool: Names = Field(default=(), description="The names of the MCP tools that provide it.")


class UseCase(Declaration):
    """A task that users carry out, with the commands, rules and claims that it relies on."""

    scenario: RepoPaths = Field(
        default=(), description="The documents that describe it. They are shown, and never count as proof."
    )
    commands: Names = Field(default=(), description="The ids of the commands that it relies on.")
    rules: Names = Field(default=(), description="The ids of the rules that it relies on.")
    claims: Names = Field(default=(), description="The ids of the claims that it relies on.")
    mcp_tools: Names = Field(default=(), description="The names of the MCP tools that it relies on.")


class SubjectsFile(UserWritten):
    """A file that declares features, rules, commands, capabilities and use cases."""

    version: Literal["1"] = Field(default="1", description="The version of the file's format.")
    features: list[Feature] = Field(default_factory=list, description="The features of the product.")
    rules: list[Rule] = Field(default_factory=list, description="The rules that the project holds itself to.")
    commands: list[Command] = Field(default_factory=list, description="The commands of the product.")
    capabilities: list[Capability] = Field(default_factory=list, description="The things that the product can do.")
    use_cases: list[UseCase] = Field(default_factory=list, description="The tasks that users carry out.")


class RuleStanding(StrEnum):
    """Why no test result decides a project rule's verdict: it names a missing path, only files that are not tests, only
    a review, or nothing.
    """

    DANGLING = "dangling"
    GATED = "gated"
    REVIEWED = "reviewed"
    UNPROVEN = "unproven"

    def reads_as(self, *, blocking: bool) -> Part:
        """Return the state that a rule has when no test decides it for this reason, and whether it counts towards the
        state of a feature that lists it.
        """
        return {
            RuleStanding.DANGLING: Part(State.UNRUNNABLE, True),
            RuleStanding.GATED: Part(State.NOT_RUN, True),
            RuleStanding.REVIEWED: Part(State.NO_TEST, False),
            RuleStanding.UNPROVEN: Part(State.NO_TEST, blocking),
        }[self]


class Route(NamedTuple):
    """One test as a claim, rule or command names it, with the paths that its result depends on.

    `via` says what names the test. `runner` is None when no runner owns the path. `cannot_vouch` says why unchanged
    `inputs` would not show that a pass still holds.
    """

    via: str
    path: str | None = None
    case: str = ""
    runner: str | None = None
    identity: str | None = None
    inputs: tuple[str, ...] = ()
    cannot_vouch: str | None = "nothing says which files this test depends on"
    # A misspelled example or header, which must weaken its subject and not drop out of it.
    misnamed: bool = False
    # The cases in it that may be skipped. True is any.
    allowed_skips: bool | tuple[str, ...] = False
    # Its claim's sentence, which a sign-off must have seen.
    wording: str | None = None
    # The line of the comment in the test's file that links it to the claim.
    linked_at: int | None = None
    # Why the comment that names this route cannot be followed.
    unlinked: str | None = None

    @property
    def key(self) -> TestKey | None:
        """The runner, file and case of the test, or None if no runner owns it."""
        return TestKey(self.runner, self.path, self.case) if self.runner and self.path else None


class SubjectFinding(Immutable):
    """A warning or error about how a feature, rule or command is declared, such as that it lists a claim which does not
    exist.
    """

    code: str
    severity: Literal["warning", "error"] = "warning"
    subject: str
    message: str
    # For the committed index, where a line number would be drift.
    indexed_as: Annotated[SkipJsonSchema[str | None], Field(exclude=True)] = None


@dataclass(slots=True)
class Subject:
    """A claim, feature, rule or the like as it is declared, with its tests and the things that it groups. It holds no
    results.
    """

    kind: Kind
    id: str
    file: str
    line: int
    title: str = ""
    status: str = ""
    description: str = ""
    routes: list[Route] = field(default_factory=list)
    members: list[str] = field(default_factory=list)
    mechanisms: list[str] = field(default_factory=list)
    scenarios: list[str] = field(default_factory=list)
    programs: list[str] = field(default_factory=list)
    findings: list[SubjectFinding] = field(default_factory=list)
    alias_of: str | None = None
    standing: RuleStanding | None = None
    standing_detail: str = ""
    blocking: bool = False

    @property
    def key(self) -> str:
        return self.kind.key(self.id)


class IndexedRoute(Document):
    """One test of a claim, rule or command, as the generated and committed index of those lists it."""

    via: str
    test: str | None = None
    path: str | None = None
    category: str | None = None
    inputs: list[str] | None = None


class IndexedSubject(Document):
    """One claim, feature, rule or the like, with its parts and tests, as the generated and committed index lists it."""

    kind: Kind
    id: str
    status: str | None = None
    page: str | None = None
    alias_of: str | None = None
    programs: list[str]
    members: list[str]
    routes: list[IndexedRoute]
    mechanisms: list[str]
    findings: list[SubjectFinding]


class IndexedKind(Document):
    kind: Kind
    section: str | None = None


class IndexedPage(Document):
    kind: Kind
    subject: str
    path: str


class SubjectIndex(Document):
    """The committed JSON file that lists every claim, feature, rule and the like with its page, its parts and its
    tests, and no results.
    """

    schema_name: str = Field(alias="schema")
    generated: str
    generator: dict[str, str]
    route: str
    kinds: list[IndexedKind]
    categories: list[str]
    pages: list[IndexedPage]
    subjects: dict[str, IndexedSubject]
    excluded: list[str] = Field(description="Test files that no route reaches.")


class IndexCheck(Document):
    """The output of `generate site --check`, which passes when `diff` and `problems` are empty."""

    version: Literal[1] = 1
    diff: list[str]
    problems: list[str]
    orphaned_reviews: list[str] = Field(default_factory=list, description="Review files that match no claim.")
