"""Defines all the data that a site is rendered from: the verdicts, and the excerpts, history and theme beside them."""

import base64
from typing import Annotated

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer

from evidence_site.model.archive import Changes, Release
from evidence_site.model.artifact import Manifest, PublicationState
from evidence_site.model.assessment import Assessment
from evidence_site.model.base import Document
from evidence_site.model.history import ArchivedRuns
from evidence_site.model.ledger import Execution
from evidence_site.model.runs import CaseResult, RunRecord
from evidence_site.model.specs import Piece

Bytes = Annotated[
    bytes,
    PlainSerializer(base64.b64encode, when_used="json"),
    BeforeValidator(lambda given: base64.b64decode(given) if isinstance(given, str) else given),
]


class Website(Document):
    """The address at which a repository is hosted, and the files that the pages can link to there."""

    address: str | None = None
    # Between the address and `/blob`, `/commit` and the like.
    pages_prefix: str = ""
    commit: str | None = None
    files: list[str] = Field(default_factory=list)
    # None for one that is not checked out at the commit that this repository pins.
    submodules: dict[str, "Website | None"] = Field(default_factory=dict)


class PublishedRun(Document):
    """The CI run that the site reports on: its manifest, results, failures and downloadable files."""

    manifest: Manifest
    record: RunRecord | None
    rows: list[Execution]
    failed_cases: list[CaseResult]
    files: dict[str, Bytes]


class Excerpt(Document):
    """Some lines of a tracked file, to show on a page. If it has no `text`, `remark` may say why."""

    model_config = ConfigDict(frozen=True)

    path: str
    name: str = ""
    # None for the whole file.
    line: int | None = None
    text: str | None = None
    remark: str = ""
    # The test was seen to execute this very text.
    ran: bool = False
    # What it is to the test, such as "fixture".
    role: str = ""
    # Of a passage of a document, which is shown as prose.
    html: str | None = None

    def holds(self, path: str, line: int) -> bool:
        """Tell whether this excerpt includes that line of that file."""
        first = self.line or 1
        return path == self.path and self.text is not None and first <= line <= first + self.text.count("\n")


class Excerpts(Document):
    """The pieces of source code or documents that a page shows, and how many more were left out."""

    shown: list[Excerpt] = Field(default_factory=list)
    more: int = 0


class FileDiff(Document):
    """How one file, function or part of a claim has changed since a test ran, or since a reviewer approved it."""

    path: str
    lines: list[str] = Field(description="Of a unified diff.")
    cut: bool = False
    deleted: bool = False


class Exhibit(Document):
    """The source shown on one claim's page: the specification's passages, the tests, the code, and what changed."""

    passages: Excerpts
    tests: Excerpts
    # The helpers, fixtures and constants of the test side that the tests use.
    helpers: Excerpts
    code: Excerpts
    # Those of the code, which the code or the tests use.
    constants: Excerpts
    # For a claim that needs a review: how its promise and its test side differ from the accepted ones.
    since_accepted: list[FileDiff]
    diffs: list[FileDiff]
    more_diffs: int
    # Files that are shown, and have changed since the test ran.
    newer_than_run: list[str]


class SinceRelease(Document):
    """What changed in the claims since the release with this name."""

    name: str
    changes: Changes


class StoredRelease(Document):
    """One release from the archive, with the files that the site offers for download."""

    release: Release
    # None where the site may not publish it.
    zip: Bytes | None
    export: Bytes | None
    # It carries a signature, from when it was frozen or from later.
    signed: bool = False
    since: SinceRelease | None = None


class Releases(Document):
    """All the releases in the archive, for the Releases page."""

    newest_first: list[StoredRelease] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list, description="On each that cannot be read.")
    # From the nearest release to the published commit.
    today: SinceRelease | None = None


class OwnPage(Document):
    """A Markdown page that the user wrote in site/content."""

    text: str
    title: str = ""
    problem: str | None = None


class ThemeFiles(Document):
    """The user's own templates, static files and pages, each by its name in its folder."""

    templates: dict[str, str] = Field(default_factory=dict)
    static: dict[str, Bytes] = Field(default_factory=dict)
    content: dict[str, OwnPage] = Field(default_factory=dict)


class ComponentFacts(Document):
    """The version at which an included repository (a component) is pinned, and the state of its evidence."""

    # The folder of its submodule, or else the file of its release.
    path: str | None
    release: str | None
    commit: str | None
    state: PublicationState
    failures: list[str]
    doubts: list[str]


class SiteData(Document):
    """Everything that is needed to render a site, with no access to the repository."""

    assessment: Assessment
    source: bool = False
    website: Website = Field(default_factory=Website)
    # What each CI service calls a run.
    run_words: dict[str, str] = Field(default_factory=dict)
    run: PublishedRun | None = None
    # By test identity, with failures first.
    cases: dict[str, list[CaseResult]] = Field(default_factory=dict)
    deleted: list[str] = Field(default_factory=list, description="Changed inputs that are no longer there.")
    exhibits: dict[str, Exhibit] = Field(default_factory=dict)
    # The specifications, by path. They are source.
    documents: dict[str, list[Piece]] = Field(default_factory=dict)
    archive_branch: str = ""
    archived: ArchivedRuns | None = None
    releases: Releases = Field(default_factory=Releases)
    # The release that this is the export of.
    frozen: Release | None = None
    theme: ThemeFiles = Field(default_factory=ThemeFiles)
    component_facts: dict[str, ComponentFacts] = Field(default_factory=dict)
    # Only of those that could be read.
    components: dict[str, "SiteData"] = Field(default_factory=dict)
