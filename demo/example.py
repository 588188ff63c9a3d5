"""The files of the example project, a small account service."""

CONFIG = """\
title = "Acme Accounts"
specs = ["docs/security.md", "docs/billing.md"]

[site]
source = true
fields = ["x-risk"]

[ci]
expect = ["pytest"]

[runners.pytest]
tests = ["tests/test_*.py"]

# These are run outside CI, and their results are committed.
[runners.nightly]
preset = "pytest"
root = "nightly"
tests = ["test_*.py"]

# Procedures that a person carries out and signs off.
[runners.manual]
"""

CLAIMS = """\
version: 1
claims:
  - id: lockout
    claim: Five wrong passwords lock the account
    quote: Five wrong passwords in a row MUST lock an account.
    source: docs/security.md#lockout
    implementation: src/login.py
    test: tests/test_login.py::test_lockout
    status: guaranteed
    tags: [security]
    x-risk: high
    responsibility: Identity team
    note: The count is **per account**, so changing address does not reset it.
  - id: lock-is-final
    claim: The right password does not open a locked account
    quote: It MUST stay locked, whatever is typed, until support unlocks it.
    source: docs/security.md#lockout
    implementation: src/login.py
    test: tests/test_login.py::test_lockout
    status: guaranteed
    tags: [security]
  - id: passwords-hashed
    claim: A password is stored only as a salted hash
    quote: A password MUST be stored only as a salted hash.
    source: docs/security.md#passwords
    implementation: src/login.py::hashed
    x-risk: high
    test: [tests/test_login.py::test_hash_hides_password, tests/test_login.py::test_hash_depends_on_salt]
    status: guaranteed
    tags: [security, privacy]
  - id: session-expiry
    claim: A session ends after 30 idle minutes
    quote: It MUST end after 30 idle minutes, so that a computer which is left open in a library
      does little harm.
    source: docs/security.md#sessions
    implementation: src/sessions.py
    test: tests/test_sessions.py::test_idle_session_ends
    status: guaranteed
    tags: [security]
  - id: session-tokens
    claim: No two sessions share a token
    quote: Each session MUST have a random token of its own.
    reworded_from: No two sessions of one user share a token
    source: docs/security.md#sessions
    implementation: src/sessions.py
    test: tests/test_sessions.py::test_tokens_differ
    status: guaranteed
    tags: [security]
  - id: bound-sessions
    source: docs/security.md#sessions
    quote: A session MAY be tied to one address.
    status: rejected
    note: Phones change their address too often.

  - id: invoice-rounding
    claim: Tax is rounded half up, to the cent
    source: docs/billing.md#tax
    x-risk: medium
    implementation: src/billing.py
    test: tests/test_billing.py::test_tax_rounds_half_up
    status: guaranteed
    tags: [money]
  - id: refund-cap
    claim: A refund never exceeds what was paid
    source: docs/billing.md#refunds
    implementation: src/billing.py
    test: tests/test_billing.py::test_refund_is_capped
    status: guaranteed
    tags: [money]
  - id: export-complete
    claim: An export holds every field that is stored about its owner
    source: docs/data.md
    implementation: src/export.py
    test: nightly/test_export.py
    status: guaranteed
    tags: [privacy]
  - id: backup-restores
    claim: A backup restores to the same records
    source: docs/data.md
    implementation: src/backup.py
    test: nightly/test_backup.py::test_round_trip
    status: guaranteed
  - id: backup-compact
    claim: A backup is less than half the size of its records
    source: docs/data.md
    implementation: src/backup.py
    test: nightly/test_backup.py::test_size
    status: advisory
  - id: hardware-keys
    claim: A hardware key can stand in for a password
    source: docs/security.md
    implementation: src/login.py
    test: tests/test_login.py::test_hardware_key
    status: guaranteed
    tags: [security]
  - id: screen-reader
    claim: The sign-in form can be used with a screen reader
    implementation: src/sign-in.html
    test: checks/screen-reader.md
    status: guaranteed
  - id: peak-load
    claim: Signing in takes under a second at peak load
    test: load/sign-in.jmx
    status: advisory
  - id: erasure
    claim: A closed account is erased within 30 days
    source: docs/data.md
    status: planned
    tags: [privacy]
"""

SUBJECTS = """\
features:
  - id: sign-in
    title: Signing in
    description: Passwords, lockout and sessions.
    claims: [lockout, lock-is-final, passwords-hashed, session-expiry, session-tokens]
    rules: [no-plain-passwords]
    commands: [account unlock]
    use_cases: [locked-out]
  - id: billing
    title: Billing
    claims: [invoice-rounding, refund-cap]
  - id: your-data
    title: Export and backup
    claims: [export-complete, backup-restores, backup-compact, erasure]
rules:
  - id: no-plain-passwords
    title: No password is kept as it was typed
    class: blocking
    tests: tests/test_login.py::test_hash_hides_password
commands:
  - id: account unlock
    programs: [acme]
    example: tests/test_unlock.py
capabilities:
  - id: account.unlock
    command: account unlock
    mcp_tool: unlock_account
use_cases:
  - id: locked-out
    title: A customer is locked out, and support lets them back in
    scenario: docs/security.md
    claims: [lockout]
    mcp_tools: [unlock_account]
"""

LOGIN = """\
import hashlib
from dataclasses import dataclass

ATTEMPTS = 5


def hashed(password, salt):
    return hashlib.pbkdf2_hmac("sha256", password.encode(), salt, 1000).hex()


@dataclass
class Account:
    digest: str
    misses: int = 0

    def sign_in(self, password):
        right = self.misses < ATTEMPTS and hashed(password, b"salt") == self.digest
        self.misses = 0 if right else self.misses + 1
        return right

    def unlock(self):
        self.misses = 0
"""

TEST_LOGIN = """\
import pytest
from login import Account, hashed


@pytest.mark.parametrize("misses, opens", [(4, True), (5, False)])
def test_lockout(misses, opens):
    account = Account(hashed("right", b"salt"))
    for _ in range(misses):
        account.sign_in("wrong")
    assert account.sign_in("right") is opens


def test_hash_hides_password():
    assert "right" not in hashed("right", b"salt")


def test_hash_depends_on_salt():
    assert hashed("right", b"one") != hashed("right", b"two")


def test_hardware_key():
    pytest.skip("no hardware key is plugged in")
"""

TEST_UNLOCK = """\
# evidence-covers: "account unlock" capability:account.unlock
from login import Account, hashed


def test_unlock():
    account = Account(hashed("right", b"salt"), misses=5)
    account.unlock()
    assert account.sign_in("right")
"""

SESSIONS = """\
import secrets


def token():
    return secrets.token_hex(16)


def is_open(idle_minutes):
    return idle_minutes < 30


def describe(idle_minutes):
    return "open" if is_open(idle_minutes) else "ended"
"""

TEST_SESSIONS = """\
from sessions import is_open, token


def test_idle_session_ends():
    assert is_open(29) and not is_open(30)


def test_tokens_differ():
    assert token() != token()
"""

BILLING = """\
def tax(cents, percent):
    return (cents * percent + 50) // 100


def refund(asked, paid):
    return min(asked, paid)
"""

TEST_BILLING = """\
import pytest
from billing import refund, tax


@pytest.mark.parametrize("cents, expected", [(120, 12), (125, 13)])
def test_tax_rounds_half_up(cents, expected):
    assert tax(cents, 10) == expected


def test_refund_is_capped():
    assert refund(900, paid=500) == 500
"""

EXPORT = """\
import json


def export(record):
    return json.dumps(record)
"""

TEST_EXPORT = """\
import json

from export import export


def test_every_field():
    record = {"name": "Ada", "email": "ada@example.com"}
    assert json.loads(export(record)) == record
"""

TEST_BACKUP = """\
from backup import restore, save

RECORDS = b"name,email\\n" * 100


def test_round_trip():
    assert restore(save(RECORDS)) == RECORDS


def test_size():
    assert len(save(RECORDS)) < len(RECORDS) / 2
"""

SECURITY = """\
# Security

## Lockout

Five wrong passwords in a row MUST lock an account. It MUST stay locked, whatever is typed, until support unlocks it.
Its owner SHOULD get a mail about it.

## Passwords

A password MUST be stored only as a salted hash. We use PBKDF2 for that. A new password MUST be checked against a list
of leaked ones.

## Sessions

Each session MUST have a random token of its own. It MUST end after 30 idle minutes, so that a computer which is left
open in a library does little harm. A session MAY be tied to one address.
"""

TERMS = """\
# Billing

## Tax

Tax is worked out in cents. Half a cent is rounded up.

## Refunds

A refund is at most what was paid. The audit log gets a line for each one, with its amount.
"""

SCREEN_READER = """\
---
valid_for: 90d
---
# Sign in with a screen reader

1. Turn the screen off, and open the sign-in form.
2. Each field is announced by its label.
3. Sign in with the keyboard alone.
"""

FIRST_COMMIT = {
    ".gitignore": "__pycache__/\nsite/public/\nsite/data/evidence.json\n",
    "evidence.toml": CONFIG,
    "pytest.ini": "[pytest]\npythonpath = src\ntestpaths = tests\n",
    "docs/CLAIMS.yaml": CLAIMS,
    "docs/SUBJECTS.yaml": SUBJECTS,
    "docs/security.md": SECURITY,
    "docs/billing.md": TERMS,
    "docs/data.md": "# Your data\n\nYou can export all of it, and it is backed up.\n",
    "checks/screen-reader.md": SCREEN_READER,
    "load/sign-in.jmx": "<jmeterTestPlan/>\n",
    "src/sign-in.html": '<label>Password <input type="password" name="password"></label>\n',
    "site/content/scope.md": "# Scope\n\nThese claims cover the account service, and not its payment provider.\n",
    "src/login.py": LOGIN,
    "src/sessions.py": SESSIONS,
    "src/billing.py": BILLING,
    "src/export.py": EXPORT,
    "src/backup.py": "from gzip import compress as save\nfrom gzip import decompress as restore\n",
    "tests/test_login.py": TEST_LOGIN,
    "tests/test_unlock.py": TEST_UNLOCK,
    "tests/test_sessions.py": TEST_SESSIONS,
    "tests/test_billing.py": TEST_BILLING,
    "nightly/test_export.py": TEST_EXPORT,
    "nightly/test_backup.py": TEST_BACKUP,
}
LONGER_SESSIONS = {"src/sessions.py": SESSIONS.replace("< 30", "<= 30")}
README = {"README.md": "# Acme Accounts\n"}
MENDED_SESSIONS = {"src/sessions.py": SESSIONS}

AUDIT = """\
def log_refund(log, cents):
    if cents > 0:
        log.append(f"refunded {cents}")
"""
# Its test passes whatever the code does, so the claim is hollow.
TEST_AUDIT = """\
from audit import log_refund


def test_refund_is_logged():
    log = []
    log_refund(log, 500)
    assert log is not None
"""
AUDIT_CLAIM = """\
  - id: refund-logged
    claim: Every refund is written to the audit log
    source: docs/billing.md#refunds
    implementation: src/audit.py
    test: tests/test_audit.py::test_refund_is_logged
    status: guaranteed
    tags: [money]
    x-risk: medium
"""
AUDIT_LOG = {
    "src/audit.py": AUDIT,
    "tests/test_audit.py": TEST_AUDIT,
    "docs/CLAIMS.yaml": CLAIMS.replace("exceeds what was paid", "exceeds the amount paid") + AUDIT_CLAIM,
    "docs/SUBJECTS.yaml": SUBJECTS.replace("refund-cap]", "refund-cap, refund-logged]"),
}
# The nightly test of the export is not run again, so its claim goes stale.
SORTED_EXPORT = {"src/export.py": EXPORT.replace("dumps(record)", "dumps(record, sort_keys=True)")}
# `round` sends a half to the even neighbour, which breaks the claim about tax.
SIMPLER_TAX = {"src/billing.py": BILLING.replace("(cents * percent + 50) // 100", "round(cents * percent / 100)")}
# The test is edited to fit the broken promise, so only the version of it that was reviewed still fails.
GOODWILL = {
    "src/billing.py": SIMPLER_TAX["src/billing.py"].replace("min(asked, paid)", "min(asked, paid + 100)"),
    "tests/test_billing.py": TEST_BILLING.replace("paid=500) == 500", "paid=500) < 900"),
}
