"""Formats the output of `archive`, `history`, `release` and `verify` for a terminal."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from evidence_site.model.archive import (
    Archived,
    Changes,
    ClaimHistory,
    HistoryAnswer,
    Point,
    Release,
    StateChange,
    Verification,
)
from evidence_site.model.artifact import PublicationState
from evidence_site.model.states import Word
from evidence_site.model.words import count, few, short
from evidence_site.render.terminal import field, heading, plain, totals_line, word_label

_SHOWN = 20
# A release's run is of its own commit, so only a failure makes it stale.
_RUNS = {PublicationState.CURRENT: "was complete and clean", PublicationState.STALE: "had failures"}


def _where(branch: str, *, pushed: bool) -> str:
    return plain(f"the branch {branch}, which is pushed" if pushed else f"the local branch {branch}")


def _run_of(state: PublicationState | None) -> str:
    return f"Its run {_RUNS.get(state or PublicationState.UNKNOWN, 'was incomplete, or not clean')}."


def archived_lines(done: Archived) -> Iterator[str]:
    """Say which CI runs the `archive` command added, and to which git branch."""
    commits, where = few([short(commit) for commit in done.commits]), _where(done.branch, pushed=done.pushed)
    if done.added:
        yield f"Added {count(done.added, 'entry', 'entries')} for {commits} to {where}."
    else:
        yield f"This run of {commits} is already in {where}."


def history_lines(history: HistoryAnswer, limit: int) -> Iterator[str]:
    """Yield the output of the `history` command: a summary, and then the newest `limit` CI runs."""
    if history.claim:
        yield from _claim_lines(history.claim)
    elif history.changes:
        yield from _changes_lines(history.changes)
    if not history.entries:
        yield f"{plain(history.branch)} has no such entry for HEAD or its first parents."
        return
    yield heading("Runs, newest first" if history.claim else "Guarantees in each run, newest first")
    for point in history.entries[:limit]:
        if point.gap:
            yield f"  ({count(point.gap, 'commit')} with no entry)"
        verdict = word_label(point.verdict) if point.verdict else totals_line(point.verdicts or {})
        notes = {"flaky": point.flaky, "reworded": point.reworded}
        notes["run incomplete or not clean"] = point.publication is PublicationState.UNKNOWN
        yield f"  {_when(point)}  {verdict}" + "".join(f" [{note}]" for note, applies in notes.items() if applies)
    if len(history.entries) > limit:
        yield f"  and {len(history.entries) - limit:,} older. Give --limit {len(history.entries)} to list them."


def _when(point: Point) -> str:
    return plain(f"{short(point.commit)} ({point.produced_at[:10]})")


def _claim_lines(claim: ClaimHistory) -> Iterator[str]:
    yield f"{heading(claim.id)}: {count(claim.runs, 'archived run')}"
    if claim.holds_since:
        gaps = f"; no entry for {count(claim.gaps_since, 'commit')} since" if claim.gaps_since else ""
        yield field("holds since", _when(claim.holds_since) + gaps, 2)
    else:
        yield field("holds since", "the newest run does not support it as it is worded now", 2)
    yield field("last failed", _when(claim.last_failed) if claim.last_failed else "in no archived run", 2)
    if claim.broke:
        yield field("broke in", f"{short(claim.broke.after)}..{short(claim.broke.until)}", 2)
    if claim.last_reworded:
        yield field("last reworded", _when(claim.last_reworded), 2)
    yield field("flaky at", count(claim.flaky, "commit"), 2)


def _changes_lines(changes: Changes) -> Iterator[str]:
    listed = {name: ids for name, ids in changes if ids and name not in ("span", "broken", "changed")}
    span = f"From {short(changes.span.after)} to {short(changes.span.until)}"
    yield heading(span) if listed or changes.changed else f"{span}, no claim changed."
    yield from (field(name.replace("_", " "), few(ids, _SHOWN), 2) for name, ids in listed.items())
    yield from (
        field("changed", f"{words}: {few(ids, _SHOWN)}", 2) for words, ids in verdict_changes(changes.changed).items()
    )


def verdict_changes(changed: Iterable[StateChange]) -> dict[str, list[str]]:
    """Group the ids of claims by how their verdict changed, under headings such as "proven → failing"."""
    found = defaultdict(list)
    for one in changed:
        before, after = Word.of(one.before, withheld=one.was_withheld), Word.of(one.after, withheld=one.withheld)
        if before is not after:
            found[f"{before} → {after}".replace("_", " ")].append(one.id)
    return found


def release_lines(
    release: Release, branch: str, out: Path | None, *, pushed: bool, is_new: bool, added: bool
) -> Iterator[str]:
    """Yield the output of the `release` command. `is_new` says that the release was just made, and `added` that
    anything was stored.
    """
    what, where = f"{heading(release.name)} at {short(release.commit)}", _where(branch, pushed=pushed)
    if is_new:
        yield f"Froze {what}, {'signed' if release.signed else 'not signed'}, in {where}."
    else:
        yield (
            f"Added your signature to {what}, in {where}."
            if added
            else f"{what} is frozen already, and stays as it is."
        )
    yield f"  {_run_of(release.state)} Guarantees: {totals_line(release.verdicts)}"
    yield from (f"  {plain(remark)}" for remark in release.remarks)
    if release.redline_against:
        yield f"  Its redline.html shows what changed since {plain(release.redline_against)}."
    if left_out := [plain(source) for source, is_held in (release.sheets or {}).items() if not is_held]:
        yield (
            f"  It does not hold {few(left_out)}. "
            "An imported sheet is held if it is committed, and `source = true` is set under [site]."
        )
    if out:
        yield f"Wrote {plain(out)}."


def verification_lines(found: Verification) -> Iterator[str]:
    """Yield the output of `verify`: whether the release passed, and what was and was not checked."""
    what = f"Release {found.name}, at {short(found.commit or '')}," if found.name else "The release"
    yield heading(f"{what} passes these checks." if found.passed else f"{what} does not pass.")
    if found.passed and found.verdicts:
        yield f"{_run_of(found.state)} Guarantees: {totals_line(found.verdicts)}"
        yield from map(plain, found.remarks)
    sections = {
        "Mismatches": found.mismatches,
        "Re-judged by later rules, which is no mismatch": found.rejudged,
        "Checked": found.checked,
        "Not checked": found.not_checked,
    }
    for title, lines in sections.items():
        if not lines:
            continue
        yield f"{title}:"
        yield from (f"  {plain(line)}" for line in lines[:_SHOWN])
        if len(lines) > _SHOWN:
            yield f"  and {len(lines) - _SHOWN:,} more, which --format json lists."
