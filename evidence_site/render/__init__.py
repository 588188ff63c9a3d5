"""Verdicts as text. Nothing here decides a state."""
