"""Reads and writes what a repository holds: git data, the configuration, the claims, the subjects and the ledger."""
