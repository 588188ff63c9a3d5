"""Runs tests, notes the state of the checkout in a stamp, and turns the runners' reports into ledger rows."""
