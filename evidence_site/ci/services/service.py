"""The base class and shared types of the clients that search a CI service for artifacts."""

import os
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NoReturn

from evidence_site.ci.services.remote import Remote, ServiceError
from evidence_site.ci.services.transport import Access, Api
from evidence_site.model.errors import Refused
from evidence_site.project.checkout import Checkout

DOWNLOADS = 25


@dataclass(frozen=True)
class Search:
    """What to look for on a CI service: which repository, branch, workflow and artifact name."""

    checkout: Checkout
    remote: Remote
    artifact: str
    branch: str
    workflow: str | None
    # Told of each wait, and of each step.
    warn: Callable[[str], None]
    progress: Callable[[str], None]
    # The CI's own variables then name another repository.
    is_component: bool = False

    def repository(self, variable: str) -> str:
        """Return the repository's name on the service, from the environment variable or else from the remote."""
        return (not self.is_component and os.environ.get(variable)) or self.remote.path


@dataclass(frozen=True)
class Upload:
    """An artifact that a CI service lists, or a placeholder for one that a finished run should have left."""

    label: str
    commit: str
    # Compared among the uploads of one commit only. The greatest is the newest.
    age: tuple[str, int]
    # The zip archive. Raises Refused if the fault lies with this one upload.
    download: Callable[[], bytes]

    @classmethod
    def lacking(cls, label: str, commit: str, age: tuple[str, int], cause: str) -> "Upload":
        """Make a placeholder for a run's missing artifact. Downloading it raises Refused with `cause`."""

        def refuse() -> NoReturn:
            raise Refused(f"{cause}. Run CI again on this commit.")

        return cls(label, commit, age, refuse)


class Service(ABC):
    """A client that lists and downloads one repository's artifacts on a CI service."""

    def __init__(self, search: Search, access: Access) -> None:
        self.search = search
        self.api = Api(access, search.warn)
        # How many were left out, by the reason.
        self.left_out: Counter[str] = Counter()
        self._downloads = 0

    @abstractmethod
    def uploads(self) -> Iterator[list[Upload]]:
        """Yield the artifacts of the CI runs that count as evidence, one list for each commit, nearest to HEAD first.

        Raises ServiceError if the service cannot be queried.
        """

    @abstractmethod
    def looked_for(self) -> str:
        """Return a sentence that says what was searched for, to show when nothing was found."""

    def download(self, label: str, path: str) -> bytes:
        """Download an artifact's zip from an API path. Raises ServiceError past the limit on downloads."""
        self._downloads += 1
        if self._downloads > DOWNLOADS:
            raise ServiceError(
                f"{DOWNLOADS} downloads, which is the limit, gave only expired or unusable artifacts. "
                "Run CI again, and check that `ci.artifact` names what `evidence-site collect` wrote."
            )
        self.search.progress(f"Downloading {label.lower()}.")
        return self.api.download(path)
