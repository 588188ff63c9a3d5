"""Renders the whole report as one HTML file, which has no script and loads nothing. The manual calls it the export."""

import base64
import hashlib

from markupsafe import Markup

from evidence_site.model.site_marks import EXPORT_MARK, STATIC
from evidence_site.model.text import decode
from evidence_site.render.site.addresses import IN_EXPORT
from evidence_site.render.site.claim_page import claim_context
from evidence_site.render.site.contents import Contents
from evidence_site.render.site.detail_pages import subject_context
from evidence_site.render.site.gate_page import gate_context
from evidence_site.render.site.overview import overview_context
from evidence_site.render.site.prose import Prose
from evidence_site.render.site.run_pages import failures_of, run_context
from evidence_site.render.site.theme import CUSTOM_STYLE, Theme


def single_page(contents: Contents, theme: Theme, prose: Prose) -> str:
    """Render all verdicts as one self-contained HTML page.

    Each claim, feature and rule has its own page's address as its anchor, so the same links work with `#` as their
    root.
    """
    names = (name for name in ("site.css", CUSTOM_STYLE) if name in theme.static)
    sheets = (decode(theme.static[name], f"{STATIC}/{name}") for name in names)
    # Browsers take the digest after turning each line end into LF, and `</` could close the element.
    style = "\n".join(line for sheet in sheets for line in sheet.splitlines()).replace("</", "<\\/")
    context = {
        "root": IN_EXPORT,
        "style": Markup(style),
        "style_digest": base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        "frozen": contents.data.frozen,
        "overview": overview_context(contents),
        "attention": [contents.explained(claim_id) for claim_id in contents.needing_attention],
        "others_failing": [contents.explained(claim_id) for claim_id in contents.others_failing],
        "introduction": prose.introduction(IN_EXPORT),
        "pages": prose.in_export(),
        "run": run_context(contents),
        "failures": failures_of(contents),
        "subjects": [(contents.row(s.key), subject_context(contents, s)) for s in contents.subjects_with_pages],
        "claims": ((contents.claim_rows[c.id], claim_context(contents, c, 4)) for c in contents.claims.values()),
        "statuses": contents.assessment.statuses,
    }
    # The mark is added here, so that no override of the template can lose it.
    return theme.render("single-file.html", context | gate_context(contents)) + f"<!-- Written {EXPORT_MARK} -->\n"
