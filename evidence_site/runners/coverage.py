"""MOVING"""

from evidence_site.coverage.merging import CoverageReader

__all__ = ["CoverageReader"]
