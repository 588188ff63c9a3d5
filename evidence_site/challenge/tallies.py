"""Counts which of a claim's mutants its tests noticed, and derives the claim's strength from that."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from evidence_site.challenge.breaks import Break, BreakKind
from evidence_site.challenge.planning import BreakScope
from evidence_site.challenge.worker import TrialResult
from evidence_site.model.claims import Claim
from evidence_site.model.ledger import TestKey
from evidence_site.model.strength import Strength, StrengthKind
from evidence_site.model.words import count, few

# Generated breaks past this many, and those from arithmetic on, are tried only until the tests notice one.
ALWAYS_TRIED = 20


@dataclass(eq=False)
class Tally:
    """The running score of one claim in mutation testing: its mutants, and the result of each that was tried."""

    claim: Claim
    tests: list[TestKey]
    # None until its tests have run unbroken.
    scope: BreakScope | None = None
    # Each with its place in the order.
    breaks: dict[Break, int] = field(default_factory=dict)
    results: dict[Break, TrialResult] = field(default_factory=dict)
    # Files that its tests were shown to take from the copy, and those without which they still passed.
    needed: set[str] = field(default_factory=set)
    unneeded: set[str] = field(default_factory=set)
    # Decided without any break.
    settled: Strength | None = None
    # Something outside the repository may be the cause, so the next `challenge` tries again.
    obstacle: str | None = None
    only_written: bool = False

    def wants(self, one: Break) -> bool:
        """Return whether this mutant is one of the claim's, and is still to be tried."""
        if one not in self.breaks or one in self.results or one.file in self.unneeded or self.obstacle:
            return False
        is_usual = one.edit.kind < BreakKind.ARITHMETIC or not any(other.function for other in self.breaks)
        is_early = is_usual and self.breaks[one] < ALWAYS_TRIED + len(self.claim.breaks)
        return one.is_written if self.only_written else is_early or not self.noticed

    def needs(self, one: Break) -> bool:
        """Return whether this mutant is still to be tried and may change the rating of the claim's tests, not only the
        number of mutants caught.
        """
        return self.wants(one) and (one.is_written or not self.noticed)

    def take(self, one: Break, results: Mapping[TestKey, TrialResult]) -> None:
        """Record the claim's result for one mutant, given the result of each test against it."""
        own = [results[test] for test in self.tests]
        if TrialResult.FLAKY in own:
            self.obstacle = "Its tests also failed with nothing broken: they are flaky, or depend on other tests."
        elif TrialResult.CHECK_FAILED in own or (one.is_written and TrialResult.CRASHED in own):
            self.results[one] = TrialResult.CHECK_FAILED
        else:
            self.results[one] = next((result for result in own if result is not TrialResult.PASSED), TrialResult.PASSED)

    @property
    def noticed(self) -> list[Break]:
        """The mutants that the claim's tests killed."""
        return [one for one, result in list(self.results.items()) if result is TrialResult.CHECK_FAILED]

    @property
    def left_out(self) -> list[Break]:
        """The mutants that are still to be tried."""
        return [*filter(self.wants, self.breaks)]

    @property
    def is_finished(self) -> bool:
        """Whether the claim's mutation-testing result is complete, so that a later run has nothing to add."""
        is_cut_off = self.unneeded and self.strength.kind is StrengthKind.UNCHALLENGED
        return not (self.obstacle or self.left_out or is_cut_off or self.only_written)

    @property
    def strength(self) -> Strength:
        """How well the claim's tests notice mutants, going by the results so far."""
        if self.settled or self.obstacle:
            return self.settled or Strength.unchallenged(self.obstacle or "")
        done = self._counted_results()
        survivors = [one for one, result in done if result is TrialResult.PASSED]
        unclear = [
            (one, result) for one, result in done if result not in (TrialResult.PASSED, TrialResult.CHECK_FAILED)
        ]
        is_missed = any(one.is_written for one in survivors)
        why = None if is_missed else self._why_unknown(survivors)
        if why:
            kind = StrengthKind.UNCHALLENGED
        elif is_missed or not self.noticed:
            kind = StrengthKind.HOLLOW
        else:
            kind = StrengthKind.NOTICES
        return Strength(
            kind=kind,
            noticed=len(self.noticed),
            tried=len(self.noticed) + len(survivors),
            survivors=[one.as_tried() for one in survivors],
            inconclusive=[one.as_tried(result.value) for one, result in unclear],
            left_out=len(self.left_out),
            why=why,
        )

    def _counted_results(self) -> list[tuple[Break, TrialResult]]:
        """Return the mutants' results to report. A mutant of a kind that seldom matters counts only if a test caught
        it, or if nothing else was tried.
        """
        done = sorted(self.results.items(), key=lambda pair: (not pair[0].is_written, pair[0].file, pair[0].edit.start))
        if all(one.edit.kind.is_long_shot for one, _ in done):
            return done
        return [
            (one, result)
            for one, result in done
            if not one.edit.kind.is_long_shot or result is TrialResult.CHECK_FAILED
        ]

    def _why_unknown(self, survivors: list[Break]) -> str | None:
        """Return a sentence on why the mutants tried so far cannot rate the claim's tests, or None if they can."""
        noticed, left_out = self.noticed, self.left_out
        open_written = [one for one in self.breaks if one.is_written and one not in noticed]
        if noticed and not open_written:
            return None
        if left_out and (not noticed or any(one.is_written for one in left_out)):
            return f"Time ran out with {count(len(left_out), 'break')} still to try."
        if unclear := [one for one in open_written if one in self.results]:
            return f"Its own break in {unclear[0].file} showed nothing, because {self.results[unclear[0]].value}."
        if self.unneeded and (open_written or not self.results):
            return (
                f"Its tests still pass when {few(sorted(self.unneeded))} cannot be loaded. They never load it, "
                "or they run a copy that was built or installed earlier."
            )
        if not noticed and TrialResult.TIMED_OUT in self.results.values():
            return "No check failed, but a break made its tests hang, which may be how they notice it."
        if not survivors:
            return "Every break ended in a crash, a build error or a limit. List `breaks` on the claim."
        return None
