"""A repository's address on a hosting service, and the errors that come of asking that service."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from evidence_site.model.errors import Missing, Refused


class Expired(Refused):
    """The CI service has deleted an artifact, as it does with each one after some days."""


class ServiceError(Missing):
    """The CI service could not be queried. No older artifact is used instead, as a newer one may have failed."""


class Remote(NamedTuple):
    """The host and path of a repository, parsed from the URL of a git remote."""

    host: str = ""
    # Such as "acme/app".
    path: str = ""
    # The scheme, host and port of its web pages.
    origin: str = ""

    @classmethod
    def parse(cls, url: str) -> "Remote":
        """Parse an https, ssh or `user@host:path` address. A local folder or an invalid URL gives empty fields."""
        # Up to the last `@`, because a password may hold any character.
        url = re.sub(r"(?<=://).*@", "", url.strip())
        try:
            parts = urlsplit(url if "://" in url or ":" not in url else "ssh://" + url.replace(":", "/", 1))
        except ValueError:
            return cls()
        if not parts.hostname or parts.scheme not in ("http", "https", "ssh", "git"):
            return cls()
        path = parts.path.strip("/").removesuffix(".git")
        if parts.scheme.startswith("http"):
            return cls(parts.hostname, path, f"{parts.scheme}://{parts.netloc}")
        return cls(parts.hostname, path, "https://" + re.sub(r"^(?:alt)?ssh\.", "", parts.hostname))
