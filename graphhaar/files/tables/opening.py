"""Which kind of table a file holds."""

import mmap
import os
from itertools import islice
from typing import Any

from graphhaar.files import sources
from graphhaar.files.sources import FilePath, ending, opened, require_extra
from graphhaar.files.tables.delimited import TextTable
from graphhaar.files.tables.table import Table

_PARQUET, _EXCEL = (".parquet", ".pq"), (".xlsx", ".xlsm")
_LARGE_BYTES, _FIRST_LINES, _MORE_BYTES = 4_000_000, 45, 100_000


def is_text_file(path: FilePath) -> bool:
    return ending(path) not in _PARQUET + _EXCEL


def open_table(path: FilePath, decimal: str | None = None) -> Table:
    """The table in a Parquet file, on a workbook's first sheet, or in delimited text."""
    if not is_text_file(path):
        return _open_parquet(path) if ending(path) in _PARQUET else _open_sheet(path, decimal)
    if start := _start_of_large_text(path):
        return TextTable(path, sources.as_text(path, start), decimal, is_whole=False)
    return TextTable(path, sources.read_text(path), decimal)


def _start_of_large_text(path: FilePath) -> bytes:
    """The first lines of a large file that pandas can read as it is: not packed, not UTF-16."""
    is_plain = os.path.isfile(path) and os.access(path, os.R_OK) and not sources.is_packed(path)
    if not is_plain or os.path.getsize(path) < _LARGE_BYTES:
        return b""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        lines = [*islice(file, _FIRST_LINES), *file.readlines(_MORE_BYTES)]
        return b"".join(lines) if content.find(b"\0") < 0 else b""


def _open_parquet(path: FilePath) -> Table:
    import pandas as pd

    require_extra(path, "pyarrow", "parquet")
    with opened(path) as file:
        frame = pd.read_parquet(file)
    return Table(path, frame.reset_index(drop=not any(frame.index.names)))


def _open_sheet(path: FilePath, decimal: str | None) -> Table:
    """A sheet may have a title or units, as text may, so it is read as text."""
    import pandas as pd

    require_extra(path, "openpyxl", "excel")
    with opened(path, KeyError) as file, pd.ExcelFile(file, engine="openpyxl") as book:
        sheet = pd.read_excel(book, header=None, dtype=object, na_filter=False)
        name, *others = book.sheet_names
    if others:
        sources.warn_about(path, f"only the sheet {name!r} is read. To read another, put it first.")

    def as_text(cell: Any) -> str:
        text = " ".join(str(cell).split())
        return text.replace(".", decimal or ".") if isinstance(cell, float) else text

    text = sheet.map(as_text).to_csv(sep="\t", header=False, index=False)
    table = TextTable(path, text, decimal or ".")
    table.is_decimal_given = decimal is not None
    return table
