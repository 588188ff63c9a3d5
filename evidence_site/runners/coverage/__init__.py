"""Read code coverage reports, and merge those of one test run."""
