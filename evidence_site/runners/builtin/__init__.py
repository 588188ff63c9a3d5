"""A folder per runner. Each registers as an entry point, as one in another package does."""
