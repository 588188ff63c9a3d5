"""What the runners of one language share."""
