"""Digests of a revision's content, by which a test result stays usable after a squash or rebase removes its commit."""

from collections.abc import Mapping
from functools import cached_property

from evidence_site.catalog.inputs import Inputs
from evidence_site.model.base import short_digest
from evidence_site.model.config import Config
from evidence_site.model.paths import PathSet
from evidence_site.project.change_detection import digest_of_entries
from evidence_site.project.git import TreeEntry


class ContentDigests:
    """Computes digests of a whole revision and of the single files, globs and sections that claims depend on.

    They are made from git's hashes of the files, so no file is read and line ends do not matter.
    """

    def __init__(self, config: Config, entries: Mapping[str, TreeEntry], inputs: Inputs) -> None:
        self._entries, self._inputs = entries, inputs
        paths = PathSet(entries)
        self.bookkeeping = config.bookkeeping_among(paths)
        self._paths = paths.without(self.bookkeeping)
        self._known: dict[str, str] = {}

    @cached_property
    def tree(self) -> str:
        """A digest of every file, other than those that only record evidence, such as the ledger."""
        return digest_of_entries(self._entries, self._paths)

    def of(self, pattern: str) -> str:
        """Return a digest of one thing that a claim depends on: a file, a glob, a section of a document or a quotation.

        A function or class has its whole file's digest, because the rest of that file may matter to it.
        """
        if pattern not in self._known:
            part = self._inputs.part(pattern)
            if part and part.is_section:
                self._known[pattern] = short_digest(self._inputs.text_of(pattern))
            else:
                paths = [pattern] if pattern in self.bookkeeping else self._inputs.touched([pattern], self._paths)
                self._known[pattern] = digest_of_entries(self._entries, paths)
        return self._known[pattern]
