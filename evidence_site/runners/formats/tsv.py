"""Parse the tab-separated report of a shell test suite, which has a name, result and duration for each script."""

from evidence_site.model.cases import Case
from evidence_site.model.errors import Refused
from evidence_site.model.states import Outcome
from evidence_site.runners.formats.common import no_results, report_text, seconds_from, without_colour

_COLUMNS = ["name", "result", "seconds"]


def read_tsv(data: bytes, name: str) -> list[Case]:
    """Parse a tab-separated report. Its columns are name, result and seconds, unless a header orders them otherwise."""
    cases, columns = [], _COLUMNS
    for number, line in enumerate(without_colour(report_text(data, name)).splitlines(), 1):
        cells = [cell.strip().removeprefix('"').removesuffix('"') for cell in line.split("\t")]
        titles = [cell.lower().lstrip("# ") for cell in cells]
        if "name" in titles and "result" in titles:
            columns = titles
        elif any(cells) and not cells[0].startswith("#"):
            row = dict(zip(columns, cells, strict=False))
            if not row.get("name") or any(title in columns and title not in row for title in _COLUMNS):
                raise Refused(
                    f"{name}:{number}: expected name, result, seconds and phase, separated by tabs. "
                    "The row is cut short, or uses another separator."
                )
            cases.append(_case(row))
    if not cases:
        raise no_results(name)
    if all(case.outcome is Outcome.ERROR for case in cases) and any(_is_result(case.name) for case in cases):
        raise Refused(f"{name}:1: the results stand where the names should. Add a header with `name` and `result`.")
    return cases


def _case(row: dict[str, str]) -> Case:
    outcome = Outcome.read(row["result"])
    message = f"the suite reported {row['result']!r}" if outcome.failed else ""
    return Case(row["name"], outcome, seconds_from(row.get("seconds")), message)


def _is_result(word: str) -> bool:
    return Outcome.read(word) is not Outcome.ERROR
