version: 1
claims:
  - id: lockout
    claim: Five wrong passwords lock the account
    source: docs/security.md#lockout
    implementation: src/auth.py::locks
    test: tests/test_login.py::test_lockout
    status: guaranteed
  - id: restore
    claim: A backup restores
    implementation: src/auth.py
    test: checks/restore.md
    status: guaranteed
