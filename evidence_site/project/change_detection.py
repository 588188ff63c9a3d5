"""Answers "has it changed?" for the whole product. There are three ways to compare, and no others.

| Compared as | Ignores                                            | Used for                                        |
| Bytes       | nothing but what git itself evens out              | the inputs of a run, a receipt or a sign-off    |
| Code        | comments and layout                                | challenge results; tests that cannot be replayed |
| Prose       | wrapping, markup and the kind of quotation marks   | a claim's wording, wherever it is compared      |
"""

import re
from collections.abc import Iterable, Mapping
from unicodedata import normalize

from evidence_site.model.base import digest_of, short_digest
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.git import TreeEntry
from evidence_site.project.outlines import normalised_tokens_of
from evidence_site.project.outlines.symbols import Span

_LFS_POINTER = b"version https://git-lfs"
_QUOTATION_MARKS = str.maketrans(dict.fromkeys("'\u2018\u2019\u201a\u201c\u201d\u201e\xab\xbb", '"') | {"`": None})
# Code in backticks, or emphasis around whole words. `2*3*4` and `snake_case_name` hold no markup.
_MARKUP = re.compile(
    r"(`+)(?P<code>.+?)\1|(?<![\w*])(\*{1,3}|_)(?P<stressed>[^\s*_](?:.*?[^\s*_])??)\3(?![\w*])", re.DOTALL
)


# Bytes


def digest_of_entries(entries: Mapping[str, TreeEntry], paths: Iterable[str]) -> str:
    """Return one digest of these files' paths, modes and contents. It uses git's object names, so no file is read."""
    return short_digest("".join("\0".join((path, *entries[path], "")) for path in paths).encode())


def file_has_digest(checkout: Checkout, presented: Snapshot, path: str, digest: str) -> bool:
    """Return whether a file of the revision being judged, `presented`, still has the SHA-256 that was recorded for it
    when tests ran.

    An unedited file matches both as it is on disk and as it is in git, as those differ only in their line ends.
    """
    if path not in presented.files:
        return False
    forms = [presented] if path in checkout.changes else [checkout, checkout.committed]
    return any(form.digest(path) == digest for form in forms)


def stored_file_has_digest(snapshot: Snapshot, path: str, digest: str) -> bool:
    """Return whether a file still has the SHA-256 that it had before it was committed.

    Git may have changed its line ends since, or put a Git LFS pointer in its place.
    """
    data = snapshot.read(path) if path in snapshot.files else None
    if data is None:
        return False
    if data.startswith(_LFS_POINTER) and f"oid {digest}".encode() in data:
        return True
    unix = data.replace(b"\r\n", b"\n")
    return digest in map(digest_of, (data, unix, unix.replace(b"\n", b"\r\n")))


# Code


def normalised_code(path: str, source: bytes, without: Iterable[Span] = ()) -> bytes:
    """Return source code with its comments and layout removed, and also the spans in `without`.

    A file that is not code in a language that we can parse is kept line by line.
    """
    return normalised_tokens_of(path, source).without(without)


def same_code(path: str, before: bytes | None, after: bytes | None) -> bool:
    """Return whether two versions of a file differ in nothing but comments and layout. None is a missing file."""
    if before is None or after is None or before == after:
        return before == after
    return normalised_code(path, before) == normalised_code(path, after)


# Prose


def normalised_text(text: str) -> str:
    """Return text that holds no markup in a form that ignores its wrapping and the kind of its quotation marks."""
    return "".join(normalize("NFC", text).translate(_QUOTATION_MARKS).split())


def normalised_wording(sentence: str) -> str:
    """Return a claim's sentence in a form that ignores wrapping, the kind of quotation marks, and inline markup."""
    return normalised_text(_without_markup(sentence))


def same_wording(before: str, after: str) -> bool:
    """Return whether two sentences say the same, whatever their wrapping, markup and kind of quotation marks."""
    return before == after or normalised_wording(before) == normalised_wording(after)


def wording_digest(sentence: str) -> str:
    """Return a short digest that two sentences share if `same_wording` holds for them."""
    return short_digest(normalised_wording(sentence).encode(errors="replace"))


def _without_markup(text: str) -> str:
    return _MARKUP.sub(lambda found: found["code"] or _without_markup(found["stressed"]), text)
