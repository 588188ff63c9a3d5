"""The `evidence-proves:` comments by which a test names its claims."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from evidence_site.errors import Problem, nearest
from evidence_site.model.paths import join_test
from evidence_site.project.checkout import Snapshot
from evidence_site.project.outlines import comments_of
from evidence_site.project.outlines.comments import Comment

LABEL = "evidence-proves:"
_LINK = re.compile(rf"\s*{LABEL}(.*)", re.IGNORECASE)
_IN_ANY_COMMENT = re.compile(rf"[ \t]*(?:#+|//+!?|/?\*+|--|;+|%+|'|<!--)[ \t]*({LABEL}.*?)(?:\*/|-->)?\s*", re.I)


class Link(NamedTuple):
    claim: str
    test: str
    line: int
    # Why it cannot be followed to a test.
    fault: str | None = None


class Links:
    def __init__(self, snapshot: Snapshot, test_files: dict[str, str], claims: Collection[str]) -> None:
        """`test_files` has the text of each."""
        self.problems: list[Problem] = []
        self.by_claim: dict[str, list[Link]] = {}
        for path, text in test_files.items():
            for link in self._links_in(snapshot, path, text) if LABEL in text.lower() else ():
                if link.claim in claims:
                    self.by_claim.setdefault(link.claim, []).append(link)
                    continue
                hint = "".join(f" Did you mean {match}?" for match in nearest(link.claim, claims)[:1])
                self.problems.append(Problem(path, link.line, f"there is no claim {link.claim!r}.{hint}"))

    def _links_in(self, snapshot: Snapshot, path: str, text: str) -> Iterator[Link]:
        comments = comments_of(path, re.sub(b"\r\n?", b"\n", snapshot.read(path) or b""))
        for comment in _by_their_look(text) if comments is None else comments:
            if not (typed := _LINK.fullmatch(comment.text)):
                continue
            ids = re.findall(r"[^\s,;\"'`]+", typed[1])
            if comments is None:
                broken = "it is in a file whose tests cannot be read from its source. Name the test in the claim"
            elif comment.above_unnamed:
                broken = "it is above a test whose title is only known when it runs. Move it above the group"
            elif comment.case is None:
                broken = "it is attached to no test. Put it directly above one"
            else:
                broken = "" if ids else "it names no claim. Add an id"
            if broken:
                self.problems.append(Problem(path, comment.line, f"`{LABEL}` cannot be followed: {broken}."))
            fault = f"The link at {path}:{comment.line} cannot be followed: {broken}." if broken else None
            yield from (Link(claim, join_test(path, comment.case or ""), comment.line, fault) for claim in ids)


def _by_their_look(text: str) -> Iterator[Comment]:
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if found := _IN_ANY_COMMENT.fullmatch(line):
            yield Comment(number, found[1], None)
