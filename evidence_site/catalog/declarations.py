"""What a repository's maintainers have written down: its settings, its claims, and the tests behind each claim."""

from collections.abc import Mapping
from dataclasses import dataclass

from evidence_site.model.config import Config
from evidence_site.model.ledger import TestKey
from evidence_site.model.subjects import Route
from evidence_site.project.claims import Claims
from evidence_site.runners.registry import Runners


@dataclass(frozen=True)
class Declarations:
    """The settings, runners and claims of one revision, all loaded. It knows nothing of git or of test results."""

    config: Config
    runners: Runners
    claims: Claims
    # The tests of each claim, by the claim's id.
    routes: Mapping[str, list[Route]]

    def tests_of(self, claim_id: str) -> list[TestKey]:
        """Return those of a claim's tests that a runner owns, each once."""
        return list(dict.fromkeys(route.key for route in self.routes[claim_id] if route.key))
