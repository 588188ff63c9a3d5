"""The data types of evidence-site, and the pure rules that decide verdicts. Nothing here reads a file or asks git."""
