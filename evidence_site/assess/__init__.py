"""Gathers the facts, asks the model for a state, and arranges the answers."""
