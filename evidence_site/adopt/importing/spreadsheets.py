"""Reads CSV files, and turns the rows of any spreadsheet into a table of records."""

import csv
import re
from collections.abc import Iterator, Mapping
from io import StringIO
from itertools import islice

from evidence_site.adopt.importing.columns import find_columns, folded, is_header_row
from evidence_site.adopt.importing.tables import RECORDS, Record, Table, too_many_records
from evidence_site.model.errors import Refused
from evidence_site.model.text import decode

# A row's number, and its cells.
Row = tuple[int, list[str]]

_SEPARATORS = ",;\t|"
# Titles and notes may stand above the header.
_ROWS_ABOVE_HEADER = 50
_ERROR = re.compile(r"#(?:REF!|DIV/0!|VALUE!|NAME\?|NUM!|NULL!)")
# How a spreadsheet is told to keep "007" as text.
_KEPT_AS_TEXT = re.compile(r'="(.*)"|\'([\d=+@-].*)', re.DOTALL)


class DateCell(str):
    """The text of a cell that the spreadsheet holds as a date, whatever was typed into it."""


class FaultyCell(str):
    """Stands for a cell that cannot be read, such as `#REF!`. Its text is the reason."""


class MergedCell(str):
    """The text of a cell that is merged with the one above it, and so repeats that one."""


def read_csv(data: bytes, name: str, given: Mapping[str, str], encoding: str | None) -> list[Table]:
    """Read a CSV or TSV file as one table, choosing the separator that gives it a header row."""
    try:
        text = data.decode(encoding).removeprefix("\ufeff") if encoding else decode(data, name)
    except LookupError:
        raise Refused(f"--encoding: {encoding!r} is not known. Excel's usual one is cp1252.") from None
    except UnicodeError:
        raise Refused(f"{name}: it is not in {encoding}. Name another `--encoding`.") from None
    except Refused as error:
        raise Refused(f"{error} Or name what it is in, such as `--encoding cp1252`.") from None

    def fit(separator: str) -> tuple[bool, int]:
        top = [cells for _, cells in islice(_csv_rows(text, separator, name, strict=False), _ROWS_ABOVE_HEADER)]
        return any(is_header_row(cells, given) for cells in top), max(map(len, top), default=0)

    rows = filled_rows(_csv_rows(text, max(_SEPARATORS, key=fit), name, strict=True), name)
    return [table_of_rows(rows, name, given)]


def _csv_rows(text: str, separator: str, name: str, *, strict: bool) -> Iterator[Row]:
    """Yield each row with its line number. A malformed row is refused if `strict`, and otherwise ends the rows."""
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if strict and any(re.search(rf"\n[\w.-]*\d{re.escape(separator)}\S", cell) for cell in cells):
                raise Refused(
                    f"{name}:{line}: a quotation mark opens a cell that runs on over the next rows. "
                    "Put the whole cell in quotes, and double those inside it."
                )
            yield line, [*map(_cell_of, cells)]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise Refused(f"{name}:{line}: this row cannot be read ({error}). Check its quotes.") from None


def _cell_of(typed: str) -> str:
    """Read one CSV cell: mark a spreadsheet's error value, and unwrap text such as `="007"`."""
    if _ERROR.fullmatch(typed):
        return FaultyCell(f"shows the error {typed}. Correct it")
    return (kept[1] or kept[2] or "") if (kept := _KEPT_AS_TEXT.fullmatch(typed)) else typed


def filled_rows(rows: Iterator[Row], name: str) -> list[Row]:
    """Return the spreadsheet rows that are not empty. Raises an error if there are too many to import."""
    filled = list(islice((row for row in rows if any(cell.strip() for cell in row[1])), RECORDS + 1))
    if len(filled) > RECORDS:
        raise too_many_records(name)
    return filled


def header_at(rows: list[Row], given: Mapping[str, str]) -> int | None:
    """Return the index of the header row among a spreadsheet's first rows, or None if there is none."""
    return next((at for at, (_, cells) in enumerate(rows[:_ROWS_ABOVE_HEADER]) if is_header_row(cells, given)), None)


def table_of_rows(rows: list[Row], name: str, given: Mapping[str, str]) -> Table:
    """Find the header among a sheet's rows, and make a record of each row below it."""
    if not rows:
        raise Refused(f"{name}: it is empty.")
    at = header_at(rows, given)
    if at is None:
        # The message about the columns then lists the likeliest headers.
        widths = [sum(1 for cell in cells if cell.strip()) for _, cells in rows[:_ROWS_ABOVE_HEADER]]
        at = widths.index(max(widths))
    line, headers = rows[at][0], [" ".join(cell.split()) for cell in rows[at][1]]
    columns = find_columns([*dict.fromkeys(headers)], given, f"{name}:{line}", needs_id=True)
    for header in (columns["id"], columns["claim"]):
        if headers.count(header) > 1:
            raise Refused(
                f"{name}:{line}: two columns are headed {header!r}. Rename one, then name it with `--column`."
            )
    header_words = _folded_cells(headers)
    records = [
        _record(f"{name}:{number}", cells, headers, columns)
        for number, cells in rows[at + 1 :]
        # A long sheet may repeat its header on each page.
        if _folded_cells(cells) != header_words
    ]
    return Table(f"{name}:{line}", [*dict.fromkeys(headers)], records)


def _folded_cells(cells: list[str]) -> list[str]:
    return [folded(cell) for cell in cells if cell]


def _record(place: str, cells: list[str], headers: list[str], columns: Mapping[str, str]) -> Record:
    """Pair a row's cells with their headers, and refuse a row that cannot be read with certainty."""
    if any(cell.strip() for cell in cells[len(headers) :]):
        raise Refused(f"{place}: this row has more cells than the header. Quote its text, or add a header.")
    fields: dict[str, str] = {}
    for header, cell in zip(headers, cells, strict=False):
        if not header:
            continue
        if isinstance(cell, FaultyCell):
            raise Refused(f"{place}: the cell under {header!r} {cell}. Nothing was written.")
        if header in fields:
            # Jira writes a column for each label.
            fields[header] = ", ".join(filter(None, [fields[header], cell]))
        elif isinstance(cell, MergedCell) and header in (columns["id"], columns["claim"]):
            fields[header] = ""
        else:
            fields[header] = cell
    if isinstance(row_id := fields.get(columns["id"]), DateCell):
        raise Refused(f"{place}: the id became the date {row_id}. Make the column text, and retype it.")
    return Record(place, fields)
