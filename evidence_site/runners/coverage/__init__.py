"""Coverage reports: their formats, and how those of one recording are merged."""
