"""Parse coverage reports in Cobertura XML, LCOV and coverage.py's JSON. Their own totals are ignored and recounted."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

from pydantic import Field

from evidence_site.model.base import Document
from evidence_site.model.errors import Refused
from evidence_site.runners.formats.common import read_document, report_text
from evidence_site.runners.formats.xml_stream import stream_xml

_CONDITIONS = re.compile(r"\((\d{1,4})/(\d{1,4})\)")


@dataclass
class Hits:
    """The coverage of one source file: for each line, branch and function, whether it ran."""

    lines: dict[str, bool] = field(default_factory=dict)
    branches: dict[str, bool] = field(default_factory=dict)
    functions: dict[str, bool] = field(default_factory=dict)


@dataclass
class ParsedCoverage:
    """The contents of one coverage report, with file paths as the report gives them."""

    tool: str
    files: dict[str, Hits] = field(default_factory=lambda: defaultdict(Hits))
    # The folders from which the files are named.
    sources: list[str] = field(default_factory=list)


def record_hit(hits: dict[str, bool], key: str, ran: bool) -> None:
    """Record whether a line, branch or function ran. Once it has run in any report, it stays covered."""
    hits[key] = ran or hits.get(key, False)


def read_cobertura(data: bytes, name: str) -> ParsedCoverage:
    measured = ParsedCoverage("cobertura")
    tags: list[str] = []
    hits = Hits()

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal hits
        # Clover's root has the same name.
        if (not tags and tag != "coverage") or tag == "project":
            raise Refused(f"{name}:1: this is not a Cobertura report; it has <{tag}>. Have the tool write Cobertura.")
        tags.append(tag)
        if tag == "class":
            hits = measured.files[attributes.get("filename", "")]
        elif tag == "line":
            line = attributes.get("number", "")
            record_hit(hits.lines, line, _ran(attributes.get("hits", ""), name))
            if conditions := _CONDITIONS.search(attributes.get("condition-coverage", "")):
                for number in range(int(conditions[2])):
                    record_hit(hits.branches, f"{line},{number}", number < int(conditions[1]))

    def text(text: str) -> None:
        if tags[-1:] == ["source"] and text.strip():
            measured.sources.append(text.strip())

    def end(_: str) -> None:
        tags.pop()

    stream_xml(data, name, start, end, text)
    return measured


def read_lcov(data: bytes, name: str) -> ParsedCoverage:
    measured, hits, number = ParsedCoverage("lcov"), None, 1
    for number, line in enumerate(report_text(data, name).splitlines(), 1):
        key, _, value = line.strip().partition(":")
        fields, where = value.split(","), f"{name}:{number}"
        if key == "SF":
            hits = measured.files[value]
        elif key == "end_of_record":
            hits = None
        elif key in ("DA", "BRDA", "FN", "FNDA") and (hits is None or len(fields) < 2):
            raise Refused(f"{where}: this line is cut short, or follows no `SF:` line. Write the report again.")
        elif hits and key == "DA":
            record_hit(hits.lines, fields[0], _ran(fields[1], where))
        elif hits and key == "BRDA":
            record_hit(hits.branches, ",".join(fields[:-1]), fields[-1] != "-" and _ran(fields[-1], where))
        elif hits and key == "FN":
            record_hit(hits.functions, re.sub(r"^(?:\d+,){1,2}", "", value), False)
        elif hits and key == "FNDA":
            record_hit(hits.functions, value.partition(",")[2], _ran(fields[0], where))
    if hits is not None:
        raise Refused(f"{name}:{number}: the LCOV report is truncated; it lacks its last `end_of_record`.")
    return measured


class _PythonFile(Document):
    executed_lines: list[int]
    missing_lines: list[int]
    excluded_lines: list[int] = Field(default_factory=list)
    executed_branches: list[tuple[int, int]] = Field(default_factory=list)
    missing_branches: list[tuple[int, int]] = Field(default_factory=list)


class _PythonReport(Document):
    files: dict[str, _PythonFile]


def read_coverage_py(data: bytes, name: str) -> ParsedCoverage:
    measured = ParsedCoverage("coverage.py")
    for path, file in read_document(_PythonReport, data, name, "coverage.py's JSON report").files.items():
        hits = measured.files[path]
        hits.lines = {str(line): False for line in file.missing_lines}
        hits.lines |= {str(line): True for line in set(file.executed_lines) - set(file.excluded_lines)}
        hits.branches = {f"{start},{end}": False for start, end in file.missing_branches}
        hits.branches |= {f"{start},{end}": True for start, end in file.executed_branches}
    return measured


def _ran(count: str, where: str) -> bool:
    """Return whether a hit count is above zero. Raise `Refused`, naming `where`, if it is not a number."""
    try:
        return float(count) > 0
    except ValueError:
        raise Refused(f"{where}: {count!r:.40} is not a count of hits. Write the report again.") from None
