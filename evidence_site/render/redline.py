"""Renders a redline: one HTML file that marks what was added, removed and changed between two releases.

`verify` renders a release's redline again and compares the bytes. So a stored `Redline` has to give the same page in
every later version, users cannot override the template, and another look needs another `Redline.version`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from evidence_site.model.redline import ComparedClaim, Redline

_ADDED, _REMOVED, _KEPT = "ins", "del", ""
# Chinese and Japanese put no spaces between words, so each of their characters counts as one.
_UNSPACED = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_WORD = re.compile(f" ?(?:[{_UNSPACED}]|[^ {_UNSPACED}]+)")
# Past this many pairs of words or of passages, the old text is shown as removed and the new one as added.
_MOST_PAIRS = 250_000


class Piece(NamedTuple):
    """Some text, with the name of the HTML element that marks it as added or removed, or "" if it is unchanged."""

    mark: str
    text: str


class ClaimChange(NamedTuple):
    """A claim that differs between the releases, with its marked wording and the marked facts that differ."""

    id: str
    wording: list[Piece]
    facts: dict[str, list[Piece]]


def redline_page(redline: Redline) -> bytes:
    """Render the comparison of two releases as an HTML page that has no script and loads nothing."""
    before, after = redline.before, redline.after
    sections: dict[str, list[ClaimChange]] = {"Added": [], "Removed": [], "Reworded": [], "Otherwise changed": []}
    unchanged = 0
    for claim_id in after.claims | before.claims:
        old, new = before.claims.get(claim_id), after.claims.get(claim_id)
        if old is None or new is None:
            section = "Added" if old is None else "Removed"
        else:
            section = "Reworded" if old.text != new.text else "Otherwise changed"
        change = _claim_change(claim_id, old, new)
        if section == "Otherwise changed" and not change.facts:
            unchanged += 1
        else:
            sections[section].append(change)

    passages = None
    if before.passages is not None and after.passages is not None:
        passages = _changed_passages(before.passages, after.passages)
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True, keep_trailing_newline=True
    )
    template = environment.from_string((files(__package__) / "redline.html").read_text(encoding="utf-8"))
    page = template.render(before=before, after=after, sections=sections, unchanged=unchanged, passages=passages)
    return page.encode(errors="replace")


def _claim_change(claim_id: str, old: ComparedClaim | None, new: ComparedClaim | None) -> ClaimChange:
    old_facts, new_facts = old.facts if old else {}, new.facts if new else {}
    facts = {}
    for label in new_facts | old_facts:
        then, now = old_facts.get(label, []), new_facts.get(label, [])
        if set(then) != set(now):
            removed = [Piece(_REMOVED, value) for value in then if value not in now]
            facts[label] = removed + [Piece(_KEPT if value in then else _ADDED, value) for value in now]
    return ClaimChange(claim_id, _word_by_word(old.text if old else "", new.text if new else ""), facts)


def _word_by_word(before: str, after: str) -> list[Piece]:
    """Mark the words that differ between two texts, in which single spaces separate the words."""
    old, new = (_WORD.findall(f" {text}") for text in (before, after))
    if before == after:
        return [Piece(_KEPT, after)]
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_PAIRS:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    pieces = []
    for kind, old_start, old_end, new_start, new_end in steps:
        then, now = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        pieces += [Piece(_KEPT, now)] if kind == "equal" else [Piece(_REMOVED, then), Piece(_ADDED, now)]
    return [piece for piece in pieces if piece.text]


def _changed_passages(before: Mapping[str, list[str]], after: Mapping[str, list[str]]) -> dict[str, list[list[Piece]]]:
    """Return, by heading, each passage that was added, removed or reworded."""
    found = {title: [*_changes_among(before.get(title, []), after.get(title, []))] for title in {**after, **before}}
    return {title: changes for title, changes in found.items() if changes}


def _changes_among(old: Sequence[str], new: Sequence[str]) -> Iterator[list[Piece]]:
    """Yield the marked changes of one list of passages. A new one that is much like a lost one is its rewording."""
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if kind == "equal":
            continue
        lost = {place: set(_WORD.findall(f" {old[place]}")) for place in range(old_start, old_end)}
        may_pair = len(lost) * (new_end - new_start) <= _MOST_PAIRS
        for text in new[new_start:new_end]:
            alike = _most_alike(text, lost) if may_pair else None
            if alike is None:
                yield _word_by_word("", text)
            else:
                del lost[alike]
                yield _word_by_word(old[alike], text)
        yield from (_word_by_word(old[place], "") for place in lost)


def _most_alike(text: str, candidates: Mapping[int, set[str]]) -> int | None:
    """Return the key of the set of words that is most like this text's, if they have half of their words in common."""
    words = set(_WORD.findall(f" {text}"))
    shares = {key: 2 * len(words & other) / (len(words) + len(other) or 1) for key, other in candidates.items()}
    return max((key for key in shares if shares[key] >= 1 / 2), key=shares.__getitem__, default=None)
