"""The addresses of a repository's commits and files on its forge."""

import re
from dataclasses import dataclass
from urllib.parse import quote

from evidence_site.ci.services.current import FORGES, forge_of
from evidence_site.ci.services.forge import CiPlatform, Remote
from evidence_site.ci.services.github import GITHUB
from evidence_site.model.ledger import CiRun
from evidence_site.model.paths import ROOT

_COMMIT = re.compile(r"[0-9a-f]{7,64}")


@dataclass(frozen=True)
class Website:
    """A commit's name may come from a stored file, so anything but a hex name gets no address."""

    address: str
    forge: CiPlatform

    def commit(self, name: str) -> str | None:
        return self._page("commit", name) if _COMMIT.fullmatch(name) else None

    def comparison(self, earlier: str, later: str) -> str | None:
        named = _COMMIT.fullmatch(earlier) and _COMMIT.fullmatch(later)
        return self._page("compare", f"{earlier}...{later}") if named and earlier != later else None

    def file(self, commit: str, path: str) -> str:
        return self._page("blob", f"{commit}/{quote(path)}")

    def folder(self, commit: str, path: str) -> str:
        return self._page("tree", commit if path == ROOT else f"{commit}/{quote(path)}")

    def _page(self, kind: str, rest: str) -> str:
        return f"{self.address}{self.forge.pages_prefix}/{kind}/{rest}"


def website_of(url: str | None, run: CiRun | None = None, *, configured: bool = False) -> Website | None:
    """From a remote, or from `site.repo_url` with `configured`. None where the host is no known forge."""
    remote = Remote.parse(url or "")
    forge = next((forge for forge in reversed(FORGES) if forge.name in remote.host), None) or forge_of(run)
    # A host without a dot is an alias in someone's ssh settings.
    if remote.host and (configured or ("." in remote.host and (forge or run))):
        return Website(f"{remote.origin}/{remote.path}".rstrip("/"), forge or GITHUB)
    return None


def run_name(run: CiRun) -> str:
    """Such as "CI pipeline 5, attempt 2"."""
    attempt = f", attempt {run.attempt}" if run.attempt > 1 else ""
    return f"CI {(forge_of(run) or GITHUB).run_word} {run.id}{attempt}"
