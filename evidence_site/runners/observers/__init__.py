"""Watching what Python tests use.

`evidence_site_observer` is copied to where the tests run. `python` sets it up and reads its logs.
"""
