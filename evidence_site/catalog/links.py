"""Reads the links by which a test names its claims: `evidence-proves:` comments, and matches of `link_patterns`."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from evidence_site.model.claims import as_claim_id
from evidence_site.model.errors import Problem, nearest
from evidence_site.model.paths import join_test
from evidence_site.model.text import decode
from evidence_site.project.checkout import Snapshot
from evidence_site.project.config import ConfigFile
from evidence_site.project.outlines import annotations_of, comments_of
from evidence_site.project.outlines.comments import Comment

LABEL = "evidence-proves:"
_LABELLED = re.compile(r"\s*@?(e\w+(?:[-_ ]p\w+)?\s*[:=]?)(.*)", re.IGNORECASE)
_IN_ANY_COMMENT = re.compile(r"[ \t]*(?:#+|//+!?|/?\*+|--|;+|%+|'|<!--)[ \t]*(.*?)(?:\*/|-->)?\s*")
_WORD = re.compile(r"[^\s,;\"'`]+")
# A pattern's group may hold brackets and quotation marks, and the comment markers of the lines that it spans.
_MATCHED_ID = re.compile(r"\w[^\s,;\"'`()\[\]{}]*")
_ALIKE = 0.85


def may_link(lower_case: str) -> bool:
    """Return whether lower-cased text may hold an `evidence-proves:` comment, as a quick check before parsing.

    Either half of the label will do, because the other may be mistyped.
    """
    return any(
        half in lower_case for half in ("evidence-p", "evidence_p", "evidence p", "evidencep", "-prove", "_prove")
    )


class ClaimLink(NamedTuple):
    """One `evidence-proves:` comment's statement that a test is evidence for a claim."""

    claim: str
    test: str
    line: int
    # Why the link cannot be followed to a test.
    fault: str | None = None


class _Mention(NamedTuple):
    """One comment or match that names claims, with why it cannot be followed, or ""."""

    comment: Comment
    ids: list[str]
    broken: str


class ClaimLinks:
    """All links from a repository's tests to its claims, in `by_claim`, and the mistakes in them, in `problems`.

    A comment with a mistake is kept, with its fault, so that the claim does not pass without that test.
    """

    def __init__(self, snapshot: Snapshot, test_files: dict[str, str], claims: Collection[str]) -> None:
        """Find the `evidence-proves:` comments in `test_files`, which maps each path to its text. `claims` has the ids
        of all claims.
        """
        self._snapshot, self._claims = snapshot, claims
        self.problems: list[Problem] = []
        self.by_claim: dict[str, list[ClaimLink]] = {}
        for path, text in test_files.items():
            if may_link(text.lower()):
                comments = comments_of(path, re.sub(b"\r\n?", b"\n", snapshot.read(path) or b""))
                mentions = self._read([*_by_their_look(text)] if comments is None else comments, comments is not None)
                self._add_file(path, f"`{LABEL}`", list(mentions))

    def add_matches(self, config_file: ConfigFile, test_files: Iterable[str]) -> None:
        """Add the links from tests to claims that the regular expressions of the `link_patterns` setting find in these
        files.
        """
        from evidence_site.catalog.link_patterns import LinkPatterns

        patterns = LinkPatterns(config_file)
        for path in test_files:
            text = decode(self._snapshot.read(path) or b"", path, errors="replace")
            source = re.sub("\r\n?", "\n", text).encode(errors="replace")
            if not (matches := list(patterns.matches(path, source))):
                continue
            annotations = annotations_of(path, source, (match.offset for match in matches))
            mentions = []
            for offset, group in matches:
                if annotations is None:
                    mentions.append(self._match(Comment(source.count(b"\n", 0, offset) + 1, "", None), group, False))
                elif offset in annotations:
                    mentions.append(self._match(annotations[offset], group, True))
            self._add_file(path, "this match of `link_patterns`", mentions)

    def _match(self, annotation: Comment, group: str, is_outlined: bool) -> _Mention:
        ids = [word if word in self._claims else as_claim_id(word) for word in _MATCHED_ID.findall(group)]
        return _Mention(annotation, ids, _why_broken(annotation, ids, is_outlined))

    def _add_file(self, path: str, notation: str, mentions: Sequence[_Mention]) -> None:
        """Record the links of one file, and report those that cannot be followed. `notation` names their kind."""
        linked = {(claim, mention.comment.title_line) for mention in mentions for claim in mention.ids}
        for comment, ids, broken in mentions:
            unlinked = [line for line in comment.alternatives for claim in ids if (claim, line) not in linked]
            if unlinked and not broken:
                broken = (
                    f"its test is also defined on line {min(unlinked)}, and a condition decides which one runs. "
                    "Link both, or rename one"
                )
            if broken:
                self.problems.append(Problem(path, comment.line, f"{notation} cannot be followed: {broken}."))
            for claim in ids:
                self._add(claim, path, comment, broken)

    def _read(self, comments: Sequence[Comment], is_outlined: bool) -> Iterator[_Mention]:
        """Yield each `evidence-proves:` among a file's comments, including those whose label is mistyped."""
        by_line = {comment.line: comment.text for comment in comments}
        for comment in comments:
            typed = _LABELLED.fullmatch(comment.text)
            if not typed or SequenceMatcher(None, typed[1].lower(), LABEL).ratio() < _ALIKE:
                continue
            ids, line = _WORD.findall(typed[2]), comment.line
            is_exact = typed[1].lower() == LABEL
            if not is_exact and not typed[1].endswith(":") and not any(word in self._claims for word in ids[:1]):
                continue
            while self._continues(by_line[line], following := _WORD.findall(by_line.get(line + 1, ""))):
                ids, line = ids + following, line + 1
            broken = _why_broken(comment, ids, is_outlined) if is_exact else f"it is spelled `{typed[1].strip()}`"
            yield _Mention(comment, ids, broken)

    def _continues(self, line: str, following: list[str]) -> bool:
        """Return whether the words `following` on the next line continue this line's list of claim ids."""
        if not following or may_link(following[0].lower()):
            return False
        return line.rstrip().endswith((",", ":")) or all(word in self._claims for word in following)

    def _add(self, claim: str, path: str, comment: Comment, broken: str) -> None:
        """Record that a test's comment names a claim. An unknown claim id is reported, and kept as a faulty link to the
        claim with the most similar id.
        """
        if claim not in self._claims:
            meant = nearest(claim, self._claims)[:1]
            hint = "".join(f" Did you mean {match}?" for match in meant)
            self.problems.append(Problem(path, comment.line, f"there is no claim {claim!r}.{hint}"))
            if not meant:
                return
            claim, broken = (
                meant[0],
                broken or f"it names {claim!r}, which is not a claim's id, and may mean this claim",
            )
        fault = f"The link at {path}:{comment.line} cannot be followed: {broken}." if broken else None
        for case in (comment.case or "", *comment.inherited_as):
            self.by_claim.setdefault(claim, []).append(ClaimLink(claim, join_test(path, case), comment.line, fault))


def _why_broken(comment: Comment, ids: list[str], is_outlined: bool) -> str:
    """Return why an `evidence-proves:` comment cannot be tied to a test and a claim, or "" if it can."""
    if not is_outlined:
        return "it is in a file whose tests cannot be read from its source. Name the test in the claim"
    if comment.is_disabled:
        return "it belongs to code that is commented out. Delete it, or put it directly above a test that runs"
    if comment.above_unnamed:
        return "it is above a test whose title is only known when it runs. Move it above the group"
    if comment.case is None:
        return "it is attached to no test. Put it directly above one"
    return "" if ids else "it names no claim. Add an id"


def _by_their_look(text: str) -> Iterator[Comment]:
    """Yield the lines that look like comments, for a file in a language that cannot be parsed."""
    for number, line in enumerate(re.split("\r\n?|\n", text), 1):
        if found := _IN_ANY_COMMENT.fullmatch(line):
            yield Comment(number, found[1], None)
