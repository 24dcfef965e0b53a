"""The table that ``predict`` prints or writes, in forms that a spreadsheet leaves as they are."""

import csv
import io
import signal

import numpy as np

from graphhaar.cli.console import on_interrupt
from graphhaar.files.columns import Column, places_of
from graphhaar.files.new_signals import NewSignals
from graphhaar.files.sources import ending
from graphhaar.files.tables.cells import is_numeral
from graphhaar.files.tables.table import Table
from graphhaar.storage.atomic import replacing

Columns = list[tuple[str, np.ndarray]]


def other_columns(table: Table, new: NewSignals, targets: list[Column]) -> Columns:
    """The columns that are no signal, at a recording's first row; a target is at its last."""
    firsts = lasts = np.arange(table.n_rows)
    if new.cuts:
        firsts, lasts = new.cuts.order[new.cuts.starts], new.cuts.order[new.cuts.stops - 1]
    at_last = places_of(targets, table.names or [], table.width)
    columns = [as_written(table, each, lasts if each in at_last else firsts) for each in new.aside]
    rows = table.frame.index.to_numpy() + table.n_rows_dropped
    return (
        columns + [("first row", rows[firsts]), ("last row", rows[lasts])] if new.cuts else columns
    )


def as_written(table: Table, column: int, rows: np.ndarray | slice) -> tuple[str, np.ndarray]:
    """The name of one of the input's columns, and some of its cells."""
    cells = table.frame[column].iloc[rows]
    cells = cells.astype(object).where(cells.notna(), "").tolist()
    texts = [cell if isinstance(cell, int | float) else str(cell).strip() for cell in cells]
    return table.name(column), np.array(texts, object)


def as_csv(columns: Columns, with_header: bool = True) -> str:
    text = io.StringIO()
    rows = _rows(columns) if with_header else _rows(columns)[1:]
    csv.writer(text, lineterminator="\n").writerows(map(_never_a_formula, row) for row in rows)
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
