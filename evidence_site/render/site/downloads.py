"""Prepares the Downloads page, and the CSV file with one row for each claim."""

import csv
import io

from evidence_site.render.site.addresses import EXPORT, INDEX
from evidence_site.render.site.badges import site_badge
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.theme import BUILT_IN
from evidence_site.render.site.views import File, Page

# `make reference` writes these from the models, which spares every build that work.
_SCHEMAS = BUILT_IN / "schemas"
_COLUMNS = (
    *("id", "claim", "status", "state", "current", "flaky", "detail", "source", "implementation", "test", "tags"),
    *("outcome", "run_commit", "run_at", "published_commit", "publication", "remarks", "strength"),
)
# After the claims' own fields, whose places scripts may count on.
_LATER_COLUMNS = ("green", "rests_on", "supports", "reviewed_by", "reviewed_on", "verdict")
# A spreadsheet reads a cell that starts with one of these as a formula, in their full-width forms too.
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")


def page(contents: Contents) -> Page:
    """Return the Downloads page."""
    schemas = sorted(path.stem for path in _SCHEMAS.iterdir())
    context = {"schemas": schemas, "badge": site_badge(contents.assessment.badge), "export": EXPORT}
    return Page(f"downloads/{INDEX}", "downloads.html", "downloads", context)


def schema_files() -> list[File]:
    """Return the JSON Schema of each stored file and each command's answer, as files of the site."""
    return [File(f"schemas/{path.name}", path.read_bytes()) for path in _SCHEMAS.iterdir()]


def matrix(contents: Contents) -> bytes:
    """Return claims.csv, the traceability matrix. A cell that a spreadsheet would run as a formula is escaped."""
    text = io.StringIO()
    # Quoted throughout, so that a spreadsheet which splits at `;` finds no new cell inside a sentence.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    fields = contents.assessment.fields
    writer.writerow([*_COLUMNS, *fields, *_LATER_COLUMNS])
    for claim in contents.claims.values():
        run, review = claim.execution, claim.review
        tests = [route.name for route in claim.routes if route.path]
        cells = (
            *(claim.id, claim.claim, claim.status, claim.state, str(claim.current).lower(), str(claim.flaky).lower()),
            claim.detail,
            *("\n".join(listed) for listed in (claim.sources, claim.implementations, tests, claim.tags)),
            *((run.outcome, run.commit, run.at) if run else ("", "", "")),
            *(contents.evidence.published_commit or "", contents.evidence.state),
            *("\n".join(remark.text for remark in claim.remarks), claim.strength.kind),
            *((claim.fields or {}).get(key, "") for key in fields),
            *(str(claim.green).lower(), "\n".join(claim.rests_on), "\n".join(claim.supports)),
            *((review.by, str(review.on)) if review and review.holds else ("", "")),
            claim.verdict,
        )
        writer.writerow(f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell for cell in cells)
    # Without the byte order mark, Excel misreads every accent.
    return text.getvalue().encode("utf-8-sig", errors="replace")
