"""Parse TAP 13 and 14 reports. Subtests may be indented before their parent's line, or stand in braces after it."""

import re
from dataclasses import dataclass, field

from evidence_site.model import limits
from evidence_site.model.cases import Case, ParsedReport
from evidence_site.model.errors import Refused
from evidence_site.model.states import Declined, Outcome
from evidence_site.runners.formats.common import append_bounded, report_text, seconds_from, without_colour

_POINT = re.compile(r"(not )?ok\b *(\d{0,12})(?:\b *(?:- |-$)?)?(.*)")
_PLAN = re.compile(r"1\.\.(\d{1,12}) *(?:#.*)?")
_DIRECTIVE = re.compile(r"(?:^|\s)#\s*(skip|todo|expected failure)\S*\s*(.*)", re.IGNORECASE)
_TIME = re.compile(r"(?:^|\s)# time=([\d.]+)(m?)s$")
_FIELD = re.compile(r"(type|location|duration_ms): '?(.*?)'?")
_FAILURES = re.compile(r"# (?:fail|cancelled) +[1-9]\d*")
_DECLINED = {"skip": Declined.SKIPPED, "todo": Declined.TODO, "expected failure": Declined.EXPECTED_TO_FAIL}
_ESCAPE = re.compile(r"\\([\\#])")


@dataclass
class _Point:
    """One `ok` or `not ok` line of a TAP report, with its subtests."""

    case: Case
    indent: int
    children: list["_Point"] = field(default_factory=list)


def read_tap(data: bytes, name: str) -> ParsedReport:
    reader = _TapReader(name)
    lines = re.split(r"\r\n?|\n", without_colour(report_text(data, name)).rstrip())
    for number, line in enumerate(lines, 1):
        reader.take(line.rstrip(), number)
        if reader.report.stopped:
            break
    report = reader.report
    if not report.stopped:
        reader.check_plan(len(lines))
    for point in reader.loose:
        _flatten(point, (), report)
    if report.stopped:
        report.note_failed_run(report.stopped)
    elif any(map(_FAILURES.fullmatch, lines[-10:])):
        report.note_failed_run()
    return report


class _TapReader:
    """A state machine that reads a TAP report line by line."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.report = ParsedReport("tap")
        # Points that no parent has taken yet. In the end, those of the top level.
        self.loose: list[_Point] = []
        self.in_braces: list[tuple[_Point, int]] = []
        self.last: _Point | None = None
        self.yaml_indent: int | None = None
        self.plans: list[int] = []
        # The plans of subtests that no parent has taken yet, by their indent.
        self.inner_plans: dict[int, int] = {}

    def take(self, line: str, number: int) -> None:
        text = line.lstrip()
        indent = len(line) - len(text)
        if self.yaml_indent is not None and (not text or indent >= self.yaml_indent):
            self.take_yaml(text, indent)
            return
        self.yaml_indent = None
        if indent > 4 * limits.REPORT_DEPTH or len(self.in_braces) > limits.REPORT_DEPTH:
            if _POINT.match(text):
                raise Refused(f"{self.name}:{number}: subtests are nested past the limit of {limits.REPORT_DEPTH}.")
        elif text == "---" and self.last and indent > self.last.indent:
            self.yaml_indent = indent
        elif point := _POINT.match(text):
            self.take_point(point[3], bool(point[1]), indent)
        elif plan := _PLAN.fullmatch(text):
            self.take_plan(int(plan[1]), indent)
        elif text == "}" and self.in_braces:
            parent, start = self.in_braces.pop()
            parent.children, self.loose[start:] = self.loose[start:], []
            self.check_subtests(parent)
        elif text.lower().startswith("bail out!"):
            self.report.stopped = "the runner bailed out"
        elif text.startswith("#") and not text.startswith("# Subtest"):
            self.explain(text[1:].strip())

    def take_yaml(self, text: str, indent: int) -> None:
        """Read one line of the YAML block that describes the last test."""
        assert self.last is not None
        case, outermost = self.last.case, indent == self.yaml_indent
        if outermost and text == "...":
            self.yaml_indent = None
        elif outermost and (known := _FIELD.fullmatch(text)):
            case.details = {**(case.details or {}), known[1]: known[2]}
            case.seconds = seconds_from(known[2]) / 1000 if known[1] == "duration_ms" else case.seconds
        else:
            self.explain(text)

    def explain(self, text: str) -> None:
        """Add a diagnostic line to the message of the last test, if that test failed."""
        case = self.last and self.last.case
        if case and case.outcome.failed:
            case.message = append_bounded(case.message, text + "\n")

    def take_point(self, description: str, failed: bool, indent: int) -> None:
        """Add a test line, and give it the more deeply indented tests before it as its subtests."""
        opens_braces = description.endswith(" {") and " # " in f" {description}"
        point = self.last = _Point(
            _case(description.removesuffix(" {") if opens_braces else description, failed), indent
        )
        while self.loose and self.loose[-1].indent > indent:
            point.children.append(self.loose.pop())
        point.children.reverse()
        self.check_subtests(point)
        self.loose.append(point)
        if opens_braces:
            self.in_braces.append((point, len(self.loose)))

    def check_subtests(self, parent: _Point) -> None:
        """Turn a passing test into an error if fewer of its subtests ran than their plan announced."""
        deeper = [indent for indent in self.inner_plans if indent > parent.indent]
        planned = max((self.inner_plans.pop(indent) for indent in deeper), default=0)
        if planned > len(parent.children) and parent.case.outcome is Outcome.PASS:
            parent.case.outcome, parent.case.reason = Outcome.ERROR, "fewer subtests ran than it planned"

    def take_plan(self, planned: int, indent: int) -> None:
        if indent == 0:
            self.plans.append(planned)
        else:
            self.inner_plans[indent] = planned
        if not self.in_braces:
            self.last = None

    def check_plan(self, last_line: int) -> None:
        """Raise `Refused` unless the report has a plan, such as `1..5`, that matches its number of tests."""
        if not self.plans and not self.loose:
            raise Refused(f"{self.name}:1: this is not a TAP report; it has no plan and no test.")
        ran = sum(point.indent == 0 for point in self.loose)
        if not self.plans or self.in_braces or ran < len(self.loose):
            cause = "it has no plan, such as 1..5, or ends inside a subtest"
        # Streams that were joined each have a plan; node repeats its own with a running count.
        elif ran not in (sum(self.plans), self.plans[-1] if 0 in self.plans else None):
            cause = f"it plans {sum(self.plans)} tests and has {ran}"
        else:
            return
        raise Refused(
            f"{self.name}:{last_line}: the TAP report is truncated or mixed up: {cause}. Run the tests again."
        )


def _case(description: str, failed: bool) -> Case:
    """Build a case from the text after `ok`, taking out its duration and any `# SKIP` or `# TODO` directive."""
    case = Case("", Outcome.FAIL if failed else Outcome.PASS)
    if time := _TIME.search(description):
        case.seconds = seconds_from(time[1]) / (1000 if time[2] else 1)
        description = description[: time.start()]
    if directive := _DIRECTIVE.search(description):
        description = description[: directive.start()]
        # A skipped test cannot have failed. Where one says both, the failure counts.
        if not (failed and directive[1].lower() == "skip"):
            case.decline(_DECLINED[directive[1].lower()], directive[2])
    case.name = _ESCAPE.sub(r"\1", description).strip()
    return case


def _flatten(point: _Point, parents: tuple[str, ...], report: ParsedReport) -> None:
    """Add a test and all its subtests to the report, each with the names of its parents."""
    point.case.suites = parents
    for child in point.children:
        _flatten(child, (*parents, point.case.name), report)
    (report.parents if point.children else report.cases).append(point.case)
