"""Reads an Excel workbook, taking each cell as it is displayed."""

import re
import warnings
from collections.abc import Iterator, Mapping
from datetime import date, datetime, time
from io import BytesIO
from typing import Any

from evidence_site.adopt.importing.spreadsheets import (
    DateCell,
    FaultyCell,
    MergedCell,
    Row,
    filled_rows,
    header_at,
    table_of_rows,
)
from evidence_site.adopt.importing.tables import ELEMENTS, Table, needs_extra, open_zip, raised_or_lowered
from evidence_site.model.errors import EvidenceError, Refused
from evidence_site.model.words import few

_COLUMNS = 500
_DIGITS = re.compile(r'(?:"([^"]*)")?(?:#,##)?(0+)(?:\.(0+))?((?:\\? )?%)?(?:\\? )?(?:"([^"]*)")?')


def read_xlsx(data: bytes, name: str, given: Mapping[str, str], notes: list[str]) -> list[Table]:
    """Read each visible sheet that has an id and a wording column as a table. A warning in `notes` names the others."""
    with needs_extra("xlsx", "a workbook"):
        import openpyxl
    with open_zip(data, name) as archive:
        has_pictures = any("/media/" in entry for entry in archive.namelist())
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(BytesIO(data), read_only=True, data_only=True, rich_text=True)
            sheets = {
                sheet.title: filled_rows(_rows(sheet, f"{name}[{sheet.title}]"), name) for sheet in book.worksheets
            }
    except EvidenceError:
        raise
    except Exception as error:  # openpyxl has no error of its own for a damaged workbook.
        raise Refused(f"{name}: it cannot be read as a workbook ({error}). Save it again, as .xlsx.") from None
    visible = [title for title in sheets if book[title].sheet_state == "visible" and sheets[title]]
    if not visible:
        raise Refused(f"{name}: it is empty.")
    wanted = [title for title in visible if header_at(sheets[title], given) is not None]
    if skipped := [title for title in sheets if title not in wanted and sheets[title]]:
        notes.append(f"these sheets are hidden or lack the columns, and were not read: {few(skipped)}.")
    if has_pictures:
        notes.append(f"{name}: its pictures are not imported.")
    wanted = wanted or [max(visible, key=lambda title: len(sheets[title]))]
    return [table_of_rows(sheets[title], f"{name}[{title}]", given) for title in wanted]


def _rows(sheet: Any, place: str) -> Iterator[Row]:
    """Yield the number and the displayed cells of each row of a sheet that is not empty.

    openpyxl's own `iter_rows` makes a cell for every gap, and tells neither formulas nor merged cells.
    """
    from openpyxl.cell.read_only import ReadOnlyCell

    # No public reader streams a sheet with its formulas and merged cells, so pyproject.toml bounds the version.
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class Parser(WorkSheetParser):
        def parse_cell(self, element: Any) -> Any:
            is_unsolved = element.find(FORMULA_TAG) is not None and element.get("t") != "str"
            cell: Any = super().parse_cell(element)
            return cell | {"data_type": "f"} if is_unsolved and cell["value"] is None else cell

    book, rows, seen = sheet.parent, dict[int, dict[int, str]](), 0
    with sheet._get_source() as source:
        formats = book._date_formats, book._timedelta_formats
        parser = Parser(source, sheet._shared_strings, True, book.epoch, *formats, rich_text=True)
        for number, cells in parser.parse():
            if (seen := seen + len(cells) + 1) > ELEMENTS:
                raise Refused(f"{place}: it has more than the limit of {ELEMENTS:,} cells. Split it.")
            used = (
                ReadOnlyCell(sheet, **cell) for cell in cells if cell["value"] is not None or cell["data_type"] == "f"
            )
            if shown := {cell.column: text for cell in used if (text := _as_shown(cell))}:
                rows[number] = shown
    if parser.merged_cells:
        _fill_merged_cells(rows, [merged.ref for merged in parser.merged_cells.mergeCell])
    for number, shown in rows.items():
        if max(shown) > _COLUMNS:
            raise Refused(f"{place}:{number}: it has text beyond the limit of {_COLUMNS} columns. Delete that.")
        yield number, [shown.get(column, "") for column in range(1, max(shown) + 1)]


def _fill_merged_cells(rows: dict[int, dict[int, str]], ranges: list[str]) -> None:
    """Repeat the text of each merged range, such as "C3:C4", in the filled rows below its first."""
    from openpyxl.utils import range_boundaries

    last_row = max(rows, default=0)
    for cells in ranges:
        column, first, _, last = (bound or 0 for bound in range_boundaries(cells))
        if column in rows.get(first, ()):
            for number in range(first + 1, min(last, last_row) + 1):
                rows.get(number, {})[column] = MergedCell(rows[first][column])


def _as_shown(cell: Any) -> str:
    """Return a cell's text as Excel displays it.

    1.10, 007 and 99% are stored as 1.1, 7 and 0.99, and only their number format tells them apart.
    """
    value = cell.value
    if cell.data_type in ("e", "f"):
        cause = (
            f"shows the error {value}. Correct it"
            if value
            else "has a formula with no value. Open and save the workbook"
        )
        return FaultyCell(f"({cell.coordinate}) {cause}")
    if isinstance(value, str | list):
        return "".join(_run_as_shown(run, cell.font) for run in ([value] if isinstance(value, str) else value))
    if cell.font and cell.font.strike:
        return ""
    if isinstance(value, date):
        whole_day = isinstance(value, datetime) and value.time() == time()
        return DateCell(value.isoformat()[:10] if whole_day else str(value))
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if shape := _DIGITS.fullmatch((cell.number_format or "").partition(";")[0]):
        prefix, whole, decimals, percent, unit = shape.groups("")
        width = len(whole) + (len(decimals) + 1 if decimals else 0)
        return f"{prefix}{value * (100 if percent else 1):0{width}.{len(decimals)}f}{percent[-1:]}{unit}"
    return f"{value * 100:.15g}%" if "%" in (cell.number_format or "") else f"{value:.15g}"


def _run_as_shown(run: Any, cell_font: Any) -> str:
    """Return a run of formatted text as plain text: empty if struck out, and marked if raised or lowered."""
    from openpyxl.utils.escape import unescape

    text, font = unescape(getattr(run, "text", run)), getattr(run, "font", cell_font)
    if font and font.strike:
        return ""
    is_shifted = font and font.vertAlign in ("superscript", "subscript")
    return raised_or_lowered(text, is_raised=font.vertAlign == "superscript") if is_shifted else text
