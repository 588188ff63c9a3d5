"""Renders a redline: one HTML file that marks what was added, removed and changed between two releases.

`verify` renders a release's redline again and compares the bytes. So a stored `Redline` has to give the same page in
every later version, users cannot override the template, and another look needs another `Redline.version`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from importlib.resources import files
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from evidence_site.model.redline import ComparedClaim, Passage, Redline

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


class PassageChange(NamedTuple):
    """A requirement or quote that differs between the releases, with its marked text and its marked context."""

    wording: list[Piece]
    context: list[Piece]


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
        return [Piece(_KEPT, after)] if after else []
    steps: Sequence[tuple[str, int, int, int, int]] = [("replace", 0, len(old), 0, len(new))]
    if len(old) * len(new) <= _MOST_PAIRS:
        steps = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    pieces = []
    for kind, old_start, old_end, new_start, new_end in steps:
        then, now = "".join(old[old_start:old_end]), "".join(new[new_start:new_end])
        pieces += [Piece(_KEPT, now)] if kind == "equal" else [Piece(_REMOVED, then), Piece(_ADDED, now)]
    return [piece for piece in pieces if piece.text]


def _changed_passages(
    before: Mapping[str, list[Passage]], after: Mapping[str, list[Passage]]
) -> dict[str, list[PassageChange]]:
    """Return, by heading, each passage that was added, removed or reworded, or whose context changed."""
    found = {title: [*_changes_among(before.get(title, []), after.get(title, []))] for title in {**after, **before}}
    return {title: changes for title, changes in found.items() if changes}


def _changes_among(before: Sequence[Passage], after: Sequence[Passage]) -> Iterator[PassageChange]:
    """Yield the marked changes of one list of passages. Their order is not compared.

    A new passage is paired with a lost one that has its text, or else with one that is much like it.
    """
    old, new = (Counter((one.text, " · ".join(one.context)) for one in side) for side in (before, after))
    lost, gained = dict(enumerate((old - new).elements())), [*(new - old).elements()]
    words = {key: [_words_of(part) for part in passage] for key, passage in lost.items()}
    earlier: dict[int, tuple[str, str]] = {}
    for least_share in (1, 1 / 2) if len(lost) * len(gained) <= _MOST_PAIRS else ():
        for place, passage in enumerate(gained):
            if place in earlier:
                continue
            own = [_words_of(part) for part in passage]
            shares = {key: [*map(_share_in_common, own, words[key])] for key in lost}
            alike = [key for key in shares if shares[key][0] >= least_share]
            if alike:
                earlier[place] = lost.pop(max(alike, key=shares.__getitem__))
    for place, passage in enumerate(gained):
        yield PassageChange(*map(_word_by_word, earlier.get(place, ("", "")), passage))
    for passage in lost.values():
        yield PassageChange(*map(_word_by_word, passage, ("", "")))


def _words_of(text: str) -> set[str]:
    return set(_WORD.findall(f" {text}"))


def _share_in_common(words: set[str], others: set[str]) -> float:
    return 2 * len(words & others) / (len(words) + len(others) or 1)
