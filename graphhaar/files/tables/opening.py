"""The one way to open a table: in delimited text, Parquet or Excel."""

import io
import os
from typing import Any

from graphhaar.files import sources
from graphhaar.files.sources import FilePath, ending, file_error, opened, require_extra
from graphhaar.files.tables.cells import decimal_mark
from graphhaar.files.tables.delimited import TextTable
from graphhaar.files.tables.table import Table

_OTHER_FORMATS = ".arff .bdf .edf .feather .gexf .gml .h5 .hdf5 .json .jsonl .nc .ods .pkl .xls"


def is_text_file(path: FilePath) -> bool:
    return ending(path) not in (".parquet", ".pq", ".xlsx", ".xlsm", *_OTHER_FORMATS.split())


def open_table(path: FilePath, decimal: str | None = None, encoding: str | None = None) -> Table:
    """The table in a Parquet file, on a workbook's first sheet, or in delimited text."""
    if ending(path) in (".parquet", ".pq"):
        return _open_parquet(path)
    if ending(path) in (".xlsx", ".xlsm"):
        return _open_sheet(path, decimal)
    if ending(path) in _OTHER_FORMATS.split():
        raise file_error(path, f"the format {ending(path)} is not read. Save it as CSV or .npz.")
    if os.path.isfile(path) and os.access(path, os.R_OK) and not sources.is_packed(path):
        with sources.decoding(path, io.FileIO(path), encoding) as text:
            if text.encoding in ("utf-8", "utf-8-sig"):
                return TextTable(path, None, decimal)
    return TextTable(path, sources.read_text(path, encoding), decimal)


def _open_parquet(path: FilePath) -> Table:
    """The index is a column, as it is in the CSV that pandas writes, unless it only counts rows."""
    import pandas as pd

    require_extra(path, "pyarrow", "parquet")
    with opened(path) as file:
        frame = pd.read_parquet(file)
    if isinstance(frame.columns, pd.MultiIndex):
        frame.columns = [" ".join(dict.fromkeys(map(str, each))).strip() for each in frame.columns]
    if frame.index.name or not isinstance(frame.index, pd.RangeIndex):
        for level, name in reversed(list(enumerate(frame.index.names))):
            if name not in frame:
                frame.insert(0, name or "", frame.index.get_level_values(level), True)
    for column in (place for place, dtype in enumerate(frame.dtypes) if dtype == "object"):
        frame.isetitem(column, frame.iloc[:, column].map(str, na_action="ignore"))  # lists too
    return Table(path, frame)


def _open_sheet(path: FilePath, decimal: str | None) -> Table:
    """A sheet may have a title or units, as text may, so it is read as text."""
    require_extra(path, "openpyxl", "excel")
    from openpyxl import load_workbook

    with opened(path, KeyError, SyntaxError) as file:
        sheet, *others = load_workbook(file).worksheets
        formulas = [cell.coordinate for row in sheet for cell in row if cell.data_type == "f"]
        sheet = load_workbook(file, data_only=True).worksheets[0] if formulas else sheet
    if others:
        sources.warn_about(path, f"only the sheet {sheet.title!r} is read. Put another first.")
    for place in formulas:
        if sheet[place].value is None and sheet[place].data_type == "n":
            cause = "the formula has no value yet. Open the file in a spreadsheet, and save it."
            raise file_error(path, cause, f"cell {place}")

    # Numbers that are stored as text have a mark of their own, which the others then take.
    typed = [[cell if isinstance(cell, str) else "" for cell in row] for row in sheet.values]
    mark = decimal or decimal_mark(typed, "\t")

    def as_text(cell: Any) -> str:
        text = "" if cell.value is None or cell.data_type == "e" else str(cell.value)
        text = text.replace(".", mark) if cell.data_type == "n" else text
        return " ".join(text.split()).replace('"', '""')

    rows = [[as_text(cell) for cell in row] for row in sheet.iter_rows()]
    for merged in sheet.merged_cells.ranges:
        top = rows[merged.min_row - 1]
        for row, column in merged.cells if sum(map(bool, top)) > 1 else ():  # or it is a title
            rows[row - 1][column - 1] = top[merged.min_col - 1]
    text = "\n".join("\t".join(f'"{cell}"' for cell in row) for row in rows)
    table = TextTable(path, text, mark)
    table.is_decimal_given = decimal is not None
    return table
