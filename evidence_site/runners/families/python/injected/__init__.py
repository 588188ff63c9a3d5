"""Files that `run` copies onto the tested Python's path. That may be older than ours, and has none of our packages."""
