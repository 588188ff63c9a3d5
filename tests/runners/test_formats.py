"""Reports as runners really write them, and those that must be refused."""

import json

import pytest

from evidence_site.model import limits
from evidence_site.model.errors import Refused
from evidence_site.runners.formats.any_format import READERS, format_of
from tests.runners.support import SAMPLES, record, sample_project, set_up

TRX = (SAMPLES / "dotnet/minimal.trx").read_text(encoding="utf-8")
ONE_OF_EACH = {
    "junit": (SAMPLES / "vitest/full.xml").read_text(encoding="utf-8"),
    "trx": TRX,
    "go-json": (SAMPLES / "go-test/failfast.jsonl").read_text(encoding="utf-8"),
    "tap": (SAMPLES / "node-test/node26-full.tap").read_text(encoding="utf-8"),
    "ctrf": (SAMPLES / "coverage/ctrf.json").read_text(encoding="utf-8"),
    "jest-json": (SAMPLES / "jest/native.json").read_text(encoding="utf-8"),
}
SAVINGS = {
    "a BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines around it": lambda text: f"\n\n{text}\n\n".encode(),
}


def read(text):
    data = text.encode() if isinstance(text, str) else text
    return READERS[format_of(data, "report")](data, "report")


def results(text):
    return [(" > ".join((*case.suites, case.name)), case.outcome) for case in read(text).cases]


def junit(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>"


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_report_reads_the_same_however_it_was_saved(name, saving):
    saved = SAVINGS[saving](ONE_OF_EACH[name])
    assert read(saved).format == name
    assert results(saved) == results(ONE_OF_EACH[name]) != []


@pytest.mark.parametrize("name", ["go-json", "tap", "ctrf", "jest-json"])
def test_output_around_a_printed_report_is_passed_over(name):
    noise = '\x1b[32m> demo@1.0.0 test\x1b[0m\n{"level":"info"}\n'
    assert results(f"{noise}{ONE_OF_EACH[name]}\nDone in 1s.\n") == results(ONE_OF_EACH[name])


@pytest.mark.parametrize("name", ONE_OF_EACH)
def test_a_truncated_report_is_refused_with_its_name_and_line(name):
    with pytest.raises(Refused, match=r"^report:\d+: .*truncated"):
        read(ONE_OF_EACH[name][: len(ONE_OF_EACH[name]) * 2 // 3])


@pytest.mark.parametrize(
    ("runner", "content", "cause"),
    [
        ("go", "", "empty"),
        ("go", ONE_OF_EACH["go-json"].rsplit("\n", 4)[0], "truncated"),
        ("go", ONE_OF_EACH["jest-json"], "this is a jest-json report"),
        ("go", "ok  \texample.com/demo/auth\t0.006s\n", "go test -json"),
        ("go", (SAMPLES / "go-test/filter-none.jsonl").read_text(encoding="utf-8"), "no test results"),
        ("jest", '<testsuites tests="3"/>', "no test results"),
        ("jest", "<html/>", "not a JUnit report"),
        ("jest", TRX, "this is a trx report"),
        ("jest", '{"testResults": [{"name": 1}]}', "not a JSON report of Jest"),
        ("jest", '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>', "entities"),
        ("jest", "1..3\nok 1 - a\n", "plans 3 tests and has 1"),
    ],
    ids=lambda value: value[:20],
)
def test_a_report_that_cannot_be_trusted_is_refused_by_name_and_nothing_is_written(repo, runner, content, cause):
    sample_project(repo, "go-test", runner, ["auth/login_test.go"])
    (repo.outside / "given.txt").write_text(content)
    refusal = repo.cli("record", f"{runner}={repo.outside / 'given.txt'}", expect=10).err
    assert "given.txt" in refusal
    assert cause in refusal
    assert repo.git("status", "--porcelain") == ""


def test_a_go_package_that_never_ends_cannot_prove_the_tests_that_did(repo):
    sample_project(repo, "go-test", "go", ["exit0/x_test.go"])
    lines = (SAMPLES / "go-test/full.jsonl").read_text(encoding="utf-8").splitlines()
    record(repo, "go", "\n".join(line for line in lines if "exit0" in line), 0)
    assert repo.state("c0") == "failing"


@pytest.mark.parametrize(("typed", "seconds"), [("1,024.12", 1024.12), ("0,160", 0.16), ("NaN", 0), ("", 0)])
def test_a_duration_is_read_in_any_locale(typed, seconds):
    assert read(junit(f'<testcase name="a" time="{typed}"/>')).cases[0].seconds == seconds


@pytest.mark.parametrize(
    ("case", "outcome", "flaky"),
    [
        ('status="notrun">', "skip", False),
        ('status="run" result="skipped">', "skip", False),
        ('status="Failed">', "fail", False),
        ('status="run" result="completed">', "pass", False),
        ('status="PASSED">', "pass", False),
        ('status="">', "pass", False),
        ('status="untested">', "skip", False),
        ('status="no asserts">', "skip", False),
        ('status="undefined">', "error", False),
        ('status="run" result="interrupted">', "error", False),
        ('status="undefined"><flakyFailure/>', "error", False),
        ('status="undefined"><skipped/>', "skip", False),
        ('status="run"><error/>', "error", False),
        ("><skipped/><failure/>", "fail", False),
        ("><flakyFailure><system-out>x</system-out></flakyFailure>", "pass", True),
        ("><failure/><rerunFailure/>", "fail", False),
        ("><system-out>&lt;failure/&gt;</system-out>", "pass", False),
    ],
)
def test_junit_dialects_say_the_outcome_in_their_own_ways(case, outcome, flaky):
    (found,) = read(junit(f'<testcase name="a" {case}</testcase>')).cases
    assert (found.outcome, found.flaky) == (outcome, flaky)


def test_a_case_takes_its_file_from_a_suite_around_it_or_from_cypress_root_suite():
    report = read(
        '<testsuites><testsuite name="Root Suite" file="a.cy.js"/><testsuite name="s"><testcase name="a"/></testsuite>'
        '<testsuite name="t" file="b.php"><testsuite name="u"><testcase name="b"/></testsuite></testsuite></testsuites>'
    )
    assert [(case.file, case.suites) for case in report.cases] == [("a.cy.js", ("s",)), ("b.php", ("t", "u"))]


def test_tap_directives_escapes_and_subtests():
    assert results(
        "TAP version 14\n1..5\nok 1 - has \\# SKIP in it\nnot ok 2 later # todo why\nok 3 # Skipped: no network\n"
        "not ok 4 - 7 wonders\n  ---\n  output: |\n    ok 9 - quoted\n  ...\n    ok 1 - inner\n    1..1\nok 5 - outer\n"
    ) == [
        ("has # SKIP in it", "pass"),
        ("later", "skip"),
        ("", "skip"),
        ("7 wonders", "fail"),
        ("outer > inner", "pass"),
    ]


def test_a_tap_subtest_that_ends_short_of_its_plan_is_an_error():
    report = read("    1..2\n    ok 1 - a\nok 1 - outer\n1..1\n")
    assert [(case.name, case.outcome) for case in report.parents] == [("outer", "error")]


def test_tap_that_bails_out_is_a_failed_run():
    report = read("1..3\nok 1 - a\nBail out! no database\n")
    assert report.failure == report.stopped == "the runner bailed out"


def test_trx_gives_the_class_the_duration_and_a_failed_summary():
    report = read(TRX.replace("Completed", "Failed"))
    assert (report.cases[0].classname, report.cases[0].seconds) == ("Acme.LoginTests", 62.5)
    assert report.failure


def test_an_unknown_junit_status_is_named_and_proves_nothing(repo):
    set_up(
        repo,
        '[runners.own]\ntests = ["door.gd"]\nformat = "junit"\n',
        {"door.gd": ""},
        ["door.gd::a", "door.gd::b", "door.gd::c"],
    )
    statuses = {"a": "pass", "b": "untested", "c": "wobbly"}
    record(repo, "own", junit(*(f'<testcase name="{name}" status="{word}"/>' for name, word in statuses.items())), 0)
    assert repo.states() == {"c0": "proven", "c1": "not_run", "c2": "failing"}
    assert "'wobbly'" in repo.verdict("c2")["detail"]


def test_an_unknown_status_of_a_jest_file_is_an_error():
    file = {"name": "a.test.js", "status": "crashed", "assertionResults": [{"title": "a", "status": "passed"}]}
    assert results(json.dumps({"testResults": [file]})) == [("a", "pass"), ("", "error")]


def test_a_go_package_that_printed_fail_has_failed_even_if_its_last_event_is_missing(repo):
    files = {"go.mod": "module m\n", "a_test.go": "package m\nfunc TestA(t *testing.T) {}\n"}
    set_up(repo, "go", files, ["a_test.go::TestA"])
    events = [{"Action": "pass", "Test": "TestA"}, {"Action": "output", "Output": "FAIL\tm\t0.1s\n"}]
    record(repo, "go", "".join(json.dumps({**event, "Package": "m"}) + "\n" for event in events))
    assert repo.state("c0") == "failing"


@pytest.mark.parametrize(("status", "outcome"), [("pending", "skip"), ("other", "error"), ("PASSED", "pass")])
def test_ctrf_statuses(status, outcome):
    assert results(json.dumps({"results": {"tests": [{"name": "a", "status": status}]}})) == [("a", outcome)]


def test_half_a_surrogate_pair_in_a_failing_title_is_recorded(repo):
    sample_project(repo, "jest", "jest", ["tests/login.test.js"])
    assertions = [{"title": "\ud83d and \\ud83d and \U0001f600", "status": "failed"}]
    record(repo, "jest", json.dumps({"testResults": [{"name": "tests/login.test.js", "assertionResults": assertions}]}))
    assert repo.rows()["jest:tests/login.test.js"]["reason"] == "in \ufffd and \\ud83d and \U0001f600"


@pytest.mark.parametrize(
    ("report_format", "start"),
    [("cases", '"schema": "evidence-cases/v1", "cases": []'), ("jest-json", '"testResults": []')],
)
def test_json_reports_have_the_depth_limit_of_the_others(report_format, start):
    def nested(depth):
        return f'{{{start}, "more": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'.encode()

    assert READERS[report_format](nested(limits.REPORT_DEPTH), "report").cases == []
    with pytest.raises(Refused, match=f"limit of {limits.REPORT_DEPTH} levels"):
        READERS[report_format](nested(limits.REPORT_DEPTH + 1), "report")
