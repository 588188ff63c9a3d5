"""What the rest of the product asks of a forge."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout

if TYPE_CHECKING:
    from evidence_site.ci.services.service import Search, Service


@dataclass
class Placement:
    """How the workflow fits in with the CI that a project has already."""

    path: str
    # What shows that the project has a Pages site of its own, which a deploy would replace.
    other_site: str | None = None
    # For the forge's template.
    values: dict[str, object] = field(default_factory=dict)
    to_do: list[str] = field(default_factory=list)


class CiPlatform(ABC):
    # Its folder here, and its flag of `init`.
    name: str
    # As stored with each run.
    provider: str
    # "true" inside its CI.
    ci_variable: str
    # Set to the API's address inside its CI, and by users of their own servers.
    api_variable: str
    run_word: str
    # Between a repository's web address and the pages of its commits and files.
    pages_prefix: str
    # Where a project keeps its CI's own files.
    ci_files: str
    # What the maintainer does so that the archive's job may push.
    archive_step = ""

    @abstractmethod
    def hosts(self, host: str) -> bool:
        """Whether this is certainly its host, which may then be sent a token."""

    @abstractmethod
    def run_fields(self) -> dict[str, object]:
        """The fields of a `CiRun`, inside its CI."""

    @abstractmethod
    def default_branch(self) -> str | None:
        """Inside its CI, whose checkout does not record it in git."""

    @abstractmethod
    def client(self, search: "Search") -> "Service": ...

    @abstractmethod
    def place_workflow(self, checkout: Checkout, branch: str) -> Placement: ...

    @abstractmethod
    def first_publication(self, branch: str) -> str:
        """What the maintainer does to have the new workflow deploy."""


def uncommented(data: bytes | None) -> str:
    """A CI file's text, for searching."""
    return re.sub(r"(?m)(?:^|\s)#.*", "", decode(data or b"", "", errors="replace"))
