"""The old names."""

from evidence_site.runners.outlines import outline_of

rspec_outline = bats_outline = outline_of
