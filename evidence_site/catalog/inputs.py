"""Resolves inputs, the paths and globs that a claim depends on, to files. It follows links and submodules."""

import posixpath
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from functools import cache

from evidence_site.catalog.parts import FilePart
from evidence_site.model.paths import PathSet, fixed_part, is_glob, is_within, matches, normalise
from evidence_site.project.checkout import Snapshot
from evidence_site.project.documents import document_of
from evidence_site.project.documents.parsed import ParsedDocument

_MOST_LINKS_FOLLOWED = 1000


@dataclass
class _Resolved:
    """The paths and globs that one path or glob of a claim leads to, once its symbolic links are followed."""

    patterns: set[str] = field(default_factory=set)
    # Links that lead out of the repository, or round in a circle. What they point at cannot be compared.
    lost: set[str] = field(default_factory=set)
    exists: bool = True


class Inputs:
    """Answers which files of one revision a claim's paths, globs, symbols and sections refer to."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self._read = cache(snapshot.read)
        self._known: dict[str, _Resolved] = {}

    def part(self, pattern: str) -> FilePart | None:
        """Return the function, class, section or quotation that a claim's reference to a file names, or None if it
        names whole files.

        If a file exists under the very name, such as `a.md#b`, the reference means that file.
        """
        may_be = "#" in pattern or "::" in pattern
        return FilePart.of(pattern) if may_be and not self.snapshot.files.within(pattern) else None

    def file_of(self, pattern: str) -> str:
        """Return the path or glob in a claim's reference to a file, without any `::symbol` or `#section` after it."""
        return part.path if (part := self.part(pattern)) else pattern

    def touched(self, patterns: Iterable[str], paths: PathSet) -> list[str]:
        """Return those of `paths` that the files, folders and globs in `patterns` match. A pattern that names a
        function or section matches its whole file.
        """
        if not paths:
            return []
        reached = (reached for pattern in patterns for reached in self._resolved(pattern).patterns)
        return sorted({path for pattern in reached for path in paths.matching(pattern)})

    def overlapping(self, patterns: Iterable[str], places: Collection[str]) -> list[str]:
        """Return those of `places`, which are files and folders, that hold, or may hold, a file that `patterns`
        names.
        """
        if not places:
            return []
        found = set(self.touched(patterns := list(patterns), PathSet(places)))
        for reached in {reached for pattern in patterns for reached in self._resolved(pattern).patterns}:
            found.update(place for place in places if is_within(fixed_part(reached), place))
            if is_glob(reached):
                files = PathSet(self.snapshot.files.matching(reached))
                found.update(place for place in places if files.within(place))
        return sorted(found)

    def lost_links(self, patterns: Iterable[str]) -> list[str]:
        """Return the symbolic links among the files that `patterns` names which leave the repository or form a loop."""
        return sorted({link for pattern in patterns for link in self._resolved(pattern).lost})

    def exists(self, pattern: str) -> bool:
        """Return whether a path or glob matches a file that git sees, the targets of its symbolic links exist, and any
        function or section that it names is there.
        """
        return self._resolved(pattern).exists and (self.part(pattern) is None or bool(self.text_of(pattern)))

    def text_of(self, pattern: str) -> bytes:
        """Return the text of the function, class, section or quotation that `pattern` names. It is empty if there is
        none.
        """
        part = self.part(pattern)
        return part.text(self._read(part.path)) if part else b""

    def document(self, path: str) -> ParsedDocument:
        """Return the parsed text document at this path. It is empty if the file is missing."""
        return document_of(path, self._read(path) or b"")

    def _resolved(self, pattern: str) -> _Resolved:
        if pattern not in self._known and (part := self.part(pattern)):
            self._known[pattern] = self._resolved(part.path)
        if pattern not in self._known:
            resolved = self._known[pattern] = _Resolved()
            waiting, followed = [(pattern, pattern)], set[str]()
            while waiting:
                link, reached = waiting.pop()
                if len(followed) > _MOST_LINKS_FOLLOWED:
                    resolved.lost.add(link)
                elif reached not in followed:
                    followed.add(reached)
                    resolved.patterns.add(reached)
                    waiting += self._follow(reached, resolved)
        return self._known[pattern]

    def _follow(self, pattern: str, resolved: _Resolved) -> list[tuple[str, str]]:
        """Return each symbolic link that a pattern passes through or contains, with the pattern that it leads to.

        What is learnt on the way, such as that a link is lost, is noted in `resolved`.
        """
        snapshot, fixed = self.snapshot, fixed_part(pattern)
        found = bool(snapshot.files.matching(pattern))
        for submodule in snapshot.submodules:
            around = is_within(fixed, submodule)
            if around or (is_glob(pattern) and is_within(submodule, fixed)):
                resolved.patterns.add(submodule)
                # In one that is not checked out nothing can be looked up, and nothing changes unless it does.
                found = found or (around and len(snapshot.files.within(submodule)) == 1)

        leads = []
        for link, text in snapshot.links.items():
            through = pattern != link and is_within(fixed, link)
            if not through and not is_within(link, fixed):
                continue
            try:
                target = normalise(posixpath.join(posixpath.dirname(link), text))
            except ValueError:
                target = None
            # A glob may match files behind a linked folder without matching the link.
            if through or matches(pattern, link) or target not in snapshot.files:
                resolved.patterns.add(link)
                found = found or through
                if target is None:
                    resolved.lost.add(link)
                else:
                    leads.append((link, posixpath.normpath(target + pattern[len(link) :]) if through else target))
        resolved.exists = resolved.exists and found
        return leads
