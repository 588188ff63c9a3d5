"""The archive: a branch that keeps each run's verdicts, and each release's evidence, after CI has dropped them."""
