"""What the checkout holds: git, the configuration, the claims and the ledger."""
