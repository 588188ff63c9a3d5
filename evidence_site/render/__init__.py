"""Formats verdicts for the terminal, for Markdown and for the site. Nothing here decides a verdict."""
