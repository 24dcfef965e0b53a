"""The table that ``predict`` prints or writes, in forms that a spreadsheet leaves as they are."""

import csv
import io
import signal
from collections.abc import Sequence

import numpy as np

from graphhaar.cli.console import on_interrupt
from graphhaar.files.sources import ending
from graphhaar.files.tables.cells import is_numeral
from graphhaar.storage.atomic import replacing

Columns = Sequence[tuple[str, np.ndarray]]


def as_csv(columns: Columns) -> str:
    text = io.StringIO()
    rows = ([_never_a_formula(cell) for cell in row] for row in _rows(columns))
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def write_table(path: str, columns: Columns) -> None:
    # Here Ctrl-C has to be an exception, which removes what is half written.
    with on_interrupt(signal.default_int_handler), replacing(path) as file:
        is_workbook = ending(path) == ".xlsx"
        # Without the byte-order mark, Excel would not take the text for UTF-8.
        file.write(_as_workbook(columns) if is_workbook else as_csv(columns).encode("utf-8-sig"))


def _rows(columns: Columns) -> list[tuple]:
    return list(zip(*([name, *cells.tolist()] for name, cells in columns), strict=True))


def _never_a_formula(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) and len(cell) > 1
    return f"'{cell}" if is_formula and not is_numeral(str(cell)) else cell


def _as_workbook(columns: Columns) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book, content = Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()

    def as_text(text: str) -> WriteOnlyCell:
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", text))
        cell.data_type = "s"  # or openpyxl would store "=1+1" as a formula
        return cell

    for row in _rows(columns):
        sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in row])
    book.save(content)
    return content.getvalue()
