"""A specification's requirements, for the terminal."""

from collections.abc import Iterator

from evidence_site.model.specs import Promise, SpecAnswer, SpecVerdict
from evidence_site.model.words import count, few
from evidence_site.render.terminal import beside, heading, plain, verdict_label


def spec_lines(found: SpecAnswer, *, in_full: bool) -> Iterator[str]:
    if not found.specs:
        yield 'No document is a specification yet. In evidence.toml, set: specs = ["README.md"]'
    for spec in found.specs:
        yield f"{heading(spec.path)}: {standings_text(spec)}"
        if spec.problem and not in_full:
            yield f"  {plain(spec.problem)}"
        for promise in sorted([*spec.requirements, *spec.quoted], key=lambda one: one.sentence or 0) if in_full else ():
            place = " ".join(
                filter(None, [promise.level, f"line {promise.line}" if promise.line else "", *promise.claims])
            )
            yield f"  {_standing(promise)}  {plain(promise.text)} ({plain(place)})"
        unclaimed = [section.title for section in spec.sections if not section.claims]
        if unclaimed and not any(spec.totals.values()):
            yield f"  Nothing is claimed in: {plain(few(unclaimed, 30 if in_full else 3))}"
    if found.specs and not in_full:
        yield "To list them: evidence-site spec FILE, or evidence-site spec --open"


def standings_text(spec: SpecVerdict) -> str:
    if not (total := sum(spec.totals.values())):
        return "no requirement in RFC 2119's words" + (
            f", {count(len(spec.quoted), 'sentence')} quoted" * bool(spec.quoted)
        )
    return f"{count(total, 'requirement')}: " + ", ".join(f"{n:,} {standing}" for standing, n in spec.totals.items())


def _standing(promise: Promise) -> str:
    return verdict_label(verdict) + beside(verdict) if (verdict := promise.as_verdict) else promise.standing.value
