"""Extract GoogleTest and Unity results from the output in a CTest report, which itself lists only whole programs."""

import re
from dataclasses import replace

from evidence_site.runners.api import Case, Outcome, ReportFile
from evidence_site.runners.formats.common import without_colour
from evidence_site.runners.formats.xml_stream import stream_xml

# The key of `Case.details` that has the name under which CTest ran it.
PROGRAM = "program"

_GOOGLETEST = re.compile(r"\[ +(RUN|OK|FAILED|SKIPPED) +\] ([^\s,]+\.[^\s,]+)(?:, where .*?)?(?: \((\d+) ms\))?\s*$")
_UNITY = re.compile(r"^.+?:\d+:(\w+(?:\(.*?\))?):(PASS|FAIL|IGNORE)\b:? ?(.*)", re.MULTILINE)
_OUTCOMES = {
    "OK": Outcome.PASS,
    "FAILED": Outcome.FAIL,
    "SKIPPED": Outcome.SKIP,
    "PASS": Outcome.PASS,
    "FAIL": Outcome.FAIL,
    "IGNORE": Outcome.SKIP,
}


def cases_of_programs(programs: list[Case], file: ReportFile) -> list[Case]:
    """Replace each program in a CTest report by the test cases that its output shows, if it shows any."""
    cases: list[Case] = []
    for program, (status, output) in zip(programs, _outputs(file), strict=True):
        inside = _googletest_cases(output) + _unity_cases(output)
        own = Case(program.name, program.outcome, program.seconds, program.message, reason=program.reason)
        if status == "disabled":
            own.message = "Disabled"
        elif status == "notrun" and not own.message.startswith("SKIP_"):
            own.outcome, own.reason = Outcome.ERROR, "CTest could not run its program"
        elif own.outcome.failed:
            own.outcome = Outcome.TIMEOUT if own.message == "Timeout" else own.outcome
            own.message = output.strip() or own.message
        if own.outcome.failed and not any(case.outcome.failed for case in inside):
            for case in (case for case in inside if case.outcome is Outcome.PASS):
                case.outcome, case.reason = Outcome.ERROR, "its program failed outside any test"
            inside.append(own)
        cases += (replace(case, details={PROGRAM: program.name}) for case in inside or [own])
    return cases


def _outputs(file: ReportFile) -> list[tuple[str, str]]:
    """Return the status and the complete output of each program in a CTest report.

    The JUnit reader keeps only the end of the output.
    """
    found: list[tuple[str, list[str]]] = []
    tags = []

    def start(tag: str, attributes: dict[str, str]) -> None:
        tags.append(tag)
        if tag == "testcase":
            found.append((attributes.get("status", ""), []))

    def end(_: str) -> None:
        tags.pop()

    def text(text: str) -> None:
        if tags[-2:] == ["testcase", "system-out"]:
            found[-1][1].append(text)

    stream_xml(file.data, file.name, start, end, text)
    return [(status, without_colour("".join(pieces))) for status, pieces in found]


def _googletest_cases(output: str) -> list[Case]:
    """Parse the `[ RUN ]` and `[ OK ]` lines that a GoogleTest program prints into cases."""
    cases: list[Case] = []
    running, lines = "", list[str]()
    for line in output.splitlines():
        said = _GOOGLETEST.search(line) if " ] " in line else None
        if said and said[1] == "RUN" and not running:
            running, lines = said[2], []
            cases.append(Case(_name(running), Outcome.ERROR, reason="the process ended in the middle of it"))
        elif said and said[2] == running and said[1] != "RUN":
            # A skip's first line is only its place.
            message = "\n".join({"OK": [], "SKIPPED": lines[1:], "FAILED": lines}[said[1]])
            cases[-1] = Case(_name(running), _OUTCOMES[said[1]], int(said[3] or 0) / 1000, message)
            running = ""
        elif running:
            lines.append(line)
    return cases


def _name(printed: str) -> str:
    """Reorder a GoogleTest name so that its parameters come last, and `Door.Opens` is a prefix of each instance.

    Both `Sizes/Door.Opens/0` and `Sizes/Door/0.Opens` become `Door.Opens/Sizes/0`.
    """
    before, _, after = printed.partition(".")
    suite, (test, *value) = before.split("/"), after.split("/")
    if not value and len(suite) > 1:
        value = [suite.pop()]
    return "/".join([f"{suite[-1]}.{test}", *suite[:-1], *value])


def _unity_cases(output: str) -> list[Case]:
    """Parse the `file:line:name:PASS` lines that a Unity test program prints into cases."""
    if not any(word in output for word in (":PASS", ":FAIL", ":IGNORE")):
        return []
    return [
        Case(line[1].replace("(", "/", 1).removesuffix(")"), _OUTCOMES[line[2]], message=line[3].strip())
        for line in _UNITY.finditer(output)
    ]
