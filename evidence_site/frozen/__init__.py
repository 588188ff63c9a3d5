"""A frozen release as files: packed, signed and checked, without judging anything."""
