"""Modules that `run` copies onto the tested Python's path. It may be older than ours, and lacks our packages."""
