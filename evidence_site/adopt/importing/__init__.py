"""`import`: requirements that are kept in another tool, as claims."""
