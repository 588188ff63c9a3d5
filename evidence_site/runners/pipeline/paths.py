"""Map the paths in a report, which may come from another machine or folder, to the repository's files."""

import posixpath
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from evidence_site.model.paths import ROOT

_ABSOLUTE = re.compile(r"/|~/|[A-Za-z]:/")
_FROM_WINDOWS = re.compile(r"\\|^(?:file:///)?[A-Za-z]:/")
_POSITION = re.compile(r"(?::\d+){1,2}$")


class PathMapping(NamedTuple):
    """A rule for reading a report's paths: those that start with `prefix` lie in this `folder` of the repository."""

    prefix: str
    folder: str


def normalise_reported_path(reported: str) -> str:
    """Normalise a path from a report: use forward slashes, and drop a `file://` scheme and a `:line:column` suffix."""
    path = unquote(reported.removeprefix("file://")) if reported.startswith("file://") else reported
    return posixpath.normpath(_POSITION.sub("", path.strip().replace("\\", "/")))


class Locator:
    """Finds the repository's files that the paths in a report refer to."""

    def __init__(
        self, files: Iterable[str], folders: Sequence[str], checkout: str = "", containers: Sequence[str] = ()
    ) -> None:
        """Index the repository's `files`. `folders` are where the test tool probably ran, likeliest first."""
        self._folders = folders
        self._checkout = checkout
        # A container may hold a runner's folder alone, so an absolute path need not include it.
        self._mounted = list(dict.fromkeys((ROOT, *folders, *containers)))
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in files:
            self._by_name[_without_case(path.rpartition("/")[2])].append(path)

    def locate(
        self,
        reported_paths: Collection[str],
        is_confirmed: Callable[[str, str], bool] = lambda reported, path: True,
        *,
        from_any_folder: bool = False,
    ) -> dict[str, list[str]]:
        """Map each of a report's paths to the repository's files that it may refer to.

        One report writes all its paths in one way, so the reading that explains the most paths wins. Where that leaves
        a guess, `is_confirmed` is asked whether the file fits what the report says about it.
        """
        fits = {reported: dict(self._fits(reported)) for reported in reported_paths}
        votes = Counter(mapping for by_mapping in fits.values() for mapping in by_mapping)
        located = {}
        for reported, by_mapping in fits.items():
            path = normalise_reported_path(reported)
            most = max((number for mapping, number in votes.items() if _applies(mapping, path)), default=0)
            best = {mapping: file for mapping, file in by_mapping.items() if votes[mapping] == most}
            here = f"{self._checkout}/"
            usual = [best[mapping] for folder in self._folders if (mapping := PathMapping("", folder)) in best]
            if self._checkout and path.startswith(here):
                # Windows' paths are compared without their case.
                mappings = {PathMapping(_composed(here), ROOT), PathMapping(_without_case(here), ROOT)}
                located[reported] = [file for mapping, file in by_mapping.items() if mapping in mappings][:1]
            elif usual and not from_any_folder:
                located[reported] = usual[:1]
            else:
                located[reported] = _longest(
                    {mapping: file for mapping, file in best.items() if is_confirmed(reported, file)}
                )
        return located

    def _fits(self, reported: str) -> Iterator[tuple[PathMapping, str]]:
        """Yield each file that a reported path could refer to, with the path mapping that this would imply."""
        path = normalise_reported_path(reported)
        candidates = self._by_name.get(_without_case(path.rpartition("/")[2]), ())
        fold = _without_case if _FROM_WINDOWS.search(reported) else _composed
        path = fold(path)
        for file in candidates:
            folded = fold(file)
            if not _ABSOLUTE.match(path):
                if f"/{folded}".endswith(f"/{path}"):
                    yield PathMapping("", "/".join(file.split("/")[: -path.count("/") - 1]) or ROOT), file
                if path.startswith("../"):
                    for folder in self._folders:
                        if posixpath.normpath(f"{fold(folder)}/{path}") == folded:
                            yield PathMapping("", folder), file
                continue
            for folder in self._mounted:
                inner = folded if folder == ROOT else folded.removeprefix(f"{fold(folder)}/")
                if (folder == ROOT or inner != folded) and path.endswith(f"/{inner}"):
                    yield PathMapping(path[: -len(inner)], folder), file


def _composed(path: str) -> str:
    """Normalise a path to Unicode NFC, because macOS may write an accented letter as two characters."""
    return unicodedata.normalize("NFC", path)


def _without_case(path: str) -> str:
    return _composed(path).lower()


def _applies(mapping: PathMapping, path: str) -> bool:
    """Return whether a path mapping could apply to a reported path."""
    if not mapping.prefix:
        return not _ABSOLUTE.match(path)
    return _without_case(path).startswith(_without_case(mapping.prefix))


def _longest(fits: dict[PathMapping, str]) -> list[str]:
    """Return the files that match the longest part of a reported path, as those are least likely to match by chance."""
    shortest = min((len(mapping.prefix) for mapping in fits), default=0)
    return sorted({file for mapping, file in fits.items() if len(mapping.prefix) == shortest})
