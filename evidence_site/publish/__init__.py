"""Gathers from the repository all that a site shows beside its assessment, and writes the site."""
