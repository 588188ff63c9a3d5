"""Formats the results of `challenge`, which is mutation testing, for a terminal."""

from collections import Counter
from collections.abc import Iterator

from evidence_site.model.claims import GUARANTEED
from evidence_site.model.strength import ChallengeAnswer, ChallengedClaim, StrengthKind
from evidence_site.model.words import count
from evidence_site.render.report_text import survivor_lines
from evidence_site.render.terminal import heading, plain

_HEADINGS = {
    StrengthKind.HOLLOW: "Hollow: the code was broken, and the tests still passed",
    StrengthKind.MISSES: "Misses: the tests never run the code",
    StrengthKind.UNCHALLENGED: "Unchallenged: nothing is known",
    StrengthKind.NOTICES: "Notices: a check failed when the code was broken",
}
_SHOWN = 3


def challenge_lines(found: ChallengeAnswer, *, every_survivor: bool, only_touched: bool = False) -> Iterator[str]:
    """Yield the lines that report each claim's mutation-testing result, weakest first. `every_survivor` lists all
    mutants that went unnoticed, not just three.
    """
    if not found.claims:
        yield (
            "There is no guarantee to challenge. `--touched` takes only those that have written `breaks`."
            if only_touched
            else "There is no guarantee to challenge. Name a claim of any status with: evidence-site challenge ID"
        )
        return
    for kind, title in _HEADINGS.items():
        claims = [one for one in found.claims if one.strength.kind is kind]
        if not claims:
            continue
        yield heading(title)
        for one in sorted(claims, key=lambda one: one.status != GUARANTEED):
            yield from _claim_lines(one, every_survivor=every_survivor)
        yield ""
    totals = Counter(one.strength.kind for one in found.claims)
    words = ", ".join(f"{totals[kind]:,} {kind}" for kind in _HEADINGS if totals[kind])
    is_reused = all(one.reused for one in found.claims) and totals.keys() - {StrengthKind.UNCHALLENGED}
    yield f"{count(len(found.claims), 'claim')}: {words}." + (" These are the stored results." if is_reused else "")


def _claim_lines(one: ChallengedClaim, *, every_survivor: bool, only_touched: bool = False) -> Iterator[str]:
    strength = one.strength
    yield f"  {heading(one.id)}  {plain(one.claim)}"
    yield f"    {plain(strength.detail)}"
    shown = [*strength.survivors, *strength.inconclusive] if every_survivor else strength.survivors[:_SHOWN]
    for tried in shown:
        outcome = f"Inconclusive, as {tried.why}" if tried.why else "Not noticed"
        place, *diff = survivor_lines(tried, 4)
        yield from (f"{place}. {plain(outcome)}.", *diff)
    rest = {"survived": len(strength.survivors) - len(shown), "showed nothing": len(strength.inconclusive)}
    if not every_survivor and any(rest.values()):
        said = " and ".join(f"{number:,} more {what}" for what, number in rest.items() if number)
        yield f"    {said}: evidence-site challenge {plain(one.id)}"
