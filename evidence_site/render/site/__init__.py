"""Renders the static HTML site and its downloads from data that was gathered beforehand."""
