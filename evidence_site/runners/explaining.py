"""The old name."""

from evidence_site.runners.pipeline.explaining import error_line

__all__ = ["error_line"]
