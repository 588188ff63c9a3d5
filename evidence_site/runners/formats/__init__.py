"""A module per report format."""
