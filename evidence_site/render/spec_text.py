"""Formats the output of `spec`, which lists the requirements of specifications, for a terminal."""

from collections.abc import Iterator

from evidence_site.model.specs import LeftOutReason, Promise, SpecAnswer, SpecVerdict, open_levels
from evidence_site.model.words import count, few
from evidence_site.render.terminal import beside, heading, plain, verdict_label


def spec_lines(found: SpecAnswer, *, in_full: bool) -> Iterator[str]:
    """Yield lines that say how many of each specification's requirements are covered, waived and open. With `in_full`,
    also yield each of its requirements.
    """
    if not found.specs:
        yield 'No document is a specification yet. In evidence.toml, set: specs = ["README.md"]'
    for spec in found.specs:
        yield f"{heading(spec.path)}: {standings_text(spec)}"
        if spec.problem and not in_full:
            yield f"  {plain(spec.problem)}"
        if in_full:
            yield from _promise_lines(spec)
            yield from _left_out_lines(spec)
        if uncounted := sum(one.reason is LeftOutReason.LOWER_CASE for one in spec.left_out):
            yield (
                f'  A lower-case "must" is not counted in {count(uncounted, "place")}. To count it, list "must" and '
                "the document's other keywords under `keywords` in its entry of `specs`."
            )
        unclaimed = [section.title for section in spec.sections if not section.claims]
        if unclaimed and not any(spec.totals.values()):
            yield f"  Nothing is claimed in: {plain(few(unclaimed, 30 if in_full else 3))}"
    if found.specs and not in_full:
        yield "To list the requirements, use `evidence-site spec FILE` or `evidence-site spec --open`."


def _promise_lines(spec: SpecVerdict) -> Iterator[str]:
    for promise in sorted([*spec.requirements, *spec.quoted], key=lambda one: (one.line or 0, one.sentence or 0)):
        line = f"line {promise.line}" if promise.line else ""
        claims = f"claim {', '.join(promise.claims)}" if promise.claims else ""
        place = ", ".join(filter(None, [promise.level and promise.level.upper(), line, claims]))
        text = f"{promise.id}: {promise.text}" if promise.id and promise.id not in promise.text else promise.text
        unread = "; this part of the file was not understood" if promise.unread and not promise.quote else ""
        yield f"  {_standing(promise)}  {plain(text)} ({plain(place)}{unread})"


def _left_out_lines(spec: SpecVerdict) -> Iterator[str]:
    for reason, lines in spec.left_out_lines().items():
        places = f"{'lines' if lines[1:] else 'line'} {few([str(line) for line in lines], 30)}"
        yield f"  Left out, as the keyword is {reason.meaning}: {places}"


def standings_text(spec: SpecVerdict) -> str:
    """Say how many of a specification's requirements are covered, waived and open."""
    if total := sum(spec.totals.values()):
        standings = ", ".join(f"{number:,} {standing}" for standing, number in spec.totals.items())
        levels = open_levels([spec])
        return f"{count(total, 'requirement')}: {standings}" + (f" ({levels})" if levels else "")
    quoted = f", {count(len(spec.quoted), 'sentence')} quoted" if spec.quoted else ""
    return f"no requirement{quoted}"


def _standing(promise: Promise) -> str:
    return verdict_label(verdict) + beside(verdict) if (verdict := promise.as_verdict) else promise.standing.value
