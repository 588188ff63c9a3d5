"""Turns the search-and-replace entries under a claim's `breaks` into mutants."""

from collections.abc import Iterable

from evidence_site.challenge.breaks import Break, BreakKind, Edit
from evidence_site.model.claims import Claim, WrittenBreak
from evidence_site.model.errors import Problem, Refused, nearest
from evidence_site.model.words import cut
from evidence_site.project.checkout import Checkout
from evidence_site.project.claims import Claims
from evidence_site.project.outlines import symbols_of


def problems_in_breaks(checkout: Checkout, claims: Claims, chosen: Iterable[Claim] | None = None) -> list[Problem]:
    """Return a problem for each hand-written mutant in a claim's `breaks` that cannot be applied, in the `chosen`
    claims or in all.
    """
    problems = []
    for claim in claims.by_id.values() if chosen is None else chosen:
        for written in claim.breaks:
            try:
                break_of(written, checkout)
            except Refused as error:
                place = claims.places[claim.id]
                problems.append(Problem(place.file, place.line, f"{claim.id}: {error}"))
    return problems


def break_of(written: WrittenBreak, checkout: Checkout) -> Break:
    """Build the mutant that a user wrote in a claim's `breaks`, by finding the text to replace in its file. Raises
    Refused if it cannot be applied.
    """
    name = f"the break of {cut(written.replace, 60)!r}"
    path = checkout.relative(checkout.root / written.file)
    source = checkout.read(path) if path and path in checkout.files else None
    if not path or source is None:
        alike = nearest(written.file, checkout.files)
        cure = f"Did you mean {alike[0]!r}?" if alike else "Correct its `file`."
        raise Refused(f"{name} names {written.file}, which is not a file in the repository. {cure}")

    # YAML gives every line a bare line feed.
    ending = b"\r\n" if b"\r\n" in source else b"\n"
    old, new = (
        text.encode().replace(b"\r\n", b"\n").replace(b"\n", ending) for text in (written.replace, written.with_)
    )
    start = source.find(old)
    if start < 0:
        raise Refused(f"{name} finds no such text in {path}. Copy `replace` from the file as it is now.")
    if source.find(old, start + 1) >= 0:
        raise Refused(f"{name} finds that text more than once in {path}. Add what stands around it.")
    if old == new:
        raise Refused(f"{name} changes nothing. Make `with` differ from `replace`.")

    found = Break(path, Edit(BreakKind.WRITTEN, start, start + len(old), new), source)
    before, after = symbols_of(path, source), symbols_of(path, found.broken)
    if before and not after:
        raise Refused(f"{name} leaves {path} with a syntax error, which tests nothing. Correct its `with`.")
    if before and after and len(before.bodies_changed_in(after) or ()) == 1:
        around = (f for f in before.functions if f.whole.start <= start and found.edit.end <= f.whole.end)
        return Break(path, found.edit, source, next(around, None))
    return found
