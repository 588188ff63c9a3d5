"""Works out the web address at which a repository's commits and files can be browsed."""

from evidence_site.ci.services.current import FORGES, forge_of
from evidence_site.ci.services.github import GITHUB
from evidence_site.ci.services.remote import Remote
from evidence_site.model.ledger import CiRun
from evidence_site.model.site_data import Website


def website_of(url: str | None, run: CiRun | None = None, *, configured: bool = False) -> Website:
    """Return the repository's website for a remote's URL. It has no address if the host is not recognised.

    With `configured`, the URL is the user's own `site.repo_url`, and any host is accepted.
    """
    remote = Remote.parse(url or "")
    forge = next((forge for forge in reversed(FORGES) if forge.name in remote.host), None) or forge_of(run)
    # A host without a dot is an alias in someone's ssh settings.
    if remote.host and (configured or ("." in remote.host and (forge or run))):
        return Website(
            address=f"{remote.origin}/{remote.path}".rstrip("/"), pages_prefix=(forge or GITHUB).pages_prefix
        )
    return Website()
