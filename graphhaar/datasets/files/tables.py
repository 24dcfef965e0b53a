"""Delimited text as people save it, with errors that name the file, the line and the column."""

import csv
import io
import math
import os
import re
import warnings
from collections.abc import Collection, Sequence
from statistics import mode
from typing import Any

import numpy as np

from graphhaar.runtime.parallel import run_blocks, slices

FilePath = str | os.PathLike[str]

MISSING = {"", "na", "nan", "n/a", "#n/a", "null", "none", "?", "-"}

_BLANK = ' \t\n,;|"'  # a line of these alone is no row
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
# 1,5 or 0,125 or 1,2345, but not 1,234, which may as well be a thousand.
_COMMA_DECIMAL = r"[+-]?(?![1-9]\d{0,2},\d{3}\b)\d+,\d+(?:[eE][+-]?\d+)?"


def file_error(path: FilePath, cause: object, *place: str) -> ValueError:
    """The one-line error of every reader: ``file, place: cause``."""
    return ValueError(" ".join(f"{', '.join([str(path), *place])}: {cause}".splitlines()))


def as_number(cell: str, decimal: str = ".") -> float:
    """The number that a cell spells, else NaN."""
    if decimal == ",":
        cell = "" if "." in cell else cell.replace(",", ".")
    cell = cell.strip().replace("\N{MINUS SIGN}", "-")
    return float(cell) if _NUMBER.fullmatch(cell) else np.nan


class Table:
    """A text file of rows and columns.

    Opening it finds the separator and the decimal mark, and leaves out blank rows and any title.
    The caller then looks at ``head``, calls :meth:`parse`, and takes the columns that it needs.

    Attributes
    ----------
    lines : list of str
        One for each row; after :meth:`parse`, without the header.
    head : list of list of str
        The cells of the first rows, each row as wide as the table.
    names : list of str or None
        The header, after :meth:`parse`.
    """

    def __init__(self, path: FilePath, decimal: str | None = None) -> None:
        if decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', got {decimal!r}.")
        self.path = path
        self.names: list[str] | None = None
        self._file_lines = _read_lines(path)
        self.lines = [line for line in self._file_lines if line.lstrip(_BLANK)]
        if not self.lines:
            raise self.error("the file is empty.")
        # The layout is judged by the first rows: fewer of them when they are very long.
        self._n_head_rows = min(40, 5 + 50_000 // len(self.lines[-1]))
        self._separator = _separator(self.lines[: self._n_head_rows])
        self._drop_title()
        rows = self._first_rows()
        self.width = _filled_length(rows[0])
        self.head = [(cells + [""] * self.width)[: self.width] for cells in rows]
        self._padded_width = max(map(len, rows))
        self.decimal = decimal or self._decimal_mark()

    def is_number(self, cell: str) -> bool:
        return not math.isnan(as_number(cell, self.decimal))

    def parse(self, has_header: bool, text_columns: Collection[int] = ()) -> None:
        """Read every cell; those of ``text_columns`` stay as they are written."""
        import pandas as pd

        if has_header:
            self.names = self.head.pop(0)
            del self.lines[0]
        if not self.lines:
            raise self.error("there are no rows under the header.")
        self._text_columns = text_columns
        # Blocks of about 2 MB stay in the cache, but pandas also pays for each column of a block.
        line_length = len(self.lines[-1])
        n_rows = max(2_000_000 // line_length, min(1000, 1 + 64_000_000 // line_length))
        try:
            blocks = run_blocks(self._parse_block, slices(len(self.lines), n_rows))
        except pd.errors.ParserError as error:
            self._check_row_lengths()
            raise self.error(error) from None
        self._frame = pd.concat(blocks, ignore_index=True)
        # pandas pads a short row and joins lines after a stray quote; these are the signs.
        last = self._frame.iloc[:, self.width - 1 :]
        is_empty = (last.isna() | last.eq("")).to_numpy()
        if len(is_empty) != len(self.lines) or is_empty[:, 0].any() or not is_empty[:, 1:].all():
            self._check_row_lengths()

    def text(self, column: int) -> list[str]:
        """A column of ``text_columns``, with no cell empty."""
        cells = self._frame[column].tolist()
        if "" in cells:
            raise self.error("the cell is empty.", cells.index(""), column)
        return cells

    def cells(self, column: int) -> list[str]:
        return list(map(str.strip, map(str, self._frame[column].tolist())))

    def numbers_or_nan(self, column: int) -> np.ndarray:
        values = self._frame[column].to_numpy()
        if values.dtype == object:
            values = [as_number(v, self.decimal) if isinstance(v, str) else v for v in values]
        return np.asarray(values, dtype=np.float64)

    def numbers(self, columns: Sequence[int], advice: str = "") -> np.ndarray:
        """Columns of finite numbers. ``advice`` ends the error about a column of text."""
        frame = self._frame.iloc[:, columns]
        if all(dtype.kind in "biuf" for dtype in frame.dtypes):
            values = frame.to_numpy(np.float64)
        else:
            values = np.column_stack([self.numbers_or_nan(column) for column in columns])
        if not (is_finite := np.isfinite(values)).all():
            row, place = np.unravel_index(is_finite.argmin(), is_finite.shape)
            cell = self._cells(int(row))[columns[place]]
            cause = _why_no_number(cell, "" if is_finite[:, place].any() else advice)
            raise self.error(cause, int(row), columns[place])
        return values

    def error(self, cause: object, row: int | None = None, column: int | None = None) -> ValueError:
        place = [] if column is None else [self.name(column)]
        if row is not None:  # counted from the end, since rows are dropped only at the start
            numbers = [n for n, line in enumerate(self._file_lines, 1) if line.lstrip(_BLANK)]
            place.insert(0, f"line {numbers[-len(self.lines) :][row]}")
        return file_error(self.path, cause, *place)

    def warn(self, message: str, column: int) -> None:
        warnings.warn(str(self.error(message, column=column)), stacklevel=2)

    def name(self, column: int) -> str:
        if self.names and self.names[column]:
            return f"column {self.names[column]!r}"
        return f"column {column} (from 0)"

    def _parse_block(self, rows: slice) -> Any:
        import pandas as pd

        if len(self._cells(rows.start)) > self._padded_width:  # pandas checks only later rows
            raise pd.errors.ParserError("a row is too long.")
        return pd.read_csv(
            io.BytesIO("".join(self.lines[rows]).encode()),
            sep=self._separator.replace(" ", r"\s+"),
            decimal=self.decimal,
            names=range(self._padded_width),
            converters=dict.fromkeys(self._text_columns, str.strip),  # dtype= is slower
            na_filter=False,
            skipinitialspace=True,
            low_memory=False,
        )

    def _drop_title(self) -> None:
        """Drop comments and short rows above the table, unless they may be part of it."""
        while len(self.lines) > 1 and (mark := re.match(r"[#%]+( |$)", self.lines[0])):
            self.lines[0] = self.lines[0][mark.end() :]
            below = self._cells(1)
            is_last = not self.lines[1].startswith(("#", "%"))
            # numpy.savetxt writes the header as a comment.
            if is_last and len(self._cells(0)) == len(below) and all(map(_NUMBER.match, below)):
                return
            del self.lines[0]
        rows = self._first_rows()
        lengths = [_filled_length(cells) for cells in rows]
        usual = mode(reversed(lengths))
        start = next(row for row, length in enumerate(lengths) if length >= usual)
        has_number = [any(map(_NUMBER.match, cells)) for cells in rows[: start + 2]]
        is_over_header = has_number[start:] == [False, True]
        if is_over_header or (set(lengths[:start]) == {1} and not _NUMBER.fullmatch(rows[0][0])):
            del self.lines[:start]

    def _first_rows(self) -> list[list[str]]:
        return [self._cells(row) for row in range(min(self._n_head_rows, len(self.lines)))]

    def _cells(self, row: int) -> list[str]:
        line = self.lines[row].rstrip("\n")
        if self._separator == " ":
            line = line.replace("\t", " ").strip()
        try:
            cells = next(
                csv.reader([line + "\n"], delimiter=self._separator, skipinitialspace=True)
            )
        except csv.Error as error:
            raise self.error(f"{error}.", row) from None
        if cells and cells[-1].endswith("\n"):
            raise self.error("a quote is not closed, or a cell holds a line break.", row)
        return [cell.strip() for cell in cells]

    def _decimal_mark(self) -> str:
        cells = [cell for row in self.head[1:] or self.head for cell in row]
        # A label such as 1.5 or 1,5 may have the other mark.
        n_points, n_commas = (
            sum(mark in cell and not math.isnan(as_number(cell, mark)) for cell in cells)
            for mark in ".,"
        )
        if n_points > n_commas:
            return "."
        if self._separator == ",":
            sign, pattern = '"', f'"{_COMMA_DECIMAL}"'
        else:
            sign, pattern = ",", rf"(?<![\w.,:]){_COMMA_DECIMAL}(?![\w.,])"
        return "," if any(sign in line and re.search(pattern, line) for line in self.lines) else "."

    def _check_row_lengths(self) -> None:
        for row in range(len(self.lines)):
            cells = self._cells(row)
            if (
                not self.width <= len(cells) <= self._padded_width
                or _filled_length(cells) > self.width
            ):
                raise self.error(
                    f"the row has {len(cells)} cell(s), but the first row has {self.width}. "
                    "Look for a title, a note, a missing name or a stray separator.",
                    row,
                )


def _read_lines(path: FilePath) -> list[str]:
    lines: list[str] = []
    advice = "Save the file as CSV in UTF-8."
    try:
        with open(path, encoding="utf-8-sig") as file:
            lines.extend(file)
    except OSError as error:
        raise file_error(path, f"{error.strerror}.") from None
    except UnicodeDecodeError as error:
        number = len(lines) + error.object.count(b"\n", 0, error.start) + 1
        raise file_error(path, f"this is not UTF-8 text. {advice}", f"line {number}") from None
    for number, line in enumerate(lines, 1):
        if "\0" in line:  # pandas would cut the cell short there
            raise file_error(path, f"a NUL byte is no text. {advice}", f"line {number}")
    return lines


def _separator(lines: list[str]) -> str:
    """The first that most lines hold outside quotes; commas come last, as they may be decimal."""
    rows = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines[len(lines) // 2 :]]
    return next((mark for mark in "\t;|," if 2 * sum(mark in row for row in rows) > len(rows)), " ")


def _filled_length(cells: list[str]) -> int:
    """The count of cells, less the empty ones that spreadsheets leave at the end."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1]), 0)


def _why_no_number(cell: str, advice: str) -> str:
    if cell.lower() in MISSING:
        found = f"{cell!r} is a missing value" if cell else "the cell is empty"
        return f"{found}. Fill it in, or remove the row."
    if re.fullmatch(r"[+-]?\d+([.,'\s]\d+)+", cell):
        return (
            f"{cell!r} is ambiguous as a number. Write numbers with one kind of decimal mark and "
            "no thousands separator, or set the decimal option."
        )
    return f"{cell!r} is not a finite number. {advice}".strip()
