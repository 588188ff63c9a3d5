"""Trace which functions and files each Python test uses. The manual calls these dependencies the test's reach.

The package `evidence_site_observer` is copied to where the tests run. The module `python` sets it up and reads its
logs.
"""
