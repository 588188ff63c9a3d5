version: 1
claims:
  - id: lockout
    claim: Five wrong passwords lock the account
    implementation: src/auth.py
    test: tests/test_login.py::test_lockout
    status: guaranteed
    tags: [security]
  - id: audit
    claim: Every lock is logged
    implementation: [src/]
    test: tests/test_audit.py::test_log
    status: guaranteed
  - id: export
    claim: The log can be exported
    implementation: src/*.py
    test: [tests/test_audit.py::test_export]
    status: guaranteed
  - id: idea
    claim: Locks expire
    test: '-'
    status: planned
