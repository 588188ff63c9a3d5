"""Works out the URL from which a generated CI workflow installs evidence-site.

It is on no package index, so a bare name would install a stranger's package.
"""

import json
import re
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from urllib.parse import urlsplit, urlunsplit
from urllib.request import url2pathname

import evidence_site
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.project.checkout import Checkout
from evidence_site.project.git import Git

_PINNED = re.compile(r"git\+.*@(?:[0-9a-f]{40}|[0-9a-f]{64})(?:#.*)?")
_SCP_STYLE = re.compile(r"([\w.-]+@[\w.-]+):/?(.+)")
_FORM = "git+https://HOST/OWNER/evidence-site@COMMIT"


def installed_source() -> str | None:
    """Return a URL from which pip can install exactly the running code, or None if that is not known."""
    with suppress(metadata.PackageNotFoundError, ValueError, KeyError, EvidenceError):
        origin = json.loads(metadata.distribution("evidence-site").read_text("direct_url.json") or "{}")
        url, folder = urlsplit(origin["url"]), origin.get("subdirectory", "")
        commit = origin["vcs_info"]["commit_id"] if origin.get("vcs_info", {}).get("vcs") == "git" else None
        if url.scheme == "file":
            return _through_clone(Path(url2pathname(url.path), folder), commit)
        if commit:
            return _pinned(origin["url"], commit, folder)
        # A query may be a secret, and without it the address may be another file's.
        if "archive_info" in origin and url.scheme == "https" and not url.query:
            digest = origin["archive_info"].get("hashes", {}).get("sha256")
            fragment = "&".join(
                f"{key}={value}" for key, value in (("sha256", digest), ("subdirectory", folder)) if value
            )
            return urlunsplit(("https", url.netloc.rpartition("@")[2], url.path, "", fragment))
    return None


def _pinned(url: str, commit: str, folder: str) -> str:
    """Make pip's URL for one commit of a git repository, and for a folder inside it if one is given."""
    return _as_git_url(f"{url.rstrip('/')}@{commit}" + (f"#subdirectory={folder}" if folder else ""))


def _through_clone(folder: Path, commit: str | None) -> str | None:
    """Return pip's URL for the remote of a local clone, or None unless that remote has the installed commit."""
    checkout = Checkout(Git.discover(folder))
    inside = folder.resolve().relative_to(checkout.root)
    commit = commit or (checkout.head if _holds_this_code(checkout, inside) else None)
    if not commit or not checkout.git.is_pushed(commit):
        return None
    source = _pinned(checkout.git.remote_url() or "", commit, "/".join(inside.parts))
    return source if "." in (urlsplit(source).hostname or "") else None


def _holds_this_code(checkout: Checkout, inside: Path) -> bool:
    """Whether the clone's HEAD has the same code as the running installation.

    The clone may have had edits when it was installed, or have moved on since.
    """
    package, committed = Path(evidence_site.__file__).parent, checkout.committed
    for name in (package.name, "templates", "static", "schemas"):
        # A wheel carries the other folders inside the package.
        installed = package / name if (package / name).is_dir() else package.with_name(name)
        paths = committed.files.within((inside / name).as_posix())
        for path in paths:
            file = installed / Path(path).relative_to(inside / name)
            if not file.is_file() or file.read_bytes().splitlines() != (committed.read(path) or b"").splitlines():
                return False
        if not paths:
            return False
    return True


def given_source(given: str) -> str:
    """Check the value of `--source`, and return it as a URL for pip, without credentials.

    It is pinned to a commit where that can be known here. A path stays as it is.
    """
    given = given.strip()
    if not given.isprintable() or "$" in given:
        raise Refused(f"--source holds a `$` or a control character. Give it as {_FORM}")
    if given.startswith((".", "/")):
        return given
    url, installed = _as_git_url(given), installed_source() or ""
    parts = urlsplit(url)
    if "@" in parts.path:
        return url
    if installed.rpartition("@")[0].removesuffix(".git") == url.removesuffix(".git"):
        return installed
    if parts.scheme == "git+file":
        with suppress(EvidenceError):
            commit = Git.discover(Path(url2pathname(parts.path))).resolve("HEAD")
            return f"{url}@{commit}" if commit else url
    return url


def _as_git_url(given: str) -> str:
    """Rewrite a git address as a `git+` URL without credentials. An SSH address becomes HTTPS."""
    scp = _SCP_STYLE.fullmatch(given)
    try:
        parts = urlsplit(f"ssh://{scp[1]}/{scp[2]}" if scp else given.removeprefix("git+"))
    except ValueError:
        parts = urlsplit("")
    scheme, host = parts.scheme, parts.netloc.rpartition("@")[2]
    if scheme not in ("https", "http", "ssh", "file") or not parts.path.strip("/"):
        raise Refused(f"--source is neither a git URL nor a path that starts with `.` or `/`. Give it as {_FORM}")
    if scheme == "ssh":
        # CI has no key.
        scheme, host = "https", parts.hostname or ""
    return "git+" + urlunsplit((scheme, host, parts.path.rstrip("/"), "", parts.fragment))


def remaining_step(source: str | None) -> str | None:
    """Say what the maintainer must still do to a workflow's install URL, or return None if it is complete."""
    if not source:
        return f"fill in where CI installs evidence-site from, as {_FORM}"
    if source.startswith("git+") and not _PINNED.fullmatch(source):
        return "end this URL with @ and a full commit id, so that CI always installs the same code"
    return None
