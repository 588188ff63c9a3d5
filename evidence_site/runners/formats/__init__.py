"""Parsers for test reports, with one module for each format."""
