"""The CI artifact: writing it, finding it, and judging what it says about a commit."""
