"""Loads what a repository declares, its claims and subjects, and resolves that against its files and test runners."""
