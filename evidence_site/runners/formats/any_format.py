"""Detect the format of a test report, and parse it with the right reader."""

import re
from collections.abc import Callable, Sequence

from evidence_site.model.cases import ParsedReport
from evidence_site.model.errors import Refused
from evidence_site.runners.formats.cargo import read_cargo
from evidence_site.runners.formats.common import report_text, without_colour
from evidence_site.runners.formats.ctrf import read_ctrf
from evidence_site.runners.formats.go_json import read_go_json
from evidence_site.runners.formats.jest_json import read_jest_json
from evidence_site.runners.formats.junit import read_junit
from evidence_site.runners.formats.own_cases import read_cases_report
from evidence_site.runners.formats.tap import read_tap
from evidence_site.runners.formats.trx import read_trx
from evidence_site.runners.formats.tsv import read_tsv

READERS: dict[str, Callable[[bytes, str], ParsedReport]] = {
    "junit": read_junit,
    "trx": read_trx,
    "go-json": read_go_json,
    "tap": read_tap,
    "ctrf": read_ctrf,
    "jest-json": read_jest_json,
    "cases": read_cases_report,
    "cargo": read_cargo,
    "tsv": lambda data, name: ParsedReport("tsv", read_tsv(data, name)),
}

# The sign that comes first decides, since any report may quote another in a test's output.
_SIGNS = re.compile(
    r"(?P<junit><(?:\w+:)?testsuites?[\s/>])"
    r"|(?P<trx><(?:\w+:)?TestRun[\s/>])"
    r'|(?P<go_json>"Action": ?")'
    r'|(?P<cases>"evidence-cases/v1")'
    r'|(?P<jest_json>"(?:numTotalTestSuites|numFailedTestSuites|testResults)":)'
    r'|(?P<ctrf>"reportFormat":|"results":\s*\{)'
    r"|(?P<tap>^(?:TAP version \d+|1\.\.\d+|(?:not )?ok \d+)\b)"
    r"|(?P<cargo>^\s+(?:Running .* \(.*\)|Doc-tests \S+)\s*$)",
    re.MULTILINE,
)
_LOOKED_AT = 1024 * 1024


def format_of(data: bytes, name: str) -> str | None:
    """Return the name of a report's format, judged by its first megabyte, or None if it is not recognised."""
    sign = _SIGNS.search(without_colour(report_text(data[:_LOOKED_AT], name)))
    return sign.lastgroup.replace("_", "-") if sign and sign.lastgroup else None


def read_any(data: bytes, name: str, accepted: Sequence[str], reader: str) -> ParsedReport:
    """Parse a report that must be in one of the `accepted` formats. `reader` names the runner in error messages.

    An unrecognised report goes to the parser of the first accepted format, whose error says where it is wrong.
    """
    found = format_of(data, name) or accepted[0]
    if found not in accepted:
        wanted = ", ".join(dict.fromkeys(word for word in accepted if word != "cases")) or "cases"
        raise Refused(
            f"{name}:1: this is a {found} report, and {reader} reads {wanted}. "
            "Give the right file, or set the runner's `format` in evidence.toml."
        )
    return READERS[found](data, name)
