"""Failures that a report has only in its totals, or that are lost on the way to it."""

import json
import resource
import signal
import sys
import time

import psutil
import pytest

from evidence_site.model.errors import Refused
from evidence_site.model.states import Declined, Outcome
from evidence_site.runners.formats.any_format import READERS
from tests.runners.support import record, set_up

PYTHON = json.dumps(sys.executable)
JEST_FILE = {"name": "a.js", "assertionResults": [{"title": "a", "status": "passed"}]}
TRX = (
    '<TestRun><UnitTestResult testName="a" testId="1" outcome="Passed"/>'
    '<UnitTest id="1"><TestMethod className="{}" name="a"/></UnitTest>'
    '<ResultSummary outcome="Completed"><Counters failed="{}"/></ResultSummary></TestRun>'
)
TOTALS = {
    "suite": ("junit", lambda n: f'<testsuite failures="{n}"><testcase name="a"/></testsuite>'),
    "root": ("junit", lambda n: f'<testsuites errors="{n}"><testsuite><testcase name="a"/></testsuite></testsuites>'),
    "beside a failing suite": (
        "junit",
        lambda n: (
            f'<testsuites><testsuite failures="{n}"><testcase name="a"/></testsuite>'
            '<testsuite failures="1"><testcase name="b"><failure/></testcase></testsuite></testsuites>'
        ),
    ),
    "tap": ("tap", lambda n: f"ok 1 - a\n1..1\n# pass 1\n# fail {n}\n"),
    "trx": ("trx", lambda n: TRX.format("A", n)),
    "jest": ("jest-json", lambda n: json.dumps({"numFailedTests": n, "testResults": [JEST_FILE]})),
    "ctrf": (
        "ctrf",
        lambda n: json.dumps({"results": {"summary": {"failed": n}, "tests": [{"name": "a", "status": "passed"}]}}),
    ),
}


def read(report_format, text):
    return READERS[report_format](text.encode(), "report")


@pytest.mark.parametrize("name", TOTALS)
def test_a_failure_in_the_totals_alone_fails_the_run(name):
    report_format, counting = TOTALS[name]
    assert read(report_format, counting(0)).failure is None
    assert read(report_format, counting(1)).failure


def test_totals_may_count_the_failed_attempt_of_a_test_that_passed():
    report = read("junit", '<testsuite failures="1"><testcase name="a"><flakyFailure/></testcase></testsuite>')
    assert report.failure is None


def test_a_failure_in_pytests_totals_proves_nothing(project):
    case = '<testcase classname="tests.test_login" name="test_lockout"/>'
    record(project, "pytest", f'<testsuite tests="1" failures="1">{case}</testsuite>')
    assert project.state() == "failing"


@pytest.mark.parametrize("header", ["result\tname\tseconds", "# Result\tName\tSeconds", '"result"\t"name"\t"seconds"'])
def test_a_tsv_is_read_by_its_header(header):
    (case,) = read("tsv", f"{header}\nFAIL\tlogin\t2\n").cases
    assert case.name == "login"
    assert case.outcome is Outcome.FAIL
    assert case.seconds == 2


def test_a_tsv_with_other_columns_and_no_header_is_refused():
    with pytest.raises(Refused, match="Add a header"):
        read("tsv", "FAIL\tlogin\t2\n")


@pytest.mark.parametrize(
    ("spelled", "meant"),
    [
        ("Shop.CartTests(&quot;a.b&quot;,1)", "Shop.CartTests"),
        ("Shop.CartTests(&quot;),&quot;)+Empty(2), Shop.Tests, Version=1.0", "Shop.CartTests+Empty"),
        ("Shop.CartTests&lt;Int32,String&gt;", "Shop.CartTests"),
    ],
)
def test_a_fixtures_arguments_are_no_part_of_its_class(spelled, meant):
    assert read("trx", TRX.format(spelled, 0)).cases[0].classname == meant


@pytest.mark.parametrize(
    ("report_format", "text", "declined"),
    [
        ("tap", "not ok 1 - a # TODO the cache\n1..1", Declined.TODO),
        ("tap", "ok 1 - a # EXPECTED FAILURE the cache\n1..1", Declined.EXPECTED_TO_FAIL),
        ("tap", "ok 1 - a # SKIP the cache\n1..1", Declined.SKIPPED),
        (
            "junit",
            '<testsuite><testcase name="a"><skipped type="pytest.xfail" message="the cache"/></testcase></testsuite>',
            Declined.EXPECTED_TO_FAIL,
        ),
    ],
)
def test_a_skip_keeps_its_kind_and_the_reason_that_the_test_gave(report_format, text, declined):
    (case,) = read(report_format, text).cases
    assert case.declined is declined
    assert case.message == "the cache"


def scripted(repo, script):
    config = f'[runners.scripts]\ntests = ["t/*.t"]\nformat = "tap"\ncommand = [{PYTHON}, "t/a.t"]\n'
    return set_up(repo, config, {"t/a.t": script}, ["t/a.t"])


def test_output_that_cannot_be_saved_is_an_error(repo):
    scripted(repo, "print('1..1\\nok 1\\n' + '# padding\\n' * 20_000 + 'Bail out!')")
    running = repo.spawn("run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)))
    _, err = running.communicate()
    assert "Traceback" not in err
    assert running.returncode == 10
    assert repo.state("c0") == "failing"


def test_a_second_interrupt_ends_the_runner_too(repo):
    stubborn = (
        "import os, signal, time\n"
        "signal.signal(signal.SIGTERM, lambda *_: print('asked to end', flush=True))\n"
        "print(os.getpid(), flush=True)\ntime.sleep(120)\n"
    )
    running = scripted(repo, stubborn).spawn("run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    runner = psutil.Process(int(running.stdout.readline()))
    running.send_signal(signal.SIGINT)
    assert running.stdout.readline() == "asked to end\n"
    running.send_signal(signal.SIGINT)
    running.wait()
    time.sleep(0.1)
    assert not runner.is_running()
