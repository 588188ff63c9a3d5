"""Helpers that decode bytes to text, and that make folder names and heading anchors from text."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from unicodedata import normalize

from evidence_site.model.errors import Refused

FRONT_MATTER = re.compile(r"(\s*---[ \t]*\r?\n.*?)^---[ \t]*\r?$(.*)", re.DOTALL | re.MULTILINE)


def decode(data: bytes, name: str, errors: str = "strict") -> str:
    """Decode UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Raises Refused, naming the file `name`."""
    try:
        return data.decode(json.detect_encoding(data), errors)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise Refused(f"{name}:{line}: this is not UTF-8 text. Save the file as UTF-8.") from None


def folder_name(name: str) -> str:
    """Normalise a name so that two are equal if a file system that ignores case or Unicode form would merge them."""
    return normalize("NFC", name).casefold().rstrip(".")


def slugs(titles: Iterable[str]) -> Iterator[str]:
    """Yield the anchor that GitHub gives to each of these headings of one page."""
    used: Counter[str] = Counter()
    for title in titles:
        slug = plain = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
        while slug in used:
            used[plain] += 1
            slug = f"{plain}-{used[plain]}"
        used[slug] = 0
        yield slug
