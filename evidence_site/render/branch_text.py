"""Puts the answer of `diff`, which is what a branch does to the claims, into words for a terminal or a pull request."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from evidence_site.model.branch import BranchDiff, ClaimChange, DocumentChange, ReviewChange
from evidence_site.model.states import Word
from evidence_site.model.words import changed_and_used, count, cut, few, short
from evidence_site.render import markdown
from evidence_site.render.replay_text import accepted_version, failed_case_lines
from evidence_site.render.terminal import heading, plain

# A comment on a pull request holds 65,536 characters.
_MARKDOWN_ITEMS = 25
_MARKDOWN_CHARACTERS = 45_000
_SENTENCE_CHARACTERS = 300
# Of one item, so that a long diff leaves room for the sections after it.
_MARKDOWN_DIFF_CHARACTERS = 3_000

_ON_A_LINE, _COMMANDS = 6, 5
Spell = Callable[[str], str]


class _Item(NamedTuple):
    """One item of a list in the `diff` command's output, with the lines below it. All of it is escaped for that output,
    other than the field `diff`.
    """

    text: str
    details: Sequence[str] = ()
    diff: Sequence[str] = ()


class _Section(NamedTuple):
    title: str
    items: Sequence[_Item]
    is_warning: bool = False


class _Sections:
    """Writes the sections of the `diff` command's output, which says what a branch changes about the claims. `name`
    escapes an id or a path, and `words` a sentence.
    """

    def __init__(self, diff: BranchDiff, name: Spell, words: Spell) -> None:
        self._diff, self._claims, self._name, self._words = diff, diff.claims, name, words
        # The claim with which each diff was shown.
        self._shown_for: dict[tuple[str, ...], str] = {}
        self._reviews: dict[str, list[ReviewChange]] = defaultdict(list)
        for review in diff.reviews:
            if review.change != "deleted":
                self._reviews[review.claim].append(review)

    def __iter__(self) -> Iterator[_Section]:
        sections = (*self._warnings(), *self._edits(), *self._effects())
        return (section for section in sections if section.items)

    def _warnings(self) -> Iterator[_Section]:
        """Yield the warnings about a branch's changes that a reviewer must read, the gravest first."""
        diff = self._diff
        alerted = [claim for claim, change in self._claims.items() if change.alerts]
        settings = [_Item(self._words(phrase)) for phrase in diff.weakened_settings]
        weaker = [self._document(one) for one in diff.documents if one.weaker]
        for title, counted, items in (
            ("Guarantees whose accepted test fails", diff.replay_failed, [*map(self._failed, diff.replay_failed)]),
            (
                "Guarantees whose changes a review on this branch accepts",
                diff.accepted_anew,
                [*map(self._accepted, diff.accepted_anew)],
            ),
            ("Guarantees weakened or pointed at another test", alerted, [*map(self._alerts, alerted)]),
            ("Settings weakened", settings, settings),
            ("Guarantees whose promise changed", diff.promise_changed, self._changed_promises()),
            ("Requirements softened or removed", weaker, weaker),
            ("Tests edited, whose earlier version was not run", diff.unchecked, self._unchecked()),
            ("New skips", diff.newly_skipped, [*map(self._new_skips, diff.newly_skipped)]),
            ("Reviews added, edited or deleted", diff.reviews, self._review_changes()),
        ):
            yield _Section(f"{title} ({len(counted):,})", items, is_warning=True)

    def _edits(self) -> Iterator[_Section]:
        diff, claims, name, words = self._diff, self._claims, self._name, self._words
        for title, items in {
            "Reviews that match no claim": [_Item(name(path)) for path in diff.orphaned_reviews],
            "Added": [_Item(self._with_sentence(claim)) for claim in diff.added],
            "Removed": [_Item(f"{name(claim)}: {words(claims[claim].before or '')}") for claim in diff.removed],
            "Reworded": [*map(self._reworded, diff.reworded)],
            "In the documents": [self._document(one) for one in diff.documents if not one.weaker],
        }.items():
            yield _Section(f"{title} ({len(items):,})", items)
        if passed := diff.replay_passed:
            paths = sorted({path for claim in passed for path in claims[claim].test_side or ()})
            changed = f"might depend on {few([*map(name, paths)])}" if paths else "they name other tests"
            item = _Item(f"{few([*map(name, passed)], _ON_A_LINE)}: {changed}")
            yield _Section(
                f"Test files or helpers changed, and the accepted tests still pass ({len(passed):,})", [item]
            )
        explained = {path for change in claims.values() for path in change.test_side or ()}
        if others := [name(path) for path in diff.test_side if path not in explained]:
            title = "Other changed files of the tests"
            yield _Section(f"{title} ({len(others):,})", [_Item(few(others, _ON_A_LINE))])

    def _effects(self) -> Iterator[_Section]:
        diff, claims = self._diff, self._claims
        yield _Section("Verdicts that changed", [*map(_Item, _verdict_changes(diff, self._name))])
        if diff.not_compared:
            yield _Section(
                "The verdicts could not be compared with the merge base", [_Item(self._words(diff.not_compared))]
            )
        listed = {*diff.proved_again, *diff.replay_failed}
        affected = [claim for claim in diff.affected if claim not in listed]
        maybe = [claim for claim in affected if claims[claim].uncleared and not claims[claim].changed]
        surely = [claim for claim in affected if claims[claim].changed or not claims[claim].uncleared]
        yield _Section(f"Affected ({len(surely):,})", self._by_cause(surely, _what_changed))
        title = f"May be affected, as their tests may depend on a changed file ({len(maybe):,})"
        yield _Section(title, self._by_cause(maybe, lambda change: few(change.uncleared or ())))

    def _with_verdict(self, claim: str) -> str:
        change, words = self._claims[claim], self._words
        remarks = "".join(f", {words(remark.text)}" for remark in change.remarks or () if remark.text != change.status)
        return f"{self._name(claim)} ({words(change.status)}, {self._name(change.verdict or '')}{remarks})"

    def _with_sentence(self, claim: str) -> str:
        return f"{self._with_verdict(claim)}: {self._words(self._claims[claim].after or '')}"

    def _listed(self, claims: Sequence[str]) -> str:
        return few([*map(self._with_verdict, claims[:_ON_A_LINE])], _ON_A_LINE, len(claims))

    def _grouped(self, claims: Iterable[str], key: Callable[[ClaimChange], object]) -> list[list[str]]:
        groups = defaultdict(list)
        for claim in claims:
            groups[key(self._claims[claim])].append(claim)
        return [*groups.values()]

    def _by_cause(self, claims: Sequence[str], cause: Callable[[ClaimChange], str]) -> list[_Item]:
        """Group claims by the text that `cause` gives for each, and return one list item for each group."""
        groups = self._grouped(claims, cause)
        return [_Item(f"{self._listed(alike)}: {self._words(cause(self._claims[alike[0]]))}") for alike in groups]

    def _with_diffs(self, claim: str, text: str, details: Sequence[str], *diffs: Sequence[str] | None) -> _Item:
        """Return a list item for a claim with the diffs `details`. For a diff that an earlier item has shown, it only
        says where.
        """
        lines, earlier = list[str](), list[str]()
        for part in (part for diff in diffs for part in _parts_of(diff or ())):
            if part in self._shown_for:
                earlier.append(self._name(self._shown_for[part]))
            else:
                self._shown_for[part] = claim
                lines += part
        if earlier:
            details = [*details, f"See the changed lines shown for {few([*dict.fromkeys(earlier)])}."]
        return _Item(text, details, lines)

    def _failed(self, claim: str) -> _Item:
        change = self._claims[claim]
        assert change.replay is not None
        details = [
            self._words(f"These cases of {accepted_version(change.replay)} fail on this code:"),
            *map(self._words, failed_case_lines(change.replay)),
        ]
        if hint := change.replay.dependency_hint:
            details.append(self._words(hint))
        fix = "Put back that package, fix the code" if hint else "Fix the code"
        details.append(f"{fix}, or accept the change with {self._name(f'evidence-site review {claim}')}.")
        return self._with_diffs(claim, self._with_sentence(claim), details, change.promise_diff, change.test_side_diff)

    def _accepted(self, claim: str) -> _Item:
        change, details = self._claims[claim], []
        for review in self._reviews[claim]:
            note = f": “{review.note}”" if review.note else "."
            details.append(self._words(f"{review.by} accepted this on {review.on}{note}"))
        if change.test_side and change.replay is None:
            details.append("So its earlier tests were not run against this code.")
        return self._with_diffs(claim, self._with_sentence(claim), details, change.promise_diff, change.test_side_diff)

    def _changed_promises(self) -> list[_Item]:
        groups = self._grouped(self._diff.promise_changed, lambda change: tuple(change.promise_diff or ()))
        return [
            self._with_diffs(
                first,
                self._listed([first, *rest]) if rest else self._with_sentence(first),
                [],
                self._claims[first].promise_diff,
            )
            for first, *rest in groups
        ]

    def _unchecked(self) -> list[_Item]:
        items = []
        for alike in self._grouped(self._diff.unchecked, lambda one: (one.unchecked, *(one.test_side_diff or ()))):
            change = self._claims[alike[0]]
            text = f"{self._listed(alike)}: {self._words(change.unchecked or '')}"
            items.append(self._with_diffs(alike[0], text, [], change.test_side_diff))
        return items

    def _alerts(self, claim: str) -> _Item:
        change = self._claims[claim]
        subject = self._with_verdict(claim) if change.verdict else self._name(claim)
        return _Item(f"{subject}: {self._words('; '.join(change.alerts))}")

    def _new_skips(self, claim: str) -> _Item:
        return _Item(f"{self._with_verdict(claim)}: {self._words(few(self._claims[claim].new_skips or ()))}")

    def _reworded(self, claim: str) -> _Item:
        before, after = (self._words(text or "") for text in (self._claims[claim].before, self._claims[claim].after))
        return _Item(f"{self._name(claim)}: before “{before}”, after “{after}”")

    def _review_changes(self) -> list[_Item]:
        """Return the list items for the reviews that a branch adds, edits or deletes, with one item for each reviewer
        and kind of change.
        """
        groups: dict[tuple[str, str | None], list[str]] = defaultdict(list)
        for review in self._diff.reviews:
            groups[review.change, review.by].append(self._name(review.claim))
        items = []
        for (change, by), claims in groups.items():
            whose = f"by {self._words(by)}" if by else "that cannot be read"
            items.append(_Item(f"{change} {count(len(claims), 'review')} {whose}, of {few(claims, _MARKDOWN_ITEMS)}"))
        return items

    def _document(self, change: DocumentChange) -> _Item:
        return _Item(f"{self._name(change.path)}: {_document_change(change, self._words)}")


def _parts_of(diff: Sequence[str]) -> list[tuple[str, ...]]:
    """Split the lines of a diff into one piece for each file, or for each part of what a claim states, such as its
    sentence or its quoted source.
    """
    starts = [number for number, line in enumerate(diff) if line.startswith("@@")]
    return [tuple(diff[start:end]) for start, end in pairwise([*starts, len(diff)])]


def _what_changed(change: ClaimChange) -> str:
    if not change.changed:
        return "its status or paths changed"
    return f"changed {changed_and_used(change.changed, change.observed or ())}"


def _verdict_changes(diff: BranchDiff, name: Spell) -> list[str]:
    """Return a line for each way in which a branch changes verdicts, such as from proven to stale. Claims that lost
    their evidence come first.
    """
    by_change: dict[str, list[str]] = defaultdict(list)
    for one in sorted(diff.verdicts, key=lambda one: one.after.supports and not one.withheld):
        before, after = Word.of(one.before, withheld=one.was_withheld), Word.of(one.after, withheld=one.withheld)
        if diff.base_has_results and before is not Word.NOT_RUN:
            by_change[f"{name(before)} → {name(after)}"].append(name(one.id))
        # Where no run of the claim is known at the base, neither is its verdict, and a pass is no news.
        elif after not in (Word.PROVEN, Word.INPUTS_UNCHANGED):
            by_change[f"now {name(after)}"].append(name(one.id))
    return [f"{few(ids, _MARKDOWN_ITEMS)}: {change}" for change, ids in by_change.items()]


def _document_change(change: DocumentChange, words: Spell) -> str:
    if change.section is not None:
        return f"the new section “{words(change.text)}” has no claim"
    if change.weaker == "removed":
        return f"“{words(change.text)}” is no longer required"
    if change.weaker == "softened":
        return f"“{words(change.before or '')}” is softened to “{words(change.text)}”"
    how = "is left" if change.before == change.text else "is reworded, and" if change.before else "is new, and"
    return f"“{words(change.text)}” {how} {change.standing}"


def _touches_nothing(diff: BranchDiff) -> bool:
    return not any([diff.claims, diff.documents, diff.test_side, diff.reviews, diff.weakened_settings, diff.verdicts])


def branch_lines(diff: BranchDiff) -> Iterator[str]:
    """Yield, for a terminal, the lines that say what a branch changes about the claims."""
    against = f"Against {plain(diff.base)} (merge base {short(diff.merge_base)})"
    yield f"{against}: no claim is affected." if _touches_nothing(diff) else against
    for section in _Sections(diff, plain, plain):
        yield heading(section.title)
        for item in section.items:
            yield f"  {item.text}"
            yield from (f"    {detail}" for detail in item.details)
            yield from (f"      {plain(line.expandtabs(4))}" for line in item.diff)
    if diff.proved_again:
        yield f"{heading(_again(diff))}: {plain(few(diff.proved_again, _ON_A_LINE))}"
    if diff.commands:
        yield heading("To prove them again, use `evidence-site run --needed`. It runs these tests:")
        yield from (f"  {plain(command)}" for command in diff.commands[:_COMMANDS])
        if len(diff.commands) > _COMMANDS:
            yield f"  and {len(diff.commands) - _COMMANDS:,} more"


def _again(diff: BranchDiff) -> str:
    return f"Affected, and proven again by this run ({len(diff.proved_again):,})"


def _item_markdown(item: _Item) -> str:
    lines = [f"- {item.text}", *(f"  - {detail}" for detail in item.details)]
    if item.diff:
        room = _MARKDOWN_DIFF_CHARACTERS
        shown = [line.expandtabs(4) for line in item.diff if (room := room - len(line) - 3) > 0]
        if len(shown) < len(item.diff):
            shown.append(f"… and {len(item.diff) - len(shown):,} more lines")
        lines += ["", *(f"  {line}" for line in markdown.code_block(shown, "diff").split("\n"))]
    return "\n".join(lines)


def branch_markdown(diff: BranchDiff) -> Iterator[str]:
    """Yield what a branch changes about the claims, as Markdown that fits into a comment on a pull request."""
    yield "### What this branch does to the claims\n"
    against = f"Against {markdown.code(diff.base)}, merge base `{short(diff.merge_base)}`."
    yield f"{against} No claim is affected." if _touches_nothing(diff) else against
    sections = [*_Sections(diff, markdown.code, lambda text: markdown.text(cut(text, _SENTENCE_CHARACTERS)))]
    left = _MARKDOWN_CHARACTERS
    for number, (title, items, is_warning) in enumerate(sections, 1):
        yield f"\n**⚠ {title}**\n" if is_warning else f"\n**{title}**\n"
        # A long section must not crowd out a later one, such as the list of added reviews.
        room = left if number == len(sections) else left // 2
        shown = [text for text in map(_item_markdown, items[:_MARKDOWN_ITEMS]) if (room := room - len(text)) > 0]
        left -= sum(map(len, shown))
        yield from shown
        if len(shown) < len(items):
            yield f"- and {len(items) - len(shown):,} more"
    if diff.proved_again:
        names = few([*map(markdown.code, diff.proved_again)], _MARKDOWN_ITEMS)
        yield f"\n<details><summary>{_again(diff)}</summary>\n\n{names}\n\n</details>"
    if diff.commands:
        yield "\n**To prove them again,** use `evidence-site run --needed`. It runs these tests:\n"
        commands = [cut(command, _SENTENCE_CHARACTERS) for command in diff.commands[:_COMMANDS]]
        more = len(diff.commands) - len(commands)
        yield markdown.code_block([*commands, f"# and {more:,} more"] if more else commands)
