"""Explains how a claim's accepted tests fare on today's code, in the same words wherever that is shown."""

from collections.abc import Iterator
from typing import NamedTuple

from evidence_site.model.remarks import NEEDS_REVIEW
from evidence_site.model.replays import ReplayOutcome, ReplayVerdict
from evidence_site.model.verdicts import ClaimVerdict
from evidence_site.model.words import few, short

_CASES_SHOWN = 20


class FailedReplay(NamedTuple):
    """The explanation for a contributor whose change makes the earlier, approved version of a guaranteed claim's test
    fail. It assumes no knowledge of this tool.
    """

    what_happened: str
    cases: list[str]
    # The claim's other doubts, which the ways out need not settle.
    other_doubts: list[str]
    # Each is a sentence, and the command that ends it, if it has one.
    ways_out: list[tuple[str, str | None]]

    def lines(self) -> Iterator[str]:
        """Yield the explanation of why an earlier, approved test fails, as lines of plain text that are not yet
        escaped.
        """
        yield self.what_happened
        yield from (f"  {case}" for case in self.cases)
        yield from self.other_doubts
        yield from (f"{sentence} {command}" if command else sentence for sentence, command in self.ways_out)


def failed_replay(claim: ClaimVerdict) -> FailedReplay | None:
    """Explain a claim whose present test passes while the earlier, approved version of that test fails on today's code.
    Return None for any other claim.
    """
    replay = claim.replay
    if replay is None or replay.outcome is not ReplayOutcome.FAIL or not claim.withheld:
        return None
    edit = f"Its tests were changed ({few(replay.changed)})" if replay.changed else "It was given other tests"
    doubts = [remark.detail for remark in claim.remarks if remark.withholds_green and remark.kind != NEEDS_REVIEW]
    if replay.dependency_hint:
        doubts.insert(0, replay.dependency_hint)
    fix = "put back that package, or fix the code," if replay.dependency_files else "fix the code"
    return FailedReplay(
        f"{edit}, and {accepted_version(replay)} fails on today's code:",
        [*failed_case_lines(replay)],
        [claim.promise_doubt, *doubts] if claim.promise_doubt else doubts,
        [
            (f"If the promise still stands, {fix} so that this passes again.", None),
            ("If the change is meant, accept the new tests, and commit that:", f"evidence-site review {claim.id}"),
        ],
    )


def accepted_version(replay: ReplayVerdict) -> str:
    """Name the approved version of a claim's tests that must still pass, as in "the version that Ann reviewed"."""
    return f"the version that {few(replay.accepted_by)} reviewed" if replay.accepted_by else "the main branch's version"


def failed_case_lines(replay: ReplayVerdict) -> Iterator[str]:
    """Yield each case of an earlier, approved test that fails on today's code, with its message."""
    for case in replay.cases[:_CASES_SHOWN]:
        yield f"{case.name}: {case.message}" if case.message else case.name
    if len(replay.cases) > _CASES_SHOWN:
        yield f"and {len(replay.cases) - _CASES_SHOWN:,} more"


def replay_sentence(claim: ClaimVerdict) -> str | None:
    """Say that the earlier, approved versions of a claim's tests also passed on today's code, or why they could not
    run. Any other outcome is shown as a caveat on the verdict.
    """
    if (replay := claim.replay) is None:
        return None
    version = accepted_version(replay) + (f" ({short(replay.commit)})" if replay.commit else "")
    if replay.outcome is ReplayOutcome.PASS:
        return f"Its tests were changed, and {version} passed too, in the same run."
    if replay.outcome is ReplayOutcome.IMPOSSIBLE:
        return f"Its tests were changed, and {version} could not be run, because {replay.reason}."
    return None
