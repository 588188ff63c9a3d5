"""An HTTP client for the CI services' APIs. It limits time and size, and sends the token to the API's host only."""

import ipaddress
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from time import sleep
from typing import TypeVar

import click
import httpx
import tenacity
from pydantic import TypeAdapter, ValidationError

from evidence_site import __version__
from evidence_site.ci.services.remote import Expired, ServiceError
from evidence_site.model.errors import Refused
from evidence_site.model.limits import MIB
from evidence_site.model.words import cut

ARCHIVE_BYTES = 100 * MIB
ATTEMPTS = 4
SILENCE_SECONDS = 20.0
RESPONSE_SECONDS = 300.0
# For all of one fetch together.
WAITING_SECONDS = 300.0
PAGES = 300
PAGE_BYTES = 16 * MIB
REDIRECTS = 5

_FIRST_PAUSE_SECONDS = 0.5
_RATE_LIMIT_SECONDS = 60.0
_PROGRESS_FROM_BYTES = MIB
_QUERY = re.compile(r"\?\S+")

Shape = TypeVar("Shape")


class NotFound(ServiceError):
    """The API answered 404. Some callers expect that, and catch it."""


@dataclass(frozen=True)
class Access:
    """The address and credentials of a CI service's API, with advice to show when they do not work."""

    service: str
    base_url: str
    token: str
    # Those that carry the token. They go to the API's own host only.
    headers: Mapping[str, str]
    # What to do when the token is refused, and when the repository is not found.
    token_remedy: str
    address_remedy: str


@dataclass(frozen=True)
class _Reply:
    response: httpx.Response
    body: bytes
    from_api: bool


class _TemporaryFailure(Exception):
    """A temporary failure that is worth a retry, after `wait` seconds if the service named a time."""

    def __init__(self, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.wait = wait


class _TruncatedResponse(_TemporaryFailure):
    """A response ended before its whole body had arrived."""


def check_archive_size(size: int) -> None:
    """Raise Refused if an artifact's zip of this many bytes is over the limit."""
    if size > ARCHIVE_BYTES:
        raise Refused(
            f"it is larger than the limit of {ARCHIVE_BYTES // MIB} MiB. "
            "Upload only the folder that `evidence-site collect` wrote."
        )


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def checked_address(text: str, relative_to: httpx.URL | None = None) -> httpx.URL:
    """Parse a URL and strip its credentials. Raises ServiceError unless it is https, or http on loopback."""
    try:
        url = httpx.URL(text) if relative_to is None else relative_to.join(text)
    except (httpx.InvalidURL, ValueError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise ServiceError(
            "The API's address is not a valid URL. GITHUB_API_URL and CI_API_V4_URL start with https://."
        )
    if url.scheme == "http" and not is_loopback(url.host):
        raise ServiceError(f"http://{url.host} is refused: plain HTTP is for loopback only. Use https.")
    return url.copy_with(userinfo=b"")


class Api:
    """A connection to one CI service's API, which retries temporary failures and waits out rate limits."""

    def __init__(self, access: Access, tell: Callable[[str], None]) -> None:
        if not re.fullmatch(r"[!-~]+", access.token):
            raise ServiceError(f"The token holds a space or a character that no token has. {access.token_remedy}")
        self._access = access
        self._tell = tell
        self._base = checked_address(access.base_url.rstrip("/") + "/")
        self._waited = 0.0
        try:
            self._client = httpx.Client(
                headers={"User-Agent": f"evidence-site/{__version__}"},
                timeout=SILENCE_SECONDS,
                # A proxy would see a loopback request, token and all, in the clear.
                trust_env=self._base.scheme == "https",
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL):
            raise ServiceError(
                "The proxy or certificate settings cannot be used. Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE."
            ) from None

    def close(self) -> None:
        self._client.close()

    def get(self, shape: type[Shape], path: str) -> Shape:
        """Request an API path, and parse the JSON response as the type `shape`."""
        return self._parse(shape, self._answer(self._base.join(path)))

    def pages(self, shape: type[Shape], path: str, **query: str) -> Iterator[tuple[Shape, bool]]:
        """Yield each page of a paginated list, parsed as `shape`, and whether more follow. It is lazy."""
        url = self._base.join(path).copy_merge_params({**query, "per_page": "100"})
        for _ in range(PAGES):
            reply = self._answer(url)
            following = self._next_page(reply.response)
            yield self._parse(shape, reply), following is not None
            if following is None:
                return
            url = following
        raise ServiceError(
            f"{self._access.service}'s list goes on past the limit of {PAGES} pages. Keep artifacts for fewer days."
        )

    def download(self, path: str) -> bytes:
        """Download an artifact's zip. Raises Refused if this one is expired, truncated or too large."""
        try:
            reply = self._retried(self._base.join(path), ARCHIVE_BYTES)
        except _TruncatedResponse:
            raise Refused(f"its download was truncated {ATTEMPTS} times. Try again, or run CI again.") from None
        if reply.response.status_code in (404, 410):
            raise Expired("it has expired or was deleted. Run CI again on this commit.")
        self._require_success(reply)
        check_archive_size(len(reply.body))
        return reply.body

    def _answer(self, url: httpx.URL) -> _Reply:
        """Request a URL with retries, and raise ServiceError unless the response is a success."""
        try:
            reply = self._retried(url, PAGE_BYTES)
        except _TruncatedResponse as fault:
            raise self._given_up(fault) from None
        self._require_success(reply)
        return reply

    def _parse(self, shape: type[Shape], reply: _Reply) -> Shape:
        try:
            return TypeAdapter(shape).validate_json(reply.body)
        except ValidationError:
            raise ServiceError(
                f"The answer from {self._base.host} is not what {self._access.service}'s API gives. "
                + self._access.address_remedy
            ) from None

    def _next_page(self, response: httpx.Response) -> httpx.URL | None:
        if link := response.links.get("next"):
            url = checked_address(link["url"], response.url)
            if not self._is_api(url):
                raise ServiceError(f"The next page is on another host than the API. {self._access.address_remedy}")
            return url
        number = response.headers.get("x-next-page")
        return response.url.copy_set_param("page", number) if number else None

    def _is_api(self, url: httpx.URL) -> bool:
        return (url.scheme, url.host, url.port) == (self._base.scheme, self._base.host, self._base.port)

    def _retried(self, url: httpx.URL, limit: int) -> _Reply:
        """Request a URL, and retry on temporary failures. At most about `limit` bytes are read.

        Each try starts at the API again, because a signed download address is valid for a minute only.
        """
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_TemporaryFailure),
            stop=tenacity.stop_after_attempt(ATTEMPTS),
            wait=_pause,
            sleep=sleep,
            before_sleep=self._before_waiting,
            reraise=True,
        )
        try:
            return retrying(self._try, url, limit)
        except _TruncatedResponse:
            raise
        except _TemporaryFailure as fault:
            raise self._given_up(fault) from None

    def _given_up(self, fault: _TemporaryFailure) -> ServiceError:
        return ServiceError(f"{fault}, {ATTEMPTS} times. Check the network and the service, then try again.")

    def _before_waiting(self, state: tenacity.RetryCallState) -> None:
        """Tell the user about the coming retry, or raise ServiceError if the total wait would pass its limit."""
        fault, seconds = _fault_of(state), state.upcoming_sleep
        self._waited += seconds
        if self._waited > WAITING_SECONDS:
            raise ServiceError(
                f"{fault}, and a fetch waits {WAITING_SECONDS:g} s at most. Try again in {seconds:,.0f} s."
            )
        self._tell(f"{fault}. Trying again in {seconds:g} s.")

    def _try(self, url: httpx.URL, limit: int) -> _Reply:
        """Make one attempt at a request, following redirects. The token is dropped once one leaves the API's host."""
        # httpx would follow these itself, but it would hand GitLab's token header on to the storage host.
        from_api = True
        for _ in range(REDIRECTS + 1):
            from_api = from_api and self._is_api(url)
            reply = _in_time(self._send, url, limit, from_api)
            if not reply.response.has_redirect_location:
                break
            url = checked_address(reply.response.headers["location"], url)
        if (wait := _rate_limit_wait(reply)) is not None:
            raise _TemporaryFailure(f"{self._access.service}'s rate limit is used up", wait)
        if reply.response.is_server_error:
            raise _TemporaryFailure(f"{url.host} answered {reply.response.status_code}")
        return reply

    def _send(self, url: httpx.URL, limit: int, from_api: bool) -> _Reply:
        request = self._client.build_request("GET", url, headers=self._access.headers if from_api else None)
        response = None
        try:
            with closing(self._client.send(request, stream=True)) as response:
                return _Reply(response, _read(response, limit), from_api)
        except httpx.TimeoutException:
            raise _TemporaryFailure(f"{url.host} timed out") from None
        except (httpx.RequestError, httpx.InvalidURL) as error:
            if response is not None:
                raise _TruncatedResponse(f"The answer from {url.host} was truncated") from None
            cause = str(error) if isinstance(error, httpx.ConnectError) else type(error).__name__
            raise _TemporaryFailure(f"Could not reach {url.host} ({self._without_secrets(cause)})") from None

    def _require_success(self, reply: _Reply) -> None:
        """Raise ServiceError, with advice that fits the status, unless the response is a success."""
        access, status = self._access, reply.response.status_code
        if reply.response.is_success:
            return
        if not reply.from_api:
            # Storage repeats the signed address in its errors, so its words are left out.
            raise ServiceError(f"{access.service}'s storage refused the download with {status}. Try again.")
        said = f"{status}{self._message_in(reply)}"
        if status in (401, 403):
            raise ServiceError(f"{access.service} refused the token ({said}). {access.token_remedy}")
        if status == 404:
            raise NotFound(
                f"{access.service} has no such repository, or the token may not see it ({said}). "
                f"{access.address_remedy} {access.token_remedy}"
            )
        step = "Upgrade evidence-site." if status in (400, 410) else access.address_remedy
        raise ServiceError(f"{access.service} answered {said}. {step}")

    def _message_in(self, reply: _Reply) -> str:
        with suppress(ValidationError, KeyError):
            message = TypeAdapter(dict[str, object]).validate_json(reply.body)["message"]
            return f": {cut(self._without_secrets(str(message)), 200)}"
        return ""

    def _without_secrets(self, text: str) -> str:
        return _QUERY.sub("", text.replace(self._access.token, "***"))


def _in_time(ask: Callable[..., _Reply], *arguments: object) -> _Reply:
    """Call `ask` in a thread, and raise ServiceError if it has not returned within the limit for one response.

    httpx limits only each wait for a byte, so a response that trickles in would never end.
    """
    answer: Future[_Reply] = Future()

    def work() -> None:
        try:
            answer.set_result(ask(*arguments))
        except Exception as error:
            answer.set_exception(error)

    deadline = time.monotonic() + RESPONSE_SECONDS
    threading.Thread(target=work, daemon=True).start()
    if not wait([answer], RESPONSE_SECONDS).done or time.monotonic() > deadline:
        raise ServiceError(f"An answer took longer than the limit of {RESPONSE_SECONDS:g} s. Try again.")
    return answer.result()


def _read(response: httpx.Response, limit: int) -> bytes:
    """Read a response's body, with a progress bar. It stops just past `limit` bytes, so the caller sees the excess."""
    body = bytearray()
    announced = response.headers.get("content-length", "")
    length = int(announced) if announced.isdecimal() else 0
    hidden = length < _PROGRESS_FROM_BYTES or not sys.stderr.isatty()
    with click.progressbar(length=length, label="Downloading", hidden=hidden, file=sys.stderr) as bar:
        for chunk in response.iter_bytes():
            body += chunk
            bar.update(len(chunk))
            if len(body) > limit:
                break
    return bytes(body)


def _rate_limit_wait(reply: _Reply) -> float | None:
    """Return the seconds to wait if the response says that a rate limit was hit, and otherwise None."""
    status, headers = reply.response.status_code, reply.response.headers
    if status not in (403, 429):
        return None
    after, reset = headers.get("retry-after", ""), headers.get("x-ratelimit-reset", "")
    if after.isdecimal():
        return float(after)
    if headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(float(reset) - int(time.time()), 1.0)
    return _RATE_LIMIT_SECONDS if status == 429 or b"rate limit" in reply.body.lower() else None


def _fault_of(state: tenacity.RetryCallState) -> _TemporaryFailure:
    fault = state.outcome and state.outcome.exception()
    assert isinstance(fault, _TemporaryFailure)
    return fault


def _pause(state: tenacity.RetryCallState) -> float:
    """Return the seconds to wait before a retry: what the service asked for, or else an exponential backoff."""
    wait = _fault_of(state).wait
    return tenacity.wait_exponential(_FIRST_PAUSE_SECONDS)(state) if wait is None else wait
