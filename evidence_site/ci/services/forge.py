"""The interface that each code hosting service (a forge, such as GitHub) implements."""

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
    """Where to write the generated CI workflow, and how it fits in with the CI that the project has already."""

    path: str
    # What shows that the project has a Pages site of its own, which a deploy would replace.
    other_site: str | None = None
    # For the forge's template.
    values: dict[str, object] = field(default_factory=dict)
    to_do: list[str] = field(default_factory=list)


class CiPlatform(ABC):
    """A code hosting service with its own CI, such as GitHub or GitLab."""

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
        """Whether a host name certainly belongs to this service, so that it may be sent the service's token."""

    @abstractmethod
    def run_fields(self) -> dict[str, object]:
        """Read the fields of a `CiRun` from the environment of a job in this service's CI."""

    @abstractmethod
    def default_branch(self) -> str | None:
        """Read the repository's default branch from a CI job's environment, as its clone does not record it."""

    @abstractmethod
    def client(self, search: "Search") -> "Service": ...

    @abstractmethod
    def place_workflow(self, checkout: Checkout, branch: str) -> Placement: ...

    @abstractmethod
    def first_publication(self, branch: str) -> str:
        """Return the instruction that tells the maintainer how to get the site deployed for the first time."""


def uncommented(data: bytes | None) -> str:
    """Decode a CI configuration file and strip its `#` comments, so that a search finds only real settings."""
    return re.sub(r"(?m)(?:^|\s)#.*", "", decode(data or b"", "", errors="replace"))
