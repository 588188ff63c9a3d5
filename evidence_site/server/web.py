"""Serves the site's preview and the read-only JSON API on the loopback address."""

import json
import mimetypes
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote

from evidence_site.model.base import Document
from evidence_site.model.errors import BrokenInstall, EvidenceError, Refused, UnknownId, nearest
from evidence_site.model.site_marks import SITE_FOLDER
from evidence_site.render.site.addresses import INDEX
from evidence_site.server import answers
from evidence_site.server.answers import NoArchive
from evidence_site.server.preview import Preview

_LOOPBACK = "127.0.0.1"
# Any port will do, so that a forwarded one works. It is the name that another site's page cannot bear.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?", re.IGNORECASE)
_READING = ("GET", "HEAD")
_API = "/api/v1/evidence"
# Each route's parameter, and what answers it.
_QUESTIONS: dict[str, tuple[str, Callable[..., Document]]] = {
    _API: ("", answers.report),
    f"{_API}/history": ("id", answers.history),
    f"{_API}/spec": ("path", answers.spec),
    f"{_API}/claim": ("id", answers.claim),
    f"{_API}/test": ("id", answers.test),
    f"{_API}/subject": ("key", answers.subject),
}
_WITHOUT_A_PARAMETER = (_API, f"{_API}/history", f"{_API}/spec")
_JSON = "application/json"
# Python's own table, because the system's can call a script plain text.
_TYPES = mimetypes.MimeTypes()


@dataclass(frozen=True)
class _Response:
    status: HTTPStatus
    body: bytes = b""
    content_type: str = "text/plain"
    headers: dict[str, str] = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    """The HTTP server for the repository at `root`."""

    def __init__(self, root: Path, port: int, warn: Callable[[str], None]) -> None:
        self.root = root
        self.preview = Preview(root, warn)
        super().__init__((_LOOPBACK, port), _Handler)

    @property
    def address(self) -> str:
        return f"http://{_LOOPBACK}:{self.server_port}"

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Report an error in a request, unless the browser merely closed the connection."""
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


@contextmanager
def serving(root: Path, port: int, warn: Callable[[str], None] = lambda message: None) -> Iterator[Server]:
    """Bind a server to a port for the length of a `with` block. The caller starts it with `serve_forever`."""
    try:
        server = Server(root, port, warn)
    except OSError as error:
        raise Refused(f"Port {port} cannot be used: {error.strerror}. Name another with --port.") from None
    with server:
        yield server


class _Handler(BaseHTTPRequestHandler):
    """Answers one HTTP request, from the JSON API or from the preview."""

    server: Server
    timeout = 30

    def __getattr__(self, name: str) -> Callable[[], None]:
        """Send every `do_<METHOD>` that the base class looks for to `_respond`."""
        if name.startswith("do_"):
            return self._respond
        raise AttributeError(name)

    def log_message(self, format: str, *args: Any) -> None:
        pass

    def _respond(self) -> None:
        response = self._response()
        textual = response.content_type.startswith("text/")
        headers = {
            "Content-Type": response.content_type + ("; charset=utf-8" if textual else ""),
            "Content-Length": str(len(response.body)),
            "Cache-Control": "no-store",
            "X-Content-Type-Options": "nosniff",
            "Cross-Origin-Resource-Policy": "same-origin",
        }
        self.send_response(response.status)
        for name, value in (headers | response.headers).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(response.body)

    def _response(self) -> _Response:
        """Check the request's host and method, then route it. An expected error becomes an error response."""
        if not _OWN_HOST.fullmatch(",".join(self.headers.get_all("Host", []))):
            return self._error(HTTPStatus.FORBIDDEN, f"This server answers only as {self.server.address}.")
        if self.command not in _READING:
            refusal = self._error(HTTPStatus.METHOD_NOT_ALLOWED, "This server is read-only. Use GET.")
            refusal.headers["Allow"] = ", ".join(_READING)
            return refusal
        path, _, query = self.path.partition("?")
        try:
            return self._answer(path.rstrip("/"), query) if self._is_api else self._page(unquote(path))
        except UnknownId as error:
            return self._error(HTTPStatus.NOT_FOUND, str(error), nearest=error.nearest)
        except NoArchive as error:
            return self._error(HTTPStatus.NOT_FOUND, str(error))
        except (EvidenceError, BrokenInstall, OSError) as error:
            return self._error(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))

    @property
    def _is_api(self) -> bool:
        return self.path.startswith("/api/")

    def _error(self, status: HTTPStatus, message: str, **details: object) -> _Response:
        """Make an error response: JSON for the API, and plain text for a page."""
        if self._is_api:
            return _Response(status, json.dumps({"version": 1, "error": message, **details}).encode() + b"\n", _JSON)
        return _Response(status, f"{message}\n".encode(errors="replace"))

    def _answer(self, path: str, query: str) -> _Response:
        """Answer a request to the JSON API."""
        if path not in _QUESTIONS:
            routes = nearest(path, _QUESTIONS, cutoff=0)
            return self._error(HTTPStatus.NOT_FOUND, "The API has no such address.", nearest=routes)
        parameter, ask = _QUESTIONS[path]
        values = parse_qs(query, keep_blank_values=True).get(parameter, []) if parameter else []
        if not all(values) or len(values) > 1 or not (values or path in _WITHOUT_A_PARAMETER):
            return self._error(HTTPStatus.BAD_REQUEST, f"Give `{parameter}` once, as in {path}?{parameter}=...")
        return _Response(HTTPStatus.OK, ask(self.server.root, *values).to_json().encode(), _JSON)

    def _page(self, path: str) -> _Response:
        """Serve a file of the preview, redirecting a folder's address to the form that ends in a slash."""
        preview, start = self.server.preview, f"/{SITE_FOLDER}/"
        if path in ("/", f"/{INDEX}", f"/{SITE_FOLDER}"):
            return _Response(HTTPStatus.FOUND, headers={"Location": start})
        file = path.removeprefix(start) + (INDEX if path.endswith("/") else "")
        if (body := preview.read(file)) is not None:
            return _Response(HTTPStatus.OK, body, _TYPES.guess_type(file)[0] or "application/octet-stream")
        if preview.read(f"{file}/{INDEX}") is not None:
            return _Response(HTTPStatus.FOUND, headers={"Location": quote(f"{path}/")})
        if claim := re.fullmatch(f"/{SITE_FOLDER}/claims/([^/]+)/?", path):
            # An unknown claim raises, with the nearest ids.
            answers.claim(self.server.root, claim[1])
        return self._error(HTTPStatus.NOT_FOUND, f"There is no such page. The site starts at /{SITE_FOLDER}/.")
