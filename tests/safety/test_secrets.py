"""Secrets are masked in their ordinary forms, and the masks damage nothing else."""

import json
from urllib.parse import quote, urlencode
from xml.sax.saxutils import quoteattr

import pytest

from evidence_site.model.redacting import without_machine_paths
from evidence_site.publish.traces import whole_message
from tests.support import claim

# Put together here, so that no scanner takes this file for a leak.
GITHUB_TOKEN = "ghp" + "_" + "LEAK1" * 8
KEY_LINES = ["-----BEGIN " + "PRIVATE KEY-----", "LEAK" * 16, "LEAK" * 16, "LEAK==", "-----END PRIVATE KEY-----"]


def collected(project, message, env=None, name="test_lockout"):
    """The one case of an artifact, for a failure with this message."""
    case = f'<testcase classname="tests.test_login" name={quoteattr(name)}><failure message={quoteattr(message)}/>'
    given = project.stamped(f"<testsuite>{case}</testcase></testsuite>", env=env)
    project.cli("collect", "--out", project.outside / "artifact", *given)
    [found] = json.loads((project.outside / "artifact/cases.json").read_text())["cases"]
    return found


def test_a_secret_is_masked_in_the_forms_that_urls_headers_and_json_give_it(project):
    env = {
        "DB_PASSWORD": "LEAK horse battery",
        "AWS_SECRET_ACCESS_KEY": "LEAK/abc+def/123456",
        "REPO_URL": "https://LEAKurl123456@git.example.org/x.git",
        "DATABASE_URL": "postgres://app:LEAK%40encoded@db/x?sslpassword=LEAKquery1",
        "AUTH_HEADER": "Bearer LEAKbearer",
        "SETTINGS": '{"db": {"accessKey": "LEAKjson"}, "type": "service_account"}',
        "AUTHORIZATION": "LEAKname123456",
    }
    printed = [urlencode({"p": env["DB_PASSWORD"]}), quote(env["AWS_SECRET_ACCESS_KEY"]), env["REPO_URL"]]
    printed += ["LEAK@encoded", "LEAKquery1", "LEAKbearer", "LEAKjson", env["AUTHORIZATION"], "service_account"]
    message = collected(project, " ".join(printed), env)["message"]
    assert "LEAK" not in message
    assert "https://MASKED_REPO_URL@git.example.org/x.git" in message
    assert message.endswith("service_account")


def test_a_secret_that_the_tests_load_from_an_ignored_dotenv_file_is_masked(project):
    project.commit({".gitignore": ".env*\n"})
    project.write(".env", '\ufeffexport STRIPE_KEY="LEAK dotenv" # live\r\nnot a variable\r\nREGION=north-west\r\n')
    project.write("src/.env.local", "DB_PASSWORD=LEAKnested\n")
    found = collected(project, "LEAK dotenv, LEAKnested, north-west")
    assert found["message"] == "MASKED_STRIPE_KEY, MASKED_DB_PASSWORD, north-west"


@pytest.mark.parametrize("line_end", ["\n", "\\n", "\nE    "])
def test_what_has_the_shape_of_a_secret_is_masked_without_any_variable(project, line_end):
    printed = f"{GITHUB_TOKEN} != {GITHUB_TOKEN}x, https://me:LEAKpassword@host {line_end.join(KEY_LINES)} done"
    message = collected(project, printed)["message"]
    assert "LEAK" not in message
    assert message.startswith("MASKED_SECRET_1 != MASKED_SECRET_2, ")
    assert message.endswith("-----END PRIVATE KEY----- done")


def test_a_password_that_is_an_ordinary_word_is_not_cut_out_of_longer_words(project):
    found = collected(project, "postgresql refused postgres", {"POSTGRES_PASSWORD": "postgres"})
    assert found["message"] == "postgresql refused MASKED_POSTGRES_PASSWORD"


@pytest.mark.parametrize("parameter", ["postgres", "postgresql", GITHUB_TOKEN])
def test_a_mask_never_changes_the_name_that_the_repository_gives_a_test(project, parameter):
    source = f'import pytest\n\n@pytest.mark.parametrize("x", ["{parameter}"])\ndef test_lockout(x):\n    assert x\n'
    project.commit({"tests/test_login.py": source})
    name = f"test_lockout[{parameter}]"
    assert collected(project, "boom", {"POSTGRES_PASSWORD": "postgres"}, name)["name"] == name


def test_a_binary_attachment_that_holds_a_secret_is_refused(project):
    project.claims(claim(test="checks/drill.md"))
    project.commit({"checks/drill.md": "1. Try.\n"})
    (project.outside / "dump.bin").write_bytes(b"\0\1" + GITHUB_TOKEN.encode())
    attach = ("--attach", project.outside / "dump.bin")
    assert "holds a secret" in project.cli("sign-off", "checks/drill.md", "--outcome", "pass", *attach, expect=10).err
    assert not project.git("status", "--porcelain")


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("'/api/v1/users' != '/api/v2/users'", "'/api/v1/users' != '/api/v2/users'"),
        ("no /home/ann/shop/data.csv", "no …/data.csv"),
        (r"in C:\Users\ann\a.txt and /data/ci/shop/app.py", "in …/a.txt and …/app.py"),
        ("/tmp/a/out != /tmp/b/out", "…/out != …2/out"),
    ],
)
def test_only_a_machines_paths_are_cut_and_two_of_them_never_look_equal(text, shown):
    assert without_machine_paths(text) == without_machine_paths(shown) == shown


@pytest.mark.parametrize(
    ("error", "trace", "later"),
    [
        (
            "AssertionError: Expected values to be strictly equal:",
            "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:\n\n1 !== 2\n\n    at t (a.js:2:1)",
            ["1 !== 2"],
        ),
        (
            "AssertionError: The expression evaluated to a falsy value:",
            "AssertionError: The expression evaluated to a falsy value:\n\n  assert.ok(CODE)\n\n    at t (a.js:2:1)",
            [],
        ),
        ('File "a.py", line 1', 'E     File "a.py", line 1\nE       CODE +\nE   SyntaxError: invalid syntax', []),
        (
            "expect(received).toBe(expected)",
            "expect(received).toBe(expected)\n\nExpected: 2\nReceived: 1\n\n> 3 | CODE\n    at t (a.js:3:1)",
            ["Expected: 2", "Received: 1"],
        ),
        (
            "assert 'a' == 'b'",
            ">   CODE\nE   assert 'a' == 'b'\nE    +  where 'a' = CODE()\nE   - b\nE   + a\n\na.py:2: AssertionError",
            ["   - b", "   + a"],
        ),
        ("assertion failed", "assertion failed\n  left: 1\n right: 2\nCODE", ["  left: 1", " right: 2"]),
        ("a.c:1: error: no such name", "a.c:1: error: no such name\n  CODE;\n  ^", []),
    ],
)
def test_a_message_without_its_trace_keeps_its_later_lines_and_no_code(error, trace, later):
    assert whole_message(error, trace).splitlines() == [error, *later]
