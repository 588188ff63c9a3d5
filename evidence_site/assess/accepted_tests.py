"""Holds each guarantee to the version of its tests that was accepted, so that editing a test cannot keep it green.

A version is accepted by a review, or by being on the main branch. Where the test side has changed since, `run` runs
the accepted tests against today's code. This module says which of those replays are due, and what their results mean.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from evidence_site.assess.changes import Comparer
from evidence_site.assess.judge import Judge
from evidence_site.assess.reviews import Acceptance, Reviews
from evidence_site.assess.test_side import CurrentSide, SideChanges, may_change_tests, runner_settings
from evidence_site.catalog.code_files import CodeFiles
from evidence_site.catalog.declarations import Declarations
from evidence_site.catalog.test_text import TestSources
from evidence_site.catalog.workspace import declarations_at
from evidence_site.model.claims import Claim
from evidence_site.model.config import CONFIG_PATH, Config
from evidence_site.model.errors import EvidenceError
from evidence_site.model.ledger import TestKey
from evidence_site.model.paths import join_test, split_test
from evidence_site.model.reach import Reach
from evidence_site.model.reviews import AcceptedTest, Review
from evidence_site.project.change_detection import wording_digest
from evidence_site.project.checkout import Commit
from evidence_site.project.config import load_config
from evidence_site.project.documents import is_document
from evidence_site.project.reviews import review_paths
from evidence_site.runners.registry import Runners

_LOST = "this clone lacks the commit that has its accepted tests"
INSTALL_HOOK_CHANGED = "a plugin, an install script or a local package changed, and a replay cannot uninstall that"


@dataclass(frozen=True)
class AcceptedVersion:
    """The tests that a claim had when a reviewer approved it, or that it has on the main branch, in which case
    `acceptance` is None.
    """

    tests: Sequence[AcceptedTest]
    acceptance: Acceptance | None = None

    @property
    def review(self) -> Review | None:
        review = self.acceptance.review if self.acceptance else None
        return review if isinstance(review, Review) else None


class DueReplay(NamedTuple):
    """An earlier, approved version of a test that has to be run against today's code, because the test or its helpers
    have changed since.
    """

    version: AcceptedVersion
    test: AcceptedTest
    # None if this clone lacks the accepted version.
    changes: SideChanges | None
    # Why it cannot be replayed, if that is known without trying.
    obstacle: str | None = None
    # The manifests whose install hooks changed along with the claim's code. A replay that passes then shows nothing.
    install_hooks: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return join_test(self.test.path, self.test.case)


class AcceptedTests:
    """Finds the approved versions of each claim's tests, and which of them must be run again on today's code.

    A version is approved, or accepted, by a review or by being on the main branch.
    """

    def __init__(self, declared: Declarations, judge: Judge, reviews: Reviews) -> None:
        self._declared, self._judge, self._reviews = declared, judge, reviews
        self._checkout, self._base = judge.edits.checkout, judge.merge_base
        self.side = cache(lambda name: CurrentSide(declared, judge.comparer, declared.runners.by_name[name]))
        self._changes = cache(self._side_changes)
        self._configured_at = cache(self._configuration)
        self._texts_at_base = cache(lambda then: TestSources(then, declared.runners))

    def versions_of(self, claim: Claim) -> list[AcceptedVersion]:
        """Return the approved versions of a claim's tests that must still pass: the reviewed version, and on a branch
        the main branch's version.
        """
        versions, acceptance = [], self._reviews.of(claim).accepted
        if acceptance and isinstance(acceptance.review, Review):
            versions.append(AcceptedVersion(acceptance.review.tests, acceptance))
        if claim.id in self._tests_at_base and not (acceptance and self._is_new_on_branch(acceptance)):
            versions.append(AcceptedVersion(self._tests_at_base[claim.id]))
        return versions

    def due(self, claim: Claim) -> list[DueReplay]:
        """Return the approved tests of a claim that must be run again on today's code: those that were edited or
        dropped, or whose helpers, data or settings changed.
        """
        found = (self._due(claim, version, test) for version in self.versions_of(claim) for test in version.tests)
        return [due for due in found if due]

    def support_changed(self, due: DueReplay) -> bool:
        """Return whether a reviewed test's helpers, data or settings changed by more than comments and layout."""
        review, name = due.version.review, due.test.runner
        stored = review.sides.get(name) if review else None
        if stored is None or name not in self._declared.runners.by_name:
            return True
        side = self.side(name)
        if side.content(stored.helpers) == stored.content:
            return False
        return side.support(stored.code, stored.helpers) != stored.support

    def text_changed(self, claim: Claim, test: AcceptedTest) -> bool:
        """Return whether an approved test's code is no longer that of any of the claim's tests, ignoring names,
        comments and layout.
        """
        text = test.text
        if text is None and self._base:
            text = self._texts_at_base(self._comparer.changes[self._base].then).test_side_digest(test.key)
        return all(self._reviews.tests.test_side_digest(key) != text for key in self._declared.tests_of(claim.id))

    def _due(self, claim: Claim, version: AcceptedVersion, test: AcceptedTest) -> DueReplay | None:
        is_named, runner = (
            test.key in self._declared.tests_of(claim.id),
            self._declared.runners.by_name.get(test.runner),
        )
        stored = version.review.sides.get(test.runner) if version.review else None
        is_as_reviewed = bool(runner and stored and self.side(test.runner).content(stored.helpers) == stored.content)
        if is_named and is_as_reviewed and runner and runner.is_test_side(test.path):
            return None
        commit = self._reviews.commit_of(version.acceptance.files[-1]) if version.acceptance else self._base
        changes = self._changes(commit, test.runner, (stored.code, stored.helpers) if stored else None)
        if changes is None:
            is_unedited = is_as_reviewed and not self.text_changed(claim, test)
            return None if is_unedited else DueReplay(version, test, None, _LOST)
        is_untouched = self._is_untouched(claim, test, changes, is_named=is_named)
        hooks = changes.install_hooks and changes.install_hooks_for(self._reaches(claim, test), _code_of(claim))
        if is_untouched and not hooks:
            return None
        if obstacle := self._obstacle(version, test, changes):
            return DueReplay(version, test, changes, obstacle)
        return DueReplay(version, test, changes, INSTALL_HOOK_CHANGED if is_untouched else None, hooks)

    def _is_untouched(self, claim: Claim, test: AcceptedTest, changes: SideChanges, *, is_named: bool) -> bool:
        if changes.runner.preset.by_hand:
            return (is_named and test.path not in changes.files) or not self.text_changed(claim, test)
        if not is_named or test.path in changes.files:
            return False
        if test.path in changes.code and self.text_changed(claim, test):
            return False
        return not changes.may_affect(self._reaches(claim, test), _code_of(claim))

    def _reaches(self, claim: Claim, test: AcceptedTest) -> Iterator[Reach | None]:
        """Yield the traced dependencies of one of a claim's tests."""
        return (self._judge.reach(route) for route in self._declared.routes[claim.id] if route.key == test.key)

    def _obstacle(self, version: AcceptedVersion, test: AcceptedTest, changes: SideChanges) -> str | None:
        runner, today = changes.runner, self._declared.runners.by_name.get(test.runner)
        if runner.preset.by_hand:
            return "a person carries out its procedure"
        if not (runner.is_test_side(test.path) or is_document(test.path)):
            return f"{test.path} holds both its test and code"
        # Only the main branch's own settings can free a branch from the main branch's tests.
        if not (today if today and version.acceptance else runner).replay:
            return f"the {runner.name} runner has `replay = false`"
        return None

    # What differs from an accepted commit

    @cached_property
    def _comparer(self) -> Comparer:
        commits = {self._base, *map(self._reviews.commit_of, self._reviews.files)}
        at_head = self._judge.records.at_head
        return Comparer(self._declared.config, self._judge.edits, filter(None, commits), at_head=at_head)

    def _configuration(self, commit: str) -> tuple[Config, Runners]:
        changes = self._comparer.changes[commit]
        if CONFIG_PATH not in changes.paths:
            return self._declared.config, self._declared.runners
        file = load_config(changes.then)
        return file.config, Runners(file, changes.then)

    def _side_changes(
        self, commit: str | None, name: str, reviewed: tuple[tuple[str, ...], tuple[str, ...]] | None
    ) -> SideChanges | None:
        """Compare a runner's tests, helpers, data and settings with those of an earlier commit.

        `reviewed` lists the files that a review counted, despite their names, as product code and as test helpers. It
        is None when the commit is the merge base.
        """
        if commit is None or commit not in self._comparer.changes:
            return None
        try:
            config, runners = self._configured_at(commit)
        except EvidenceError:
            return None
        changes, runner = self._comparer.changes[commit], runners.by_name.get(name)
        if runner is None:
            return None
        was_code: Callable[[str], bool]
        was_helper: Callable[[str], bool]
        now = self._comparer.presented
        code_now = code_then = CodeFiles(now, runner, self._declared.claims.by_id.values())
        if reviewed is None and self._at_base:
            code_then = CodeFiles(changes.then, runner, self._at_base.claims.by_id.values())
            was_code, was_helper = code_then.is_code, code_then.is_helper
        else:
            was_code, was_helper = (frozenset(paths).__contains__ for paths in reviewed or ((), ()))
        is_reconfigured = runner_settings(config, name) != runner_settings(self._declared.config, name)
        return SideChanges.find(
            changes,
            now,
            runner,
            was_code,
            was_helper,
            code_now,
            is_in_product=code_then.is_in_product,
            is_reconfigured=is_reconfigured,
        )

    # The main branch's version

    @cached_property
    def _at_base(self) -> Declarations | None:
        """The claims as they were at the git merge base. None unless the branch changes a file that can affect their
        tests.
        """
        changes = self._comparer.changes.get(self._base) if self._base else None
        if self._base is None or changes is None:
            return None
        runners = self._declared.runners
        is_about_tests = self._comparer.inputs.touched(self._declared.config.declaring_files, changes.paths) or any(
            may_change_tests(runner, changes, self._comparer.presented) for runner in runners
        )
        try:
            return declarations_at(self._checkout, self._base) if is_about_tests else None
        except EvidenceError:
            # The main branch has no claims that can be read, so it has accepted none.
            return None

    @cached_property
    def _tests_at_base(self) -> dict[str, list[AcceptedTest]]:
        """The tests that each claim had at the git merge base, by the claim's present id, for claims that needed
        evidence then and still do.
        """
        then = self._at_base
        if then is None:
            return {}
        found: dict[str, list[AcceptedTest]] = defaultdict(list)
        held_now = _held(self._declared)
        for old_id in _held(then):
            for claim_id in self._successors(then, then.claims.by_id[old_id]):
                if claim_id in held_now:
                    found[claim_id] += accepted_tests_of(then, old_id)
        return found

    def _successors(self, then: Declarations, old: Claim) -> list[str]:
        """Return the present ids of a claim that existed at the git merge base: its own id, or those of the new claims
        that replaced it.
        """
        claims = self._declared.claims.by_id
        if old.id in claims:
            return [old.id]
        new = [claim for claim in claims.values() if claim.id not in then.claims.by_id]
        tests, wording = set(then.tests_of(old.id)), wording_digest(old.claim)
        same = [claim.id for claim in new if wording_digest(claim.claim) == wording]
        return same or [claim.id for claim in new if tests.intersection(self._declared.tests_of(claim.id))]

    def _is_new_on_branch(self, acceptance: Acceptance) -> bool:
        """Return whether the current git branch adds this valid review. A review that the branch only moved or copied
        is not new.
        """
        if acceptance.changed or not isinstance(acceptance.review, Review):
            return False
        entries = self._judge.comparer.entries
        return any(
            file.path in entries and entries[file.path].blob not in self._reviews_at_base for file in acceptance.files
        )

    @cached_property
    def _reviews_at_base(self) -> set[str]:
        then = Commit(self._checkout, self._base)
        return {then.entries[path].blob for path in review_paths(then) if path in then.entries}


def accepted_tests_of(
    declared: Declarations, claim_id: str, sources: TestSources | None = None
) -> Iterator[AcceptedTest]:
    """Yield a claim's tests in the form in which a review stores them, with digests of their code if `sources` is
    given.
    """
    seen: set[TestKey] = set()
    for route in declared.routes[claim_id]:
        if (key := route.key) and key not in seen:
            seen.add(key)
            text = sources.test_side_digest(key) if sources else None
            yield AcceptedTest(**key._asdict(), allow_skips=route.allowed_skips, text=text)


def _code_of(claim: Claim) -> list[str]:
    """Return the paths and globs of a claim's `implementation`, without the names of functions and classes."""
    return [split_test(pattern)[0] for pattern in claim.implementation]


def _held(declared: Declarations) -> set[str]:
    """Return the ids of the guarantees, and of every claim of this repository that one of them rests on."""
    claims = declared.claims.by_id
    held = {claim.id for claim in claims.values() if claim.guaranteed}
    waiting = [*held]
    for claim_id in waiting:
        below = (claims.keys() & claims[claim_id].rests_on) - held
        held |= below
        waiting += below
    return held
