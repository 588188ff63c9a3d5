"""A repository whose tests really ran and were challenged, with markup in its code, tests and specification."""

from tests.site.sample import REMOTE
from tests.support import claim

# Every line of source bears this word, and no name does.
QUOTED = "UNPUBLISHED"
TAG = f"</pre><script>alert('{QUOTED}')</script>"
FILES = {
    "pytest.ini": "[pytest]\npythonpath = src\n",
    "evidence.toml": 'site.fields = ["x-risk"]\n',
    "docs/security.md": f"# Security\n\n## Lockout\n\nFive misses lock it. {TAG}\n\n## Other\n\nNot this. {QUOTED}\n",
    "checks/drill.md": f"---\nvalid_for: 90d\n---\n# Drill\n\nRestore a backup. {TAG}\n",
    "src/backup.sh": f"echo {QUOTED}\n",
    "src/auth.py": f'''def is_locked(misses):
    return misses >= 5 and bool("{TAG}")


def never_called():
    return "{QUOTED}"
''',
    "src/audit.py": f'def note(log):\n    log.append("{TAG}")\n',
    "src/rates.py": f'def rate():\n    return len("{QUOTED}")\n',
    "src/tax.py": f"from rates import rate\n\n\ndef tax():\n    return rate()  # {QUOTED}\n",
    "tests/test_login.py": f'''from auth import is_locked


def test_lockout():
    assert is_locked(5) is True, "{TAG}"
    assert is_locked(4) is False  # {QUOTED}


def test_neighbour():
    assert "{QUOTED}"
''',
    "tests/test_audit.py": f"from audit import note\n\n\ndef test_note():\n    note([])  # {QUOTED}\n",
    "tests/test_tax.py": f"from tax import tax\n\n\ndef test_tax():\n    assert tax()  # {QUOTED}\n",
}


def build_judged(repo):
    """Returns its artifact. The claim `indirect` uses a file that it does not name."""
    repo.git("remote", "add", "origin", REMOTE)
    repo.claims(
        claim(source="docs/security.md#lockout", **{"x-risk": "high", "x-customer": QUOTED}),
        claim("hollow", source=None, implementation="src/audit.py", test="tests/test_audit.py", **{"x-risk": "low"}),
        claim("misses", source=None, implementation="src/audit.py"),
        claim("indirect", source=None, implementation="src/tax.py", test="tests/test_tax.py::test_tax"),
        claim("drill", source=None, implementation="src/backup.sh", test="checks/drill.md"),
        claim("draft", status="planned", implementation=None),
    )
    repo.commit({**FILES, "docs/SUBJECTS.yaml": "features: [{id: audit, claims: [lockout, hollow]}]\n"})
    repo.cli("sign-off", "checks/drill.md", "--outcome", "pass", "--note", "It took <b>an hour</b>")
    repo.commit()
    results, artifact = repo.outside / "results", repo.outside / "artifact"
    repo.cli("run", "--out", results)
    repo.cli("challenge", "lockout", "hollow", "--out", results, expect=10)
    repo.cli("collect", "--out", artifact, results)
    return artifact
