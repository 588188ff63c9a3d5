"""Running tests, measuring the checkout, and turning reports into ledger rows."""
