"""Delimited text as people save it: separators, comments, titles, units and padding."""

import csv
import io
import re
from collections.abc import Collection, Sequence
from statistics import mode
from typing import Any

import numpy as np

from graphhaar.datasets.files.cells import (
    MISSING_SPELLINGS,
    decimal_mark,
    is_numeral,
    is_word,
    why_no_number,
)
from graphhaar.datasets.files.sources import (
    FilePath,
    ending,
    opened,
    read_text,
    require_extra,
    warn_about,
)
from graphhaar.datasets.files.tables import FrameTable, Table
from graphhaar.runtime.parallel import run_blocks, slices

COMMENT_MARK = re.compile(r"[#%]+( |$)")

_PARQUET, _EXCEL = (".parquet", ".pq"), (".xlsx", ".xlsm")
_BLANK = ' \t,;|"'  # a line of these alone is no row


def is_text_file(path: FilePath) -> bool:
    return ending(path) not in _PARQUET + _EXCEL


def open_table(path: FilePath, decimal: str | None = None) -> Table:
    """The table in a Parquet file, on a workbook's first sheet, or in delimited text."""
    import pandas as pd

    if is_text_file(path):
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


class TextTable(Table):
    """Delimited text. Opening it finds the separator and the decimal mark, and drops any title."""

    def __init__(self, path: FilePath, text: str, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
        self.path = path
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        self._file_lines = text.split("\n")
        self.lines = [line for line in self._file_lines if line.lstrip(_BLANK)]
        if not self.lines:
            raise self.error("the file is empty.")
        if "\0" in text:  # pandas would cut the cell short there
            row = next(row for row, line in enumerate(self.lines) if "\0" in line)
            raise self.error("a NUL byte is no text. Save the file as CSV.", row)
        # The layout is judged by the first rows: fewer of them when they are very long.
        self._n_head_rows = min(40, 5 + 50_000 // len(self.lines[-1]))
        self._separator = _separator(self.lines[: self._n_head_rows])
        self._drop_comments()
        self._drop_title()
        self._name_row_names()
        self._measure()
        self.is_decimal_given = decimal is not None
        self.decimal = decimal or self._find_decimal_mark()

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        import pandas as pd

        if has_header:
            self.names = self.head.pop(0)
            del self.lines[0]
            self._drop_units()
        if not self.lines:
            raise self.error("there are no rows under the header.")
        self.n_rows, self._text_columns = len(self.lines), text_columns
        # Blocks of about 2 MB stay in the cache, but pandas also pays for each column of a block.
        line_length = len(self.lines[-1])
        n_rows = max(2_000_000 // line_length, min(1000, 1 + 64_000_000 // line_length))
        try:
            blocks = run_blocks(self._parse_block, slices(self.n_rows, n_rows))
        except pd.errors.ParserError as error:
            self._check_lengths(range(self.n_rows))
            raise self.error(error) from None
        self._frame = pd.concat(blocks, ignore_index=True)
        # pandas joins lines after a stray quote, and pads a short row; these are the signs.
        if len(self._frame) != self.n_rows:
            self._check_lengths(range(self.n_rows))
        last = self._frame.iloc[:, self.width - 1 :]
        is_empty = (last.isna() | last.eq(" ")).to_numpy()
        self._check_lengths(np.flatnonzero(is_empty[:, 0] | ~is_empty[:, 1:].all(axis=1)).tolist())

    def row(self, row: int) -> list[str]:
        return self._split(self.lines[row], row)

    def count_rows_with(self, text: str) -> int:
        return sum(text in line for line in self.lines)

    def _row_name(self, row: int) -> str:
        numbers = [n for n, line in enumerate(self._file_lines, 1) if line.lstrip(_BLANK)]
        return f"line {numbers[-len(self.lines) :][row]}"  # rows are dropped only at the start

    def _parse_block(self, rows: slice) -> Any:
        import pandas as pd

        if len(self.row(rows.start)) > self._padded_width:  # pandas checks only later rows
            raise pd.errors.ParserError("a row is too long.")
        return pd.read_csv(
            io.BytesIO("\n".join(self.lines[rows]).encode()),
            sep=self._separator.replace(" ", r"\s+"),
            decimal=self.decimal,
            names=range(self._padded_width),
            # The space keeps a label such as NA from being missing; dtype= would also be slower.
            converters=dict.fromkeys(self._text_columns, " ".__add__),
            na_values=MISSING_SPELLINGS,
            keep_default_na=False,
            skipinitialspace=True,
            low_memory=False,
        )

    def _split(self, line: str, row: int) -> list[str]:
        if self._separator == " ":
            line = line.replace("\t", " ").strip()
        if '"' not in line:
            cells = line.split(self._separator.strip(" ") or None)
        else:
            reader = csv.reader([line + "\n"], delimiter=self._separator, skipinitialspace=True)
            if (cells := next(reader))[-1].endswith("\n"):
                raise self.error("a quote is not closed, or a cell holds a line break.", row)
        return list(map(str.strip, cells))

    def _first_rows(self) -> list[list[str]]:
        return [self.row(row) for row in range(min(self._n_head_rows, len(self.lines)))]

    def _drop_comments(self) -> None:
        """The last comment is the header if it is as wide as a row of data right under it."""
        while len(self.lines) > 1 and (mark := COMMENT_MARK.match(self.lines[0])):
            if not COMMENT_MARK.match(self.lines[1]) and any(map(is_numeral, below := self.row(1))):
                # numpy.savetxt puts a mark before its header, but "% humidity" is a name.
                whole, bare = self.lines[0], self.lines[0][mark.end() :]
                is_saved_by_numpy = mark[0] == "# " and not any(map(is_word, below))
                for line in [bare] if is_saved_by_numpy else [whole, bare]:
                    if line.count('"') % 2 == 0 and len(self._split(line, 0)) == len(below):
                        self.lines[0], self.has_header = line, True
                        return
            del self.lines[0]

    def _drop_title(self) -> None:
        """Drop what stands above a full row of names, or single words above the data."""
        rows = self._first_rows()
        width = mode(map(_filled_length, reversed(rows)))
        n_filled = [sum(map(bool, cells)) for cells in rows]
        start = next((row for row, count in enumerate(n_filled) if count >= width), 0)
        if start and n_filled[start - 1] == width - 1 and _are_names(rows[start - 1]):
            start -= 1  # a header with no name for the index
        elif len(rows) > start + 2 and not _are_names(rows[start]) and _are_names(rows[start + 1]):
            start += not any(map(is_numeral, rows[start]))  # names of groups of columns
        is_over_header = not any(map(is_numeral, rows[start]))
        are_words = all(n_filled[row] == 1 and is_word(rows[row][0]) for row in range(start))
        if start and not self.has_header and (is_over_header or are_words):
            self.warn(
                f"{start} row(s) are left out as a title. If they belong to the table, fill their "
                "cells and give each column a name of its own.",
                0,
            )
            del self.lines[:start]

    def _name_row_names(self) -> None:
        """R's ``write.table`` gives the column of row names no cell in the header."""
        first, *rest = self._first_rows()
        if rest and all(len(cells) == len(first) + 1 and cells[-1] for cells in rest):
            starts = [cells[0] for cells in rest]
            counts_up = starts == [str(number + 1) for number in range(len(rest))]
            are_names = self.lines[1].startswith('"') or counts_up or all(map(is_word, starts))
            is_header = self.lines[0].startswith('"') or _are_names(first)
            if is_header and are_names and len(set(starts)) == len(starts):
                self.lines[0], self.has_header = f'""{self._separator}{self.lines[0]}', True

    def _measure(self) -> None:
        """Spreadsheets leave empty columns at the right, but a last cell may also be missing."""
        rows = self._first_rows()
        self.n_rows, self.width = len(self.lines), _filled_length(rows[0])
        if self.width < len(rows[0]) and not _are_names(rows[0]):
            longest = min(self.lines, key=lambda line: len(line) - len(line.rstrip(_BLANK)))
            cells = self._split(longest, self.lines.index(longest))
            self.width = max(self.width, min(len(rows[0]), _filled_length(cells)))
        self.head = [(cells + [""] * self.width)[: self.width] for cells in rows]
        self._padded_width = max(map(len, rows))

    def _find_decimal_mark(self) -> str:
        if mark := decimal_mark(self.head[1:] or self.head, self.lines, self._separator):
            return mark
        cells = ((row, cell) for row, cells in enumerate(self.head) for cell in cells)
        row, cell = next((row, cell) for row, cell in cells if "." in cell and is_numeral(cell))
        raise self.error(why_no_number(cell), row)

    def _drop_units(self) -> None:
        if len(self.head) > 1 and not any(map(is_numeral, units := self.head[0])):
            n_words = sum(
                is_word(unit) and any(map(is_numeral, below)) and not any(map(is_word, below))
                for unit, *below in zip(*self.head, strict=True)
            )
            if n_words > 1 or set(units) <= {"", "-"}:
                self.warn("it is left out as a row of units. If it is a sample, give numbers.", 0)
                del self.head[0], self.lines[0]

    def _check_lengths(self, rows: Sequence[int]) -> None:
        for row in rows:
            cells = self.row(row)
            if not _filled_length(cells) <= self.width <= len(cells) <= self._padded_width:
                raise self.error(
                    f"the row has {len(cells)} cell(s), but the first row has {self.width}. "
                    "Look for a title, a note, a missing name or a stray separator.",
                    row,
                )


def _separator(lines: list[str]) -> str:
    """The first that most lines hold outside quotes; commas come last, as they may be decimal."""
    rows = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines[len(lines) // 2 :]]
    return next((mark for mark in "\t;|," if 2 * sum(mark in row for row in rows) > len(rows)), " ")


def _filled_length(cells: list[str]) -> int:
    """The count of cells, less the empty ones that spreadsheets leave at the end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1]), 0)


def _are_names(cells: list[str]) -> bool:
    names = list(filter(None, cells))
    return len(set(names)) == len(names) and not any(map(is_numeral, names))
