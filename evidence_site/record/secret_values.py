"""Decides what is a secret: the value of a variable with a telling name, a part of one, or text of a known shape."""

import io
import json
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from urllib.parse import unquote

from evidence_site.model import limits
from evidence_site.model.text import decode
from evidence_site.project.checkout import Checkout
from evidence_site.project.files import read_bytes

_SECRET_NAME = re.compile(
    r"TOKEN|SECRET|PASSW|PASSPHRASE|CREDENTIAL|PRIVATE|APIKEY|WEBHOOK|CONNECTION_?STRING|AUTHORI[SZ]ATION"
    r"|(?:^|_)(?:KEYS?|PASS|PAT|AUTH|DSN|JWT|COOKIE|SALT|BEARER|SIG|SIGNATURE)(?:_|$)|_PWD$",
    re.IGNORECASE,
)
# These say where a secret is, or what it is called.
_ABOUT_A_SECRET = re.compile(r"_(?:FILE|PATH|DIR|SOCK|NAME)$|^GIT_CONFIG_KEY_", re.IGNORECASE)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[-. ]")
_DOTENV_NAME = re.compile(r"\.envrc|\.env(?:[.-].+)?|.+\.env")
_DOTENV_SAMPLE = re.compile(r"example|sample|template|\.dist$")

_URL_PASSWORD = re.compile(r"://[^/@:\s]*:([^/\s]+)@")
_URL_TOKEN = re.compile(r"https?://([^/@:\s]+)(?::|:x-oauth-basic)?@")
_AFTER_SCHEME = re.compile(r"\b(?:Bearer|Basic|Token) +(\S+)", re.IGNORECASE)
# As in a URL's query, a cookie or a connection string.
_ASSIGNMENT = re.compile(r"(?<![\w-])([\w-]+)=([^\s;&]+)")

# Group 1 is the secret. Each starts with fixed text, which keeps the search of a large report fast.
_TOKEN_SHAPES = [
    re.compile(shape)
    for shape in (
        rb"(gh[pousr]_[A-Za-z0-9]{30,})",
        rb"(github_pat_\w{30,})",
        rb"(gl(?:pat|dt|rt|cbt|ptt)-[\w.-]{20,})",
        rb"(A[KS]IA[A-Z0-9]{16})\b",
        rb"(AIza[\w-]{35})",
        rb"(xox[abeprs]-[A-Za-z0-9-]{20,})",
        rb"(sk_(?:live|test)_[A-Za-z0-9]{16,})",
        rb"(rk_live_[A-Za-z0-9]{16,})",
        rb"(sk-(?:ant|proj)-[\w-]{30,})",
        rb"(npm_[A-Za-z0-9]{36,})",
        rb"(pypi-Ag[\w-]{50,})",
        rb"(hf_[A-Za-z0-9]{34,})",
        rb"(eyJ[\w-]{10,2000}\.eyJ[\w-]{10,}\.[\w-]{10,})",
        rb"Bearer (?!MASKED_)(?=[A-Za-z_.~+/-]{0,200}\d)([\w.~+/-]{16,}=*)",
        rb"Authorization\W{1,8}Basic (?!MASKED_)([A-Za-z0-9+/]{12,}=*)",
        rb"://[\w.%-]{0,200}:(?!MASKED_)([\w.~%!$*+=-]{8,})@",
    )
]
_KEY_HEADER = re.compile(rb"-----BEGIN [A-Z ]{0,20}PRIVATE KEY[A-Z ]{0,10}-----")
# Between a key's lines stand line ends, raw or escaped, and the marks that runners put in front of a line.
_KEY_GAP = rb"(?:\\+[nr]|&#\w+;|&quot;|[E#+|-](?=\s)|[\s'\"]){1,60}"
_KEY_LINE = re.compile(_KEY_GAP + rb"([A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/=]+(?=" + _KEY_GAP + rb"-----END))")


def is_dotenv_file(path: str) -> bool:
    """Tell whether this is a file of variables that tests may load, such as `.env` or `.env.local`."""
    name = PurePosixPath(path).name
    return bool(_DOTENV_NAME.fullmatch(name)) and not _DOTENV_SAMPLE.search(name)


def variables_of(checkout: Checkout) -> Iterator[tuple[str, str]]:
    """Yield the variables of the checkout's dotenv files. Tests load these, so our own environment lacks them."""
    paths = (path for path in (*checkout.git.ignored(), *checkout.files) if ".env" in path and is_dotenv_file(path))
    for path in paths:
        # A virtual environment may be called `.env` too, and a pipe of that name would never end.
        if not (checkout.root / path).is_file():
            continue
        from dotenv import dotenv_values

        logging.getLogger("dotenv").setLevel(logging.ERROR)
        text = decode(read_bytes(checkout.root / path, limits.TYPED_FILE_BYTES, path), path, errors="replace")
        # Some loaders expand `${NAME}` in a value, and others do not.
        for interpolate in (False, True):
            variables = dotenv_values(stream=io.StringIO(text), interpolate=interpolate)
            yield from ((name, value) for name, value in variables.items() if value)


def secrets_in_variables(variables: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    """Return each secret that these variables hold, with its variable's name."""
    found = {
        (name, part): None
        for name, value in variables
        for part in _secret_parts(value, is_secret=_is_secret_name(name))
        if len(part) >= limits.SECRET_CHARACTERS
    }
    return [*found]


def _is_secret_name(name: str) -> bool:
    name = _WORD_BREAK.sub("_", name)
    return bool(_SECRET_NAME.search(name)) and not _ABOUT_A_SECRET.search(name)


def _secret_parts(value: str, *, is_secret: bool) -> Iterator[str]:
    """Yield a secret value itself, and the credentials inside any value, which a test may print on their own."""
    if is_secret:
        yield from (value.strip(), *map(str.strip, value.splitlines()))
        yield from _AFTER_SCHEME.findall(value)
    assigned = [part for name, part in _ASSIGNMENT.findall(value) if _is_secret_name(name) or name == "Pwd"]
    for part in (*_URL_PASSWORD.findall(value), *_URL_TOKEN.findall(value), *assigned):
        yield from (part, unquote(part))
    if value.lstrip().startswith(("{", "[")):
        with suppress(ValueError, RecursionError):
            for key, text in _json_strings(json.loads(value)):
                looks_random = any(map(str.isdigit, text)) and not re.search(r"://|@|\s", text)
                yield from _secret_parts(text, is_secret=_is_secret_name(key) or (is_secret and looks_random))


def _json_strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string of a JSON value, with the key that it stands under."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict):
        for name, item in value.items():
            yield from _json_strings(item, name)
    elif isinstance(value, list):
        for item in value:
            yield from _json_strings(item, key)


def secrets_by_shape(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the ranges of `data` that hold a well-known kind of token, or a line of a private key."""
    for shape in _TOKEN_SHAPES:
        yield from (found.span(1) for found in shape.finditer(data))
    for header in _KEY_HEADER.finditer(data):
        position = header.end()
        while line := _KEY_LINE.match(data, position):
            if not line[1].startswith(b"MASKED"):
                yield line.span(1)
            position = line.end()
