"""CSV and XLSX, as people save them."""

import csv
import re
import warnings
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from io import BytesIO, StringIO
from itertools import islice
from typing import Any

from evidence_site.adopt.importing.columns import find_columns, folded, is_header_row
from evidence_site.adopt.importing.requirements import RECORDS, Record, Table, extra, open_zip, too_many
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.text import decode

# A row's number, and its cells.
Row = tuple[int, list[str]]

_SEPARATORS = ",;\t|"
# Titles and notes may stand above the header.
_ROWS_ABOVE_HEADER = 50
# How a spreadsheet is told to keep "007" as text.
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'([\d=+@-].*)', re.DOTALL)
_DIGITS = re.compile(r'(?:"([^"]*)")?(0+)(?:\.(0+))?')


class _Date(str):
    """A cell that the spreadsheet holds as a date, whatever was typed into it."""


def read_csv(data: bytes, name: str, given: Mapping[str, str]) -> list[Table]:
    text = decode(data, name)

    def fit(separator: str) -> tuple[bool, int]:
        top = [cells for _, cells in islice(_csv_rows(text, separator, name, strict=False), _ROWS_ABOVE_HEADER)]
        return any(is_header_row(cells, given) for cells in top), max(map(len, top), default=0)

    rows = _filled(_csv_rows(text, max(_SEPARATORS, key=fit), name, strict=True), name)
    return [_table(rows, name, given)]


def _csv_rows(text: str, separator: str, name: str, *, strict: bool) -> Iterator[Row]:
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, [(kept[1] or kept[2] or "") if (kept := _KEPT_AS_TEXT.fullmatch(c)) else c for c in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise Refused(f"{name}:{line}: this row cannot be read ({error}). Check its quotes.") from None


def read_xlsx(data: bytes, name: str, given: Mapping[str, str], skipped: list[str]) -> list[Table]:
    """Every visible sheet that has the columns. The names of the others are added to `skipped`."""
    with extra("xlsx", "a workbook"):
        import openpyxl

    open_zip(data, name).close()
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True)
            sheets = {sheet.title: _filled(_sheet_rows(sheet), name) for sheet in book.worksheets}
    except EvidenceError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged workbook.
        raise Refused(f"{name}: it cannot be read as a workbook ({error}). Save it again, as .xlsx.") from None
    visible = [title for title in sheets if book[title].sheet_state == "visible" and sheets[title]]
    wanted = [title for title in visible if _header_at(sheets[title], given) is not None]
    skipped += (title for title in sheets if title not in wanted and sheets[title])
    if not visible:
        raise Refused(f"{name}: it is empty.")
    wanted = wanted or [max(visible, key=lambda title: len(sheets[title]))]
    return [_table(sheets[title], f"{name}[{title}]", given) for title in wanted]


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    # Some programs state a sheet's size wrongly.
    sheet.reset_dimensions()
    for number, cells in enumerate(sheet.iter_rows(), 1):
        yield number, [_as_shown(cell.value, cell.number_format) for cell in cells]


def _as_shown(value: object, number_format: str | None) -> str:
    """1.10 and 007 are stored as 1.1 and 7, and only their format tells."""
    if isinstance(value, date):
        whole_day = isinstance(value, datetime) and value.time() == time()
        return _Date(value.isoformat()[:10] if whole_day else str(value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if shape := _DIGITS.fullmatch(number_format or ""):
        prefix, whole, decimals = shape.groups("")
        return f"{prefix}{value:0{len(whole) + (len(decimals) + 1 if decimals else 0)}.{len(decimals)}f}"
    return f"{value:.15g}"


def _filled(rows: Iterator[Row], name: str) -> list[Row]:
    filled = list(islice((row for row in rows if any(cell.strip() for cell in row[1])), RECORDS + 1))
    if len(filled) > RECORDS:
        raise too_many(name)
    return filled


def _header_at(rows: list[Row], given: Mapping[str, str]) -> int | None:
    return next((at for at, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]) if is_header_row(cells, given)), None)


def _table(rows: list[Row], name: str, given: Mapping[str, str]) -> Table:
    if not rows:
        raise Refused(f"{name}: it is empty.")
    at = _header_at(rows, given)
    if at is None:
        # The message about the columns then lists the likeliest headers.
        widths = [sum(1 for cell in cells if cell.strip()) for _, cells in rows[:_ROWS_ABOVE_HEADER]]
        at = widths.index(max(widths))
    line, headers = rows[at][0], [" ".join(cell.split()) for cell in rows[at][1]]
    if repeated := next((header for header in headers if header and headers.count(header) > 1), None):
        raise Refused(f"{name}:{line}: two columns are headed {repeated!r}. Rename one, then name it with `--column`.")
    id_header = find_columns(headers, given, f"{name}:{line}", needs_id=True)["id"]
    records = []
    for number, cells in rows[at + 1 :]:
        place = f"{name}:{number}"
        if list(map(folded, filter(None, cells))) == list(map(folded, filter(None, headers))):
            continue
        if any(cell.strip() for cell in cells[len(headers) :]):
            raise Refused(f"{place}: this row has more cells than the header. Quote its text, or add a header.")
        fields = {header: cell for header, cell in zip(headers, cells, strict=False) if header}
        if isinstance(fields.get(id_header), _Date):
            raise Refused(f"{place}: the id became the date {fields[id_header]}. Make the column text, and retype it.")
        records.append(Record(place, fields))
    return Table(f"{name}:{line}", headers, records)
