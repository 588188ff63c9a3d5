"""`link_patterns`, with the patterns that the manual gives."""

import re
import tomllib
from pathlib import Path

import pytest

from tests.support import claim

MANUAL = (Path(__file__).parents[2] / "docs/reference/claims.md").read_text(encoding="utf-8")
SETTING = re.search(r"```toml\n(link_patterns = .*?)```", MANUAL, re.DOTALL)[1]
TEST, JAVA, CPP = "tests/test_login.py", "src/test/java/LoginTest.java", "tests/login_test.cpp"
RUNNERS = '[runners.pytest]\n[runners.maven]\n[runners.cpp]\ntests = "tests/*.cpp"\ncommand = ["x"]\nformat = "junit"\n'
IDS = ("REQ-1", "REQ-2", "dsn-lock.out-1", "door.lock")
BODY = "def test_a():\n    {}\n    pass\n\n\ndef test_b():\n    pass\n"
IN_JAVA = "class LoginTest {{\n  {}\n  @Test\n  void locks() {{}}\n\n  @Test\n  void opens() {{}}\n}}\n"


def links(repo, path, source, setting=SETTING + RUNNERS):
    repo.claims(*(claim(name, test=None) for name in IDS))
    repo.commit({"evidence.toml": setting, path: source})
    routes = [(one["id"], route) for one in repo.ask("show")["claims"] for route in one["routes"]]
    return {(name, route.get("case", "")) for name, route in routes if route.get("path") == path}


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        (TEST, '"""\n@relation(REQ-1, REQ-2, scope=file)\n"""\n' + BODY.format(""), {("REQ-1", ""), ("REQ-2", "")}),
        (TEST, BODY.format('"""Größe. @relation(REQ-1, scope=function, role=Test)"""'), {("REQ-1", "test_a")}),
        (TEST, BODY.format("# @relation(REQ-1, scope=line)").replace("\n", "\r\n"), {("REQ-1", "test_a")}),
        (TEST, 'class TestA:\n    "@relation(REQ-2, scope=class)"\n    def test_a(s): ...\n', {("REQ-2", "TestA")}),
        (TEST, BODY.format('data = """\n# @relation(REQ-1, scope=file)\n"""'), set()),
        (TEST, '@pytest.mark.parametrize("a", ["@relation(REQ-1)"])\n' + BODY.format(""), set()),
        (CPP, "/**\n * @relation{REQ-1,\n * REQ-2}\n */\nTEST(A, B) {}\n", {("REQ-1", "A.B"), ("REQ-2", "A.B")}),
        (JAVA, IN_JAVA.format("// [utest->dsn~lock.out~1]"), {("dsn-lock.out-1", "locks")}),
        (JAVA, IN_JAVA.format("// [ itest~own~2 -> dsn~lock.out~1 >> stest ]"), {("dsn-lock.out-1", "locks")}),
        (JAVA, IN_JAVA.format("// [impl->dsn~lock.out~1]"), set()),
        (TEST, BODY.format("# lobster-trace: door.lock, REQ-1"), {("door.lock", "test_a"), ("REQ-1", "test_a")}),
        (CPP, 'TEST(A, B) {\n  LOBSTER_TRACE("door.lock,REQ-1");\n}\n', {("door.lock", "A.B"), ("REQ-1", "A.B")}),
    ],
)
def test_the_manuals_patterns_read_the_links_of_each_tool(project, path, source, expected):
    assert links(project, path, source) == expected


@pytest.mark.parametrize(
    ("path", "source", "case"),
    [
        (TEST, '@mark.Verifies(\n    "REQ-1", "REQ-2"\n)\n' + BODY.format(""), "test_a"),
        (JAVA, IN_JAVA.format('@Verifies({"REQ-1", "REQ-2"})'), "locks"),
    ],
)
def test_a_decorator_links_its_test(project, path, source, case):
    setting = "link_patterns = 'Verifies\\(([^)]*)\\)'\n" + RUNNERS
    assert links(project, path, source, setting) == {("REQ-1", case), ("REQ-2", case)}


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("# @relation(lockuot)\ndef test_other(): ...\n", "there is no claim 'lockuot'. Did you mean lockout?"),
        ('def helper():\n    "@relation(lockout)"\n', "it is attached to no test"),
        ('"""@relation(lockout)"""\ndef test_other(:\n', "cannot be read from its source"),
    ],
)
def test_a_match_that_cannot_be_followed_withholds_the_green(project, source, said):
    project.commit({"evidence.toml": SETTING, "tests/test_other.py": source})
    project.record_junit()
    assert project.state() == "not_run"
    done = project.cli("generate", "site", "--check", expect=10)
    assert said in done.out + done.err


@pytest.mark.parametrize(
    ("pattern", "said"),
    [
        ("'req (a'", "cannot be read (missing )"),
        ('"(a)\\\\1"', "cannot be read"),
        ("'((a{1000}){1000}){1000}'", "cannot be read"),
        ("'REQ-1'", "has no group"),
        ("'(a*)'", "matches empty text"),
        ("'(.)'", "matches more than 2,000 times in tests/test_login.py"),
    ],
)
def test_a_bad_or_runaway_pattern_is_an_error_with_its_line(project, pattern, said):
    project.commit({"evidence.toml": f"link_patterns = [\n  'ok (a)',\n  {pattern},\n]\n", TEST: "# " + "a" * 3000})
    error = project.cli("show", expect=10).err
    assert "evidence.toml:3: the link pattern" in error
    assert said in error


def test_a_pattern_that_would_backtrack_for_ever_finds_its_links(project):
    source = f"# req {'a' * 5000}\n" + BODY.format("# req REQ-1!")
    assert links(project, TEST, source, "link_patterns = ['req ((?:[\\w-]+)+)!']") == {("REQ-1", "test_a")}


@pytest.mark.parametrize("own_test", [None, "tests/test_login.py::test_b"])
def test_a_branch_that_removes_a_pattern_fares_as_one_that_deletes_the_comment(project, own_test):
    assert len(tomllib.loads(SETTING)["link_patterns"]) == 4
    source = "# @relation(lockout)\ndef test_lockout():\n    assert LIMIT == 5\n\n\ndef test_b():\n    assert LIMIT\n"
    source += "from auth import LIMIT\n"
    project.claims(claim(test=own_test))
    project.commit({"evidence.toml": SETTING, TEST: source})
    found = []
    for branch, edit in {"a": {"evidence.toml": ""}, "b": {TEST: source.partition("\n")[2]}}.items():
        project.git("switch", "--quiet", "--create", branch, "main")
        project.commit(edit | {"src/auth.py": "LIMIT = 6\n"})
        project.cli("run", expect=None)
        project.commit()
        verdict = project.verdict()
        found.append((verdict["green"], [remark["kind"] for remark in verdict["remarks"]]))
        assert "lost its" in project.cli("diff", "main", expect=None).out
    assert found == [(False, ["needs_review"])] * 2
