"""Finds the guarantees whose promise or tests a branch changes, and says who or what vouches for each change."""

from collections.abc import Iterator, Mapping
from functools import cache

from evidence_site.assess.changes import ChangedPaths
from evidence_site.assess.judge import Judge
from evidence_site.assess.review_diffs import file_diff, text_diff
from evidence_site.assess.reviews import Reviews
from evidence_site.assess.test_side import SideChanges, runner_settings
from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.promises import SENTENCE, Promises
from evidence_site.model.branch import BranchDiff, ClaimChange, ReviewChange
from evidence_site.model.claims import Claim
from evidence_site.model.paths import split_test
from evidence_site.model.replays import ReplayOutcome
from evidence_site.model.states import State
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.project.checkout import Commit, Snapshot
from evidence_site.project.reviews import ReviewFile, read_review, review_paths
from evidence_site.runners.runner import Runner

_FILES_SHOWN = 10


def review_changes(then: Snapshot, now: Snapshot, reviews: Reviews) -> Iterator[ReviewChange]:
    """Yield each review that a branch deletes, and then each that it edits or adds. `reviews` are those of `now`."""
    before, after = review_paths(then), {file.path: file for file in reviews.files}
    for path in before:
        if path not in after:
            yield _review_change(read_review(then, path), "deleted")
    known = set(before)
    for path, file in after.items():
        if path not in known:
            yield _review_change(file, "added")
        elif then.read(path) != now.read(path) and read_review(then, path) != file:
            yield _review_change(file, "edited")


def _review_change(file: ReviewFile, change: str) -> ReviewChange:
    who = file.review.model_dump(include={"by", "on", "note"}) if file.review else {}
    return ReviewChange.model_validate({"path": file.path, "change": change, "claim": file.claim_id, **who})


class HeldGuarantees:
    """Compares each guaranteed claim's wording and sources, and its tests with their helpers, data and settings, with
    those at the git merge base.

    `then` and `promises` are of the merge base, and `changes` is how the working tree differs from it.
    """

    def __init__(
        self, judge: Judge, changes: ChangedPaths, then: Declarations, promises: Promises, reviews: Reviews
    ) -> None:
        self._judge, self._changes, self._then, self._promises, self._reviews = judge, changes, then, promises, reviews
        self._now, self._checkout = judge.workspace.declarations, judge.edits.checkout
        self._sides = {runner.name: self._side_changes(runner) for runner in then.runners}
        self._file_diff = cache(self._diff_of_file)

    def add_to(self, diff: BranchDiff, verdicts: Mapping[str, ClaimVerdict]) -> None:
        """Add each guaranteed claim whose wording, sources or tests changed to the right lists of `diff`, with its
        details.
        """
        diff.test_side = sorted({path for side in self._sides.values() for path in side.paths})
        new_reviews = {review.path for review in diff.reviews if review.change != "deleted"}
        for claim in self._now.claims.by_id.values():
            verdict, old = verdicts[claim.id], self._then.claims.by_id.get(claim.id)
            if verdict.replay or (old and old.guaranteed):
                accepted = self._reviews.of(claim).accepted
                is_reviewed_here = (
                    accepted and not accepted.changed and new_reviews.intersection(file.path for file in accepted.files)
                )
                self._add(diff, claim, verdict, is_reviewed_here=bool(is_reviewed_here))

    def _add(self, diff: BranchDiff, claim: Claim, verdict: ClaimVerdict, *, is_reviewed_here: bool) -> None:
        old, replay = self._then.claims.by_id.get(claim.id), verdict.replay
        outcome = replay.outcome if replay else None
        paths, promise = self._edited_paths(claim, verdict), self._promise_diffs(old, claim) if old else {}
        has_other_tests = old is None or set(self._then.tests_of(claim.id)) != set(self._now.tests_of(claim.id))
        is_edited = bool(paths) or has_other_tests
        lists, unchecked = [], None
        if outcome is ReplayOutcome.FAIL:
            lists.append(diff.replay_failed)
        elif is_reviewed_here and (is_edited or promise):
            lists.append(diff.accepted_anew)
        else:
            # A new sentence has a list of its own.
            promise.pop(SENTENCE, None)
            if promise:
                lists.append(diff.promise_changed)
            if is_edited and outcome is ReplayOutcome.PASS:
                lists.append(diff.replay_passed)
            elif is_edited and (unchecked := self._why_unchecked(verdict, diff)):
                lists.append(diff.unchecked)
        if not lists:
            return
        for listed in lists:
            listed.append(claim.id)
        change = diff.claims.setdefault(claim.id, _otherwise_unchanged(verdict))
        change.replay, change.test_side, change.unchecked = replay, paths or None, unchecked
        change.promise_diff = [line for lines in promise.values() for line in lines] or None
        change.test_side_diff = self._lines_to_read(verdict, diff.merge_base, paths)

    def _lines_to_read(self, verdict: ClaimVerdict, merge_base: str, paths: list[str]) -> list[str] | None:
        """Return the changed lines of a claim's test side, unless a replay has shown that they are harmless."""
        replay = verdict.replay
        if replay and replay.outcome is ReplayOutcome.PASS:
            return None
        if replay and replay.commit and replay.outcome is ReplayOutcome.FAIL:
            # The version that fails may be a review's, and older than the merge base.
            return self._changed_lines(replay.commit, [*replay.changed], verdict)
        return self._changed_lines(merge_base, paths, verdict)

    def _why_unchecked(self, verdict: ClaimVerdict, diff: BranchDiff) -> str | None:
        """Return why a guaranteed claim's earlier tests were not run against the branch's code, or None if they did not
        have to be.
        """
        if verdict.replay and verdict.replay.outcome is ReplayOutcome.NOT_RUN:
            return "its accepted tests have not yet been run against this code"
        if verdict.replay:
            return f"its accepted tests cannot be run, because {verdict.replay.reason}"
        if not verdict.guaranteed or not self._then.tests_of(verdict.id) or not self._now.tests_of(verdict.id):
            return None
        if verdict.state is State.FAILING:
            return "its test fails as it is now, so no earlier version was run"
        if self._judge.merge_base == diff.merge_base or (verdict.review and verdict.review.holds):
            return None
        return f"it has no review, and {diff.base} is not where this branch left the main branch"

    def _edited_paths(self, claim: Claim, verdict: ClaimVerdict) -> list[str]:
        """Return the changed test files, helpers, test data and runner settings that can matter to a claim's tests."""
        routes, found = self._now.routes[claim.id], set[str]()
        tests = [*self._now.tests_of(claim.id)]
        if claim.id in self._then.routes:
            tests += self._then.tests_of(claim.id)
        implementation = [split_test(pattern)[0] for pattern in claim.implementation]
        for name in {test.runner for test in tests} & self._sides.keys():
            side, own = self._sides[name], {test.path for test in tests if test.runner == name}
            reaches = [self._judge.reach(route) for route in routes if route.runner == name]
            if side.runner.preset.by_hand:
                found |= own.intersection(side.files)
            elif own.intersection(side.files) or side.may_affect(reaches, implementation):
                found.update(side.paths)
            if verdict.replay:
                # A file that holds both a test and code is not on the test side.
                found |= own.intersection(side.code)
                found.update(verdict.replay.install_hooks or ())
        return sorted(found)

    def _promise_diffs(self, old: Claim, new: Claim) -> dict[str, tuple[str, ...]]:
        """Return the changed lines of each part of what a claim states, such as its sentence or its quoted source, that
        changed by more than layout.
        """
        before, after = self._promises, self._reviews.promises
        digests = before.digests(old)
        changed = [part for part, digest in after.digests(new).items() if digests[part] != digest]
        if not changed:
            return {}
        old_texts, new_texts = before.texts(old), after.texts(new)
        return {part: text_diff(part, old_texts[part], new_texts[part]) for part in changed}

    def _changed_lines(self, commit: str, paths: list[str], verdict: ClaimVerdict) -> list[str] | None:
        own = {route.path for route in verdict.routes}
        shown = sorted(paths, key=lambda path: path not in own)[:_FILES_SHOWN]
        lines = [line for path in shown for line in self._file_diff(commit, path)]
        if len(paths) > len(shown):
            lines.append(f"@@ and {len(paths) - len(shown):,} more files")
        return lines or None

    def _diff_of_file(self, commit: str, path: str) -> tuple[str, ...]:
        then = self._changes.then
        return file_diff(path, then if commit == then.name else Commit(self._checkout, commit), self._checkout)

    def _side_changes(self, runner: Runner) -> SideChanges:
        then, now = self._then, self._now
        code_then = CodeFiles(self._changes.then, runner, then.claims.by_id.values())
        was_code, was_helper = code_then.is_code, code_then.is_helper
        code_now = CodeFiles(self._checkout, runner, now.claims.by_id.values())
        is_reconfigured = runner_settings(then.config, runner.name) != runner_settings(now.config, runner.name)
        return SideChanges.find(
            self._changes,
            self._checkout,
            runner,
            was_code,
            was_helper,
            code_now,
            is_in_product=code_then.is_in_product,
            is_reconfigured=is_reconfigured,
        )


def _otherwise_unchanged(verdict: ClaimVerdict) -> ClaimChange:
    """Return the change record for a claim whose sentence, and the files that it depends on, the branch leaves
    alone.
    """
    return ClaimChange(
        before=verdict.claim,
        after=verdict.claim,
        status=verdict.status,
        state=verdict.state,
        verdict=verdict.verdict,
        remarks=verdict.remarks or None,
        changed=[],
        alerts=[],
    )
