"""One repository with every state, every kind of subject and page, and text that tries to be more than text."""

import json
from xml.sax.saxutils import escape

import yaml

from tests.support import LOCKOUT, claim, junit, lockout_project

MARKUP = '<script>alert(1)</script><img src=x onerror="alert(2)"> {{ 7 * 191 }} {% raw %}'
RIGHT_TO_LEFT = "\N{RIGHT-TO-LEFT OVERRIDE} החשבון ננעל אחרי חמש סיסמאות שגויות"
LONG = "W" * 2000
HOSTILE_TEST = f"{LOCKOUT}[{MARKUP}{'W' * 300}]"
FAILURE = f"E   assert 12 == 13\n{MARKUP}\n{'W' * 3000}"
NOTE = f"""# Why

{MARKUP} **Bold** [script](javascript:alert(3)) [data](data:text/html,x) [web](https://example.com/a)
![tracker](https://example.com/pixel.png) ![nearby](//example.com/pixel.png)

#### Deeper

| left | right |
|:--|--:|
| {LONG} | 2 |

    {LONG}
"""
REMOTE = "https://github.example/acme/app"
BULK = 120
CONFIG = """title = "Acme <b>&</b>"
ci.expect = ["pytest"]
runners.pytest.tests = ["tests/test_login.py", "tests/test_tax.py", "tests/test_keys.py"]
runners.nightly = { preset = "pytest", tests = ["tests/test_backup.py", "tests/test_export.py"] }
"""
CI = {
    "GITHUB_ACTIONS": "true",
    "GITHUB_SERVER_URL": "https://github.example",
    "GITHUB_REPOSITORY": "acme/app",
    "GITHUB_RUN_ID": "77",
}
SUBJECTS = {
    "features": [
        {"id": "sign-in", "title": "Sign-in", "claims": ["lockout", "typo"], "rules": ["no-secrets"]},
        {"id": "odd", "title": MARKUP + LONG, "description": NOTE, "claims": ["markup", "tax"], "use_cases": ["out"]},
        {"id": "bulk", "claims": [f"bulk-{number}" for number in range(BULK)], "commands": ["user lock"]},
    ],
    "rules": [{"id": "no-secrets", "tests": [LOCKOUT], "mechanisms": ["pytest.ini"]}],
    "commands": [{"id": "user lock", "programs": ["acme"], "example": "tests/test_login.py"}],
    "capabilities": [{"id": "user.lock", "command": "user lock", "mcp_tool": "lock_user"}],
    "use_cases": [{"id": "out", "scenario": "docs/security.md", "mcp_tools": ["lock_user"]}],
}


def coverage_report(files):
    """From {path: (covered lines, all lines)}."""

    def lines(covered, total):
        return {"lines": {"covered": covered, "total": total, "percent": round(100 * covered / total, 2)}}

    whole = lines(*map(sum, zip(*files.values(), strict=True)))
    return json.dumps({"schema": 1, "crate": whole, "files": {path: lines(*pair) for path, pair in files.items()}})


def _own_test(name, **keys):
    return claim(name, implementation=f"src/{name}.py", test=f"tests/test_{name}.py::test_it", **keys)


def build_sample(repo):
    """Returns the artifact of a red run on two matrix legs."""
    lockout_project(repo)
    repo.git("remote", "add", "origin", REMOTE.replace("//", "//user:s3cret@") + ".git")
    repo.claims(
        claim(tags=["security"]),
        _own_test("backup", claim="A backup of the café restores", tags=["data"]),
        _own_test("export", claim="An export is complete", tags=["data"]),
        _own_test("tax", claim="Tax is rounded half up"),
        _own_test("keys", claim="A hardware key signs in", tags=["security"]),
        claim("manual", claim="A person checks it", test="docs/security.md", status="advisory"),
        claim("erasure", claim="Accounts are erased", test=None, status="planned"),
        claim("markup", claim=MARKUP, note=NOTE, tags=[MARKUP], responsibility=MARKUP, test=[HOSTILE_TEST, LOCKOUT]),
        claim("formula", claim='=HYPERLINK("https://example.com")', tags=["@sum"]),
        claim("חשבון", claim=RIGHT_TO_LEFT),
        claim("W" * 200, claim=LONG, tags=[LONG], implementation=f"src/{'W' * 900}.py"),
        claim("index.html", claim="An id may look like a page"),
        *(claim(f"bulk-{number}", claim=f"Input kind {number} is accepted") for number in range(BULK)),
    )
    names = ("backup", "export", "tax", "keys")
    modules = [*names, *(f"module{number}" for number in range(10))]
    repo.commit(
        {
            "evidence.toml": CONFIG,
            "docs/SUBJECTS.yaml": yaml.safe_dump(SUBJECTS),
            "site/content/scope.md": f"# Scope\n\n{NOTE}",
            "site/content/index.md": "See [the scope](scope.md).\n",
            **{f"src/{name}.py": "" for name in modules},
            **{f"tests/test_{name}.py": "def test_it():\n    pass\n" for name in names},
        }
    )
    repo.record_junit({LOCKOUT: "pass", "tests/test_tax.py::test_it": "pass"})
    nightly = junit({f"tests/test_{name}.py::test_it": "pass" for name in ("backup", "export")})
    repo.cli("record", *repo.stamped(nightly, runner="nightly"))
    repo.cli("check", "--baseline")
    repo.commit({"src/export.py": "SORTED = True\n"})

    arguments = []
    for leg, tax in (("linux", "pass"), ("windows", "fail")):
        report = junit({HOSTILE_TEST: "pass", "tests/test_tax.py::test_it": tax, "tests/test_keys.py::test_it": "skip"})
        report = report.replace('<failure message="boom"/>', f"<failure>{escape(FAILURE)}</failure>")
        arguments += repo.stamped(report, "--job", leg, name=f"{leg}.xml", env=CI)
    covered = coverage_report({"src/auth.py": (3, 4), **{f"src/{name}.py": (1, 2) for name in modules}})
    arguments += repo.stamped(covered, runner="coverage", name="coverage.json", env=CI)
    repo.cli("collect", "--out", repo.outside / "artifact", *arguments, env=CI)
    return repo.outside / "artifact"
