"""The CI artifact, a folder with one run's test results: writing it, reading it, and finding the right one."""
