"""From a path as a report spells it, perhaps on another machine or from another folder, to the repository's file."""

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


class Frame(NamedTuple):
    """How a report spells its paths: this prefix stands for this folder of the repository."""

    prefix: str
    folder: str


def tidy(spelled: str) -> str:
    path = unquote(spelled.removeprefix("file://")) if spelled.startswith("file://") else spelled
    return posixpath.normpath(_POSITION.sub("", path.strip().replace("\\", "/")))


class Locator:
    def __init__(
        self, files: Iterable[str], folders: Sequence[str], checkout: str = "", containers: Sequence[str] = ()
    ) -> None:
        """`folders` are where the runner is likeliest to have started, in that order."""
        self._folders = folders
        self._checkout = checkout
        # A container may hold a runner's folder alone, so an absolute path need not include it.
        self._mounted = list(dict.fromkeys((ROOT, *folders, *containers)))
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in files:
            self._by_name[_without_case(path.rpartition("/")[2])].append(path)

    def locate(
        self,
        spellings: Collection[str],
        bears_out: Callable[[str, str], bool] = lambda spelled, path: True,
        *,
        from_any_folder: bool = False,
    ) -> dict[str, list[str]]:
        """The files that each may be. One report spells its paths one way, so its other paths have a say.

        `bears_out` says whether a file fits what the report says of it, and settles whatever is a guess.
        """
        fits = {spelled: dict(self._fits(spelled)) for spelled in spellings}
        votes = Counter(frame for by_frame in fits.values() for frame in by_frame)
        located = {}
        for spelled, by_frame in fits.items():
            path = tidy(spelled)
            most = max((number for frame, number in votes.items() if _applies(frame, path)), default=0)
            best = {frame: file for frame, file in by_frame.items() if votes[frame] == most}
            here = f"{self._checkout}/"
            usual = [best[frame] for folder in self._folders if (frame := Frame("", folder)) in best]
            if self._checkout and path.startswith(here):
                # Windows' paths are compared without their case.
                frames = {Frame(_composed(here), ROOT), Frame(_without_case(here), ROOT)}
                located[spelled] = [file for frame, file in by_frame.items() if frame in frames][:1]
            elif usual and not from_any_folder:
                located[spelled] = usual[:1]
            else:
                located[spelled] = _longest({frame: file for frame, file in best.items() if bears_out(spelled, file)})
        return located

    def _fits(self, spelled: str) -> Iterator[tuple[Frame, str]]:
        path = tidy(spelled)
        candidates = self._by_name.get(_without_case(path.rpartition("/")[2]), ())
        fold = _without_case if _FROM_WINDOWS.search(spelled) else _composed
        path = fold(path)
        for file in candidates:
            folded = fold(file)
            if not _ABSOLUTE.match(path):
                if f"/{folded}".endswith(f"/{path}"):
                    yield Frame("", "/".join(file.split("/")[: -path.count("/") - 1]) or ROOT), file
                if path.startswith("../"):
                    for folder in self._folders:
                        if posixpath.normpath(f"{fold(folder)}/{path}") == folded:
                            yield Frame("", folder), file
                continue
            for folder in self._mounted:
                inner = folded if folder == ROOT else folded.removeprefix(f"{fold(folder)}/")
                if (folder == ROOT or inner != folded) and path.endswith(f"/{inner}"):
                    yield Frame(path[: -len(inner)], folder), file


def _composed(path: str) -> str:
    """macOS may spell an accented letter as two characters, where git has one."""
    return unicodedata.normalize("NFC", path)


def _without_case(path: str) -> str:
    return _composed(path).lower()


def _applies(frame: Frame, path: str) -> bool:
    if not frame.prefix:
        return not _ABSOLUTE.match(path)
    return _without_case(path).startswith(_without_case(frame.prefix))


def _longest(fits: dict[Frame, str]) -> list[str]:
    """The more of an absolute path that the repository accounts for, the less that is a coincidence."""
    shortest = min((len(frame.prefix) for frame in fits), default=0)
    return sorted({file for frame, file in fits.items() if len(frame.prefix) == shortest})
