"""Finds the tests and the code that Doorstop's `ref` and `references` point to, in one revision of a repository."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property

from evidence_site.model import limits
from evidence_site.model.config import Config
from evidence_site.model.errors import Refused
from evidence_site.model.imports import FollowedReferences, Reference
from evidence_site.model.paths import PathSet, join_test
from evidence_site.project.checkout import Checkout, Snapshot
from evidence_site.project.generated import generated_among
from evidence_site.project.outlines import annotations_of, has_outline
from evidence_site.project.outlines.comments import Comment
from evidence_site.runners.registry import Runners

# Besides the languages that we parse. The list is our own, so that every machine finds the same files.
_CODE = re.compile(
    r"(?:.*\.(?:ad[abs]|asm|awk|bat|bzl|clj[cs]?|cmake|cmd|cob|cr|css|cuh?|dart|el|elm|erb|[eh]rl|exs?|f|f\d\d|for|fs[ix]?"
    r"|glsl|gradle|graphql|groovy|hs|in[clo]|ipp|j2|jinja2?|jl|kts|lisp|lua|mk|mli?|mm?|nim|nix|pas|p[lm]|proto|ps[m]?1"
    r"|pxd|py[iwx]|r|rake|rkt|s|scala|scm|scss|sol|sql|st|svelte|svh?|swift|tcl|tf|tpp|v|vb|vhdl?|vue|zig|zsh)"
    r"|(?:gnu)?makefile|dockerfile|rakefile|cmakelists\.txt)",
    re.IGNORECASE,
)
_SETTINGS_SUFFIXES = (".cfg", ".conf", ".ini", ".properties", ".toml", ".yaml", ".yml")
_WORD = re.compile(rb"\w+")


@dataclass
class Targets:
    """What the references of one requirement lead to."""

    tests: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)
    # The files that are neither tests nor code: settings that hold a keyword, and whatever a reference names.
    other_files: list[str] = field(default_factory=list)
    # Why a person has to confirm that `tests` are the right ones.
    doubts: list[str] = field(default_factory=list)
    # The references that lead to none of the above.
    lost: list[Reference] = field(default_factory=list)

    @property
    def implementation(self) -> list[str]:
        """The code and the other files, or nothing if there is no code.

        With other files alone, the claim's inputs would count as unchanged whatever happened to the code.
        """
        return [*self.code, *self.other_files] if self.code else []

    def as_keys(self, references: list[Reference], keys: Collection[str]) -> FollowedReferences:
        """Return the values that these targets give to those of `test` and `implementation` that are among `keys`."""
        values = {"test": self.tests, "implementation": self.implementation}
        return FollowedReferences(
            references=references,
            keys={key: sorted(set(value)) for key, value in values.items() if key in keys},
            doubts=sorted(set(self.doubts)) if "test" in keys else [],
        )


class ReferenceFinder:
    """Looks up a set of Doorstop references, and reads each file at most once for all of them.

    `items` are the files of the requirements themselves, which are not searched, as they only repeat each keyword.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        config: Config,
        runners: Runners,
        references: Iterable[Reference],
        items: Iterable[str],
    ) -> None:
        self._snapshot, self._config, self._runners, self._items = snapshot, config, runners, items
        # The keywords to look for in each file. Those under "" may be in any.
        self._keywords: dict[str, set[str]] = defaultdict(set)
        for reference in references:
            self._keywords[_path_of(reference)].add(reference.keyword)
        self._in_named_file = cache(lambda path: self._search(path, self._read(path), self._keywords[path] - {""}))

    def targets_of(self, references: Iterable[Reference]) -> Targets:
        """Return the tests and files that some of the references, such as those of one requirement, point to."""
        targets = Targets()
        for reference in references:
            found = list(self._files_of(reference))
            if not found:
                targets.lost.append(reference)
            for path, places in found:
                if self._runners.owner(path):
                    _add_tests(targets, path, reference.keyword, places)
                elif self._is_code(path):
                    targets.code.append(path)
                else:
                    targets.other_files.append(path)
        return targets

    def _files_of(self, reference: Reference) -> Iterator[tuple[str, list[Comment]]]:
        """Yield each file that a reference points to, with the places of its keyword if the file's tests are known."""
        path, keyword = _path_of(reference), reference.keyword
        if not path:
            yield from ((named, []) for named in self._by_name.get(keyword, ()))
            yield from self._anywhere.get(keyword, ())
        elif path in self._snapshot.files:
            if not keyword:
                yield path, []
            elif keyword in self._in_named_file(path):
                yield path, self._in_named_file(path)[keyword]

    @cached_property
    def _paths(self) -> list[str]:
        """The files in which a `ref` is looked for: all but the requirements and what evidence-site reads or wrote."""
        snapshot, config, files = self._snapshot, self._config, self._snapshot.files
        skipped = {*config.bookkeeping_among(files), *self._items, *files.within(config.site.out)}
        skipped.update(path for pattern in config.declaring_files for path in files.matching(pattern))
        if isinstance(snapshot, Checkout):
            skipped.update(generated_among(snapshot.root, PathSet(snapshot.untracked)))
        return sorted(path for path in files if path not in skipped)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._paths:
            by_name[posixpath.basename(path)].append(path)
        return by_name

    @cached_property
    def _anywhere(self) -> dict[str, list[tuple[str, list[Comment]]]]:
        """Map each keyword that may be in any file to the tests, code and settings that hold it."""
        by_longest_word: dict[bytes, list[str]] = defaultdict(list)
        for keyword in self._keywords[""]:
            by_longest_word[max(_WORD.findall(keyword.encode(errors="replace")), key=len, default=b"")].append(keyword)
        found = defaultdict(list)
        for path in self._paths:
            if self._runners.owner(path) or path.endswith(_SETTINGS_SUFFIXES) or self._is_code(path):
                source = self._read(path)
                # One pass over the file's words rules out nearly every keyword.
                words = by_longest_word.keys() & {b"", *_WORD.findall(source)}
                likely = [keyword for word in words for keyword in by_longest_word[word]]
                for keyword, places in self._search(path, source, likely).items():
                    found[keyword].append((path, places))
        return found

    def _search(self, path: str, source: bytes, keywords: Iterable[str]) -> dict[str, list[Comment]]:
        """Map each keyword that a file holds as a word to its places, which only a test file that parses has."""
        offsets = {}
        for keyword in keywords:
            whole_word = rb"(?<!\w)%b(?!\w)" % re.escape(keyword.encode(errors="replace"))
            if starts := [match.start() for match in re.finditer(whole_word, source)]:
                offsets[keyword] = starts
        places = None
        if offsets and self._runners.owner(path):
            places = annotations_of(path, source, {one for some in offsets.values() for one in some}, in_any_code=True)
        return {keyword: [places[start] for start in starts] if places else [] for keyword, starts in offsets.items()}

    def _is_code(self, path: str) -> bool:
        name = posixpath.basename(path)
        return has_outline(path) or bool(_CODE.fullmatch(name)) or ("." not in name and self._read(path)[:2] == b"#!")

    def _read(self, path: str) -> bytes:
        """Return a file's bytes with plain line ends, or none if it is too large to be one that a person typed."""
        with suppress(Refused):
            return re.sub(b"\r\n?", b"\n", self._snapshot.read(path, limits.TYPED_FILE_BYTES) or b"")
        return b""


def _path_of(reference: Reference) -> str:
    return posixpath.normpath(reference.path.replace("\\", "/")) if reference.path else ""


def _add_tests(targets: Targets, path: str, keyword: str, places: list[Comment]) -> None:
    """Add the tests that a keyword's places in one test file stand for. With no places, that is the whole file."""
    where = f"Its keyword {keyword!r} in {path}"
    live = [place for place in places if not place.is_disabled]
    if len(live) < len(places):
        targets.doubts.append(f"{where} belongs to code that is commented out.")
    if any(place.case is None and not place.above_unnamed for place in live):
        targets.doubts.append(f"{where} is in no test, so the whole file stands in for one.")
    title_lines = {place.title_line for place in live}
    if any(place.alternatives - title_lines for place in live):
        targets.doubts.append(
            f"{where} is in one of several definitions of a test, and a condition chooses among them."
        )
    if places and all(place.case for place in live):
        targets.tests += (join_test(path, case) for place in live for case in (place.case or "", *place.inherited_as))
    else:
        targets.tests.append(path)
