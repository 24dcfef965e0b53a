"""Which kind of table a file holds."""

from typing import Any

from graphhaar.datasets.files.sources import (
    FilePath,
    ending,
    opened,
    read_text,
    require_extra,
    warn_about,
)
from graphhaar.datasets.files.tables.delimited import TextTable
from graphhaar.datasets.files.tables.large_text import LargeTextTable, plain_start
from graphhaar.datasets.files.tables.table import FrameTable, Table

_PARQUET, _EXCEL = (".parquet", ".pq"), (".xlsx", ".xlsm")


def is_text_file(path: FilePath) -> bool:
    return ending(path) not in _PARQUET + _EXCEL


def open_table(path: FilePath, decimal: str | None = None) -> Table:
    """The table in a Parquet file, on a workbook's first sheet, or in delimited text."""
    import pandas as pd

    if is_text_file(path):
        if (start := plain_start(path)) is not None:
            return LargeTextTable(path, start, decimal)
        return TextTable(path, read_text(path), decimal)
    if ending(path) in _PARQUET:
        require_extra(path, "pyarrow", "parquet")
        with opened(path) as file:
            frame = pd.read_parquet(file)
        return FrameTable(path, frame.reset_index(drop=not any(frame.index.names)))
    require_extra(path, "openpyxl", "excel")
    with opened(path, KeyError) as file, pd.ExcelFile(file, engine="openpyxl") as book:
        sheet = pd.read_excel(book, header=None, dtype=object, na_filter=False)
        names = book.sheet_names
    if len(names) > 1:
        warn_about(path, f"only the sheet {names[0]!r} is read. To read another, move it first.")

    def as_text(cell: Any) -> str:
        is_fraction = isinstance(cell, float)
        return (
            str(cell).replace(".", decimal or ".") if is_fraction else " ".join(str(cell).split())
        )

    # A sheet may have a title or units, as text may, so it is read as text.
    text = sheet.map(as_text).to_csv(sep="\t", header=False, index=False)
    table = TextTable(path, text, decimal or ".")
    table.is_decimal_given = decimal is not None
    return table
