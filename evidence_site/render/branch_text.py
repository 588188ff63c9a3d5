"""What a branch does to the claims, for a terminal and for a pull request."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from evidence_site.model.branch import BranchDiff, ClaimChange, DocumentChange
from evidence_site.model.states import Word
from evidence_site.model.words import changed_and_used, cut, few, short
from evidence_site.render import markdown
from evidence_site.render.terminal import heading, plain

# A comment on a pull request holds 65,536 characters.
_MARKDOWN_ITEMS = 25
_MARKDOWN_CHARACTERS = 45_000
_SENTENCE_CHARACTERS = 300

_ON_A_LINE, _COMMANDS = 6, 5
Spell = Callable[[str], str]


def _what_changed(change: ClaimChange) -> str:
    if not change.changed:
        return "its status or paths changed"
    return f"changed {changed_and_used(change.changed, change.observed or ())}"


def _sections(diff: BranchDiff, name: Spell, words: Spell) -> Iterator[tuple[str, list[str]]]:
    claims = diff.claims

    def with_state(claim: str) -> str:
        remarks = "".join(f", {words(r.text)}" for r in claims[claim].remarks or () if r.text != claims[claim].status)
        return f"{name(claim)} ({words(claims[claim].status)}, {name(claims[claim].verdict or '')}{remarks})"

    def together(ids: list[str], cause: Callable[[ClaimChange], str]) -> list[str]:
        """Claims with one cause share a line."""
        by_cause = defaultdict(list)
        for claim in ids:
            by_cause[cause(claims[claim])].append(claim)
        return [f"{few([*map(with_state, alike)], _ON_A_LINE)}: {words(why)}" for why, alike in by_cause.items()]

    affected = [claim for claim in diff.affected if claim not in diff.proved_again]
    maybe = [claim for claim in affected if claims[claim].uncleared and not claims[claim].changed]
    surely = [claim for claim in affected if claims[claim].changed or not claims[claim].uncleared]
    sections = {
        "Guarantees weakened or pointed at another test": [
            f"{name(claim)}: {words('; '.join(change.alerts))}" for claim, change in claims.items() if change.alerts
        ],
        "New skips": [
            f"{with_state(claim)}: {words(few(claims[claim].new_skips or ()))}" for claim in diff.newly_skipped
        ],
        "Added": [f"{with_state(claim)}: {words(claims[claim].after or '')}" for claim in diff.added],
        "Removed": [f"{name(claim)}: {words(claims[claim].before or '')}" for claim in diff.removed],
        "Reworded": [
            f"{name(claim)}: before “{words(claims[claim].before or '')}”, after “{words(claims[claim].after or '')}”"
            for claim in diff.reworded
        ],
        "In the documents": [f"{name(one.path)}: {_document_change(one, words)}" for one in diff.documents],
    }
    yield from ((f"{title} ({len(items):,})", items) for title, items in sections.items() if items)
    if changes := _verdict_changes(diff, name):
        yield "Verdicts that changed", changes
    if diff.not_compared:
        yield "The verdicts could not be compared with the merge base", [words(diff.not_compared)]
    if surely:
        yield f"Affected ({len(surely):,})", together(surely, _what_changed)
    if maybe:
        title = f"May be affected, as their tests may depend on a changed file ({len(maybe):,})"
        yield title, together(maybe, lambda change: few(change.uncleared or ()))


def _verdict_changes(diff: BranchDiff, name: Spell) -> list[str]:
    """Return a line for each pair of an earlier and a present verdict, those that lost their support first."""
    by_change: dict[tuple[Word, Word], list[str]] = defaultdict(list)
    for one in sorted(diff.verdicts, key=lambda one: one.after.supports and not one.withheld):
        before, after = Word.of(one.before, withheld=one.was_withheld), Word.of(one.after, withheld=one.withheld)
        # Where no run of the base is known, a pass is no news.
        if diff.base_has_results or after not in (Word.PROVEN, Word.INPUTS_UNCHANGED):
            by_change[before, after].append(name(one.id))
    return [
        f"{few(ids, _MARKDOWN_ITEMS)}: {name(before)} → {name(after)}" for (before, after), ids in by_change.items()
    ]


def _document_change(change: DocumentChange, words: Spell) -> str:
    if change.section is not None:
        return f"the new section “{words(change.text)}” has no claim"
    how = "is left" if change.before == change.text else "is reworded, and" if change.before else "is new, and"
    return f"“{words(change.text)}” {how} {change.standing}"


def branch_lines(diff: BranchDiff) -> Iterator[str]:
    against = f"Against {plain(diff.base)} (merge base {short(diff.merge_base)})"
    yield against if diff.claims or diff.documents else f"{against}: no claim is touched."
    for title, items in _sections(diff, plain, plain):
        yield heading(title)
        yield from (f"  {item}" for item in items)
    if diff.proved_again:
        yield f"{heading(_again(diff))}: {plain(few(diff.proved_again, _ON_A_LINE))}"
    if diff.commands:
        yield heading("To prove them again: `evidence-site run --needed`, which covers")
        yield from (f"  {plain(command)}" for command in diff.commands[:_COMMANDS])
        if len(diff.commands) > _COMMANDS:
            yield f"  and {len(diff.commands) - _COMMANDS:,} more"


def _again(diff: BranchDiff) -> str:
    return f"Touched, and proven again by this run ({len(diff.proved_again):,})"


def branch_markdown(diff: BranchDiff) -> Iterator[str]:
    yield "### What this branch does to the claims\n"
    against = f"Against {markdown.code(diff.base)}, merge base `{short(diff.merge_base)}`."
    yield against if diff.claims else f"{against} No claim is touched."
    room = _MARKDOWN_CHARACTERS
    for title, items in _sections(diff, markdown.code, lambda text: markdown.text(cut(text, _SENTENCE_CHARACTERS))):
        yield f"\n**⚠ {title}**\n" if title.startswith(("Guarantees", "New skips")) else f"\n**{title}**\n"
        shown = [item for item in items[:_MARKDOWN_ITEMS] if (room := room - len(item)) > 0]
        yield from (f"- {item}" for item in shown)
        if len(shown) < len(items):
            yield f"- and {len(items) - len(shown):,} more"
    if diff.proved_again:
        names = few([*map(markdown.code, diff.proved_again)], _MARKDOWN_ITEMS)
        yield f"\n<details><summary>{_again(diff)}</summary>\n\n{names}\n\n</details>"
    if diff.commands:
        yield "\n**To prove them again:** `evidence-site run --needed`, which covers\n"
        commands = [cut(command, _SENTENCE_CHARACTERS) for command in diff.commands[:_COMMANDS]]
        more = len(diff.commands) - len(commands)
        yield markdown.code_block([*commands, f"# and {more:,} more"] if more else commands)
