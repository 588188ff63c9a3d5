"""The old name."""

from evidence_site.runners.outlines import outline_of

outline = outline_of
