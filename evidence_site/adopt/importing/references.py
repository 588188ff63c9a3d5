"""Turns a Doorstop item's `ref` and `references` into a claim's `test` and `implementation`."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from evidence_site.adopt.importing.requirements import Requirements
from evidence_site.adopt.importing.tables import Reference
from evidence_site.catalog.imports import source_files
from evidence_site.model import limits
from evidence_site.model.config import Config
from evidence_site.model.errors import Refused
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.words import few
from evidence_site.project.checkout import Checkout
from evidence_site.project.documents import is_document
from evidence_site.project.outlines import comments_of, outline_of
from evidence_site.runners.registry import Runners


class References:
    """Looks up the files that imported requirements refer to. A file that a test runner owns is taken as a test, and
    any other as an implementation.
    """

    def __init__(self, checkout: Checkout, config: Config, runners: Runners) -> None:
        self._checkout, self._config, self._runners = checkout, config, runners

    def resolve(self, found: Requirements, notes: list[str]) -> None:
        """Set those keys of imported claims that the `--column` option takes from a requirement's references to files.
        A reference that leads to nothing is refused.
        """
        unused: dict[str, list[str]] = {}
        for requirement in found.by_id.values():
            if not requirement.keys_from_references:
                continue
            named: dict[str, list[str]] = {"test": [], "implementation": []}
            for reference in requirement.references:
                places = list(self._places(reference))
                if not places:
                    what = " in ".join(map(repr, filter(None, [reference.keyword, reference.path])))
                    raise Refused(
                        f"{requirement.place}: its reference {what} is not in the repository. "
                        "Correct it; nothing was written."
                    )
                for place in places:
                    named["test" if self._runners.owner(split_test(place)[0]) else "implementation"].append(place)
            for key, places in named.items():
                places = list(dict.fromkeys(places))
                if key in requirement.keys_from_references:
                    requirement.claim_keys[key] = places if len(places) > 1 else "".join(places)
                elif places:
                    unused.setdefault(key, []).append(requirement.id)
        for key, ids in unused.items():
            kind = "tests" if key == "test" else "files that no runner owns"
            notes.append(f"{few(ids)}: references to {kind} are left out. For them, pass `--column {key}=references`.")

    def _places(self, reference: Reference) -> Iterator[str]:
        """Yield the files and test cases that an imported requirement's reference points to."""
        path, keyword = posixpath.normpath(reference.path.replace("\\", "/")), reference.keyword
        if not reference.path:
            yield from (file for file in self._checkout.files if posixpath.basename(file) == keyword)
            for file, source in self._searched.items():
                yield from self._with_keyword(file, source, keyword)
        elif path in self._checkout.files:
            yield from self._with_keyword(path, self._checkout.read(path) or b"", keyword) if keyword else [path]

    def _with_keyword(self, path: str, source: bytes, keyword: str) -> list[str]:
        """Return the tests of a file that have a keyword in or above them, or the file if it stands anywhere else."""
        word = keyword.encode(errors="replace")
        if word not in source:
            return []
        source, whole_word = re.sub(b"\r\n?", b"\n", source), re.compile(rb"(?<!\w)%b(?!\w)" % re.escape(word))
        lines = [number for number, line in enumerate(source.split(b"\n"), 1) if whole_word.search(line)]
        outline = outline_of(path, source) if lines and self._runners.owner(path) else None
        if not outline or not outline.parsed:
            return [path] if lines else []
        above = {comment.line: comment.case for comment in comments_of(path, source) or ()}
        cases = []
        for line in lines:
            test = outline.test_around(line)
            cases.append(above.get(line) or (outline.name_of(test) if test and test.literal else ""))
        return [join_test(path, case) for case in cases] if all(cases) else [path]

    @cached_property
    def _searched(self) -> dict[str, bytes]:
        """The code and test files in which the keyword of a Doorstop `ref` is looked for. Requirement items, claims and
        documents are left out, as they only repeat it.
        """
        files, config = self._checkout.files, self._config
        skipped = {*config.bookkeeping_among(files), *source_files(self._checkout, "."), *files.within(config.site.out)}
        skipped.update(path for pattern in config.declaring_files for path in files.matching(pattern))
        texts = {}
        for path in files:
            if path not in skipped and (not is_document(path) or self._runners.owner(path)):
                with suppress(Refused):
                    texts[path] = self._checkout.read(path, limits.TYPED_FILE_BYTES) or b""
        return {path: text for path, text in texts.items() if b"\0" not in text}
